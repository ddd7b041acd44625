//! A patch stays outside a solid: none of its points is inside.

use super::support::Load;
use crate::figure::POINTS;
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

impl Outside {
    /// The gap between the patch and the solid, negative if they overlap; `None` if they are far apart.
    pub fn gap(&self, scene: &Scene, pose: &[Rigid], frame: usize) -> Option<f32> {
        self.bearing(scene, pose, frame).map(|(load, _)| load.lowest - scene.patches[self.patch].margin)
    }

    pub(in crate::solve) fn rows(&self, moment: &Moment, rows: &mut impl Rows) {
        let (patch, bone, pose) =
            (&moment.scene.patches[self.patch], moment.scene.solids[self.solid].bone, moment.poses.frame(moment.frame));
        let Some((load, normal)) = self.bearing(moment.scene, pose, moment.frame) else { return };
        let error = load.lowest - patch.margin + self.overlap;
        if error < NEAR {
            let support = load.support(patch, pose, moment.frame);
            let on_solid = pose[bone].inverse().point(support.origin + support.offset);
            rows.push(
                Row::new(error, Demand::NotNegative),
                support.pulls(normal).chain([Pull::at(pose, bone, on_solid, -normal)]),
            );
        }
    }

    /// How the patch bears on the solid, and the solid's normal there in the world.
    ///
    /// Every plane of the solid gives a lower bound on each point's distance. Starting with the plane that faces the
    /// patch's middle, the bounds are raised by the plane that faces whichever point seems deepest.
    fn bearing(&self, scene: &Scene, pose: &[Rigid], frame: usize) -> Option<(Load, Vec3)> {
        let (patch, solid) = (&scene.patches[self.patch], &scene.solids[self.solid]);
        let (bone, reach) = (pose[solid.bone], patch.radius + NEAR - self.overlap);
        let in_solid = |point: Vec3| bone.rotation.inverse() * (point - bone.translation);
        let mut point = in_solid(patch.centre_in(pose));
        if (point - solid.centre).norm_squared() > (reach + solid.radius).powi(2) {
            return None;
        }
        let (mut heights, mut found) = ([f32::MIN; POINTS], None::<(Load, Vec3)>);
        for _ in 0..MOST_PLANES {
            let mut distance = Some(solid.distance(point)).filter(|&distance| found.is_some() || distance < reach)?;
            if distance < 0.0 {
                point -= self.escape * distance;
                distance = solid.distance(point);
            }
            let (normal, offset) = solid.facing(point, distance);
            let normal = bone.rotation * normal;
            let is_settled = found.as_ref().is_some_and(|(_, last)| last.dot(&normal) > SAME_NORMAL);
            let above = patch.heights(pose, frame, normal, bone.translation + normal * offset);
            heights
                .iter_mut()
                .zip(above)
                .for_each(|(height, above)| *height = if above > *height { above } else { *height });
            let (load, _) = found.insert((Load::new(&heights), normal));
            if is_settled || load.lowest > patch.margin + NEAR - self.overlap {
                break;
            }
            let support = load.support(patch, pose, frame);
            point = in_solid(support.origin + support.offset);
        }
        found
    }
}
