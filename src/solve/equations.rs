//! The normal equations of one Gauss-Newton step over a window of frames.

use std::ops::Range;

use super::Pass;
use super::constraint::{Constraint, Scene};
use super::linkage::{Group, Linkage, Unknown};
use super::row::{Demand, Pull, Row, Rows};
use super::state::State;
use crate::math::Vec3;
use crate::math::banded::Banded;

/// The costs of the displacement's speed and acceleration, per frame at 30 Hz, beside an unknown's stiffness.
const SPEED_COST: f64 = 1.0;
const ACCELERATION_COST: f64 = 50.0;
/// Nothing can push a body that is in the air, so there the shift's acceleration costs this many times more.
const BALLISTIC: f64 = 10.0;
pub(super) const REFERENCE_RATE: f32 = 30.0;
/// No unknown changes by more than this in one step: the equations only hold for small turns.
const LONGEST_STEP: f64 = 0.45;
/// Added to the diagonal for each step taken after the first few, so that a frame that keeps switching settles.
const DAMPING: f64 = 0.6;
const UNDAMPED_STEPS: usize = 3;
/// Near a bound that is not yet reached, steps are slowed as by a barrier of this force.
const BARRIER: f32 = 0.15;
/// A frame's unknown that holds still in this window.
const FIXED: u32 = u32::MAX;

#[derive(Default)]
pub(super) struct Equations {
    window: Range<usize>,
    /// For each frame of the window, the column of each unknown.
    columns: Vec<u32>,
    /// For each frame of the window, each bone's axes.
    axes: Vec<[Vec3; 3]>,
    /// Whether each bone can be moved by the groups of this window.
    moved: Vec<bool>,
    /// For each group, whether it moves in each frame of the window.
    moving: Vec<(Group, Vec<bool>)>,
    matrix: Banded,
    slope: Vec<f64>,
    /// The row being gathered: a value for each column, and then those from its first column to its last.
    row: Vec<f32>,
    entries: Vec<f64>,
}

impl Equations {
    /// Starts the equations of a window with the cost of the displacement itself.
    pub fn begin(&mut self, state: &State, pass: &Pass, window: Range<usize>) {
        let (links, unknowns) = (&state.linkage.links, &state.linkage.unknowns);
        self.moving.clear();
        for (group, frames) in
            pass.moving.iter().filter(|(_, frames)| frames.start < window.end && window.start < frames.end)
        {
            let slot = self.moving.iter().position(|(other, _)| other == group).unwrap_or_else(|| {
                self.moving.push((*group, vec![false; window.len()]));
                self.moving.len() - 1
            });
            self.moving[slot].1[frames.start.saturating_sub(window.start)..frames.end.min(window.end) - window.start]
                .fill(true);
        }
        let moves: Vec<&[bool]> = unknowns.iter().map(|unknown| moving_frames(&self.moving, unknown.group)).collect();
        let mut count = 0..;
        self.columns.clear();
        for frame in 0..window.len() {
            self.columns.extend(
                moves
                    .iter()
                    .map(|moves| if moves.get(frame) == Some(&true) { count.next().unwrap_or(FIXED) } else { FIXED }),
            );
        }
        let turns: Vec<bool> =
            links.iter().map(|link| link.freedom.is_some_and(|freedom| !moves[freedom.first].is_empty())).collect();
        self.moved.clear();
        for (link, &turns) in links.iter().zip(&turns) {
            self.moved.push(turns || link.parent.map_or(!moves[0].is_empty(), |parent| self.moved[parent]));
        }
        self.axes.clear();
        for frame in window.clone() {
            self.axes.extend(
                (0..links.len()).map(|bone| if turns[bone] { state.axes(frame, bone) } else { [Vec3::zeros(); 3] }),
            );
        }
        self.window = window;
        self.slope.clear();
        self.slope.resize(count.start as usize, 0.0);
        self.row.resize(self.slope.len(), 0.0);
        self.shape_matrix(unknowns.len());
        self.add_smoothness(state, pass);
    }

