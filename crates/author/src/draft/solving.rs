//! The one solve that follows all edits, and a look at its result for the ops that need one.

use std::collections::BTreeMap;
use std::ops::Range;

use retarget_core::anatomy::{Role, limits};
use retarget_core::data::cycle::Cycle;
use retarget_core::error::Warning;
use retarget_core::math::Rigid;
use retarget_core::math::signal::widened;
use retarget_core::retarget::constrain::Demands;
use retarget_core::target::TargetBody;

use super::{Context, Draft, Solved, are_alike};

/// What is farther from a frame than this has no visible effect on its solve, in seconds.
const HORIZON: f32 = 4.0;

impl Draft {
    /// Replaces the base motion with the one that meets the user constraints, and that `holds_contacts` if asked to.
    pub fn solve(&mut self, body: &TargetBody, ranges: &BTreeMap<Role, limits::Range>, holds_contacts: bool) {
        self.pose_pins(body);
        let plain = holds_contacts.then(|| self.poses.clone());
        let unmet = match self.amid_margins() {
            Some((mut whole, shown)) => {
                let unmet = whole.meet_demands(body, ranges, holds_contacts, shown.clone());
                whole.cut(&shown);
                (self.poses, self.extras) = (whole.poses, whole.extras);
                unmet
            }
            None => self.meet_demands(body, ranges, holds_contacts, 0..self.frames()),
        };
        if holds_contacts {
            self.solved = Some(Solved { plain, unmet });
        } else {
            self.warnings.extend(unmet);
        }
    }

    fn meet_demands(
        &mut self,
        body: &TargetBody,
        ranges: &BTreeMap<Role, limits::Range>,
        holds_contacts: bool,
        shown: Range<usize>,
    ) -> Vec<Warning> {
        let Self { source, contacts, user_constraints, ends, poses, extras, .. } = self;
        Demands { body, ranges, source, contacts: holds_contacts.then_some(contacts), user_constraints, ends }
            .solve(poses, extras, shown)
    }

    /// Keeps some of the frames. They are solved amid those that were around them, so the cut changes none of them.
    pub(crate) fn trim(&mut self, body: &TargetBody, frames: &Range<usize>) {
        if frames.len() == self.frames() {
            return;
        }
        let (whole, shown) = self.amid_margins().unwrap_or_else(|| {
            let mut whole = self.part(&(0..self.frames()));
            let period = if self.source.is_loop { self.frames() - 1 } else { 0 };
            if period > 0 {
                whole.transform(body, Cycle::of(&self.poses).step.inverse());
                whole.repeat(body, 3);
            }
            (whole, period..period + self.frames())
        });
        let kept = shown.start + frames.start..shown.start + frames.end;
        let near = widened(&kept, self.poses.frames_in(HORIZON), whole.frames());
        self.margins = vec![whole.part(&(near.start..kept.start + 1)), whole.part(&(kept.end - 1..near.end))];
        self.cut(frames);
    }

    /// This draft with those of its margins that still join it, and its own frames in that. The margins are used up.
    fn amid_margins(&mut self) -> Option<(Self, Range<usize>)> {
        let [before, after] =
            <[Self; 2]>::try_from(std::mem::take(&mut self.margins)).ok().filter(|_| !self.source.is_loop)?;
        let meet = |first: &Self, next: &Self| {
            first.source.rig.bones.len() == next.source.rig.bones.len()
                && are_alike(first.poses.frame(first.frames() - 1), next.poses.frame(0), Rigid::identity())
        };
        let mut whole = self.part(&(0..self.frames()));
        if meet(self, &after) {
            whole.join(after);
        }
        if !meet(&before, self) {
            return Some((whole, 0..self.frames()));
        }
        let (first, mut joined) = (before.frames() - 1, before);
        joined.join(whole);
        joined.contacts.belt = self.contacts.belt;
        Some((joined, first..first + self.frames()))
    }

    /// Lets `look` see this draft with some of its frames solved. What that does to the poses is forgotten.
    pub(crate) fn solved_view<T>(
        &mut self,
        context: &Context,
        frames: &Range<usize>,
        look: impl FnOnce(&mut Self) -> T,
    ) -> T {
        let near = if self.source.is_loop {
            0..self.frames()
        } else {
            widened(frames, self.poses.frames_in(HORIZON), self.frames())
        };
        let mut part = self.part(&near);
        part.margins.clone_from(&self.margins);
        part.solve(context.body, context.ranges, context.holds_contacts);
        let mut swap = |draft: &mut Self| {
            near.clone()
                .zip(part.poses.iter_mut())
                .for_each(|(frame, pose)| draft.poses.frame_mut(frame).swap_with_slice(pose));
        };
        swap(self);
        let seen = look(self);
        swap(self);
        seen
    }
}
