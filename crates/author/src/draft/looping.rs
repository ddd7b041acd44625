//! Closes a draft into a loop, and repeats one.

use std::ops::Range;

use retarget_core::anatomy::Rig;
use retarget_core::data::cycle::{self, Cycle};
use retarget_core::data::poses::WorldClip;
use retarget_core::math::rotation::log;
use retarget_core::math::{Quat, Rigid, Vec3, horizontal};
use retarget_core::target::TargetBody;

use super::Draft;

/// A cycle that turns less than this goes straight, in radians; one that travels less than this stays, in metres.
pub(crate) const STRAIGHT: f32 = 0.35;
const ON_THE_SPOT: f32 = 0.15;
/// The two velocities at the seam are brought together over this long each way, in seconds.
const EASE: f32 = 0.25;

impl Draft {
    /// Makes a loop of some frames, or of all.
    pub(crate) fn close(&mut self, body: &TargetBody, frames: Option<Range<usize>>) {
        let frames = frames.unwrap_or(0..self.frames());
        let [first, last] = [frames.start, frames.end - 1].map(|frame| self.poses.frame(frame)[0]);
        let mut step = cycle::step(first, last);
        let shift = horizontal(last.translation - first.translation);
        let is_rooted = self.contacts.belt == Vec3::zeros()
            && (self.contacts.supports.iter()).any(|contact| {
                contact.stuck && contact.frames.start <= frames.start && contact.frames.end >= frames.end
            });
        if step.rotation.angle() < STRAIGHT {
            step = Rigid::shift(if is_rooted || shift.norm() < ON_THE_SPOT { Vec3::zeros() } else { shift });
        }
        let in_source = Rigid::new(step.translation / body.stride_scale(), step.rotation);
        let poses = closed(&body.rig, &self.poses, &frames, step);
        let performed = closed(&self.source.rig, &self.source.poses, &frames, in_source);
        self.cut(&frames);
        self.poses = poses;
        self.close_curves();
        self.source.poses = performed;
        self.source.is_loop = true;
        self.source.joins = [false; 2];
        // The last frame has the contacts of the first.
        let cycle = Cycle::of(&self.source.poses);
        self.contacts = self.contacts.unrolled(&cycle).cut(&cycle.middle());
        for changes in self.extras.iter_mut().map(|extra| &mut extra.changes) {
            let gap = changes[changes.len() - 1].inverse() * changes[0];
            let period = changes.len() - 1;
            for (frame, change) in changes.iter_mut().enumerate() {
                *change = *change * Rigid::identity().blend(gap, frame as f32 / period as f32);
            }
        }
    }

    /// Changes a loop between two other rounds, so that its ends are treated alike. `change` may retime all three, and
    /// returns the first frame of the round that is to be kept.
    pub(crate) fn amid_rounds(&mut self, body: &TargetBody, change: impl FnOnce(&mut Self) -> usize) {
        let (start, keeps_heading) = (self.place(body, 0), self.keeps_heading);
        self.transform(body, Cycle::of(&self.poses).step.inverse());
        self.repeat(body, 3);
        let first = change(self);
        self.close(body, Some(first..first + (self.frames() - 1) / 3 + 1));
        self.transform(body, Rigid::shift(start - self.place(body, 0)));
        self.keeps_heading = keeps_heading;
    }

    /// Gives a loop another number of frames in a round.
    pub(crate) fn retime_round(&mut self, body: &TargetBody, period: usize) {
        let pace = (self.frames() - 1) as f32 / period as f32;
        self.amid_rounds(body, |draft| {
            let last = (draft.frames() - 1) as f32;
            draft.resample(body, &(0..=3 * period).map(|frame| (frame as f32 * pace).min(last)).collect::<Vec<_>>());
            period
        });
    }

    /// Plays a loop several times.
    pub(crate) fn repeat(&mut self, body: &TargetBody, rounds: usize) {
        let step = Cycle::of(&self.poses).step;
        let mut round = self.clone();
        for _ in 1..rounds {
            round.transform(body, step);
            self.join(round.clone());
        }
    }
}

/// Some frames, changed as smoothly as can be so that the last is the first after a `step`, and moves as that does.
pub(crate) fn closed(rig: &Rig, poses: &WorldClip, frames: &Range<usize>, step: Rigid) -> WorldClip {
    let local = |frame: usize, moved: Rigid| {
        let mut pose = poses.frame(frame).to_vec();
        rig.to_local(&mut pose);
        pose[0] = moved * pose[0];
        pose
    };
    // A change of each bone on its parent, as a shift and a turn.
    let changes = |from: &[Rigid], to: &[Rigid], share: f32| -> Vec<[Vec3; 2]> {
        let change = |(from, to): (&Rigid, &Rigid)| {
            [to.translation - from.translation, log(from.rotation.inverse() * to.rotation)]
        };
        from.iter().zip(to).map(|pair| change(pair).map(|part| part * share)).collect()
    };
    let velocities = |frame: usize, moved: Rigid| {
        let before = frame.saturating_sub(1);
        let after = (frame + 1).min(poses.frames() - 1);
        changes(&local(before, moved), &local(after, moved), 1.0 / (after - before) as f32)
    };
    let first = frames.start;
    let last = frames.end - 1;
    let stay = Rigid::identity();
    let gaps = changes(&local(last, stay), &local(first, step), 1.0);
    let (leaving, arriving) = (velocities(first, step), velocities(last, stay));

    let period = (last - first) as f32;
    let ease = (EASE * poses.rate).min(period / 2.0).max(2.0);
    // It is zero at the seam and after `ease`, and grows by one in the first frame.
    let bump = |frames: f32| frames * ((1.0 - frames / ease).max(0.0) / (1.0 - 1.0 / ease)).powi(2);
    let mut closed = WorldClip::from_fn(poses.rate, frames.len(), rig.bones.len(), |frame, pose| {
        let share = frame as f32 / period;
        let bumps = (bump(frame as f32) + bump(period - frame as f32)) / 2.0;
        pose.copy_from_slice(&local(first + frame, stay));
        for (index, bone) in pose.iter_mut().enumerate() {
            let [shift, turn] =
                [0, 1].map(|part| gaps[index][part] * share + (arriving[index][part] - leaving[index][part]) * bumps);
            // The root's velocities were compared after the step, so the start turns its part back.
            let back = if index == 0 && share < 0.5 { step.rotation.inverse() } else { Quat::identity() };
            bone.translation += gaps[index][0] * share + back * (shift - gaps[index][0] * share);
            bone.rotation *= Quat::from_scaled_axis(turn);
        }
        rig.to_world(pose);
    });
    closed.stretches = poses.stretches;
    closed
}
