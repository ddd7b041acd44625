//! A limp body, on rapier.
//!
//! [`doll`] cuts a target body into rigid parts, and [`joints`] says how each may turn. Both are plain data: only
//! [`world`] speaks to rapier. [`finish`] makes its poses fit to be keys.

mod doll;
mod finish;
mod joints;
#[cfg(test)]
mod tests;
mod world;

use std::collections::BTreeMap;

use retarget_core::anatomy::Role;
use retarget_core::anatomy::limits::Range;
use retarget_core::data::poses::WorldClip;
use retarget_core::error::Result;
use retarget_core::math::rotation::{log, normalized};
use retarget_core::math::signal::smoothstep;
use retarget_core::math::{Quat, Rigid, Vec3, horizontal};
use retarget_core::target::{Shell, TargetBody};

use self::doll::Doll;
use self::finish::Settling;
use self::world::World;
use super::{blown_up, steps_in_frame};

/// Steps a second, at the least.
const STEP_RATE: f32 = 120.0;
/// A hit is spread over this long, in seconds.
const HIT_TIME: f32 = 0.06;
/// A bone that rides on a part loses its own motion in about this long, in seconds.
const RIDER_TIME: f32 = 0.05;
/// A body on the ground is calm while no point of it is faster than this, in metres a second. Between these many
/// seconds of calm a damping sets in, of this much a second, so that it does not rock on.
const CALM: (f32, (f32, f32), f32) = (0.7, (0.3, 1.0), 6.0);
/// No point of a sound simulation is faster, in metres a second.
const FASTEST: f32 = 300.0;

/// How a fall begins, and what it meets.
pub(crate) struct Fall<'a> {
    pub body: &'a TargetBody,
    pub shells: &'a [Shell],
    /// The ranges of the joints that differ from the usual.
    pub ranges: &'a BTreeMap<Role, Range>,
    /// The motion so far, and the frame of it in which the body goes limp.
    pub poses: &'a WorldClip,
    pub from: usize,
    pub hit: Option<Hit>,
    pub gravity: f32,
    pub friction: f32,
    /// A factor on what is left of the muscles' tension.
    pub tone: f32,
    pub floor: f32,
    pub ground: &'a [[Vec3; 3]],
}

#[derive(Debug, Clone, Copy)]
pub(crate) struct Hit {
    pub bone: usize,
    /// The change that it makes to the velocity of the whole body.
    pub kick: Vec3,
}

pub(crate) struct Fallen {
    /// The frames of the fall, of which the first is the pose in which the body went limp.
    pub poses: WorldClip,
    pub is_at_rest: bool,
}

/// How a bone moves.
#[derive(Debug, Clone, Copy)]
struct Velocity {
    linear: Vec3,
    angular: Vec3,
}

/// Lets the body fall until it is at rest, or for at most this many frames more.
pub(crate) fn simulate(fall: &Fall, most: usize) -> Result<Fallen> {
    let rig = &fall.body.rig;
    let rate = fall.poses.rate;
    let start = fall.poses.frame(fall.from);
    let velocities = velocities(fall.poses, fall.from);
    let doll = Doll::new(fall);
    let steps = steps_in_frame(rate, STEP_RATE);
    let step = 1.0 / (rate * steps as f32);
    let origin = horizontal(start[0].translation);
    let mut world = World::new(fall, &doll, &velocities, origin, step);
    let kicks = fall.hit.map(|hit| doll.kicks(hit)).unwrap_or_default();

    let mut frames = vec![start.to_vec()];
    let mut calm = 0.0;
    let mut rest = Settling::new(start);
    while frames.len() <= most && !rest.is_reached() {
        for count in (frames.len() - 1) * steps..frames.len() * steps {
            let [begun, done] = [count, count + 1].map(|count| smoothstep(0.0, HIT_TIME, count as f32 * step));
            kicks.iter().enumerate().for_each(|(part, kick)| world.kick(part, kick * (done - begun)));
            world.advance((count + 1) as f32 * step, CALM.2 * smoothstep(CALM.1.0, CALM.1.1, calm));
            let speed = world.speed();
            if !(0.0..FASTEST).contains(&speed) {
                return Err(blown_up(fall.from + frames.len(), rate));
            }
            calm = if speed < CALM.0 && world.is_grounded() { calm + step } else { 0.0 };
        }
        let mut pose = pose(fall, &doll, &world, &velocities, frames.len() as f32 / rate);
        pose[0].translation += origin;
        rest.approach(rig, &mut pose, &frames, 1.0 / rate);
        frames.push(pose);
    }
    let mut poses =
        WorldClip::from_fn(rate, frames.len(), start.len(), |frame, pose| pose.copy_from_slice(&frames[frame]));
    finish::lift(&mut poses, fall);
    Ok(Fallen { poses, is_at_rest: rest.is_reached() })
}

/// Each bone's rotation at a time, and the root's place in the `world`.
fn pose(fall: &Fall, doll: &Doll, world: &World, velocities: &[Velocity], time: f32) -> Vec<Rigid> {
    let bones = &fall.body.rig.bones;
    let start = fall.poses.frame(fall.from);
    // As a part has it. A rider keeps its place on its part.
    let simulated = |bone: usize| {
        let part = doll.owners[bone];
        world.place(part).rotation * start[doll.parts[part].bone].rotation.inverse() * start[bone].rotation
    };
    let mut pose = vec![world.place(0); bones.len()];
    for (bone, parent) in bones.iter().enumerate().filter_map(|(index, bone)| Some((index, bone.parent?))) {
        let part = &doll.parts[doll.owners[bone]];
        let local = simulated(parent).inverse() * simulated(bone);
        let local = match part.joint.as_ref().filter(|_| part.bone == bone) {
            Some((_, joint)) => joint.confined(local, time),
            // A short overshoot takes up a rider's own speed.
            None => {
                let spin = start[parent].rotation.inverse() * (velocities[bone].angular - velocities[parent].angular);
                Quat::from_scaled_axis(spin * time * (-time / RIDER_TIME).exp()) * local
            }
        };
        pose[bone].rotation = normalized((pose[parent].rotation * local).coords);
    }
    pose
}

fn velocities(poses: &WorldClip, frame: usize) -> Vec<Velocity> {
    let before = frame.saturating_sub(1);
    let after = (frame + 1).min(poses.frames() - 1);
    let rate = poses.rate / (after - before).max(1) as f32;
    let between = |(from, to): (&Rigid, &Rigid)| Velocity {
        linear: (to.translation - from.translation) * rate,
        angular: log(to.rotation * from.rotation.inverse()) * rate,
    };
    poses.frame(before).iter().zip(poses.frame(after)).map(between).collect()
}
