//! The whole-clip solver: the smoothest displacement of a base motion that meets a list of constraints.
//!
//! It knows no anatomy. A [`Linkage`] says which bones can move, and a [`Constraint`] says what must hold in which
//! frames. The displacement is in joint space, where a straight knee is not singular, and is found by Gauss-Newton
//! steps on banded equations, so the time is linear in the clip's length. The motion itself is never smoothed.
//!
//! The cost is the size, speed and acceleration of the displacement, plus a Huber loss for each constraint: quadratic
//! in a small error and linear in a large one, so that a constraint that cannot be met pulls with a bounded force. Of
//! two that conflict, the one with the greater `weight * huber` in its [`Strength`] wins.
//!
//! A band's cost grows with the cube of its width, so a caller [settles](Solver::settle) a few [`Groups`] at a time.
//! All of those calls lower one cost, of one displacement. What happens to a frame depends on the frames near it, and
//! never on its number, although the terms work on blocks of eight.

mod constraint;
mod equations;
mod linkage;
mod misses;
mod motion;
mod row;
mod sweep;
mod terms;
#[cfg(test)]
mod tests;
mod view;

use std::ops::Range;

use fearless_simd::Simd;

pub(crate) use self::constraint::{Constraint, Strength, Term};
use self::equations::Equations;
pub(crate) use self::linkage::{Groups, Link, Linkage};
pub(crate) use self::misses::Miss;
use self::misses::Misses;
use self::motion::Motion;
use self::sweep::Sweep;
pub(crate) use self::terms::{
    Aim, Angle, Balance, Between, Carry, Floor, Graze, Limit, Locus, Look, Meet, Obstacle, Outside, Place, Rest, Stick,
    Turn,
};
pub(crate) use self::view::{REFERENCE_RATE, Shapes};
use crate::data::poses::WorldClip;
use crate::math::best_by;
use crate::math::lanes::{LANES, Real, vectorised};
use crate::math::signal::{bridged, runs};

/// A frame has converged once its step is smaller than the first of these, in radians or multiples of
/// [`linkage::REACH`]. Up to the second it is held back ever less, so no rounding decides whether it takes a whole step.
const SETTLED: (f32, f32) = (0.016, 0.032);
/// The damping of a frame that is half way between those two.
const HOLD: f32 = 0.5;
/// No unknown changes by more than this in one step: the equations only hold for small turns.
const LONGEST_STEP: f32 = 0.45;
/// A step counts for its neighbours too, falling by a factor of e in this long, in seconds.
const NEIGHBOURHOOD: f32 = 0.2;
/// The damping grows with the square of the steps after the first few, so that constraints which take turns come to rest.
const DAMPING: f32 = 0.6;
const UNDAMPED_STEPS: usize = 3;
const MOST_STEPS: usize = 24;
/// Smoothness outweighs stiffness by the fourth power of the frame rate. Above this one, that needs double precision.
const MOST_SINGLE_RATE: f32 = 61.0;
/// A long take is stepped in windows, which bounds the memory. Each keeps the steps of this many frames, and looks this
/// many seconds beyond them.
const WINDOW: usize = 1024;
const LOOK_AHEAD: f32 = 1.5;

pub(crate) struct Solver<'a> {
    motion: Motion<'a>,
    shapes: Shapes<'a>,
    /// Whether the body is in flight in each frame.
    airborne: Vec<bool>,
    constraints: Vec<Constraint>,
    misses: Vec<Misses>,
    /// For each block, the indices of the constraints that reach into it.
    by_block: Vec<Vec<u32>>,
}

impl<'a> Solver<'a> {
    pub fn new(linkage: &'a Linkage, shapes: Shapes<'a>, base: &WorldClip, airborne: Vec<bool>) -> Self {
        let by_block = vec![Vec::new(); base.frames().div_ceil(LANES)];
        Self {
            motion: Motion::new(linkage, base),
            shapes,
            airborne,
            constraints: Vec::new(),
            misses: Vec::new(),
            by_block,
        }
    }

    /// Adds some constraints, and returns their indices.
    pub fn add(&mut self, constraints: impl IntoIterator<Item = Constraint>) -> Range<usize> {
        let first = self.constraints.len();
        for constraint in constraints {
            let blocks = constraint.frames.start / LANES..constraint.frames.end.div_ceil(LANES);
            self.by_block[blocks].iter_mut().for_each(|block| block.push(self.constraints.len() as u32));
            self.constraints.push(constraint);
            self.misses.push(Misses::default());
        }
        first..self.constraints.len()
    }

    pub fn constraints(&self) -> &[Constraint] {
        &self.constraints
    }

    pub fn term_mut(&mut self, index: usize) -> &mut Term {
        &mut self.constraints[index].term
    }

    /// Lowers the cost by the groups that are `moving` in each frame, while all else holds still. If that does not
    /// converge, the error is the frame that is farthest from it.
    pub fn settle(&mut self, moving: &[Groups]) -> Result<(), usize> {
        if moving.iter().all(|&groups| groups == Groups::NONE) {
            Ok(())
        } else if self.motion.rate > MOST_SINGLE_RATE {
            vectorised!(simd => self.iterate::<_, f64>(simd, moving))
        } else {
            vectorised!(simd => self.iterate::<_, f32>(simd, moving))
        }
    }

