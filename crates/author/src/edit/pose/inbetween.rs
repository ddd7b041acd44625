//! `inbetween`: fills a gap, or joins sparse poses, with the least jerk.

use std::ops::Range;

use nalgebra::{SVector, Vector5};
use retarget_core::anatomy::{Limb, Part};
use retarget_core::data::poses::WorldClip;
use retarget_core::error::{Error, Result};
use retarget_core::math::fairing::{ACCELERATION, Fairing, JERK, VELOCITY};
use retarget_core::math::rotation::{about, distance, normalized, signed_like, twist};
use retarget_core::math::{Quat, Rigid, UP, best_by};
use retarget_core::source::contact::{Region, Touch};
use serde::Deserialize;

use super::gait;
use crate::draft::{Context, Draft, Time, posing};
use crate::edit::Apply;

/// The frames on each side that give the speed and the acceleration there.
const NEIGHBOURS: usize = 2;
/// An acceleration at an end of the gap dies away in about this long, in seconds. Otherwise a little noise there would
/// grow into a wide swing across a long gap.
const MEMORY: f32 = 0.1;
/// A joint that turns as the gap begins or ends is braked within about this, in halves of radians.
const OVERSHOOT: f32 = 0.2;
/// A planted leg may stand this far from any way that it stood in the take, in metres. Its twist counts at this radius.
const LEEWAY: f32 = 0.05;
const TWIST_ARM: f32 = 0.15;
/// Each round holds the hips in one more frame of each stance that needs it.
const ROUNDS: usize = 4;

/// Replaces the frames between two times with the motion of least jerk that joins them, under the contacts.
#[derive(Debug, Clone, Default, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Inbetween {
    /// The last good pose; the start, if none.
    pub from: Option<Time>,
    /// The next good pose; the end, if none.
    pub to: Option<Time>,
    /// Poses between those that the motion passes through.
    #[serde(default)]
    pub keep: Vec<Time>,
}

impl Inbetween {
    /// Joins the poses at two times.
    pub fn new(from: impl Into<Time>, to: impl Into<Time>) -> Self {
        Self { from: Some(from.into()), to: Some(to.into()), keep: Vec::new() }
    }
}

impl Apply for Inbetween {
    fn apply(&self, draft: &mut Draft, context: &Context) -> Result<()> {
        let frames = draft.span(self.from, self.to)?;
        let rig = &context.body.rig;
        let mut gap = Gap::new(frames.clone(), &draft.poses);
        for &time in &self.keep {
            let frame = draft.frame_at(time).map_err(|error| error.at("keep"))?;
            if !frames.contains(&frame) {
                let help = format!("the nearest is {:.2}", frame.clamp(frames.start, frames.end - 1) as f32 / gap.rate);
                return Err(Error::invalid(format!("{time} is outside the span")).at("keep").with_help(help));
            }
            gap.keep(frame);
        }

        // Hands that are steady only within the gap were frozen, and hold nothing.
        let is_within = |touch: &Touch| frames.contains(&((touch.first_frame + touch.frames().end) / 2));
        draft.contacts.touches.retain(|touch| !(matches!(touch.region, Region::Across(_)) && is_within(touch)));
        let before = draft.poses.clone();
        let old = |bone: usize, frame: usize| rig.local(before.frame(frame), bone);
        let (roots, locals): (Vec<Rigid>, Vec<Vec<Rigid>>) =
            match gait::model(draft, context.body, &gap.sources, &gap.is_known) {
                // What is filled in is then only the difference from the same steps elsewhere.
                Some(model) => {
                    let fill = |bone: usize| {
                        let modelled = |frame: usize| rig.local(model.frame(frame - gap.sources[0]), bone);
                        let shifts = gap.fill(|frame| old(bone, frame).translation - modelled(frame).translation);
                        let turns =
                            gap.fill_rotations(|frame| old(bone, frame).rotation * modelled(frame).rotation.inverse());
                        let filled = frames.clone().map(modelled).zip(shifts).zip(turns);
                        filled
                            .map(|((model, shift), turn)| Rigid::new(model.translation + shift, turn * model.rotation))
                            .collect()
                    };
                    (fill(0), (1..rig.bones.len()).map(fill).collect())
                }
                None => {
                    let fill = |bone: usize| gap.fill_places(|frame| old(bone, frame));
                    (hips_over_feet(draft, context, &gap), (1..rig.bones.len()).map(fill).collect())
                }
            };
        for ((index, frame), root) in frames.clone().enumerate().zip(roots) {
            let pose = draft.poses.frame_mut(frame);
            pose[0] = root;
            for bone in 1..pose.len() {
                pose[bone] = locals[bone - 1][index];
            }
            rig.to_world(pose);
        }
        for extra in &mut draft.extras {
            let changes = gap.fill_places(|frame| extra.changes[frame]);
            extra.changes.splice(frames.clone(), changes);
        }
        for limb in (0..rig.bone_map.limbs.len()).filter(|_| context.holds_contacts) {
            replant(draft, context, limb, &gap, &before);
        }
        Ok(())
    }
}

