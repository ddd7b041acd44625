//! The two-bone method: a [`TwoBoneChain`] within the limits of a skeleton's joints.

use std::f32::consts::{PI, TAU};

use super::check_finite;
use super::fit::Fit;
use super::freedom::{Freedom, State};
use super::goal::Kind;
use super::locus::Locus;
use super::problem::Problem;
use crate::error::{Error, Result};
use crate::math::rotation::{about, angle_about, arc, distance, perpendicular};
use crate::math::two_bone::{NO_LENGTH, TwoBoneChain, corner};
use crate::math::{Quat, UP, Vec3, reject};

/// A hinge within this of straight or of folded is on neither side, and opens forwards, in radians.
const FLAT: f32 = 2e-5;
/// Where the root's limits forbid the shortest turn, this many swivels are tried, to each side by turns.
const SWIVELS: usize = 128;

/// Both ways in which two bones can reach for a target.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub struct TwoBone {
    /// Where the middle joint is: bent towards the pole, and away from it.
    pub middles: [[f32; 3]; 2],
    /// Where the end is: on the target, or as near as it gets.
    pub end: [f32; 3],
    /// Whether the target is neither too far nor too near.
    pub reached: bool,
}

/// The bare geometry of [`Method::TwoBone`](super::Method::TwoBone), for callers with no [`Skeleton`](super::Skeleton):
/// two bones of these lengths reach from `root` for `target`, in the plane through `pole`.
pub fn two_bone(root: [f32; 3], [upper, lower]: [f32; 2], target: [f32; 3], pole: [f32; 3]) -> Result<TwoBone> {
    check_finite("a point", [root, target, pole].as_flattened())?;
    check_finite("a length is negative, or", &[upper.sqrt(), lower.sqrt(), upper, lower])?;
    let root = Vec3::from(root);
    let tiny = NO_LENGTH * (upper + lower);
    let (span, pole) = (Vec3::from(target) - root, Vec3::from(pole) - root);
    let line = span.try_normalize(tiny).unwrap_or_else(|| perpendicular(pole.try_normalize(tiny).unwrap_or(UP)));
    let side = reject(pole, line).try_normalize(tiny.max(NO_LENGTH * pole.norm()));
    let side = side.unwrap_or_else(|| perpendicular(line));

    let reach = span.norm().max((upper - lower).abs()).min(upper + lower);
    // With the end on the root, the bones fold towards the pole.
    let (cos, sin) = if reach > tiny { corner(upper, reach, lower * lower) } else { (0.0, 1.0) };
    let middles = [sin, -sin].map(|sin| (root + (line * cos + side * sin) * upper).into());
    Ok(TwoBone { middles, end: (root + line * reach).into(), reached: (reach - span.norm()).abs() <= tiny })
}

/// The goals, and the joints that they move.
struct LimbGoals {
    joints: [usize; 3],
    target: Vec3,
    pole: Option<Vec3>,
    orientation: Option<Quat>,
}

impl LimbGoals {
    #[inline]
    fn new(problem: &Problem) -> Option<Self> {
        let (end, target) = problem.goals().find_map(|goal| match goal.kind {
            Kind::On(end, Locus::Point(target)) => Some((end, target)),
            _ => None,
        })?;
        let mut above = problem.skeleton.movers(problem.skeleton.parent(end)?);
        let (middle, root) = (above.next()?, above.next()?);
        let mut limb = Self { joints: [root, middle, end], target, pole: None, orientation: None };
        for goal in problem.goals() {
            match goal.kind {
                Kind::Pole(joints, pole) if joints == limb.joints => limb.pole = Some(pole),
                Kind::Orientation(joint, turn) if joint == end => limb.orientation = Some(turn),
                _ => {}
            }
        }
        let used = 1 + usize::from(limb.pole.is_some()) + usize::from(limb.orientation.is_some());
        let bends = matches!(problem.freedom(middle), Freedom::Revolute(..) | Freedom::Spherical { .. });
        (used == problem.goals().count() && bends && !problem.freedom(root).slides()).then_some(limb)
    }
}

/// A limb as it is, in the world and from its root.
struct Triangle {
    upper: Vec3,
    lower: Vec3,
    target: Vec3,
    pole: Option<Vec3>,
    tiny: f32,
}

