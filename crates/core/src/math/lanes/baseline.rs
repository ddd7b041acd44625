//! Four numbers side by side, in the instructions that every processor of the target has. They need no kernel.

use fearless_simd::f32x4;
use fearless_simd::prelude::*;

#[cfg(target_arch = "x86_64")]
pub type Baseline = fearless_simd::Sse2;
#[cfg(target_arch = "aarch64")]
pub type Baseline = fearless_simd::Neon;
#[cfg(not(any(target_arch = "x86_64", target_arch = "aarch64")))]
pub type Baseline = fearless_simd::Fallback;

pub type Quad = f32x4<Baseline>;

#[inline(always)]
pub fn baseline() -> Baseline {
    #[cfg(target_arch = "x86_64")]
    return fearless_simd::Level::baseline().as_sse2().expect("every x86-64 processor has SSE2");
    #[cfg(target_arch = "aarch64")]
    return fearless_simd::Level::baseline().as_neon().expect("every 64-bit Arm processor has Neon");
    #[cfg(not(any(target_arch = "x86_64", target_arch = "aarch64")))]
    return fearless_simd::Fallback::new();
}

#[inline(always)]
pub fn quad(numbers: [f32; 4]) -> Quad {
    Quad::load_array(baseline(), numbers)
}
