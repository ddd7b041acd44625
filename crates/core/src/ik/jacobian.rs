//! The methods that step along the goals' derivative: transpose, pseudo-inverse, damped and bounded least squares.
//!
//! There are three rows for each goal and a column for each way in which a joint can move. Systems are solved among
//! the rows, which are usually far fewer. Slides are measured in lengths of the skeleton, so units do not matter.

use super::freedom::{Interval, State};
use super::problem::Problem;
use crate::math::Vec3;
use crate::math::banded::Banded;
use crate::math::lanes::{LANES, Lanes, vectorised};

/// No joint moves farther in one step, in radians or lengths of the skeleton: the derivative holds no farther.
const LONGEST_STEP: f32 = 0.8;
/// A joint with less room than this is at its limit, in the same units.
const AT_LIMIT: f32 = 1e-4;
/// The damping that stands for none. Singular values well below its root count as zero.
const LEAST_DAMPING: f64 = 1e-8;
/// The set of joints that stop at a limit is revised this many times in a step, at most.
const BOUND_ROUNDS: usize = 6;

#[derive(Debug, Clone, Copy)]
struct Column {
    /// The axis of the motion in the joint's rest frame, and in the world.
    axis: Vec3,
    world_axis: Vec3,
    room: Interval,
    step: f32,
    /// Whether `step` is given, and not to be solved for.
    is_held: bool,
}

#[derive(Debug, Default)]
pub(super) struct Jacobian {
    columns: Vec<Column>,
    /// For each joint, its first column.
    firsts: Vec<usize>,
    /// Column by column, one for each goal.
    entries: Vec<Vec3>,
    errors: Vec<Vec3>,
    system: Banded<f64>,
    solution: Vec<f64>,
    /// One column, by the panels of the system in which it is not zero.
    panels: Vec<(usize, Lanes<f64>)>,
}

#[inline]
fn dot(entries: &[Vec3], values: &[f64]) -> f32 {
    let product = |(entry, [x, y, z]): (&Vec3, &[f64; 3])| {
        f64::from(entry.x) * x + f64::from(entry.y) * y + f64::from(entry.z) * z
    };
    entries.iter().zip(values.as_chunks().0).map(product).sum::<f64>() as f32
}

#[inline]
fn add(values: &mut [f64], entries: &[Vec3], factor: f32) {
    for (values, entry) in values.as_chunks_mut::<3>().0.iter_mut().zip(entries) {
        (0..3).for_each(|axis| values[axis] += f64::from(entry[axis] * factor));
    }
}

impl Jacobian {
    /// Sizes every buffer, so that no step allocates.
    pub fn reserve(&mut self, problem: &Problem) {
        let mut columns = 0;
        self.firsts.clear();
        for link in &problem.skeleton.links {
            self.firsts.push(columns);
            columns += link.freedom.degrees();
        }
        let room = Interval { least: 0.0, most: 0.0 };
        let unset = Column { axis: Vec3::zeros(), world_axis: Vec3::zeros(), room, step: 0.0, is_held: false };
        let goals = problem.goals.len();
        self.columns.resize(columns, unset);
        self.entries.resize(columns * goals, Vec3::zeros());
        self.errors.resize(goals, Vec3::zeros());
        self.solution.resize(3 * goals, 0.0);
        self.panels.resize(goals, Default::default());
        self.system.reset(3 * goals, |_| 3 * goals);
    }

    /// Finds the errors and their derivative at the present pose.
    pub fn linearise(&mut self, problem: &Problem) {
        let length = problem.skeleton.length();
        let goals = self.errors.len();
        for (joint, state) in problem.states.iter().enumerate() {
            let freedom = problem.freedom(joint);
            let base = problem.world[joint].rotation * state.turn.inverse();
            let unit = if freedom.slides() { length } else { 1.0 };
            let columns = &mut self.columns[self.firsts[joint]..][..freedom.degrees()];
            for (column, way) in columns.iter_mut().zip(freedom.ways(state)) {
                let room = Interval { least: way.room.least / unit, most: way.room.most / unit };
                *column =
                    Column { axis: way.axis, world_axis: base * way.axis * unit, room, step: 0.0, is_held: false };
            }
        }
        self.entries.fill(Vec3::zeros());
        for (row, goal) in problem.goals.iter().enumerate() {
            let scale = problem.scale(goal);
            self.errors[row] = scale
                * goal.error(problem.skeleton, problem.world, |pull| {
                    for joint in problem.skeleton.movers(pull.joint) {
                        let lever = problem.world[pull.joint].translation - problem.world[joint].translation;
                        let freedom = problem.freedom(joint);

                        for column in self.firsts[joint]..self.firsts[joint] + freedom.degrees() {
                            let axis = self.columns[column].world_axis * scale;
                            let (shift, turn) =
                                if freedom.slides() { (axis, Vec3::zeros()) } else { (axis.cross(&lever), axis) };
                            self.entries[column * goals + row] += pull.effect(shift, turn);
                        }
                    }
                });
        }
    }

