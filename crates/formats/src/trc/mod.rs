//! TRC, the table of markers that Motion Analysis, OpenSim and markerless tools write.
//!
//! A `header` names the markers. Each row then has `cells` for a frame's number, its time, and three coordinates for
//! each marker. No crate reads these files as people save them.

mod cells;
mod header;
#[cfg(test)]
mod tests;

use std::ops::RangeInclusive;

use retarget_core::data::points::Points;
use retarget_core::error::{Error, Result, Warning, WarningKind};
use retarget_core::math::Vec3;
use retarget_core::wording::quote;

use self::cells::place;
use self::header::Header;
use crate::text;

/// The most markers times frames. A row may leave out its gaps, so the size of the file does not bound them.
const MAX_PLACES: usize = 32_000_000;
/// The longest line, in bytes: room for the most markers, with every digit of each coordinate.
const MAX_LINE_BYTES: usize = 1 << 20;
/// Believable frame rates, in frames a second.
const RATES: RangeInclusive<f64> = 0.5..=10_000.0;
/// By this share, and one frame, the times may span more or less than the rate says before that is reported.
const TIME_TOLERANCE: f64 = 0.02;

/// Whether a file starts as TRC does.
pub fn is_trc(head: &[u8]) -> bool {
    text::lines(&text::decode(head))
        .any(|line| ["PathFileType", "DataRate"].iter().any(|word| cells::starts_with(line, word)))
}

/// Reads the markers in the file's own units and axes. A marker that has no name gets an empty one.
pub fn parse(bytes: &[u8], warnings: &mut Vec<Warning>) -> Result<Points> {
    let text = text::decode(bytes);
    let filled_lines = || (1..).zip(text::lines(&text)).filter(|(_, line)| !cells::is_blank(line));
    if let Some((number, _)) = filled_lines().find(|(_, line)| line.len() > MAX_LINE_BYTES) {
        return Err(Error::unsupported(format!("the line is longer than {MAX_LINE_BYTES} bytes")).at(place(number)));
    }
    let mut lines = filled_lines();
    let header = header::read(&mut lines)?;
    let mut lines = lines.skip_while(|(_, line)| cells::starts_with(line, "X")).peekable();
    let markers = header.names.len();
    if filled_lines().count().saturating_mul(markers) > MAX_PLACES {
        let cause = format!("the TRC file has more than {MAX_PLACES} places of markers");
        return Err(Error::unsupported(cause).with_help("export a shorter part, or fewer markers"));
    }

    let mut paths = vec![Vec::new(); markers];
    let mut times = Vec::new();
    let mut first_surplus = None;
    while let Some((number, line)) = lines.next() {
        let row = row(line, &header);
        let is_unfinished = lines.peek().is_none() && !text.ends_with(['\n', '\r']);
        if is_unfinished && !times.is_empty() && !row.as_ref().is_ok_and(|row| row.len() >= 2 + 3 * markers) {
            warn(warnings, format!("the file ends in the middle of {}, which was left out", place(number)));
            break;
        }
        let row = row.map_err(|error| error.at(place(number)))?;
        times.push(row.get(1).copied().unwrap_or(f64::NAN));
        for (marker, path) in paths.iter_mut().enumerate() {
            path.push(point(row.get(2 + 3 * marker..).unwrap_or_default()));
        }
        if row.iter().skip(2 + 3 * markers).any(|value| !value.is_nan()) {
            first_surplus.get_or_insert(number);
        }
    }

    if times.is_empty() {
        return Err(Error::malformed("the TRC file has no frames"));
    }
    if let Some(number) = first_surplus {
        warn(warnings, format!("the columns that no marker names were left out, from {} on", place(number)));
    }
    if let Some(declared) = header.declared_frames.filter(|&declared| declared != times.len() as f64) {
        warn(warnings, format!("the header says {declared} frames, but the file has {}", times.len()));
    }
    Ok(Points { rate: rate(header.rate, &times, warnings)?, names: header.names, paths })
}

/// The numbers of a row, with NaN for its gaps.
fn row(line: &str, header: &Header) -> Result<Vec<f64>> {
    let cells = cells::split(line, header.has_commas);
    // Some programs put tabs between markers and spaces between coordinates.
    let words = cells.texts.iter().flat_map(|cell| cell.split_whitespace().chain(cell.is_empty().then_some("")));
    let mut words: Vec<&str> = words.collect();
    let columns = 2 + 3 * header.names.len();
    // A gap empties all three cells of a marker. Other empty cells, in a row that lacks nothing, are only padding.
    let is_padded = words[words.len().min(2)..]
        .chunks(3)
        .any(|cells| cells.contains(&"") && cells.iter().any(|cell| !cell.is_empty()));
    if is_padded && words.iter().filter(|word| !word.is_empty()).count() == columns {
        words.retain(|word| !word.is_empty());
    }
    if !cells.is_delimited && words.len() != 2 && words.len() < columns {
        let cause =
            format!("the row has {} of {columns} numbers, and spaces do not show which are missing", words.len());
        return Err(Error::malformed(cause).with_help("part the cells with tabs, or write NaN in the gaps"));
    }
    let number = |word| cells::number(word).ok_or_else(|| Error::malformed(format!("{} is not a number", quote(word))));
    words.into_iter().map(number).collect()
}

/// The place that the first three numbers give, or NaN unless all are there.
fn point(numbers: &[f64]) -> Vec3 {
    let place = numbers.first_chunk::<3>().map(|place| Vec3::from(place.map(|value| value as f32)));
    place.filter(|place| place.iter().all(|value| value.is_finite())).unwrap_or(Vec3::repeat(f32::NAN))
}

/// The declared rate, or else that of the times, which are rounded and so less exact.
fn rate(declared: Option<f64>, times: &[f64], warnings: &mut Vec<Warning>) -> Result<f64> {
    let steps = (times.len() - 1) as f64;
    let seconds = times[times.len() - 1] - times[0];
    let timed = steps / seconds;
    match declared.filter(|rate| RATES.contains(rate)) {
        Some(rate) => {
            if seconds > 0.0 && (seconds * rate - steps).abs() > 1.0 + TIME_TOLERANCE * steps {
                warn(
                    warnings,
                    format!("the times give {timed:.2} frames a second, but the DataRate of {rate} was used"),
                );
            }
            Ok(rate)
        }
        None if RATES.contains(&timed) => {
            warn(warnings, format!("the header has no usable DataRate, so the times gave {timed:.2} frames a second"));
            Ok(timed)
        }
        None => Err(Error::malformed("neither the header nor the times give a frame rate")
            .with_help("write the frames a second below DataRate")),
    }
}

fn warn(warnings: &mut Vec<Warning>, message: String) {
    warnings.push(Warning::new(WarningKind::File, message));
}
