//! What the ops that pose the body share.
//!
//! They work on the *solved* motion, which is what the user has seen: each poses some frames, leaves a [`UserConstraint`]
//! that later solves keep, and has those frames solved again. So an offset is exact, and no other frame moves.

use std::collections::BTreeMap;
use std::ops::Range;

use retarget_core::anatomy::{Part, Role, limits};
use retarget_core::data::poses::WorldClip;
use retarget_core::data::user_constraint::{Target, UserConstraint, UserConstraintKind};
use retarget_core::error::{Error, Result};
use retarget_core::math::rotation::distance;
use retarget_core::math::signal::{smoothstep, widened};
use retarget_core::math::{Quat, Rigid, Vec3};
use retarget_core::retarget::constrain::{self, Retouch};
use retarget_core::target::TargetBody;

use super::{Context, Draft, Solved, Time, posing};

/// How long an edit takes to come in and to go out, unless it says, in seconds.
const EASE: f32 = 0.5;
/// The solver may spread its own corrections this far beyond an edit, in seconds.
const SPREAD: f32 = 0.4;
/// Hips that turn less than this have not turned, in radians.
const ROUNDING: f32 = 1e-5;
/// No number of an edit is larger than this, which keeps all sums of them finite.
const LARGEST: f32 = 1e5;

/// The frames in which an edit holds, and those in which it comes and goes.
pub struct Eased {
    pub held: Range<usize>,
    /// The held frames together with those of the easing.
    pub frames: Range<usize>,
    /// The length of the easing, in frames.
    ease: f32,
}

impl Eased {
    /// The edit's weight in a frame: 0 outside its frames, and 1 where it holds.
    pub fn amount(&self, frame: usize) -> f32 {
        let outside = self.held.start.saturating_sub(frame).max((frame + 1).saturating_sub(self.held.end));
        smoothstep(self.ease.max(1.0), 0.0, outside as f32)
    }

    /// The nearest frame in which it holds.
    pub fn nearest(&self, frame: usize) -> usize {
        frame.clamp(self.held.start, self.held.end - 1)
    }
}

/// Refuses numbers that are not finite, or absurdly large.
pub fn check<const N: usize>(key: &str, numbers: [f32; N]) -> Result<[f32; N]> {
    if numbers.iter().all(|number| number.abs() <= LARGEST) {
        return Ok(numbers);
    }
    Err(Error::invalid(format!("{numbers:?} is not usable")).at(key).with_help(format!("stay within ±{LARGEST}")))
}

/// A unit vector.
pub fn direction(key: &str, vector: Vec3) -> Result<Vec3> {
    let none = || Error::invalid("it has no direction").at(key).with_help("write one such as [0, 1, 0]");
    Vec3::from(check(key, vector.into())?).try_normalize(1e-9).ok_or_else(none)
}

/// Degrees about X, then about Y, then about Z.
pub(crate) fn euler(degrees: [f32; 3]) -> Result<Quat> {
    let [x, y, z] = check("rotation", degrees)?.map(f32::to_radians);
    Ok(Quat::from_euler_angles(x, y, z))
}

/// An op's `ease`, in seconds.
pub(crate) fn ease(seconds: Option<f32>) -> Result<f32> {
    let [seconds] = check("ease", [seconds.unwrap_or(EASE)])?;
    let negative = || Error::invalid("an ease cannot be negative").at("ease").with_help("the nearest is 0");
    if seconds < 0.0 { Err(negative()) } else { Ok(seconds) }
}

impl Draft {
    /// Holds the contacts and meets the user constraints in the whole clip, unless that is done.
    pub fn solve(&mut self, context: &Context) {
        if self.solved.is_none() && context.holds_contacts {
            self.hold(context.body, context.ranges);
        }
    }

    /// Solves the whole clip within these ranges of the joints, even if it has been solved before.
    pub fn hold(&mut self, body: &TargetBody, ranges: &BTreeMap<Role, limits::Range>) {
        let plain = Some(self.poses.clone());
        let Self { source, contacts, user_constraints, poses, .. } = &mut *self;
        let unmet = constrain::hold(body, source, contacts, user_constraints, ranges, poses);
        self.solved = Some(Solved { plain, unmet });
    }

