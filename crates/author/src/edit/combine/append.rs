//! `append`: goes on with another take, through a transition in which their steps agree.

use std::path::{Path, PathBuf};

use retarget_core::anatomy::Part;
use retarget_core::data::clip::frames_for;
use retarget_core::error::Result;
use retarget_core::math::rotation::about;
use retarget_core::math::signal::{smoothstep, widened};
use retarget_core::math::{Rigid, UP, Vec3, best_by, centroid, horizontal};
use retarget_core::target::TargetBody;
use retarget_formats::toml;
use serde::Deserialize;

use super::other::{self, SecondTake};
use crate::draft::likeness::Features;
use crate::draft::{Context, Draft};
use crate::edit::{Apply, Edit, within};

/// How long the transition lasts and how much of each clip may be dropped for it, unless the edit says, in seconds.
const TRANSITION: f32 = 0.3;
const SEARCH: f32 = 1.0;
/// Dropping a second costs as much as a mismatch of this, in metres, so that nothing is dropped in vain.
const DROPPING: f32 = 0.05;
/// The way that a clip faces at its end is taken over this long, in seconds: a stride swings it to and fro.
const FACING: f32 = 0.5;

/// Plays another take after the clip, from where that ends and facing its way.
#[derive(Debug, Clone, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Append {
    /// The file of the second take.
    pub take: PathBuf,
    /// Which of that file's animations, if it has several.
    pub animation: Option<String>,
    /// Which of that file's actors, by name or number, if several move.
    #[serde(default, deserialize_with = "toml::name_or_number")]
    pub actor: Option<String>,
    /// The maps that correct that take. If none are given, a recipe supplies those that it has for the take.
    #[serde(default, rename = "map")]
    pub maps: Option<Vec<PathBuf>>,
    /// Changes to that take alone.
    #[serde(default, rename = "edit")]
    pub edits: Vec<Edit>,
    /// How long both play together, in seconds; 0.3 if none.
    pub transition: Option<f32>,
    /// How much of the clip's end and of the take's start may be dropped to find a match, in seconds; 1 if none.
    pub search: Option<f32>,
}

impl Append {
    /// With the usual transition.
    pub fn new(take: impl Into<PathBuf>) -> Self {
        Self {
            take: take.into(),
            animation: None,
            actor: None,
            maps: None,
            edits: Vec::new(),
            transition: None,
            search: None,
        }
    }
}

impl Apply for Append {
    fn apply(&self, draft: &mut Draft, context: &Context) -> Result<()> {
        let body = context.body;
        let rate = draft.poses.rate;
        let frames =
            |key, seconds: f32| within(key, seconds, (0.0, 10.0)).map(|seconds| (seconds * rate).round() as usize);
        let search = frames("search", self.search.unwrap_or(SEARCH))?;
        let steps = frames("transition", self.transition.unwrap_or(TRANSITION))?;
        let mut next = context.other(
            (&self.take, self.animation.as_deref(), self.actor.as_deref(), self.maps.as_deref()),
            &self.edits,
            draft,
        )?;
        draft.ride(body, Vec3::zeros());
        let steps = steps.min(draft.frames() - 1).min(next.frames() - 1);

        let (latest, room) = (draft.frames() - 1 - steps, next.frames() - 1 - steps);
        // Only the clip's end is looked at, so many appends take no more time for each.
        let first = latest.saturating_sub(search + 1);
        let (ours, theirs) = (Features::of(&draft.part(&(first..draft.frames())), body), Features::of(&next, body));
        let cost = |&(leave, enter): &(usize, usize)| {
            let distances =
                [0, steps / 2, steps].map(|step| ours.distance(leave - first + step, &theirs, enter + step));
            (distances[0] + 2.0 * distances[1] + distances[2]) / 4.0 + DROPPING * (latest - leave + enter) as f32 / rate
        };
        let pairs = (latest - search.min(latest / 2)..=latest)
            .flat_map(|leave| (0..=search.min(room / 2)).map(move |enter| (leave, enter)));
        let (leave, enter) = best_by(pairs, |pair| -cost(pair)).unwrap_or((latest, 0));
        frames_for((leave + next.frames() - 1 - enter) as f64).map_err(|error| error.at("take"))?;
        next.transform(body, alignment(body, (draft, leave + steps / 2), (&next, enter + steps / 2)));

        let (name, leaves, enters) = (&next.name, draft.describe(leave), next.describe(enter));
        draft.choices.push(format!("append joined {name:?} at {leaves}, from its {enters}"));

        let mut transition = draft.part(&(leave..leave + steps + 1));
        let amount = |frame: usize| if steps == 0 { 1.0 } else { smoothstep(0.0, steps as f32, frame as f32) };
        transition.mix(body, &next.part(&(enter..enter + steps + 1)), &context.mask(&[], draft)?, amount);
        draft.cut(&(0..leave + 1));
        next.cut(&(enter + steps..next.frames()));
        draft.join(transition);
        draft.join(next);
        draft.source.is_loop = false;
        Ok(())
    }

    fn files(&self) -> Vec<&Path> {
        other::files(&self.take, &self.edits)
    }

    fn second_take(&mut self) -> Option<SecondTake<'_>> {
        Some(SecondTake { path: &mut self.take, maps: &mut self.maps, edits: &mut self.edits })
    }

    fn locate(&mut self, folder: &Path) {
        self.second_take().into_iter().for_each(|second| second.locate(folder));
    }
}

/// The move that puts a frame of the next clip on one of the first: on the feet that both have down, or else the hips.
fn alignment(body: &TargetBody, first: (&Draft, usize), next: (&Draft, usize)) -> Rigid {
    let limbs = &body.rig.bone_map.limbs;
    let height = |(draft, frame): (&Draft, usize), limb: usize| {
        let mut supports = draft.contacts.supports.iter();
        supports
            .find(|contact| contact.part == Part::End(limb) && contact.frames.contains(&frame))
            .map(|contact| contact.height)
    };
    let shared: Vec<usize> =
        (0..limbs.len()).filter(|&limb| height(first, limb).and(height(next, limb)).is_some()).collect();
    let [(to, to_heading), (from, from_heading)] = [first, next].map(|(draft, frame)| {
        let around = widened(&(frame..frame + 1), draft.poses.frames_in(FACING), draft.frames());
        let plants = shared.iter().map(|&limb| horizontal(limbs[limb].tip_in(draft.poses.frame(frame))));
        let place = if shared.is_empty() { draft.place(body, frame) } else { centroid(plants) };
        // The ground is that of the foot that came down last.
        let feet = draft.contacts.supports.iter().filter(|contact| body.rig.bone_map.is_foot(contact.part));
        let ground = feet.filter(|contact| contact.frames.start <= frame).max_by_key(|contact| contact.frames.start);
        (place + UP * ground.map_or(0.0, |contact| contact.height * body.stride_scale()), draft.heading(body, around))
    });
    let turn = about(UP, to_heading - from_heading);
    Rigid::new(to - turn * from, turn)
}
