//! The whole-clip solver: the smoothest displacement of a motion that meets a list of constraints.
//!
//! It knows no anatomy. A [`Linkage`] says which bones can turn, a [`Constraint`] says what must hold in which frames,
//! and a [`Pass`] says which groups of bones move together. The displacement is in joint space, where a straight knee
//! is not singular, and is found by Gauss-Newton steps on banded equations, so the cost is linear in the clip's length.
//! The motion itself is never smoothed.

mod constraint;
mod equations;
mod goals;
mod linkage;
mod row;
mod state;
#[cfg(test)]
mod tests;

use std::ops::Range;

pub(crate) use constraint::{Constraint, Goal, Scene, Strength};
pub(crate) use goals::{Aim, Angle, Floor, Graze, Limit, Meet, Outside, Rest, Stick};
pub(crate) use linkage::{Axes, Group, Linkage};

use crate::math::signal::{bridged, runs, widened};
use crate::poses::Poses;
use equations::Equations;
use state::State;

/// Frames whose last step was smaller than this have settled, in radians or [`linkage::REACH`]es.
const SETTLED: f32 = 0.008;
const MOST_STEPS: usize = 16;
/// A frame that has not settled keeps those within this time of it moving too, in seconds.
const UNSETTLING: f32 = 0.2;
/// Long takes are solved in overlapping windows of this many frames, which bounds the memory.
const WINDOW: usize = 480;
const OVERLAP: usize = 48;

/// Some groups of bones, each with the frames in which it moves. Everything else holds still meanwhile.
///
/// A band's cost grows with the cube of its width, so limbs that do not carry the body are solved on their own.
#[derive(Debug, Clone, Default)]
pub(crate) struct Pass {
    pub moving: Vec<(Group, Range<usize>)>,
    /// Whether the body is in flight in each frame; or empty.
    pub airborne: Vec<bool>,
}

/// Displaces the first bones of `poses`, those of the linkage, to meet the constraints as nearly as they can be met.
pub(crate) fn solve(linkage: &Linkage, scene: &Scene, constraints: &[Constraint], passes: &[Pass], poses: &mut Poses) {
    let (frames, margin) = (poses.frames(), poses.frames_in(UNSETTLING));
    let mut state = State::new(linkage, poses);
    let mut equations = Equations::default();
    for pass in passes {
        let relevant: Vec<&Constraint> = constraints
            .iter()
            .filter(|constraint| pass.moving.iter().any(|(group, _)| *group == constraint.owner))
            .collect();
        let mut unsettled = vec![false; frames];
        pass.moving.iter().for_each(|(_, frames)| unsettled[frames.clone()].fill(true));
        let mut spans = runs(unsettled.iter().copied());
        for step in 0..MOST_STEPS {
            unsettled.fill(false);
            for window in spans.iter().flat_map(windows) {
                equations.begin(&state, pass, window.clone());
                relevant.iter().for_each(|constraint| equations.add(&state, scene, constraint));
                for (frame, size) in equations.step(&mut state, step) {
                    unsettled[frame] |= size > SETTLED;
                }
            }
            spans = bridged(runs(unsettled.iter().copied()).iter().map(|run| widened(run, margin, frames)), margin);
        }
    }
}

fn windows(span: &Range<usize>) -> impl Iterator<Item = Range<usize>> + use<> {
    let Range { start, end } = *span;
    (start..end.saturating_sub(OVERLAP).max(start + 1))
        .step_by(WINDOW - OVERLAP)
        .map(move |start| start..(start + WINDOW).min(end))
}
