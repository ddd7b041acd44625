//! `seat`: sits the character on a seat of a given height, or on a mesh.

use std::ops::Range;
use std::path::{Path, PathBuf};

use retarget_core::anatomy::Part;
use retarget_core::error::{Error, Result};
use retarget_core::math::patch::Patch;
use retarget_core::math::rotation::{about, heading};
use retarget_core::math::signal::{runs, smoothstep};
use retarget_core::math::{FORWARD, LEFT, Rigid, UP, horizontal};
use retarget_core::source::contact::Contact;
use retarget_core::target::TargetBody;
use serde::Deserialize;

use crate::draft::authoring::ease;
use crate::draft::ground::Ground;
use crate::draft::moves::middle;
use crate::draft::{Context, Draft, Time, posing};
use crate::edit::{Apply, within};

/// A sitter's thighs slope down by at most this sine. Feet that do not reach the floor then dangle.
const STEEPEST_THIGH: f32 = 0.25;
/// A foot that is lifted by more than this has left the floor, in metres.
const LIFTED: f32 = 0.005;
/// The seat's skin changes as the thighs turn, so it takes a few rounds to settle.
const ROUNDS: usize = 3;
/// Half the side of the square that shows a seat in a preview, in metres.
const SHOWN: f32 = 0.2;

/// Gives a height to what the performer sits on. The feet stay on the floor if they reach it.
#[derive(Debug, Clone, Default, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Seat {
    /// The seat's height above the floor.
    pub height: Option<f32>,
    /// In place of a height, an OBJ or a glTF file in the character's world. A clip that sits beside it is moved onto it.
    pub mesh: Option<PathBuf>,
    /// When the span begins in which every sitting is changed; the clip's start, if none.
    pub from: Option<Time>,
    /// When the span ends; the clip's end, if none.
    pub to: Option<Time>,
    /// How long before sitting and after it the hips change their height, in seconds; 0.5 if none.
    pub ease: Option<f32>,
}

impl Seat {
    /// A seat at a height above the floor.
    pub fn new(height: f32) -> Self {
        Self { height: Some(height), ..Self::default() }
    }

    /// The height of the seat on the stage, for each of some contacts.
    fn heights(&self, draft: &mut Draft, context: &Context, sittings: &[Contact]) -> Result<Vec<f32>> {
        let body = context.body;
        let mesh = match (self.height, &self.mesh) {
            (Some(height), None) => {
                let height = context.length(within("height", height, (0.0, 1.5 / context.length(1.0)))?);
                return Ok(vec![height; sittings.len()]);
            }
            (None, Some(mesh)) => mesh,
            _ => return Err(Error::invalid("a seat has either a height or a mesh").with_help("give one of the two")),
        };
        let mut ground = Ground::open(mesh, context)?;
        let spot = |draft: &Draft, sitting: &Contact| {
            draft.place(body, middle(sitting)) + UP * sitting.height * body.stride_scale()
        };
        let first = spot(draft, &sittings[0]);
        if let Some(top) = ground.widest_top().filter(|_| ground.height(first).is_none_or(|height| height < LIFTED)) {
            draft.transform(body, Rigid::shift(horizontal(top - first)));
            let moved = horizontal(top - first).norm() / context.length(1.0);
            draft.choices.push(format!("seat moved the clip by {moved:.2} m onto its mesh"));
        }
        let height = |sitting: &Contact| {
            ground.height(spot(draft, sitting)).ok_or_else(|| {
                let cause =
                    format!("the clip {:?} sits beside the mesh at {}", draft.name, draft.describe(middle(sitting)));
                Error::invalid(cause).at("mesh").with_help("give each sitting its own seat, with from and to")
            })
        };
        sittings.iter().map(height).collect()
    }
}

impl Apply for Seat {
    fn apply(&self, draft: &mut Draft, context: &Context) -> Result<()> {
        let body = context.body;
        let span = draft.span(self.from, self.to)?;
        let is_sitting = |contact: &&Contact| {
            contact.part == Part::Seat
                && contact.height > 0.0
                && contact.frames.start < span.end
                && span.start < contact.frames.end
        };
        let sittings: Vec<Contact> = draft.contacts.supports.iter().filter(is_sitting).cloned().collect();
        let Some(&patch) = body.surface.of_part.get(&Part::Seat).filter(|_| !sittings.is_empty()) else {
            return Err(Error::invalid(format!(
                "nobody sits on anything above the floor in the clip {:?}",
                draft.name
            ))
            .with_help("say when with an earlier `contact` edit, of the joint hips and with any height"));
        };
        let ease = draft.poses.frames_in(ease(self.ease)?);
        let heights = self.heights(draft, context, &sittings)?;
        for (index, (sitting, height)) in sittings.iter().zip(heights).enumerate() {
            // A clip's own ends stay as they are, unless it sits there.
            let after = index.checked_sub(1).map_or(0, |earlier| sittings[earlier].frames.end - 1);
            let before = sittings.get(index + 1).map_or(draft.frames() - 1, |later| later.frames.start);
            let Range { start, end } = sitting.frames;
            let eased = after.max(start.saturating_sub(ease)).min(start)..before.min(end - 1 + ease).max(end - 1) + 1;
            sit(draft, body, &body.surface.patches[patch], height, [&sitting.frames, &eased]);
            draft.contacts.add(Contact { height: height / body.stride_scale(), ..sitting.clone() });
            let centre = draft.place(body, middle(sitting)) + UP * height;
            let corners = [(1.0, 1.0), (1.0, -1.0), (-1.0, -1.0), (-1.0, 1.0), (1.0, 1.0)];
            draft.paths.push(corners.map(|(x, z)| centre + (LEFT * x + FORWARD * z) * SHOWN).into());
        }
        Ok(())
    }

