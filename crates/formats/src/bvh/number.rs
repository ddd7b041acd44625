//! Decimal numbers, with a point or a comma.

use fearless_simd::prelude::*;
use fearless_simd::{i16x32, i32x16, u8x16, u8x64, u16x32};
use retarget_core::math::lanes::LANES;

use super::rows::{BLOCK_ROWS, Column};

/// The largest size of a number. No length or angle comes near it, and its square still fits single precision.
const MAX_MAGNITUDE: f64 = 1e12;

/// The fast path reads this many bytes of a word, which must include the blank after it. So it sees at most 15 digits,
/// which double precision holds exactly.
const WIDTH: usize = 16;
/// A number with no more characters than this before its point is within `MAX_MAGNITUDE`.
const LONGEST_WHOLE: u16 = 12;

/// By the places of a word's point and of its end, the places of its digits, aligned to the right. The blank at the
/// end stands for the zeros before them.
static DIGIT_PLACES: [[[u8; WIDTH]; WIDTH]; WIDTH] = {
    let mut table = [[[0; WIDTH]; WIDTH]; WIDTH];
    let mut entry = 0;
    while entry < WIDTH * WIDTH * WIDTH {
        let [point, end, from_right] = [entry / WIDTH / WIDTH, entry / WIDTH % WIDTH, entry % WIDTH];
        let back = from_right + 1 + (point < end && point + from_right + 1 >= end) as usize;
        table[point][end][WIDTH - 1 - from_right] = if back > end { end } else { end - back } as u8;
        entry += 1;
    }
    table
};

/// What the digits are divided by, by the number of decimals. The last declines a word.
const DIVISORS: [f64; WIDTH] =
    [1e0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, f64::NAN];

/// Parses any finite number of a believable size.
pub(super) fn parse(word: &str) -> Option<f64> {
    let value: f64 = fast_float2::parse(word).or_else(|_| fast_float2::parse(word.replacen(',', ".", 1))).ok()?;
    (value.abs() <= MAX_MAGNITUDE).then_some(value)
}

/// The plain decimals that start at some places of a text. A word that is left to [`parse`] gives NaN, and so does a
/// row without a word.
#[inline(always)]
pub(super) fn plain<S: Simd>(simd: S, text: &[u8], starts: impl Iterator<Item = usize>) -> Column {
    let mut words = [[0; WIDTH]; BLOCK_ROWS];
    for (word, start) in words.iter_mut().zip(starts) {
        // A word that is too near the end of the text is taken to be empty.
        *word = *text.get(start..).and_then(<[u8]>::first_chunk).unwrap_or(&[0; WIDTH]);
    }
    let Layouts { points, ends, decimals, signs } = Layouts::of(simd, &words);
    let mut divisors = [0.0; BLOCK_ROWS];
    for row in 0..BLOCK_ROWS {
        let places = &DIGIT_PLACES[usize::from(points[row]) % WIDTH][usize::from(ends[row]) % WIDTH];
        // The sign and the blank come before the digits in ASCII, so they become zeros.
        let digits = u8x16::load_array_ref(simd, &words[row]).saturating_sub(b'0');
        digits.swizzle_dyn(u8x16::load_array_ref(simd, places)).store_array(&mut words[row]);
        divisors[row] = DIVISORS[usize::from(decimals[row]) % WIDTH];
    }
    let mut values = [0.0; BLOCK_ROWS];
    for first in (0..BLOCK_ROWS).step_by(LANES) {
        let [high, low] = octets(simd, words[first..first + LANES].as_flattened());
        for lane in 0..LANES {
            // Both are exact, so their quotient is rounded just as `parse` rounds.
            let whole = f64::from(high[lane]) * 1e8 + f64::from(low[lane]);
            let size = (whole / divisors[first + lane]) as f32;
            values[first + lane] = if signs[first + lane] == 0 { size } else { -size };
        }
    }
    values
}

/// How each word of a column is laid out.
struct Layouts {
    /// The place of the point, or of the end if there is none.
    points: [u16; BLOCK_ROWS],
    ends: [u16; BLOCK_ROWS],
    /// An index into `DIVISORS`.
    decimals: [u16; BLOCK_ROWS],
    /// One for a minus.
    signs: [u16; BLOCK_ROWS],
}