pub(super) fn solve(problem: &mut Problem) -> Result<()> {
    let Some(limb) = LimbGoals::new(problem) else {
        let cause = "the two-bone method needs one position, on a joint below a revolute or spherical joint and another \
                     that turns; it can add that limb's pole and that joint's orientation";
        return Err(Error::invalid(cause).with_help("use `Solver::default()` for anything else"));
    };
    let [root, middle, end] = limb.joints;
    let [origin, knee, tip] = limb.joints.map(|joint| problem.world[joint].translation);
    let upper = knee - origin;
    let lower = tip - knee;
    let target = limb.target - origin;
    let tiny = NO_LENGTH * (upper.norm() + lower.norm());
    let triangle = Triangle { upper, lower, target, pole: limb.pole.map(|pole| pole - origin), tiny };
    let base = |joint: usize| problem.world[joint].rotation * problem.states[joint].turn.inverse();
    let root_base = base(root);
    let middle_base = base(middle);
    let freedom = problem.freedom(middle);
    let state = problem.states[middle];

    let hinge = if let Freedom::Revolute(axis, _) = freedom { middle_base * axis } else { triangle.hinge() };
    let mut best: Option<(f32, [State; 2])> = None;
    for bend in triangle.bends(hinge) {
        let bent = match *freedom {
            Freedom::Revolute(_, range) => {
                freedom.state([range.nearest_angle(state.values[0] + bend, state.values[0]), 0.0, 0.0])
            }
            _ => freedom.nearest(about(middle_base.inverse() * hinge, bend) * state.turn, &state),
        };
        let reach = upper + middle_base * bent.turn * problem.world[middle].rotation.inverse() * lower;
        let (turned, miss) = triangle.pointed(reach, problem.freedom(root), root_base, &problem.states[root]);
        if best.is_none_or(|(least, _)| miss < least - tiny) {
            best = Some((miss, [turned, bent]));
        }
        if miss <= 10.0 * tiny {
            break;
        }
    }
    if let Some((_, states)) = best {
        [problem.states[root], problem.states[middle]] = states;
    }
    problem.place();
    if let Some(orientation) = limb.orientation {
        let turn = problem.base(end).rotation.inverse() * orientation;
        problem.states[end] = problem.freedom(end).nearest(turn, &problem.states[end]);
        problem.place();
    }
    Ok(())
}

impl Triangle {
    /// The axis for a ball to bend about: that of its present bend, or else one that suits the pole or the target.
    fn hinge(&self) -> Vec3 {
        let others = [self.lower, self.pole.map_or(self.target, |pole| -pole)];
        let normal = |other: &Vec3| self.upper.cross(other).try_normalize(10.0 * self.tiny * other.norm());
        others.iter().find_map(normal).unwrap_or_else(|| perpendicular(self.upper))
    }

    /// The two turns about a hinge that make the limb as long as the target is far, the smaller first.
    #[inline]
    fn bends(&self, hinge: Vec3) -> [f32; 2] {
        let chain = TwoBoneChain { upper: self.upper, lower: self.lower, hinge };
        let Some(wanted) = chain.flexion_at(self.target.norm()) else { return [0.0; 2] };
        let present = chain.flexion();
        let side = if (FLAT - PI..-FLAT).contains(&present) { -1.0 } else { 1.0 };
        [wanted * side - present, -wanted * side - present]
    }

    /// The state of the root that points a bent limb at the target, and how far end and pole then miss.
    #[inline]
    fn pointed(&self, reach: Vec3, freedom: &Freedom, base: Quat, state: &State) -> (State, f32) {
        let to_world = |turned: &State| base * turned.turn * (base * state.turn).inverse();
        let line = self.target.try_normalize(self.tiny).filter(|_| reach.norm() > self.tiny);
        let Some(line) = line else { return (*state, (reach - self.target).norm()) };
        let side = self.pole.and_then(|pole| reject(pole, line).try_normalize(self.tiny));
        let mut turned = *state;
        if let Freedom::Spherical { .. } = freedom {
            let mut turn = arc(reach, line);
            if let Some(side) = side.filter(|_| reject(turn * self.upper, line).norm() > 10.0 * self.tiny) {
                turn = about(line, angle_about(line, turn * self.upper, side)) * turn;
            }
            turned = swivelled(freedom, base.inverse() * line, base.inverse() * turn * base * state.turn, state);
        } else {
            // One round is exact for a hinge; a universal joint's two axes take turns.
            for _ in 0..if freedom.degrees() == 1 { 1 } else { SWIVELS } {
                let mut fit = Fit::default();
                fit.add(to_world(&turned) * reach, self.target, true, 1.0);
                let before = turned;
                turned = fit.best_state(freedom, base, &before);
                if distance(turned.turn, before.turn) < NO_LENGTH {
                    break;
                }
            }
        }
        let turn = to_world(&turned);
        // The pole only decides between solutions that both reach.
        let wrong_side = side.is_some_and(|side| (turn * self.upper).dot(&side) < -self.tiny);
        (turned, (turn * reach - self.target).norm() + if wrong_side { 20.0 * self.tiny } else { 0.0 })
    }
}

/// The legal state of a ball that is `turn` after the least swivel about a line, or else the nearest to any swivel.
#[inline]
fn swivelled(freedom: &Freedom, line: Vec3, turn: Quat, state: &State) -> State {
    if freedom.is_free_ball() {
        return freedom.nearest(turn, state);
    }
    let attempt = |swivel: f32| {
        let wanted = about(line, swivel) * turn;
        let legal = freedom.nearest(wanted, state);
        (distance(legal.turn, wanted), swivel, legal)
    };
    let step = TAU / SWIVELS as f32;
    let mut best = attempt(0.0);
    for swivel in (1..).map(|index| index as f32 * step).take_while(|swivel| *swivel <= PI).flat_map(|at| [at, -at]) {
        if best.0 < NO_LENGTH {
            break;
        }
        best = std::cmp::min_by(best, attempt(swivel), |a, b| a.0.total_cmp(&b.0));
    }
    // Back to where the limit is just met, so that a moving target gives a smooth swivel.
    if best.0 < NO_LENGTH && best.1 != 0.0 {
        for halvings in 1..=10 {
            let nearer = attempt(best.1 - (step / (1 << halvings) as f32).copysign(best.1));
            best = if nearer.0 < NO_LENGTH { nearer } else { best };
        }
    }
    best.2
}
