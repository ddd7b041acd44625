//! The centre of mass is at a place, or stays over a polygon.

use fearless_simd::prelude::*;

use super::{AXES, Bound, CLEAR, NEAR, Pull, Rows, View};
use crate::math::Vec3;
use crate::math::lanes::{LANES, Vectors};
use crate::math::mass::Masses;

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
    #[inline(always)]
    pub(in crate::retarget::solve) fn rows<S: Simd>(&self, view: &View<S>, rows: &mut Rows<S>) {
        let gap = centre(&self.masses, view) - view.places(&self.positions);
        for (axis, gap) in AXES.into_iter().zip(gap.coordinates()) {
            pull(&self.masses, view, view.axis(axis), rows);
            rows.push(gap, Bound::Zero, 1.0);
        }
    }
}

impl Balance {
    #[inline(always)]
    pub(in crate::retarget::solve) fn rows<S: Simd>(&self, view: &View<S>, rows: &mut Rows<S>) {
        let centre = centre(&self.masses, view);
        for edge in 0..(0..LANES).map(|lane| view.item(&self.edges, lane).len()).max().unwrap_or(0) {
            // A frame that has fewer edges gets a normal of zero, and so no weight.
            let edge = |lane: usize| view.item(&self.edges, lane).get(edge).copied().unwrap_or_default();
            let inwards = Vectors::from_fn(view.simd, |lane| edge(lane).1);
            let room = (centre - (Vectors::from_fn(view.simd, |lane| edge(lane).0) - view.block.origin)).dot(inwards);
            if room.simd_lt(NEAR).any_true() {
                pull(&self.masses, view, inwards, rows);
                rows.push(room, CLEAR, inwards.dot(inwards));
            }
        }
    }
}

#[inline(always)]
fn centre<S: Simd>(masses: &Masses, view: &View<S>) -> Vectors<S> {
    let mut centre = Vectors::zero(view.simd);
    for mass in &masses.0 {
        centre = centre + view.bone(mass.bone).point(mass.centre) * mass.share;
    }
    centre
}

#[inline(always)]
fn pull<S: Simd>(masses: &Masses, view: &View<S>, direction: Vectors<S>, rows: &mut Rows<S>) {
    for mass in &masses.0 {
        rows.pull(Pull::at(mass.bone, view.bone(mass.bone).point(mass.centre), direction * mass.share));
    }
}
