//! Motion that repeats: its last frame is its first again, a step farther along the floor.

use super::poses::WorldClip;
use crate::math::rotation::{about, blend, twist};
use crate::math::{Quat, Rigid, UP, horizontal};

/// What happens farther than this from a frame has no effect on it, in seconds.
const MEMORY: f32 = 1.5;

/// One round of a cycle, and the margins of its neighbours that make it an ordinary clip.
///
/// Whatever is found or solved in the middle of that clip repeats as well, so no stage needs to know of cycles.
#[derive(Debug, Clone, Copy)]
pub struct Cycle {
    /// The length of a round and of each margin, in frames.
    pub period: usize,
    pub margin: usize,
    /// The move from one round to the next.
    pub step: Rigid,
}

impl Cycle {
    /// The cycle that a motion of at least two frames is one round of.
    pub fn of(poses: &WorldClip) -> Self {
        let period = poses.frames() - 1;
        Self { period, margin: poses.frames_in(MEMORY), step: step(poses.frame(0)[0], poses.frame(period)[0]) }
    }

    /// The number of frames with both margins.
    pub fn unrolled_frames(&self) -> usize {
        self.period + 1 + 2 * self.margin
    }

    /// The frames of the round itself, among those.
    pub fn middle(&self) -> std::ops::Range<usize> {
        self.margin..self.margin + self.period + 1
    }

    /// The frame of the round that an unrolled frame repeats, and the move from there.
    pub fn source(&self, frame: usize) -> (usize, Rigid) {
        let offset = frame as isize - self.margin as isize;
        let period = self.period as isize;
        let rounds = offset.div_euclid(period);
        let step = if rounds < 0 { self.step.inverse() } else { self.step };
        (offset.rem_euclid(period) as usize, (0..rounds.abs()).fold(Rigid::identity(), |moved, _| step * moved))
    }

    /// The [`source`](Self::source) of each unrolled frame.
    pub fn sources(&self) -> Vec<(usize, Rigid)> {
        (0..self.unrolled_frames()).map(|frame| self.source(frame)).collect()
    }

    pub fn unroll(&self, poses: &WorldClip) -> WorldClip {
        poses.excerpt(&self.sources())
    }

    /// Spreads what is left of a gap between the ends over the whole round.
    pub fn close(&self, poses: &mut WorldClip) {
        let gap = |(first, last): (&Rigid, &Rigid)| {
            let wanted = self.step * *first;
            Rigid::new(wanted.translation - last.translation, last.rotation.inverse() * wanted.rotation)
        };
        let gaps: Vec<Rigid> = poses.frame(0).iter().zip(poses.frame(self.period)).map(gap).collect();
        for (frame, pose) in poses.iter_mut().enumerate() {
            let share = frame as f32 / self.period as f32;
            for (bone, gap) in pose.iter_mut().zip(&gaps) {
                bone.translation += gap.translation * share;
                bone.rotation *= blend(Quat::identity(), gap.rotation, share);
            }
        }
    }
}

/// The turn about the vertical and the shift along the floor that bring one place of a bone nearest to another.
pub fn step(from: Rigid, to: Rigid) -> Rigid {
    let turn = about(UP, twist(to.rotation * from.rotation.inverse(), UP));
    Rigid::new(horizontal(to.translation - turn * from.translation), turn)
}
