//! Decimal numbers, with a point or a comma.

use fearless_simd::prelude::*;
use fearless_simd::{u8x16, u16x8, u32x4, u64x2};

/// The largest size of a number. No length or angle comes near it, and its square still fits single precision.
const MAX_MAGNITUDE: f64 = 1e12;
/// How many bytes the fast path looks at: a number, and the blank after it.
const WINDOW: usize = 16;
/// A number with more digits before its point might be too large.
const MOST_WHOLES: usize = 9;

const TENTHS: [f64; WINDOW] =
    [1.0, 1e-1, 1e-2, 1e-3, 1e-4, 1e-5, 1e-6, 1e-7, 1e-8, 1e-9, 1e-10, 1e-11, 1e-12, 1e-13, 1e-14, 1e-15];

/// For each length of a number and each place of its point, the bytes that push it to the right without the point.
/// The blank after it fills the rest.
static SHUFFLES: [[[u8; WINDOW]; WINDOW]; WINDOW] = {
    let (mut shuffles, mut index) = ([[[0; WINDOW]; WINDOW]; WINDOW], 0);
    while index < WINDOW * WINDOW * WINDOW {
        let (end, point, back) = (index / WINDOW / WINDOW, index / WINDOW % WINDOW, index % WINDOW + 1);
        let skipped = back + (point < end && back >= end - point) as usize;
        shuffles[end][point][WINDOW - back] = if skipped <= end { end - skipped } else { end } as u8;
        index += 1;
    }
    shuffles
};

/// Any finite number of a believable size.
pub(super) fn parse(word: &str) -> Option<f64> {
    let value: f64 = fast_float2::parse(word).or_else(|_| fast_float2::parse(word.replacen(',', ".", 1))).ok()?;
    (value.abs() <= MAX_MAGNITUDE).then_some(value)
}

/// The fast path: a plain decimal at the start of `bytes` that a blank follows, and its length.
///
/// It leaves exponents, long numbers and the last few of a file to [`parse`].
#[inline(always)]
pub(super) fn plain<S: Simd>(simd: S, bytes: &[u8]) -> Option<(f32, usize)> {
    let window: &[u8; WINDOW] = bytes.first_chunk()?;
    // A bit for each byte.
    let (text, sign) = (u8x16::load_array_ref(simd, window), usize::from(window[0] == b'-'));
    let end = (text.simd_le(b' ').to_bitmask() as u32).trailing_zeros() as usize;
    let others = !((text - b'0').simd_le(9).to_bitmask() as u32 | sign as u32);
    let (point, after_point) = (others.trailing_zeros() as usize, (others & (others - 1)).trailing_zeros() as usize);
    if end >= WINDOW || point > MOST_WHOLES {
        return None;
    }
    let has_digits = point > sign || end > point + 1;
    if !has_digits || point != end && !(after_point == end && matches!(window[point], b'.' | b',')) {
        return None;
    }
    // The sign and the blank come before '0', and so count as zeros.
    let digits = (text.max(b'0') - b'0').swizzle_dyn_within_blocks(u8x16::load_array_ref(simd, &SHUFFLES[end][point]));
    let pairs = (digits.bitcast::<u16x8<S>>() * (10 << 8 | 1)) >> 8;
    let fours = (pairs.bitcast::<u32x4<S>>() * (100 << 16 | 1)) >> 16;
    let eight = |fours: u64| (fours.wrapping_mul(10_000 << 32 | 1) >> 32) as i64;
    let [high, low] = fours.bitcast::<u64x2<S>>().to_array();
    let value = (eight(high) * 100_000_000 + eight(low)) as f64 * TENTHS[end.saturating_sub(point + 1)];
    // The sign is as good as random, so it is set without a branch.
    Some((f32::from_bits((value as f32).to_bits() | (sign as u32) << 31), end))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn padded(word: &str) -> Option<(f32, usize)> {
        crate::math::lanes::vectorised!(simd => plain(simd, format!("{word:64}").as_bytes()))
    }

    #[test]
    fn the_fast_path_agrees_with_the_standard_library() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..100_000 {
            let value = (random.f64() - 0.5) * 10f64.powi(random.i32(-4..8));
            let mut word = format!("{value:.*}", random.usize(..=16));
            word.truncate(WINDOW - 1);
            assert_eq!(padded(&word), Some((word.parse::<f64>().unwrap() as f32, word.len())), "{word}");
        }
    }

    #[test]
    fn the_fast_path_takes_bare_points_and_commas() {
        assert_eq!(["-.5", "5.", "1,25"].map(padded), [Some((-0.5, 3)), Some((5.0, 2)), Some((1.25, 4))]);
    }

    #[test]
    fn the_fast_path_declines_everything_else() {
        for word in ["-", ".", "-.", "1e3", "+1", "1.2.3", "1-2", "1234567890", "1é", "1:", "1/", "0.12345678901234567"]
        {
            assert_eq!(padded(word), None, "{word}");
        }
    }

    #[test]
    fn only_finite_numbers_parse() {
        assert_eq!(parse("+1,5E+002"), Some(150.0));
        assert_eq!(["nan", "-inf", "1e39", "-1.#IND00", "1,2,3", ""].map(parse), [None; 6]);
    }
}
