//! The motion of one joint that best brings what it carries to where that is wanted.

use super::freedom::{Freedom, State};
use crate::math::rotation::{about, normalized};
use crate::math::{Mat3, Quat, Vec3, atan2};

/// A ball is turned about its best axis this many times, if it has more than one arm to bring round.
const BALL_ROUNDS: usize = 3;
/// Arms whose sine about an axis is below the root of this give no angle to turn by.
const IN_LINE: f32 = 1e-6;

/// Weighted pairs of arms from a pivot, in the world, summed up.
#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Fit {
    /// The sum of each wanted arm times the transpose of the present one.
    products: Mat3,
    arms: usize,
    shift: Vec3,
    point_weight: f32,
}

impl Fit {
    #[inline]
    pub fn add(&mut self, have: Vec3, want: Vec3, is_point: bool, weight: f32) {
        self.products += Mat3::from_columns(&[have.x, have.y, have.z].map(|part| want * (part * weight)));
        self.arms += 1;
        if is_point {
            self.shift += (want - have) * weight;
            self.point_weight += weight;
        }
    }

    pub fn is_empty(&self) -> bool {
        self.arms == 0
    }

    #[inline]
    fn size(&self) -> f32 {
        self.products.as_slice().iter().map(|product| product.abs()).sum()
    }

    /// The sum of each present arm crossed with the wanted one.
    #[inline]
    fn torque(&self) -> Vec3 {
        let m = &self.products;
        Vec3::new(m.m32 - m.m23, m.m13 - m.m31, m.m21 - m.m12)
    }

    #[inline]
    fn cosine_about(&self, axis: Vec3) -> f32 {
        self.products.trace() - axis.dot(&(self.products * axis))
    }

    fn angle_about(&self, axis: Vec3) -> f32 {
        let sine = self.torque().dot(&axis);
        let cosine = self.cosine_about(axis);
        if sine.abs().max(cosine.abs()) > IN_LINE * self.size() { atan2(sine, cosine) } else { 0.0 }
    }

    fn turn_arms(&mut self, turn: Quat) {
        self.products *= turn.inverse().to_rotation_matrix().into_inner();
    }

    /// The best turn about any axis. For one arm it is the shortest.
    #[inline]
    pub fn best_turn(mut self) -> Quat {
        // At unit size, squares neither overflow nor vanish.
        self.products *= self.size().max(1e-30).recip();
        let mut total = Quat::identity();
        for round in 1..=BALL_ROUNDS {
            let torque = self.torque();
            let sine = torque.norm();
            if sine < IN_LINE {
                break;
            }
            let cosine = if self.arms == 1 { self.products.trace() } else { self.cosine_about(torque / sine) };
            let turn = normalized(torque.push((sine * sine + cosine * cosine).sqrt() + cosine));
            total = turn * total;
            if self.arms == 1 || round == BALL_ROUNDS {
                break;
            }
            self.turn_arms(turn);
        }
        total
    }

    /// The best legal state of a joint at the pivot, whose frame before its own motion is turned by `base`.
    #[inline]
    pub fn best_state(mut self, freedom: &Freedom, base: Quat, state: &State) -> State {
        let [first, second] = state.values;
        match *freedom {
            Freedom::Fixed => *state,
            Freedom::Prismatic(axis, _) => {
                freedom.state([first + self.shift.dot(&(base * axis)) / self.point_weight.max(1e-30), 0.0, 0.0])
            }
            Freedom::Revolute(axis, range) => {
                freedom.state([range.nearest_angle(first + self.angle_about(base * axis), first), 0.0, 0.0])
            }
            Freedom::Universal([outer, inner], ranges) => {
                let inner = base * (state.turn * inner);
                let bent = ranges[1].nearest_angle(second + self.angle_about(inner), second);
                self.turn_arms(about(inner, bent - second));
                freedom.state([ranges[0].nearest_angle(first + self.angle_about(base * outer), first), bent, 0.0])
            }
            Freedom::Spherical { .. } => freedom.nearest(base.inverse() * self.best_turn() * base * state.turn, state),
        }
    }
}
