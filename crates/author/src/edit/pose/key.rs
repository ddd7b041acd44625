//! `key`: offsets at chosen times, as a smooth displacement over the take (motion warping, after Witkin and Popović).

use std::ops::Range;

use retarget_core::anatomy::{LimbKind, Part};
use retarget_core::data::poses::WorldClip;
use retarget_core::data::user_constraint::UserConstraintKind;
use retarget_core::error::{Error, Result};
use retarget_core::math::curve::{Curve, Ends, Spline, Turning};
use retarget_core::math::rotation::{distance, log};
use retarget_core::math::signal::{runs, widened};
use retarget_core::math::{Quat, Rigid, Vec3};
use serde::Deserialize;

use super::course::{bezier_handles, key_frames};
use crate::draft::authoring::{check, ease, euler};
use crate::draft::context::Named;
use crate::draft::displace::{Displacement, check_channels};
use crate::draft::{Context, Draft, Time};
use crate::edit::Apply;

/// A foot that an offset raises by more than this is meant to leave the ground, in metres.
const LIFTED: f32 = 0.06;
/// A foot or a hand that moves less than this, in metres and radians, is where it was.
const UNMOVED: f32 = 1e-3;

/// Adds offsets to one joint. They pass through each key, and die away before the first and after the last.
#[derive(Debug, Clone, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Key {
    /// A role, or the name of any node.
    pub joint: String,
    /// The keys, in the order of their times.
    pub keys: Vec<Keyframe>,
    /// The curve between the keys.
    #[serde(default)]
    pub interpolation: Spline,
    /// How long the offsets take to come and to go, in seconds; 0.5 if none.
    pub ease: Option<f32>,
}

/// The offsets of a joint at one time. Each kind makes a curve of its own, through the keys that have it.
#[derive(Debug, Clone, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Keyframe {
    /// The key's time, which is rounded to the nearest frame.
    pub time: Time,
    /// Degrees about the left, then the up, then the forward axis of the joint's parent, as those are in a T-pose.
    pub rotation: Option<[f32; 3]>,
    /// A shift, which only the hips or a joint without a role can have.
    pub translation: Option<[f32; 3]>,
    /// How far IK moves the joint, in the character's world.
    pub goal: Option<[f32; 3]>,
    /// The Bézier handles of a translation or a goal, before the key and after it, as offsets from it.
    pub handles: Option<[[f32; 3]; 2]>,
}

impl Key {
    /// Keys on a joint, with Bézier curves between them.
    pub fn new(joint: impl Into<String>, keys: impl IntoIterator<Item = Keyframe>) -> Self {
        Self { joint: joint.into(), keys: keys.into_iter().collect(), interpolation: Spline::default(), ease: None }
    }
}

impl Keyframe {
    /// A key with no offsets yet.
    pub fn new(time: impl Into<Time>) -> Self {
        Self { time: time.into(), rotation: None, translation: None, goal: None, handles: None }
    }
}

/// One kind of offset: its keys by frame, between two of no offset.
struct OffsetKeys<T>(Vec<(f32, T)>);

impl<T: Copy + Default> OffsetKeys<T> {
    fn new(keys: impl Iterator<Item = Result<(usize, T)>>, ease: usize) -> Result<Self> {
        let mut keys = keys.map(|key| key.map(|(frame, value)| (frame as f32, value))).collect::<Result<Vec<_>>>()?;
        if let (Some(&(first, _)), Some(&(last, _))) = (keys.first(), keys.last()) {
            keys.insert(0, (first - ease as f32, T::default()));
            keys.push((last + ease as f32, T::default()));
        }
        Ok(Self(keys))
    }

    fn is_keyed(&self, frame: usize) -> bool {
        matches!(&self.0[..], [_, keys @ .., _] if keys.binary_search_by(|key| key.0.total_cmp(&(frame as f32))).is_ok())
    }
}

impl Key {
    /// The keys that have one kind of offset, with their frames.
    fn with<'a>(
        &'a self,
        frames: &'a [usize],
        kind: fn(&Keyframe) -> Option<[f32; 3]>,
    ) -> impl Iterator<Item = (usize, [f32; 3], &'a Keyframe)> {
        self.keys.iter().zip(frames).filter_map(move |(key, &frame)| Some((frame, kind(key)?, key)))
    }

    fn vectors(
        &self,
        context: &Context,
        (frames, ease): (&[usize], usize),
        kind: fn(&Keyframe) -> Option<[f32; 3]>,
    ) -> Result<(OffsetKeys<Vec3>, Option<Curve>)> {
        let keys = self.with(frames, kind).map(|(frame, value, _)| Ok((frame, context.vector(check("keys", value)?))));
        let given = self
            .with(frames, kind)
            .map(|(.., key)| bezier_handles(key.handles, self.interpolation, |handle| context.vector(handle)));
        let handles = [Ok([None; 2])].into_iter().chain(given).collect::<Result<Vec<_>>>()?;
        let channel = OffsetKeys::new(keys, ease)?;
        let curve = Curve::with_handles(self.interpolation, Ends::AtRest, &channel.0, &handles);
        Ok((channel, curve))
    }

    /// The frames of the keys, and those that they displace.
    fn frames(&self, draft: &Draft, ease: usize) -> Result<(Vec<usize>, Range<usize>)> {
        let frames = key_frames(draft, self.keys.iter().map(|key| key.time))?;
        let is_empty = |key: &Keyframe| key.rotation.or(key.translation).or(key.goal).is_none();
        let (Some(first), Some(last), false) = (frames.first(), frames.last(), self.keys.iter().any(is_empty)) else {
            return Err(Error::invalid("a key needs a rotation, a translation or a goal")
                .at("keys")
                .with_help("write keys = [{ time = 1, rotation = [0, 30, 0] }]"));
        };
        let displaced = widened(&(*first..last + 1), ease - 1, draft.frames());
        Ok((frames, displaced))
    }
}

