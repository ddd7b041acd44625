//! Two patches of skin touch, at whichever of their points are nearest to each other.

use fearless_simd::prelude::*;

use super::support::{PerPoint, SOFTNESS};
use super::{AXES, Bound, Rows, View};
use crate::math::lanes::Vectors;
use crate::math::patch::{POINTS, Patch};

#[derive(Debug, Clone)]
pub(crate) struct Graze {
    pub patches: [usize; 2],
}

impl Graze {
    #[inline(always)]
    pub(in crate::retarget::solve) fn rows<S: Simd>(&self, view: &View<S>, rows: &mut Rows<S>) {
        let [ours, theirs] = self.patches.map(|patch| &view.shapes.patches[patch]);
        let (our_places, their_places) = (places(view, ours), places(view, theirs));
        let mut loads = [PerPoint::all(ours, view.all(f32::MAX)), PerPoint::all(theirs, view.all(f32::MAX))];
        let [our_gaps, their_gaps] = &mut loads;
        for (our_gap, &our_place) in our_gaps.values_mut().iter_mut().zip(&our_places) {
            for (their_gap, &their_place) in their_gaps.values_mut().iter_mut().zip(&their_places) {
                let squared = (our_place - their_place).dot(our_place - their_place);
                (*our_gap, *their_gap) = (our_gap.min(squared), their_gap.min(squared));
            }
        }
        for load in &mut loads {
            for gap in load.values_mut() {
                *gap = gap.sqrt();
            }
            load.bear(load.least(), SOFTNESS);
        }
        for axis in AXES {
            let axis = view.axis(axis);
            let gap = loads[0].pull(view, ours, axis, rows) - loads[1].pull(view, theirs, -axis, rows);
            rows.push(gap.dot(axis), Bound::Zero, 1.0);
        }
    }
}

#[inline(always)]
fn places<S: Simd>(view: &View<S>, patch: &Patch) -> [Vectors<S>; POINTS] {
    let mut places = [Vectors::zero(view.simd); POINTS];
    for layer in &patch.layers {
        let bone = view.bone(layer.bone);
        for share in &layer.shares {
            places[share.point] =
                places[share.point] + bone.rotation.direction(share.weighted) + bone.translation * share.weight;
        }
    }
    places
}
