//! The body's travel over the floor, as a game's root makes it.

use std::f32::consts::{FRAC_1_SQRT_2, FRAC_PI_2};
use std::ops::{Add, Mul, Sub};

use nalgebra::Vector2;

use crate::anatomy::{LimbKind, Part};
use crate::data::cycle::Cycle;
use crate::data::poses::WorldClip;
use crate::math::rotation::{about, heading, snapped, twist, unwrapped};
use crate::math::signal::{interpolated, mean, smoothed};
use crate::math::{FORWARD, LEFT, Quat, Rigid, UP, Vec3, horizontal};
use crate::source::contact::Contacts;
use crate::target::TargetBody;

/// The path and the heading are averaged over this long each way, in seconds. The sway of a step stays in the hips.
const PATH_SMOOTHING: f32 = 0.4;
const HEADING_SMOOTHING: f32 = 0.7;
/// A bone whose axes agree less than this on a heading, from 0 to 2, lies half on its side, and keeps the last one.
const LEAST_AGREEMENT: f32 = 0.5;
/// Feet that stay within this angle only shift their stance, and do not turn the root, in radians.
pub const STANCE: f32 = 0.6;
/// The root moves evenly if that keeps it this near the hips' path, in metres: in a loop, and in any other clip.
const LEASH: (f32, f32) = (1.0, 0.1);
/// A path shorter than this has no clear direction, in metres.
pub const SHORTEST_TRAVEL: f32 = 0.3;

/// What a root takes from the body, besides its way forwards.
#[derive(Debug, Clone, Copy)]
pub struct RootTakes {
    pub turn: bool,
    pub sideways: bool,
    pub height: bool,
}

impl Default for RootTakes {
    fn default() -> Self {
        Self { turn: true, sideways: true, height: false }
    }
}

/// A motion whose travel is to be found.
#[derive(Clone, Copy)]
pub struct Traveller<'a> {
    pub body: &'a TargetBody,
    pub poses: &'a WorldClip,
    pub contacts: &'a Contacts,
    pub is_loop: bool,
    /// Whether an animator has placed the motion, so that its root starts as it rests, however the body is turned.
    pub keeps_heading: bool,
}

/// Where the body is on the stage in each frame, and which way it faces.
#[derive(Debug, Clone)]
pub struct Travel {
    pub places: Vec<Vec3>,
    /// The heading in each frame, in radians to the left, counting whole turns.
    pub headings: Vec<f32>,
    /// Whether it has one speed and one rate of turn throughout, so that its ends say all.
    pub is_even: bool,
}

