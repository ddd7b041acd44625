//! A patch stays outside a solid: none of its points is inside.

use fearless_simd::Simd;

use super::support::Load;
use crate::math::lanes::vectorised;
use crate::math::patch::{POINTS, PerPoint};
use crate::math::{Rigid, Vec3, turned};
use crate::retarget::solve::row::{Bound, Pull, Row, Rows};
use crate::retarget::solve::view::{FrameView, Shapes};

/// A solid is inactive for a patch that is farther from it than this, in metres.
const NEAR: f32 = 0.015;
/// The search for the deepest point stops once the cosine between one normal and the next is above this.
const SAME_NORMAL: f32 = 0.97;
/// The search for the deepest point tries at most this many planes.
const MOST_PLANES: usize = 3;

#[derive(Debug, Clone)]
pub(crate) struct Outside {
    pub patch: usize,
    pub solid: usize,
    /// How deep the patch is allowed to go, in metres.
    pub overlap: f32,
    /// The preferred way out from deep inside, in the solid's frame; the longer, the more it is preferred. The nearest
    /// way out would flip from front to back as a hand swings through a thigh.
    pub escape: Vec3,
}

/// How the points of a patch lie against a solid.
struct Bearing {
    heights: PerPoint,
    lowest: f32,
    /// The solid's outward normal, in the world.
    normal: Vec3,
    /// The plane of that normal, in the solid's frame.
    plane: (Vec3, f32),
}

impl Outside {
    /// The gap between the patch and the solid, negative if they overlap; `None` if they are far apart.
    pub fn gap(&self, shapes: &Shapes, pose: &[Rigid], frame: usize) -> Option<f32> {
        (self.apart(shapes, pose) <= 0.0)
            .then(|| vectorised!(simd => self.bearing(simd, shapes, pose, frame)))?
            .ok()
            .map(|bearing| bearing.lowest - shapes.patches[self.patch].margin)
    }

    pub(in crate::retarget::solve) fn rows(&self, view: &FrameView, rows: &mut Rows) {
        rows.slack = self.apart(view.shapes, view.poses.frame(view.frame));
        if rows.slack <= 0.0 {
            vectorised!(simd => self.rows_with(simd, view, rows));
        }
    }

    /// The slack between the bounding spheres of the patch and the solid. While it is positive, the term is inactive.
    #[inline]
    fn apart(&self, shapes: &Shapes, pose: &[Rigid]) -> f32 {
        let patch = &shapes.patches[self.patch];
        let solid = &shapes.solids[self.solid];
        let between = patch.centre_in(pose) - pose[solid.bone].translation;
        let bone = pose[solid.bone].rotation;
        (between - turned(bone, solid.centre)).norm() - solid.radius - patch.radius - NEAR + self.overlap
    }

    #[inline(always)]
    fn rows_with<S: Simd>(&self, simd: S, view: &FrameView, rows: &mut Rows) {
        let patch = &view.shapes.patches[self.patch];
        let bone = view.shapes.solids[self.solid].bone;
        let pose = view.poses.frame(view.frame);
        // The plane that parted the two in the frame before mostly still does, and saves a search of all the others.
        if let Some((_, normal, offset)) = rows.last_plane.filter(|&(solid, ..)| solid == self.solid) {
            let normal = pose[bone].rotation * normal;
            let above = patch.heights_with(simd, pose, view.frame, normal, pose[bone].translation + normal * offset);
            rows.slack = above.least(simd) - patch.margin + self.overlap - NEAR;
            if rows.slack > 0.0 {
                return;
            }
        }
        let Bearing { heights, lowest, normal, plane } = match self.bearing(simd, view.shapes, pose, view.frame) {
            Ok(bearing) => bearing,
            Err(slack) => return rows.slack = slack,
        };
        let error = lowest - patch.margin + self.overlap;
        rows.slack = error - NEAR;
        rows.last_plane = (error >= NEAR).then_some((self.solid, plane.0, plane.1));
        if error < NEAR {
            let support = Load::new(simd, &heights, lowest).support(simd, patch, pose, view.frame);
            let back = Pull { bone, earlier: false, force: -normal, torque: normal.cross(&support.offset) };
            rows.push(Row::new(error, Bound::NotNegative), support.pulls(normal).chain([back]));
        }
    }

    /// How the patch bears on the solid; or the slack, if even its bounding sphere is too far away to matter.
    ///
    /// Every plane of the solid gives a lower bound on each point's distance. Starting with the plane that faces the
    /// patch's middle, the bounds are raised by the plane that faces whichever point seems deepest.
    #[inline(always)]
    fn bearing<S: Simd>(&self, simd: S, shapes: &Shapes, pose: &[Rigid], frame: usize) -> Result<Bearing, f32> {
        let patch = &shapes.patches[self.patch];
        let solid = &shapes.solids[self.solid];
        let bone = pose[solid.bone];
        let reach = patch.radius + NEAR - self.overlap;
        let in_solid = |point: Vec3| turned(bone.rotation.inverse(), point - bone.translation);
        let mut point = in_solid(patch.centre_in(pose));
        let mut distance = solid.distance_with(simd, point);
        if distance >= reach {
            return Err(distance - reach);
        }
        let mut bearing = Bearing {
            heights: PerPoint([f32::MIN; POINTS]),
            lowest: 0.0,
            normal: Vec3::zeros(),
            plane: Default::default(),
        };
        for planes in 1.. {
            if distance < 0.0 {
                point -= self.escape * distance;
                distance = solid.distance_with(simd, point);
            }
            let plane @ (normal, offset) = solid.facing(simd, point, distance);
            let normal = bone.rotation * normal;
            let above = patch.heights_with(simd, pose, frame, normal, bone.translation + normal * offset);
            let heights = above.combined(&bearing.heights, |above, height| if above > height { above } else { height });
            let is_settled = planes == MOST_PLANES || bearing.normal.dot(&normal) > SAME_NORMAL;
            bearing = Bearing { heights, lowest: heights.least(simd), normal, plane };
            if is_settled || bearing.lowest > patch.margin + NEAR - self.overlap {
                break;
            }
            let support = Load::new(simd, &heights, bearing.lowest).support(simd, patch, pose, frame);
            point = in_solid(support.origin + support.offset);
            distance = solid.distance_with(simd, point);
        }
        Ok(bearing)
    }
}
