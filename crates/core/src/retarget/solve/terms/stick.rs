//! Whatever point of a patch bears on the ground does not slip. Rolling and pivoting stay free, and so does the place
//! of the footprint.

use fearless_simd::Simd;

use super::support::Load;
use crate::math::lanes::vectorised;
use crate::math::{FORWARD, LEFT, Vec3};
use crate::retarget::solve::row::{Bound, Pull, Row, Rows};
use crate::retarget::solve::view::{FrameView, REFERENCE_RATE};

#[derive(Debug, Clone)]
pub(crate) struct Stick {
    pub patch: usize,
    /// The vector whose dot product with a point is its height, as in [`Rest`](super::Rest).
    pub up: Vec3,
    /// The ground's velocity, in m/s.
    pub velocity: Vec3,
}

impl Stick {
    /// The error is the slip since the frame before, so the constraint's first frame has no rows.
    pub(in crate::retarget::solve) fn rows(&self, view: &FrameView, rows: &mut Rows) {
        if view.index > 0 {
            vectorised!(simd => self.slip_rows(simd, view, rows));
        }
    }

    #[inline(always)]
    fn slip_rows<S: Simd>(&self, simd: S, view: &FrameView, rows: &mut Rows) {
        let patch = &view.shapes.patches[self.patch];
        let poses = view.poses;
        let (frame, earlier) = (view.frame, view.frame - 1);
        let before = patch.heights_with(simd, poses.frame(earlier), earlier, self.up, Vec3::zeros());
        let after = patch.heights_with(simd, poses.frame(frame), frame, self.up, Vec3::zeros());
        let heights = before.combined(&after, |before, after| (before + after) / 2.0);
        let load = Load::new(simd, &heights, heights.least(simd));
        let before = load.support(simd, patch, poses.frame(earlier), earlier);
        let after = load.support(simd, patch, poses.frame(frame), frame);
        let slip = (after.origin - before.origin) + (after.offset - before.offset) - self.velocity / poses.rate;
        // As the slip in a frame at the reference rate, so that one strength serves all rates.
        let scale = poses.rate / REFERENCE_RATE;
        for direction in [LEFT * scale, FORWARD * scale] {
            let earlier = before.pulls(-direction).map(|pull| Pull { earlier: true, ..pull });
            rows.push(
                Row { error: slip.dot(&direction), bound: Bound::Zero, weight: view.impact() },
                earlier.chain(after.pulls(direction)),
            );
        }
    }
}
