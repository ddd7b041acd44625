//! The normal equations of one Gauss-Newton step over a window of frames.

use std::ops::Range;

use fearless_simd::Simd;

use super::Pass;
use super::columns::Columns;
use super::constraint::{Constraint, Scene};
use super::jacobian::Jacobian;
use super::linkage::{Linkage, Unknown};
use super::row::{Demand, Rows};
use super::state::State;
use super::watch::Watch;
use crate::math::banded::Banded;
use crate::math::lanes::{Lanes, Real, vectorised};

/// The costs of the displacement's speed and acceleration, per frame at 30 Hz, beside an unknown's stiffness.
const SPEED_COST: f64 = 1.0;
const ACCELERATION_COST: f64 = 50.0;
/// Nothing can push a body that is in the air, so there the shift's acceleration costs this many times more.
const BALLISTIC: f64 = 10.0;
pub(super) const REFERENCE_RATE: f32 = 30.0;
/// No unknown changes by more than this in one step: the equations only hold for small turns.
const LONGEST_STEP: f32 = 0.45;
/// Added to the diagonal for each step taken after the first few, so that a frame that keeps switching settles.
const DAMPING: f32 = 0.6;
const UNDAMPED_STEPS: usize = 3;
/// The diagonal grows by this many roundings, so that rounding never makes the matrix indefinite.
const ROUNDINGS: f32 = 8.0;
/// Near a bound that is not yet reached, steps are slowed as by a barrier of this force.
const BARRIER: f32 = 0.15;

#[derive(Default)]
pub(super) struct Equations<T> {
    columns: Columns,
    jacobian: Jacobian,
    system: Banded<T>,
    /// Those of one constraint in one frame, and the derivatives of one of them.
    rows: Rows,
    derivatives: Vec<(usize, Lanes<T>)>,
}

impl<T: Real> Equations<T> {
    /// Starts the equations of a window with the cost of the displacement itself.
    pub fn begin(&mut self, state: &State, pass: &Pass, window: Range<usize>) {
        self.columns.reset(state.linkage, pass, window);
        self.jacobian.reset(state, &self.columns);
        self.system.reset(self.columns.len(), |column| self.columns.reach(column));
        self.add_smoothness(state, pass);
    }

    fn add_smoothness(&mut self, state: &State, pass: &Pass) {
        let (unknowns, frames) = (&state.linkage.unknowns, state.poses.frames());
        let squared_rate = f64::from(state.poses.rate / REFERENCE_RATE).powi(2);
        for frame in self.columns.window.clone() {
            let in_flight = |middle: usize| if pass.airborne.get(middle) == Some(&true) { BALLISTIC } else { 1.0 };
            let (turning, shifting) =
                (stencil(frame, frames, squared_rate, |_| 1.0), stencil(frame, frames, squared_rate, in_flight));
            let nearby = [0, 1, 2, 3, 4].map(|step| state.at((frame + step).saturating_sub(2).min(frames - 1)));
            for (column, unknown) in self.columns.in_frame(frame) {
                let Unknown { group, stiffness } = unknowns[unknown];
                let mut stencil = if group == Linkage::SHIFT { shifting } else { turning };
                stencil[2] += f64::from(stiffness);
                let slope: f64 = (0..5).map(|step| stencil[step] * f64::from(nearby[step][unknown])).sum();
                *self.system.value(column) = T::rounded(-slope);
                *self.system.entry(column, column) = T::rounded(stencil[2]);
                for step in 1..3 {
                    if let Some(later) = self.columns.of(frame + step, unknown) {
                        *self.system.entry(later, column) = T::rounded(stencil[2 + step]);
                    }
                }
            }
        }
    }

    pub fn add(&mut self, state: &State, scene: &Scene, constraint: &Constraint, watch: &mut Watch) {
        let Self { columns, jacobian, system, rows, derivatives } = self;
        // A row may reach back one frame, so the frame after the window still has a say.
        let window = &columns.window;
        let first = constraint.frames.start.max(window.start).next_multiple_of(constraint.stride);
        let frames = (first..constraint.frames.end.min(window.end + 1)).step_by(constraint.stride);
        let Some(moves) = columns.moves(constraint.owner) else { return };
        for frame in frames.filter(|&frame| moves[frame.min(window.end - 1) - window.start]) {
            if watch.look(constraint, scene, state, frame, rows) {
                let gather = Gather { state, columns, jacobian, constraint, frame };
                vectorised!(simd => gather.add(simd, rows, derivatives, system));
            }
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
        let changes: Vec<f32> = system.values().map(|change| change.into() as f32).collect();
        if !changes.iter().fold(true, |all, change| all & change.is_finite()) {
            return;
        }
        let largest = |most: f32, change: f32| if change.abs() > most { change.abs() } else { most };
        let scale = (LONGEST_STEP / changes.iter().copied().fold(0.0, largest)).min(1.0);
        for frame in columns.window.clone() {
            let wanted = columns.in_frame(frame).map(|(column, unknown)| (unknown, changes[column]));
            let size = wanted.clone().map(|(_, change)| change).fold(0.0, largest);
            if size > 0.0 {
                state.displace(frame, wanted.map(|(unknown, change)| (unknown, change * scale)), &columns.is_turned);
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
    let (arriving, leaving) = (speed(frame > 0), speed(frame + 1 < frames));
    let (before, here, after) = (acceleration(frame.saturating_sub(1)), acceleration(frame), acceleration(frame + 1));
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
    columns: &'a Columns,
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
        let Self { state, columns, jacobian, constraint, frame } = *self;
        let only = (!constraint.is_shared).then_some(constraint.owner);
        for (row, pulls) in rows.iter() {
            let weight = row.weight * constraint.stride as f32;
            let full = constraint.strength.weight * constraint.fade_at(frame) * weight;
            let (weight, error) = match row.demand {
                Demand::Steady => (full, 0.0),
                Demand::NotNegative if row.error >= 0.0 => (full.min(BARRIER * weight / row.error), 0.0),
                _ => (full * (constraint.strength.give / row.error.abs()).min(1.0), row.error),
            };
            jacobian.differentiate(simd, state, columns, frame, pulls, only, derivatives);
            system.add_equation(simd, derivatives, T::from(-error), T::from(weight));
        }
    }
}
