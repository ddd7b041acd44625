//! A patch stays outside a solid: none of its points is inside.

use super::support::Load;
use crate::figure::PerPoint;
use crate::math::{Rigid, Vec3};
use crate::solve::constraint::{Moment, Scene};
use crate::solve::row::{Demand, Pull, Row, Rows};

/// A solid has no say over what is farther from it than this, in metres.
const NEAR: f32 = 0.015;
/// The search for the deepest point stops once the normal turns by less than this cosine, or after this many planes.
const SAME_NORMAL: f32 = 0.97;
const MOST_PLANES: usize = 3;

#[derive(Debug, Clone)]
pub(crate) struct Outside {
    pub patch: usize,
    pub solid: usize,
    /// How deep the patch may go all the same.
    pub overlap: f32,
    /// The preferred way out from deep inside, in the solid's frame; the longer, the more it is preferred. The nearest
    /// way out would flip from front to back as a hand swings through a thigh.
    pub escape: Vec3,
}

/// How the points of a patch lie against a solid.
struct Bearing {
    heights: PerPoint,
    lowest: f32,
    /// The solid's, in the world.
    normal: Vec3,
}

impl Outside {
    /// The gap between the patch and the solid, negative if they overlap; `None` if they are far apart.
    pub fn gap(&self, scene: &Scene, pose: &[Rigid], frame: usize) -> Option<f32> {
        self.bearing(scene, pose, frame).ok().map(|bearing| bearing.lowest - scene.patches[self.patch].margin)
    }

    pub(in crate::solve) fn rows(&self, moment: &Moment, rows: &mut Rows) {
        let (patch, bone, pose) =
            (&moment.scene.patches[self.patch], moment.scene.solids[self.solid].bone, moment.poses.frame(moment.frame));
        let Bearing { heights, lowest, normal } = match self.bearing(moment.scene, pose, moment.frame) {
            Ok(bearing) => bearing,
            Err(slack) => return rows.slack = slack,
        };
        let error = lowest - patch.margin + self.overlap;
        rows.slack = error - NEAR;
        if error < NEAR {
            let support = Load::new(&heights, lowest).support(patch, pose, moment.frame);
            let back = Pull { bone, earlier: false, force: -normal, torque: normal.cross(&support.offset) };
            rows.push(Row::new(error, Demand::NotNegative), support.pulls(normal).chain([back]));
        }
    }

    /// How the patch bears on the solid; or by how much even the sphere around it is too far away to matter.
    ///
    /// Every plane of the solid gives a lower bound on each point's distance. Starting with the plane that faces the
    /// patch's middle, the bounds are raised by the plane that faces whichever point seems deepest.
    #[inline]
    fn bearing(&self, scene: &Scene, pose: &[Rigid], frame: usize) -> Result<Bearing, f32> {
        let (patch, solid) = (&scene.patches[self.patch], &scene.solids[self.solid]);
        let (bone, reach) = (pose[solid.bone], patch.radius + NEAR - self.overlap);
        let in_solid = |point: Vec3| bone.rotation.inverse() * (point - bone.translation);
        let middle = in_solid(patch.centre_in(pose));
        let apart = (middle - solid.centre).norm() - solid.radius;
        let distance = if apart < reach { solid.distance(middle) } else { apart };
        if distance >= reach {
            return Err(distance - reach);
        }
        let above_plane = |mut point: Vec3, mut distance: f32| {
            if distance < 0.0 {
                point -= self.escape * distance;
                distance = solid.distance(point);
            }
            let (normal, offset) = solid.facing(point, distance);
            let normal = bone.rotation * normal;
            (patch.heights(pose, frame, normal, bone.translation + normal * offset), normal)
        };
        let (mut heights, mut normal) = above_plane(middle, distance);
        let mut lowest = heights.least();
        for _ in 1..MOST_PLANES {
            if lowest > patch.margin + NEAR - self.overlap {
                break;
            }
            let support = Load::new(&heights, lowest).support(patch, pose, frame);
            let point = in_solid(support.origin + support.offset);
            let (above, next) = above_plane(point, solid.distance(point));
            heights = heights.combined(&above, |height, above| if above > height { above } else { height });
            lowest = heights.least();
            if std::mem::replace(&mut normal, next).dot(&next) > SAME_NORMAL {
                break;
            }
        }
        Ok(Bearing { heights, lowest, normal })
    }
}
