//! One take through the whole pipeline.

mod check;
pub(crate) mod grounded;
mod measure;
pub(crate) mod placement;
pub(crate) mod poses;

use std::borrow::Cow;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use retarget_author::draft::{Context, Draft, Solved};
use retarget_core::data::clip::frames_for;
use retarget_core::data::extra::Extra;
use retarget_core::data::poses::WorldClip;
use retarget_core::data::user_constraint::UserConstraint;
use retarget_core::error::{Error, Result, Warning};
use retarget_core::math::{Vec3, horizontal};
use retarget_core::retarget::constrain::Demands;
use retarget_core::retarget::transfer;
use retarget_core::source::contact::{Contact, Contacts};
use retarget_core::source::motion::SourceMotion;
use retarget_core::target::TargetBody;
use retarget_formats::files::{Inputs, Reader};
use serde::{Deserialize, Serialize};

use self::grounded::Grounded;
use crate::bake::Baked;
use crate::disk::ReadOptions;
use crate::options::FRAME_RATES;
use crate::{Align, Character, FrameRate, Map, Options, RootMotion, Take};

/// The frames a second that [`FrameRate::Auto`] gives a run. At the usual rate a running step lasts only a few frames,
/// and the leg turns so far in each that the planted foot slides between the keys.
const RUNNING_RATE: f64 = 60.0;
/// A sprint, whose steps have fewer frames than this even then, gets twice as many again.
const STEP_FRAMES: f64 = 10.0;
/// A take counts as a run above this speed, in m/s on the standard body.
const RUNNING_PACE: f32 = 2.5;
/// Under [`FrameRate::Auto`], finished animation keeps its own frame rate if that is in this range.
const OWN_RATES: std::ops::RangeInclusive<f64> = 23.9..=RUNNING_RATE;

/// A take that has been retargeted onto one character, ready to be saved, measured or previewed.
#[derive(Debug, Clone)]
pub struct Motion {
    pub(crate) baked: Baked,
    /// The identity of the character that made the motion.
    pub(crate) owner: Arc<()>,
    pub(crate) take_path: PathBuf,
    /// The files that were read for the motion, apart from those of its character.
    pub(crate) inputs: Inputs,
    pub(crate) source: SourceMotion,
    pub(crate) contacts: Contacts,
    /// The final poses, on the stage.
    pub(crate) poses: WorldClip,
    /// The motion of the joints that have no role.
    pub(crate) extras: Vec<Extra>,
    /// The frame after which the body is a ragdoll.
    pub(crate) limp_from: Option<usize>,
    /// What is kept of the solve, such as the plain transfer; none if the contacts were not held.
    pub(crate) solved: Option<Solved>,
    /// The draft as it was before the edits, if there are any.
    unedited: Option<Box<Draft>>,
    /// The constraints that the edits put on single bones.
    pub(crate) user_constraints: Vec<UserConstraint>,
    /// The curves that the edits bend the travel along, as points on the stage.
    pub(crate) paths: Vec<Vec<Vec3>>,
    /// The factor from a height in the source motion to one in the character's units.
    height_scale: f32,
    choices: Vec<String>,
    warnings: Vec<Warning>,
    /// How many of the `warnings`, from the first, are about the motion. The rest are about its character.
    own_warnings: usize,
}

/// A stretch of time in which a part of the body rests on something.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct ContactSpan {
    /// The part of the body in words, such as `left foot` or `seat`.
    pub part: String,
    /// When the contact begins, in seconds.
    pub start: f32,
    /// When the part is free again or the motion ends, in seconds.
    pub end: f32,
    /// Whether the part stays in place. If not, the performer slides it on purpose.
    pub stuck: bool,
    /// The height above the floor of the surface that the part rests on, in the character's units.
    pub height: f32,
}

impl Character {
    /// Puts a take on this character.
    pub fn retarget(&self, take: &Take, options: &Options) -> Result<Motion> {
        Motion::new(self, take, options).map_err(|error| error.in_file(&take.path))
    }

    /// The files that were read for the character and for these motions.
    pub(crate) fn inputs_with(&self, motions: &[Motion]) -> Inputs {
        let mut inputs = self.inputs.clone();
        motions.iter().for_each(|motion| inputs.extend(&motion.inputs));
        inputs
    }
}

