//! Keyed motion as glTF stores and plays it, in each node's own space and scale.

use std::mem::{Discriminant, discriminant};

use nalgebra::Quaternion;

use crate::math::rotation::slerp;
use crate::math::{Quat, Trs, Vec3};

/// Named channels over the nodes of a [`Model`](super::model::Model).
#[derive(Debug, Clone, PartialEq)]
pub struct Animation {
    pub name: String,
    pub channels: Vec<Channel>,
}

/// The keys of one property of one joint.
#[derive(Debug, Clone, PartialEq)]
pub struct Channel {
    /// An index into the model's skeleton.
    pub joint: usize,
    /// The time of each key in seconds, rising. There is at least one.
    pub times: Vec<f32>,
    pub values: Values,
}

/// One value a key, interpolated linearly unless it is wrapped in another rule.
#[derive(Debug, Clone, PartialEq)]
pub enum Values {
    Translations(Vec<Vec3>),
    Rotations(Vec<Quat>),
    Scales(Vec<Vec3>),
    /// The weights of all the morph targets of a node's mesh.
    Weights(Vec<Vec<f32>>),
    /// Each value holds until the next key.
    Stepped(Box<Values>),
    /// Three entries a key: the tangent that arrives, the value, and the tangent that leaves. Tangents are changes a
    /// second, so those of rotations are not of unit length.
    Cubic(Box<Values>),
}

impl Animation {
    /// The time of the last key, in seconds.
    pub fn duration(&self) -> f32 {
        self.channels.iter().filter_map(|channel| channel.times.last().copied()).fold(0.0, f32::max)
    }

    /// An animation lasts until its last key, so one in which nothing moves holds its first rotation to the `end`.
    pub fn hold_until(&mut self, end: f32) {
        if self.duration() >= end {
            return;
        }
        for Channel { times, values, .. } in &mut self.channels {
            if let Values::Rotations(keys) = values {
                times.push(end);
                return keys.extend_from_within(keys.len() - 1..);
            }
        }
    }
}

impl Channel {
    /// Its values without the rule between them.
    pub fn plain_values(&self) -> &Values {
        if let Values::Cubic(values) | Values::Stepped(values) = &self.values { values } else { &self.values }
    }

    /// Its joint, and which of that joint's properties it changes.
    pub fn property(&self) -> (usize, Discriminant<Values>) {
        (self.joint, discriminant(self.plain_values()))
    }

    /// Sets the channel's property to its value at `time`. The first and last keys hold beyond the ends.
    pub fn apply(&self, time: f32, node: &mut Trs) {
        self.apply_near(&mut self.times.partition_point(|&key| key <= time), time, node);
    }

    /// Applies the channel without a search, for times in sequence. `next` keeps the first key after the last time.
    pub fn apply_near(&self, next: &mut usize, time: f32, node: &mut Trs) {
        *next -= self.times[..*next].iter().rev().take_while(|&&key| key > time).count();
        *next += self.times[*next..].iter().take_while(|&&key| key <= time).count();
        let from = next.saturating_sub(1);
        let to = (*next).min(self.times.len() - 1);
        let span = self.times[to] - self.times[from];
        self.apply_between(from, to, if from == to { 0.0 } else { (time - self.times[from]) / span }, node);
    }

    /// Applies the channel at a share of the way from one key to the next.
    #[inline]
    pub fn apply_between(&self, from: usize, to: usize, share: f32, node: &mut Trs) {
        let span = self.times[to] - self.times[from];
        match &self.values {
            Values::Translations(keys) => node.translation = keys[from].lerp(&keys[to], share),
            Values::Rotations(keys) => node.rotation = slerp(keys[from], keys[to], share),
            Values::Scales(keys) => node.scale = keys[from].lerp(&keys[to], share),
            Values::Weights(_) => {}
            Values::Stepped(values) => values.mix(&[(from, 1.0)], node),
            Values::Cubic(values) => {
                let left = 1.0 - share;
                let arrived = share * share * (3.0 - 2.0 * share);
                let hermite = [
                    (3 * from + 1, 1.0 - arrived),
                    (3 * from + 2, span * share * left * left),
                    (3 * to, -span * share * share * left),
                    (3 * to + 1, arrived),
                ];
                values.mix(&hermite, node);
            }
        }
    }
}

impl Values {
    /// Whether there are values for exactly this many keys.
    pub fn has_keys(&self, count: usize) -> bool {
        match self {
            Self::Translations(entries) | Self::Scales(entries) => entries.len() == count,
            Self::Rotations(entries) => entries.len() == count,
            Self::Weights(entries) => entries.len() == count,
            Self::Stepped(values) => values.has_keys(count),
            Self::Cubic(values) => values.has_keys(3 * count),
        }
    }

    /// Sets the property to a weighted sum of entries.
    fn mix(&self, weights: &[(usize, f32)], node: &mut Trs) {
        let sum = |entries: &[Vec3]| weights.iter().map(|&(entry, weight)| entries[entry] * weight).sum();
        match self {
            Self::Translations(entries) => node.translation = sum(entries),
            Self::Scales(entries) => node.scale = sum(entries),
            Self::Rotations(entries) => {
                let coords = weights.iter().map(|&(entry, weight)| entries[entry].coords * weight).sum();
                let sum = Quaternion::from_vector(coords);
                node.rotation = if sum.norm_squared() == 0.0 { node.rotation } else { Quat::new_normalize(sum) };
            }
            Self::Weights(_) => {}
            Self::Stepped(values) | Self::Cubic(values) => values.mix(weights, node),
        }
    }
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
    fn a_step_holds_until_the_next_key() {
        let values = Values::Stepped(Box::new(Values::Scales(vec![Vec3::repeat(2.0), Vec3::repeat(3.0)])));
        assert_eq!([0.0, 1.99, 2.0].map(|time| at(time, &[1.0, 2.0], &values).scale.x), [2.0, 2.0, 3.0]);
    }

    #[test]
    fn a_spline_through_the_values_and_slopes_of_a_cubic_is_that_cubic() {
        let entries = [1.0f32, 3.0].map(|time| [3.0 * time * time, time.powi(3), 3.0 * time * time]);
        let entries = entries.as_flattened().iter().map(|&x| Vec3::x() * x).collect();
        let values = Values::Cubic(Box::new(Values::Translations(entries)));
        assert_eq!(
            [0.0, 1.5, 2.0, 4.0].map(|time| at(time, &[1.0, 3.0], &values).translation.x),
            [1.0, 3.375, 8.0, 27.0]
        );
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
