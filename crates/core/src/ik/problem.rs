//! One solve's pose and goals, as every method sees them.

use super::freedom::{Freedom, State};
use super::goal::Kind;
use super::locus::Locus;
use super::measure::Handle;
use super::{Goal, Skeleton};
use crate::math::{Rigid, Vec3};

/// An error of one radian counts as much as one of this share of the skeleton's length.
const ANGLE_ARM: f32 = 0.25;
/// A pole's error counts this much. A swivel meets no resistance, while a strong pole would hold a limb straight.
const POLE_SHARE: f32 = 0.25;

pub(super) struct Problem<'a> {
    pub skeleton: &'a Skeleton,
    pub goals: &'a [Goal<'a>],
    /// The greatest weight.
    pub heaviest: f32,
    pub states: &'a mut [State],
    /// Each joint in the world, as of the last [`place`](Self::place).
    pub world: &'a mut [Rigid],
}

/// How far a pose is from its goals.
#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Miss {
    /// The root of the weighted sum of squares, in lengths of the skeleton.
    pub total: f32,
    /// The greatest errors of each sort, unweighted.
    pub distance: f32,
    pub angle: f32,
}

impl<'a> Problem<'a> {
    /// The goals that are turned on.
    pub fn goals(&self) -> impl Iterator<Item = &'a Goal<'a>> + use<'a> {
        self.goals.iter().filter(|goal| goal.weight > 0.0)
    }

    #[inline]
    pub fn freedom(&self, joint: usize) -> &'a Freedom {
        &self.skeleton.links[joint].freedom
    }

    /// A joint's frame in the world, before its own motion.
    #[inline]
    pub fn base(&self, joint: usize) -> Rigid {
        let rest = self.skeleton.tree.rest()[joint];
        self.skeleton.tree.parents()[joint].map_or(rest, |parent| self.world[parent] * rest)
    }

    /// Forward kinematics.
    #[inline]
    pub fn place(&mut self) {
        for joint in 0..self.states.len() {
            self.world[joint] = self.freedom(joint).moved(self.base(joint), &self.states[joint]);
        }
    }

    pub fn restore(&mut self, states: &[State]) {
        self.states.copy_from_slice(states);
        self.place();
    }

    #[inline]
    pub fn error(&self, goal: &Goal) -> Vec3 {
        goal.error(self.skeleton, self.world, |_| {})
    }

    /// The factor that makes a goal's error comparable with the others, whatever the units.
    #[inline]
    pub fn scale(&self, goal: &Goal) -> f32 {
        let unit = match goal.kind {
            Kind::Pole(..) => POLE_SHARE / self.skeleton.length(),
            _ if goal.is_angular() => ANGLE_ARM,
            _ => self.skeleton.length().recip(),
        };
        (goal.weight / self.heaviest).sqrt() * unit
    }

    #[inline]
    pub fn miss(&self) -> Miss {
        let mut miss = Miss::default();
        for goal in self.goals() {
            let size = self.error(goal).norm();
            miss.total += (size * self.scale(goal)).powi(2);
            match goal.kind {
                Kind::Orientation(..) => miss.angle = miss.angle.max(size),
                _ if goal.is_angular() => miss.angle = miss.angle.max(2.0 * (size / 2.0).min(1.0).asin()),
                _ => miss.distance = miss.distance.max(size),
            }
        }
        Miss { total: miss.total.sqrt(), ..miss }
    }

    /// The handles of all goals, weighted so that points and directions compare.
    pub fn handles(&self, handles: &mut Vec<Handle>) {
        handles.clear();
        for goal in self.goals() {
            let weight = (self.scale(goal) * self.skeleton.length()).powi(2);
            let hold = |handle: Handle| handles.push(Handle { weight: handle.weight * weight, ..handle });
            goal.handles(self.skeleton, self.world, self.error(goal), hold);
        }
    }

    /// Whether a joint's motion can bear on a goal.
    pub fn bears_on(&self, joint: usize, goal: &Goal) -> bool {
        let carries = |other: usize| self.skeleton.tree.lineage(other).find(|&above| above <= joint) == Some(joint);
        match goal.kind {
            Kind::Balance(_) => (joint..self.states.len()).any(|at| self.skeleton.links[at].mass > 0.0 && carries(at)),
            _ => goal.joints().iter().any(|&named| carries(named)),
        }
    }

    /// Whether some position lies farther away than its chain is long.
    pub fn is_out_of_reach(&self) -> bool {
        self.goals().any(|goal| {
            let Kind::On(end, Locus::Point(target)) = goal.kind else { return false };
            let mut reach = 0.0;
            let mut from = self.world[end].translation;
            for joint in self.skeleton.movers(end) {
                reach += (from - self.world[joint].translation).norm() + self.freedom(joint).travel();
                from = self.base(joint).translation;
            }
            (target - from).norm() > reach
        })
    }
}
