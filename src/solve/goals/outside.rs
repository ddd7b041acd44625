//! A patch stays outside a solid: none of its points is inside.

use super::support::Load;
use crate::figure::{POINTS, Patch, Solid};
use crate::math::{Rigid, Vec3};
use crate::solve::constraint::Moment;
use crate::solve::row::{Demand, Pull, Row, Rows};

/// A solid has no say over what is farther from it than this, in metres.
const NEAR: f32 = 0.015;

/// The search for the deepest point stops this near the truth, in metres, or after this many planes.
const CLOSE_ENOUGH: f32 = 0.006;
const MOST_ROUNDS: usize = 3;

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
        bearing(patch, solid, pose, frame).map(|(load, _)| load.lowest - patch.margin)
    }

    pub(in crate::solve) fn rows(&self, moment: &Moment, rows: &mut impl Rows) {
        let (patch, solid, pose) =
            (&moment.scene.patches[self.patch], &moment.scene.solids[self.solid], moment.poses.frame(moment.frame));
        if let Some((load, normal)) = bearing(patch, solid, pose, moment.frame)
            .filter(|(load, _)| load.lowest - patch.margin + self.overlap < NEAR)
        {
            let support = load.support(patch, pose, moment.frame);
            let on_solid = pose[solid.bone].inverse().point(support.origin + support.offset);
            let pulls = support.pulls(normal).chain([Pull::at(pose, solid.bone, on_solid, -normal)]);
            rows.push(Row::new(load.lowest - patch.margin + self.overlap, Demand::NotNegative), pulls);
        }
    }
}

/// How the patch bears on the solid, and the solid's normal there in the world.
///
/// Every plane of the solid gives a lower bound on each point's distance. Starting with the plane that faces the
/// patch's middle, the bounds are raised by the plane that faces whichever point seems deepest.
fn bearing(patch: &Patch, solid: &Solid, pose: &[Rigid], frame: usize) -> Option<(Load, Vec3)> {
    let bone = pose[solid.bone];
    let in_solid = |point: Vec3| bone.rotation.inverse() * (point - bone.translation);
    let mut point = in_solid(patch.centre_in(pose));
    if (point - solid.centre).norm_squared() > (patch.radius + solid.radius + NEAR).powi(2) {
        return None;
    }
    let mut distance = Some(solid.distance(point)).filter(|&distance| distance < patch.radius + NEAR)?;
    let mut heights = [f32::MIN; POINTS];
    for round in 0.. {
        let (normal, offset) = solid.facing(point, distance);
        let normal = bone.rotation * normal;
        let above = patch.heights(pose, frame, normal, bone.translation + normal * offset);
        heights = std::array::from_fn(|point| heights[point].max(above[point]));
        let load = Load::new(&heights);
        if round == MOST_ROUNDS || load.lowest > patch.margin + NEAR {
            return Some((load, normal));
        }
        let support = load.support(patch, pose, frame);
        point = in_solid(support.origin + support.offset);
        distance = solid.distance(point);
        if round > 0 && distance < load.lowest + CLOSE_ENOUGH {
            return Some((load, normal));
        }
    }
    None
}
