//! Which bones move together, and when.

use std::ops::Range;

use super::linkage::Group;

/// Some groups of bones, each with the frames in which it moves. Everything else holds still meanwhile.
///
/// A band's cost grows with the cube of its width, so limbs that do not carry the body are solved on their own.
#[derive(Debug, Clone, Default)]
pub(crate) struct Pass {
    pub moving: Vec<(Group, Range<usize>)>,
    /// Whether the body is in flight in each frame. If this is empty, it never is.
    pub airborne: Vec<bool>,
}

impl Pass {
    pub(super) fn moves(&self, group: Group) -> bool {
        self.moving.iter().any(|(other, _)| *other == group)
    }
}