impl Traveller<'_> {
    /// The root is under the hips in the first and the last frame, so clips that join do so in any mode.
    pub fn travel(&self, takes: RootTakes) -> Travel {
        let Self { body, poses, is_loop, .. } = *self;
        let hips = |pose| horizontal(body.rig.bone_map.between_sockets(LimbKind::Leg, pose));
        let mut places = pinned(&poses.iter().map(hips).collect::<Vec<_>>(), poses.frames_in(PATH_SMOOTHING), is_loop);
        let (mut headings, turns_evenly) = self.headings();
        let offset = self.offset(&places, &headings);
        let start = headings[0];
        headings.iter_mut().for_each(|heading| *heading = offset + if takes.turn { *heading } else { start });
        let even = evenly(&places, headings[headings.len() - 1] - headings[0]);
        let leash = if is_loop { LEASH.0 } else { LEASH.1 };
        let is_even = (turns_evenly || !takes.turn)
            && even.iter().zip(&places).all(|(even, place)| (even - place).norm() < leash);
        if is_even {
            places = even;
        }
        if !takes.sideways {
            let steps = steps(&places, &headings, Vec3::zeros()).collect::<Vec<_>>();
            for (frame, step) in steps.into_iter().enumerate() {
                places[frame + 1] = places[frame] + halfway(&headings, frame) * FORWARD * step.z;
            }
        }
        let grounds = if takes.height { self.grounds() } else { Vec::new() };
        places.iter_mut().zip(&grounds).for_each(|(place, ground)| place.y = *ground);
        Travel { places, headings, is_even: is_even && grounds.iter().all(|&ground| ground == grounds[0]) }
    }

    /// The way that the body stands in each frame, and whether that changes at one rate.
    fn headings(&self) -> (Vec<f32>, bool) {
        let Self { poses, is_loop, .. } = *self;
        let mut stances = self.stances();
        let last = stances.len() - 1;
        let share = |frame: usize| frame as f32 / last.max(1) as f32;
        let found = stances[last] - stances[0];
        let turn = if is_loop { unwrapped(twist(Cycle::of(poses).step.rotation, UP), found) } else { 0.0 };
        if is_loop {
            stances.iter_mut().enumerate().for_each(|(frame, stance)| *stance += (turn - found) * share(frame));
        }
        let stances = pinned(&stances, poses.frames_in(HEADING_SMOOTHING), is_loop);
        let uneven = || stances.iter().enumerate().map(|(frame, stance)| stance - turn * share(frame));
        if uneven().fold(f32::MIN, f32::max) - uneven().fold(f32::MAX, f32::min) > STANCE {
            return (stances, false);
        }
        let start = mean(uneven());
        ((0..=last).map(|frame| start + turn * share(frame)).collect(), true)
    }

    /// The mean heading of the feet, each going evenly from one plant to the next. Without any, it is that of the hips.
    fn stances(&self) -> Vec<f32> {
        let Self { body, poses, contacts, .. } = *self;
        let bone_map = &body.rig.bone_map;
        let mut last = 0.0;
        let follow = |pose: &[Rigid]| {
            last = facing(pose[bone_map.hips].rotation, last);
            last
        };
        let hips: Vec<f32> = poses.iter().map(follow).collect();
        let of_foot = |part: Part| {
            let Part::End(limb) = part else { return None };
            let foot = bone_map.limbs[limb].last();
            let mut known = vec![None; hips.len()];
            let own = contacts.supports.iter().filter(|contact| contact.part == part);
            for frame in own.flat_map(|contact| contact.frames.clone()) {
                known[frame] = Some(facing(poses.frame(frame)[foot].rotation, hips[frame]));
            }
            known.iter().any(Option::is_some).then(|| interpolated(&known))
        };
        // A creature's paws point anywhere.
        let feet = bone_map.parts().filter(|&part| bone_map.is_foot(part) && !bone_map.is_creature());
        let feet: Vec<Vec<f32>> = feet.filter_map(of_foot).collect();
        if feet.is_empty() { hips } else { (0..hips.len()).map(|at| mean(feet.iter().map(|foot| foot[at]))).collect() }
    }

    /// The turn from the stance to the root. Nobody's feet point just the way that they go.
    fn offset(&self, places: &[Vec3], headings: &[f32]) -> f32 {
        let start = unwrapped(headings[0], 0.0);
        let belt = self.contacts.belt * self.body.stride_scale() / self.poses.rate;
        let (way, length) = steps(places, headings, belt)
            .fold((Vec3::zeros(), 0.0), |(way, length), step| (way + step, length + step.norm()));
        if self.keeps_heading && start.abs() < FRAC_PI_2 {
            -headings[0]
        } else if way.norm() > SHORTEST_TRAVEL.max(length / 2.0) {
            heading(way) - snapped(heading(way), FRAC_PI_2)
        } else if start.abs() < STANCE {
            -headings[0]
        } else {
            0.0
        }
    }

    /// The height of the lowest thing that carries the body, in each frame.
    fn grounds(&self) -> Vec<f32> {
        let Self { body, poses, contacts, is_loop, .. } = *self;
        let mut known: Vec<Option<f32>> = vec![None; poses.frames()];
        for contact in contacts.supports.iter().filter(|contact| body.rig.bone_map.is_foot(contact.part)) {
            let height = contact.height * body.stride_scale();
            known[contact.frames.clone()].iter_mut().for_each(|low| *low = Some(height.min(low.unwrap_or(height))));
        }
        pinned(&interpolated(&known), poses.frames_in(PATH_SMOOTHING), is_loop)
    }
}

