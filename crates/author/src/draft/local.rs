//! Keeps an edit of a span from showing far from it.
//!
//! The solve is of the whole clip: a footprint is as long as its contact, and the room left to an arm is one for all
//! frames. So the far frames are taken from the clip as it is solved without the edit.

use retarget_core::math::Rigid;
use retarget_core::math::rotation::distance;
use retarget_core::math::signal::smoothstep;

use super::{Context, Draft};

/// The edited motion counts fully up to the first time from a changed frame, and not at all from the second, in seconds.
const FADE: (f32, f32) = (0.3, 0.9);
/// The contacts are held again around these times from the edit. A retouch spreads farther by itself.
const SEAM: (f32, f32) = (0.45, 0.55);
/// A bone that differs by less than this is unchanged, in metres and in radians.
const ROUNDING: f32 = 2e-5;

impl Draft {
    /// Solves a draft that was edited from `before`, with that one's result where it starts and ends the same.
    pub(crate) fn solve_locally(&mut self, mut before: Self, context: &Context) {
        let frames = self.frames();
        let old_frames = before.frames();
        let rate = self.poses.rate;
        let is_same = |new: usize, old: usize| {
            let is_same = |(a, b): (&Rigid, &Rigid)| {
                (a.translation - b.translation).norm() < ROUNDING && distance(a.rotation, b.rotation) < ROUNDING
            };
            self.poses.frame(new).iter().zip(before.poses.frame(old)).all(is_same)
        };
        let shared = frames.min(old_frames);
        let head = (0..shared).take_while(|&frame| is_same(frame, frame)).count();
        let tail = (1..=shared - head).take_while(|&back| is_same(frames - back, old_frames - back)).count();
        let [has_head, has_tail] = [head, tail].map(|count| count as f32 > FADE.1 * rate);
        // A loop's ends must come from one solve.
        if !(if self.source.is_loop { has_head && has_tail } else { has_head || has_tail }) {
            return;
        }
        before.solve(context);
        self.solve(context);

        // Each side as its frames, new and old, from the edit outwards.
        let head = (0..head).rev().map(|frame| (frame, frame)).collect::<Vec<_>>();
        let tail = (1..=tail).rev().map(|back| (frames - back, old_frames - back)).collect();
        for side in [has_head.then_some(head), has_tail.then_some(tail)].into_iter().flatten() {
            for (step, &(new, old)) in side.iter().enumerate() {
                let amount = smoothstep(FADE.0, FADE.1, step as f32 / rate);
                context.body.rig.blend(self.poses.frame_mut(new), before.poses.frame(old), &|_| amount);
            }
            let [near, far] = [SEAM.0, SEAM.1].map(|time| side[((time * rate) as usize).min(side.len() - 1)].0);
            self.retouch(context, &(near.min(far)..near.max(far) + 1), &self.poses.clone(), None);
        }
    }
}
