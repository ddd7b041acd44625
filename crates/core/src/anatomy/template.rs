//! The standard adult's skeleton, for motion that comes without one. It stands in a T-pose facing +Z, in metres.

use super::{Digit, LimbKind, Role, Segment, standard};
use crate::data::clip::{LocalClip, RawTake, Track};
use crate::data::skeleton::Skeleton;
use crate::error::Result;
use crate::math::{Rigid, Vec3};

/// A joint's place on the one [above](Role::above) it.
pub fn offset(role: Role) -> Vec3 {
    let left = match role {
        Role::Hips => [0.0; 3],
        Role::Spine(level) => [0.0, [0.08, 0.12, 0.11][level], 0.0],
        Role::Neck => [0.0, 0.18, 0.0],
        Role::Head => [0.0, 0.1, 0.0],
        Role::Limb(LimbKind::Leg, _, Segment::Upper) => [0.09, -0.08, 0.0],
        Role::Limb(LimbKind::Leg, _, Segment::Lower | Segment::End) => [0.0, -standard::LEG / 2.0, 0.0],
        Role::Limb(LimbKind::Leg, ..) => [0.0, -0.05, standard::BALL_LENGTH],
        Role::Limb(_, _, Segment::Clavicle) => [0.06, 0.12, 0.0],
        Role::Limb(_, _, Segment::Upper) => [0.12, 0.0, 0.0],
        Role::Limb(_, _, Segment::Lower) => [0.28, 0.0, 0.0],
        Role::Limb(..) => [0.26, 0.0, 0.0],
        Role::Finger(_, Digit::Thumb, 0) => [0.035, -0.015, 0.025],
        Role::Finger(_, Digit::Thumb, _) => [0.025, 0.0, 0.015],
        Role::Finger(_, digit, 0) => [0.095, 0.0, 0.044 - 0.022 * digit as usize as f32],
        Role::Finger(_, _, bone) => [0.045 - 0.01 * bone as f32, 0.0, 0.0],
    };
    sided(role, left.into())
}

/// A place that is given for the left side, on the side of this role.
pub fn sided(role: Role, left: Vec3) -> Vec3 {
    match role {
        Role::Limb(_, side, _) | Role::Finger(side, ..) => Vec3::new(left.x * side.sign(), left.y, left.z),
        _ => left,
    }
}

/// Where a bone ends if no joint follows it.
fn tip(role: Role) -> Vec3 {
    match role {
        Role::Head => Vec3::y() * (standard::HEAD_CENTRE + standard::HEAD_RADIUS),
        Role::Limb(LimbKind::Leg, ..) => Vec3::z() * standard::TOE_LENGTH,
        Role::Limb(..) => sided(role, Vec3::x() * standard::HAND_LENGTH),
        _ => offset(role),
    }
}

/// A take whose joints are named after their roles, which come parents first. A track's first translation is its
/// offset. Each last bone gets a tip on a body of this `size`.
pub fn take(roles: &[Role], mut clip: LocalClip, size: f32) -> Result<RawTake> {
    let mut skeleton = Skeleton::default();
    for (role, track) in roles.iter().zip(&clip.tracks) {
        let parent = roles.iter().position(|&other| Some(other) == role.above());
        skeleton.push(role.to_string(), parent, Rigid::shift(track.translation(0)))?;
    }
    for (joint, &role) in roles.iter().enumerate() {
        if roles.iter().all(|other| other.above() != Some(role)) {
            let rest = Rigid::shift(tip(role) * size);
            skeleton.push(format!("{role}/end"), Some(joint), rest)?;
            clip.tracks.push(Track::constant(rest));
        }
    }
    let is_tip = (0..skeleton.len()).map(|joint| joint >= roles.len()).collect();
    Ok(RawTake { skeleton, clip, is_tip })
}

/// The roles of a [`take`], so that nothing needs to be searched for.
pub fn roles(skeleton: &Skeleton) -> super::RoleOverrides {
    let joint = |role: Role| skeleton.names().iter().position(|name| *name == role.to_string());
    Role::all().into_iter().map(|role| (role, joint(role))).collect()
}