impl Motion {
    fn new(character: &Character, take: &Take, options: &Options) -> Result<Self> {
        let reader = Arc::new(Reader::new(take.files.clone()));
        reader.include(&take.inputs);
        let (mut draft, mut unedited) = edited(character, take, options, &reader)?;
        if options.root_motion == RootMotion::Root {
            let drafts = [&mut draft].into_iter().chain(unedited.as_deref_mut());
            drafts.for_each(|draft| draft.ride(&character.body, Vec3::zeros()));
        }
        let mut motion =
            Self { unedited, inputs: reader.take_inputs(), ..Self::of(character, draft, &take.path, options)? };
        for warning in check::warnings(character, &motion, take, options) {
            motion.warnings.insert(motion.own_warnings, warning);
            motion.own_warnings += 1;
        }
        Ok(motion)
    }

    /// Bakes a finished draft, which was made from the file at `path`.
    pub(crate) fn of(character: &Character, mut draft: Draft, path: &Path, options: &Options) -> Result<Self> {
        let body = &character.body;
        let mut solved = draft.solved.take();
        let mut warnings = std::mem::take(&mut draft.warnings);
        solved.iter_mut().for_each(|solved| warnings.append(&mut solved.unmet));
        let own_warnings = warnings.len();
        let baked = character.baker().bake(&draft, options, &mut warnings)?;
        let Draft { source, contacts, poses, extras, limp_from, user_constraints, paths, choices, .. } = draft;
        let height_scale = body.stride_scale() / body.stage.scale;
        let owner = character.identity.clone();
        let take_path = path.to_owned();
        Ok(Self {
            baked,
            owner,
            take_path,
            inputs: Inputs::default(),
            source,
            contacts,
            poses,
            extras,
            limp_from,
            solved,
            unedited: None,
            user_constraints,
            paths,
            height_scale,
            choices,
            warnings,
            own_warnings,
        })
    }

    /// The poses on the stage without the edits, which takes a new solve; none if the motion has no edits.
    pub(crate) fn unedited_poses(&self, character: &Character) -> Option<WorldClip> {
        let mut draft = self.unedited.as_deref()?.clone();
        draft.solve(&character.body, &character.ranges, self.solved.is_some());
        Some(draft.poses)
    }

    /// The poses of the plain transfer, before the solve; none if the contacts were not held.
    pub(crate) fn plain_poses(&self, body: &TargetBody) -> Option<Cow<'_, WorldClip>> {
        let kept = self.solved.as_ref()?.plain.as_ref();
        Some(kept.map_or_else(|| Cow::Owned(transfer::transfer(&self.source, &self.contacts, body)), Cow::Borrowed))
    }

    /// The poses as a player shows them: without their travel, if that is left to the game.
    pub(crate) fn written_poses(&self) -> Cow<'_, WorldClip> {
        match self.baked.root_motion {
            RootMotion::InPlace => Cow::Owned(self.baked.travel.taken_from(&self.poses)),
            RootMotion::Hips | RootMotion::Root => Cow::Borrowed(&self.poses),
        }
    }

    /// The name of the motion's animation.
    pub fn name(&self) -> &str {
        &self.baked.animation.name
    }

    /// The number of frames, which is at least one.
    pub fn frames(&self) -> usize {
        self.source.poses.frames()
    }

    /// Frames a second.
    pub fn rate(&self) -> f32 {
        self.poses.rate
    }

    /// The time from the first frame to the last, in seconds.
    pub fn duration(&self) -> f32 {
        (self.frames() - 1) as f32 / self.source.poses.rate
    }

    /// Whether the motion is a loop: its ends match, so it was solved as a cycle and its last frame repeats its first.
    pub fn is_loop(&self) -> bool {
        self.source.is_loop
    }

    /// When each part of the body rests on something, by part and then by time.
    pub fn contacts(&self) -> Vec<ContactSpan> {
        let time = |frame: usize| (frame as f32 / self.source.poses.rate).min(self.duration());
        let span = |contact: &Contact| ContactSpan {
            part: self.source.rig.bone_map.describe(contact.part),
            start: time(contact.frames.start),
            end: time(contact.frames.end),
            stuck: contact.stuck,
            height: contact.height * self.height_scale,
        };
        self.contacts.supports.iter().map(span).collect()
    }

    /// What the edits chose by themselves, in words: which span `loop` kept, and where `append` joined.
    pub fn choices(&self) -> &[String] {
        &self.choices
    }

    /// What was repaired in the take, what could not be met on this character, and what looks broken in the result.
    pub fn warnings(&self) -> &[Warning] {
        &self.warnings
    }

    pub(crate) fn own_warnings(&self) -> &[Warning] {
        &self.warnings[..self.own_warnings]
    }

    /// The warnings that any motion with these options would have on this character. A batch reports them only once.
    pub(crate) fn character_warnings(&self) -> &[Warning] {
        &self.warnings[self.own_warnings..]
    }
}

