//! Fills in the frames of a track that were lost or are wrong, from the frames on both sides.

use std::ops::Range;

use crate::math::rotation::{log, signed_like};
use crate::math::{Quat, Vec3};

/// A joint keeps the speed that it has at the edge of a gap for about this long, in seconds.
const COAST: f32 = 0.1;

/// A translation or a rotation of a track.
pub trait Sample: Copy {
    /// The shift, or the axis times the angle, that leads here from another.
    fn since(self, other: Self) -> Vec3;
    /// Whether it is farther than a size from its neighbour in a track. This is quicker than [`since`](Self::since).
    fn is_beyond(self, neighbour: Self, size: f32) -> bool;
    /// The value after a shift or a turn.
    fn moved(self, by: Vec3) -> Self;
    /// The same value, in the form that may follow another in a track.
    fn following(self, other: Self) -> Self;
    /// Whether it is NaN, which is how files mark what was not captured.
    fn is_lost(&self) -> bool;
}

impl Sample for Vec3 {
    fn since(self, other: Self) -> Vec3 {
        self - other
    }

    fn is_beyond(self, neighbour: Self, size: f32) -> bool {
        (self - neighbour).norm_squared() > size * size
    }

    fn moved(self, by: Vec3) -> Self {
        self + by
    }

    fn following(self, _: Self) -> Self {
        self
    }

    fn is_lost(&self) -> bool {
        self.sum().is_nan()
    }
}

impl Sample for Quat {
    fn since(self, other: Self) -> Vec3 {
        log(self * other.inverse())
    }

    fn is_beyond(self, neighbour: Self, size: f32) -> bool {
        4.0 * (self.coords - neighbour.coords).norm_squared() > size * size
    }

    fn moved(self, by: Vec3) -> Self {
        Quat::from_scaled_axis(by) * self
    }

    fn following(self, other: Self) -> Self {
        if other.is_lost() { self } else { signed_like(self, other) }
    }

    fn is_lost(&self) -> bool {
        self.coords.sum().is_nan()
    }
}

/// Fills some gaps, which are in order and apart, with curves that meet their neighbours at their speeds.
///
/// In a gap at an end of the track the joint comes to rest. At least one value must lie outside the gaps.
pub fn bridge<T: Sample>(values: &mut [T], gaps: &[Range<usize>], rate: f32) {
    let coast = COAST * rate;
    for (index, gap) in gaps.iter().enumerate() {
        let sound = ..gaps.get(index + 1).map_or(values.len(), |next| next.start);
        let step = |frame: usize| Some(values[sound].get(frame + 1)?.since(values[frame]));
        let entry = gap.start.checked_sub(2).and_then(step);
        let exit = step(gap.end);
        let before = gap.start.checked_sub(1).map(|frame| values[frame]);
        let after = values.get(gap.end).copied();
        let coasted = |frames: usize| coast * (frames as f32 / coast).tanh();
        for frame in gap.clone() {
            let done = frame + 1 - gap.start;
            values[frame] = match (before, after) {
                (Some(before), Some(after)) => {
                    let steps = (gap.len() + 1) as f32;
                    let share = done as f32 / steps;
                    let way = after.since(before);
                    let [entry, exit] = [entry, exit].map(|step| step.map_or(Vec3::zeros(), |step| step - way / steps));
                    let bulge = (entry * (1.0 - share) - exit * share) * share * (1.0 - share);
                    before.moved(way * share + bulge * steps.min(2.0 * coast))
                }
                (Some(before), None) => before.moved(entry.unwrap_or_default() * coasted(done)),
                (None, Some(after)) => after.moved(exit.unwrap_or_default() * -coasted(gap.end - frame)),
                (None, None) => values[frame],
            };
        }
    }
    (1..values.len()).for_each(|frame| values[frame] = values[frame].following(values[frame - 1]));
}
