//! The height of a patch's lowest point: never below the ground, or exactly on it.

use fearless_simd::Simd;

use super::at;
use super::support::Load;
use crate::math::lanes::vectorised;
use crate::math::{FORWARD, LEFT, UP, Vec3};
use crate::retarget::solve::row::{Bound, Pull, Row, Rows};
use crate::retarget::solve::view::FrameView;

/// The floor is inactive for a patch that is higher above it than this, in metres.
const NEAR: f32 = 0.03;
/// With this much slack, in metres, a closer estimate of it would save no later evaluation.
const AMPLE: f32 = 0.15;
/// A sole that bears on both ends would rock from one to the other with each step of the solver. Its tilt is damped
/// by this share of the weight.
const ROCKING: f32 = 0.01;

/// A patch stays above the ground.
#[derive(Debug, Clone)]
pub(crate) struct Floor {
    pub patch: usize,
    /// The ground's height: one for all frames, or one for each.
    pub heights: Vec<f32>,
}

/// A patch rests on the ground.
#[derive(Debug, Clone)]
pub(crate) struct Rest {
    pub patch: usize,
    /// The vector whose dot product with a point is its height: `UP`, less the gradient of a slope.
    pub up: Vec3,
    pub height: f32,
    /// Whether to damp the patch's tilt. That is wasted work where another constraint holds it.
    pub may_rock: bool,
}

impl Floor {
    pub(in crate::retarget::solve) fn rows(&self, view: &FrameView, rows: &mut Rows) {
        let patch = &view.shapes.patches[self.patch];
        let height = at(&self.heights, view.index);
        let pose = view.poses.frame(view.frame);
        rows.slack = pose[patch.bone()].translation.y - patch.reach() - height - NEAR;
        if rows.slack < AMPLE {
            rows.slack = patch.centre_in(pose).y - patch.radius - height - NEAR;
        }
        if rows.slack < 0.0 {
            vectorised!(simd => height_rows(simd, view, self.patch, (UP, height), Bound::NotNegative, true, rows));
        }
    }
}

impl Rest {
    pub(in crate::retarget::solve) fn rows(&self, view: &FrameView, rows: &mut Rows) {
        let plane = (self.up, self.height);
        vectorised!(simd => height_rows(simd, view, self.patch, plane, Bound::Zero, self.may_rock, rows));
    }
}

#[inline(always)]
fn height_rows<S: Simd>(
    simd: S,
    view: &FrameView,
    patch: usize,
    (up, height): (Vec3, f32),
    bound: Bound,
    may_rock: bool,
    rows: &mut Rows,
) {
    let patch = &view.shapes.patches[patch];
    let pose = view.poses.frame(view.frame);
    let heights = patch.heights_with(simd, pose, view.frame, up, Vec3::zeros());
    let lowest = heights.least(simd);
    let error = lowest - height;
    if bound != Bound::Zero && error >= NEAR {
        rows.slack = error - NEAR;
        return;
    }
    let load = Load::new(simd, &heights, lowest);
    rows.push(Row { error, bound, weight: view.impact() }, load.support(simd, patch, pose, view.frame).pulls(up));
    if may_rock && (bound == Bound::Zero || error < 0.0) {
        for (direction, axis) in [(FORWARD, LEFT), (LEFT, FORWARD)] {
            let spread = load.spread(patch, pose, view.frame, direction);
            rows.push(
                Row { error: 0.0, bound: Bound::Steady, weight: ROCKING * spread },
                [Pull::about(patch.bone(), axis)],
            );
        }
    }
}