/// The root in each frame of the gap. Where it would leave a planted foot behind, it passes through its old place.
fn hips_over_feet(draft: &Draft, context: &Context, gap: &Gap) -> Vec<Rigid> {
    let bone_map = &context.body.rig.bone_map;
    let poses = &draft.poses;
    let mut gap = gap.clone();
    let first = gap.frames.start;
    let plants = draft.contacts.supports.iter().filter_map(|contact| match contact.part {
        Part::End(limb) if bone_map.is_foot(contact.part) && context.holds_contacts => {
            Some((&bone_map.limbs[limb], contact.frames.start.max(first)..contact.frames.end.min(gap.frames.end)))
        }
        _ => None,
    });
    let plants: Vec<(&Limb, Range<usize>)> = plants.filter(|(_, frames)| !frames.is_empty()).collect();
    // How a leg stands under a root: its socket as the foot sees it, its span and its twist.
    let stand = |leg: &Limb, frame: usize, root: Rigid| {
        let pose = poses.frame(frame);
        let hips = root * pose[0].inverse();
        let foot = about(UP, twist(pose[leg.last()].rotation, UP)).inverse();
        let socket = foot * (hips.point(pose[leg.upper].translation) - leg.tip_in(pose));
        let twist = twist(foot * hips.rotation * pose[bone_map.hips].rotation, UP);
        Vector5::new(socket.x * leg.side.sign(), socket.y, socket.z, socket.norm(), twist * leg.side.sign() * TWIST_ARM)
    };
    let old = || {
        let frames = plants.iter().flat_map(|(leg, frames)| frames.clone().map(move |frame| (leg, frame)));
        frames.map(|(leg, frame)| stand(leg, frame, poses.frame(frame)[0]))
    };
    let [least, most] =
        [Vector5::inf, Vector5::sup].map(|bound| old().reduce(|a, b| bound(&a, &b)).unwrap_or_default());

    let mut roots = gap.fill_places(|frame| poses.frame(frame)[0]);
    for _ in 0..ROUNDS {
        let worst = |(leg, frames): &(&Limb, Range<usize>)| {
            let excess = |&frame: &usize| {
                let new = stand(leg, frame, roots[frame - first]);
                (new - most).sup(&(least - new)).max()
            };
            best_by(frames.clone(), excess).filter(|frame| excess(frame) > LEEWAY)
        };
        let strained: Vec<usize> = plants.iter().filter_map(worst).collect();
        if strained.is_empty() {
            break;
        }
        strained.into_iter().for_each(|frame| gap.keep(frame));
        roots = gap.fill_places(|frame| poses.frame(frame)[0]);
    }
    roots
}

