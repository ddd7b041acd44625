//! The normal equations of one Gauss-Newton step over a window of frames.

use std::ops::Range;

use fearless_simd::Simd;

use super::active::ActiveSet;
use super::columns::Columns;
use super::constraint::Constraint;
use super::jacobian::Jacobian;
use super::linkage::{Linkage, Unknown};
use super::pass::Pass;
use super::row::{Bound, Rows};
use super::state::State;
use super::view::{REFERENCE_RATE, Shapes};
use crate::math::banded::Banded;
use crate::math::lanes::{LANES, Lanes, Real, vectorised};

/// The costs of the displacement's speed and acceleration, per frame at 30 Hz, beside an unknown's stiffness.
const SPEED_COST: f64 = 1.0;
const ACCELERATION_COST: f64 = 50.0;
/// Nothing can push a body that is in the air, so there the shift's acceleration costs this many times more.
const BALLISTIC: f64 = 10.0;
/// No unknown changes by more than this in one step: the equations only hold for small turns.
const LONGEST_STEP: f32 = 0.45;
/// The damping of the diagonal, which grows with each step after the first few, so that a frame whose active set keeps
/// changing settles.
const DAMPING: f32 = 0.6;
const UNDAMPED_STEPS: usize = 3;
/// The diagonal grows by this many roundings, so that rounding never makes the matrix indefinite.
const ROUNDINGS: f32 = 8.0;
/// Near a bound that is not yet reached, steps are slowed as by a barrier of this force.
const BARRIER: f32 = 0.15;
/// All constraints see this many frames before any sees the next, so that poses and matrix stay in the cache.
const BLOCK: usize = 24;

#[derive(Default)]
pub(super) struct Equations<T> {
    columns: Columns,
    jacobian: Jacobian,
    system: Banded<T>,
    /// Scratch space for the rows of one constraint in one frame, and for the derivatives of one row.
    rows: Rows,
    derivatives: Vec<(usize, Lanes<T>)>,
}

impl<T: Real> Equations<T> {
    /// Makes the equations of a window: the cost of the displacement itself, and the errors of the constraints.
    pub fn gather(
        &mut self,
        state: &State,
        shapes: &Shapes,
        pass: &Pass,
        window: Range<usize>,
        tracked: &mut [&mut (&Constraint, ActiveSet)],
    ) {
        self.columns.reset(state.linkage, pass, window.clone());
        self.system.lay_out(self.columns.len(), |column| self.columns.reach(column));
        // A row may reach back one frame, so the frame after the window still counts.
        let is_near = |frames: &Range<usize>| frames.start <= window.end && window.start < frames.end;
        let mut near: Vec<_> = tracked.iter_mut().filter(|(constraint, _)| is_near(&constraint.frames)).collect();
        for start in window.clone().step_by(BLOCK) {
            let end = window.end.min(start + BLOCK);
            self.system.open(self.columns.before(end));
            self.add_smoothness(state, pass, start..end);
            vectorised!(_simd => self.jacobian.reset(state, &self.columns, start.saturating_sub(1).max(window.start)..end));
            let end = end + usize::from(end == window.end);
            for (constraint, active) in near.iter_mut().map(|tracked| &mut ***tracked) {
                let frames = start.max(constraint.frames.start)..end.min(constraint.frames.end);
                if !frames.is_empty() {
                    self.add(state, shapes, constraint, active, frames);
                }
            }
        }
    }

    fn add_smoothness(&mut self, state: &State, pass: &Pass, block: Range<usize>) {
        let unknowns = &state.linkage.unknowns;
        let frames = state.poses.frames();
        let squared_rate = f64::from(state.poses.rate / REFERENCE_RATE).powi(2);
        for frame in block {
            let in_flight = |middle: usize| if pass.airborne.get(middle) == Some(&true) { BALLISTIC } else { 1.0 };
            let stencils =
                [stencil(frame, frames, squared_rate, |_| 1.0), stencil(frame, frames, squared_rate, in_flight)];
            let around = [0, 1, 2, 3, 4].map(|step| (frame + step).saturating_sub(2).min(frames - 1));
            let is_displaced = around.iter().any(|&frame| state.travel(frame) > 0.0);
            let nearby = around.map(|frame| state.at(frame));
            let later = [1, 2].map(|step| self.columns.all(frame + step));
            self.columns.padding(frame).for_each(|column| *self.system.entry(column, column) = T::from(1f32));
            for (column, unknown) in self.columns.in_frame(frame) {
                let Unknown { group, stiffness } = unknowns[unknown];
                let stencil = &stencils[usize::from(group == Linkage::SHIFT)];
                let stiffness = f64::from(stiffness);
                if is_displaced {
                    let slope: f64 = (0..5).map(|step| stencil[step] * f64::from(nearby[step][unknown])).sum();
                    *self.system.value(column) = T::rounded(-slope - stiffness * f64::from(nearby[2][unknown]));
                }
                *self.system.entry(column, column) = T::rounded(stencil[2] + stiffness);
                for (later, &coupling) in later.iter().zip(&stencil[3..]) {
                    if let Some(later) = later.of(unknown) {
                        *self.system.entry(later, column) = T::rounded(coupling);
                    }
                }
            }
        }
    }

