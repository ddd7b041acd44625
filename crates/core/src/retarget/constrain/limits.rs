//! The solver keeps each joint within its range, or at least no farther outside it than the take is.

use std::collections::BTreeMap;

use super::freedoms::{NECK, TRUNK, limb_group};
use super::{Inputs, strength};
use crate::anatomy::limits::{Range, SKIN_TWIST, socket_centre};
use crate::anatomy::{LimbKind, Part, Role, Segment};
use crate::math::{LEFT, Quat, UP, Vec3};
use crate::retarget::solve::{Angle, Constraint, Group, Limit, Term};

pub(super) fn add(inputs: &Inputs, ranges: &BTreeMap<Role, Range>, constraints: &mut Vec<Constraint>) {
    let rig = &inputs.body.rig;
    let poses = inputs.poses;
    if rig.bone_map.is_creature() {
        return add_for_creature(inputs, constraints);
    }
    let mut limit = |bone: usize, role: Role, group: Group, along: Vec3, hinge: Vec3, centre: Quat| {
        let Some(parent) = rig.bones[bone].parent else { return };
        let range = ranges.get(&role).copied().unwrap_or_default().or(Range::usual(role));
        let angles = [
            (Angle::Bend { along, hinge }, range.bend),
            (Angle::Swing { along, centre }, range.swing.map(|most| [-std::f32::consts::PI, most])),
            (Angle::Twist { along, centre }, range.twist),
        ];
        for (angle, bounds) in angles.into_iter().filter_map(|(angle, bounds)| Some((angle, bounds?))) {
            let term = Term::Limit(Limit { bone, parent, angle, bounds });
            constraints.push(Constraint {
                is_shared: false,
                // A straight knee is at its limit, where one frame beyond it would show.
                stride: if matches!(angle, Angle::Bend { .. }) { 1 } else { inputs.loose_stride() },
                ..Constraint::new(term, 0..poses.frames(), strength::JOINT_LIMIT, group)
            });
        }
    };
    for (role, bone) in
        rig.bone_map.roles().into_iter().filter(|(role, _)| matches!(role, Role::Spine(_) | Role::Neck | Role::Head))
    {
        limit(bone, role, if matches!(role, Role::Spine(_)) { TRUNK } else { NECK }, UP, LEFT, Quat::identity());
    }
    for (index, limb) in rig.bone_map.limbs.iter().enumerate() {
        for (segment, bone) in
            limb.segments().filter(|(segment, _)| matches!(segment, Segment::Upper | Segment::Lower | Segment::End))
        {
            let centre = if segment == Segment::Upper { socket_centre(limb) } else { Quat::identity() };
            limit(bone, limb.role(segment), limb_group(index), limb.along(), limb.hinge(), centre);
        }
    }
    spare_shoulders(inputs, constraints);
}

/// An arm that must reach the floor does not wring its shoulder's skin to get there.
fn spare_shoulders(inputs: &Inputs, constraints: &mut Vec<Constraint>) {
    let body = inputs.body;
    for (index, arm) in body.rig.bone_map.limbs.iter().enumerate().filter(|(_, limb)| limb.kind == LimbKind::Arm) {
        let bears = inputs.contacts.supports.iter().any(|contact| contact.part == Part::End(index));
        let Some(parent) = body.rig.bones[arm.upper].parent.filter(|_| bears) else { continue };
        let centre = body.neutral[parent].rotation.inverse() * body.neutral[arm.upper].rotation;
        let angle = Angle::Twist { along: arm.along(), centre };
        let term = Term::Limit(Limit { bone: arm.upper, parent, angle, bounds: [-SKIN_TWIST, SKIN_TWIST] });
        let constraint = Constraint::new(term, 0..inputs.poses.frames(), strength::JOINT_LIMIT, limb_group(index));
        constraints.push(Constraint { is_shared: false, stride: inputs.loose_stride(), ..constraint });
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
            let term = Term::Limit(Limit { bone: hinge.bone, parent, angle, bounds: hinge.range });
            let constraint = Constraint::new(term, 0..poses.frames(), strength::JOINT_LIMIT, limb_group(leg));
            constraints.push(Constraint { is_shared: false, ..constraint });
        }
    }
}
