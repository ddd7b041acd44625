//! How the unknowns of a window move the bones, and so how they change an error.

use std::ops::Range;

use fearless_simd::prelude::*;

use super::columns::Columns;
use super::linkage::{Group, REACH};
use super::row::Pull;
use super::state::State;
use crate::math::Vec3;
use crate::math::lanes::{LANES, Lanes, Real};

/// What the unknowns of one panel of the matrix do in one frame: each moves a branch of the tree as one body.
#[derive(Clone, Copy, Default)]
struct Screws {
    /// The branch's angular velocity, and the velocity of the point of it that is at the root.
    spin: [Lanes; 3],
    sweep: [Lanes; 3],
    /// The bounds of the [`ranks`](super::linkage::Link::ranks) of its bones, which are equal in an unused lane.
    ranks: [Lanes; 2],
    group: Lanes,
    panel: usize,
}

#[derive(Default)]
pub(super) struct Jacobian {
    frames: Range<usize>,
    screws: Vec<Screws>,
    /// Where each frame's screws start, and then where the last one's end.
    starts: Vec<usize>,
}

impl Jacobian {
    /// Works out the screws of some of a window's frames. Any other frame counts as holding still.
    #[inline(always)]
    pub fn reset(&mut self, state: &State, columns: &Columns, frames: Range<usize>) {
        self.frames = frames.clone();
        self.screws.clear();
        self.starts.clear();
        let links = &state.linkage.links;
        for frame in frames {
            self.starts.push(self.screws.len());
            let pose = state.poses.frame(frame);
            let own = columns.all(frame);
            if let Some(first) = own.of(0) {
                for axis in 0..3 {
                    self.add(first + axis, Vec3::zeros(), Vec3::ith(axis, REACH), links[0].ranks, Group(0));
                }
            }
            for &(bone, freedom) in &columns.turning {
                if own.of(freedom.first).is_none() {
                    continue;
                }
                let arm = pose[bone].translation - pose[0].translation;
                let group = state.linkage.group(freedom);
                for (axis, spin) in state.axes(frame, bone).into_iter().take(freedom.axes.count()).enumerate() {
                    if let Some(column) = own.of(freedom.first + axis) {
                        self.add(column, spin, arm.cross(&spin), links[bone].ranks, group);
                    }
                }
            }
        }
        self.starts.push(self.screws.len());
    }

    /// Records how one column moves one branch. The bones of a spine share their columns, so a panel may need several
    /// sets of screws.
    #[inline(always)]
    fn add(&mut self, column: usize, spin: Vec3, sweep: Vec3, ranks: [f32; 2], group: Group) {
        let panel = column / LANES;
        let lane = column % LANES;
        let start = self.starts[self.starts.len() - 1];
        let has_room = |screws: &Screws| screws.panel == panel && screws.ranks[1].0[lane] == 0.0;
        let slot = self.screws[start..].iter().rposition(has_room).unwrap_or_else(|| {
            self.screws.push(Screws { panel, ..Screws::default() });
            self.screws.len() - 1 - start
        });
        let screws = &mut self.screws[start + slot];
        for axis in 0..3 {
            (screws.spin[axis].0[lane], screws.sweep[axis].0[lane]) = (spin[axis], sweep[axis]);
        }
        (screws.ranks[0].0[lane], screws.ranks[1].0[lane], screws.group.0[lane]) = (ranks[0], ranks[1], group.0 as f32);
    }

    /// The derivatives of an error in `frame` by the unknowns of one group, or of all, for each panel that has any.
    #[inline(always)]
    pub fn differentiate<S: Simd, T: Real>(
        &self,
        simd: S,
        state: &State,
        frame: usize,
        pulls: &[Pull],
        only: Option<Group>,
        row: &mut Vec<(usize, Lanes<T>)>,
    ) {
        row.clear();
        for pulls in pulls.chunk_by(|a, b| a.earlier == b.earlier) {
            let frame = frame - usize::from(pulls[0].earlier);
            if !self.frames.contains(&frame) {
                continue;
            }
            let slot = frame - self.frames.start;
            for screws in &self.screws[self.starts[slot]..self.starts[slot + 1]] {
                let zero = Lanes::<f32>::default().load(simd);
                let mut sum = zero;
                let [from, to] = &screws.ranks;
                for pull in pulls {
                    let rank = state.linkage.links[pull.bone].ranks[0];
                    let is_moved = from.load(simd).simd_le(rank) & to.load(simd).simd_gt(rank);
                    let mut derivative = zero;
                    for axis in 0..3 {
                        derivative = screws.spin[axis].load(simd).mul_add(pull.torque[axis], derivative);
                        derivative = screws.sweep[axis].load(simd).mul_add(pull.force[axis], derivative);
                    }
                    sum += is_moved.select(derivative, zero);
                }
                if let Some(group) = only {
                    sum = screws.group.load(simd).simd_eq(group.0 as f32).select(sum, zero);
                }
                if sum.simd_eq(zero).all_true() {
                    continue;
                }
                let entries = Lanes(sum.to_array().map(T::from));
                let place = row.iter().rposition(|(panel, _)| *panel <= screws.panel);
                match place {
                    Some(place) if row[place].0 == screws.panel => {
                        let sum = row[place].1.load(simd) + entries.load(simd);
                        row[place].1.store(sum);
                    }
                    _ => row.insert(place.map_or(0, |place| place + 1), (screws.panel, entries)),
                }
            }
        }
    }
}
