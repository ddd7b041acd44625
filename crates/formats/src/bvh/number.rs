//! Decimal numbers, with a point or a comma.

use fearless_simd::prelude::*;
use fearless_simd::{f32x16, mask32x16, u32x16};

/// The largest size of a number. No length or angle comes near it, and its square still fits single precision.
const MAX_MAGNITUDE: f64 = 1e12;

/// How many words the fast path parses at once, one in each SIMD lane.
pub(super) const BATCH: usize = 16;
/// How many groups of four bytes the fast path reads of each word: room for a sign, nine digits, the point and the
/// blank after them.
const QUADS: usize = 3;
/// The largest accumulated value that can take another digit without overflowing an `i32`.
const FULL: u32 = i32::MAX as u32 / 10 - 1;

/// Parses any finite number of a believable size.
pub(super) fn parse(word: &str) -> Option<f64> {
    let value: f64 = fast_float2::parse(word).or_else(|_| fast_float2::parse(word.replacen(',', ".", 1))).ok()?;
    (value.abs() <= MAX_MAGNITUDE).then_some(value)
}

/// The first bytes of some words, each in a lane of its own.
#[derive(Default)]
pub(super) struct Batch([[u32; BATCH]; QUADS]);

impl Batch {
    /// Puts the word at the start of `text` in a lane. One that is too near the end of the text is taken to be empty.
    #[inline(always)]
    pub fn set(&mut self, lane: usize, text: &[u8]) {
        let bytes: &[u8; 4 * QUADS] = text.first_chunk().unwrap_or(&[0; 4 * QUADS]);
        self.0.iter_mut().zip(bytes.as_chunks().0).for_each(|(quads, &quad)| quads[lane] = u32::from_le_bytes(quad));
    }

    /// Parses the plain decimals of the batch. Returns their values, and a bit for each word that is left to [`parse`].
    #[inline(always)]
    pub fn values<S: Simd>(&self, simd: S) -> ([f32; BATCH], u64) {
        let (mut digits, mut divisors) = (u32x16::splat(simd, 0), f32x16::splat(simd, 1.0));
        let no = mask32x16::splat(simd, false);
        let mut is_open = !no;
        let mut is_negative = no;
        let mut has_digit = no;
        let mut has_point = no;
        let mut is_odd = no;
        for (index, quads) in self.0.iter().enumerate() {
            let mut rest = u32x16::load_array_ref(simd, quads);
            for place in 0..4 {
                let byte = rest & 0xFF;
                let digit = byte - u32::from(b'0');
                is_open &= byte.simd_gt(u32::from(b' '));
                // A comma and a point differ in one bit.
                let is_digit = is_open & digit.simd_le(9);
                let is_point = (byte | 2).simd_eq(u32::from(b'.'));
                let mut fits = is_digit & digits.simd_le(FULL) | is_point & !has_point;
                if (index, place) == (0, 0) {
                    is_negative = byte.simd_eq(u32::from(b'-'));
                    fits |= is_negative;
                }
                digits = is_digit.select(digits * 10 + digit, digits);
                divisors = (is_digit & has_point).select(divisors * 10.0, divisors);
                has_digit |= is_digit;
                has_point |= is_point;
                is_odd |= is_open & !fits;
                rest >>= 8;
            }
            if is_open.all_false() {
                break;
            }
        }
        // Both are exact, so their quotient is rounded just as `parse` rounds.
        let (digits, divisors): ([u32; BATCH], [f32; BATCH]) =
            (digits.into(), is_negative.select(-divisors, divisors).into());
        let mut values = [0.0; BATCH];
        for lane in 0..BATCH {
            values[lane] = (f64::from(digits[lane] as i32) / f64::from(divisors[lane])) as f32;
        }
        (values, (is_odd | is_open | !has_digit).to_bitmask())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// What the fast path makes of a word, among others that would disturb it if they could.
    fn plain(word: &str) -> Option<f32> {
        let mut batch = Batch::default();
        for (lane, word) in ["-123.456789", word, "x"].into_iter().enumerate() {
            batch.set(lane, format!("{word} 1.5e-7 -1,2.3 4").as_bytes());
        }
        let (values, declined) = retarget_core::math::lanes::vectorised!(simd => batch.values(simd));
        (declined & 0b10 == 0).then_some(values[1])
    }

    #[test]
    fn the_fast_path_agrees_with_the_standard_library() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..100_000 {
            let value = (random.f64() - 0.5) * 10f64.powi(random.i32(-4..12));
            let word = format!("{value:.*}", random.usize(..=12));
            match plain(&word) {
                Some(value) => assert_eq!(value.to_bits(), (word.parse::<f64>().unwrap() as f32).to_bits(), "{word}"),
                None => assert!(word.bytes().filter(u8::is_ascii_digit).count() > 9, "{word}"),
            }
        }
    }

    #[test]
    fn the_fast_path_takes_bare_points_and_commas() {
        assert_eq!(["-.5", "5.", "1,25"].map(plain), [Some(-0.5), Some(5.0), Some(1.25)]);
    }

    #[test]
    fn the_fast_path_declines_everything_else() {
        for word in ["", "-", ".", "-.", "1e3", "+1", "1.2.3", "1-2", "4294967297", "1é", "1:", "1/", "0.1234567890"] {
            assert_eq!(plain(word), None, "{word}");
        }
    }

    #[test]
    fn only_finite_numbers_parse() {
        assert_eq!(parse("+1,5E+002"), Some(150.0));
        assert_eq!(["nan", "-inf", "1e39", "-1.#IND00", "1,2,3", ""].map(parse), [None; 6]);
    }
}
