//! The performer: a 175 cm adult whose zero pose is a T-pose with the palms down.

use std::sync::LazyLock;

use crate::space::{SIDES, Side, Vector, vector};

pub const THIGH: f64 = 42.5;
pub const SHIN: f64 = 40.5;
pub const UPPER_ARM: f64 = 28.0;
pub const FOREARM: f64 = 25.0;
pub const HIP_FROM_HIPS: Vector = vector(9.0, -5.0, 0.0);
pub const ANKLE_HEIGHT: f64 = 8.0;
pub const HEEL_FROM_ANKLE: Vector = vector(0.0, -ANKLE_HEIGHT, -5.5);
pub const BALL_FROM_ANKLE: Vector = vector(0.0, -6.0, 13.5);
pub const TIP_FROM_BALL: Vector = vector(0.0, 0.0, 6.5);
/// How far the skin of the palm lies below the wrist and the knuckles.
pub const PALM_DEPTH: f64 = 2.0;

/// Name, knuckle from the wrist, and each of the two segments.
pub const FINGERS: [(&str, Vector, Vector); 5] = [
    ("Thumb", vector(3.0, -0.8, 2.8), vector(3.2, 0.0, 2.6)),
    ("Index", vector(9.2, 0.0, 2.9), vector(4.2, 0.0, 0.0)),
    ("Middle", vector(9.5, 0.0, 0.8), vector(4.5, 0.0, 0.0)),
    ("Ring", vector(9.1, 0.0, -1.2), vector(4.2, 0.0, 0.0)),
    ("Pinky", vector(8.4, 0.0, -3.1), vector(3.4, 0.0, 0.0)),
];

pub struct Joint {
    pub name: String,
    pub parent: Option<usize>,
    pub offset: Vector,
    pub end_site: Option<Vector>,
}

/// Depth first, which is the order of a BVH file's channels.
pub static JOINTS: LazyLock<Vec<Joint>> = LazyLock::new(|| {
    let mut joints = Vec::new();
    let hips = vector(0.0, ANKLE_HEIGHT + SHIN + THIGH - HIP_FROM_HIPS.y, 0.0);
    let up = |length| vector(0.0, length, 0.0);
    let out = |length| vector(length, 0.0, 0.0);

    let trunk = [("Hips", hips), ("Spine", up(9.0)), ("Spine1", up(11.0)), ("Spine2", up(12.0))];
    let chest = add_chain(&mut joints, None, None, &trunk, None);
    add_chain(&mut joints, chest, None, &[("Neck", up(20.0)), ("Head", up(9.0))], Some(up(18.0)));
    for side in SIDES {
        let collar = vector(3.0, 15.0, 0.0);
        let arm = [("Shoulder", collar), ("Arm", out(14.5)), ("ForeArm", out(UPPER_ARM)), ("Hand", out(FOREARM))];
        let hand = add_chain(&mut joints, chest, Some(side), &arm, None);
        for (name, knuckle, segment) in FINGERS {
            let [first, second] = [1, 2].map(|number| format!("Hand{name}{number}"));
            add_chain(&mut joints, hand, Some(side), &[(&first, knuckle), (&second, segment)], Some(segment));
        }
    }
    for side in SIDES {
        let leg = [("UpLeg", HIP_FROM_HIPS), ("Leg", up(-THIGH)), ("Foot", up(-SHIN)), ("ToeBase", BALL_FROM_ANKLE)];
        add_chain(&mut joints, Some(0), Some(side), &leg, Some(TIP_FROM_BALL));
    }
    joints
});

pub fn joint(name: &str) -> usize {
    JOINTS.iter().position(|joint| joint.name == name).unwrap_or_else(|| panic!("no joint is named {name}"))
}

pub fn limb_joint(side: Side, name: &str) -> usize {
    joint(&limb_name(side, name))
}

fn limb_name(side: Side, name: &str) -> String {
    format!("{}{name}", side.pick("Left", "Right"))
}

/// Returns the chain's last joint.
fn add_chain(
    joints: &mut Vec<Joint>,
    mut parent: Option<usize>,
    side: Option<Side>,
    chain: &[(&str, Vector)],
    end_site: Option<Vector>,
) -> Option<usize> {
    let mirror = |offset| side.map_or(offset, |side| side.vector(offset));
    for &(name, offset) in chain {
        let name = side.map_or(name.to_owned(), |side| limb_name(side, name));
        joints.push(Joint { name, parent, offset: mirror(offset), end_site: None });
        parent = Some(joints.len() - 1);
    }
    joints[parent?].end_site = end_site.map(mirror);
    parent
}
