//! A motion-capture take, read and recognised.

pub(crate) mod actors;
pub(crate) mod arrays;
mod points;

use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use retarget_core::anatomy::{CreatureChains, template};
use retarget_core::data::clip::RawTake;
use retarget_core::data::deformation::Deformation;
use retarget_core::data::model::Model;
use retarget_core::error::{Error, Result, Warning, WarningKind};
use retarget_core::math::UP;
use retarget_core::retarget::finished::{self, Performer};
use retarget_core::source::body::{legs, skin};
use retarget_core::source::motion::{Calibration, Glitch};
use retarget_formats::files::{Files, Inputs, MemoryFiles, Reader};
use retarget_formats::{StoredTake, TakeList};

use self::actors::{Cast, Solo, Wanted};
use self::arrays::{PointArrays, SmplArrays, TakeArrays};
use self::points::Marked;
use crate::disk::{DISK, ReadOptions};
use crate::doubts;
use crate::joint::{self, Joint};
use crate::map::Map;

/// A cut may end this many seconds after its take, to allow for a length that was rounded or counted in whole frames.
const END_SLACK: f64 = 0.05;
/// A bone counts as the same in two takes if its offsets differ by less than this many leg lengths, as by rounding.
const SAME_BONE: f32 = 0.01;

/// A motion-capture take whose skeleton has been recognised.
#[derive(Debug, Clone)]
pub struct Take {
    pub(crate) name: String,
    pub(crate) path: PathBuf,
    pub(crate) raw: RawTake,
    pub(crate) deformation: Deformation,
    pub(crate) calibration: Calibration,
    /// The character that the take was animated on, which calibrates it; none unless it is finished animation.
    pub(crate) performer: Option<Arc<Performer>>,
    /// The joints that the file has. In the skeleton they come last, after any legs that were added to an upper body.
    pub(crate) joints: Vec<Joint>,
    /// The points to which the `joints` were fitted, if the file has no rotations.
    pub(crate) marked: Option<Marked>,
    pub(crate) cast: Cast,
    /// Where the take was read from. The files that its edits name are read from there too.
    pub(crate) files: Arc<dyn Files>,
    pub(crate) inputs: Inputs,
    /// The capture glitches that were repaired in the take's frames.
    pub(crate) glitches: Vec<Glitch>,
    warnings: Vec<Warning>,
    /// The calibration that this take gives to others as their reference, computed on first use.
    as_reference: OnceLock<Result<Calibration>>,
}

