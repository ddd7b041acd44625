//! One small particle system for hair, cloth and soft flesh.
//!
//! A [`Chain`] has a particle at the end of each bone, and hangs from a *mount*: a frame that the motion moves. Each
//! step lets the particles fly, and then corrects their places: by the springs, the seams, the [`obstacles`] and last
//! the bones' lengths. Springs and lengths are solved exactly along a [`chain`], so no stiffness is unstable, and a
//! step can only lose energy. [`parameters`] chooses the numbers. The chains of a VRM avatar follow a player's simpler
//! law, in a player's steps: see [`vrm`].

mod chain;
mod obstacles;
pub(crate) mod parameters;
mod system;
#[cfg(test)]
mod tests;
pub(crate) mod vrm;

pub(crate) use self::obstacles::{Obstacle, ObstacleShape};
use retarget_core::data::cycle::Cycle;
use retarget_core::data::poses::{WorldClip, cubic};
use retarget_core::error::Result;
use retarget_core::math::signal::smoothstep;
use retarget_core::math::{Rigid, Vec3, horizontal};

use self::chain::StepEnd;
use self::system::System;
use super::{blown_up, steps_in_frame};

/// Steps a second, at the least.
const STEP_RATE: f32 = 240.0;
/// Before the clip, the body goes from its rest pose to its first in this time, and holds that for at most this long,
/// in seconds. Meanwhile the particles lose their speed at this rate, a second, until all are slower than this.
const POSING: f32 = 0.4;
const SETTLING: f32 = 2.0;
const CALMING: f32 = 9.0;
const SETTLED: f32 = 0.002;
/// A loop is played for this long before the round that is kept, whose end fades into its start over this long, in
/// seconds.
const RUN_UP: f32 = 2.0;
const CLOSING: f32 = 0.5;

/// All that is simulated together.
pub(crate) struct SpringScene<'a> {
    /// The motion of each mount. The first is the body's root.
    pub mounts: WorldClip,
    /// The mounts in the rest pose.
    pub rest: Vec<Rigid>,
    pub is_loop: bool,
    pub chains: Vec<Chain>,
    /// Pairs of chains that are sewn together, as cloth.
    pub seams: Vec<[usize; 2]>,
    pub obstacles: Vec<Obstacle<'a>>,
    pub wind: Vec3,
    /// The velocity of the floor and of still air, under a cycle in place.
    pub belt: Vec3,
}

/// Bones in a row, from the origin of a mount.
pub(crate) struct Chain {
    pub mount: usize,
    /// A mount whose motion the chain does not feel.
    pub centre: Option<usize>,
    pub bones: Vec<ChainBone>,
    pub dynamics: Dynamics,
}

/// The law by which a chain moves.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Dynamics {
    /// Each bone carries the weight of those beyond it, and is pulled towards its direction on the mount.
    Strand,
    /// Soft flesh keeps no lengths, and meets no obstacles.
    Soft,
    /// A VRM player's law: a bone feels nothing of those beyond it, and is pulled into line with the one before.
    Vrm,
}

pub(crate) struct ChainBone {
    /// The vector from its start to its end at rest, in the mount's frame.
    pub rest: Vec3,
    /// The bone's vector as it is animated: one for all frames, or one for each.
    pub guides: Vec<Vec3>,
    /// Offsets from it to its skin at rest, in the mount's frame. They too stay above the ground.
    pub girth: Vec<Vec3>,
    pub parameters: parameters::SpringParameters,
}

/// For each chain and each of its bones, its vector in the mount's frame in every frame.
pub(crate) type Swings = Vec<Vec<Vec<Vec3>>>;

/// Swings the chains through the whole clip. `ground` gives the height of the ground at a point.
pub(crate) fn simulate(scene: &SpringScene, ground: &mut dyn FnMut(Vec3) -> f32) -> Result<Swings> {
    simulate_at(scene, STEP_RATE, ground)
}

/// Each frame is cut into equal steps, of which a second has at least `step_rate`.
fn simulate_at(scene: &SpringScene, step_rate: f32, ground: &mut dyn FnMut(Vec3) -> f32) -> Result<Swings> {
    let mounts = &scene.mounts;
    let last = scene.mounts.frames() - 1;
    let cycle = (scene.is_loop && last > 0).then(|| Cycle::of(mounts));
    let run_up = cycle.map_or(0, |_| mounts.frames_in(RUN_UP).max(1));
    let first = cycle.map_or(0, |_| (last - run_up % last) % last);
    let closing = cycle.map_or(0, |_| mounts.frames_in(CLOSING).clamp(1, last));

    let mut stepper = Stepper::new(scene, cycle, first, step_rate);
    stepper.settle(ground);
    let tracks = |chain: &Chain| vec![vec![Vec3::zeros(); last + 1]; chain.bones.len()];
    let mut swings: Swings = scene.chains.iter().map(tracks).collect();
    for played in 0..=run_up + last {
        if played > 0 {
            stepper.advance(ground);
        }
        // What the run-up left in the last frames leads smoothly into the first.
        let to_go = run_up + last - played;
        let fresh = if to_go < closing { smoothstep(0.0, closing as f32, to_go as f32) } else { 1.0 };
        for (track, vector) in swings.iter_mut().flatten().zip(stepper.system.vectors()) {
            if !vector.norm_squared().is_finite() {
                return Err(blown_up(stepper.frame, mounts.rate));
            }
            track[stepper.frame] = track[stepper.frame].lerp(&vector, fresh);
        }
    }
    swings.iter_mut().flatten().filter(|_| cycle.is_some()).for_each(|track| track[0] = track[last]);
    Ok(swings)
}

