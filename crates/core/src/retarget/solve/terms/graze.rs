//! Two patches of skin touch, at whichever of their points are nearest to each other.

use super::support::Load;
use crate::math::lanes::vectorised;
use crate::math::patch::POINTS;
use crate::math::{FORWARD, LEFT, UP, best_by};
use crate::retarget::solve::row::{Bound, Row, Rows};
use crate::retarget::solve::view::FrameView;

#[derive(Debug, Clone)]
pub(crate) struct Graze {
    pub patches: [usize; 2],
}

impl Graze {
    pub(in crate::retarget::solve) fn rows(&self, view: &FrameView, rows: &mut Rows) {
        let pose = view.poses.frame(view.frame);
        let patches = self.patches.map(|patch| &view.shapes.patches[patch]);
        let origin = pose[patches[0].bone()].translation;
        let [ours, theirs] =
            patches.map(|patch| [LEFT, UP, FORWARD].map(|axis| patch.heights(pose, view.frame, axis, origin).0));
        let squared_gap =
            |a: usize, b: usize| (0..3).map(|axis| (ours[axis][a] - theirs[axis][b]).powi(2)).sum::<f32>();
        let mut nearest = [f32::MAX; POINTS];
        for other in 0..POINTS {
            nearest = std::array::from_fn(|own| nearest[own].min(squared_gap(own, other)));
        }
        let own = best_by(0..POINTS, |&own| -nearest[own]).unwrap_or(0);
        let other = best_by(0..POINTS, |&other| -squared_gap(own, other)).unwrap_or(0);
        let [a, b] = [(own, patches[0]), (other, patches[1])]
            .map(|(point, patch)| vectorised!(simd => Load::on(point).support(simd, patch, pose, view.frame)));
        for (axis, direction) in [LEFT, UP, FORWARD].into_iter().enumerate() {
            rows.push(
                Row::new(ours[axis][own] - theirs[axis][other], Bound::Zero),
                a.pulls(direction).chain(b.pulls(-direction)),
            );
        }
    }
}
