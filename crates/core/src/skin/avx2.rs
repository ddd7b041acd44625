//! The linear blend in AVX2. A matrix fills two registers, so an influence costs two products and two sums.
//!
//! Intrinsics are used because the compiler does not find this form in plain arrays: it takes the registers apart to
//! store three numbers, and the best plain form runs at two thirds of the speed.

use std::arch::x86_64::{
    __m256, _mm_add_ps, _mm_extract_ps, _mm_set1_ps, _mm256_add_ps, _mm256_castps256_ps128, _mm256_extractf128_ps,
    _mm256_mul_ps, _mm256_set1_ps, _mm256_setr_m128, _mm256_setr_ps,
};

use super::Piece;
use crate::data::model::Influence;
use crate::math::{Affine, Vec3};

/// Nearly every mesh has this many influences a vertex, so that count gets an unrolled loop.
const USUAL_INFLUENCES: usize = 4;

/// The X and Y columns, then the Z column and the translation, each padded to four numbers. It fills one cache line.
#[repr(align(64))]
struct Matrix([__m256; 2]);

/// The bones' matrices, packed for AVX2. One exists only on a processor that has it.
pub(super) struct Palette(Vec<Matrix>);

impl Palette {
    pub fn new(bones: &[Affine]) -> Option<Self> {
        // SAFETY: the function needs only AVX2, which has just been detected.
        is_x86_feature_detected!("avx2").then(|| Self(bones.iter().map(|bone| unsafe { pack(bone) }).collect()))
    }

    pub fn blend(&self, piece: Piece, posed: &mut [[f32; 3]]) {
        // SAFETY: the function needs only AVX2, which `new` has detected.
        unsafe { blend(&self.0, piece, posed) }
    }
}

/// A matrix is kept as whole registers: from an array of numbers, the compiler may load it one number at a time.
#[target_feature(enable = "avx2")]
fn pack(bone: &Affine) -> Matrix {
    let pair = |a: Vec3, b: Vec3| _mm256_setr_ps(a.x, a.y, a.z, 0.0, b.x, b.y, b.z, 0.0);
    let [x, y, z] = bone.linear.data.0.map(Vec3::from);
    Matrix([pair(x, y), pair(z, bone.translation)])
}

#[target_feature(enable = "avx2")]
fn blend(palette: &[Matrix], piece: Piece, posed: &mut [[f32; 3]]) {
    let vertices = piece.vectors.iter().zip(posed);
    if piece.influences_per_vertex == USUAL_INFLUENCES {
        for ((vector, posed), influences) in vertices.zip(piece.influences.as_chunks::<USUAL_INFLUENCES>().0) {
            let [a, b, c, d] = influences;
            let a = weigh(palette, a);
            let b = weigh(palette, b);
            let c = weigh(palette, c);
            let d = weigh(palette, d);
            *posed = apply(add(add(a, b), add(c, d)), vector);
        }
    } else {
        for ((vector, posed), influences) in vertices.zip(piece.influences.chunks_exact(piece.influences_per_vertex)) {
            let mut sum = weigh(palette, &influences[0]);
            for influence in &influences[1..] {
                sum = add(sum, weigh(palette, influence));
            }
            *posed = apply(sum, vector);
        }
    }
}

#[inline]
#[target_feature(enable = "avx2")]
fn weigh(palette: &[Matrix], influence: &Influence) -> [__m256; 2] {
    let Matrix([first, second]) = &palette[influence.bone as usize];
    let weight = _mm256_set1_ps(influence.weight);
    [_mm256_mul_ps(*first, weight), _mm256_mul_ps(*second, weight)]
}

#[inline]
#[target_feature(enable = "avx2")]
fn add(a: [__m256; 2], b: [__m256; 2]) -> [__m256; 2] {
    [_mm256_add_ps(a[0], b[0]), _mm256_add_ps(a[1], b[1])]
}

#[inline]
#[target_feature(enable = "avx2")]
fn apply([first, second]: [__m256; 2], point: &Vec3) -> [f32; 3] {
    let spread = |low, high| _mm256_setr_m128(_mm_set1_ps(low), _mm_set1_ps(high));
    let [x, y, z] = point.data.0[0];
    let halves = _mm256_add_ps(_mm256_mul_ps(first, spread(x, y)), _mm256_mul_ps(second, spread(z, 1.0)));
    let sum = _mm_add_ps(_mm256_castps256_ps128(halves), _mm256_extractf128_ps::<1>(halves));
    let float = |bits: i32| f32::from_bits(bits.cast_unsigned());
    [float(_mm_extract_ps::<0>(sum)), float(_mm_extract_ps::<1>(sum)), float(_mm_extract_ps::<2>(sum))]
}
