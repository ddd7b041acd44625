//! Keyed motion as glTF stores and plays it, in each node's own space and scale.

use crate::math::{Quat, Trs, Vec3};

/// Above this cosine of the angle between two quaternions (1.8°), a straight blend is exact to single precision, and
/// the spherical formula is not.
const STRAIGHT_BLEND_COSINE: f32 = 0.9995;

/// Named channels over the nodes of a [`Model`](crate::model::Model).
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Animation {
    pub name: String,
    pub channels: Vec<Channel>,
}

/// The keys of one property of one joint, interpolated linearly.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Channel {
    /// An index into the model's skeleton.
    pub joint: usize,
    /// Seconds, rising; at least one.
    pub times: Vec<f32>,
    pub values: Values,
}

/// One value a key.
#[derive(Debug, Clone, PartialEq)]
pub(crate) enum Values {
    Translations(Vec<Vec3>),
    Rotations(Vec<Quat>),
}

impl Channel {
    /// Sets the channel's property to its value at `time`. The first and last keys hold beyond the ends.
    pub fn apply(&self, time: f32, node: &mut Trs) {
        let next = self.times.partition_point(|&key| key <= time);
        let (from, to) = (next.saturating_sub(1), next.min(self.times.len() - 1));
        let share = if from == to { 0.0 } else { (time - self.times[from]) / (self.times[to] - self.times[from]) };
        match &self.values {
            Values::Translations(keys) => node.translation = keys[from].lerp(&keys[to], share),
            Values::Rotations(keys) => node.rotation = slerp(keys[from], keys[to], share),
        }
    }
}

/// Along the shorter arc.
fn slerp(from: Quat, to: Quat, share: f32) -> Quat {
    let cosine = from.dot(&to);
    let mut weights = [1.0 - share, share];
    if cosine.abs() < STRAIGHT_BLEND_COSINE {
        let angle = cosine.abs().acos();
        weights = weights.map(|weight| (weight * angle).sin());
    }
    Quat::new_normalize(*from * weights[0] + *to * weights[1].copysign(cosine))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn at(time: f32, times: &[f32], values: &Values) -> Trs {
        let mut node = Trs { translation: Vec3::zeros(), rotation: Quat::identity(), scale: Vec3::repeat(1.0) };
        Channel { joint: 0, times: times.to_vec(), values: values.clone() }.apply(time, &mut node);
        node
    }

    #[test]
    fn translations_blend_between_keys_and_hold_beyond_them() {
        let values = Values::Translations([2.0, 4.0, 0.0].map(|x| Vec3::x() * x).to_vec());
        let found = [0.0, 1.0, 1.5, 2.0, 3.5, 9.0].map(|time| at(time, &[1.0, 2.0, 4.0], &values).translation.x);
        assert_eq!(found, [2.0, 2.0, 3.0, 4.0, 1.0, 0.0]);
    }

    #[test]
    fn rotations_take_the_shorter_arc_at_an_even_pace() {
        for angle in [0.0, 1e-4, 0.06, 1.0, 3.1] {
            for sign in [1.0, -1.0] {
                let end = Quat::new_unchecked(*Quat::from_scaled_axis(Vec3::y() * angle) * sign);
                let found = at(0.25, &[0.0, 1.0], &Values::Rotations(vec![Quat::identity(), end])).rotation;
                assert!((*found - *Quat::from_scaled_axis(Vec3::y() * angle / 4.0)).norm() < 1e-6, "{angle}");
            }
        }
    }
}
