//! Skinning with matrices: their weighted sum, or the heaviest alone.

use fearless_simd::prelude::*;

use super::Piece;
use crate::data::model::Influence;
use crate::math::lanes::{Floats, Lanes, vectorised};
use crate::math::{Affine, Vec3};

/// Nearly every mesh has this many influences a vertex, so that count gets an unrolled loop.
const USUAL_INFLUENCES: usize = 4;

/// The transform of each bone of a mesh.
pub(super) struct Palette(Vec<Matrix>);

/// The X and Y columns, then the Z column and the translation, each padded to four numbers. It fills two vectors and
/// one cache line, so an influence costs two products and two sums.
#[repr(align(64))]
struct Matrix([Lanes; 2]);

impl Palette {
    pub fn new(bones: Vec<Affine>) -> Self {
        let pair = |a: Vec3, b: Vec3| Lanes([a.x, a.y, a.z, 0.0, b.x, b.y, b.z, 0.0]);
        let pack = |bone: &Affine| {
            let [x, y, z] = bone.linear.data.0.map(Vec3::from);
            Matrix([pair(x, y), pair(z, bone.translation)])
        };
        Self(bones.iter().map(pack).collect())
    }

    /// Moves each vector by all of its bones.
    pub fn blend(&self, piece: Piece, posed: &mut [[f32; 3]]) {
        let matrices = &self.0[..];
        let vertices = piece.vectors.iter().zip(posed);
        let width = piece.influences_per_vertex;
        vectorised!(simd => if width == USUAL_INFLUENCES {
            for ((vector, posed), influences) in vertices.zip(piece.influences.as_chunks::<USUAL_INFLUENCES>().0) {
                *posed = apply(weighted_sum(simd, matrices, influences), vector);
            }
        } else {
            for ((vector, posed), influences) in vertices.zip(piece.influences.chunks_exact(width)) {
                *posed = apply(weighted_sum(simd, matrices, influences), vector);
            }
        });
    }

    /// Moves each vector by its heaviest bone.
    pub fn follow(&self, piece: Piece, posed: &mut [[f32; 3]]) {
        let matrices = &self.0[..];
        let vertices = piece.vectors.iter().zip(piece.influences.chunks_exact(piece.influences_per_vertex));
        vectorised!(simd => for ((vector, influences), posed) in vertices.zip(posed) {
            let Matrix([first, second]) = &matrices[influences[0].bone as usize];
            *posed = apply([first.load(simd), second.load(simd)], vector);
        });
    }
}

#[inline(always)]
fn weighted_sum<S: Simd>(simd: S, matrices: &[Matrix], influences: &[Influence]) -> [Floats<S>; 2] {
    let mut sum = [Floats::splat(simd, 0.0); 2];
    for &Influence { bone, weight } in influences {
        let Matrix([first, second]) = &matrices[bone as usize];
        sum = [first.load(simd).mul_add(weight, sum[0]), second.load(simd).mul_add(weight, sum[1])];
    }
    sum
}

#[inline(always)]
fn apply<S: Simd>([first, second]: [Floats<S>; 2], point: &Vec3) -> [f32; 3] {
    let [x, y, z] = point.data.0[0];
    let (x_column, y_column) = first.split();
    let (z_column, translation) = second.split();
    let sum = x_column.mul_add(x, y_column.mul_add(y, z_column.mul_add(z, translation)));
    let [x, y, z, _] = sum.to_array();
    [x, y, z]
}
