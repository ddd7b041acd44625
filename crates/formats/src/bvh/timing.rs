//! The `Frames` and `Frame Time` lines.

use std::ops::RangeInclusive;

use retarget_core::error::{Result, Warning};

use super::scanner::Scanner;
use super::{number, warning};

/// Believable frame times, in seconds: from the fastest cameras to one pose every two seconds.
const FRAME_TIMES: RangeInclusive<f64> = 1e-4..=2.0;
/// The frame time of a single pose that gives none, in seconds. Any would do.
const POSE_FRAME_TIME: f64 = 1.0 / 30.0;
/// The frame rates that are preferred when a short frame time allows several: 0.017 means 60, not 59.
const COMMON_RATES: [f64; 7] = [30.0, 60.0, 120.0, 24.0, 240.0, 90.0, 15.0];
/// The relative error of a frame time that passed through single precision before it was printed.
const SINGLE_PRECISION: f64 = 2e-7;

pub(super) struct Timing {
    /// The number of frames that the header gives, which is often wrong.
    pub declared_frames: Option<usize>,
    /// Frames a second.
    pub rate: f64,
}

/// Reads from after `MOTION` up to the first row.
pub(super) fn read(scanner: &mut Scanner, warnings: &mut Vec<Warning>) -> Result<Timing> {
    scanner.accept(":");
    let mut declared_frames = None;
    if scanner.accept("Frames") {
        scanner.accept(":");
        declared_frames = scanner.take_if(number::parse).map(|count| count as usize);
        // The rows are counted anyway, so an absurd count is no reason to stop.
        if declared_frames.is_none() && scanner.take_if(|word| word.parse::<f64>().ok()).is_some() {
            warnings.push(warning("the frame count in the header is out of range, and was ignored"));
        }
    }
    if !(scanner.accept("FrameTime") || scanner.accept("Frame") && scanner.accept("Time")) {
        let word = scanner.word();
        return Err(scanner.unexpected(word, "the Frame Time"));
    }
    scanner.accept(":");
    let word = scanner.word();
    let seconds = match number::parse(word) {
        Some(0.0) if declared_frames == Some(1) => POSE_FRAME_TIME,
        Some(seconds) if FRAME_TIMES.contains(&seconds) => seconds,
        Some(seconds) => {
            let (least, most) = FRAME_TIMES.into_inner();
            let error = scanner.error(format!("the Frame Time of {seconds} s is not between {least} and {most} s"));
            return Err(error.with_help("give the seconds between frames, such as 0.0333333 for 30 frames a second"));
        }
        None => return Err(scanner.unexpected(word, "the seconds between frames")),
    };
    Ok(Timing { declared_frames, rate: rate(seconds, last_digit(word)) })
}

/// The whole rate whose frame time prints as `seconds`, rounded or cut off at `last_digit`; or else the plain inverse.
fn rate(seconds: f64, last_digit: f64) -> f64 {
    let nearest = seconds.recip().round();
    let is_exact = |rate: f64| (rate * seconds - 1.0).abs() < SINGLE_PRECISION;
    let prints_alike = |rate: &f64| (-0.5 * last_digit..last_digit).contains(&(rate.recip() - seconds));
    if is_exact(nearest) {
        return nearest;
    }
    COMMON_RATES.into_iter().chain([nearest]).find(prints_alike).unwrap_or(seconds.recip())
}

/// The value of one unit in the last printed place of a number.
fn last_digit(word: &str) -> f64 {
    let (digits, exponent) = word.split_once(['e', 'E']).unwrap_or((word, "0"));
    let decimals = digits.split_once(['.', ',']).map_or(0, |(_, decimals)| decimals.len());
    10f64.powf(exponent.parse().unwrap_or(0.0) - decimals as f64)
}