    fn files(&self) -> Vec<&Path> {
        self.mesh.iter().map(PathBuf::as_path).collect()
    }

    fn locate(&mut self, folder: &Path) {
        self.mesh = self.mesh.take().map(|mesh| crate::edit::located(folder, &mesh));
    }
}

/// What a sitter's legs do.
struct Legs<'a> {
    body: &'a TargetBody,
    limbs: Vec<usize>,
    /// Whether the performer's feet dangle, so that the character's must be put down.
    dangle: bool,
}

impl Legs<'_> {
    /// How far the hips must rise in a pose to bring the seat's patch to a height, and for each foot its place and
    /// whether that is off the floor.
    fn seated(&self, pose: &[Rigid], patch: &Patch, height: f32) -> (f32, Vec<(Rigid, bool)>) {
        let body = self.body;
        let (mut rise, mut feet, mut tried) = (0.0, Vec::new(), pose.to_vec());
        for _ in 0..ROUNDS {
            rise += height - patch.lowest(&tried, UP);
            let foot = |&limb: &usize| {
                let leg = &body.rig.bone_map.limbs[limb];
                let [socket, knee, ankle] = leg.points_in(pose);
                let mut foot = pose[leg.last()];
                if self.dangle {
                    let level = about(UP, heading((foot.rotation * LEFT).cross(&UP)));
                    foot = Rigid::new(horizontal(knee) + UP * body.ankle_height - level * leg.tip, level);
                }
                let lowest = socket.y + rise - STEEPEST_THIGH * (knee - socket).norm() - (ankle - knee).norm();
                let lift = (lowest - foot.point(leg.tip).y).max(0.0);
                (Rigid::shift(UP * lift) * foot, lift > LIFTED)
            };
            feet = self.limbs.iter().map(foot).collect();
            tried.copy_from_slice(pose);
            self.pose(&mut tried, rise, pose, &feet, 1.0);
        }
        (rise, feet)
    }

    /// Raises the hips by a share of their `rise`, and moves the feet by that share of their way from a `seated` pose.
    fn pose(&self, pose: &mut [Rigid], rise: f32, seated: &[Rigid], feet: &[(Rigid, bool)], share: f32) {
        let before = pose.to_vec();
        posing::shift(pose, UP * rise * share);
        for (&limb, &(foot, _)) in self.limbs.iter().zip(feet) {
            let leg = &self.body.rig.bone_map.limbs[limb];
            let (own, from) = (before[leg.last()], seated[leg.last()]);
            let moved = Rigid::new(
                own.translation + foot.translation - from.translation,
                foot.rotation * from.rotation.inverse() * own.rotation,
            );
            posing::plant(&self.body.rig, pose, leg, own.blend(moved, share));
        }
    }
}

/// Puts the seat's patch at a height in the `seated` frames, and goes from there to the take within the `eased` ones.
fn sit(draft: &mut Draft, body: &TargetBody, patch: &Patch, height: f32, [seated, eased]: [&Range<usize>; 2]) {
    let bone_map = &body.rig.bone_map;
    let is_on_floor = |contact: &Contact| {
        bone_map.is_foot(contact.part)
            && contact.height == 0.0
            && contact.frames.start < seated.end
            && seated.start < contact.frames.end
    };
    let limbs = (0..bone_map.limbs.len()).filter(|&limb| bone_map.is_foot(Part::End(limb))).collect();
    let legs = Legs { body, limbs, dangle: !draft.contacts.supports.iter().any(is_on_floor) };
    let base = draft.poses.cut(seated);
    let sittings: Vec<_> = base.iter().map(|pose| legs.seated(pose, patch, height)).collect();
    let mut is_lifted = vec![vec![false; draft.frames()]; legs.limbs.len()];
    for frame in eased.clone() {
        let nearest = frame.clamp(seated.start, seated.end - 1);
        let edge = if frame < nearest { eased.start } else { eased.end - 1 };
        let share = if frame == nearest { 1.0 } else { smoothstep(edge as f32, nearest as f32, frame as f32) };
        let (rise, feet) = &sittings[nearest - seated.start];
        let from = base.frame(nearest - seated.start);
        legs.pose(draft.poses.frame_mut(frame), *rise, from, feet, share);
        for ((is_lifted, &(foot, is_off)), &limb) in is_lifted.iter_mut().zip(feet).zip(&legs.limbs) {
            let way = foot.translation - from[bone_map.limbs[limb].last()].translation;
            is_lifted[frame] = way.norm() * share > LIFTED && (is_off || frame != nearest);
        }
    }
    for (&limb, is_lifted) in legs.limbs.iter().zip(is_lifted) {
        let part = Part::End(limb);
        if legs.dangle {
            draft.contacts.add(Contact { part, frames: seated.clone(), height: 0.0, stuck: true, slope: None });
        }
        runs(is_lifted).iter().for_each(|frames| draft.contacts.release(part, frames));
    }
}
