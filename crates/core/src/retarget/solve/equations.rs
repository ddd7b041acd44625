//! The normal equations of one Gauss-Newton step over a window of frames.
//!
//! Each frame has a panel of the banded matrix for each of the linkage's panels that moves in it.

use std::ops::Range;

use fearless_simd::prelude::*;

use super::constraint::Strength;
use super::linkage::{Groups, Linkage};
use super::motion::Motion;
use super::row::{Bound, Pull, Rows};
use super::view::{REFERENCE_RATE, View};
use crate::math::banded::Banded;
use crate::math::lanes::{Floats, LANES, Lanes, Real, Vectors, kernel, transposed};

/// The costs of the displacement's speed and acceleration, per frame at 30 Hz, beside an unknown's stiffness.
const SPEED_COST: f32 = 1.0;
const ACCELERATION_COST: f32 = 66.0;
/// Nothing can push a body that is in the air, so there the acceleration of its shift costs this many times more.
const BALLISTIC: f32 = 10.0;
/// Near a bound that is not yet reached, steps are slowed as by a barrier of this force.
const BARRIER: f32 = 0.15;

/// The place in the matrix of a panel that holds still.
const STILL: usize = usize::MAX;

pub(super) struct Equations<S: Simd, T> {
    simd: S,
    window: Range<usize>,
    /// The number of the linkage's panels.
    width: usize,
    /// The place in the matrix of each of the linkage's panels, for each frame from the one before the window to the
    /// second after it.
    places: Vec<usize>,
    system: Banded<T>,
    /// The derivatives of one row by the unknowns of the frame before, and then by those of its own.
    pub derivatives: Vec<[Floats<S>; LANES]>,
    /// The indices of the `derivatives` that are not all zero, each with its part of the Jacobian's row in each frame.
    used: Vec<usize>,
    jacobian: Vec<[Lanes<T>; LANES]>,
    /// For each bone, the force and the torque that it has yet to pass on to its parent.
    wrenches: Vec<Option<[Vectors<S>; 2]>>,
}

impl<S: Simd, T: Real> Equations<S, T> {
    pub fn new(simd: S, linkage: &Linkage) -> Self {
        let width = linkage.panels.len();
        let derivatives = vec![[Floats::splat(simd, 0.0); LANES]; 2 * width];
        let (jacobian, wrenches) = (vec![Default::default(); 2 * width], vec![None; linkage.links.len()]);
        let (window, places, system, used) = Default::default();
        Self { simd, window, width, places, system, derivatives, used, jacobian, wrenches }
    }

    /// Starts the equations of a window, given the groups that move in each frame of the clip.
    pub fn lay_out(&mut self, linkage: &Linkage, window: Range<usize>, moving: &[Groups]) {
        let mut count = 0;
        // For each place, how many places the matrix has up to and including it.
        let mut counts = Vec::with_capacity((window.len() + 3) * self.width);
        self.places.clear();
        for groups in [&[Groups::NONE], &moving[window.clone()], &[Groups::NONE; 2]].into_iter().flatten() {
            for panel in &linkage.panels {
                let moves = groups.contains(panel.group);
                self.places.push(if moves { count } else { STILL });
                count += usize::from(moves);
                counts.push(count);
            }
        }
        // A panel is coupled to all that follows it, up to itself two frames later.
        let ends = self.places.iter().zip(&counts[2 * self.width..]).filter(|(place, _)| **place != STILL);
        self.system.lay_out(ends.map(|(_, &end)| end));
        self.window = window;
    }

    /// The places of the panels from a frame on.
    #[inline(always)]
    fn places(&self, frame: usize) -> &[usize] {
        &self.places[(frame + 1 - self.window.start) * self.width..]
    }

    /// Adds the cost of the displacement itself in one block, whose constraints may then be added. The window's end
    /// counts as the clip's.
    pub fn add_smoothness(&mut self, motion: &Motion, airborne: &[bool], dampings: &[f32], block: usize) {
        let (simd, width, end) = (self.simd, self.width, self.window.end);
        let squared_rate = (motion.rate / REFERENCE_RATE).powi(2);
        kernel!(simd, {
            for frame in (block * LANES).max(self.window.start)..((block + 1) * LANES).min(end) {
                let speed = |is_inside: bool| T::from(if is_inside { SPEED_COST * squared_rate } else { 0.0 });
                let (arriving, leaving) = (speed(frame > 0), speed(frame + 1 < end));
                for (index, panel) in motion.linkage.panels.iter().enumerate() {
                    let [place, next, after] = [0, 1, 2].map(|step| self.places(frame)[step * width + index]);
                    if place == STILL {
                        continue;
                    }
                    let stiffness = panel.stiffness.widened::<T>().load(simd);
                    let mut values = [stiffness; 5];
                    for (step, value) in values.iter_mut().enumerate() {
                        let near = (frame + step).saturating_sub(2).min(end - 1);
                        *value = motion.displacement[near * width + index].widened::<T>().load(simd);
                    }
                    // The cost of the acceleration, and that times the acceleration, in this frame and beside it.
                    let (mut costs, mut bends) = ([stiffness; 3], [stiffness; 3]);
                    for step in 0..3 {
                        let is_inside = frame + step >= 2 && frame + step < end;
                        let cost = if is_inside { ACCELERATION_COST * squared_rate * squared_rate } else { 0.0 };
                        let extra = if is_inside && airborne[frame + step - 1] { BALLISTIC - 1.0 } else { 0.0 };
                        costs[step] =
                            panel.slides.widened::<T>().load(simd).mul_add(T::from(extra * cost), T::from(cost));
                        bends[step] =
                            costs[step] * ((values[step + 2] - values[step + 1]) - (values[step + 1] - values[step]));
                    }
                    let slope = stiffness * values[2] + (values[2] - values[1]) * arriving
                        - (values[3] - values[2]) * leaving
                        + ((bends[2] - bends[1]) - (bends[1] - bends[0]));
                    let own = stiffness
                        + (arriving + leaving + T::from(dampings[frame]))
                        + costs[0]
                        + costs[1] * T::from(4f32)
                        + costs[2];
                    self.system.open(place);
                    self.system.panel(place).store(-slope);
                    self.system.set_diagonal(place, place, own.to_array());
                    for (later, coupling) in
                        [(next, (costs[1] + costs[2]) * T::from(-2f32) - leaving), (after, costs[2])]
                    {
                        if later != STILL {
                            self.system.set_diagonal(later, place, coupling.to_array());
                        }
                    }
                }
            }
        });
    }