    fn add(
        &mut self,
        state: &State,
        shapes: &Shapes,
        constraint: &Constraint,
        active: &mut ActiveSet,
        frames: Range<usize>,
    ) {
        let Self { columns, jacobian, system, rows, derivatives } = self;
        let (window, Some(moves)) = (&columns.window, columns.moves(constraint.owner)) else { return };
        let mut frame = frames.start.next_multiple_of(constraint.stride);
        while frame < frames.end {
            if moves[frame.min(window.end - 1) - window.start]
                && active.evaluate(constraint, shapes, state, frame, rows)
            {
                let gather = Gather { state, jacobian, constraint, frame };
                vectorised!(simd => gather.add(simd, rows, derivatives, system));
            }
            frame += constraint.stride;
        }
    }

    /// Solves the equations and takes the step. Tells `moved` each frame with the size of its step.
    pub fn step(&mut self, state: &mut State, steps_taken: usize, mut moved: impl FnMut(usize, f32)) {
        let Self { columns, system, .. } = self;
        let damping = T::from(DAMPING * (steps_taken.saturating_sub(UNDAMPED_STEPS) as f32).powi(2));

        for column in 0..columns.len() {
            let diagonal = system.entry(column, column);
            *diagonal += *diagonal * T::from(ROUNDINGS * T::EPSILON) + damping;
        }
        if system.values().all(|value| value == T::default()) || !system.solve() {
            return;
        }
        let mut changes = Vec::with_capacity(columns.len() + LANES);
        system.panels().for_each(|values| changes.extend(values.map(|change| change.into() as f32)));
        if !changes.iter().fold(true, |all, change| all & change.is_finite()) {
            return;
        }
        let largest = |most: f32, change: f32| if change.abs() > most { change.abs() } else { most };
        let scale = (LONGEST_STEP / changes.iter().copied().fold(0.0, largest)).min(1.0);
        for frame in columns.window.clone() {
            let wanted = columns.in_frame(frame).map(|(column, unknown)| (unknown, changes[column]));
            let size = wanted.clone().map(|(_, change)| change).fold(0.0, largest);
            if size > 0.0 {
                let changes = wanted.map(|(unknown, change)| (unknown, change * scale));
                vectorised!(_simd => state.displace(frame, changes, &columns.is_turned));
                moved(frame, size);
            }
        }
    }
}

/// A frame's row of the matrix of the smoothness cost, from two frames before it to two after. The acceleration at
/// each frame costs `factor` times the usual.
#[inline]
fn stencil(frame: usize, frames: usize, squared_rate: f64, factor: impl Fn(usize) -> f64) -> [f64; 5] {
    let speed = |is_inside: bool| if is_inside { SPEED_COST * squared_rate } else { 0.0 };
    let acceleration = |middle: usize| {
        if (1..frames - 1).contains(&middle) { ACCELERATION_COST * squared_rate.powi(2) * factor(middle) } else { 0.0 }
    };
    let arriving = speed(frame > 0);
    let leaving = speed(frame + 1 < frames);
    let before = acceleration(frame.saturating_sub(1));
    let here = acceleration(frame);
    let after = acceleration(frame + 1);
    [
        before,
        -2.0 * (before + here) - arriving,
        before + 4.0 * here + after + arriving + leaving,
        -2.0 * (here + after) - leaving,
        after,
    ]
}

/// Adds the rows of one constraint in one frame.
struct Gather<'a> {
    state: &'a State<'a>,

    jacobian: &'a Jacobian,
    constraint: &'a Constraint,
    frame: usize,
}

impl Gather<'_> {
    #[inline(always)]
    fn add<S: Simd, T: Real>(
        &self,
        simd: S,
        rows: &Rows,
        derivatives: &mut Vec<(usize, Lanes<T>)>,
        system: &mut Banded<T>,
    ) {
        let Self { state, jacobian, constraint, frame } = *self;
        let only = (!constraint.is_shared).then_some(constraint.owner);
        for (row, pulls) in rows.iter() {
            let weight = row.weight * constraint.stride as f32;
            let full = constraint.strength.weight * constraint.fade_at(frame) * weight;
            let (weight, error) = match row.bound {
                Bound::Steady => (full, 0.0),
                Bound::NotNegative if row.error >= 0.0 => (full.min(BARRIER * weight / row.error), 0.0),
                // Iteratively reweighted least squares: scaling the weight so gives the Huber loss.
                _ => (full * (constraint.strength.huber / row.error.abs()).min(1.0), row.error),
            };
            jacobian.differentiate(simd, state, frame, pulls, only, derivatives);
            system.add_equation(simd, derivatives, T::from(-error), T::from(weight));
        }
    }
}