impl Take {
    /// Reads a file with one motion: BVH, glTF, VRMA, FBX, TRC, C3D, or arrays of joints or of SMPL parameters. The format
    /// is told by the content.
    ///
    /// Of several skeletons, the one that moves is read. If several move, the error lists them.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        Self::open_with(path, &Map::default())
    }

    /// Reads a take as [`open`](Self::open) does, with the corrections in a map's `[source]`.
    pub fn open_with(path: impl AsRef<Path>, map: &Map) -> Result<Self> {
        Self::read(path, map, &ReadOptions::default())
    }

    /// Reads a take with a map's corrections, and with options that choose among the file's
    /// [animations](Self::animations) and [actors](crate::Actor).
    pub fn read(path: impl AsRef<Path>, map: &Map, options: &ReadOptions) -> Result<Self> {
        let path = path.as_ref();
        let reader = options.reader();
        let mut warnings = Vec::new();
        let mut stored = StoredTake::read(path, options.animation.as_deref(), &reader, &mut warnings)?;
        set_rate(&mut stored, options.source_fps, &mut warnings).map_err(|error| error.in_file(path))?;
        Self::of_stored(path, stored, options.actor.as_deref(), map, reader, warnings)
    }

    /// Reads a self-contained file from its bytes. `name` stands for the file in messages, and names the clip.
    pub fn from_bytes(name: &str, bytes: impl Into<Vec<u8>>, map: &Map) -> Result<Self> {
        let path = Path::new(name);
        let reader = Reader::new(Arc::new(MemoryFiles::default()));
        let mut warnings = Vec::new();
        let stored = StoredTake::parse(bytes.into(), path, None, &reader, &mut warnings);
        let mut stored = stored.map_err(|error| error.in_file(path))?;
        set_rate(&mut stored, None, &mut warnings)?;
        Self::of_stored(path, stored, None, map, reader, warnings)
    }

    /// Makes a take of a skeleton and its poses. A map's indices are those of the arrays.
    pub fn from_arrays(name: &str, arrays: &TakeArrays, map: &Map) -> Result<Self> {
        Self::in_memory(name, map, |_| arrays.raw_take().map(StoredTake::bare))
    }

    /// Makes a take of the places of joints or markers, by fitting a skeleton to them.
    pub fn from_positions(name: &str, arrays: &PointArrays, map: &Map) -> Result<Self> {
        Self::in_memory(name, map, |_| arrays.raw_take().map(StoredTake::bare))
    }

    /// Makes a take of the parameters of SMPL, SMPL-H or SMPL-X.
    pub fn from_smpl(name: &str, arrays: &SmplArrays, map: &Map) -> Result<Self> {
        Self::in_memory(name, map, |warnings| arrays.stored_take(warnings))
    }

    fn in_memory(name: &str, map: &Map, make: impl FnOnce(&mut Vec<Warning>) -> Result<StoredTake>) -> Result<Self> {
        let path = Path::new(name);
        let mut warnings = Vec::new();
        let stored =
            StoredTake { name: Some(name.to_owned()), ..make(&mut warnings).map_err(|error| error.in_file(path))? };
        Self::of_stored(path, stored, None, map, Reader::new(Arc::new(MemoryFiles::default())), warnings)
    }

    /// The distinct names by which the motions of a file are chosen. A BVH file has none.
    pub fn animations(path: impl AsRef<Path>) -> Result<Vec<String>> {
        Ok(TakeList::read(path.as_ref(), &DISK)?.unwrap_or_default().names)
    }

    fn of_stored(
        path: &Path,
        stored: StoredTake,
        actor: Option<&str>,
        map: &Map,
        reader: Reader,
        mut warnings: Vec<Warning>,
    ) -> Result<Self> {
        let solo = Solo::new(path, stored, actor.map_or(Wanted::Only, Wanted::Named), map, &mut warnings)?;
        let plan = solo.map.source_chains.resolve(&solo.joints, path, true)?;
        Self::new(path, solo, plan.as_ref(), reader, warnings)
    }

    /// Recognises, repairs and calibrates a take. If `plan` gives chains, it is a creature's take. `reader` is the one
    /// that read it, and knows its inputs.
    pub(crate) fn new(
        path: &Path,
        Solo { stored, joints, map, cast }: Solo,
        plan: Option<&CreatureChains>,
        reader: Reader,
        mut warnings: Vec<Warning>,
    ) -> Result<Self> {
        let (stored, joints, given, marked) = if plan.is_none() && retarget_core::points::are_all_of(&stored.raw) {
            let (stored, marked) = points::fit(stored, joints, &map, path, &mut warnings)?;
            let (joints, given) = (joint::of_take(&stored), template::roles(&stored.raw.skeleton));
            (stored, joints, given, Some(marked))
        } else {
            let given = map.source.resolve(&joints, path)?;
            (stored, joints, given, None)
        };
        let StoredTake { mut raw, mut deformation, performer, is_bound, name, .. } = stored;
        let (performer, unbound) = if is_bound { (performer, None) } else { (None, performer) };
        let has_whole_skin = plan.is_none() && skin::covers_body(&raw, performer.as_ref(), &given);
        if plan.is_none() && !has_whole_skin {
            skin::reveal_bones(&mut raw);
        }
        // A skin or a humanoid table tells more about the roles than the motion does, and its character stands on Y.
        let is_telling = |model: &Model| !model.meshes.is_empty() || !model.declared_roles.is_empty();
        let is_authored = performer.as_ref().is_some_and(|model| !model.meshes.is_empty());
        let mut glitches = if is_authored { Vec::new() } else { Glitch::repair(&mut raw) };
        let own = performer.filter(|_| has_whole_skin).and_then(|model| finished::own_body(model, &raw, &given));
        let calibration = match (plan, own.as_ref().filter(|(model, _)| is_telling(model))) {
            (Some(plan), _) => Calibration::of_creature(&raw, plan, map.up),
            (None, Some((_, body))) => {
                Ok(Calibration::of_bone_map(&raw, body.recognised.clone(), map.up.unwrap_or(UP)))
            }
            (None, None) => legs::calibrate(&mut raw, &given, map.up, &mut warnings),
        };
        let mut calibration = calibration.map_err(|error| error.in_file(path))?;
        let added = raw.skeleton.len() - joints.len();
        deformation.scales.iter_mut().for_each(|(joint, _)| *joint += added);
        glitches.iter_mut().for_each(|glitch| glitch.joint += added);

        calibration.is_authored = is_authored;
        let performer = own.and_then(|(model, body)| Performer::new(&model, body, &raw, &mut calibration));
        if let Some(model) = unbound.filter(|_| plan.is_none() && added == 0) {
            finished::calibrate_if_placed(model, &raw, &given, &mut calibration);
        }
        calibration.name_by_roles(&raw.skeleton, &mut warnings);
        warnings.extend((added == 0 && performer.is_none()).then(|| calibration.recover_travel(&mut raw)).flatten());
        warnings.extend(map.up.is_none().then(|| calibration.level(&mut raw)).flatten());
        marked.iter().for_each(|marked| retarget_core::points::bend_toes(&mut raw, &calibration, marked.shows_feet));
        warnings.extend(calibration.mend_splices(&mut raw));
        warnings.extend(doubts::about(&calibration.recognised, &given));
        let name = name.unwrap_or_else(|| path.file_stem().unwrap_or_default().to_string_lossy().into_owned());
        reader.include(&map.inputs);
        Ok(Self {
            name,
            path: path.to_owned(),
            raw,
            deformation,
            performer: performer.map(Arc::new),
            joints,
            marked,
            cast,
            calibration,
            inputs: reader.take_inputs(),
            files: reader.files,
            glitches,
            warnings,
            as_reference: OnceLock::new(),
        })
    }

    /// The take with the files that its edits name read as these options say, which by default is from the disk.
    /// Without this, a take that came from bytes or arrays reads none.
    pub fn with_files_of(self, options: &ReadOptions) -> Self {
        Self { files: options.reader().files, ..self }
    }

    /// Whether two takes have the same joints, with bones of the same lengths.
    pub fn has_skeleton_of(&self, other: &Self) -> bool {
        let (ours, theirs) = (&self.raw.skeleton, &other.raw.skeleton);
        // Exporters write any place as the offset of a joint that travels, such as the hips.
        let travels = |take: &Self, joint: usize| take.raw.clip.tracks[joint].translations.len() > 1;
        let is_alike = |joint: usize| {
            let gap = self.raw.clip.tracks[joint].translation(0) - other.raw.clip.tracks[joint].translation(0);
            gap.norm() < SAME_BONE * self.calibration.leg_length || travels(self, joint) || travels(other, joint)
        };
        ours.names() == theirs.names()
            && ours.parents() == theirs.parents()
            && (1..ours.len()).all(is_alike)
            && (self.calibration.leg_length / other.calibration.leg_length - 1.0).abs() < 2.0 * SAME_BONE
    }

    /// The take with the roles, hinges, neutral pose and flat feet that were found in another of the same skeleton.
    ///
    /// Takes that share a reference give the same result for the same pose. A walk makes a good reference.
    pub fn calibrated_by(mut self, reference: &Self) -> Result<Self> {
        if !self.has_skeleton_of(reference) {
            let cause = format!("its skeleton is not that of the reference take {}", reference.path.display());
            return Err(Error::invalid(cause).in_file(&self.path).with_help("choose a take of the same performer"));
        }
        let settled = reference.as_reference()?;
        self.inputs.extend(&reference.inputs);
        let performer = reference.performer.clone();
        Ok(Self {
            calibration: self.calibration.calibrated_by(settled),
            performer,
            as_reference: OnceLock::new(),
            ..self
        })
    }

    fn as_reference(&self) -> Result<&Calibration> {
        let settled = self.as_reference.get_or_init(|| self.calibration.as_reference(&self.raw));
        settled.as_ref().map_err(|error| error.clone().in_file(&self.path))
    }

    /// A named part of the take, between two times in seconds, both included. Without `to` it runs to the end.
    ///
    /// The part keeps what was recognised in the whole, so all parts are calibrated alike. Times are rounded to the
    /// take's frames, and count from the first that is no pasted reference pose.
    pub fn cut(&self, name: impl Into<String>, from: f64, to: Option<f64>) -> Result<Self> {
        let name = name.into();
        let RawTake { skeleton, clip, is_tip } = &self.raw;
        let duration = (clip.frames - 1 - self.calibration.lead_frames) as f64 / clip.rate;
        let to = to.unwrap_or(duration.max(from));
        if !(0.0 <= from && from <= to && to <= duration + END_SLACK) {
            let cause = format!("the clip {name:?}, from {from} s to {to} s, is not within {}", self.path.display());
            return Err(Error::invalid(cause).with_help(format!("the take lasts {duration:.2} s")));
        }
        let frame = |time: f64| self.calibration.lead_frames + (time.min(duration) * clip.rate).round() as usize;
        let frames = frame(from)..frame(to) + 1;
        let clip = clip.part(frames.clone());
        let raw = RawTake { skeleton: skeleton.clone(), clip, is_tip: is_tip.clone() };
        // The whole may be too long to convert, and so to calibrate the feet by.
        let calibration = self.as_reference().unwrap_or(&self.calibration).of_part(&self.raw, &frames);
        Ok(Self {
            name,
            path: self.path.clone(),
            raw,
            deformation: self.deformation.part(&frames),
            performer: self.performer.clone(),
            calibration,
            joints: self.joints.clone(),
            marked: self.marked.clone(),
            cast: self.cast.clone(),
            files: self.files.clone(),
            inputs: self.inputs.clone(),
            glitches: Glitch::within(&self.glitches, frame(from)..frame(to) + 1),
            warnings: self.warnings.clone(),
            as_reference: OnceLock::new(),
        })
    }

    /// The name of the take's clip. It is the file's stem, or the names of the animation and the actor in a file of
    /// several, or the name given to [`cut`](Self::cut).
    pub fn name(&self) -> &str {
        &self.name
    }

    /// What was repaired or assumed in reading the take.
    pub fn warnings(&self) -> &[Warning] {
        &self.warnings
    }
}

/// Gives a take the frame rate that a user has set, or else says which one was assumed.
pub(crate) fn set_rate(stored: &mut StoredTake, given: Option<f64>, warnings: &mut Vec<Warning>) -> Result<()> {
    if let Some(rate) = given {
        stored.raw.clip.rate = arrays::checked_rate(rate)?;
    } else if let Some((rate, producer)) = stored.assumed_rate {
        let message = format!(
            "the file has no frame rate, so it is played at {rate} fps, as {producer} is; --source-fps sets another"
        );
        warnings.push(Warning::new(WarningKind::File, message));
    }
    Ok(())
}