    /// A column reaches to the end of the next frame, and to its own unknown in the frame after that.
    fn shape_matrix(&mut self, width: usize) {
        let mut frame_ends: Vec<usize> = Vec::new();
        for columns in self.columns.chunks_exact(width) {
            frame_ends.push(
                columns
                    .iter()
                    .rfind(|&&column| column != FIXED)
                    .map_or(frame_ends.last().copied().unwrap_or(0), |&last| last as usize + 1),
            );
        }
        let mut end = 0;
        self.matrix.reset(self.columns.iter().enumerate().filter(|(_, column)| **column != FIXED).map(|(slot, _)| {
            let own_later = self
                .columns
                .get(slot + 2 * width)
                .filter(|&&later| later != FIXED)
                .map_or(0, |&later| later as usize + 1);
            end = end.max(own_later).max(frame_ends[(slot / width + 1).min(frame_ends.len() - 1)]);
            end
        }));
    }

    fn add_smoothness(&mut self, state: &State, pass: &Pass) {
        let (unknowns, frames) = (&state.linkage.unknowns, state.poses.frames());
        let squared_rate = f64::from(state.poses.rate / REFERENCE_RATE).powi(2);
        for (frame, columns) in self.window.clone().zip(self.columns.chunks_exact(unknowns.len())) {
            let in_flight = |middle: usize| if pass.airborne.get(middle) == Some(&true) { BALLISTIC } else { 1.0 };
            let (turning, shifting) =
                (stencil(frame, frames, squared_rate, |_| 1.0), stencil(frame, frames, squared_rate, in_flight));
            let nearby = [0, 1, 2, 3, 4].map(|step| state.at((frame + step).saturating_sub(2).min(frames - 1)));
            for (unknown, &column) in columns.iter().enumerate().filter(|(_, column)| **column != FIXED) {
                let Unknown { group, stiffness } = unknowns[unknown];
                let (stencil, stiffness) =
                    (if group == Linkage::SHIFT { &shifting } else { &turning }, f64::from(stiffness));
                let bending: f64 =
                    stencil.iter().zip(nearby).map(|(weight, values)| weight * f64::from(values[unknown])).sum();
                self.slope[column as usize] = bending + stiffness * f64::from(nearby[2][unknown]);
                let entries = self.matrix.column_mut(column as usize);
                entries[0] = stencil[2] + stiffness;
                for step in 1..3 {
                    let later = self.columns.get((frame - self.window.start + step) * unknowns.len() + unknown);
                    if let Some(later) = later.filter(|&&later| later != FIXED) {
                        entries[(later - column) as usize] = stencil[2 + step];
                    }
                }
            }
        }
    }

    pub fn add(&mut self, state: &State, scene: &Scene, constraint: &Constraint) {
        // A row may reach back one frame, so the frame after the window still has a say.
        let frames = constraint.frames.start.max(self.window.start)..constraint.frames.end.min(self.window.end + 1);
        let Some(owner) = self.moving.iter().position(|(group, _)| *group == constraint.owner) else { return };
        for frame in frames {
            if self.moving[owner].1[frame.min(self.window.end - 1) - self.window.start] {
                constraint.rows(scene, state.poses, frame, &mut Gather { equations: self, state, constraint, frame });
            }
        }
    }

    /// Solves the equations and takes the step. Returns each frame with the size of its step.
    pub fn step(&mut self, state: &mut State, steps_taken: usize) -> Vec<(usize, f32)> {
        let damping = DAMPING * (steps_taken.saturating_sub(UNDAMPED_STEPS) as f64).powi(2);
        (0..self.slope.len()).for_each(|column| self.matrix.column_mut(column)[0] += damping);
        if self.slope.iter().all(|&slope| slope == 0.0)
            || !self.matrix.solve(&mut self.slope)
            || !self.slope.iter().sum::<f64>().is_finite()
        {
            return Vec::new();
        }
        let scale = (LONGEST_STEP / self.slope.iter().fold(0.0, |most: f64, change| most.max(change.abs()))).min(1.0);
        let take = |(frame, columns): (usize, &[u32])| {
            let wanted = columns
                .iter()
                .enumerate()
                .filter(|(_, column)| **column != FIXED)
                .map(|(unknown, &column)| (unknown, -self.slope[column as usize]));
            state.displace(
                frame,
                wanted.clone().map(|(unknown, change)| (unknown, (change * scale) as f32)),
                &self.moved,
            );
            (frame, wanted.fold(0.0, |most: f64, (_, change)| most.max(change.abs())) as f32)
        };
        let width = self.columns.len() / self.window.len();
        self.window.clone().zip(self.columns.chunks_exact(width)).map(take).collect()
    }
}

