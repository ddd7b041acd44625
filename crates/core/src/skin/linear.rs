//! Skinning with matrices: their weighted sum, or the heaviest alone.

use super::Piece;
#[cfg(target_arch = "x86_64")]
use super::avx2;
use crate::data::model::blend;
use crate::math::Affine;

/// The transform of each bone of a mesh.
pub(super) struct Palette {
    bones: Vec<Affine>,
    /// The transforms as the fast path takes them, if the processor has it.
    #[cfg(target_arch = "x86_64")]
    packed: Option<avx2::Palette>,
}

impl Palette {
    pub fn new(bones: Vec<Affine>) -> Self {
        Self {
            #[cfg(target_arch = "x86_64")]
            packed: avx2::Palette::new(&bones),
            bones,
        }
    }

    /// Moves each vector by all of its bones.
    pub fn blend(&self, piece: Piece, posed: &mut [[f32; 3]]) {
        #[cfg(target_arch = "x86_64")]
        if let Some(packed) = &self.packed {
            return packed.blend(piece, posed);
        }
        piece.map_into(posed, |vector, influences| blend(vector, influences, &self.bones));
    }

    /// Moves each vector by its heaviest bone.
    pub fn follow(&self, piece: Piece, posed: &mut [[f32; 3]]) {
        piece.map_into(posed, |vector, influences| self.bones[influences[0].bone as usize].point(vector));
    }
}
