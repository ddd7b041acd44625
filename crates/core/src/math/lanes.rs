//! Eight numbers side by side, as vector units take them.
//!
//! A kernel is generic over [`Simd`], is always inlined, and is entered through [`vectorised`], which picks the
//! instructions that the processor has.

use fearless_simd::prelude::*;
use fearless_simd::{SimdFloatElement, f32x8, f64x8};

pub(crate) const LANES: usize = 8;

/// Evaluates an expression with `$simd` as the best instruction set at hand.
#[macro_export]
macro_rules! vectorised {
    ($simd:ident => $kernel:expr) => {
        fearless_simd::dispatch!(fearless_simd::Level::new(), $simd => $kernel)
    };
}
pub use vectorised;

/// Single or double precision.
pub trait Real: SimdFloatElement + From<f32> + Into<f64> {
    type Vector<S: Simd>: SimdFloat<S, Element = Self, Array = [Self; LANES]>;
    const EPSILON: f32;

    fn rounded(value: f64) -> Self;
}

impl Real for f32 {
    type Vector<S: Simd> = f32x8<S>;
    const EPSILON: f32 = f32::EPSILON;

    #[inline(always)]
    fn rounded(value: f64) -> Self {
        value as f32
    }
}

impl Real for f64 {
    type Vector<S: Simd> = f64x8<S>;
    const EPSILON: f32 = f64::EPSILON as f32;

    #[inline(always)]
    fn rounded(value: f64) -> Self {
        value
    }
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
