//! The solver does not move fingers. To it, a hand is one bone whose skin changes shape from frame to frame.

use crate::anatomy::Rig;
use crate::data::poses::WorldClip;
use crate::math::patch::{Cloud, Layer, POINTS, Patch};
use crate::math::{Affine, Rigid, Vec3, product, rotation};

/// Fingers that turn less than this through a clip hold one shape, in radians.
const ONE_SHAPE: f32 = 0.01;
/// A smaller turn than this is rounding, in radians.
const STILL: f32 = 1e-5;

/// Each finger bone relative to its hand.
pub(super) struct Fingers {
    first: usize,
    /// For each finger bone, its hand, and its place there: one, or one a frame.
    bones: Vec<(usize, Vec<Rigid>)>,
}

impl Fingers {
    pub fn of(rig: &Rig, poses: &WorldClip) -> Self {
        let fingers = rig
            .bone_map
            .limbs
            .iter()
            .flat_map(|limb| limb.fingers.iter().flat_map(|finger| &finger.bones).map(|&bone| (limb.last(), bone)));
        let on_hand = |(hand, bone): (usize, usize)| {
            let place = |pose: &[Rigid]| pose[hand].inverse() * pose[bone];
            let first = place(poses.frame(0));
            let is_still = |pose: &[Rigid]| {
                (product(pose[hand].rotation, first.rotation).coords - pose[bone].rotation.coords).norm_squared()
                    < STILL * STILL / 4.0
            };
            (hand, if poses.iter().all(is_still) { vec![first] } else { poses.iter().map(place).collect() })
        };
        Self { first: rig.main_bones(), bones: fingers.map(on_hand).collect() }
    }

    /// The patches with each finger's layer merged into that of its hand.
    pub fn fold_into(&self, patches: &[Patch]) -> Vec<Patch> {
        let fold = |patch: &Patch| {
            let (fingers, mut layers): (Vec<Layer>, Vec<Layer>) =
                patch.layers.iter().cloned().partition(|layer| layer.bone >= self.first);
            for finger in fingers {
                let (hand, places) = &self.bones[finger.bone - self.first];
                let slot = layers.iter().position(|layer| layer.bone == *hand).unwrap_or_else(|| {
                    layers.push(Layer { bone: *hand, clouds: vec![Cloud::EMPTY] });
                    layers.len() - 1
                });
                let clouds = &mut layers[slot].clouds;
                if places.iter().any(|place| rotation::distance(place.rotation, places[0].rotation) > ONE_SHAPE) {
                    clouds.resize(places.len(), clouds[0]);
                }
                let shares: Vec<(usize, (Vec3, f32))> = (0..POINTS)
                    .map(|point| (point, finger.at(0).share(point)))
                    .filter(|(_, (_, weight))| *weight > 0.0)
                    .collect();
                // A still finger has one place for all the shapes that its neighbours give the hand.
                for (cloud, &place) in clouds.iter_mut().zip(places.iter().cycle()) {
                    let Affine { linear, translation } = place.into();
                    shares.iter().for_each(|&(point, (weighted, weight))| {
                        cloud.add(point, linear * weighted + translation * weight, weight)
                    });
                }
            }
            Patch { layers, ..*patch }
        };
        patches.iter().map(fold).collect()
    }

    /// Puts the fingers back on their hands, wherever those are now.
    pub fn restore(&self, poses: &mut WorldClip) {
        for (frame, pose) in poses.iter_mut().enumerate() {
            for (bone, (hand, places)) in (self.first..).zip(&self.bones) {
                pose[bone] = pose[*hand] * places[frame.min(places.len() - 1)];
            }
        }
    }
}
