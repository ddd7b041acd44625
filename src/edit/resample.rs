//! Plays a draft at other times: every op that changes its frames comes here.

use std::ops::Range;

use super::Draft;

impl Draft {
    /// Keeps some of the frames; at least one.
    pub fn cut(&mut self, frames: &Range<usize>) {
        self.performance.is_loop &= frames.len() == self.frames();
        self.performance.poses = self.performance.poses.cut(frames);
        self.contacts = self.contacts.cut(frames);
        self.poses = self.poses.cut(frames);
        self.extras.iter_mut().for_each(|extra| extra.changes = extra.changes[frames.clone()].to_vec());
        self.demands.iter_mut().for_each(|demand| demand.targets = demand.targets[frames.clone()].to_vec());
    }
}