/// A frame's row of the matrix of the smoothness cost, from two frames before it to two after. The acceleration at
/// each frame costs `factor` times the usual.
fn stencil(frame: usize, frames: usize, squared_rate: f64, factor: impl Fn(usize) -> f64) -> [f64; 5] {
    let mut stencil = [0.0; 5];
    let mut add = |taps: &[f64], cost: &dyn Fn(usize) -> f64| {
        for own in (0..taps.len()).filter(|&own| own <= frame && frame - own + taps.len() <= frames) {
            let weight = cost(frame - own + 1) * taps[own];
            taps.iter().enumerate().for_each(|(other, tap)| stencil[2 + other - own] += weight * tap);
        }
    };
    add(&[-1.0, 1.0], &|_| SPEED_COST * squared_rate);
    add(&[1.0, -2.0, 1.0], &|middle| ACCELERATION_COST * squared_rate.powi(2) * factor(middle));
    stencil
}

fn moving_frames(moving: &[(Group, Vec<bool>)], group: Group) -> &[bool] {
    moving.iter().find(|(other, _)| *other == group).map_or(&[], |(_, frames)| frames)
}

/// Adds the rows of one constraint in one frame.
struct Gather<'a> {
    equations: &'a mut Equations,
    state: &'a State<'a>,
    constraint: &'a Constraint,
    frame: usize,
}

impl Rows for Gather<'_> {
    fn push(&mut self, row: Row, pulls: impl Iterator<Item = Pull>) {
        let Self { equations, state, constraint, frame } = self;
        let full = constraint.strength.weight * constraint.fade_at(*frame) * row.weight;
        let (weight, error) = match row.demand {
            Demand::Steady => (full, 0.0),
            Demand::NotNegative if row.error >= 0.0 => (full.min(BARRIER * row.weight / row.error), 0.0),
            _ => (full * (constraint.strength.give / row.error.abs()).min(1.0), row.error),
        };

        let (unknowns, bones) = (&state.linkage.unknowns, state.linkage.links.len());
        let Equations { window, columns, axes, row: values, entries, slope, matrix, .. } = equations;
        let (mut first, mut last) = (FIXED, 0);
        for pull in pulls {
            let frame = *frame - usize::from(pull.earlier);
            if window.contains(&frame) {
                let columns = &columns[(frame - window.start) * unknowns.len()..][..unknowns.len()];
                let moves = |unknown: usize| {
                    columns[unknown] != FIXED && (constraint.is_shared || unknowns[unknown].group == constraint.owner)
                };
                state.differentiate(
                    frame,
                    &pull,
                    &axes[(frame - window.start) * bones..][..bones],
                    moves,
                    |unknown, derivative| {
                        let column = columns[unknown];
                        values[column as usize] += derivative;
                        (first, last) = (first.min(column), last.max(column));
                    },
                );
            }
        }
        let Some(span) = values.get_mut(first as usize..=last as usize) else { return };
        entries.clear();
        entries.extend(span.iter_mut().map(|value| f64::from(std::mem::take(value))));
        matrix.add_outer_product(first as usize, entries, f64::from(weight));
        slope[first as usize..]
            .iter_mut()
            .zip(entries)
            .for_each(|(slope, entry)| *slope += f64::from(weight * error) * *entry);
    }
}
