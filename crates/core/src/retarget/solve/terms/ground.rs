//! The height of a patch's lowest point: never below the ground, or exactly on it.

use fearless_simd::Simd;

use super::at;
use super::support::Load;
use crate::math::lanes::vectorised;
use crate::math::{FORWARD, LEFT, UP, Vec3};
use crate::retarget::solve::row::{Bound, Pull, Row, Rows};
use crate::retarget::solve::view::Moment;

/// The floor has no say over what is higher above it than this, in metres.
const NEAR: f32 = 0.03;
/// With this much room, in metres, a closer estimate of it would save no later look.
const AMPLE: f32 = 0.15;
/// A sole that bears on both ends would rock from one to the other with each step of the solver. Its tilt is damped
/// by this share of the weight.
const ROCKING: f32 = 0.01;

/// A patch stays above the ground.
#[derive(Debug, Clone)]
pub(crate) struct Floor {
    pub patch: usize,
    /// The ground's height: one, or one a frame.
    pub heights: Vec<f32>,
}

/// A patch rests on the ground.
#[derive(Debug, Clone)]
pub(crate) struct Rest {
    pub patch: usize,
    /// The height is the dot product with this: `UP`, less the gradient of a slope.
    pub up: Vec3,
    pub height: f32,
    /// False saves work where another constraint holds its tilt.
    pub may_rock: bool,
}

impl Floor {
    pub(in crate::retarget::solve) fn rows(&self, moment: &Moment, rows: &mut Rows) {
        let patch = &moment.shapes.patches[self.patch];
        let height = at(&self.heights, moment.index);
        let pose = moment.poses.frame(moment.frame);
        rows.slack = pose[patch.bone()].translation.y - patch.reach() - height - NEAR;
        if rows.slack < AMPLE {
            rows.slack = patch.centre_in(pose).y - patch.radius - height - NEAR;
        }
        if rows.slack < 0.0 {
            vectorised!(simd => height_rows(simd, moment, self.patch, (UP, height), Bound::NotNegative, true, rows));
        }
    }
}

impl Rest {
    pub(in crate::retarget::solve) fn rows(&self, moment: &Moment, rows: &mut Rows) {
        vectorised!(simd => height_rows(simd, moment, self.patch, (self.up, self.height), Bound::Zero, self.may_rock, rows));
    }
}

#[inline(always)]
fn height_rows<S: Simd>(
    simd: S,
    moment: &Moment,
    patch: usize,
    (up, height): (Vec3, f32),
    bound: Bound,
    may_rock: bool,
    rows: &mut Rows,
) {
    let patch = &moment.shapes.patches[patch];
    let pose = moment.poses.frame(moment.frame);
    let heights = patch.heights_with(simd, pose, moment.frame, up, Vec3::zeros());
    let lowest = heights.least(simd);
    let error = lowest - height;
    if bound != Bound::Zero && error >= NEAR {
        rows.slack = error - NEAR;
        return;
    }
    let load = Load::new(simd, &heights, lowest);
    rows.push(Row { error, bound, weight: moment.impact() }, load.support(simd, patch, pose, moment.frame).pulls(up));
    if may_rock && (bound == Bound::Zero || error < 0.0) {
        for (direction, axis) in [(FORWARD, LEFT), (LEFT, FORWARD)] {
            let spread = load.spread(patch, pose, moment.frame, direction);
            rows.push(
                Row { error: 0.0, bound: Bound::Steady, weight: ROCKING * spread },
                [Pull::about(patch.bone(), axis)],
            );
        }
    }
}
