//! The base motion, which never changes, and the displacement of it that the solver has found so far.
//!
//! Poses are not stored. Those of a *block*, which is [`LANES`] frames in a row, are worked out when they are needed.

use fearless_simd::prelude::*;

use super::linkage::{Groups, Linkage};
use crate::data::poses::WorldClip;
use crate::math::lanes::{
    Floats, LANES, Lanes, Rigids, Rotations, Vectors, kernel, transposed, vector_lanes, vectorised,
};

pub(super) struct Motion<'a> {
    pub linkage: &'a Linkage,
    pub rate: f32,
    pub frames: usize,
    /// For each frame, the value of each panel's unknowns. Frames of zeros fill the last block.
    pub displacement: Vec<Lanes>,
    /// For each block, the place of the first root.
    origins: Vec<[Lanes; 3]>,
    /// For each block, each bone's rotation on its parent.
    rotations: Vec<[Lanes; 4]>,
    /// For each block, the place of each bone that does not keep its link's offset.
    offsets: Vec<[Lanes; 3]>,
    /// For each bone, its index among those that do not keep their offsets.
    loose: Vec<Option<usize>>,
}

/// The poses of one block. Places are measured from the `origin`, because a path may be kilometres long and a slip
/// only microns.
pub(super) struct Block<S: Simd> {
    pub index: usize,
    pub origin: Vectors<S>,
    pub bones: Vec<Rigids<S>>,
    /// For each bone, what each of its freedoms does to it.
    pub screws: Vec<Vec<Screw<S>>>,
    values: Vec<[Floats<S>; LANES]>,
}

/// How a branch of the tree moves, as one body, when an unknown grows.
#[derive(Clone, Copy)]
pub(super) struct Screw<S: Simd> {
    pub unknown: usize,
    /// The branch's angular velocity, and the velocity of the point of it that is at the origin.
    pub spin: Vectors<S>,
    pub sweep: Vectors<S>,
}

impl<S: Simd> Block<S> {
    pub fn new(simd: S, linkage: &Linkage) -> Self {
        Self {
            index: usize::MAX,
            origin: Vectors::zero(simd),
            bones: vec![Rigids::identity(simd); linkage.links.len()],
            screws: vec![Vec::new(); linkage.links.len()],
            values: vec![[Floats::splat(simd, 0.0); LANES]; linkage.panels.len()],
        }
    }
}

impl<'a> Motion<'a> {
    pub fn new(linkage: &'a Linkage, base: &WorldClip) -> Self {
        let blocks = base.frames().div_ceil(LANES);
        let mut count = 0..;
        let is_loose = linkage.links.iter().map(|link| link.parent.is_none() || base.stretches);
        let mut motion = Self {
            linkage,
            rate: base.rate,
            frames: base.frames(),
            displacement: vec![Lanes::default(); blocks * LANES * linkage.panels.len()],
            origins: Vec::with_capacity(blocks),
            rotations: Vec::with_capacity(blocks * linkage.links.len()),
            offsets: Vec::new(),
            loose: is_loose.map(|is_loose| is_loose.then(|| count.next()).flatten()).collect(),
        };
        vectorised!(simd => motion.read(simd, base));
        motion
    }

    #[inline(always)]
    fn read<S: Simd>(&mut self, simd: S, base: &WorldClip) {
        let mut world = vec![Rigids::identity(simd).rotation; self.linkage.links.len()];
        for first in (0..self.frames).step_by(LANES) {
            let poses: [_; LANES] = std::array::from_fn(|lane| base.frame((first + lane).min(self.frames - 1)));
            self.origins.push(vector_lanes(|lane| poses[lane][0].translation));
            for (bone, link) in self.linkage.links.iter().enumerate() {
                world[bone] = Rotations::from_fn(simd, |lane| poses[lane][bone].rotation);
                let above =
                    if let Some(parent) = link.parent { world[parent] } else { Rigids::identity(simd).rotation };
                self.rotations.push((above.inverse() * world[bone]).normalized().stored());
                if self.loose[bone].is_some() {
                    let from = link.parent.unwrap_or(0);
                    let offset =
                        Vectors::from_fn(simd, |lane| poses[lane][bone].translation - poses[lane][from].translation);
                    self.offsets.push(above.inverse().turn(offset).stored());
                }
            }
        }
    }

