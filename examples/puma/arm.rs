//! The PUMA 560, from its Denavit-Hartenberg table. Metres, with Z up and the origin at the shoulder.

use mocap_retarget::Result;
use mocap_retarget::ik::{Joint, Skeleton};

/// For each of the six axes, which is its link's Z: the link's place on the one before, the twist about X between
/// their axes, and the least and most angle. Angles are in degrees.
pub const LINKS: [([f32; 3], f32, [f32; 2]); 6] = [
    ([0.0, 0.0, 0.0], 0.0, [-160.0, 160.0]),
    ([0.0, 0.0, 0.0], 90.0, [-45.0, 225.0]),
    ([0.4318, 0.0, 0.15005], 0.0, [-225.0, 45.0]),
    ([0.0203, 0.4318, 0.0], -90.0, [-110.0, 170.0]),
    ([0.0, 0.0, 0.0], 90.0, [-100.0, 100.0]),
    ([0.0, 0.0, 0.0], -90.0, [-266.0, 266.0]),
];
/// The joint of the tool's flange, and how far it lies beyond the wrist.
pub const FLANGE: usize = 6;
pub const FLANGE_OFFSET: [f32; 3] = [0.0, 0.0, 0.056];

pub fn skeleton() -> Result<Skeleton> {
    let mut arm = Skeleton::new();
    let mut parent = None;
    for (index, (place, twist, [least, most])) in LINKS.into_iter().enumerate() {
        let (sin, cos) = (twist.to_radians() / 2.0).sin_cos();
        let joint = Joint::revolute([0.0, 0.0, 1.0], least.to_radians()..=most.to_radians());
        parent = Some(arm.add(format!("axis {}", index + 1), parent, joint.at(place).turned([sin, 0.0, 0.0, cos]))?);
    }
    arm.add("flange", parent, Joint::fixed().at(FLANGE_OFFSET))?;
    Ok(arm)
}
