//! A sample take as a table of numbers, to derive other takes from.

use std::fs;

use mocap_retarget::Take;

/// The columns of the hips' position, in centimetres.
pub const X: usize = 0;
pub const Y: usize = 1;
pub const Z: usize = 2;
/// The length of the performer's leg from the hip to the ankle, in centimetres.
pub const LEG: f32 = 83.0;

pub struct Bvh {
    hierarchy: String,
    frame_time: f32,
    pub rows: Vec<Vec<f32>>,
}

impl Bvh {
    pub fn sample(name: &str) -> Self {
        let text = fs::read_to_string(format!("mocap/{name}.bvh")).unwrap();
        let (hierarchy, motion) = text.split_once("MOTION").unwrap();
        let lines = motion.split_once("Frame Time:").unwrap().1.lines();
        let mut rows =
            lines.map(|line| line.split_whitespace().map(|word| word.parse().unwrap()).collect::<Vec<f32>>());
        Self { hierarchy: hierarchy.to_owned(), frame_time: rows.next().unwrap()[0], rows: rows.collect() }
    }

    /// The first of a joint's three rotation columns: Z, Y and X, except at the wrists.
    pub fn angles(&self, joint: &str) -> usize {
        let mut joints = self.hierarchy.lines().filter(|line| line.contains("ROOT") || line.contains("JOINT"));
        3 + 3 * joints.position(|line| line.split_whitespace().last() == Some(joint)).unwrap()
    }

    /// Changes each row, given its time.
    pub fn edit(mut self, mut change: impl FnMut(f32, &mut [f32])) -> Self {
        self.rows.iter_mut().enumerate().for_each(|(frame, row)| change(frame as f32 * self.frame_time, row));
        self
    }

    pub fn text(&self) -> String {
        let Self { hierarchy, frame_time, rows } = self;
        let line = |row: &Vec<f32>| row.iter().map(f32::to_string).collect::<Vec<_>>().join(" ") + "\n";
        let frames = rows.len();
        let lines = rows.iter().map(line).collect::<String>();
        format!("{hierarchy}MOTION\nFrames: {frames}\nFrame Time: {frame_time}\n{lines}")
    }

    pub fn take(&self) -> Take {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("take.bvh");
        fs::write(&path, self.text()).unwrap();
        Take::open(path).unwrap()
    }
}
