use retarget_core::error::ErrorKind;

use super::*;
use crate::damage;

const FILE: &str = "PathFileType\t4\t(X/Y/Z)\twalk.trc
DataRate\tCameraRate\tNumFrames\tNumMarkers\tUnits
50.0\t50.0\t3\t2\tmm
Frame#\tTime\tLeft Hip\t\t\tKnée\t\t
\t\tX1\tY1\tZ1\tX2\tY2\tZ2

1\t0.00\t1.5\t2\t3\t4\t5\t-6.25
2\t0.02\t\t\t\t7\t8\t9
3\t0.04\t10\t11\t12\t\t\t
";

type Path = Vec<Option<[f32; 3]>>;

fn paths(points: &Points) -> Vec<Path> {
    let seen = |place: &Vec3| (!place.iter().all(|value| value.is_nan())).then(|| (*place).into());
    points.paths.iter().map(|path| path.iter().map(seen).collect()).collect()
}

fn expected() -> Vec<Path> {
    vec![
        vec![Some([1.5, 2.0, 3.0]), None, Some([10.0, 11.0, 12.0])],
        vec![Some([4.0, 5.0, -6.25]), Some([7.0, 8.0, 9.0]), None],
    ]
}

fn read(bytes: impl AsRef<[u8]>) -> (Points, Vec<String>) {
    let mut warnings = Vec::new();
    let points = parse(bytes.as_ref(), &mut warnings).unwrap();
    (points, warnings.into_iter().map(|warning| warning.message).collect())
}

fn refusal(text: &str) -> Error {
    parse(text.as_bytes(), &mut Vec::new()).unwrap_err()
}

fn with_gaps_as(word: &str) -> String {
    let gap = format!("\t{word}").repeat(3);
    FILE.replace("0.02\t\t\t", &format!("0.02{gap}")).replace("12\t\t\t", &format!("12{gap}"))
}

#[test]
fn every_way_of_saving_gives_the_same_points() {
    let quoted = |line: &str| format!("\"{}\"\r\n", line.replace('.', ",").replace('\t', "\",\""));
    let texts = [
        FILE.to_owned(),
        FILE.replace('\n', "\r\n"),
        FILE.replace('\n', "\r"),
        FILE.replace("\n\n", "\n"),
        FILE.replace('\n', "\t\t\t\t\n"),
        FILE.replace("12\t\t\t", "12"),
        FILE.replace('.', ","),
        FILE.replace('\t', ","),
        FILE.replace('.', ",").replace('\t', ";"),
        FILE.lines().map(quoted).collect(),
        FILE.replace("Hip\t\t\t", "Hip\0\t"),
        FILE.replace("\t\tX1\tY1\tZ1\tX2\tY2\tZ2\n", ""),
        FILE.replace("1.5\t2\t3\t4\t5\t", "1.5 2 3\t4 5 "),
        FILE.replace("0.00\t1.5\t2\t3\t", "0.00\t\t1.5\t2\t3\t\t"),
        format!("\u{feff}{FILE}\n\n\x1a"),
        with_gaps_as("NaN").replace('\t', "  "),
        with_gaps_as("-1.#IND00"),
        with_gaps_as("#N/A"),
    ];
    let wide = FILE.encode_utf16().flat_map(u16::to_le_bytes).collect();
    for bytes in texts.into_iter().map(String::into_bytes).chain([wide]) {
        let (points, warnings) = read(&bytes);
        let text = text::decode(&bytes);
        assert!(is_trc(&bytes[..64]), "{text}");
        assert_eq!(points.names, ["Left Hip", "Knée"], "{text}");
        assert_eq!((paths(&points), points.rate, warnings), (expected(), 50.0, vec![]), "{text}");
    }
    assert!(!is_trc(b"HIERARCHY\nROOT Hips"));
}

#[test]
fn single_spaces_part_names_that_have_none() {
    let (points, _) = read(with_gaps_as("nan").replace("Left Hip", "Hip").replace('\t', " "));
    assert_eq!((paths(&points), points.names), (expected(), vec!["Hip".into(), "Knée".into()]));
}

#[test]
fn a_marker_without_a_name_keeps_its_columns() {
    let (points, _) = read(FILE.replace("Left Hip", ""));
    assert_eq!((paths(&points), points.names), (expected(), vec![String::new(), "Knée".into()]));
}

#[test]
fn what_the_header_gets_wrong_is_reported() {
    for (from, to, told) in [
        ("\t3\t2\tmm", "\t90\t2\tmm", "says 90 frames, but the file has 3"),
        ("50.0\t50.0", "0\t0", "the times gave 50.00"),
        ("0.04", "0.40", "the times give 5.00"),
        ("\t9\n", "\t9\t1\t1\t1\n", "from line 8 on"),
        ("12\t\t\t\n", "12\t\t\t\n4\t0.06\t1\t2", "the middle of line 10"),
    ] {
        let (points, warnings) = read(FILE.replace(from, to));
        assert_eq!((paths(&points), points.rate), (expected(), 50.0));
        assert!(warnings.len() == 1 && warnings[0].contains(told), "{warnings:?}");
    }
}

#[test]
fn errors_give_the_line() {
    let error = refusal(&FILE.replace("\t8\t", "\teight\t").replace('\n', "\r\n"));
    assert_eq!((error.place(), error.cause()), (Some("line 8"), "\"eight\" is not a number"));
    let error = refusal(&FILE.replace('\t', "  "));
    assert_eq!(error.place(), Some("line 8"));
    assert!(error.cause().contains("5 of 8 numbers"));
    assert!(refusal(FILE.split("\n\n").next().unwrap()).cause().contains("no frames"));
}

#[test]
fn sizes_beyond_the_limits_are_refused() {
    let with_markers = |count| format!("Frame#\tTime{}\n", "\tM".repeat(count));
    for (text, told) in [
        (with_markers(header::MAX_MARKERS + 1), "10000 markers"),
        (with_markers(header::MAX_MARKERS) + &"1\t0\n".repeat(MAX_PLACES / header::MAX_MARKERS + 1), "places"),
        (FILE.to_owned() + &"1\t".repeat(MAX_LINE_BYTES), "longer than"),
    ] {
        let error = refusal(&text);
        assert!(error.kind() == ErrorKind::Unsupported && error.cause().contains(told), "{error}");
    }
}

#[test]
fn damage_gives_an_error_or_whole_paths() {
    for bytes in damage::variants(FILE.as_bytes()) {
        if let Ok(points) = parse(&bytes, &mut Vec::new()) {
            assert_eq!(points.names.len(), points.paths.len());
            assert!(points.frames() > 0 && points.paths.iter().all(|path| path.len() == points.frames()));
        }
    }
}