    /// A bone's rotation on its parent in the base motion.
    #[inline(always)]
    pub fn base_rotation<S: Simd>(&self, simd: S, block: usize, bone: usize) -> Rotations<S> {
        Rotations::load(simd, &self.rotations[block * self.linkage.links.len() + bone])
    }

    /// Works out the bones of a block that are `read` with some groups, and the screws of the groups that are `moving`.
    pub fn pose<S: Simd>(&self, simd: S, index: usize, read: Groups, moving: Groups, block: &mut Block<S>) {
        kernel!(simd, {
            let Linkage { links, freedoms, panels } = self.linkage;
            let displacement = &self.displacement[index * LANES * panels.len()..];
            for (panel, values) in block.values.iter_mut().enumerate() {
                for lane in 0..LANES {
                    values[lane] = displacement[lane * panels.len() + panel].load(simd);
                }
                *values = transposed(*values);
            }
            block.index = index;
            block.origin = Vectors::load(simd, &self.origins[index]);
            let offsets = &self.offsets[index * (self.offsets.len() / self.origins.len())..];
            for (bone, link) in links.iter().enumerate().filter(|(_, link)| read.contains(link.read_with)) {
                let above = if let Some(parent) = link.parent { block.bones[parent] } else { Rigids::identity(simd) };
                let mut translation = match self.loose[bone] {
                    Some(slot) => Vectors::load(simd, &offsets[slot]),
                    None => Vectors::splat(simd, link.offset),
                };
                let rotation = self.base_rotation(simd, index, bone);
                if freedoms[bone].is_empty() {
                    block.bones[bone] = above * Rigids { translation, rotation };
                    continue;
                }

                // Cayley's form of a rotation needs no trigonometry, and is the rotation vector while that is small.
                let mut turn = Vectors::zero(simd);
                for freedom in &freedoms[bone] {
                    let sum = if freedom.slides { &mut translation } else { &mut turn };
                    *sum =
                        Vectors::splat(simd, freedom.axis).mul_add(block.values.as_flattened()[freedom.unknown], *sum);
                }
                let half = turn * 0.5;
                let rate = (half.dot(half) + 1.0).recip();
                let real = rate.sqrt();
                let placed =
                    above * Rigids { translation, rotation: Rotations { imaginary: half * real, real } * rotation };
                block.bones[bone] = placed;

                block.screws[bone].clear();
                for freedom in
                    freedoms[bone].iter().filter(|freedom| moving.contains(panels[freedom.unknown / LANES].group))
                {
                    let axis = Vectors::splat(simd, freedom.axis);
                    let spin = above.rotation.turn((axis + half.cross(axis)) * rate);
                    let (spin, sweep) = if freedom.slides {
                        (Vectors::zero(simd), above.rotation.turn(axis))
                    } else {
                        (spin, placed.translation.cross(spin))
                    };
                    block.screws[bone].push(Screw { unknown: freedom.unknown, spin, sweep });
                }
            }
        });
    }

    /// Gives some poses of the same size those of the displaced motion.
    pub fn write(&self, poses: &mut WorldClip) {
        vectorised!(simd => {
            let mut block = Block::new(simd, self.linkage);
            for index in 0..self.origins.len() {
                self.pose(simd, index, Groups::ALL, Groups::NONE, &mut block);
                for bone in &mut block.bones {
                    bone.translation = bone.translation + block.origin;
                }
                for lane in 0..LANES.min(self.frames - index * LANES) {
                    for (placed, bone) in poses.frame_mut(index * LANES + lane).iter_mut().zip(&block.bones) {
                        *placed = bone.lane(lane);
                    }
                }
            }
        });
    }
}