    /// The steepest descent, as far as the linear model says is best, times `share`.
    pub fn transpose(&mut self, share: f32) {
        self.hold_at_limits();
        self.solution.fill(0.0);
        let mut slope = 0.0;
        for (column, entries) in self.columns.iter_mut().zip(self.entries.chunks_exact(self.errors.len())) {
            column.step = if column.is_held { 0.0 } else { descent(entries, &self.errors) };
            slope += column.step * column.step;
            add(&mut self.solution, entries, column.step);
        }
        let curvature: f64 = self.solution.iter().map(|value| value * value).sum();
        let length = (f64::from(slope) / curvature.max(1e-30)) as f32;
        self.columns.iter_mut().for_each(|column| column.step *= length);
        self.shorten(share);
    }

    /// The least-squares step, damped, times `share`. Joints that push against a limit stay out of it.
    pub fn least_squares(&mut self, damping: f32, share: f32) {
        self.hold_at_limits();
        self.solve_free(damping);
        self.shorten(share);
    }

    /// The damped least-squares step among all those that stay within the limits, by an active set.
    pub fn bounded(&mut self, damping: f32) {
        self.hold_at_limits();
        for _ in 0..BOUND_ROUNDS {
            self.solve_free(damping);
            let mut is_settled = true;
            for (column, entries) in self.columns.iter_mut().zip(self.entries.chunks_exact(self.errors.len())) {
                // For a held joint this is the multiplier's test: it is let go if it would move back inside.
                let wanted = dot(entries, &self.solution);
                let step = column.room.clamp(wanted).clamp(-LONGEST_STEP, LONGEST_STEP);
                is_settled &= column.is_held == (step != wanted);
                column.is_held = step != wanted;
                column.step = if step == wanted { 0.0 } else { step };
            }
            if is_settled {
                break;
            }
        }
        for (column, entries) in self.columns.iter_mut().zip(self.entries.chunks_exact(self.errors.len())) {
            column.step = column.room.clamp(dot(entries, &self.solution)).clamp(-LONGEST_STEP, LONGEST_STEP);
        }
    }

    /// The part of the way to a preferred pose that leaves the goals as they are, times `share`.
    pub fn null_space(&mut self, problem: &Problem, preferred: &[State], share: f32) {
        for (joint, (state, preferred)) in problem.states.iter().zip(preferred).enumerate() {
            let columns = &mut self.columns[self.firsts[joint]..][..problem.freedom(joint).degrees()];
            for (column, step) in columns.iter_mut().zip(problem.freedom(joint).difference(state, preferred)) {
                column.step = step / column.world_axis.norm();
            }
        }
        self.solve_free(0.0);
        self.shorten(share);
    }

    /// Takes the step.
    pub fn apply(&self, problem: &mut Problem) {
        for joint in 0..problem.states.len() {
            let freedom = problem.freedom(joint);
            let columns = &self.columns[self.firsts[joint]..][..freedom.degrees()];
            if columns.iter().any(|column| column.step != 0.0) && columns.iter().all(|column| column.step.is_finite()) {
                let unit = if freedom.slides() { problem.skeleton.length() } else { 1.0 };
                let ways = columns.iter().map(|column| (column.axis, column.step * unit));
                problem.states[joint] = freedom.stepped(&problem.states[joint], ways);
            }
        }
        problem.place();
    }

    fn hold_at_limits(&mut self) {
        for (column, entries) in self.columns.iter_mut().zip(self.entries.chunks_exact(self.errors.len())) {
            let room = if descent(entries, &self.errors) > 0.0 { column.room.most } else { -column.room.least };
            column.is_held = room < AT_LIMIT;
        }
    }

