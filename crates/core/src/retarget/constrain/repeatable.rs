//! Makes the solve of an open clip serve a loop, whose ends must match, and a clip that must join others.

use std::ops::Range;

use super::Demands;
use super::anchors::Anchor;
use crate::anatomy::Rig;
use crate::data::cycle::Cycle;
use crate::data::poses::WorldClip;
use crate::error::Warning;
use crate::math::{Rigid, Vec3};
use crate::retarget::solve::REFERENCE_RATE;
use crate::retarget::transfer::SHORTEST_TRAVEL;

/// Solves an open clip, which is held to some anchors, and tells what is missed in the frames that are shown.
type Solve<'a> = dyn Fn(&Demands, &mut WorldClip, Range<usize>, &[Anchor]) -> Vec<Warning> + 'a;

impl Demands<'_> {
    pub(super) fn repeatably(
        &self,
        rig: &Rig,
        poses: &mut WorldClip,
        shown: Range<usize>,
        solve: &Solve,
    ) -> Vec<Warning> {
        let anchors = self.anchors(poses, solve);
        let warnings = if self.source.is_loop {
            self.solve_cycle(poses, &anchors, solve)
        } else {
            solve(self, poses, shown, &anchors)
        };
        let is_free = |frame: usize| self.user_constraints.iter().all(|asked| !asked.applies_in(frame));
        anchors.iter().filter(|anchor| is_free(anchor.frame)).for_each(|anchor| anchor.meet(rig, poses));
        warnings
    }

    /// The first and the last frame as they come out by themselves, if the clip joins others.
    fn anchors(&self, poses: &WorldClip, solve: &Solve) -> Vec<Anchor> {
        let last = poses.frames() - 1;
        let Some(contacts) = self.contacts.filter(|_| last > 0) else { return Vec::new() };
        let anchor = |frame: usize| {
            let mut alone = poses.cut(&(frame..frame + 1));
            // Clips that join may differ in their rates.
            alone.rate = REFERENCE_RATE;
            let contacts = match self.ends.iter().find_map(|end| Some((end, end.shift_to(alone.frame(0))?))) {
                Some((end, shift)) => {
                    alone.frame_mut(0).copy_from_slice(&moved(&end.alone, shift));
                    end.contacts.clone()
                }
                None => contacts.cut(&(frame..frame + 1)),
            };
            solve(&Demands { contacts: Some(&contacts), user_constraints: &[], ..*self }, &mut alone, 0..1, &[]);
            Anchor { frame, pose: alone.frame(0).to_vec() }
        };
        if self.source.is_loop {
            let step = Cycle::of(poses).step;
            // A gait is faded in and out. Held in the middle of a stride, it would only slide and stray more.
            let is_gait = contacts.belt != Vec3::zeros() || step.translation.norm() > SHORTEST_TRAVEL;
            let first = (self.source.joins.contains(&true) && !is_gait).then(|| anchor(0));
            let both = |first: Anchor| [Anchor { frame: last, pose: moved(&first.pose, step) }, first];
            return first.into_iter().flat_map(both).collect();
        }
        [0, last]
            .into_iter()
            .zip(self.source.joins)
            .filter(|&(_, joins)| joins)
            .map(|(frame, _)| anchor(frame))
            .collect()
    }

    fn solve_cycle(&self, poses: &mut WorldClip, anchors: &[Anchor], solve: &Solve) -> Vec<Warning> {
        let cycle = Cycle::of(poses);
        let mut unrolled = cycle.unroll(poses);
        let sources = cycle.sources();
        let contacts = self.contacts.map(|contacts| contacts.unrolled(&cycle));
        let user_constraints: Vec<_> = self.user_constraints.iter().map(|one| one.excerpt(&sources)).collect();
        let repeat = |(frame, &(source, by)): (usize, &(usize, Rigid))| {
            Some(Anchor { frame, pose: moved(&anchors.iter().find(|anchor| anchor.frame == source)?.pose, by) })
        };
        let anchors: Vec<Anchor> = sources.iter().enumerate().filter_map(repeat).collect();
        let demands = Demands { contacts: contacts.as_ref(), user_constraints: &user_constraints, ..*self };
        let warnings = solve(&demands, &mut unrolled, cycle.middle(), &anchors);
        *poses = unrolled.cut(&cycle.middle());
        cycle.close(poses);
        if !poses.stretches {
            poses.iter_mut().for_each(|pose| self.body.rig.connect(pose));
        }
        warnings
    }
}

fn moved(pose: &[Rigid], by: Rigid) -> Vec<Rigid> {
    pose.iter().map(|&bone| by * bone).collect()
}
