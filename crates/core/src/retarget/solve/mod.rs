//! The whole-clip solver: the smoothest displacement of a motion that meets a list of constraints.
//!
//! It knows no anatomy. A [`Linkage`] says which bones can turn, a [`Constraint`] says what must hold in which frames,
//! and a [`Pass`] says which groups of bones move together. The displacement is in joint space, where a straight knee
//! is not singular, and is found by Gauss-Newton steps on banded equations, so the time is linear in the clip's length.
//! The motion itself is never smoothed.
//!
//! The cost is the size, speed and acceleration of the displacement, plus a Huber loss for each constraint: quadratic
//! in a small error and linear in a large one, so that a constraint that cannot be met pulls with a bounded force. Of
//! two that conflict, the one with the greater `weight * huber` in its [`Strength`] wins. Each step uses only the
//! [`active`] set: the equalities, and the inequalities that are at their bound or near it.

mod active;
mod columns;
mod constraint;
mod equations;
mod jacobian;
mod linkage;
mod pass;
mod row;
mod state;
mod terms;
#[cfg(test)]
mod tests;
mod view;

use std::ops::Range;

pub(crate) use constraint::{Constraint, Miss, Strength, Term};
pub(crate) use linkage::{Axes, Group, Linkage};
pub(crate) use pass::Pass;
pub(crate) use terms::{
    Aim, Angle, Balance, Carry, Floor, Graze, Limit, Locus, Look, Meet, Outside, Place, Rest, Stick, Turn,
};
pub(crate) use view::Shapes;

use active::ActiveSet;
use equations::Equations;
use row::Rows;
use state::State;

use crate::data::poses::WorldClip;
use crate::math::lanes::Real;
use crate::math::signal::{bridged, runs, widened};

/// A frame has converged once its last step is smaller than this, in radians or multiples of [`linkage::REACH`]. The
/// error that such a step leaves is about its square: under a millimetre.
const SETTLED: f32 = 0.05;
/// A step larger than this may make another point of a patch the lowest, so the frame's contacts are checked again.
const SWITCHING: f32 = 0.01;
/// A contact that is checked again and misses by more than this needs another step, in metres.
const NOTABLE_MISS: f32 = 0.002;
/// The most Gauss-Newton steps in one pass.
const MOST_STEPS: usize = 16;
/// A frame that has not settled keeps those within this time of it moving too, in seconds.
const UNSETTLING: f32 = 0.1;
/// A correction fades out within this time, in seconds.
const FADING: f32 = 0.6;
/// A limb is taken to approach an obstacle no faster than this, in m/s.
const FASTEST_APPROACH: f32 = 3.0;
/// Smoothness outweighs stiffness by the fourth power of the frame rate. Above this one, that needs double precision.
const MOST_SINGLE_RATE: f32 = 61.0;
/// Long takes are solved in overlapping windows of this many frames, which bounds the memory.
const WINDOW: usize = 480;
const OVERLAP: usize = 48;

/// Displaces the first bones of `poses`, those of the linkage, to meet the constraints as nearly as they can be met.
/// Returns how far each is missed.
pub(crate) fn solve(
    linkage: &Linkage,
    shapes: &Shapes,
    constraints: &[Constraint],
    passes: &[Pass],
    poses: &mut WorldClip,
) -> Vec<Miss> {
    let mut tracked: Vec<_> = constraints.iter().map(|constraint| (constraint, ActiveSet::new(constraint))).collect();
    let run = if poses.rate > MOST_SINGLE_RATE { run::<f64> } else { run::<f32> };
    let mut state = State::new(linkage, poses);
    run(&mut state, shapes, &mut tracked, passes);
    tracked.iter_mut().for_each(|(constraint, active)| active.confirm(constraint, shapes, &state));
    tracked.iter().map(|(constraint, active)| active.worst(constraint)).collect()
}

