//! What the iterative methods share: keeping the best pose, knowing when to stop, and getting out of a dead end.

use super::ccd;
use super::fabrik::Fabrik;
use super::freedom::State;
use super::jacobian::Jacobian;
use super::measure::Handle;
use super::method::{Method, Settings};
use super::problem::{Miss, Problem};
use crate::math::best_by;

/// An iteration makes progress if it takes this share off the miss, or off a tenth of the skeleton's length if that is
/// less. A descent ends after this many in a row that make none.
const PROGRESS: f32 = 1e-3;
const PATIENCE: usize = 6;
/// The share of the miss that counts as progress in the methods that take many small steps.
const SLOW_PROGRESS: f32 = 5e-5;
/// The damping at the first step, for each unit of the miss. It vanishes with the miss, so the last steps are exact.
const DAMPING: f32 = 0.1;
/// How far joints are shaken out of a singular pose, and at the first restart, as shares of a whole turn.
const NUDGE: f32 = 0.01;
const FIRST_SHAKE: f32 = 0.1;
/// A pose that misses too is only worth a nudge or a jump if it is nearer by this share of the skeleton's length.
const WORTH_A_NUDGE: f32 = 1e-5;
const WORTH_A_JUMP: f32 = 5e-3;
/// For a goal beyond its chain's length, restarts can only find a better side of some limit, which takes few.
const RESTARTS_OUT_OF_REACH: usize = 3;
/// The way to a preferred pose ends when a step is below this share, or gains less than this, in radians.
const LEAST_SHARE: f32 = 0.02;
const LEAST_GAIN: f32 = 1e-4;

/// The memory of the iterative methods.
#[derive(Debug, Default)]
pub(super) struct Search {
    jacobian: Jacobian,
    fabrik: Fabrik,
    handles: Vec<Handle>,
    /// The best pose of this descent, and of all so far.
    best: Vec<State>,
    kept: Vec<State>,
    pub iterations: usize,
}

impl Search {
    /// Leaves the problem in the best pose found.
    pub fn run(&mut self, problem: &mut Problem, settings: &Settings, start: Miss) -> Miss {
        let mut miss = self.descend(problem, settings, start);
        if settings.accepts(problem, miss) {
            return miss;
        }
        // A straight chain with its goal in line has no slope to follow, so it is first nudged, each way.
        let is_far = problem.is_out_of_reach();
        let has_moved = miss.total < start.total - WORTH_A_JUMP;
        let restarts = if is_far { settings.restarts.min(RESTARTS_OUT_OF_REACH) } else { settings.restarts };
        let nudges = if is_far && has_moved { 0 } else { 2 };
        let mut random = fastrand::Rng::with_seed(0);
        for (index, attempt) in std::iter::repeat_n(0, nudges).chain(1..=restarts).enumerate() {
            self.kept.copy_from_slice(problem.states);
            if attempt == 0 {
                random.seed(0);
            }
            let is_mirrored = attempt == 0 && index == 1;
            shake(problem, attempt, || if is_mirrored { 1.0 - random.f32() } else { random.f32() });
            let other = self.descend(problem, settings, problem.miss());
            if settings.accepts(problem, other) {
                return other;
            } else if other.total < miss.total - if attempt == 0 { WORTH_A_NUDGE } else { WORTH_A_JUMP } {
                miss = other;
            } else {
                problem.restore(&self.kept);
            }
        }
        miss
    }

    /// Sizes every buffer, so that whichever way a later solve goes, it allocates nothing.
    pub fn reserve(&mut self, problem: &Problem, method: Method) {
        let joints = problem.states.len();
        self.best.resize(joints, State::default());
        self.kept.resize(joints, State::default());
        if method.sweeps() {
            let handles = problem.goals.len() * joints.max(3);
            self.handles.clear();
            self.handles.reserve(handles);
            self.fabrik.reserve(joints, handles);
        } else {
            self.jacobian.reserve(problem);
        }
    }

