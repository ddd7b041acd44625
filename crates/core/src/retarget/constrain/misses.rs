//! How far poses are from what the solve would ask of the hands and feet, without solving.

use super::{attachments, touches};
use crate::data::poses::WorldClip;
use crate::source::contact::{Overlaps, Touch};
use crate::target::{Clearance, TargetBody};

/// How deep the limbs of a body, and what it carries, go into it and into the floor.
pub(crate) fn overlaps(body: &TargetBody, poses: &WorldClip) -> Overlaps {
    let mut overlaps = Overlaps::default();
    for Clearance { part, solids } in &body.surface.clearances {
        let deepest = if body.rig.bone_map.is_foot(*part) { &mut overlaps.legs } else { &mut overlaps.arms };
        let pieces = &body.surface.pieces[part];
        let depths = poses.iter().flat_map(|pose| solids.iter().map(|solid| body.surface.depth(pieces, solid.0, pose)));
        *deepest = depths.fold(*deepest, f32::max);
    }
    for attachment in &body.attachments {
        let sunk = &mut overlaps.sunk[usize::from(attachment.arm.is_some())];
        *sunk = poses.iter().map(|pose| -attachments::lowest(attachment, pose)).fold(*sunk, f32::max);
        let pieces = attachments::pieces(body, attachment);
        let depths = poses.iter().flat_map(|pose| attachments::depths(body, attachment, &pieces, pose));
        overlaps.held = depths.map(|(_, depth)| depth).fold(overlaps.held, f32::max);
    }
    overlaps
}

/// The farthest that a palm is from where a touch would put it, counted by the touch's weight.
pub(crate) fn of_touch(body: &TargetBody, poses: &WorldClip, touch: &Touch) -> f32 {
    let (hand, palm) = (body.rig.bone_map.limbs[touch.limb].last(), body.palm(touch.limb).0);
    let miss = |(frame, place)| {
        let pose = poses.frame(frame);
        let (bone, point) = touches::target(body, pose, touch.region, place)?;
        Some((pose[hand].point(palm) - pose[bone].point(point)).norm() * place.weight)
    };
    touch.frames().zip(&touch.places).filter_map(miss).fold(0.0, f32::max)
}