/// Puts a foot or a hand back on its contacts within the gap, and spreads that over its swings.
fn replant(draft: &mut Draft, context: &Context, index: usize, gap: &Gap, before: &WorldClip) {
    let rig = &context.body.rig;
    let mut swings = gap.clone();
    let contacts = draft.contacts.supports.iter().filter(|contact| contact.part == Part::End(index));
    contacts.flat_map(|contact| contact.frames.clone()).for_each(|frame| swings.keep(frame));
    if swings.is_known == gap.is_known {
        return;
    }
    let limb = &rig.bone_map.limbs[index];
    let ends = |frame: usize| [before, &draft.poses].map(|poses| poses.frame(frame)[limb.last()]);
    let shifts = swings.fill(|frame| ends(frame)[0].translation - ends(frame)[1].translation);
    let turns = swings.fill_rotations(|frame| ends(frame)[0].rotation * ends(frame)[1].rotation.inverse());
    let bends =
        limb.toes.map(|toes| (toes, swings.fill_rotations(|frame| rig.local(before.frame(frame), toes).rotation)));
    for (step, frame) in gap.frames.clone().enumerate() {
        let pose = draft.poses.frame_mut(frame);
        let Rigid { translation, rotation } = pose[limb.last()];
        posing::plant(rig, pose, limb, Rigid::new(translation + shifts[step], turns[step] * rotation));
        if let Some((toes, bends)) = &bends {
            pose[*toes].rotation = pose[limb.last()].rotation * bends[step];
        }
    }
}

/// Some frames, of which the first, the last and a few others are known.
#[derive(Clone)]
struct Gap {
    frames: Range<usize>,
    /// The clip's frames for the gap and its neighbours. An end of the clip repeats, so the motion is at rest there.
    sources: Vec<usize>,
    is_known: Vec<bool>,
    rate: f32,
}

impl Gap {
    fn new(frames: Range<usize>, poses: &WorldClip) -> Self {
        let padded = frames.start..frames.end + 2 * NEIGHBOURS;
        let sources: Vec<usize> =
            padded.map(|frame| frame.saturating_sub(NEIGHBOURS).min(poses.frames() - 1)).collect();
        let is_known = sources.iter().map(|&frame| frame <= frames.start || frame + 1 >= frames.end).collect();
        Self { frames, sources, is_known, rate: poses.rate }
    }

    fn keep(&mut self, frame: usize) {
        if self.frames.contains(&frame) {
            self.is_known[frame - self.frames.start + NEIGHBOURS] = true;
        }
    }

    /// A value for each frame. Only the known ones are asked for, in order.
    fn fill<const N: usize>(&self, value: impl FnMut(usize) -> SVector<f32, N>) -> Vec<SVector<f32, N>> {
        self.fill_braked(0.0, value)
    }

    /// A velocity dies away by the share `brake` in each frame.
    fn fill_braked<const N: usize>(
        &self,
        brake: f32,
        mut value: impl FnMut(usize) -> SVector<f32, N>,
    ) -> Vec<SVector<f32, N>> {
        let known: Vec<_> =
            self.sources.iter().zip(&self.is_known).map(|(&frame, is)| is.then(|| value(frame))).collect();
        let coordinates: [Vec<f32>; N] = std::array::from_fn(|axis| {
            let known: Vec<Option<f32>> = known.iter().map(|value| value.map(|value| value[axis])).collect();
            let mut fairing = Fairing::new(&known);
            fairing.calm(JERK, f64::from(MEMORY * self.rate).powi(2));
            fairing.calm(ACCELERATION, 1.0);
            fairing.calm(VELOCITY, f64::from(brake).powi(2));
            fairing.solve()
        });
        (0..self.frames.len()).map(|step| SVector::from_fn(|axis, _| coordinates[axis][step + NEIGHBOURS])).collect()
    }

    fn fill_rotations(&self, rotation: impl Fn(usize) -> Quat) -> Vec<Quat> {
        let mut last = Quat::identity();
        let unflipped = |frame: usize| {
            last = signed_like(rotation(frame), last);
            last.coords
        };
        let speed = |at: usize| distance(rotation(self.sources[at - 1]), rotation(self.sources[at])) / 2.0;
        self.fill_braked(speed(NEIGHBOURS).max(speed(self.sources.len() - NEIGHBOURS)) / OVERSHOOT, unflipped)
            .into_iter()
            .map(normalized)
            .collect()
    }

    fn fill_places(&self, place: impl Fn(usize) -> Rigid) -> Vec<Rigid> {
        let turns = self.fill_rotations(|frame| place(frame).rotation);
        self.fill(|frame| place(frame).translation)
            .into_iter()
            .zip(turns)
            .map(|(at, turn)| Rigid::new(at, turn))
            .collect()
    }
}
