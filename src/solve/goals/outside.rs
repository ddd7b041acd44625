//! A patch stays outside a solid: beyond the plane of the solid that faces it.

use super::support::Load;
use crate::figure::{Patch, Solid};
use crate::math::{Rigid, Vec3};
use crate::solve::constraint::Moment;
use crate::solve::row::{Demand, Pull, Row, Rows};

/// A solid has no say over what is farther from it than this, in metres.
const NEAR: f32 = 0.015;

#[derive(Debug, Clone)]
pub(crate) struct Outside {
    pub patch: usize,
    pub solid: usize,
    /// How deep the patch may go all the same.
    pub overlap: f32,
}

impl Outside {
    /// The gap between a patch and a solid, negative if they overlap; `None` if they are far apart.
    pub fn gap(patch: &Patch, solid: &Solid, pose: &[Rigid], frame: usize) -> Option<f32> {
        bearing(patch, solid, pose, frame).map(|(load, _)| load.lowest)
    }

    pub(in crate::solve) fn rows(&self, moment: &Moment, rows: &mut impl Rows) {
        let (patch, solid, pose) =
            (&moment.scene.patches[self.patch], &moment.scene.solids[self.solid], moment.poses.frame(moment.frame));
        if let Some((load, normal)) =
            bearing(patch, solid, pose, moment.frame).filter(|(load, _)| load.lowest + self.overlap < NEAR)
        {
            let support = load.support(patch, pose, moment.frame);
            let on_solid = pose[solid.bone].inverse().point(support.origin + support.offset);
            let pulls = support.pulls(normal).chain([Pull::at(pose, solid.bone, on_solid, -normal)]);
            rows.push(Row::new(load.lowest + self.overlap, Demand::NotNegative), pulls);
        }
    }
}

/// How the patch bears on the solid, and the solid's normal there in the world.
fn bearing(patch: &Patch, solid: &Solid, pose: &[Rigid], frame: usize) -> Option<(Load, Vec3)> {
    let bone = pose[solid.bone];
    let centre = bone.rotation.inverse() * (patch.centre_in(pose) - bone.translation);
    if (centre - solid.centre).norm_squared() > (patch.radius + solid.radius + NEAR).powi(2) {
        return None;
    }
    let distance = Some(solid.distance(centre)).filter(|&distance| distance < patch.radius + NEAR)?;
    let (normal, offset) = solid.facing(centre, distance);
    let normal = bone.rotation * normal;
    Some((Load::new(&patch.heights(pose, frame, normal, bone.translation + normal * offset)), normal))
}
