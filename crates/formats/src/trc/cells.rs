//! The cells of a line, whichever way a program or a spreadsheet has parted them.

/// What exporters and spreadsheets write for a missing number, apart from spellings of NaN that parse.
const GAP_WORDS: [&str; 8] = ["NA", "N/A", "#N/A", "null", "None", "-", "nan(ind)", "-nan(ind)"];

pub(super) struct Cells<'a> {
    /// The cells without their blanks and quotes.
    pub texts: Vec<&'a str>,
    /// Whether a mark ends each cell, so that one can be empty. Otherwise runs of spaces part them.
    pub is_delimited: bool,
}

/// Splits a line at tabs or semicolons, or else at commas if the file `has_commas` between cells, or else at spaces.
pub(super) fn split(line: &str, has_commas: bool) -> Cells<'_> {
    let mut marks = ['\t', ';', ','].into_iter().filter(|&mark| mark != ',' || has_commas);
    // A tab at the end of a line of spaced words parts nothing.
    let mark = marks.find(|&mark| line.trim_end().contains(mark));
    let mut is_quoted = false;
    let parts = line.split(|letter: char| {
        is_quoted ^= letter == '"';
        !is_quoted && mark.map_or(letter.is_whitespace(), |mark| letter == mark)
    });
    let texts = parts.map(|part| part.trim_matches(is_padding)).filter(|text| mark.is_some() || !text.is_empty());
    Cells { texts: texts.collect(), is_delimited: mark.is_some() }
}

/// Whether a line has nothing but empty cells.
pub(super) fn is_blank(line: &str) -> bool {
    line.chars().all(is_filler)
}

/// Whether the first word of a line starts with `word`, in any letter case.
pub(super) fn starts_with(line: &str, word: &str) -> bool {
    line.trim_start_matches(is_filler).get(..word.len()).is_some_and(|start| start.eq_ignore_ascii_case(word))
}

fn is_filler(letter: char) -> bool {
    is_padding(letter) || matches!(letter, ',' | ';')
}

fn is_padding(letter: char) -> bool {
    // DOS ends a text with the last of these.
    letter.is_whitespace() || matches!(letter, '"' | '\u{feff}' | '\0' | '\x1a')
}

/// Parses a number with a decimal point or comma. A cell that is empty, or says that it has no number, is NaN.
pub(super) fn number(cell: &str) -> Option<f64> {
    let respelt = || fast_float2::parse(cell.replacen(',', ".", 1).replace('\u{2212}', "-")).ok();
    // Microsoft's C library printed NaN as 1.#QNAN or -1.#IND.
    let is_gap =
        || cell.is_empty() || cell.contains("1.#") || GAP_WORDS.iter().any(|word| word.eq_ignore_ascii_case(cell));
    fast_float2::parse(cell).ok().or_else(|| is_gap().then_some(f64::NAN)).or_else(respelt)
}

/// The place of a line, for a message.
pub(super) fn place(line_number: usize) -> String {
    format!("line {line_number}")
}