impl Apply for Key {
    fn apply(&self, draft: &mut Draft, context: &Context) -> Result<()> {
        if let (1, Some(time @ (Time::Seconds(_) | Time::Frame(0..)))) =
            (draft.frames(), self.keys.last().map(|key| key.time))
        {
            let duration = draft.unbounded_moment(time) / draft.poses.rate;
            draft.freeze(context.body, 0, duration).map_err(|error| error.at("keys"))?;
        }
        let named = context.movable(&self.joint)?;
        let ease = draft.poses.frames_in(ease(self.ease)?).max(1);
        let (frames, displaced) = self.frames(draft, ease)?;
        let turn =
            |(frame, degrees, _)| Ok((frame, euler(degrees).map_err(|error| error.moved_to("keys".to_owned()))?));
        let turns: OffsetKeys<Quat> = OffsetKeys::new(self.with(&frames, |key| key.rotation).map(turn), ease)?;
        let turning = Turning::new(self.interpolation, Ends::AtRest, &turns.0);
        let (shifts, shifting) = self.vectors(context, (&frames, ease), |key| key.translation)?;
        let (goals, reaching) = self.vectors(context, (&frames, ease), |key| key.goal)?;
        check_channels(named, context, shifting.is_some(), reaching.is_some())?;
        let offset = |frame: usize| Displacement {
            rotation: turning.as_ref().map(|curve| curve.at(frame as f32)).unwrap_or_default(),
            translation: shifting.as_ref().map(|curve| curve.at(frame as f32)).unwrap_or_default(),
            goal: reaching.as_ref().map(|curve| curve.at(frame as f32)).unwrap_or_default(),
        };

        let bone = match named {
            Named::Bone(bone) => bone,
            Named::Extra(joint) => {
                draft.displace_extra(context, joint, displaced, offset);
                // Key reduction must leave these frames exact.
                let place = |frame| frames.binary_search(&frame).is_ok().then_some(Rigid::identity());
                draft.user_constraint(UserConstraintKind::Extra(joint), (0, Vec3::zeros()), String::new(), place);
                return Ok(());
            }
        };
        // The offsets are exact on the motion that the user has seen, which is the solved one.
        let rig = &context.body.rig;
        let (targets, keyed) = draft.solved_view(context, &displaced, |view| {
            let targets = view.displace(context, bone, displaced.clone(), offset);
            (targets, frames.iter().map(|&frame| rig.local(view.poses.frame(frame), bone).rotation).collect::<Vec<_>>())
        });
        let before = draft.poses.cut(&displaced);
        draft.displace(context, bone, displaced.clone(), offset);
        lift_off(draft, context, bone, displaced.start, &before);

        let label = format!("the key of {} from {}", self.joint, self.keys[0].time);
        for (&frame, keyed) in frames.iter().zip(keyed).filter(|&(&frame, _)| turns.is_keyed(frame)) {
            let correction = log(rig.local(draft.poses.frame(frame), bone).rotation.inverse() * keyed);
            let place = |other| (other == frame).then_some(Rigid::identity());
            draft.user_constraint(UserConstraintKind::Key, (bone, correction), label.clone(), place);
        }
        if shifting.is_some() || reaching.is_some() {
            let handle = context.handle(bone, draft.poses.frame(frames[0]));
            for earlier in draft
                .user_constraints
                .iter_mut()
                .filter(|earlier| earlier.bone == handle.0 && earlier.kind.is_on_place())
            {
                for frame in displaced.clone() {
                    earlier.targets[frame].place.translation += offset(frame).translation + offset(frame).goal;
                }
            }
            let is_keyed = |frame| shifts.is_keyed(frame) || goals.is_keyed(frame);
            let place = |frame| is_keyed(frame).then(|| Rigid::shift(targets[frame - displaced.start]));
            draft.user_constraint(UserConstraintKind::Place, handle, label, place);
        }
        Ok(())
    }
}

/// Ends the contacts of a bone's limb wherever its end has been taken off the ground since the poses `before`, which
/// begin at frame `first`, for as long as it is displaced.
fn lift_off(draft: &mut Draft, context: &Context, bone: usize, first: usize, before: &WorldClip) {
    let rig = &context.body.rig;
    let Some(index) = rig.limb_of(bone) else { return };
    let limb = &rig.bone_map.limbs[index];
    let ends: Vec<[Rigid; 2]> = before
        .iter()
        .zip(draft.poses.iter().skip(first))
        .map(|(was, is)| [was, is].map(|pose| pose[limb.last()]))
        .collect();
    let moved = |[was, is]: &[Rigid; 2]| is.point(limb.tip) - was.point(limb.tip);
    let is_moved = |end: &[Rigid; 2]| moved(end).norm().max(distance(end[0].rotation, end[1].rotation)) > UNMOVED;
    for run in runs(ends.iter().map(is_moved)) {
        // A hand that leaves its place on the body may go any way.
        let away = |end| if limb.kind == LimbKind::Leg { moved(end).y } else { moved(end).norm() };
        if ends[run.clone()].iter().any(|end| away(end) > LIFTED) {
            draft.contacts.release(Part::End(index), &(first + run.start..first + run.end));
        }
    }
}
