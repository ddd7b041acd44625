//! Arrays of joints' places, in the orders of dimensions that producers use, and HumanML3D's vectors.

use retarget_core::math::rotation::about;
use retarget_core::math::{UP, Vec3};
use retarget_core::points::layout;

use super::Numbers;

/// The length of a vector for HumanML3D and for KIT, each with its number of joints.
const VECTORS: [(usize, usize); 2] = [(263, 22), (251, 21)];
/// A fourth number is a confidence. A point with no more than this was not seen.
const UNSEEN: f32 = 0.0;
/// A body has at least so many points.
const FEWEST: usize = 6;

/// For each point, its place in every frame.
pub(super) type Paths = Vec<Vec<Vec3>>;

/// One way to read an array.
#[derive(Clone, Copy)]
pub(super) struct Reading<'a> {
    values: &'a [f32],
    pub motions: usize,
    frames: usize,
    pub points: usize,
    /// The numbers of a point: three, or four with a confidence, or all those of a vector.
    width: usize,
    /// How far apart frames, points and a point's numbers are among the values.
    strides: [usize; 3],
}

impl<'a> Reading<'a> {
    /// The reading under which an array is a body of a known layout, and true; or else the most usual one, and false.
    pub fn of(numbers: Numbers<'a>) -> Option<(Self, bool)> {
        let all = Self::all(numbers);
        let known = all.iter().find(|reading| layout::guess(&reading.paths(0, reading.frames)).is_some());
        let usual = all.first().filter(|_| numbers.shape.len() > 2);
        known.map(|known| (*known, true)).or(usual.map(|usual| (*usual, false)))
    }

    fn all(Numbers { shape, values }: Numbers<'a>) -> Vec<Self> {
        let mut all = Vec::new();
        let mut add = |motions: usize, frames: usize, points: usize, width: usize, strides: [usize; 3]| {
            let of_vector =
                VECTORS.iter().find(|(length, _)| points == 1 && *length == width).map(|&(_, joints)| joints);
            let points = of_vector.or(Some(points).filter(|&points| points >= FEWEST && (3..=4).contains(&width)));
            all.extend(points.filter(|_| !values.is_empty()).map(|points| Self {
                values,
                motions,
                frames,
                points,
                width,
                strides,
            }));
        };
        let (motions, own) = match shape {
            [motions, own @ ..] if shape.len() == 4 => (*motions, own),
            own => (1, own),
        };
        match *own {
            [a, b, c] => {
                add(motions, a, b, c, [b * c, c, 1]);
                add(motions, c, a, b, [1, b * c, c]);
                add(motions, a, c, b, [b * c, 1, c]);
                // Batches of vectors, with the frames before them or after.
                add(motions * a, b, 1, c, [c, 0, 1]);
                add(motions * usize::from(b == 1), c, 1, a * usize::from(b == 1), [1, 0, c]);
            }
            [frames, row] => {
                add(1, frames, 1, row, [row, 0, 1]);
                add(1, frames, if row % 3 == 0 { row / 3 } else { 0 }, 3, [row, 3, 1]);
            }
            _ => {}
        }
        all
    }

    /// The paths in one motion, up to a number of frames.
    pub fn paths(&self, motion: usize, most: usize) -> Paths {
        let values = &self.values[motion * (self.values.len() / self.motions)..];
        let number = |frame: usize, point: usize, part: usize| {
            values[frame * self.strides[0] + point * self.strides[1] + part * self.strides[2]]
        };
        let frames = self.frames.min(most);
        if self.width > 4 {
            return of_vectors(frames, self.points, |frame, part| number(frame, 0, part));
        }
        let place = |frame: usize, point: usize| {
            let place = Vec3::from_fn(|part, _| number(frame, point, part));
            let is_seen = place.sum().is_finite() && (self.width == 3 || number(frame, point, 3) > UNSEEN);
            if is_seen { place } else { Vec3::repeat(f32::NAN) }
        };
        (0..self.points).map(|point| (0..frames).map(|frame| place(frame, point)).collect()).collect()
    }
}

/// A vector starts with half of the turn to the next frame, the step to it, and the root's height. The other joints
/// follow, as the root sees them from the floor.
fn of_vectors(frames: usize, joints: usize, number: impl Fn(usize, usize) -> f32) -> Paths {
    let mut paths = vec![Vec::with_capacity(frames); joints];
    let (mut heading, mut root) = (0.0, Vec3::zeros());
    for frame in 0..frames {
        let turn = about(UP, -2.0 * heading);
        if let Some(before) = frame.checked_sub(1) {
            root += turn * Vec3::new(number(before, 1), 0.0, number(before, 2));
        }
        paths[0].push(root + UP * number(frame, 3));
        for (joint, path) in paths.iter_mut().enumerate().skip(1) {
            path.push(root + turn * Vec3::from_fn(|part, _| number(frame, 1 + 3 * joint + part)));
        }
        heading += number(frame, 0);
    }
    paths
}
