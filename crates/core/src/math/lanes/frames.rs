//! Between values that are stored frame by frame, and lanes.
//!
//! A *block* is [`LANES`] frames in a row. Lanes beyond the last frame repeat it, so a constant fills every block.

use fearless_simd::f32x4;
use fearless_simd::prelude::*;

use super::{Floats, LANES, Rigids, Rotations, Vectors, kernel};
use crate::math::{Quat, Rigid, Vec3};

/// A value of which a block fits in a few vectors.
pub trait Packed: Copy + Default {
    type Block<S: Simd>: Copy;

    fn pack<S: Simd>(simd: S, values: &[Self; LANES]) -> Self::Block<S>;

    fn store<S: Simd>(block: Self::Block<S>, values: &mut [Self; LANES]);

    #[inline(always)]
    fn unpack<S: Simd>(block: Self::Block<S>) -> [Self; LANES] {
        let mut values = [Self::default(); LANES];
        Self::store(block, &mut values);
        values
    }
}

/// The block of some values, at least one, that starts at frame `first`.
#[inline(always)]
pub fn read<S: Simd, T: Packed>(simd: S, values: &[T], first: usize) -> T::Block<S> {
    #[inline(never)]
    fn padded<T: Copy>(values: &[T], first: usize) -> [T; LANES] {
        let mut block = [values[values.len() - 1]; LANES];
        block.iter_mut().zip(values.iter().skip(first)).for_each(|(lane, value)| *lane = *value);
        block
    }
    let tail;
    let block = match values.get(first..).and_then(<[T]>::first_chunk) {
        Some(block) => block,
        None => {
            tail = padded(values, first);
            &tail
        }
    };
    T::pack(simd, block)
}

/// Appends a block to some values, but only until there are `frames` of them.
#[inline(always)]
pub fn append<S: Simd, T: Packed>(values: &mut Vec<T>, block: T::Block<S>, frames: usize) {
    let left = frames - values.len();
    let mut tail = [T::default(); LANES];
    if left >= LANES {
        values.extend_from_slice(&tail);
    }
    T::store(block, values.last_chunk_mut().filter(|_| left >= LANES).unwrap_or(&mut tail));
    if left < LANES {
        values.extend_from_slice(&tail[..left]);
    }
}

impl Packed for f32 {
    type Block<S: Simd> = Floats<S>;

    #[inline(always)]
    fn pack<S: Simd>(simd: S, values: &[Self; LANES]) -> Floats<S> {
        Floats::load_array_ref(simd, values)
    }

    #[inline(always)]
    fn store<S: Simd>(block: Floats<S>, values: &mut [Self; LANES]) {
        block.store_array(values);
    }
}

impl Packed for Vec3 {
    type Block<S: Simd> = Vectors<S>;

    #[inline(always)]
    fn pack<S: Simd>(simd: S, values: &[Self; LANES]) -> Vectors<S> {
        Vectors::from_fn(simd, |lane| values[lane])
    }

    #[inline(always)]
    fn store<S: Simd>(Vectors { x, y, z }: Vectors<S>, values: &mut [Self; LANES]) {
        for (value, row) in values.iter_mut().zip(&rows([x, y, z, z])) {
            value.data.0[0].copy_from_slice(&row.as_array()[..3]);
        }
    }
}

impl Packed for Quat {
    type Block<S: Simd> = Rotations<S>;

    #[inline(always)]
    fn pack<S: Simd>(simd: S, values: &[Self; LANES]) -> Rotations<S> {
        Rotations::from_fn(simd, |lane| values[lane])
    }

    #[inline(always)]
    fn store<S: Simd>(Rotations { imaginary, real }: Rotations<S>, values: &mut [Self; LANES]) {
        for (value, row) in values.iter_mut().zip(&rows([imaginary.x, imaginary.y, imaginary.z, real])) {
            row.store_array(&mut value.as_mut_unchecked().coords.data.0[0]);
        }
    }
}

/// The poses of one block.
#[derive(Clone, Copy)]
pub struct Poses<'a> {
    lanes: [&'a [Rigid]; LANES],
    /// How many lanes have a frame of their own.
    pub frames: usize,
}

