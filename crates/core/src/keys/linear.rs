//! Linear keys: from each key, the longest straight run that stays within every frame's allowed error, its *room*.
//!
//! Each frame that a run passes allows a ball of velocities. Keeping one ball that lies within all of those so far,
//! and not the frames themselves, makes a step cost the same however long the run is.
//!
//! Most runs are short, so those from a key and from the frames after it are tried together, one in each lane.

use fearless_simd::i32x8;
use fearless_simd::prelude::*;

use super::value::Value;
use crate::math::lanes::{Floats, LANES, Mask, Vectors, append, read, vectorised};

/// A run is given up after this many frames in a row at which it could not end.
const MOST_MISSES: f32 = 2.0;

/// The frames that need a key, with the first and the last.
pub(super) fn keys<T: Value>(aims: &[T], rooms: &[f32]) -> Vec<usize> {
    let mut keys = Vec::with_capacity(aims.len());
    let mut key = 0;
    vectorised!(simd => while key < aims.len() {
        let lengths = runs(simd, &aims[key..], &rooms[key..]);
        let first = key;
        while let Some(&length) = lengths.get(key - first).filter(|_| key < aims.len()) {
            keys.push(key);
            key += length as usize;
        }
    });
    keys
}

/// For each of the first frames, how many frames later the next key would lie if it had one itself.
#[inline(always)]
fn runs<S: Simd, T: Value>(simd: S, aims: &[T], rooms: &[f32]) -> [i32; LANES] {
    let starts = read(simd, aims, 0);
    let mut lengths = Floats::splat(simd, 1.0);
    let (mut allowed, mut is_open) = Balls::at::<T>(simd, 1, starts, aims, rooms);
    for step in 2.. {
        is_open &= allowed.radius.simd_gt(0.0);
        if is_open.all_false() {
            break;
        }
        let (ball, is_reached) = Balls::at::<T>(simd, step, starts, aims, rooms);
        let step = Floats::splat(simd, step as f32);
        let gap = (ball.centre - allowed.centre).norm();
        let can_end = gap.simd_le(allowed.radius);
        let may_end_later = (step - lengths).simd_le(MOST_MISSES) & gap.simd_lt(allowed.radius + ball.radius);
        is_open &= is_reached & (can_end | may_end_later);
        lengths = (is_open & can_end).select(step, lengths);
        allowed = allowed.within(ball, gap);
    }
    lengths.to_int::<i32x8<S>>().to_array()
}

/// What a player shows in each frame, if only some of the `aims` are `keys`.
pub(super) fn play<T: Value>(keys: &[usize], aims: &[T]) -> Vec<T> {
    let last = aims.len() - 1;
    let mut played = Vec::with_capacity(aims.len());
    // The index of the latest key.
    let mut key = 0;
    vectorised!(simd => for first in (0..aims.len()).step_by(LANES) {
        let [mut from, mut to] = [[aims[0]; LANES]; 2];
        let [mut gone, mut spans] = [[0.0; LANES]; 2];
        for lane in 0..LANES {
            let frame = last.min(first + lane);
            key += usize::from(keys.get(key + 1) == Some(&frame));
            let next = *keys.get(key + 1).unwrap_or(&(last + 1));
            from[lane] = aims[keys[key]];
            to[lane] = aims[next.min(last)];
            gone[lane] = (frame - keys[key]) as i32 as f32;
            spans[lane] = (next - keys[key]) as i32 as f32;
        }
        let from = T::pack(simd, &from);
        let (way, _) = T::ways(from, T::pack(simd, &to));
        let share = Floats::load_array(simd, gone) / Floats::load_array(simd, spans);
        append(&mut played, T::moved(from, way * share), aims.len());
    });
    played
}

#[derive(Clone, Copy)]
struct Balls<S: Simd> {
    centre: Vectors<S>,
    radius: Floats<S>,
}

impl<S: Simd> Balls<S> {
    /// The velocities that pass the aims `step` frames after the `starts`, and the lanes that can be blended so far.
    #[inline(always)]
    fn at<T: Value>(simd: S, step: usize, starts: T::Block<S>, aims: &[T], rooms: &[f32]) -> (Self, Mask<S>) {
        let share = 1.0 / step as f32;
        let (way, is_near) = T::ways(starts, read(simd, aims, step));
        let has_frame = Mask::from_bitmask(simd, (1 << aims.len().saturating_sub(step).min(LANES)) - 1);
        (Self { centre: way * share, radius: read(simd, rooms, step) * share }, is_near & has_frame)
    }

    /// The largest balls within both these and some whose centres are `gap` away.
    #[inline(always)]
    fn within(self, other: Self, gap: Floats<S>) -> Self {
        // These are measured along the line from this centre to the other.
        let near = (gap - other.radius).max(-self.radius);
        let far = (gap + other.radius).min(self.radius);
        let shift = (near + far) / (gap + gap).max(f32::MIN_POSITIVE);
        Self { centre: (other.centre - self.centre).mul_add(shift, self.centre), radius: (far - near) * 0.5 }
    }
}
