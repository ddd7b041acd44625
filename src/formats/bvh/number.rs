//! Decimal numbers, with a point or a comma.

/// The largest size of a number. No length or angle comes near it, and its square still fits single precision.
const MAX_MAGNITUDE: f64 = 1e12;
/// How many bytes the fast path looks at: a sign, three runs of eight digits, the point and the blank after them.
const WINDOW_BYTES: usize = 32;

const TENTHS: [f64; 9] = [1.0, 1e-1, 1e-2, 1e-3, 1e-4, 1e-5, 1e-6, 1e-7, 1e-8];
const TENS: [i64; 9] = [1, 10, 100, 1_000, 10_000, 100_000, 1_000_000, 10_000_000, 100_000_000];
const EACH_BYTE: u64 = u64::from_le_bytes([1; 8]);

/// Any finite number of a believable size.
pub(super) fn parse(word: &str) -> Option<f64> {
    let value: f64 = fast_float2::parse(word).or_else(|_| fast_float2::parse(word.replacen(',', ".", 1))).ok()?;
    (value.abs() <= MAX_MAGNITUDE).then_some(value)
}

/// The fast path: a plain decimal at the start of `bytes` that a blank follows, and its length.
///
/// It leaves exponents, very long numbers and the last few of a file to [`parse`].
#[inline]
pub(super) fn plain(bytes: &[u8]) -> Option<(f32, usize)> {
    let window: &[u8; WINDOW_BYTES] = bytes.first_chunk()?;
    let sign = usize::from(window[0] == b'-');
    let (whole, mut digits) = digit_run(window, sign)?;
    let mut value = whole as f64;
    let mut end = sign + digits;
    if matches!(window.get(end)?, b'.' | b',') {
        let (fraction, count) = digit_run(window, end + 1)?;
        value = (whole * TENS[count] + fraction) as f64 * TENTHS[count];
        digits += count;
        end += 1 + count;
        if window.get(end)?.is_ascii_digit() {
            let (fraction, count) = digit_run(window, end)?;
            value += fraction as f64 * TENTHS[count] * TENTHS[8];
            end += count;
        }
    }
    // The sign is as good as random, so it is set without a branch.
    let signed = f32::from_bits((value as f32).to_bits() | (sign as u32) << 31);
    (digits > 0 && *window.get(end)? <= b' ').then_some((signed, end))
}

/// The value and count of up to eight digits at `start`, all worked on at once in one register.
#[inline]
fn digit_run(window: &[u8; WINDOW_BYTES], start: usize) -> Option<(i64, usize)> {
    let bytes = u64::from_le_bytes(*window.get(start..)?.first_chunk()?) ^ (EACH_BYTE * u64::from(b'0'));
    // Digits are now 0 to 9. Any other byte has its top bit set, or gains it when 118 is added.
    let others = (bytes | bytes.wrapping_add(EACH_BYTE * 118)) & (EACH_BYTE * 128);
    let count = others.trailing_zeros() / 8;
    // The first digit is the lowest byte, so the shift drops what follows the run and pads it with leading zeros.
    let ones = bytes.unbounded_shl(64 - 8 * count);
    let pairs = (ones.wrapping_mul(10 << 8 | 1) >> 8) & 0x00FF_00FF_00FF_00FF;
    let fours = (pairs.wrapping_mul(100 << 16 | 1) >> 16) & 0x0000_FFFF_0000_FFFF;
    let eight = fours.wrapping_mul(10_000 << 32 | 1) >> 32;
    Some((eight as i64, count as usize))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn padded(word: &str) -> Option<(f32, usize)> {
        plain(format!("{word:64}").as_bytes())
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
