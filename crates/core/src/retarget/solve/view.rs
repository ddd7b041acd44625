//! What a term reads: one frame of the motion, and the body's geometry.

use crate::data::poses::WorldClip;
use crate::math::Quat;
use crate::math::patch::Patch;
use crate::math::solid::Solid;

/// The frame rate at which weights and costs are stated, in Hz. They are rescaled for any other.
pub(super) const REFERENCE_RATE: f32 = 30.0;

/// The geometry that terms refer to by index.
pub(crate) struct Shapes<'a> {
    pub patches: &'a [Patch],
    pub solids: &'a [Solid],
}

/// One frame of a motion, as a term sees it.
pub(super) struct FrameView<'a> {
    pub shapes: &'a Shapes<'a>,
    pub poses: &'a WorldClip,
    pub frame: usize,
    /// Each bone's rotation on its parent in this frame, before any displacement.
    pub originals: &'a [Quat],
    /// The frame's number within the constraint.
    pub index: usize,
}

impl FrameView<'_> {
    /// A factor on the weight of a contact: the push that stops a landing foot acts in one frame, however short.
    pub fn impact(&self) -> f32 {
        self.poses.rate / REFERENCE_RATE
    }
}
