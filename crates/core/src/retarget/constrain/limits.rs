//! The solver keeps each joint within its range, or at least no farther outside it than the take is.

use std::collections::BTreeMap;

use super::freedoms::{LEGS, TRUNK, UPPER, of_limb};
use super::{Inputs, strength};
use crate::anatomy::limits::{Range, SKIN_TWIST, socket_centre};
use crate::anatomy::{LimbKind, Role, Segment};
use crate::math::{LEFT, Quat, UP, Vec3};
use crate::retarget::solve::{Angle, Constraint, Groups, Limit};

pub(super) fn add(inputs: &Inputs, ranges: &BTreeMap<Role, Range>, constraints: &mut Vec<Constraint>) {
    let rig = &inputs.body.rig;
    let poses = inputs.poses;
    if rig.bone_map.is_creature() {
        return add_for_creature(inputs, constraints);
    }
    let mut limit = |bone: usize, role: Role, group: Groups, along: Vec3, hinge: Vec3, centre: Quat| {
        let Some(parent) = rig.bones[bone].parent else { return };
        let range = ranges.get(&role).copied().unwrap_or_default().or(Range::usual(role));
        let angles = [
            (Angle::Bend { along, hinge }, range.bend),
            (Angle::Swing { along, centre }, range.swing.map(|most| [-std::f32::consts::PI, most])),
            (Angle::Twist { along, centre }, range.twist),
        ];
        for (angle, bounds) in angles.into_iter().filter_map(|(angle, bounds)| Some((angle, bounds?))) {
            let limit = Limit { bone, parent, angle, bounds };
            constraints.push(Constraint::new(limit, 0..poses.frames(), strength::JOINT_LIMIT, group));
        }
    };
    for (role, bone) in
        rig.bone_map.roles().into_iter().filter(|(role, _)| matches!(role, Role::Spine(_) | Role::Neck | Role::Head))
    {
        let groups = if matches!(role, Role::Spine(_)) { &[TRUNK, UPPER][..] } else { &[UPPER] };
        groups.iter().for_each(|&group| limit(bone, role, group, UP, LEFT, Quat::identity()));
    }
    for (index, limb) in rig.bone_map.limbs.iter().enumerate() {
        for (segment, bone) in
            limb.segments().filter(|(segment, _)| matches!(segment, Segment::Upper | Segment::Lower | Segment::End))
        {
            let centre = if segment == Segment::Upper { socket_centre(limb.kind, limb.side) } else { Quat::identity() };
            limit(bone, limb.role(segment), of_limb(&rig.bone_map, index), limb.along(), limb.hinge(), centre);
        }
    }
    spare_shoulders(inputs, constraints);
}

/// An arm that must reach something does not wring its shoulder's skin to get there.
fn spare_shoulders(inputs: &Inputs, constraints: &mut Vec<Constraint>) {
    let body = inputs.body;
    for (index, arm) in body.rig.bone_map.limbs.iter().enumerate().filter(|(_, limb)| limb.kind == LimbKind::Arm) {
        let Some(parent) = body.rig.bones[arm.upper].parent else { continue };
        let centre = body.neutral[parent].rotation.inverse() * body.neutral[arm.upper].rotation;
        let angle = Angle::Twist { along: arm.along(), centre };
        let limit = Limit { bone: arm.upper, parent, angle, bounds: [-SKIN_TWIST, SKIN_TWIST] };
        constraints.push(Constraint::new(
            limit,
            0..inputs.poses.frames(),
            strength::JOINT_LIMIT,
            of_limb(&body.rig.bone_map, index),
        ));
    }
}

/// No joint of a creature's leg bends through straight, or folds flat.
fn add_for_creature(inputs: &Inputs, constraints: &mut Vec<Constraint>) {
    let rig = &inputs.body.rig;
    let poses = inputs.poses;
    for leg in 0..rig.bone_map.limbs.len() {
        for hinge in rig.bone_map.hinges(leg, &rig.rest) {
            let Some(parent) = rig.bones[hinge.bone].parent else { continue };
            let angle = Angle::Twist { along: hinge.axis, centre: Default::default() };
            let limit = Limit { bone: hinge.bone, parent, angle, bounds: hinge.range };
            constraints.push(Constraint::new(limit, 0..poses.frames(), strength::JOINT_LIMIT, LEGS));
        }
    }
}
