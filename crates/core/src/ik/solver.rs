//! The one call that all methods share.

use std::sync::Arc;

use super::method::{Method, Settings};
use super::problem::Problem;
use super::search::Search;
use super::{Goal, Pose, check_finite, two_bone};
use crate::error::{Error, Result};
use crate::math::Rigid;

const DEFAULT_RESTARTS: usize = 40;

/// How a solve ended.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub struct Outcome {
    /// Whether every goal is met within the tolerance. If not, the pose is the nearest that was found.
    pub reached: bool,
    /// The greatest error left in a position, pole, locus or balance, in the skeleton's units.
    pub distance: f32,
    /// The greatest error left in an orientation, direction or aim, in radians.
    pub angle: f32,
    /// The steps taken, over all restarts.
    pub iterations: usize,
}

/// A [`Method`], its settings and its memory.
///
/// The first solve sizes the memory. Later ones allocate nothing, unless they have more joints or more goals. No result
/// depends on an earlier solve.
#[derive(Debug)]
pub struct Solver {
    settings: Settings,
    preferred: Option<Pose>,
    world: Vec<Rigid>,
    search: Search,
}

/// [`Method::Constrained`] with 40 restarts: the surest choice for any skeleton and goals.
impl Default for Solver {
    fn default() -> Self {
        Self::new(Method::Constrained).with_restarts(DEFAULT_RESTARTS)
    }
}

/// A clone has the same settings, and memory of its own.
impl Clone for Solver {
    fn clone(&self) -> Self {
        Self { settings: self.settings, preferred: self.preferred.clone(), ..Self::default() }
    }
}

impl Solver {
    /// One that does not restart, and so stays near the pose that it is given.
    pub fn new(method: Method) -> Self {
        Self { settings: Settings::new(method), preferred: None, world: Vec::new(), search: Search::default() }
    }

    /// [`Method::PseudoInverse`], which spends the freedom that the goals leave on coming near to a pose.
    pub fn preferring(pose: Pose) -> Self {
        Self { preferred: Some(pose), ..Self::new(Method::PseudoInverse) }
    }

    /// Sets how near is near enough. The default is 0.1% of the skeleton's length, and 0.001 radians.
    #[must_use]
    pub fn with_tolerance(mut self, distance: f32, angle: f32) -> Self {
        self.settings.distance = Some(distance);
        self.settings.angle = angle;
        self
    }

    /// Sets the most steps from one start: by default 500 for CCD, FABRIK and the transpose, and 100 for the others.
    /// A solve that misses starts twice more from a nudged pose, and then once for each restart.
    #[must_use]
    pub fn with_iterations(mut self, iterations: usize) -> Self {
        self.settings.iterations = iterations;
        self
    }

    /// Sets how often a solve that misses starts again from another pose. That finds goals which lie round the far
    /// side of a limit, at the price of a jump to get there. Motion that must stay smooth wants none.
    #[must_use]
    pub fn with_restarts(mut self, restarts: usize) -> Self {
        self.settings.restarts = restarts;
        self
    }

    /// Moves a pose to meet the goals, or as near to them as it can find. An error leaves the pose as it was.
    pub fn solve(&mut self, pose: &mut Pose, goals: &[Goal]) -> Result<Outcome> {
        self.check(pose, goals)?;
        let settings = &self.settings;
        let search = &mut self.search;
        self.world.resize(pose.states.len(), Rigid::identity());
        let heaviest = goals.iter().fold(f32::MIN_POSITIVE, |heaviest, goal| goal.weight.max(heaviest));
        let mut problem =
            Problem { skeleton: &pose.skeleton, goals, heaviest, states: &mut pose.states, world: &mut self.world };
        problem.place();
        let mut miss;
        if settings.method == Method::TwoBone {
            two_bone::solve(&mut problem)?;
            miss = problem.miss();
            search.iterations = 1;
        } else {
            search.reserve(&problem, settings.method);
            miss = problem.miss();
            search.iterations = 0;
            miss = search.run(&mut problem, settings, miss);
        }
        let reached = settings.accepts(&problem, miss);
        match &self.preferred {
            Some(preferred) if goals.is_empty() => problem.restore(&preferred.states),
            Some(preferred) if reached => miss = search.prefer(&mut problem, settings, &preferred.states, miss),
            _ => {}
        }
        Ok(Outcome { reached, distance: miss.distance, angle: miss.angle, iterations: search.iterations })
    }

    #[inline]
    fn check(&self, pose: &Pose, goals: &[Goal]) -> Result<()> {
        let tolerances = [self.settings.distance.unwrap_or(0.0), self.settings.angle];
        check_finite("a tolerance is negative, or", &tolerances.map(f32::sqrt))?;
        let is_alike = |other: &Pose| Arc::ptr_eq(&other.skeleton, &pose.skeleton) || other.skeleton == pose.skeleton;
        if !self.preferred.as_ref().is_none_or(is_alike) {
            return Err(Error::invalid("the preferred pose is of another skeleton"));
        }
        for (index, goal) in goals.iter().enumerate() {
            goal.check(&pose.skeleton).map_err(|error| error.at(format!("goal {index}")))?;
        }
        Ok(())
    }
}