impl<'a> Poses<'a> {
    /// From one pose up to a block of them, stored one after another, each with this many bones.
    #[inline]
    pub fn new(poses: &'a [Rigid], bones: usize) -> Self {
        let frames = poses.len() / bones;
        Self { lanes: std::array::from_fn(|lane| &poses[lane.min(frames - 1) * bones..][..bones]), frames }
    }

    pub fn rotation<S: Simd>(&self, simd: S, bone: usize) -> Rotations<S> {
        kernel!(simd, Rotations::from_fn(simd, |lane| self.lanes[lane][bone].rotation))
    }

    pub fn translation<S: Simd>(&self, simd: S, bone: usize) -> Vectors<S> {
        kernel!(simd, Vectors::from_fn(simd, |lane| self.lanes[lane][bone].translation))
    }

    #[inline(always)]
    pub fn bone<S: Simd>(&self, simd: S, bone: usize) -> Rigids<S> {
        Rigids { translation: self.translation(simd, bone), rotation: self.rotation(simd, bone) }
    }
}

/// Stores the bones of a block as poses, one after another, for as many frames as there is room.
#[inline(always)]
pub fn write_poses<S: Simd>(bones: &[Rigids<S>], poses: &mut [Rigid]) {
    for (index, bone) in bones.iter().enumerate() {
        let translations = Vec3::unpack(bone.translation);
        let rotations = Quat::unpack(bone.rotation);
        for lane in 0..LANES {
            if let Some(placed) = poses.get_mut(lane * bones.len() + index) {
                *placed = Rigid { translation: translations[lane], rotation: rotations[lane] };
            }
        }
    }
}

/// A vector for each of the four numbers that every lane has.
#[inline(always)]
pub fn columns<S: Simd>(simd: S, rows: &[[f32; 4]; LANES]) -> [Floats<S>; 4] {
    let mut quads = [f32x4::splat(simd, 0.0); LANES];
    for lane in 0..LANES {
        quads[lane] = f32x4::load_array_ref(simd, &rows[lane]);
    }
    let low = transposed([quads[0], quads[1], quads[2], quads[3]]);
    let high = transposed([quads[4], quads[5], quads[6], quads[7]]);
    [low[0].combine(high[0]), low[1].combine(high[1]), low[2].combine(high[2]), low[3].combine(high[3])]
}

/// The four numbers of each lane.
#[inline(always)]
fn rows<S: Simd>([x, y, z, w]: [Floats<S>; 4]) -> [f32x4<S>; LANES] {
    let [x, y, z, w] = [x.split(), y.split(), z.split(), w.split()];
    let low = transposed([x.0, y.0, z.0, w.0]);
    let high = transposed([x.1, y.1, z.1, w.1]);
    [low[0], low[1], low[2], low[3], high[0], high[1], high[2], high[3]]
}

#[inline(always)]
fn transposed<S: Simd>([a, b, c, d]: [f32x4<S>; 4]) -> [f32x4<S>; 4] {
    let even = a.interleave(c);
    let odd = b.interleave(d);
    let (x, y) = even.0.interleave(odd.0);
    let (z, w) = even.1.interleave(odd.1);
    [x, y, z, w]
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::math::lanes::vectorised;

    #[test]
    fn poses_of_any_length_come_back_from_their_blocks() {
        const BONES: usize = 2;
        let bone = |index: usize| {
            let place = Vec3::new(1.0, 2.0, 3.0) * index as f32;
            Rigid::new(place, Quat::from_scaled_axis(place))
        };
        for frames in [1, LANES, 2 * LANES + 3] {
            let poses: Vec<Rigid> = (0..frames * BONES).map(bone).collect();
            let mut copy = vec![Rigid::identity(); poses.len()];
            for (block, copy) in poses.chunks(LANES * BONES).zip(copy.chunks_mut(LANES * BONES)) {
                let block = Poses::new(block, BONES);
                vectorised!(simd => write_poses(&[block.bone(simd, 0), block.bone(simd, 1)], copy));
            }
            assert_eq!(copy, poses);
        }
    }

    #[test]
    fn the_last_value_fills_the_lanes_beyond_it() {
        let block = |first: usize| vectorised!(simd => read(simd, &[1f32, 2.0, 3.0], first).to_array());
        assert_eq!(block(1), [2.0, 3.0, 3.0, 3.0, 3.0, 3.0, 3.0, 3.0]);
        assert_eq!(block(16), [3.0; LANES]);
    }
}