    /// Adds the rows of a constraint. Its `fade` is zero in the lanes that do not count.
    pub fn add(&mut self, view: &View<S>, rows: &Rows<S>, strength: Strength, fade: Lanes) {
        let simd = self.simd;
        kernel!(simd, {
            let zero = view.all(0.0);
            for index in 0..rows.len() {
                let (row, pulls) = rows.get(index);
                let share = fade.load(simd) * row.weight;
                let full = share * strength.weight;
                // Iteratively reweighted least squares: scaling the weight so gives the Huber loss.
                let missed = full * (view.all(strength.huber) / row.error.abs().max(strength.huber));
                let (weight, error) = match row.bound {
                    Bound::Zero => (missed, row.error),
                    Bound::Steady => (full, zero),
                    Bound::NotNegative { near } => {
                        let barrier =
                            (row.error.max(f32::MIN_POSITIVE).recip() - 1.0 / near).max(0.0).min(1e9) * share * BARRIER;
                        (row.error.simd_lt(0.0).select(missed, barrier.min(full)), row.error.min(0.0))
                    }
                };
                if weight.simd_gt(0.0).any_true() {
                    for earlier in [false, true] {
                        self.differentiate(view, pulls, earlier);
                    }
                    self.add_lanes(view.block.index * LANES, error.to_array(), weight.to_array());
                }
            }
        });
    }

    /// Adds the derivatives of those pulls that act in a row's own frame, or of those that act `earlier`. The pulls on a
    /// branch are summed on the way to the root, so each joint is visited once.
    #[inline(always)]
    pub fn differentiate(&mut self, view: &View<S>, pulls: &[Pull<S>], earlier: bool) {
        let mut end = 0;
        for pull in pulls.iter().filter(|pull| pull.earlier == earlier) {
            // The screws of the frame before are about its own origin.
            let torque = if earlier { pull.torque + view.travel().cross(pull.force) } else { pull.torque };
            add_wrench(&mut self.wrenches[pull.bone], [pull.force, torque]);
            end = end.max(pull.bone + 1);
        }
        let derivatives = self.derivatives[if earlier { 0 } else { self.width }..].as_flattened_mut();
        for bone in (0..end).rev() {
            let Some([force, torque]) = self.wrenches[bone] else { continue };
            self.wrenches[bone] = None;
            for (screw, last) in view.block.screws[bone].iter().zip(&view.before.screws[bone]) {
                derivatives[screw.unknown] += if earlier {
                    screw.spin.earlier(last.spin).dot(torque) + screw.sweep.earlier(last.sweep).dot(force)
                } else {
                    screw.spin.dot(torque) + screw.sweep.dot(force)
                };
            }
            if let Some(parent) = view.motion.linkage.links[bone].parent {
                add_wrench(&mut self.wrenches[parent], [force, torque]);
            }
        }
    }

    /// Adds an equation for each frame that has a weight, and leaves the derivatives zero.
    #[inline(always)]
    fn add_lanes(&mut self, first: usize, errors: [f32; LANES], weights: [f32; LANES]) {
        let simd = self.simd;
        self.used.clear();
        for (index, panel) in self.derivatives.iter_mut().enumerate() {
            let mut any = panel[0].to_bits();
            for derivative in &panel[1..] {
                any |= derivative.to_bits();
            }
            if any.simd_eq(0).any_false() {
                for (row, lanes) in self.jacobian[index].iter_mut().zip(transposed(*panel)) {
                    *row = Lanes(lanes.to_array()).widened();
                }
                *panel = [Floats::splat(simd, 0.0); LANES];
                self.used.push(index);
            }
        }
        for lane in (0..LANES).filter(|&lane| weights[lane] > 0.0) {
            let places = &self.places[(first + lane - self.window.start) * self.width..];
            let row = self.used.iter().map(|&index| (places[index], &self.jacobian[index][lane]));
            self.system.add_equation(
                simd,
                row.filter(|&(place, _)| place != STILL),
                T::from(-errors[lane]),
                T::from(weights[lane]),
            );
        }
    }

    /// Solves the equations. False if that fails.
    pub fn solve(&mut self) -> bool {
        self.system.harden();
        self.system.solve()
    }

    /// Each panel of the linkage that moves in a frame, with its step.
    pub fn steps(&self, frame: usize) -> impl Iterator<Item = (usize, [f32; LANES])> {
        let places = self.places(frame)[..self.width].iter().enumerate().filter(|(_, place)| **place != STILL);
        places.map(|(panel, &place)| (panel, self.system.solved(place).map(|step| step.into() as f32)))
    }
}

#[inline(always)]
fn add_wrench<S: Simd>(sum: &mut Option<[Vectors<S>; 2]>, [force, torque]: [Vectors<S>; 2]) {
    *sum = Some(match *sum {
        Some([forces, torques]) => [forces + force, torques + torque],
        None => [force, torque],
    });
}
