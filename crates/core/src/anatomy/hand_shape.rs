//! The shapes of a hand, as angles that suit any character's fingers.

use super::role::{Digit, Side};
use crate::math::rotation::blend;
use crate::math::{Quat, Vec3};

/// The shape of each digit, from the thumb across.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct HandShape(pub [DigitShape; 5]);

/// The angles at a digit's three joints, from the hand outwards, in degrees. Without any, it points along the hand.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct DigitShape {
    /// How far each joint bends towards the side of the palm.
    pub curl: [f32; 3],
    /// How far each joint turns towards the side of the thumb.
    pub spread: [f32; 3],
}

const fn finger(curl: [f32; 3], spread: f32) -> DigitShape {
    DigitShape { curl, spread: [spread, 0.0, 0.0] }
}

impl HandShape {
    /// A loose hand: the curl grows from the index to the little finger, and the thumb lies beside the index.
    pub const RELAXED: Self = Self([
        DigitShape { curl: [24.0, 0.0, 8.0], spread: [26.0, -14.0, -14.0] },
        finger([14.0, 22.0, 12.0], 2.0),
        finger([18.0, 28.0, 14.0], 0.0),
        finger([22.0, 33.0, 16.0], -2.0),
        finger([26.0, 37.0, 18.0], -5.0),
    ]);

    /// A hand that bears on a flat surface, with its fingers a little apart.
    pub const FLAT: Self = Self([
        DigitShape { curl: [10.0, -6.0, -4.0], spread: [38.0, -4.0, 0.0] },
        finger([8.0, 2.0, -2.0], 5.0),
        finger([8.0, 2.0, -2.0], 0.0),
        finger([8.0, 2.0, -2.0], -5.0),
        finger([8.0, 2.0, -2.0], -11.0),
    ]);

    /// Straight fingers, well spread.
    pub const OPEN: Self = Self([
        DigitShape { curl: [8.0, -6.0, -6.0], spread: [50.0, 0.0, 4.0] },
        finger([2.0, 3.0, 2.0], 11.0),
        finger([2.0, 3.0, 2.0], 0.0),
        finger([2.0, 3.0, 2.0], -11.0),
        finger([2.0, 3.0, 2.0], -23.0),
    ]);

    /// The fingertips are in the palm, and the thumb lies across the first two fingers.
    pub const FIST: Self = Self([
        DigitShape { curl: [38.0, 8.0, 20.0], spread: [20.0, -42.0, -48.0] },
        finger([80.0, 100.0, 55.0], 0.0),
        finger([85.0, 100.0, 55.0], 0.0),
        finger([88.0, 100.0, 55.0], 0.0),
        finger([90.0, 95.0, 55.0], 0.0),
    ]);

    /// A hand around a handle about 4 cm thick, with the thumb against the fingers.
    pub const GRIP: Self = Self([
        DigitShape { curl: [50.0, 4.0, 0.0], spread: [24.0, -26.0, -32.0] },
        finger([42.0, 66.0, 38.0], 1.0),
        finger([50.0, 70.0, 40.0], 0.0),
        finger([54.0, 70.0, 40.0], 0.0),
        finger([58.0, 64.0, 38.0], -1.0),
    ]);

    /// A fist with a straight index finger.
    pub const POINT: Self = {
        let Self(mut digits) = Self::FIST;
        digits[Digit::Index as usize] = finger([6.0, 3.0, 2.0], 0.0);
        Self(digits)
    };

    /// The anatomical frame of one of a digit's `count` bones, in that of its hand.
    pub fn rotation(&self, side: Side, digit: Digit, bone: usize, count: usize) -> Quat {
        let DigitShape { curl, spread } = self.0[digit as usize];
        let mut frame = Quat::identity();
        let frames = [0, 1, 2].map(|joint| {
            frame *= Quat::from_scaled_axis(Vec3::new(0.0, spread[joint], curl[joint]) * -side.sign().to_radians());
            frame
        });
        // Fewer than three bones lie along the same curve, each by its middle.
        let middle = (bone as f32 + 0.5) * 3.0 / count as f32 - 0.5;
        blend(frames[(middle as usize).min(2)], frames[(middle as usize + 1).min(2)], middle.fract())
    }
}
