//! Some patches stay outside some solids.
//!
//! Each patch is held behind the plane of the solid that faces its middle, so it should be small beside the solid.
//! That plane turns smoothly as the patch moves, and the solid is convex, so a step never asks for too little.

use fearless_simd::prelude::*;

use super::support::{PerPoint, SOFTNESS};
use super::{Bound, Pull, Rows, View};
use crate::math::Vec3;

/// A solid is felt from this far away, in metres.
const NEAR: f32 = 0.015;

#[derive(Debug, Clone)]
pub(crate) struct Outside {
    pub patches: Vec<usize>,
    pub obstacles: Vec<Obstacle>,
    /// How far the patches may go beyond each obstacle's overlap, in metres: one depth for all frames, or one for each.
    pub give: Vec<f32>,
}

#[derive(Debug, Clone, Copy)]
pub(crate) struct Obstacle {
    pub solid: usize,
    /// How deep a patch is allowed to go, in metres.
    pub overlap: f32,
    /// The preferred way out from deep inside, in the solid's frame; the longer, the more it is preferred. The nearest
    /// way out would flip from front to back as a hand swings through a thigh.
    pub escape: Vec3,
}

impl Outside {
    #[inline(always)]
    pub(in crate::retarget::solve) fn rows<S: Simd>(&self, view: &View<S>, rows: &mut Rows<S>) {
        let give = view.numbers(&self.give);
        for patch in self.patches.iter().map(|&patch| &view.shapes.patches[patch]) {
            let centre = view.bone(patch.bone).point(patch.centre);
            for &Obstacle { solid, overlap, escape } in &self.obstacles {
                let solid = &view.shapes.solids[solid];
                let bone = view.bone(solid.bone);
                let Some((normal, offset)) = solid.facing(bone.back(centre), escape, patch.radius + NEAR - overlap)
                else {
                    continue;
                };
                let normal = bone.rotation.turn(normal);
                let mut load = PerPoint::heights(view, patch, normal);
                let lowest = load.least();
                let gap = lowest - bone.translation.dot(normal) - offset + (overlap - patch.margin) + give;
                if gap.simd_lt(NEAR).any_true() {
                    load.bear(lowest, SOFTNESS);
                    let place = load.pull(view, patch, normal, rows);
                    rows.pull(Pull::at(solid.bone, place, -normal));
                    rows.push(gap, Bound::NotNegative { near: NEAR }, 1.0);
                }
            }
        }
    }
}
