//! The skin against itself: how far it is torn where it passes from one joint to another.
//!
//! Two joints that share skin must stay hinged, whatever their roles and wherever they are in the tree. The hinge may be
//! at either joint or in the middle of the shared skin, so a bend costs nothing on a body of any girth. What is left of
//! the gap opens the skin, shears it or pushes it into itself.

use fearless_simd::prelude::*;

use super::player::Block;
use super::tally::{Peak, Tally};
use crate::anatomy::Rig;
use crate::data::model::Model;
use crate::math::lanes::{Floats, Lanes, Vectors, vectorised};
use crate::math::{Affine, Vec3};

/// Skin within this of a bone's joint at rest is a part of the body, even if it is sewn to nothing. In metres.
const ON_THE_BODY: f32 = 0.3;

/// The places where a character's skin can tear.
#[derive(Debug, Clone)]
pub(super) struct Seams {
    seams: Vec<Seam>,
    /// The joints that move some vertex most.
    pub bearers: Vec<usize>,
}

/// A joint's skin, which holds as long as one of its hinges does.
#[derive(Debug, Clone)]
struct Seam {
    joint: usize,
    /// The share of a gap that the skin shows: less than one where the other joint has only a stray weight.
    share: f32,
    hinges: Vec<Hinge>,
}

/// One point of the rest pose, in the spaces of a seam's joint and of another.
#[derive(Debug, Clone)]
struct Hinge {
    other: usize,
    places: [[f32; 3]; 2],
}

/// The skin that a joint shares with another, as it is gathered.
#[derive(Clone)]
struct Shared {
    other: usize,
    share: f32,
    /// The weighted sum of its places on the stage, and the sum of the weights.
    sum: Vec3,
    weight: f32,
}

impl Seams {
    /// Finds the seams, given each node on the stage in the rest pose.
    pub fn new(model: &Model, rig: &Rig, rest: &[Affine]) -> Self {
        let (shared, samples) = gather(model, rest);
        let inverses: Vec<Affine> = rest.iter().map(|node| node.inverse().unwrap_or(Affine::identity())).collect();
        let hinge = |joint: usize, other: usize, place: Vec3| Hinge {
            other,
            places: [joint, other].map(|joint| inverses[joint].point(place).into()),
        };
        let mut seams = Vec::new();
        for (joint, shared) in shared.into_iter().enumerate() {
            seams.extend(shared.into_iter().map(|Shared { other, share, sum, weight }| {
                let places = [rest[joint].translation, rest[other].translation, sum / weight];
                Seam { joint, share, hinges: places.map(|place| hinge(joint, other, place)).into() }
            }));
        }

        // A piece that hangs from no bone of the body must still go with one of them.
        let bones = || rig.bones[..rig.main_bones()].iter().map(|bone| bone.joint);
        let mut is_hung = vec![false; rest.len()];
        rig.bones.iter().for_each(|bone| is_hung[bone.joint] = true);
        for (joint, parent) in model.skeleton.parents().iter().enumerate() {
            is_hung[joint] |= parent.is_some_and(|parent| is_hung[parent]);
            let Some(sample) = samples[joint].filter(|_| !is_hung[joint] && model.nodes[joint].is_bone) else {
                continue;
            };
            is_hung[joint] = true;
            if bones().any(|bone| (rest[bone].translation - sample).norm() < ON_THE_BODY) {
                let hinges = bones().map(|bone| hinge(joint, bone, rest[joint].translation)).collect();
                seams.push(Seam { joint, share: 1.0, hinges });
            }
        }
        Self { seams, bearers: (0..rest.len()).filter(|&joint| samples[joint].is_some()).collect() }
    }

    /// Every node that is read, with repeats.
    pub fn joints(&self) -> impl Iterator<Item = usize> + '_ {
        self.seams.iter().flat_map(|seam| seam.hinges.iter().map(|hinge| hinge.other).chain([seam.joint]))
    }

    /// The joint of a seam, and the first that it should be hinged to.
    pub fn sides(&self, seam: usize) -> [usize; 2] {
        [self.seams[seam].joint, self.seams[seam].hinges[0].other]
    }

    /// Adds the widest tear of each moment to a tally, in metres, with the index of its seam as the bone.
    pub fn read(&self, block: &Block, tears: &mut Tally) {
        if !self.seams.is_empty() {
            tears.add_peak(block, &vectorised!(simd => widest(simd, &self.seams, block)));
        }
    }
}

/// For each joint, the skin that it shares with others, and one vertex that it moves most.
fn gather(model: &Model, rest: &[Affine]) -> (Vec<Vec<Shared>>, Vec<Option<Vec3>>) {
    let mut shared: Vec<Vec<Shared>> = vec![Vec::new(); rest.len()];
    let mut samples = vec![None; rest.len()];
    let mut sew = |joint: usize, other: usize, place: Vec3, weight: f32| {
        if joint == other || !place.sum().is_finite() {
            return;
        }
        let own = &mut shared[joint];
        match own.iter_mut().find(|shared| shared.other == other) {
            Some(shared) => {
                shared.share = shared.share.max(weight);
                shared.sum += place * weight;
                shared.weight += weight;
            }
            None => own.push(Shared { other, share: weight, sum: place * weight, weight }),
        }
    };
    for mesh in &model.meshes {
        let palette = mesh.palette(rest);
        let mut owners = Vec::with_capacity(mesh.positions.len());
        for (&position, influences) in
            mesh.positions.iter().zip(mesh.influences.chunks_exact(mesh.influences_per_vertex))
        {
            let heaviest = influences[0].bone as usize;
            let joint = mesh.bones[heaviest].joint;
            let place = palette[heaviest].point(position);
            owners.push((joint, place));
            samples[joint] = Some(place);
            for influence in influences[1..].iter().take_while(|influence| influence.weight > 0.0) {
                sew(joint, mesh.bones[influence.bone as usize].joint, place, influence.weight);
            }
        }
        for &[a, b, c] in mesh.triangles.iter().filter(|_| mesh.is_skinned) {
            for (from, to) in [(a, b), (b, c), (c, a)] {
                let (joint, place) = &owners[from as usize];
                let (other, other_place) = &owners[to as usize];
                if joint != other {
                    sew(*joint.max(other), *joint.min(other), (place + other_place) / 2.0, 1.0);
                }
            }
        }
    }
    (shared, samples)
}

#[inline(always)]
fn widest<S: Simd>(simd: S, seams: &[Seam], block: &Block) -> Peak {
    let mut peak = Peak::ZERO;
    'seams: for (index, seam) in seams.iter().enumerate() {
        let mut tear = Floats::splat(simd, f32::MAX);
        for &Hinge { other, places: [here, there] } in &seam.hinges {
            let gap = block.nodes[seam.joint].point(Vectors::splat(simd, here.into()))
                - block.nodes[other].point(Vectors::splat(simd, there.into()));
            tear = (gap.norm() * seam.share).min(tear);
            if peak.values.load(simd).simd_lt(tear).all_false() {
                continue 'seams;
            }
        }
        peak.raise(block.lanes.clone(), Lanes::of(tear), index);
    }
    peak
}