    pub(crate) fn eased(&self, from: Option<Time>, to: Option<Time>, seconds: Option<f32>) -> Result<Eased> {
        let held = self.span(from, to)?;
        let ease = self.poses.frames_in(ease(seconds)?);
        Ok(Eased { frames: widened(&held, ease.saturating_sub(1), self.frames()), held, ease: ease as f32 })
    }

    /// Takes each frame of a span as far towards what `change` makes of it as the easing says.
    pub fn pose(&mut self, context: &Context, span: &Eased, mut change: impl FnMut(usize, &mut [Rigid])) {
        for frame in span.frames.clone() {
            let pose = self.poses.frame_mut(frame);
            let rig = &context.body.rig;
            let (before, mut changed) = (pose.to_vec(), pose.to_vec());
            change(frame, &mut changed);
            let amount = span.amount(frame);
            rig.blend(pose, &changed, &|_| amount);
            if changed[0].translation != before[0].translation
                || distance(changed[0].rotation, before[0].rotation) > ROUNDING
            {
                posing::keep_feet(rig, pose, &before);
            }
        }
    }

    /// Adds a user constraint that holds in the frames that have a place.
    pub fn user_constraint(
        &mut self,
        kind: UserConstraintKind,
        (bone, point): (usize, Vec3),
        label: String,
        place: impl Fn(usize) -> Option<Rigid>,
    ) {
        let target = |place: Option<Rigid>| Target {
            place: place.unwrap_or(Rigid::identity()),
            weight: f32::from(place.is_some()),
        };
        let targets = (0..self.frames()).map(|frame| target(place(frame))).collect();
        self.user_constraints.push(UserConstraint { kind, bone, point, label, targets });
    }

    /// Ends the earlier user constraints on a bone's place in some frames.
    pub(crate) fn unpin(&mut self, bone: usize, frames: &Range<usize>) {
        let is_on_place = |user_constraint: &&mut UserConstraint| {
            matches!(user_constraint.kind, UserConstraintKind::Place | UserConstraintKind::Locus(_))
        };
        for user_constraint in
            self.user_constraints.iter_mut().filter(is_on_place).filter(|user_constraint| user_constraint.bone == bone)
        {
            user_constraint.targets[frames.clone()].iter_mut().for_each(|target| target.weight = 0.0);
        }
    }

    /// Makes way for an edit that places a bone in some frames: its earlier pins and its contacts end there.
    pub(crate) fn free(&mut self, context: &Context, bone: usize, frames: &Range<usize>) {
        self.unpin(bone, frames);
        let rig = &context.body.rig;
        let Some(index) = rig.limb_of(bone) else { return };
        if rig.bone_map.limbs[index].extremity().any(|other| other == bone) {
            self.contacts.release(Part::End(index), frames);
        } else if rig.bone_map.limbs[index].lower == Some(bone) {
            self.contacts.release(Part::Middle(index), frames);
        }
    }

    /// Solves some changed frames again. The footprints stay as in `before`, but for those of a `loose` limb.
    pub(crate) fn retouch(
        &mut self,
        context: &Context,
        frames: &Range<usize>,
        before: &WorldClip,
        loose: Option<usize>,
    ) {
        let retouch = Retouch {
            body: context.body,
            ranges: context.ranges,
            contacts: context.holds_contacts.then_some(&self.contacts),
            user_constraints: &self.user_constraints,
            frames: widened(frames, self.poses.frames_in(SPREAD), self.frames()),
            footprints: before,
            loose,
            is_loop: self.source.is_loop && self.ends_match(),
        };
        let unmet = retouch.solve(&mut self.poses);
        // A constraint that was missed before has been measured again.
        let warnings = self.solved.as_mut().map_or(&mut self.warnings, |solved| &mut solved.unmet);
        warnings.retain(|old| unmet.iter().all(|new| new.constraint != old.constraint));
        warnings.extend(unmet);
    }
}

impl Context<'_> {
    /// The bone that the solver can move a joint by, and the joint's place on it. A finger is a point of its hand.
    pub(crate) fn handle(&self, bone: usize, pose: &[Rigid]) -> (usize, Vec3) {
        let main = self.body.rig.main_bone(bone);
        (main, if main == bone { Vec3::zeros() } else { pose[main].inverse().point(pose[bone].translation) })
    }
}
