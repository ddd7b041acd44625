//! Moves vertices and normals with their bones.
//!
//! [`deform`] runs one [`SkinMethod`] on a run of a mesh's vertices. `linear` blends matrices, and `dual` blends dual
//! quaternions. No vertex depends on another, so a caller may split a mesh among threads.

mod dual;
mod linear;

use std::ops::Range;

use crate::data::model::{Influence, Mesh};
use crate::math::{Affine, Mat3, UP, Vec3};

/// A blended normal shorter than this has been cancelled or scaled away, and gives no direction.
const MIN_NORMAL_LENGTH: f32 = 1e-12;

/// How the bones that share a vertex are combined.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum SkinMethod {
    /// The weighted mean of where each bone puts the vertex, as glTF specifies.
    #[default]
    Linear,
    /// The weighted mean of the bones' motions, which keeps the volume of bent and twisted joints.
    DualQuaternion,
    /// Each vertex follows its heaviest bone alone.
    Rigid,
}

/// Writes a mesh's vertices in the world from the `first` on, as many as there is room for. `world` has each node.
///
/// `normals` are those of the whole mesh at rest. They are not needed if `posed_normals` is empty.
pub fn deform(
    (mesh, normals): (&Mesh, &[Vec3]),
    world: &[Affine],
    method: SkinMethod,
    first: usize,
    (posed_positions, posed_normals): (&mut [[f32; 3]], &mut [[f32; 3]]),
) {
    let width = mesh.influences_per_vertex;
    let positions = Piece::new(mesh, &mesh.positions, first..first + posed_positions.len());
    let normals = Piece::new(mesh, normals, first..first + posed_normals.len());
    if method == SkinMethod::DualQuaternion {
        let palette = dual::Palette::new(mesh, world);
        positions.map_into(posed_positions, |position, influences| palette.position(position, influences));
        normals.map_into(posed_normals, |normal, influences| direction(palette.normal(normal, influences)));
        return;
    }

    let blend = |palette: &linear::Palette, piece: Piece, posed: &mut [[f32; 3]]| {
        if method == SkinMethod::Rigid || width == 1 {
            palette.follow(piece, posed)
        } else {
            palette.blend(piece, posed)
        }
    };
    let bones = mesh.palette(world);
    if !posed_normals.is_empty() {
        let turn = |bone: &Affine| Affine { linear: normal_matrix(&bone.linear), translation: Vec3::zeros() };
        blend(&linear::Palette::new(bones.iter().map(turn).collect()), normals, posed_normals);
        posed_normals.iter_mut().for_each(|normal| *normal = direction(Vec3::from(*normal)).into());
    }
    blend(&linear::Palette::new(bones), positions, posed_positions);
}

/// A mesh's triangles, anticlockwise from outside once it is posed: those on a bone that mirrors at rest are reversed.
pub fn outward_triangles(mesh: &Mesh, rest_world: &[Affine]) -> Vec<[u32; 3]> {
    let mirrors: Vec<bool> = mesh.palette(rest_world).iter().map(|bone| bone.linear.determinant() < 0.0).collect();
    let is_mirrored =
        |vertex: u32| mirrors[mesh.influences[vertex as usize * mesh.influences_per_vertex].bone as usize];
    mesh.triangles.iter().map(|&[a, b, c]| if is_mirrored(a) { [a, c, b] } else { [a, b, c] }).collect()
}

/// The positions or the normals of a run of vertices, with their influences.
#[derive(Clone, Copy)]
struct Piece<'a> {
    vectors: &'a [Vec3],
    influences: &'a [Influence],
    influences_per_vertex: usize,
}

impl<'a> Piece<'a> {
    fn new(mesh: &'a Mesh, vectors: &'a [Vec3], vertices: Range<usize>) -> Self {
        let width = mesh.influences_per_vertex;
        let influences = &mesh.influences[vertices.start * width..vertices.end * width];
        Self { vectors: vectors.get(vertices).unwrap_or_default(), influences, influences_per_vertex: width }
    }

    #[inline]
    fn map_into(self, posed: &mut [[f32; 3]], pose: impl Fn(Vec3, &[Influence]) -> Vec3) {
        let vertices = self.vectors.iter().zip(self.influences.chunks_exact(self.influences_per_vertex));
        for ((&vector, influences), posed) in vertices.zip(posed) {
            *posed = pose(vector, influences).into();
        }
    }
}

/// The inverse transpose, at one size for any scale so that bones count by their weights alone. It is made of
/// cofactors, which a flattened bone still has.
fn normal_matrix(linear: &Mat3) -> Mat3 {
    let linear = linear.try_normalize(0.0).unwrap_or_default();
    let [x, y, z] = [0, 1, 2].map(|axis| Vec3::from(linear.column(axis)));
    let cofactors = Mat3::from_columns(&[y.cross(&z), z.cross(&x), x.cross(&y)]);
    cofactors.try_normalize(0.0).unwrap_or_default() * if linear.determinant() < 0.0 { -1.0 } else { 1.0 }
}

/// A normal at unit length. Files need one even where the surface has collapsed.
#[inline]
fn direction(normal: Vec3) -> Vec3 {
    let length = normal.norm();
    if length > MIN_NORMAL_LENGTH { normal * length.recip() } else { UP }
}

#[cfg(test)]
mod tests;
