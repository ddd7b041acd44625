use super::*;
use crate::damage;

const POINT: u8 = 1;
const TRIAL: u8 = 2;
const ANALOG_SAMPLES: u16 = 3;
const FRAMES: [[[f32; 4]; 2]; 3] = [
    [[1.5, -2.0, 300.0, 1.0], [4.0, 5.0, 6.0, 0.0]],
    [[7.0, 8.0, 9.0, -1.0], [0.0, 0.0, 0.5, 2.0]],
    [[10.0, 11.0, 12.0, 0.0], [0.0, 0.0, 0.0, 0.0]],
];

/// A file of two points, with analog samples between its frames.
struct File {
    processor: Processor,
    scale: f32,
    records: Vec<u8>,
}

impl File {
    fn new(processor: Processor, scale: f32) -> Self {
        let file = Self { processor, scale, records: Vec::new() };
        file.record(POINT.wrapping_neg(), "POINT", &[]).record(TRIAL.wrapping_neg(), "Trial", &[])
    }

    fn plain() -> Self {
        Self::new(Processor::Intel, 0.5)
    }

    fn word(&self, word: u16) -> [u8; 2] {
        if self.processor == Processor::Mips { word.to_be_bytes() } else { word.to_le_bytes() }
    }

    fn float(&self, value: f32) -> [u8; 4] {
        let [a, b, c, d] = (value * 4.0).to_le_bytes();
        match self.processor {
            Processor::Intel => value.to_le_bytes(),
            Processor::Mips => value.to_be_bytes(),
            Processor::Dec => [c, d, a, b],
        }
    }

    /// Adds a locked record with an empty description.
    fn record(mut self, group: u8, name: &str, body: &[u8]) -> Self {
        let offset = self.word(body.len() as u16 + 3);
        self.records
            .extend([&[(name.len() as u8).wrapping_neg(), group], name.as_bytes(), &offset, body, &[0]].concat());
        self
    }

    fn words(self, group: u8, name: &str, words: &[u16]) -> Self {
        let data = words.iter().flat_map(|&word| self.word(word));
        let body: Vec<u8> = [2, 1, words.len() as u8].into_iter().chain(data).collect();
        self.record(group, name, &body)
    }

    fn real(self, name: &str, value: f32) -> Self {
        let body = [&[4, 0], &self.float(value)[..]].concat();
        self.record(POINT, name, &body)
    }

    fn texts(self, name: &str, texts: &[&str]) -> Self {
        let data: String = texts.iter().map(|text| format!("{text:8}")).collect();
        self.record(POINT, name, &[&[255, 2, 8, texts.len() as u8], data.as_bytes()].concat())
    }

    fn bytes(&self, frames: usize) -> Vec<u8> {
        let mut bytes = vec![2, KEY];
        bytes.extend([2, ANALOG_SAMPLES, 1, frames.min(FULL_WORD) as u16, 0].map(|word| self.word(word)).concat());
        bytes.extend([&self.float(self.scale)[..], &self.word(3), &self.word(1), &self.float(120.0)].concat());
        bytes.resize(BLOCK_BYTES, 0);
        bytes.extend([1, KEY, 1, 84 + self.processor as u8]);
        bytes.extend(&self.records);
        bytes.resize(2 * BLOCK_BYTES, 0);
        for frame in FRAMES.iter().cycle().take(frames) {
            for &value in frame.as_flattened().iter().chain(&[99.0; ANALOG_SAMPLES as usize]) {
                if self.scale < 0.0 {
                    bytes.extend(self.float(value));
                } else {
                    bytes.extend(self.word((value / self.scale) as i16 as u16));
                }
            }
        }
        bytes.resize(bytes.len().next_multiple_of(BLOCK_BYTES), 0);
        bytes
    }
}

fn read(bytes: &[u8]) -> Points {
    let mut warnings = Vec::new();
    let points = parse(bytes, &mut warnings).unwrap();
    assert_eq!(warnings, []);
    points
}

fn path(points: &Points, point: usize) -> Vec<Option<[f32; 3]>> {
    points.paths[point]
        .iter()
        .map(|place| (!place.iter().all(|value| value.is_nan())).then(|| (*place).into()))
        .collect()
}