/// Takes the system from frame to frame. Its origin keeps up with the body, so a long way costs no precision.
struct Stepper<'a> {
    scene: &'a SpringScene<'a>,
    cycle: Option<Cycle>,
    system: System<'a>,
    frame: usize,
    origin: Vec3,
    steps: usize,
}

impl<'a> Stepper<'a> {
    fn new(scene: &'a SpringScene, cycle: Option<Cycle>, frame: usize, step_rate: f32) -> Self {
        let steps = steps_in_frame(scene.mounts.rate, step_rate);
        let system = System::new(scene, 1.0 / (scene.mounts.rate * steps as f32));
        Self { scene, cycle, system, frame, origin: horizontal(scene.mounts.frame(frame)[0].translation), steps }
    }

    /// The mounts in a frame, which may lie just outside a loop.
    fn mounts(&self, frame: isize) -> Vec<Rigid> {
        let (frame, moved) = match self.cycle {
            Some(cycle) => Cycle { margin: 1, ..cycle }.source((frame + 1) as usize),
            None => (frame as usize, Rigid::identity()),
        };
        let moved = Rigid::shift(-self.origin) * moved;
        self.scene.mounts.frame(frame).iter().map(|&mount| moved * mount).collect()
    }

    /// Lets the chains come to rest on a body that has always held its first pose, and moved as it then does.
    fn settle(&mut self, ground: &mut dyn FnMut(Vec3) -> f32) {
        let SpringScene { mounts, rest, belt, .. } = self.scene;
        let frame = self.frame;
        let next = mounts.frame((frame + 1).min(mounts.frames() - 1))[0].translation;
        let travel = horizontal(next - mounts.frame(frame)[0].translation) * mounts.rate;
        let posed = self.mounts(frame as isize);
        let step = self.system.step;
        let placed = posed[0] * rest[0].inverse();
        self.system.carry(placed);
        for count in 0..((POSING + SETTLING) / step) as usize {
            let amount = smoothstep(0.0, POSING, count as f32 * step);
            let pose: Vec<Rigid> =
                rest.iter().zip(&posed).map(|(&rest, &to)| (placed * rest).blend(to, amount)).collect();
            if count % self.steps == 0 {
                self.system.find_ground(&pose, &mut |point| ground(point + self.origin));
            }
            let time = frame as f32 / mounts.rate;
            self.system.advance(&StepEnd { mounts: &pose, frame, share: 0.0, time, belt: belt - travel });
            if self.system.calm(CALMING) < SETTLED && amount == 1.0 {
                break;
            }
        }
        self.system.launch(travel);
    }

    fn advance(&mut self, ground: &mut dyn FnMut(Vec3) -> f32) {
        let SpringScene { mounts, belt, .. } = self.scene;
        let mut back = Rigid::identity();
        if let Some(cycle) = self.cycle.filter(|cycle| self.frame == cycle.period) {
            self.frame = 0;
            back = cycle.step.inverse();
        }
        let frame = self.frame;
        let origin = horizontal(mounts.frame(self.frame)[0].translation);
        self.system.carry(Rigid::shift(-origin) * back * Rigid::shift(self.origin));
        self.origin = origin;

        let exists = |&near: &isize| self.cycle.is_some() || (0..mounts.frames() as isize).contains(&near);
        let near: Vec<_> = (frame as isize - 1..frame as isize + 3).filter(exists).map(|at| self.mounts(at)).collect();
        let start = f32::from(exists(&(frame as isize - 1)));
        let mut pose = near[0].clone();
        self.system.find_ground(&near[start as usize], &mut |point| ground(point + origin));
        for step in 1..=self.steps {
            let share = step as f32 / self.steps as f32;
            for (index, mount) in pose.iter_mut().enumerate() {
                *mount = cubic(start + share, near.len() - 1, |at| near[at][index]);
            }
            let time = (frame as f32 + share) / mounts.rate;
            self.system.advance(&StepEnd { mounts: &pose, frame, share, time, belt: *belt });
        }
        self.frame += 1;
    }
}
