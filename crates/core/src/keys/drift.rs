//! How far the keys so far have moved a joint from where the clip has it.

use fearless_simd::prelude::*;

use crate::math::lanes::{LANES, Lanes, Rigids, Rotations, Vectors, append, read, vectorised};
use crate::math::{Quat, Vec3};

/// The share of the tolerance that a joint's translation may use. The rest is left for rotations.
const TRANSLATION_SHARE: f32 = 0.35;

/// The joint as it is played, in the space of the joint as it should be, in each frame. The default has no frames.
///
/// A parent's drift becomes its child's in two steps: to the child's place, and then into its axes.
#[derive(Debug, Clone, Default)]
pub(super) struct Drift(Vec<Block>);

#[derive(Debug, Clone, Copy)]
struct Block {
    turn: [Lanes; 4],
    shift: [Lanes; 3],
}

/// For each frame, the value that cancels the drift, and how far a channel may stray from it.
pub(super) struct Aims<T> {
    pub values: Vec<T>,
    pub rooms: Vec<f32>,
}

impl Drift {
    /// Gives it this many frames without any drift, unless it has them already.
    pub fn cover(&mut self, frames: usize) {
        let zero = Lanes::default();
        self.0
            .resize(frames.div_ceil(LANES), Block { turn: [zero, zero, zero, Lanes([1.0; LANES])], shift: [zero; 3] });
    }

    /// Carries the drift on to a child that is fixed at `place`.
    pub fn move_to(&mut self, place: Vec3) {
        vectorised!(simd => for block in &mut self.0 {
            let Rigids { translation, rotation } = block.load(simd);
            block.shift = (translation + axis(rotation).cross(Vectors::splat(simd, place))).stored();
        });
    }

    /// Carries the drift into the axes of a child that is fixed at `turn`.
    pub fn turn_to(&mut self, turn: Quat) {
        vectorised!(simd => for block in &mut self.0 {
            let back = Rotations::splat(simd, turn.inverse());
            let Rigids { translation, rotation } = block.load(simd);
            block.turn = Rotations { imaginary: back.turn(rotation.imaginary), ..rotation }.stored();
            block.shift = back.turn(translation).stored();
        });
    }

    /// The aims of a child that should be at `places`, and whose skin is within `reach`.
    pub fn aim_places(&self, places: &[Vec3], tolerances: &[f32], reach: f32) -> Aims<Vec3> {
        let frames = places.len();
        let mut aims = Aims { values: Vec::with_capacity(frames), rooms: Vec::with_capacity(frames) };
        vectorised!(simd => for (index, block) in self.0.iter().enumerate() {
            let drift = block.load(simd);
            let tolerance = read(simd, tolerances, index * LANES);
            let room = (tolerance - axis(drift.rotation).norm() * reach).min(tolerance * TRANSLATION_SHARE);
            append(&mut aims.values, drift.back(read(simd, places, index * LANES)), frames);
            append(&mut aims.rooms, room, frames);
        });
        aims
    }

    /// Carries the drift on to a child whose translations miss their aims.
    pub fn miss_places(&mut self, aims: &[Vec3], played: &[Vec3]) {
        vectorised!(simd => for (index, block) in self.0.iter_mut().enumerate() {
            block.shift = (read(simd, played, index * LANES) - read(simd, aims, index * LANES)).stored();
        });
    }

    /// The aims of a child that should have `turns`, and whose skin is within `reach`.
    pub fn aim_turns(&self, turns: &[Quat], tolerances: &[f32], reach: f32) -> Aims<Quat> {
        let frames = turns.len();
        let mut aims = Aims { values: Vec::with_capacity(frames), rooms: Vec::with_capacity(frames) };
        vectorised!(simd => for (index, block) in self.0.iter().enumerate() {
            let drift = block.load(simd);
            let room = (read(simd, tolerances, index * LANES) - drift.translation.norm()) / reach;
            append(&mut aims.values, drift.rotation.inverse() * read(simd, turns, index * LANES), frames);
            append(&mut aims.rooms, room, frames);
        });
        aims
    }

    /// Carries the drift into the axes of a child that should have `turns`, and whose rotations miss their aims.
    pub fn miss_turns(&mut self, turns: &[Quat], aims: &[Quat], played: &[Quat]) {
        vectorised!(simd => for (index, block) in self.0.iter_mut().enumerate() {
            let aim = read(simd, aims, index * LANES);
            let played = read(simd, played, index * LANES);
            // Aims are made from this, so an error in its length would double with each joint.
            let missed = (aim.inverse() * played).normalized();
            block.turn = Rotations::identity(simd).or_else(played.equals(aim), missed).stored();
            block.shift = read(simd, turns, index * LANES).inverse().turn(Vectors::load(simd, &block.shift)).stored();
        });
    }
}

impl Block {
    #[inline(always)]
    fn load<S: Simd>(&self, simd: S) -> Rigids<S> {
        Rigids { translation: Vectors::load(simd, &self.shift), rotation: Rotations::load(simd, &self.turn) }
    }
}

/// The rotation vectors. A drift is so small that its square is negligible.
#[inline(always)]
fn axis<S: Simd>(turn: Rotations<S>) -> Vectors<S> {
    turn.imaginary * 2.0
}
