//! How each bone of a limp body may turn, and how it would rather lie.

use retarget_core::anatomy::limits::{Range, socket_centre};
use retarget_core::anatomy::{Limb, LimbKind, Role, Segment};
use retarget_core::math::rotation::{about, arc, log, twist};
use retarget_core::math::{FORWARD, LEFT, Quat, UP, Vec3, unit};

use super::Fall;

/// The usual ranges are a supple adult's, who stretches. Its own weight takes a joint this share of the way: in the
/// spine, at a hip, and in the neck, the wrists and the ankles.
const SPINE_SHARE: f32 = 0.5;
const HIP_SHARE: f32 = 0.8;
const END_SHARE: f32 = 0.65;
/// The trunk's joints bend farther forwards than back: the middle of their range, where they also relax, lies this
/// share of it forwards. So a body that stands slumps, and does not arch over its heels.
const SLUMP: f32 = 0.5;
/// A joint that starts beyond its range is brought back at this rate, in radians a second.
const NARROWING: f32 = 1.5;
/// How far toes bend up and down, and how far a bone without a role swings and twists, in radians.
const TOES: [f32; 2] = [-0.8, 0.3];
const UNKNOWN: (f32, f32) = (0.5, 0.25);
/// A relaxed knee or elbow is bent by this much, in radians.
const RELAXED_BEND: f32 = 0.5;
/// How fast a joint would swing about its relaxed pose, in radians a second: in the trunk, at a socket, at a knee or
/// an elbow, and at the end of a limb. None is quick enough to carry its load.
const TRUNK_TONE: f32 = 4.5;
const SOCKET_TONE: f32 = 2.0;
const MIDDLE_TONE: f32 = 3.0;
const END_TONE: f32 = 10.0;

/// Two frames that coincide in the middle of the range. Their X axis is a hinge's axis, or a ball joint's bone.
#[derive(Debug, Clone, Copy)]
pub(super) struct LimitedJoint {
    pub on_parent: Quat,
    pub on_child: Quat,
    pub bounds: Bounds,
    /// The bone's rotation on its parent when the fall begins, and when nothing loads it.
    start: Quat,
    pub relaxed: Quat,
    /// How fast it would swing about that, in radians a second.
    pub tone: f32,
}

/// The limits of a joint, in radians.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) struct Bounds {
    /// The largest angle between the two X axes; none for a hinge.
    pub swing: Option<f32>,
    /// The least and the greatest twist about the X axis.
    pub twist: [f32; 2],
}

impl LimitedJoint {
    fn ball(along: Vec3, centre: Quat, (swing, twist): (f32, [f32; 2]), relaxed: Quat, tone: f32) -> Self {
        let on_child = arc(LEFT, along);
        let bounds = Bounds { swing: Some(swing), twist };
        Self { on_parent: centre * on_child, on_child, bounds, start: centre, relaxed, tone }
    }

    /// What the bone is turned about other axes at the start stays as it is.
    fn hinge(axis: Vec3, start: Quat, range: [f32; 2], relaxed: f32, tone: f32) -> Self {
        let on_parent = arc(LEFT, axis);
        let aside = about(axis, -twist(start, axis)) * start;
        let on_child = aside.inverse() * on_parent;
        let bounds = Bounds { swing: None, twist: range };
        Self { on_parent, on_child, bounds, start, relaxed: about(axis, relaxed) * aside, tone }
    }

    /// A rotation on the parent as a swing of the X axis, as its axis times its angle, after a twist about it.
    fn split(&self, local: Quat) -> (Vec3, f32) {
        let turn = self.on_parent.inverse() * local * self.on_child;
        (log(arc(LEFT, turn * LEFT)), twist(turn, LEFT))
    }

    /// The bounds some seconds into the fall. At first they are wide enough for the pose that it starts in.
    pub fn bounds_at(&self, time: f32) -> Bounds {
        let (swung, twisted) = self.split(self.start);
        let back = NARROWING * time;
        let [least, most] = self.bounds.twist;
        let swing = self.bounds.swing.map(|swing| swing.max(swung.norm() - back));
        Bounds { swing, twist: [least.min(twisted + back), most.max(twisted - back)] }
    }

