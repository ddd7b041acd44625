//! The floor and the feet's contacts from the past alone, for motion that is still arriving.
//!
//! Without the future no contact is certain when it starts, so a foot has a *grip* that grows as it slows, and no switch.

use super::probe::{self, CARRYING, MOST_NOISE, STILL_SHARE_OF_PACE, STILL_SPEED};
use crate::anatomy::{LimbKind, Part};
use crate::math::Vec3;
use crate::math::signal::smoothstep;
use crate::source::motion::SourceMotion;

/// Velocities are averaged over about this long, in seconds.
const VELOCITY_WINDOW: f32 = 0.02;
/// A foot grips fully below the first speed and not at all above the second, as shares of what counts as still.
const GRIP_SPEED: (f32, f32) = (1.1, 2.6);
/// A foot grips fully within the first height of the floor, and not at all above the second, in metres. A runner's foot
/// rises before its averaged speed does, and would be torn from the floor if it were held until then.
const GRIP_HEIGHT: (f32, f32) = (0.03, 0.1);
/// A grip takes at least this long to let go and to take hold, in seconds, so that a flicker of noise does little.
const RELEASE: f32 = 0.06;
const ATTACK: f32 = 0.03;
/// The estimate of a take's noise changes by this much in a second, in m/s.
const NOISE_RATE: f32 = 0.5;
/// The estimate of the noise settles at the speed that the slower foot is below for this share of the time.
const NOISE_SHARE: f32 = 0.3;

/// The floor is the mean height of the foot that carries the body, over this long, in seconds. It lags a drift by as long.
const FLOOR_MEMORY: f32 = 0.4;
/// The floor is never more than this above a foot, in metres.
const DEEPEST_FOOT: f32 = 0.04;
/// The floor is never more than this above any part but a foot, in metres.
const DEEPEST_PART: f32 = 0.12;
/// A foot that is far above the floor carries the body once it has been still for longer than the top of a jump, in
/// seconds.
const SHORTEST_STAND: f32 = 0.12;
/// The floor rises to the body after this long with nothing near it, in seconds: no jump lasts so long.
const LONGEST_FLIGHT: f32 = 1.0;

/// The state of one foot in the current frame.
#[derive(Debug, Clone, Copy, Default)]
pub struct Footing {
    /// The height of the sole above the floor, in metres.
    pub height: f32,
    /// How firmly the foot is held: from 0 if it moves freely to 1 if it is planted.
    pub grip: f32,
}

/// Follows a source motion of one frame as that frame changes.
pub struct Tracker {
    pub footings: [Footing; 2],
    feet: [Vec<Sphere>; 2],
    others: Vec<Sphere>,
    hips: TrackedPoint,
    /// How fast even a planted foot seems to move, in m/s.
    noise: f32,
    floor: f32,
    /// How long the floor has been stood on, up to its memory, and how long nothing has been near it.
    stood: f32,
    airborne: f32,
    /// How long the lower foot has been still under the body.
    standing: f32,
}

struct Sphere {
    bone: usize,
    place: Vec3,
    radius: f32,
    centre: TrackedPoint,
}

#[derive(Default)]
struct TrackedPoint {
    place: Vec3,
    velocity: Vec3,
}

impl TrackedPoint {
    fn go(&mut self, to: Vec3, step: f32) {
        self.velocity += (to - self.place - self.velocity * step) / (step + VELOCITY_WINDOW);
        self.place = to;
    }
}

impl Sphere {
    fn bottom(&self) -> f32 {
        self.centre.place.y - self.radius
    }
}

fn lowest<'a>(spheres: impl IntoIterator<Item = &'a Sphere>) -> f32 {
    spheres.into_iter().map(Sphere::bottom).fold(f32::MAX, f32::min)
}