/// Transfers a take to a character, applies the edits and solves it. Also returns the draft from before the edits, if
/// there are any.
///
/// The `reader` reads the files that the edits name.
pub(crate) fn edited(
    character: &Character,
    take: &Take,
    options: &Options,
    reader: &Arc<Reader>,
) -> Result<(Draft, Option<Box<Draft>>)> {
    let Character { model, body, .. } = character;
    let mut rate = options.frame_rate.resolve(take.raw.clip.rate);
    // An animator's keys stay on their frames.
    if options.frame_rate == FrameRate::Auto && take.performer.is_some() && OWN_RATES.contains(&take.raw.clip.rate) {
        rate = take.raw.clip.rate;
    }
    if !FRAME_RATES.contains(&rate) {
        return Err(Error::invalid(format!("{rate} is no usable frame rate")).with_help("choose one from 1 to 1000"));
    }
    transfer::check_pairing(&take.calibration.recognised.bone_map, &body.rig.bone_map)?;
    let mut grounded = Grounded::new(take, character, rate, options)?;
    let (pace, step_frames) = grounded.contacts.gait(&grounded.source);
    if options.frame_rate == FrameRate::Auto && pace > RUNNING_PACE {
        let doubled = (RUNNING_RATE / rate).floor();
        let factor = if doubled * f64::from(step_frames) < STEP_FRAMES { 2.0 * doubled } else { doubled };
        // A run that is too long for the higher rate keeps the usual one.
        if factor > 1.0 && frames_for((grounded.source.poses.frames() - 1) as f64 * factor).is_ok() {
            rate *= factor;
            grounded = Grounded::new(take, character, rate, options)?;
        }
    }
    let mut draft = grounded.draft();
    if options.edits.is_empty() {
        let Draft { source, contacts, ends, poses, extras, .. } = &mut draft;
        let plain = take.performer.as_ref().map(|_| poses.clone());
        let demands =
            Demands { body, ranges: &character.ranges, source, contacts: Some(contacts), user_constraints: &[], ends };
        let hold = || demands.solve(poses, extras, 0..poses.frames());
        draft.solved = options.contacts.then(hold).map(|unmet| Solved { plain, unmet });
        return Ok((draft, None));
    }
    let unedited = Some(Box::new(draft.clone()));
    let open = |path: &Path, animation: Option<&str>, actor: Option<&str>, maps: &[PathBuf]| {
        let reading = ReadOptions::of(reader.clone(), animation, actor);
        let other = Take::read(path, &Map::read(maps, &reading)?, &reading)?;
        transfer::check_pairing(&other.calibration.recognised.bone_map, &body.rig.bone_map)
            .map_err(|error| error.in_file(path))?;
        let mut draft = Grounded::new(&other, character, rate, options)?.draft();
        draft.warnings.extend_from_slice(other.warnings());
        Ok((draft, other.calibration.leg_length))
    };
    let origin = if options.align == Align::None { horizontal(body.stage.point(Vec3::zeros())) } else { Vec3::zeros() };
    let context = Context {
        files: &**reader,
        open: &open,
        align_cycle: &|draft| placement::align_cycle(draft, body, options.align),
        performer_leg: take.calibration.leg_length,
        origin,
        model,
        body,
        ranges: &character.ranges,
        holds_contacts: options.contacts,
    };
    retarget_author::apply(&options.edits, &mut draft, &context)?;
    draft.solve(body, &character.ranges, options.contacts);
    retarget_author::simulate(&options.edits, &mut draft, &context)?;
    Ok((draft, unedited))
}