    /// A rotation on the parent, brought within the bounds of a time. A heavy blow can force the solver's joints.
    pub fn confined(&self, local: Quat, time: f32) -> Quat {
        let (swung, twisted) = self.split(local);
        let Bounds { swing, twist: [least, most] } = self.bounds_at(time);
        let swing = Quat::from_scaled_axis(unit(swung) * swung.norm().min(swing.unwrap_or(0.0)));
        self.on_parent * swing * about(LEFT, twisted.max(least).min(most)) * self.on_child.inverse()
    }
}

/// Each bone's joint; none for one that rides on its parent: a clavicle, a finger, or a spine bone without a role.
pub(super) fn of_bones(fall: &Fall) -> Vec<Option<LimitedJoint>> {
    let rig = &fall.body.rig;
    let pose = fall.poses.frame(fall.from);
    let now = |bone: usize| {
        rig.bones[bone]
            .parent
            .map_or_else(Quat::identity, |parent| pose[parent].rotation.inverse() * pose[bone].rotation)
    };
    let mut joints = vec![None; rig.bones.len()];
    for (role, bone) in rig.bone_map.roles() {
        let limb = rig.limb_of(bone).map(|limb| &rig.bone_map.limbs[limb]);
        joints[bone] = of_role(role, limb, fall.ranges.get(&role).copied().unwrap_or_default(), now(bone));
    }
    if rig.bone_map.is_creature() {
        for (bone, joint) in joints.iter_mut().enumerate().skip(1) {
            let child = rig.bones.iter().find(|child| child.parent == Some(bone)).unwrap_or(&rig.bones[bone]);
            let along = child.offset.try_normalize(1e-9).unwrap_or(FORWARD);
            let range = (UNKNOWN.0, [-UNKNOWN.1, UNKNOWN.1]);
            *joint = Some(LimitedJoint::ball(along, Quat::identity(), range, Quat::identity(), TRUNK_TONE));
        }
        for hinge in (0..rig.bone_map.limbs.len()).flat_map(|leg| rig.bone_map.hinges(leg, &rig.rest)) {
            joints[hinge.bone] = Some(LimitedJoint::hinge(hinge.axis, now(hinge.bone), hinge.range, 0.0, MIDDLE_TONE));
        }
    }
    let started = |(bone, joint): (usize, Option<LimitedJoint>)| Some(LimitedJoint { start: now(bone), ..joint? });
    joints.into_iter().enumerate().map(started).collect()
}

/// What a map has `given` of the range is kept as it is.
fn of_role(role: Role, limb: Option<&Limb>, given: Range, now: Quat) -> Option<LimitedJoint> {
    let usual = Range::usual(role);
    let cone = |share: f32| {
        let twist = given.twist.or(usual.twist.map(|bounds| bounds.map(|bound| bound * share)));
        given.swing.or(usual.swing.map(|swing| swing * share)).zip(twist)
    };
    let slumped = |share: f32| {
        let range = cone(share)?;
        let centre = about(LEFT, if given.swing.is_some() { 0.0 } else { SLUMP * range.0 });
        Some(LimitedJoint::ball(UP, centre, range, centre, TRUNK_TONE))
    };
    match (role, limb) {
        (Role::Spine(_), _) => slumped(SPINE_SHARE),
        (Role::Neck | Role::Head, _) => slumped(END_SHARE),
        (Role::Limb(kind, side, Segment::Upper), Some(limb)) => {
            let outwards = LEFT * side.sign();
            let along = limb.along();
            let (hanging, share) = match kind {
                LimbKind::Leg => (-UP + FORWARD * 0.6 + outwards * 0.1, HIP_SHARE),
                LimbKind::Arm => (-UP + FORWARD * 0.3 + outwards * 0.6, 1.0),
            };
            Some(LimitedJoint::ball(
                along,
                socket_centre(limb.kind, limb.side),
                cone(share)?,
                arc(along, hanging),
                SOCKET_TONE,
            ))
        }
        (Role::Limb(_, _, Segment::Lower), Some(limb)) => {
            Some(LimitedJoint::hinge(limb.hinge(), now, given.or(usual).bend?, RELAXED_BEND, MIDDLE_TONE))
        }
        (Role::Limb(_, _, Segment::End), Some(limb)) => {
            Some(LimitedJoint::ball(limb.along(), Quat::identity(), cone(END_SHARE)?, Quat::identity(), END_TONE))
        }
        (Role::Limb(_, _, Segment::Toes), _) => Some(LimitedJoint::hinge(LEFT, now, TOES, 0.0, END_TONE)),
        _ => None,
    }
}
