//! The centre of mass is at a place, or stays over a polygon.

use super::at;
use crate::math::mass::Masses;
use crate::math::{FORWARD, LEFT, Rigid, UP, Vec3};
use crate::retarget::solve::row::{Bound, Pull, Row, Rows};
use crate::retarget::solve::view::FrameView;

/// An edge is inactive while the centre is farther inside it than this, in metres.
const NEAR: f32 = 0.03;

#[derive(Debug, Clone)]
pub(crate) struct Carry {
    pub masses: Masses,
    /// Where the centre of mass must be: one place for all frames, or one for each.
    pub positions: Vec<Vec3>,
}

#[derive(Debug, Clone)]
pub(crate) struct Balance {
    pub masses: Masses,
    /// For each frame, the polygon's edges: a point of each, and its inward normal.
    pub edges: Vec<Vec<(Vec3, Vec3)>>,
}

impl Carry {
    pub(in crate::retarget::solve) fn rows(&self, view: &FrameView, rows: &mut Rows) {
        let pose = view.poses.frame(view.frame);
        let gap = self.masses.centre(pose) - at(&self.positions, view.index);
        for direction in [LEFT, UP, FORWARD] {
            rows.push(Row::new(gap.dot(&direction), Bound::Zero), pulls(&self.masses, pose, direction));
        }
    }
}

impl Balance {
    pub(in crate::retarget::solve) fn rows(&self, view: &FrameView, rows: &mut Rows) {
        let pose = view.poses.frame(view.frame);
        let centre = self.masses.centre(pose);
        for &(point, inwards) in &self.edges[view.index] {
            let room = (centre - point).dot(&inwards);
            if room < NEAR {
                rows.push(Row::new(room, Bound::NotNegative), pulls(&self.masses, pose, inwards));
            }
        }
    }
}

fn pulls(masses: &Masses, pose: &[Rigid], direction: Vec3) -> impl Iterator<Item = Pull> {
    masses.0.iter().map(move |mass| Pull::at(pose, mass.bone, mass.centre, direction * mass.share))
}