impl Travel {
    pub fn at(&self, frame: usize) -> Rigid {
        Rigid::new(self.places[frame], about(UP, self.headings[frame]))
    }

    /// The mean speed along the path, over a floor that moves as a `belt`.
    pub fn speed(&self, belt: Vec3, rate: f32) -> f32 {
        mean(self.places.windows(2).map(|pair| ((pair[1] - pair[0]) * rate - belt).norm()))
    }

    /// The poses as the root sees them.
    pub fn taken_from(&self, poses: &WorldClip) -> WorldClip {
        let mut in_place = poses.clone();
        for (frame, pose) in in_place.iter_mut().enumerate() {
            let back = self.at(frame).inverse();
            pose.iter_mut().for_each(|bone| *bone = back * *bone);
        }
        in_place
    }
}

/// The heading halfway from a frame to the next.
fn halfway(headings: &[f32], frame: usize) -> Quat {
    about(UP, (headings[frame] + headings[frame + 1]) / 2.0)
}

/// The way over the floor from each frame to the next, as the root sees it. The floor moves by `belt` in a frame.
fn steps(places: &[Vec3], headings: &[f32], belt: Vec3) -> impl Iterator<Item = Vec3> {
    let pairs = places.windows(2).enumerate();
    pairs.map(move |(frame, pair)| halfway(headings, frame).inverse() * (pair[1] - pair[0] - belt))
}

/// The line between the ends of a path, or the arc that turns by an angle, at one speed.
fn evenly(places: &[Vec3], turn: f32) -> Vec<Vec3> {
    let last = places.len() - 1;
    let chord = places[last] - places[0];
    let place = |frame: usize| {
        let share = frame as f32 / last.max(1) as f32;
        let whole = (turn / 2.0).sin();
        let length = if whole.abs() > 1e-3 { (turn * share / 2.0).sin() / whole } else { share };
        places[0] + about(UP, turn * (share - 1.0) / 2.0) * chord * length
    };
    (0..=last).map(place).collect()
}

/// The heading of a bone, near to another. A somersault turns over its forward axis, and a cartwheel its sideways one,
/// so each only gives a line. Doubling the angles lets the two lines be averaged.
fn facing(bone: Quat, near: f32) -> f32 {
    let doubled = |axis: Vec3| Vector2::new(2.0 * axis.x * axis.z, axis.z * axis.z - axis.x * axis.x);
    let (forward, left) = (bone * FORWARD, bone * LEFT);
    let line = doubled(forward) + doubled(left.cross(&UP));
    if forward.cross(&left).y > FRAC_1_SQRT_2 {
        // An upright bone leaves no doubt which way along the line it faces.
        unwrapped(unwrapped(line.x.atan2(line.y), 2.0 * heading(forward)) / 2.0, near)
    } else if line.norm() > LEAST_AGREEMENT {
        unwrapped(line.x.atan2(line.y), 2.0 * near) / 2.0
    } else {
        near
    }
}

/// Smooths values without moving the ends. Beyond them a loop repeats, and anything else goes on as it came.
fn pinned<T>(values: &[T], radius: usize, is_loop: bool) -> Vec<T>
where
    T: Copy + Add<Output = T> + Sub<Output = T> + Mul<f32, Output = T>,
{
    let last = values.len() - 1;
    let radius = radius.min(last);
    let start = values[0];
    let end = values[last];
    let after_start = |steps: usize| values[steps] - start;
    let before_end = |steps: usize| end - values[last - steps];
    let before = (1..=radius).rev().map(|steps| start - if is_loop { before_end(steps) } else { after_start(steps) });
    let after = (1..=radius).map(|steps| end + if is_loop { after_start(steps) } else { before_end(steps) });
    let padded: Vec<T> = before.chain(values.iter().copied()).chain(after).collect();
    let smooth = &smoothed(&padded, radius)[radius..=radius + last];
    // Only a loop's ends have moved, and both alike.
    smooth.iter().map(|&value| value + (start - smooth[0])).collect()
}
