//! Cubic keys: from each key, the longest Hermite segment that stays within every frame's allowed error, its *room*.
//!
//! A segment's tangents are the motion's own, corrected by least squares. Its length is found by doubling and halving.

use nalgebra::Vector4;

use super::value::Value;

/// No segment spans more frames, which bounds the work for each frame.
const LONGEST: usize = 256;
/// The cost of correcting a tangent, beside the errors. It keeps a short segment from swinging between its frames.
const STIFFNESS: f32 = 0.004;

type Coordinates = Vector4<f32>;

/// The frames that need a key, and glTF's three entries for each. `played` gets what a player shows between them.
pub(super) fn fit<T: Value>(aims: &[T], rooms: &[f32], rate: f32, played: &mut [T]) -> (Vec<usize>, Vec<T>) {
    let mut frames = vec![0];
    let mut entries = vec![T::from_coordinates(slope(aims, 0) * rate), aims[0]];
    let mut key = 0;
    let last = aims.len() - 1;
    while key < last {
        let attempt = |span: usize| {
            let segment = Hermite::new(aims, key, span);
            let is_near = |step: usize| segment.at::<T>(step).distance(aims[key + step]) < rooms[key + step];
            (1..span).all(is_near).then_some(segment)
        };
        let mut best = Hermite::new(aims, key, 1);
        let mut too_long = LONGEST.min(last - key) + 1;
        while best.span + 1 < too_long {
            let span = (2 * best.span).min((best.span + too_long) / 2);
            match attempt(span) {
                Some(segment) => best = segment,
                None => too_long = span,
            }
        }
        (1..best.span).for_each(|step| played[key + step] = best.at(step));
        key += best.span;
        frames.push(key);
        entries.extend(best.tangents.map(|tangent| T::from_coordinates(tangent * (rate / best.span as f32))));
        entries.push(aims[key]);
    }
    entries.push(T::from_coordinates(slope(aims, last) * rate));
    (frames, entries)
}

/// The change per frame, by central differences.
fn slope<T: Value>(aims: &[T], frame: usize) -> Coordinates {
    let before = frame.saturating_sub(1);
    let after = (frame + 1).min(aims.len() - 1);
    (aims[after].coordinates() - aims[before].coordinates()) / (after - before).max(1) as f32
}

struct Hermite {
    /// The segment's length, in frames.
    span: usize,
    ends: [Coordinates; 2],
    /// The tangents at both ends, as changes over the whole span.
    tangents: [Coordinates; 2],
}

impl Hermite {
    fn new<T: Value>(aims: &[T], first: usize, span: usize) -> Self {
        let frames = [first, first + span];
        let ends = frames.map(|frame| aims[frame].coordinates());
        let mut segment = Self { span, ends, tangents: frames.map(|frame| slope(aims, frame) * span as f32) };
        // The two tangents' weights mirror each other, so the normal equations have a single diagonal value.
        let mut diagonal = STIFFNESS;
        let mut cross = 0.0;
        let mut pulls = [Coordinates::zeros(); 2];
        for step in 1..span {
            let [_, leaving, arriving] = segment.weights(step);
            let miss = aims[first + step].coordinates() - segment.blend(step);
            (diagonal, cross) = (diagonal + leaving * leaving, cross + leaving * arriving);
            pulls = [pulls[0] + miss * leaving, pulls[1] + miss * arriving];
        }
        let determinant = diagonal * diagonal - cross * cross;
        segment.tangents[0] += (pulls[0] * diagonal - pulls[1] * cross) / determinant;
        segment.tangents[1] += (pulls[1] * diagonal - pulls[0] * cross) / determinant;
        segment
    }

    /// The Hermite weights of the far end and of the two tangents.
    #[inline]
    fn weights(&self, step: usize) -> [f32; 3] {
        let gone = step as f32 / self.span as f32;
        let left = 1.0 - gone;
        [gone * gone * (3.0 - 2.0 * gone), gone * left * left, -gone * gone * left]
    }

    #[inline]
    fn blend(&self, step: usize) -> Coordinates {
        let [arrived, leaving, arriving] = self.weights(step);
        let [start, end] = self.ends;
        start + (end - start) * arrived + self.tangents[0] * leaving + self.tangents[1] * arriving
    }

    #[inline]
    fn at<T: Value>(&self, step: usize) -> T {
        T::from_coordinates(self.blend(step)).normalized()
    }
}
