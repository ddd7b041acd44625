//! Which unknowns move in which frames of a window, and their columns in its equations.

use std::ops::Range;

use super::linkage::{Freedom, Group, Linkage};
use super::pass::Pass;
use crate::math::lanes::LANES;

/// The column of an unknown that holds still in a frame.
const FIXED: u32 = u32::MAX;

/// The layout of a window's equations. Columns run through the frames in order, and through each frame's unknowns in
/// order. A frame that all but fills its vectors is padded, so that the next starts a new one.
#[derive(Default)]
pub(super) struct Columns {
    pub window: Range<usize>,
    /// The bones that turn in some frame.
    pub turning: Vec<(usize, Freedom)>,
    /// For each bone, whether it or a bone above it turns.
    pub is_turned: Vec<bool>,
    /// For each column, its frame within the window and its unknown, which for padding is [`FIXED`].
    places: Vec<(u32, u32)>,
    /// Where each frame's columns start, and then where the last one's end.
    starts: Vec<usize>,
    /// Where each frame's padding starts.
    ends: Vec<usize>,
    /// For each frame, the column of each of the linkage's `width` unknowns.
    columns: Vec<u32>,
    width: usize,
    /// For each group that moves, whether it does in each frame.
    moving: Vec<(Group, Vec<bool>)>,
}

pub(super) struct FrameColumns<'a>(&'a [u32]);

impl FrameColumns<'_> {
    /// The column of an unknown; none if it holds still.
    #[inline]
    pub fn of(&self, unknown: usize) -> Option<usize> {
        self.0.get(unknown).filter(|&&column| column != FIXED).map(|&column| column as usize)
    }
}

impl Columns {
    pub fn reset(&mut self, linkage: &Linkage, pass: &Pass, window: Range<usize>) {
        self.moving.clear();
        let overlaps = |(_, frames): &&(Group, Range<usize>)| frames.start < window.end && window.start < frames.end;
        for (group, frames) in pass.moving.iter().filter(overlaps) {
            let slot = self.moving.iter().position(|(other, _)| other == group).unwrap_or_else(|| {
                self.moving.push((*group, vec![false; window.len()]));
                self.moving.len() - 1
            });
            self.moving[slot].1[frames.start.saturating_sub(window.start)..frames.end.min(window.end) - window.start]
                .fill(true);
        }
        let slot = |group: Group| self.moving.iter().position(|(other, _)| *other == group);
        let moving: Vec<(usize, &[bool])> = (linkage.unknowns.iter().enumerate())
            .filter_map(|(index, unknown)| Some((index, &self.moving[slot(unknown.group)?].1[..])))
            .collect();

        self.width = linkage.unknowns.len();
        self.columns.clear();
        self.columns.resize(window.len() * self.width, FIXED);
        self.places.clear();
        self.starts.clear();
        self.ends.clear();
        for (frame, columns) in self.columns.chunks_exact_mut(self.width).enumerate() {
            self.starts.push(self.places.len());
            for &(unknown, _) in moving.iter().filter(|(_, moves)| moves[frame]) {
                columns[unknown] = self.places.len() as u32;
                self.places.push((frame as u32, unknown as u32));
            }
            self.ends.push(self.places.len());
            if (self.places.len() - self.starts[frame]) % LANES == LANES - 1 {
                self.places.resize(self.places.len().next_multiple_of(LANES), (frame as u32, FIXED));
            }
        }
        self.starts.push(self.places.len());

        self.turning.clear();
        self.is_turned.clear();
        for (bone, link) in linkage.links.iter().enumerate() {
            let freedom = link.freedom.filter(|&freedom| slot(linkage.group(freedom)).is_some());
            self.turning.extend(freedom.map(|freedom| (bone, freedom)));
            self.is_turned.push(freedom.is_some() || link.parent.is_some_and(|parent| self.is_turned[parent]));
        }
        self.window = window;
    }

    pub fn len(&self) -> usize {
        self.places.len()
    }

    /// Whether a group moves in each frame of the window; `None` if it never does.
    pub fn moves(&self, group: Group) -> Option<&[bool]> {
        self.moving.iter().find(|(other, _)| *other == group).map(|(_, moves)| &moves[..])
    }

    /// The columns of a frame that is not before the window. After the window, all unknowns hold still.
    #[inline]
    pub fn all(&self, frame: usize) -> FrameColumns<'_> {
        let first = (frame - self.window.start) * self.width;
        FrameColumns(self.columns.get(first..first + self.width).unwrap_or_default())
    }

    /// The number of columns before a frame.
    pub fn before(&self, frame: usize) -> usize {
        self.starts[frame - self.window.start]
    }

    /// Each column of a frame, with its unknown.
    #[inline]
    pub fn in_frame(&self, frame: usize) -> impl Iterator<Item = (usize, usize)> + Clone {
        let columns = self.before(frame)..self.ends[frame - self.window.start];
        columns.clone().zip(&self.places[columns]).map(|(column, &(_, unknown))| (column, unknown as usize))
    }

    /// The unused columns at the end of a frame, which only fill a vector.
    pub fn padding(&self, frame: usize) -> Range<usize> {
        self.ends[frame - self.window.start]..self.before(frame + 1)
    }

    /// One past the last column that a column is coupled to. It reaches through the next frame, and up to its own
    /// unknown in the frame after that.
    pub fn reach(&self, column: usize) -> usize {
        let (frame, unknown) = self.places[column];
        let start = |frame: u32| self.starts[(frame as usize).min(self.window.len())];
        start(frame + 2) + self.places[start(frame + 2)..start(frame + 3)].partition_point(|place| place.1 <= unknown)
    }
}