fn run<T: Real>(state: &mut State, shapes: &Shapes, tracked: &mut [(&Constraint, ActiveSet)], passes: &[Pass]) {
    let (frames, margin) = (state.poses.frames(), state.poses.frames_in(UNSETTLING));
    let mut equations = Equations::<T>::default();
    for pass in passes {
        let mut relevant: Vec<_> = tracked.iter_mut().filter(|(constraint, _)| pass.moves(constraint.owner)).collect();
        let mut spans = first_spans(state, shapes, &mut relevant, pass);
        for step in 0..MOST_STEPS {
            let mut sizes = vec![0f32; frames];
            for window in spans.iter().flat_map(windows) {
                equations.gather(state, shapes, pass, window, &mut relevant);
                equations.step(state, step, |frame, size| sizes[frame] = sizes[frame].max(size));
            }
            spans = bridged(
                unsettled(state, shapes, &mut relevant, &sizes).iter().map(|run| widened(run, margin, frames)),
                margin,
            );
            if spans.is_empty() {
                break;
            }
        }
    }
}

/// The frames that need another step, given the size of each one's last.
fn unsettled(
    state: &State,
    shapes: &Shapes,
    tracked: &mut [&mut (&Constraint, ActiveSet)],
    sizes: &[f32],
) -> Vec<Range<usize>> {
    let mut is_unsettled: Vec<bool> = sizes.iter().map(|&size| size > SETTLED).collect();
    for (constraint, active) in tracked.iter().filter(|(constraint, _)| constraint.precision > 1.0) {
        for frame in
            active.frames_with_misses(constraint).filter(|&frame| sizes[frame] * constraint.precision > SETTLED)
        {
            is_unsettled[frame] |= active.miss(constraint, frame) > 0.0;
        }
    }
    let doubtful: Vec<usize> =
        (0..sizes.len()).filter(|&frame| sizes[frame] > SWITCHING && !is_unsettled[frame]).collect();
    let mut rows = Rows::default();
    let can_switch = |term: &Term| matches!(term, Term::Floor(_) | Term::Rest(_));
    for (constraint, active) in tracked.iter_mut().filter(|(constraint, _)| can_switch(&constraint.term)) {
        let from = doubtful.partition_point(|&frame| frame < constraint.frames.start);
        for &frame in doubtful[from..].iter().take_while(|&&frame| frame < constraint.frames.end) {
            is_unsettled[frame] = is_unsettled[frame]
                || active.evaluate(constraint, shapes, state, frame, &mut rows)
                    && active.miss(constraint, frame) * constraint.fade_at(frame) > NOTABLE_MISS;
        }
    }
    runs(is_unsettled)
}

/// The frames to start with. What carries the body always has work to do, but a limb alone is mostly idle.
fn first_spans(
    state: &State,
    shapes: &Shapes,
    tracked: &mut [&mut (&Constraint, ActiveSet)],
    pass: &Pass,
) -> Vec<Range<usize>> {
    let frames = state.poses.frames();
    let mut is_needed = vec![false; frames];
    if pass.moves(Linkage::SHIFT) {
        pass.moving.iter().for_each(|(_, span)| is_needed[span.clone()].fill(true));
        return runs(is_needed);
    }
    let mut rows = Rows::default();
    // A limit is never violated until something else displaces its joint.
    for (constraint, active) in tracked.iter_mut().filter(|(constraint, _)| !matches!(constraint.term, Term::Limit(_)))
    {
        let strides_per_metre = state.poses.rate / FASTEST_APPROACH / constraint.stride as f32;
        for (_, span) in pass.moving.iter().filter(|(group, _)| *group == constraint.owner) {
            let mut frame = span.start.max(constraint.frames.start).next_multiple_of(constraint.stride);
            let end = span.end.min(constraint.frames.end);
            while frame < end {
                let mut slack = 0.0;
                if !is_needed[frame] {
                    let is_active = active.evaluate(constraint, shapes, state, frame, &mut rows);
                    is_needed[frame] = is_active && active.miss(constraint, frame) > 0.0;
                    slack = active.slack(constraint, state, frame);
                }
                let next = frame + (1 + (slack * strides_per_metre) as u32 as usize) * constraint.stride;
                active.assume_clear(constraint, state, frame + 1..next.min(end));
                frame = next;
            }
        }
    }
    bridged(runs(is_needed).iter().map(|run| widened(run, state.poses.frames_in(FADING), frames)), 0)
}

fn windows(span: &Range<usize>) -> impl Iterator<Item = Range<usize>> + use<> {
    let Range { start, end } = *span;
    (start..end.saturating_sub(OVERLAP).max(start + 1))
        .step_by(WINDOW - OVERLAP)
        .map(move |start| start..(start + WINDOW).min(end))
}
