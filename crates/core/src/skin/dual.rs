//! Dual-quaternion skinning.
//!
//! A dual quaternion holds no scale, so each bone's transform is split in three. A stretch about the joint is blended
//! linearly; a rigid motion is blended as a dual quaternion; and the transform of the topmost bone, which holds
//! whatever scale or mirror the armature has, comes last and needs no blending.

use nalgebra::{Quaternion, Rotation3};

use super::normal_matrix;
use crate::data::model::{Influence, Mesh};
use crate::math::{Affine, Mat3, Quat, Rigid, Vec3, sort_by_score};

/// Enough steps of the polar iteration for axes whose scales differ a thousandfold.
const POLAR_STEPS: usize = 12;
/// A transform whose determinant is below this at unit norm is too flat to invert in single precision.
const MIN_VOLUME: f32 = 1e-5;

/// The transform of each bone of a mesh.
pub(super) struct Palette {
    bones: Vec<SplitBone>,
    world_from_top: Affine,
    world_from_top_normal: Mat3,
}

struct SplitBone {
    stretch: Affine,
    stretch_normal: Mat3,
    real: Quaternion<f32>,
    dual: Quaternion<f32>,
}

impl Palette {
    pub fn new(mesh: &Mesh, world: &[Affine]) -> Self {
        let top = mesh.bones.iter().map(|bone| bone.joint).min().map(|joint| world[joint]);
        let world_from_top = top.filter(|top| is_solid(&top.linear)).unwrap_or_else(Affine::identity);
        let top_from_world = world_from_top.inverse().unwrap_or_else(Affine::identity);
        let split = |world_from_mesh: Affine| {
            let top_from_mesh = top_from_world * world_from_mesh;
            let rotation = nearest_rotation(&top_from_mesh.linear);
            (top_from_mesh, rotation, rotation.inverse().to_rotation_matrix() * top_from_mesh.linear)
        };
        let parts: Vec<_> = mesh.palette(world).into_iter().map(split).collect();
        let shared = median_stretch(parts.iter().map(|&(.., stretch)| stretch).collect());

        let bones = mesh.bones.iter().zip(parts).map(|(bone, (top_from_mesh, rotation, stretch))| {
            // The stretch leaves the joint where the whole mesh's would put it, so neighbours still share their pivots.
            let joint =
                bone.node_from_mesh.inverse().map_or(Vec3::zeros(), |mesh_from_node| mesh_from_node.translation);
            let translation = top_from_mesh.point(joint) - rotation * (shared * joint);
            SplitBone {
                stretch: Affine { linear: stretch, translation: (shared - stretch) * joint },
                stretch_normal: normal_matrix(&stretch),
                real: *rotation,
                dual: Quaternion::from_imag(translation / 2.0) * *rotation,
            }
        });
        Self { bones: bones.collect(), world_from_top, world_from_top_normal: normal_matrix(&world_from_top.linear) }
    }

    pub fn position(&self, position: Vec3, influences: &[Influence]) -> Vec3 {
        let stretched = self.weighted(influences).map(|(bone, weight)| bone.stretch.point(position) * weight).sum();
        self.world_from_top.point(self.motion(influences).point(stretched))
    }

    /// The posed normal, which is not of unit length.
    pub fn normal(&self, normal: Vec3, influences: &[Influence]) -> Vec3 {
        let stretched: Vec3 =
            self.weighted(influences).map(|(bone, weight)| bone.stretch_normal * normal * weight).sum();
        self.world_from_top_normal * (self.motion(influences).rotation * stretched)
    }

    fn motion(&self, influences: &[Influence]) -> Rigid {
        // Of the two signs of each rotation, the one nearer the heaviest bone's goes the short way round. The sum is
        // then at least as long as that bone's weight.
        let heaviest = self.bones[influences[0].bone as usize].real;
        let mut real = Quaternion::default();
        let mut dual = Quaternion::default();
        for (bone, weight) in self.weighted(influences) {
            let weight = weight.copysign(bone.real.dot(&heaviest));
            real += bone.real * weight;
            dual += bone.dual * weight;
        }
        Rigid::new((dual * real.conjugate()).imag() * (2.0 / real.norm_squared()), Quat::new_normalize(real))
    }

    fn weighted(&self, influences: &[Influence]) -> impl Iterator<Item = (&SplitBone, f32)> {
        let weighted = influences.iter().take_while(|influence| influence.weight > 0.0);
        weighted.map(|influence| (&self.bones[influence.bone as usize], influence.weight))
    }
}

fn is_solid(linear: &Mat3) -> bool {
    linear.normalize().determinant().abs() > MIN_VOLUME
}

/// The rotation of the polar decomposition. A mirror stays in the stretch, and so does all of a flat transform.
fn nearest_rotation(linear: &Mat3) -> Quat {
    if !is_solid(linear) {
        return Quat::identity();
    }
    let mut turn = linear.normalize();
    turn /= turn.determinant().cbrt();
    for _ in 0..POLAR_STEPS {
        turn = (turn + turn.try_inverse().map_or(turn, |inverse| inverse.transpose())) / 2.0;
    }
    Quat::new_normalize(*Quat::from_rotation_matrix(&Rotation3::from_matrix_unchecked(turn)))
}

/// What most bones do to the mesh, such as a change of units.
fn median_stretch(mut stretches: Vec<Mat3>) -> Mat3 {
    sort_by_score(&mut stretches, Mat3::trace);
    stretches.get(stretches.len() / 2).copied().unwrap_or_else(Mat3::identity)
}