impl Tracker {
    /// A tracker that takes the body to start at rest on the floor.
    pub fn new(source: &SourceMotion) -> Self {
        let bone_map = &source.rig.bone_map;
        let pose = source.poses.frame(0);
        let at = |place| TrackedPoint { place, velocity: Vec3::zeros() };
        let spheres = |part| -> Vec<Sphere> {
            let sphere = |(bone, place, radius): (usize, _, _)| Sphere {
                bone,
                place,
                radius,
                centre: at(pose[bone].point(place)),
            };
            probe::spheres(source, part).into_iter().map(sphere).collect()
        };
        let feet = [0, 1].map(|leg| spheres(Part::End(leg)));
        let others: Vec<Sphere> = bone_map.parts().filter(|&part| !bone_map.is_foot(part)).flat_map(spheres).collect();
        let hips = at(bone_map.between_sockets(LimbKind::Leg, pose));
        let floor = lowest(feet.iter().flatten().chain(&others));
        let footings = feet.each_ref().map(|foot| Footing { height: lowest(foot) - floor, grip: 0.0 });
        Self { footings, feet, others, hips, noise: 0.0, floor, stood: 0.0, airborne: 0.0, standing: 0.0 }
    }

    /// Reads the frame that comes `step` seconds after the last, and moves it onto a floor at zero.
    pub fn ground(&mut self, source: &mut SourceMotion, step: f32) {
        let pose = source.poses.frame_mut(0);
        self.hips.go(source.rig.bone_map.between_sockets(LimbKind::Leg, pose), step);
        for sphere in self.feet.iter_mut().flatten().chain(&mut self.others) {
            sphere.centre.go(pose[sphere.bone].point(sphere.place), step);
        }
        let heights = self.feet.each_ref().map(lowest);
        let speeds = [0, 1].map(|leg| {
            let low = self.feet[leg].iter().filter(|sphere| sphere.bottom() < heights[leg] + CARRYING);
            low.map(|sphere| sphere.centre.velocity.norm()).fold(f32::MAX, f32::min)
        });
        let is_slower = speeds[0].min(speeds[1]) < self.noise;
        self.noise =
            (self.noise + NOISE_RATE * step * (NOISE_SHARE - f32::from(is_slower))).clamp(0.0, MOST_NOISE / 2.0);
        let still = (STILL_SPEED + STILL_SHARE_OF_PACE * self.hips.velocity.norm()).max(2.0 * self.noise);

        let lower = usize::from(heights[1] < heights[0]);
        self.find_floor(heights[lower], speeds[lower] < still, step);
        pose.iter_mut().for_each(|bone| bone.translation.y -= self.floor);
        for ((footing, height), speed) in self.footings.iter_mut().zip(heights).zip(speeds) {
            let height = height - self.floor;
            let grip = smoothstep(GRIP_SPEED.1, GRIP_SPEED.0, speed / still)
                * smoothstep(GRIP_HEIGHT.1, GRIP_HEIGHT.0, height);
            *footing =
                Footing { height, grip: grip.clamp(footing.grip - step / RELEASE, footing.grip + step / ATTACK) };
        }
    }

    /// Updates the floor's level. `foot` is the height of the lower foot.
    fn find_floor(&mut self, foot: f32, is_still: bool, step: f32) {
        let other = lowest(&self.others);
        let gap = foot - self.floor;
        self.airborne = if foot.min(other) - self.floor > GRIP_HEIGHT.1 { self.airborne + step } else { 0.0 };
        self.standing = if is_still && foot < other { self.standing + step } else { 0.0 };
        let carries = self.standing > if gap < GRIP_HEIGHT.1 { 0.0 } else { SHORTEST_STAND };
        if carries || self.airborne > LONGEST_FLIGHT {
            self.stood = (self.stood + step).min(FLOOR_MEMORY).max(step);
            self.floor += (foot.min(other) - self.floor) * step / self.stood;
        }
        self.floor = self.floor.min(foot + DEEPEST_FOOT).min(other + DEEPEST_PART);
    }
}
