//! The lines before the rows: a line of fields, their values, and the markers' names.

use retarget_core::error::{Error, Result};

use super::cells::{self, Cells, place};

/// The most markers in a file. A crowd of actors has some hundreds.
pub(super) const MAX_MARKERS: usize = 10_000;

pub(super) struct Header {
    pub names: Vec<String>,
    /// Whether commas part the cells, as in a spreadsheet's CSV.
    pub has_commas: bool,
    /// The frames a second that it declares.
    pub rate: Option<f64>,
    pub declared_frames: Option<f64>,
}

/// Reads numbered lines up to the line of names, which starts with `Frame#`.
pub(super) fn read<'a>(lines: &mut impl Iterator<Item = (usize, &'a str)>) -> Result<Header> {
    let mut fields = None;
    while let Some((number, line)) = lines.next() {
        if cells::starts_with(line, "DataRate") {
            fields = lines.next().map(|(_, values)| (line, values));
        } else if cells::starts_with(line, "Frame") && line.to_ascii_lowercase().contains("time") {
            let has_commas = line.split_once(',').is_some_and(|(first, _)| first.trim().len() <= "\"Frame #\"".len());
            let field = |name| fields.and_then(|(names, values)| field(name, names, values, has_commas));
            let names = names(line, has_commas, field("NumMarkers")).map_err(|error| error.at(place(number)))?;
            return Ok(Header { names, has_commas, rate: field("DataRate"), declared_frames: field("NumFrames") });
        }
    }
    Err(Error::malformed("the TRC file has no line that names its markers")
        .with_help("that line starts with Frame# and Time"))
}

fn field(name: &str, names: &str, values: &str, has_commas: bool) -> Option<f64> {
    // Tabs and spaces are often mixed in these two lines.
    let words = |line| cells::split(line, has_commas).texts.into_iter().flat_map(str::split_whitespace);
    let (_, value) = words(names).zip(words(values)).find(|(word, _)| word.eq_ignore_ascii_case(name))?;
    cells::number(value).filter(|value| value.is_finite())
}

fn names(line: &str, has_commas: bool, declared: Option<f64>) -> Result<Vec<String>> {
    let Cells { texts, is_delimited } = cells::split(line, has_commas);
    let time = texts.iter().position(|text| text.to_ascii_lowercase().contains("time"));
    let mut names = texts[time.map_or(texts.len(), |time| time + 1)..].to_vec();
    let is_declared = |names: &[&str]| Some(names.len() as f64) == declared;
    if is_delimited {
        let end = names.iter().rposition(|name| !name.is_empty()).map_or(0, |last| last + 1);
        names.truncate(end);
        // A name heads three columns. Where the cells show that, a marker without a name keeps its place.
        if names.iter().enumerate().all(|(column, name)| column % 3 == 0 || name.is_empty()) {
            names = names.into_iter().step_by(3).collect();
        } else {
            names.retain(|name| !name.is_empty());
        }
    } else if !is_declared(&names) {
        // Names may hold single spaces if wider gaps part them.
        let start = line.to_ascii_lowercase().find("time").unwrap_or_default();
        let wide: Vec<&str> =
            line[start..].split("  ").map(str::trim).filter(|name| !name.is_empty()).skip(1).collect();
        if is_declared(&wide) {
            names = wide;
        }
    }
    match names.len() {
        0 => Err(Error::malformed("the TRC file names no markers")),
        1..=MAX_MARKERS => Ok(names.into_iter().map(String::from).collect()),
        _ => Err(Error::unsupported(format!("the TRC file has more than {MAX_MARKERS} markers"))),
    }
}