    /// Adds to the free columns' steps the least that undoes what all the steps leave of the errors.
    fn solve_free(&mut self, damping: f32) {
        let rows = self.solution.len();
        self.solution.fill(0.0);
        add(&mut self.solution, &self.errors, 1.0);
        self.system.reset(rows, |_| rows);
        vectorised!(simd => {
            for (column, entries) in self.columns.iter().zip(self.entries.chunks_exact(self.errors.len())) {
                if column.step != 0.0 {
                    add(&mut self.solution, entries, -column.step);
                }
                if !column.is_held {
                    spread(entries, &mut self.panels);
                    self.system.add_equation(simd, self.panels.iter().map(|(panel, entries)| (*panel, entries)), 0.0, 1.0);
                }
            }
        });
        for (row, &value) in self.solution.iter().enumerate() {
            *self.system.entry(row, row) += f64::from(damping) + LEAST_DAMPING;
            *self.system.value(row) = value;
        }
        let is_solved = self.system.solve();
        for (row, value) in self.solution.iter_mut().enumerate() {
            *value = if is_solved { *self.system.value(row) } else { 0.0 };
        }
        for (column, entries) in self.columns.iter_mut().zip(self.entries.chunks_exact(self.errors.len())) {
            column.step += if column.is_held { 0.0 } else { dot(entries, &self.solution) };
        }
    }

    fn shorten(&mut self, share: f32) {
        let longest = self.columns.iter().fold(LONGEST_STEP, |longest, column| longest.max(column.step.abs()));
        self.columns.iter_mut().for_each(|column| column.step *= share * LONGEST_STEP / longest);
    }
}

/// Lays a column out by panels. On a tree most joints bear on few goals, so most panels are left out.
#[inline]
fn spread(entries: &[Vec3], panels: &mut Vec<(usize, Lanes<f64>)>) {
    panels.clear();
    for (goal, entry) in entries.iter().enumerate().filter(|(_, entry)| entry.norm_squared() > 0.0) {
        for (row, value) in (3 * goal..).zip([entry.x, entry.y, entry.z]) {
            if panels.last().is_none_or(|&(panel, _)| panel != row / LANES) {
                panels.push((row / LANES, Lanes::default()));
            }
            let last = panels.len() - 1;
            panels[last].1.0[row % LANES] = f64::from(value);
        }
    }
}

/// How fast half the squared error falls along a column.
fn descent(entries: &[Vec3], errors: &[Vec3]) -> f32 {
    entries.iter().zip(errors).map(|(entry, error)| entry.dot(error)).sum()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::ik::tests::{every_goal, tangle};
    use crate::math::Rigid;

    #[test]
    fn every_goal_and_joint_agrees_with_finite_differences() {
        const STEP: f32 = 2e-3;
        let mut rng = fastrand::Rng::with_seed(1);
        let mut compared = 0;
        let mut on_creases = 0;
        for _ in 0..40 {
            let pose = tangle(&mut rng);
            for goal in every_goal(&mut rng, pose.states.len()) {
                let mut states = pose.states.clone();
                let mut world = vec![Rigid::identity(); pose.states.len()];
                let skeleton = pose.skeleton();
                let goals = &[goal];
                let mut problem = Problem { skeleton, goals, heaviest: 1.0, states: &mut states, world: &mut world };
                let mut jacobian = Jacobian::default();
                problem.place();
                jacobian.reserve(&problem);
                jacobian.linearise(&problem);
                for index in 0..jacobian.columns.len() {
                    let room = jacobian.columns[index].room;
                    if room.most.min(-room.least) < 2.0 * STEP {
                        continue;
                    }
                    let [behind, here, ahead] = [-STEP, 0.0, STEP].map(|step| {
                        problem.restore(&pose.states);
                        jacobian.columns[index].step = step;
                        jacobian.apply(&mut problem);
                        jacobian.columns[index].step = 0.0;
                        problem.error(&goal) * problem.scale(&goal)
                    });
                    // Where the nearest face of a locus changes there is no derivative.
                    if (behind + ahead - here * 2.0).norm() > 0.02 * STEP {
                        on_creases += 1;
                        continue;
                    }
                    let expected = (behind - ahead) / (2.0 * STEP);
                    let found = jacobian.entries[index];
                    assert!(
                        (expected - found).norm() < 0.011 * expected.norm().max(0.2),
                        "{goal:?}: {expected} {found}"
                    );
                    compared += usize::from(expected.norm() > 0.01);
                }
            }
        }
        assert!(compared > 1500 && on_creases * 50 < compared, "{compared} compared, {on_creases} on a crease");
    }
}
