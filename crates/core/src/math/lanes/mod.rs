//! Eight numbers side by side, as vector units take them.
//!
//! A kernel is generic over [`Simd`] and always inlined. It is entered through [`vectorised`], which picks the
//! instructions that the processor has, or through [`kernel`] once they are picked. A large step that is used
//! in several places is a [`kernel`] of its own, so that it is compiled only once.
//!
//! `geometry`, `rotation` and `affine` have a frame in each lane, and `frames` moves them to and from clips. `baseline`
//! has the four lanes that code outside a kernel may use.

mod affine;
mod baseline;
mod frames;
mod geometry;
mod rotation;

use fearless_simd::prelude::*;
use fearless_simd::{SimdFloatElement, f32x8, f64x8, mask32x8};

pub use self::affine::Affines;
pub use self::baseline::{Baseline, Quad, baseline, quad};
pub use self::frames::{Packed, Poses, append, columns, read, write_poses};
pub use self::geometry::{Rigids, Rotations, Vectors, vector_lanes};
pub use self::rotation::{half_sin_cos, polynomial, wrapped};

pub const LANES: usize = 8;

pub type Floats<S> = f32x8<S>;
pub type Mask<S> = mask32x8<S>;

/// Evaluates an expression with `$simd` as the best instruction set at hand. Each set is compiled apart, so x86 has only
/// two: AVX2, and the SSE2 of any processor.
#[macro_export]
macro_rules! vectorised {
    ($simd:ident => $body:expr) => {{
        let level = fearless_simd::Level::new();
        #[cfg(target_arch = "x86_64")]
        let result = match (level.as_avx2(), level.as_sse2()) {
            (Some($simd), _) => $crate::kernel!($simd, $body),
            (_, Some($simd)) => $crate::kernel!($simd, $body),
            _ => unreachable!("every x86-64 processor has SSE2"),
        };
        #[cfg(not(target_arch = "x86_64"))]
        let result = fearless_simd::dispatch!(level, $simd => $body);
        result
    }};
}

/// Evaluates an expression in a function of its own, which may use the instructions of `$simd`.
#[macro_export]
macro_rules! kernel {
    ($simd:expr, $body:expr) => {
        fearless_simd::Simd::vectorize(
            $simd,
            #[inline(always)]
            || $body,
        )
    };
}
pub use {kernel, vectorised};

/// Single or double precision.
pub trait Real: SimdFloatElement + From<f32> + Into<f64> + 'static {
    type Vector<S: Simd>: SimdFloat<S, Element = Self, Array = [Self; LANES]>;
    const EPSILON: f32;
}

impl Real for f32 {
    type Vector<S: Simd> = f32x8<S>;
    const EPSILON: f32 = f32::EPSILON;
}

impl Real for f64 {
    type Vector<S: Simd> = f64x8<S>;
    const EPSILON: f32 = f64::EPSILON as f32;
}

/// A vector in memory, aligned so that it never straddles a cache line.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
#[repr(align(32))]
pub struct Lanes<T = f32>(pub [T; LANES]);

impl<T: Real> Lanes<T> {
    #[inline(always)]
    pub fn load<S: Simd>(&self, simd: S) -> T::Vector<S> {
        SimdBase::load_array_ref(simd, &self.0)
    }

    #[inline(always)]
    pub fn store<S: Simd>(&mut self, vector: T::Vector<S>) {
        vector.store_array(&mut self.0);
    }
}

impl Lanes {
    #[inline(always)]
    pub fn of<S: Simd>(vector: Floats<S>) -> Self {
        Self(vector.to_array())
    }

    #[inline(always)]
    pub fn widened<T: Real>(&self) -> Lanes<T> {
        let mut lanes = Lanes::default();
        for lane in 0..LANES {
            lanes.0[lane] = T::from(self.0[lane]);
        }
        lanes
    }
}

/// Swaps the vectors with their lanes.
#[inline(always)]
pub fn transposed<S: Simd>(mut vectors: [Floats<S>; LANES]) -> [Floats<S>; LANES] {
    for _ in 0..LANES.ilog2() {
        let before = vectors;
        for pair in 0..LANES / 2 {
            (vectors[2 * pair], vectors[2 * pair + 1]) = before[pair].interleave(before[pair + LANES / 2]);
        }
    }
    vectors
}

/// As [`smoothstep`](super::signal::smoothstep), in each lane.
#[inline(always)]
pub fn smoothstep<S: Simd>(from: f32, to: f32, value: Floats<S>) -> Floats<S> {
    let t = ((value - from) / (to - from)).max(0.0).min(1.0);
    t * t * t.mul_add(-2.0, 3.0)
}

/// As [`atan2`](super::atan2), in each lane.
#[inline(always)]
pub fn atan2<S: Simd>(y: Floats<S>, x: Floats<S>) -> Floats<S> {
    use std::f32::consts::{FRAC_PI_2, PI};
    let slope = x.abs().min(y.abs()) / x.abs().max(y.abs()).max(f32::MIN_POSITIVE);
    let mut series = Floats::splat(x.simd, 0.0);
    for factor in super::ARCTANGENT.into_iter().rev() {
        series = series.mul_add(slope * slope, factor);
    }
    let angle = y.abs().simd_gt(x.abs()).select(-slope * series + FRAC_PI_2, slope * series);
    x.simd_lt(0.0).select(-angle + PI, angle).copysign(y)
}