    /// Iterates until the goals are met or no nearer, and leaves the problem in the best pose on the way.
    fn descend(&mut self, problem: &mut Problem, settings: &Settings, mut best: Miss) -> Miss {
        self.best.copy_from_slice(problem.states);
        // Caution grows with each step that fails, and shrinks with each that does not.
        let mut caution = 1.0;
        let mut idle = 0;
        for _ in 0..settings.iterations {
            if idle == PATIENCE || settings.accepts(problem, best) {
                break;
            }
            self.step(problem, settings.method, best, caution, idle);
            let miss = problem.miss();
            let progress = if settings.method.is_first_order() { SLOW_PROGRESS } else { PROGRESS };
            idle = if best.total - miss.total > progress * best.total.min(0.1) { 0 } else { idle + 1 };
            if miss.total < best.total || settings.accepts(problem, miss) {
                self.best.copy_from_slice(problem.states);
                best = miss;
                caution = (caution / 2.0).max(1e-3);
            } else {
                problem.restore(&self.best);
                caution = (caution * 5.0).max(if idle > 1 { 5.0 } else { 0.0 });
            }
        }

        best
    }

    fn step(&mut self, problem: &mut Problem, method: Method, miss: Miss, caution: f32, idle: usize) {
        self.iterations += 1;
        match method {
            Method::Fabrik if idle == 0 => return self.fabrik.sweep(problem, &mut self.handles),
            // Limits can lock FABRIK's two passes against each other.
            Method::Ccd | Method::Fabrik => return ccd::sweep(problem, &mut self.handles),
            _ => self.jacobian.linearise(problem),
        }
        let damping = DAMPING * caution * miss.total;
        let share = caution.recip().min(1.0);
        match method {
            Method::JacobianTranspose => self.jacobian.transpose(share),
            Method::PseudoInverse => self.jacobian.least_squares(0.0, share),
            Method::DampedLeastSquares => self.jacobian.least_squares(damping, 1.0),
            _ => self.jacobian.bounded(damping),
        }
        self.jacobian.apply(problem);
    }

    /// From a pose that meets the goals, moves as near to a preferred one as they allow.
    pub fn prefer(&mut self, problem: &mut Problem, settings: &Settings, preferred: &[State], mut miss: Miss) -> Miss {
        let mut share = 1.0;
        let mut distance = distance_to(problem, preferred);
        for _ in 0..settings.iterations {
            self.kept.copy_from_slice(problem.states);
            self.iterations += 1;
            self.jacobian.linearise(problem);
            self.jacobian.null_space(problem, preferred, share);
            self.jacobian.apply(problem);
            let other = self.descend(problem, settings, problem.miss());
            let gain = distance - distance_to(problem, preferred);
            if gain > LEAST_GAIN && settings.accepts(problem, other) {
                miss = other;
                distance -= gain;
                continue;
            }
            problem.restore(&self.kept);
            share /= 3.0;
            if share < LEAST_SHARE {
                break;
            }
        }
        miss
    }
}

/// Moves the joints at random, farther with each attempt. Most attempts leave alone all but the worst goal's joints.
fn shake(problem: &mut Problem, attempt: usize, mut random: impl FnMut() -> f32) {
    let amount = if attempt == 0 { NUDGE } else { (FIRST_SHAKE * attempt as f32).min(1.0) };
    let worst = best_by(problem.goals(), |goal| problem.error(goal).norm() * problem.scale(goal));
    let worst = worst.filter(|_| !attempt.is_multiple_of(4));
    for joint in 0..problem.states.len() {
        let bears_on = |goal| problem.bears_on(joint, goal);
        if worst.map_or_else(|| problem.goals().any(bears_on), bears_on) {
            let state = &problem.states[joint];
            let length = problem.skeleton.length();
            problem.states[joint] = problem.freedom(joint).shaken(state, amount, length, &mut random);
        }
    }
    problem.place();
}

/// The root of the sum of each joint's squared distance from a pose, in radians or lengths of the skeleton.
fn distance_to(problem: &Problem, other: &[State]) -> f32 {
    let squares = problem.states.iter().zip(other).enumerate().map(|(joint, (state, other))| {
        let freedom = problem.freedom(joint);
        let unit = if freedom.slides() { problem.skeleton.length() } else { 1.0 };
        freedom.difference(state, other).iter().map(|step| (step / unit).powi(2)).sum::<f32>()
    });
    squares.sum::<f32>().sqrt()
}
