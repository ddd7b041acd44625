//! Which parts of a body must stay out of which of its solids.

use super::Surface;
use crate::anatomy::{LimbKind, Part, Rig};
use crate::math::Rigid;

/// A hand, a forearm or a foot, and what it must not enter.
#[derive(Debug, Clone)]
pub struct Clearance {
    pub part: Part,
    /// Each solid, with how deep the part is in it at rest. The character was modelled so, and may stay so.
    pub solids: Vec<(usize, f32)>,
}

impl Surface {
    /// Hands and forearms stay out of the trunk, the head and the thighs, and feet out of each other.
    pub(super) fn find_clearances(&self, rig: &Rig) -> Vec<Clearance> {
        let bone_map = &rig.bone_map;
        let legs = || bone_map.limbs_of(LimbKind::Leg);
        let clearance = |(&part, pieces): (&Part, &Vec<usize>)| {
            let bones: Vec<usize> = match part {
                Part::End(limb) if bone_map.is_foot(part) => {
                    legs().filter(|leg| leg.upper != bone_map.limbs[limb].upper).filter_map(|leg| leg.end).collect()
                }
                _ => bone_map.trunk().chain(legs().map(|leg| leg.upper)).collect(),
            };
            let solids = bones.into_iter().filter_map(|bone| self.solid(bone));
            Clearance { part, solids: solids.map(|solid| (solid, self.depth(pieces, solid, &rig.rest))).collect() }
        };
        self.pieces.iter().map(clearance).collect()
    }

    /// How deep the deepest of some patches is in a solid, from zero.
    pub fn depth(&self, patches: &[usize], solid: usize, pose: &[Rigid]) -> f32 {
        patches.iter().map(|&patch| self.solids[solid].depth(&self.patches[patch], pose)).fold(0.0, f32::max)
    }
}
