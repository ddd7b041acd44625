//! Moves vertices and normals with their bones.
//!
//! [`deform`] splits a mesh among threads, and runs one [`SkinMethod`] on each piece. [`linear`] blends matrices, with
//! [`avx2`] as its fast path, and [`dual`] blends dual quaternions. No vertex depends on another, so the result is the
//! same however the mesh is split.

#[cfg(target_arch = "x86_64")]
mod avx2;
mod dual;
mod linear;

use rayon::prelude::*;

use crate::math::{Affine, Mat3, UP, Vec3};
use crate::model::{Influence, Mesh};

/// The vertices in one thread's task: tens of microseconds of work, which is worth waking a thread for.
const TASK_VERTICES: usize = 8192;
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

/// Writes a mesh's vertices in the world, given each node in the world.
///
/// `normals` and `posed_normals` have one entry a vertex, or are both empty. Without `vectorised`, a linear blend takes
/// the plain path.
pub(crate) fn deform(
    (mesh, normals): (&Mesh, &[Vec3]),
    world: &[Affine],
    (method, vectorised): (SkinMethod, bool),
    (posed_positions, posed_normals): (&mut [[f32; 3]], &mut [[f32; 3]]),
) {
    let width = mesh.influences_per_vertex;
    if method == SkinMethod::DualQuaternion {
        let palette = dual::Palette::new(mesh, world);
        in_tasks(mesh, &mesh.positions, posed_positions, |piece, posed| {
            piece.map_into(posed, |position, influences| palette.position(position, influences));
        });
        in_tasks(mesh, normals, posed_normals, |piece, posed| {
            piece.map_into(posed, |normal, influences| direction(palette.normal(normal, influences)));
        });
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
    if !normals.is_empty() {
        let turn = |bone: &Affine| Affine { linear: normal_matrix(&bone.linear), translation: Vec3::zeros() };
        let palette = linear::Palette::new(bones.iter().map(turn).collect(), vectorised);
        in_tasks(mesh, normals, posed_normals, |piece, posed| {
            blend(&palette, piece, posed);
            posed.iter_mut().for_each(|normal| *normal = direction(Vec3::from(*normal)).into());
        });
    }
    let palette = linear::Palette::new(bones, vectorised);
    in_tasks(mesh, &mesh.positions, posed_positions, |piece, posed| blend(&palette, piece, posed));
}

/// A mesh's triangles, anticlockwise from outside once it is posed: those on a bone that mirrors at rest are reversed.
pub(crate) fn outward_triangles(mesh: &Mesh, rest_world: &[Affine]) -> Vec<[u32; 3]> {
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

impl Piece<'_> {
    #[inline]
    fn map_into(self, posed: &mut [[f32; 3]], pose: impl Fn(Vec3, &[Influence]) -> Vec3) {
        let vertices = self.vectors.iter().zip(self.influences.chunks_exact(self.influences_per_vertex));
        for ((&vector, influences), posed) in vertices.zip(posed) {
            *posed = pose(vector, influences).into();
        }
    }
}

fn in_tasks(mesh: &Mesh, vectors: &[Vec3], posed: &mut [[f32; 3]], work: impl Fn(Piece, &mut [[f32; 3]]) + Sync) {
    let influences_per_vertex = mesh.influences_per_vertex;
    let pieces =
        vectors.par_chunks(TASK_VERTICES).zip(mesh.influences.par_chunks(TASK_VERTICES * influences_per_vertex));
    pieces.zip(posed.par_chunks_mut(TASK_VERTICES)).for_each(|((vectors, influences), posed)| {
        work(Piece { vectors, influences, influences_per_vertex }, posed);
    });
}

/// The inverse transpose, at one size for any scale so that bones count by their weights alone. It is made of
/// cofactors, which a flattened bone still has.
fn normal_matrix(linear: &Mat3) -> Mat3 {
    let linear = linear.try_normalize(0.0).unwrap_or_default();
    let [x, y, z] = [0, 1, 2].map(|axis| Vec3::from(linear.column(axis)));
    let cofactors = Mat3::from_columns(&[y.cross(&z), z.cross(&x), x.cross(&y)]);
    cofactors.try_normalize(0.0).unwrap_or_default() * if linear.determinant() < 0.0 { -1.0 } else { 1.0 }
}

/// Files need a unit normal even where the surface has collapsed.
#[inline]
fn direction(normal: Vec3) -> Vec3 {
    let length = normal.norm();
    if length > MIN_NORMAL_LENGTH { normal * length.recip() } else { UP }
}

#[cfg(test)]
mod tests;