#[test]
fn every_processor_and_storage_gives_the_same_points() {
    for processor in [Processor::Intel, Processor::Dec, Processor::Mips] {
        for scale in [0.5, -0.1] {
            let file = File::new(processor, scale).texts("LABELS", &["L Hip", "Knee", "Unused"]).real("RATE", 100.0);
            let points = read(&file.words(POINT, "USED", &[2]).words(POINT, "FRAMES", &[3]).bytes(3));
            assert_eq!(path(&points, 0), [Some([1.5, -2.0, 300.0]), None, Some([10.0, 11.0, 12.0])]);
            assert_eq!(path(&points, 1), [Some([4.0, 5.0, 6.0]), Some([0.0, 0.0, 0.5]), None]);
            assert_eq!((points.names, points.rate), (vec!["L Hip".into(), "Knee".into()], 100.0));
        }
    }
}

#[test]
fn a_vax_float_has_its_own_bias_and_order() {
    assert_eq!([[0x80, 0x40, 0, 0], [0x20, 0xC1, 0, 0]].map(|bytes| Processor::Dec.float(bytes)), [1.0, -2.5]);
}

#[test]
fn the_header_stands_in_for_parameters_that_are_missing_or_absurd() {
    let points = read(&File::plain().words(POINT, "DATA_START", &[0]).real("RATE", 0.0).bytes(3));
    assert_eq!((points.frames(), points.rate, path(&points, 1)[0]), (3, 120.0, Some([4.0, 5.0, 6.0])));
    assert_eq!(points.names, ["", ""]);
}

#[test]
fn labels_go_on_in_numbered_parameters() {
    assert_eq!(read(&File::plain().texts("LABELS", &["A"]).texts("LABELS2", &["B"]).bytes(1)).names, ["A", "B"]);
}

#[test]
fn results_of_a_model_are_left_out() {
    for list in ["ANGLES", "FORCES", "MOMENTS", "POWERS", "SCALARS"] {
        let points = read(&File::plain().texts("LABELS", &["A", "B"]).texts(list, &["A"]).bytes(1));
        assert_eq!((path(&points, 0), points.names), (vec![Some([4.0, 5.0, 6.0])], vec!["B".into()]));
    }
}

#[test]
fn long_takes_keep_all_their_frames() {
    let counted = |frames| File::plain().words(POINT, "FRAMES", &[frames]);
    let trial =
        |file: File| file.words(TRIAL, "ACTUAL_START_FIELD", &[11, 0]).words(TRIAL, "ACTUAL_END_FIELD", &[4474, 1]);
    let long = counted(65535).real("LONG_FRAMES", 70_000.0);
    for file in [long, trial(counted(65535)), trial(counted(4464)), File::plain().real("FRAMES", 70_000.0)] {
        assert_eq!(read(&file.bytes(70_005)).frames(), 70_000);
    }
    assert_eq!(read(&counted(65535).bytes(70_000)).frames(), 70_000);
    assert_eq!(read(&trial(counted(3)).bytes(3)).frames(), 3);
}

#[test]
fn a_truncated_file_gives_its_whole_frames() {
    let bytes = File::plain().bytes(3);
    let mut warnings = Vec::new();
    let points = parse(&bytes[..2 * BLOCK_BYTES + 60], &mut warnings).unwrap();
    assert_eq!(path(&points, 0), [Some([1.5, -2.0, 300.0]), None]);
    assert_eq!(warnings[0].message, "the file ends after 2 of its 3 frames");
    assert!(
        parse(&bytes[..2 * BLOCK_BYTES + 10], &mut warnings).unwrap_err().cause().contains("before its first frame")
    );
}

#[test]
fn other_files_with_the_key_are_not_c3d() {
    assert!(is_c3d(&File::plain().bytes(1)[..HEADER_BYTES]));
    assert!(!is_c3d(b"SPEED is what this text is about"));
    assert!(!is_c3d(b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR\0\0\0\x01\0\0\0\x01"));
}

#[test]
fn damage_gives_an_error_or_whole_paths() {
    let file = File::plain().texts("LABELS", &["A", "B"]).real("SCALE", 0.5).words(POINT, "USED", &[2]);
    for bytes in damage::variants(&file.words(POINT, "FRAMES", &[3]).bytes(3)) {
        if let Ok(points) = parse(&bytes, &mut Vec::new()) {
            assert_eq!(points.names.len(), points.paths.len());
            assert!(points.frames() > 0 && points.paths.iter().all(|path| path.len() == points.frames()));
        }
    }
}
