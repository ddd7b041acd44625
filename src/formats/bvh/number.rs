//! Decimal numbers, with a point or a comma.

use fearless_simd::prelude::*;
use fearless_simd::u8x32;

/// The largest size of a number. No length or angle comes near it, and its square still fits single precision.
const MAX_MAGNITUDE: f64 = 1e12;
/// How many bytes the fast path looks at: a sign, three runs of eight digits, the point and the blank after them.
const WINDOW_BYTES: usize = 32;

/// The digits that fit one register.
const RUN: usize = 8;

const TENTHS: [f64; 9] = [1.0, 1e-1, 1e-2, 1e-3, 1e-4, 1e-5, 1e-6, 1e-7, 1e-8];
const TENS: [i64; 9] = [1, 10, 100, 1_000, 10_000, 100_000, 1_000_000, 10_000_000, 100_000_000];

/// Any finite number of a believable size.
pub(super) fn parse(word: &str) -> Option<f64> {
    let value: f64 = fast_float2::parse(word).or_else(|_| fast_float2::parse(word.replacen(',', ".", 1))).ok()?;
    (value.abs() <= MAX_MAGNITUDE).then_some(value)
}

/// The fast path: a plain decimal at the start of `bytes` that a blank follows, and its length.
///
/// It leaves exponents, very long numbers and the last few of a file to [`parse`].
#[inline(always)]
pub(super) fn plain<S: Simd>(simd: S, bytes: &[u8]) -> Option<(f32, usize)> {
    let window: &[u8; WINDOW_BYTES] = bytes.first_chunk()?;
    // A bit for each byte.
    let (text, sign) = (u8x32::load_array_ref(simd, window), usize::from(window[0] == b'-'));
    let blanks = text.simd_le(b' ').to_bitmask() as u32;
    let others = !((text - b'0').simd_le(9).to_bitmask() as u32 | sign as u32);
    let (point, end) = (others.trailing_zeros() as usize, blanks.trailing_zeros() as usize);
    let (wholes, places) = (point - sign, end.saturating_sub(point + 1));
    if wholes > RUN || places > 2 * RUN || wholes + places == 0 {
        return None;
    }
    let after_point = (others & (others - 1)).trailing_zeros() as usize;
    if point != end && !(after_point == end && matches!(window[point], b'.' | b',')) {
        return None;
    }
    let near = places.min(RUN);
    let mut value =
        (digits(window, sign, wholes)? * TENS[near] + digits(window, point + 1, near)?) as f64 * TENTHS[near];
    if places > RUN {
        value += digits(window, point + 1 + RUN, places - RUN)? as f64 * TENTHS[places - RUN] * TENTHS[RUN];
    }
    // The sign is as good as random, so it is set without a branch.
    Some((f32::from_bits((value as f32).to_bits() | (sign as u32) << 31), end))
}

/// The value of up to eight digits at `start`, all worked on at once in one register.
#[inline(always)]
fn digits(window: &[u8; WINDOW_BYTES], start: usize, count: usize) -> Option<i64> {
    let bytes = u64::from_le_bytes(*window.get(start..)?.first_chunk()?) & 0x0F0F_0F0F_0F0F_0F0F;
    // The first digit is the lowest byte, so the shift drops what follows the run and pads it with leading zeros.
    let ones = bytes.unbounded_shl(64 - 8 * count as u32);
    let pairs = (ones.wrapping_mul(10 << 8 | 1) >> 8) & 0x00FF_00FF_00FF_00FF;
    let fours = (pairs.wrapping_mul(100 << 16 | 1) >> 16) & 0x0000_FFFF_0000_FFFF;
    Some((fours.wrapping_mul(10_000 << 32 | 1) >> 32) as i64)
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
            let word = format!("{value:.*}", random.usize(..=16));
            assert_eq!(padded(&word), Some((word.parse::<f64>().unwrap() as f32, word.len())), "{word}");
        }
    }

    #[test]
    fn the_fast_path_takes_bare_points_and_commas() {
        assert_eq!(["-.5", "5.", "1,25"].map(padded), [Some((-0.5, 3)), Some((5.0, 2)), Some((1.25, 4))]);
    }

    #[test]
    fn the_fast_path_declines_everything_else() {
        for word in ["-", ".", "-.", "1e3", "+1", "1.2.3", "1-2", "123456789", "1é", "1:", "1/", "0.12345678901234567"]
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
