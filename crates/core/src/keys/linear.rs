//! Linear keys: from each key, the longest straight run that stays within every frame's allowed error, its *room*.
//!
//! Each frame that a run passes allows a ball of velocities. Keeping one ball that lies within all of those so far,
//! and not the frames themselves, makes a step cost the same however long the run is.

use super::value::Value;
use crate::math::Vec3;

/// A run is given up after this many frames in a row at which it could not end.
const MOST_MISSES: usize = 2;

/// The frames that need a key, with the first and the last.
pub(super) fn keys<T: Value>(aims: &[T], rooms: &[f32]) -> Vec<usize> {
    let mut keys = Vec::with_capacity(aims.len());
    let mut key = 0;
    while key < aims.len() {
        keys.push(key);
        key += run(&aims[key..], &rooms[key..]);
    }
    keys
}

/// How many frames after the first the next key lies.
#[inline(always)]
fn run<T: Value>(aims: &[T], rooms: &[f32]) -> usize {
    let ball_at = |frame: usize| {
        let share = 1.0 / frame as f32;
        Some(Ball { centre: aims[0].way_to(*aims.get(frame)?)? * share, radius: rooms[frame] * share })
    };
    let mut end = 1;
    let Some(mut allowed) = ball_at(1) else { return end };
    for frame in 2.. {
        let Some(ball) = ball_at(frame).filter(|_| allowed.radius > 0.0) else { break };
        let gap = (ball.centre - allowed.centre).norm();
        if gap <= allowed.radius {
            end = frame;
        } else if frame - end > MOST_MISSES || gap >= allowed.radius + ball.radius {
            break;
        }
        allowed = allowed.within(ball, gap);
    }
    end
}

/// Replaces the values between the keys by what a player shows there.
pub(super) fn play<T: Value>(keys: &[usize], values: &mut [T]) {
    for pair in keys.windows(2).filter(|pair| pair[1] > pair[0] + 1) {
        let from = values[pair[0]];
        let span = pair[1] - pair[0];
        let step = from.way_to(values[pair[1]]).unwrap_or_default() / span as f32;
        (1..span).for_each(|frame| values[pair[0] + frame] = from.moved(step * frame as f32));
    }
}

#[derive(Clone, Copy)]
struct Ball {
    centre: Vec3,
    radius: f32,
}

impl Ball {
    /// The largest ball within both this and one whose centre is `gap` away.
    #[inline]
    fn within(self, other: Self, gap: f32) -> Self {
        // Along the line from this centre to the other.
        let (near, far) = ((gap - other.radius).max(-self.radius), (gap + other.radius).min(self.radius));
        let shift = (near + far) / (2.0 * gap).max(f32::MIN_POSITIVE);
        Self { centre: self.centre + (other.centre - self.centre) * shift, radius: (far - near) / 2.0 }
    }
}
