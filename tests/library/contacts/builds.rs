//! Puppets that differ from the performer in their build. Lengths are in metres.

use crate::motion::playback::Vector;
use crate::skeletons::puppet::Puppet;

const ARM: [&str; 3] = ["leftUpperArm", "leftLowerArm", "leftHand"];

/// The usual puppet, whose joints are named by their roles.
fn human() -> Puppet {
    Puppet { label: str::to_owned, ..Puppet::human() }
}

/// Moves some joints and their skin.
fn reshape(puppet: &mut Puppet, joints: &[&str], change: &dyn Fn(&mut Vector)) {
    for name in joints {
        let joint = puppet.get(name);
        joint.skin.iter_mut().for_each(change);
        change(&mut joint.at);
    }
}

/// Gives a joint one upright box as its skin.
fn pad(puppet: &mut Puppet, joint: &str, least: [f32; 3], most: [f32; 3]) {
    let corner = |index: usize| Vector::from_fn(|axis, _| [least, most][index >> axis & 1][axis]);
    puppet.get(joint).skin = (0..8).map(corner).collect();
}

/// A puppet whose belly is wider than its shoulders.
pub fn fat() -> Puppet {
    let mut puppet = human();
    pad(&mut puppet, "spine", [-0.25, 0.94, -0.2], [0.25, 1.32, 0.3]);
    puppet
}

/// A trunk so wide that only a level arm clears it.
pub fn barrel() -> Puppet {
    let mut puppet = human();
    pad(&mut puppet, "spine", [-0.7, 0.6, -0.7], [0.7, 1.32, 0.7]);
    puppet
}

/// A puppet whose waist is so wide that its hands hang below it.
pub fn barrel_waisted() -> Puppet {
    let mut puppet = human();
    pad(&mut puppet, "spine", [-0.33, 0.98, -0.2], [0.33, 1.32, 0.2]);
    puppet
}

/// A puppet on which the skin of some joints of the trunk is half as deep.
pub fn slim(joints: &[&str]) -> Puppet {
    let mut puppet = human();
    reshape(&mut puppet, joints, &|point| point.z *= 0.5);
    puppet
}

/// A puppet whose head is twice as wide as its shoulders.
pub fn big_headed() -> Puppet {
    let mut puppet = human();
    pad(&mut puppet, "head", [-0.38, 1.57, -0.28], [0.38, 2.1, 0.28]);
    puppet
}

/// A puppet whose seat hangs far below its hip sockets.
pub fn heavy_hipped() -> Puppet {
    let mut puppet = human();
    pad(&mut puppet, "hips", [-0.2, 0.77, -0.16], [0.2, 1.06, 0.1]);
    puppet
}

/// A puppet whose arms start this much farther out on each side.
pub fn shoulders_wider_by(shift: f32) -> Puppet {
    let mut puppet = human();
    reshape(&mut puppet, &ARM, &|point| point.x += shift);
    puppet
}

/// A puppet whose arms are this many times as long, with the usual hands.
pub fn arms_scaled_by(factor: f32) -> Puppet {
    let mut puppet = human();
    let shoulder = puppet.get("leftUpperArm").at.x;
    let wrist = puppet.get("leftHand").at.x;
    reshape(&mut puppet, &ARM, &|point| point.x += (factor - 1.0) * (point.x.min(wrist) - shoulder));
    puppet
}

/// A puppet whose knees are 10 cm higher, on legs of the usual length.
pub fn short_thighed() -> Puppet {
    let mut puppet = human();
    let knee = puppet.get("leftLowerLeg").at.y;
    reshape(&mut puppet, &["leftUpperLeg", "leftLowerLeg"], &|point| {
        if (point.y - knee).abs() < 0.01 {
            point.y += 0.1;
        }
    });
    puppet
}

/// A [`short_thighed`] puppet whose feet are nearly twice as long.
pub fn long_footed() -> Puppet {
    let mut puppet = short_thighed();
    reshape(&mut puppet, &["leftFoot", "leftToes"], &|point| point.z *= 1.8);
    puppet
}