    fn iterate<S: Simd, T: Real>(&mut self, simd: S, allowed: &[Groups]) -> Result<(), usize> {
        let Motion { frames, rate, linkage, .. } = self.motion;
        let look_ahead = (LOOK_AHEAD * rate).ceil() as usize;
        let mut equations = Equations::<S, T>::new(simd, linkage);
        let mut sweep = Sweep::new(simd, linkage);
        let mut moving = allowed.to_vec();
        let (mut sizes, mut dampings) = (vec![0.0; frames], vec![0.0; frames]);
        for step in 1..=MOST_STEPS {
            sizes.fill(0.0);
            // Frames that are more than two apart are not coupled.
            for span in bridged(runs(moving.iter().map(|&groups| groups != Groups::NONE)), 2) {
                let length = WINDOW.max(2 * look_ahead);
                for start in span.clone().step_by(length) {
                    let kept = start..span.end.min(start + length);
                    let end = frames.min(span.end + 2).min(kept.end + look_ahead);
                    sweep.gather(self, &mut equations, start..end, &moving, &dampings);
                    // The frames of equations that cannot be solved stay as they are, and unsettled.
                    if !(equations.solve() && self.step(&equations, kept.clone(), &mut sizes[kept.clone()])) {
                        sizes[kept].fill(LONGEST_STEP);
                    }
                }
            }
            let (settled, free) = SETTLED;
            if sizes.iter().all(|&size| size <= settled) {
                return Ok(());
            }
            let annealing = DAMPING * (step.saturating_sub(UNDAMPED_STEPS) as f32).powi(2);
            for (frame, size) in envelope(&sizes, rate).into_iter().enumerate() {
                moving[frame] = if size > settled { allowed[frame] } else { Groups::NONE };
                dampings[frame] = annealing + HOLD * ((free - size).max(0.0) / (size - settled)).powi(2);
            }
        }
        Err(best_by(0..frames, |&frame| sizes[frame]).unwrap_or(0))
    }

    /// Takes the step that the equations ask for in some frames, and notes its size in each. False if it is not finite.
    fn step<S: Simd, T: Real>(&mut self, equations: &Equations<S, T>, frames: Range<usize>, sizes: &mut [f32]) -> bool {
        // The bits of a size are in the same order as the sizes, and those of NaN come last.
        for (frame, size) in frames.clone().zip(&mut *sizes) {
            let largest = |most: u32, (_, steps): (usize, [f32; LANES])| {
                steps.iter().fold(most, |most, step| most.max(step.abs().to_bits()))
            };
            *size = f32::from_bits(equations.steps(frame).fold(0, largest));
        }
        if !sizes.iter().all(|size| size.is_finite()) {
            return false;
        }
        // A long step is shortened, and its neighbours less and less, so that the displacement stays smooth.
        let width = self.motion.linkage.panels.len();
        for (frame, size) in frames.zip(envelope(sizes, self.motion.rate)) {
            let share = (LONGEST_STEP / size).min(1.0);
            for (panel, steps) in equations.steps(frame) {
                let values = &mut self.motion.displacement[frame * width + panel].0;
                values.iter_mut().zip(steps).for_each(|(value, step)| *value += step * share);
            }
        }
        true
    }

    /// Measures the misses of the constraints that are `chosen` by their index.
    pub fn measure(&mut self, chosen: impl Fn(usize, &Constraint) -> bool) {
        let chosen: Vec<bool> = self.constraints.iter().enumerate().map(|(index, one)| chosen(index, one)).collect();
        vectorised!(simd => Sweep::new(simd, self.motion.linkage).measure(self, &|index, _| chosen[index]));
    }

    /// Measures again wherever a miss is over some size, since the last step came after it was measured.
    pub fn confirm(&mut self, least: f32) {
        let is_large = |_, misses: &[f32]| misses.iter().any(|&miss| miss > least);
        vectorised!(simd => Sweep::new(simd, self.motion.linkage).measure(self, &is_large));
    }

    /// Each frame in which a constraint was missed when it was last measured, with the miss in metres or radians.
    pub fn misses(&self, index: usize) -> impl Iterator<Item = (usize, f32)> {
        self.misses[index].iter(&self.constraints[index])
    }

    /// A constraint's worst miss in some frames.
    pub fn worst(&self, index: usize, frames: &Range<usize>) -> Option<Miss> {
        self.misses[index].worst(&self.constraints[index], frames)
    }

    /// Gives some poses, which are the size of the base motion, those of the solution so far.
    pub fn write(&self, poses: &mut WorldClip) {
        self.motion.write(poses);
    }
}

/// The size of each frame's step, or of a neighbour's as far as that counts for it.
fn envelope(sizes: &[f32], rate: f32) -> Vec<f32> {
    let decay = (-1.0 / (NEIGHBOURHOOD * rate)).exp();
    // A size that has died away would be subnormal, and slow.
    let follow = |last: f32, size: &mut f32| {
        *size = size.max(last * decay).max(f32::EPSILON);
        *size
    };
    let mut sizes = sizes.to_vec();
    sizes.iter_mut().fold(0.0, follow);
    sizes.iter_mut().rev().fold(0.0, follow);
    sizes
}