impl Layouts {
    /// Works on masks with a bit for each byte of a word, and a word in each lane.
    #[inline(always)]
    fn of<S: Simd>(simd: S, words: &[[u8; WIDTH]; BLOCK_ROWS]) -> Self {
        let mut masks = [[0; BLOCK_ROWS]; 4];
        for (index, four) in words.as_flattened().as_chunks().0.iter().enumerate() {
            let bytes = u8x64::load_array_ref(simd, four);
            // A comma and a point differ in one bit.
            let kinds =
                [(bytes - b'0').simd_le(9), (bytes | 2).simd_eq(b'.'), bytes.simd_eq(b'-'), bytes.simd_le(b' ')];
            for kind in 0..kinds.len() {
                let bits = kinds[kind].to_bitmask();
                for word in 0..4 {
                    masks[kind][4 * index + word] = (bits >> (WIDTH * word)) as u16;
                }
            }
        }
        let blanks = u16x32::load_array_ref(simd, &masks[3]);
        let word = (blanks - 1) & !blanks;
        let digits = u16x32::load_array_ref(simd, &masks[0]) & word;
        let point = u16x32::load_array_ref(simd, &masks[1]) & word;
        let signs = u16x32::load_array_ref(simd, &masks[2]) & 1;
        let whole = (point - 1) & word;
        let points = whole.count_ones();
        let is_plain = (digits | point | signs).simd_eq(word)
            & (point & whole).simd_eq(0)
            & digits.simd_gt(0)
            & blanks.simd_gt(0)
            & points.simd_le(LONGEST_WHOLE);
        let decimals = is_plain.select((digits & !whole).count_ones(), u16x32::splat(simd, WIDTH as u16 - 1));
        Self { points: points.into(), ends: word.count_ones().into(), decimals: decimals.into(), signs: signs.into() }
    }
}

/// The values of the first eight digits of each of [`LANES`] numbers, and those of the last eight.
#[inline(always)]
fn octets<S: Simd>(simd: S, digits: &[u8]) -> [[i32; LANES]; 2] {
    let mut quads = [i32x16::splat(simd, 0); 2];
    for (quads, digits) in quads.iter_mut().zip(digits.as_chunks().0) {
        // The product has ten times a pair's first digit, plus its second, in its upper byte.
        let pairs = (u8x64::load_array_ref(simd, digits).bitcast::<i16x32<S>>() * (10 * 256 + 1)) >> 8;
        *quads = pairs.pairwise_dot_product(i16x32::from_fn(simd, |lane| [100, 1][lane % 2]));
    }
    let quads = quads[0].saturating_narrow(quads[1]);
    let (first, second) = quads.pairwise_dot_product(i16x32::from_fn(simd, |lane| [10_000, 1][lane % 2])).split();
    let (high, low) = first.deinterleave(second);
    [high.to_array(), low.to_array()]
}

#[cfg(test)]
mod tests {
    use super::*;

    /// What the fast path makes of a word, among others that would disturb it if they could.
    fn plain(word: &str) -> Option<f32> {
        let text = format!("-123.456789 {word} 1.5e-7 -1,2.3 4 x 5");
        let values =
            retarget_core::math::lanes::vectorised!(simd => super::plain(simd, text.as_bytes(), [0, 12].into_iter()));
        Some(values[1]).filter(|value| !value.is_nan())
    }

    #[test]
    fn the_fast_path_agrees_with_the_standard_library() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..100_000 {
            let value = (random.f64() - 0.5) * 10f64.powi(random.i32(-4..12));
            let word = format!("{value:.*}", random.usize(..=12));
            match plain(&word) {
                Some(value) => assert_eq!(value.to_bits(), (word.parse::<f64>().unwrap() as f32).to_bits(), "{word}"),
                None => assert!(word.len() >= WIDTH || value.abs() > 9e10, "{word}"),
            }
        }
    }

    #[test]
    fn the_fast_path_takes_bare_points_and_commas() {
        assert_eq!(["-.5", "5.", "1,25"].map(plain), [Some(-0.5), Some(5.0), Some(1.25)]);
    }

    #[test]
    fn the_fast_path_declines_everything_else() {
        for word in
            ["", "-", ".", "-.", "1e3", "+1", "1.2.3", "1-2", "4294967297000", "1é", "1:", "1/", "0.12345678901234"]
        {
            assert_eq!(plain(word), None, "{word}");
        }
    }

    #[test]
    fn only_finite_numbers_parse() {
        assert_eq!(parse("+1,5E+002"), Some(150.0));
        assert_eq!(["nan", "-inf", "1e39", "-1.#IND00", "1,2,3", ""].map(parse), [None; 6]);
    }
}
