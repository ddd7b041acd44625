//! What the ops that pose the body share.
//!
//! Each poses some frames of the base motion, and may leave a [`UserConstraint`] for the solve to meet.

use std::ops::Range;

use retarget_core::anatomy::{Part, Rig};
use retarget_core::data::user_constraint::{Target, UserConstraint, UserConstraintKind};
use retarget_core::error::{Error, Result};
use retarget_core::math::signal::{smoothstep, widened};
use retarget_core::math::{Quat, Rigid, Vec3};

use super::{Context, Draft, Time, posing};

/// How long an edit takes to come in and to go out, unless it says, in seconds.
const EASE: f32 = 0.5;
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
    pub(crate) fn eased(&self, from: Option<Time>, to: Option<Time>, seconds: Option<f32>) -> Result<Eased> {
        let held = self.span(from, to)?;
        let ease = self.poses.frames_in(ease(seconds)?);
        Ok(Eased { frames: widened(&held, ease.saturating_sub(1), self.frames()), held, ease: ease as f32 })
    }

    /// Takes each frame of a span as far towards what `change` makes of it as the easing says.
    pub fn pose(&mut self, rig: &Rig, span: &Eased, mut change: impl FnMut(usize, &mut [Rigid])) {
        for frame in span.frames.clone() {
            posing::towards(rig, self.poses.frame_mut(frame), span.amount(frame), |pose| change(frame, pose));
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

    /// Adds a user constraint that eases in and out. Beyond the held frames its target is that of the nearest one.
    pub(crate) fn eased_constraint(
        &mut self,
        kind: UserConstraintKind,
        handle: (usize, Vec3),
        label: String,
        span: &Eased,
        place: impl Fn(usize) -> Rigid,
    ) {
        self.user_constraint(kind, handle, label, |frame| {
            span.frames.contains(&frame).then(|| place(span.nearest(frame)))
        });
        for targets in self.user_constraints.last_mut().map(|added| &mut added.targets).into_iter() {
            span.frames.clone().for_each(|frame| targets[frame].weight = span.amount(frame));
        }
    }

    /// Makes way for an edit that places a bone in a span: its earlier pins fade out there, and its contacts end.
    pub(crate) fn free(&mut self, context: &Context, bone: usize, span: &Eased) {
        for earlier in
            self.user_constraints.iter_mut().filter(|earlier| earlier.bone == bone && earlier.kind.is_on_place())
        {
            // The later edit blends on from the earlier one's pose, so that fades more slowly than it comes.
            span.frames.clone().for_each(|frame| earlier.targets[frame].weight *= 1.0 - span.amount(frame).powi(2));
        }
        self.user_constraints.retain(|earlier| earlier.targets.iter().any(Target::holds));
        let frames = &span.frames;
        let rig = &context.body.rig;
        let Some(index) = rig.limb_of(bone) else { return };
        if rig.bone_map.limbs[index].extremity().any(|other| other == bone) {
            self.contacts.release(Part::End(index), frames);
        } else if rig.bone_map.limbs[index].lower == Some(bone) {
            self.contacts.release(Part::Middle(index), frames);
        }
    }
}

impl Context<'_> {
    /// The bone that the solver can move a joint by, and the joint's place on it. A finger is a point of its hand.
    pub(crate) fn handle(&self, bone: usize, pose: &[Rigid]) -> (usize, Vec3) {
        let main = self.body.rig.main_bone(bone);
        (main, if main == bone { Vec3::zeros() } else { pose[main].inverse().point(pose[bone].translation) })
    }
}
