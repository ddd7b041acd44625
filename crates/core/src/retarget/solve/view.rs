//! What a term reads: one block of the motion, and the body's geometry.

use fearless_simd::prelude::*;

use super::motion::{Block, Motion};
use crate::math::lanes::{Floats, Lanes, Rigids, Rotations, Vectors};
use crate::math::patch::Patch;
use crate::math::solid::Solid;
use crate::math::{Quat, Vec3};

/// The frame rate at which weights and costs are stated, in Hz. They are rescaled for any other.
pub(crate) const REFERENCE_RATE: f32 = 30.0;

/// The geometry that terms refer to by index.
#[derive(Clone, Copy)]
pub(crate) struct Shapes<'a> {
    pub patches: &'a [Patch],
    pub solids: &'a [Solid],
}

/// One block of a motion, as one constraint's term sees it.
pub(super) struct View<'a, S: Simd> {
    pub simd: S,
    pub shapes: Shapes<'a>,
    pub motion: &'a Motion<'a>,
    pub block: &'a Block<S>,
    /// The block before this one. The first block of a clip is its own.
    pub before: &'a Block<S>,
    /// The number of the block's first frame within the constraint, which may begin later.
    pub first: isize,
}

impl<S: Simd> View<'_, S> {
    #[inline(always)]
    pub fn bone(&self, bone: usize) -> Rigids<S> {
        self.block.bones[bone]
    }

    /// A bone one frame earlier, measured from the same origin.
    #[inline(always)]
    pub fn earlier(&self, bone: usize) -> Rigids<S> {
        let (now, before) = (self.bone(bone), self.before.bones[bone]);
        Rigids {
            translation: now.translation.earlier(before.translation) - self.travel(),
            rotation: now.rotation.earlier(before.rotation),
        }
    }

    /// How far the origin has moved since the frame before.
    #[inline(always)]
    pub fn travel(&self) -> Vectors<S> {
        self.block.origin - self.block.origin.earlier(self.before.origin)
    }

    /// A factor on the weight of a contact: the push that stops a landing foot acts in one frame, however short.
    #[inline(always)]
    pub fn impact(&self) -> f32 {
        self.motion.rate / REFERENCE_RATE
    }

    /// The number of each lane's frame within the constraint.
    #[inline(always)]
    pub fn indices(&self) -> Floats<S> {
        Lanes(std::array::from_fn(|lane| lane as f32)).load(self.simd) + self.first as f32
    }

    #[inline(always)]
    pub fn all(&self, number: f32) -> Floats<S> {
        Floats::splat(self.simd, number)
    }

    #[inline(always)]
    pub fn axis(&self, vector: Vec3) -> Vectors<S> {
        Vectors::splat(self.simd, vector)
    }

    /// A lane's item from a list that has one for each frame of the constraint, or just one for all.
    #[inline(always)]
    pub fn item<'a, T>(&self, items: &'a [T], lane: usize) -> &'a T {
        &items[lane.saturating_add_signed(self.first).min(items.len() - 1)]
    }

    /// Each lane's [`item`](Self::item).
    #[inline(always)]
    pub fn numbers(&self, items: &[f32]) -> Floats<S> {
        match items {
            &[only] => self.all(only),
            _ => Lanes(std::array::from_fn(|lane| *self.item(items, lane))).load(self.simd),
        }
    }

    #[inline(always)]
    pub fn vectors(&self, items: &[Vec3]) -> Vectors<S> {
        Vectors::from_fn(self.simd, |lane| *self.item(items, lane))
    }

    /// Places in the world, measured from the origin.
    #[inline(always)]
    pub fn places(&self, items: &[Vec3]) -> Vectors<S> {
        self.vectors(items) - self.block.origin
    }

    #[inline(always)]
    pub fn rotations(&self, items: &[Quat]) -> Rotations<S> {
        Rotations::from_fn(self.simd, |lane| *self.item(items, lane))
    }
}
