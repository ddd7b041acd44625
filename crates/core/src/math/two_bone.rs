//! Two-bone IK on plain geometry: the law of cosines bends the hinge, and the shortest arc then swings both bones.
//!
//! The two are separate steps, so that a caller can limit the bend, or smooth it through time, before the swing.

use super::rotation::{about, angle_about, arc};
use super::{Quat, Vec3, atan2, reject};

/// A bone that is shorter than this share of the chain has no direction.
pub(crate) const NO_LENGTH: f32 = 1e-5;

/// Two bones and the hinge between them, all in one space. They need not be square to the hinge.
#[derive(Debug, Clone, Copy)]
pub struct TwoBoneChain {
    /// The vector from the root joint to the middle one.
    pub upper: Vec3,
    /// The vector from the middle joint to the end.
    pub lower: Vec3,
    /// The unit axis about which a positive turn flexes the middle joint.
    pub hinge: Vec3,
}

impl TwoBoneChain {
    /// The length of both bones together.
    #[inline]
    pub fn length(&self) -> f32 {
        self.upper.norm() + self.lower.norm()
    }

    /// The distance from the root to the end.
    pub fn span(&self) -> f32 {
        (self.upper + self.lower).norm()
    }

    /// The angle of the hinge: zero when it is straight, and negative when it is bent backwards.
    #[inline]
    pub fn flexion(&self) -> f32 {
        angle_about(self.hinge, self.upper, self.lower)
    }

    /// The flexion, from 0 to π, at which the span is nearest to `span`; none if the hinge has no effect on it.
    #[inline]
    pub fn flexion_at(&self, span: f32) -> Option<f32> {
        let upper = reject(self.upper, self.hinge).norm();
        let lower = reject(self.lower, self.hinge).norm();
        let along_hinge = (self.upper + self.lower).dot(&self.hinge);
        let (cos, sin) = corner(upper, lower, span * span - along_hinge * along_hinge);
        (upper.min(lower) > NO_LENGTH * self.length()).then(|| atan2(sin, -cos))
    }

    /// The flexion to add for a span. It is zero for the present one, so a joint that is bent backwards does not pop.
    pub fn bend_for(&self, span: f32) -> f32 {
        self.flexion_at(span).zip(self.flexion_at(self.span())).map_or(0.0, |(wanted, present)| wanted - present)
    }

    /// The vector from the root to the end, once `bend` is added to the flexion.
    pub fn end_after(&self, bend: f32) -> Vec3 {
        self.upper + about(self.hinge, bend) * self.lower
    }

    /// The turn of the middle joint that adds `bend`, and the turn of the root that then points the end in a direction.
    pub fn corrections(&self, bend: f32, direction: Vec3) -> [Quat; 2] {
        [about(self.hinge, bend), arc(self.end_after(bend), direction)]
    }
}

/// The cosine and sine between two sides of a triangle, given the square of the third; flat if they cannot close.
#[inline]
pub(crate) fn corner(a: f32, b: f32, opposite_squared: f32) -> (f32, f32) {
    let cos = (((a * a - opposite_squared) + b * b) / (2.0 * a * b).max(1e-30)).clamp(-1.0, 1.0);
    (cos, ((1.0 - cos) * (1.0 + cos)).sqrt())
}

/// Soft IK: a length that grows ever more slowly from `easy` towards `most`, so that a chain does not snap straight.
pub fn softened(length: f32, easy: f32, most: f32) -> f32 {
    let room = (most - easy).max(1e-6);
    if length > easy { easy + room * ((length - easy) / room).tanh() } else { length }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::math::{FORWARD, LEFT, UP};

    /// A thigh of 3 and a shin of 4.
    fn leg(flexion: f32) -> TwoBoneChain {
        TwoBoneChain { upper: UP * -3.0, lower: about(LEFT, flexion) * UP * -4.0, hinge: LEFT }
    }

    fn solved(chain: TwoBoneChain, target: Vec3) -> TwoBoneChain {
        let [middle, root] = chain.corrections(chain.bend_for(target.norm()), target);
        TwoBoneChain { upper: root * chain.upper, lower: root * middle * chain.lower, hinge: root * chain.hinge }
    }

    #[track_caller]
    fn assert_ends_at(chain: TwoBoneChain, place: Vec3) {
        assert!((chain.upper + chain.lower - place).norm() < 1e-4, "{chain:?} does not end at {place}");
    }

    #[test]
    fn a_straight_chain_flexes_forwards() {
        let target = Vec3::new(3.0, 0.0, 4.0);
        let chain = solved(leg(0.0), target);
        assert_ends_at(chain, target);
        assert!((chain.flexion().to_degrees() - 90.0).abs() < 1e-3);
    }

    #[test]
    fn bones_that_are_not_square_to_the_hinge_still_reach() {
        let target = Vec3::new(1.0, -4.0, 2.0);
        assert_ends_at(solved(TwoBoneChain { lower: leg(0.4).lower + LEFT, ..leg(0.0) }, target), target);
    }

    #[test]
    fn a_target_too_far_or_too_near_is_pointed_at() {
        assert_ends_at(solved(leg(1.0), FORWARD * 9.0), FORWARD * 7.0);
        assert_ends_at(solved(leg(1.0), FORWARD * 0.5), FORWARD);
    }

    #[test]
    fn a_chain_on_its_target_is_left_alone_even_if_bent_backwards() {
        for chain in [0.0, 1.0, -0.2].map(leg) {
            assert!((solved(chain, chain.upper + chain.lower).upper - chain.upper).norm() < 1e-5);
        }
    }

    #[test]
    fn a_bone_of_no_length_leaves_only_the_swing() {
        let chain = TwoBoneChain { lower: Vec3::zeros(), ..leg(0.0) };
        assert_eq!(chain.bend_for(1.0), 0.0);
        assert_ends_at(solved(chain, FORWARD), FORWARD * 3.0);
    }
}
