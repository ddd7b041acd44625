//! How far poses are from what the solve would ask of the hands and feet, without solving.

use super::{Inputs, clearance, touches};
use crate::anatomy::LimbKind;
use crate::data::poses::WorldClip;
use crate::retarget::solve::{Shapes, Term};
use crate::source::contact::{Contacts, Overlaps, Touch};
use crate::target::TargetBody;

/// How deep the limbs of a body go into it.
pub(crate) fn overlaps(body: &TargetBody, poses: &WorldClip) -> Overlaps {
    let shapes = Shapes { patches: &body.surface.patches, solids: &body.surface.solids };
    let inputs = Inputs { body, contacts: &Contacts::default(), patches: shapes.patches, poses, is_loop: false };
    let mut constraints = Vec::new();
    clearance::add(&inputs, &mut constraints);
    let mut overlaps = Overlaps::default();
    for constraint in constraints {
        let Term::Outside(outside) = constraint.term else { continue };
        let limb = body.rig.limb_of(shapes.patches[outside.patch].bone());
        let is_leg = limb.is_some_and(|limb| body.rig.bone_map.limbs[limb].kind == LimbKind::Leg);
        let deepest = if is_leg { &mut overlaps.legs } else { &mut overlaps.arms };
        let gaps = poses.iter().filter_map(|pose| outside.gap(&shapes, pose, 0));
        *deepest = gaps.fold(*deepest, |deepest, gap| deepest.max(-gap));
    }
    overlaps
}

/// The farthest that a palm is from where a touch would put it, counted by the touch's weight.
pub(crate) fn of_touch(body: &TargetBody, poses: &WorldClip, touch: &Touch) -> f32 {
    let contacts = Contacts { touches: vec![touch.clone()], ..Contacts::default() };
    let inputs = Inputs { body, contacts: &contacts, patches: &body.surface.patches, poses, is_loop: false };
    let mut constraints = Vec::new();
    touches::add(&inputs, &mut constraints);
    let Some(Term::Meet(meet)) = constraints.first().map(|constraint| &constraint.term) else { return 0.0 };
    let miss = |(index, &(bone, point)): (usize, &(usize, _))| {
        let pose = poses.frame(touch.first_frame + index);
        (pose[meet.bone].point(meet.point) - pose[bone].point(point)).norm() * touch.places[index].weight
    };
    meet.targets.iter().enumerate().map(miss).fold(0.0, f32::max)
}
