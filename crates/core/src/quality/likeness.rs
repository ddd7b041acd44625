//! The result against the take, bone by bone at the frames: deviation and added jerk.

use super::Subject;
use super::cloud::{Share, blend};
use super::player::Block;
use super::tally::Tally;
use crate::anatomy::{BoneMap, Limb, LimbKind};
use crate::math::{FORWARD, LEFT, Rigid, Vec3, best_by, unit};

/// A direction in a body, as a weighted sum of points and vectors in the anatomical frames of its bones. Each term is
/// a bone, an offset, and the weight of the bone's joint.
type BoneDirection = Vec<(usize, Vec3, f32)>;

/// Where the bones point in the take, and how to find the same on the character.
pub(super) struct Directions {
    /// The character's bones, each with the weighted points whose sum is its direction.
    formulas: Vec<(usize, Vec<Share>)>,
    /// For each of the bones, its direction in each frame of the take.
    directions: Vec<Vec<Vec3>>,
    jerks: Vec<Vec<f32>>,
}

pub(super) struct Likeness<'a> {
    wanted: &'a Directions,
    directions: Vec<Vec<Vec3>>,
}

impl Directions {
    pub fn new(subject: &Subject) -> Self {
        let source = subject.source;
        let target = &subject.measured_skin.bone_map;
        let term = |(bone, offset, weight): (usize, Vec3, f32)| {
            let (joint, mount) = subject.measured_skin.mounts[bone];
            Share { joint, offset: (mount.linear * offset).into(), weight }
        };
        let mut formulas = Vec::new();
        let mut directions = Vec::<Vec<Vec3>>::new();
        for (bone, [from, to]) in pairs(&source.rig.bone_map, target, source.has_feet) {
            directions.push(source.poses.iter().map(|pose| direction(&from, pose)).collect());
            formulas.push((bone, to.into_iter().map(term).collect()));
        }
        Self { formulas, jerks: directions.iter().map(|path| jerks(path)).collect(), directions }
    }
}

impl<'a> Likeness<'a> {
    pub fn new(wanted: &'a Directions) -> Self {
        Self { wanted, directions: wanted.directions.iter().map(|path| Vec::with_capacity(path.len())).collect() }
    }

    /// Reads the frames alone: between them, interpolation rounds a jolt off.
    pub fn read(&mut self, block: &Block) {
        for ((_, terms), path) in self.wanted.formulas.iter().zip(&mut self.directions).filter(|_| !block.is_between) {
            let directions = blend(terms, block.nodes).unit();
            path.extend(block.lanes.clone().map(|lane| directions.lane(lane)));
        }
    }

    /// The angle from the take of every bone in every frame, in radians.
    pub fn deviation(&self) -> Tally {
        let mut tally = Tally::default();
        for (((bone, _), wanted), found) in
            self.wanted.formulas.iter().zip(&self.wanted.directions).zip(&self.directions)
        {
            for (frame, (wanted, found)) in wanted.iter().zip(found).enumerate() {
                tally.add(2.0 * ((wanted - found).norm() / 2.0).min(1.0).asin(), 2 * frame, *bone);
            }
        }
        tally
    }

    /// The added jerk of the worst bone in each frame, in radians. A jolt that the take has one frame away is not
    /// added.
    pub fn added_jerk(&self) -> Tally {
        let (mut tally, found): (Tally, Vec<Vec<f32>>) =
            (Tally::default(), self.directions.iter().map(|path| jerks(path)).collect());
        for frame in 1..found.first().map_or(0, |jerks| jerks.len() - 1) {
            let added =
                self.wanted.formulas.iter().zip(&self.wanted.jerks).zip(&found).map(|(((bone, _), had), found)| {
                    (found[frame] - had[frame - 1].max(had[frame]).max(had[frame + 1]), *bone)
                });
            if let Some((added, bone)) = best_by(added, |&(added, _)| added) {
                tally.add(added.max(0.0), 2 * frame, bone);
            }
        }
        tally
    }
}

/// The length of the second difference in each frame; zero at the ends.
fn jerks(path: &[Vec3]) -> Vec<f32> {
    let mut jerks = vec![0.0; path.len()];
    for (jerk, three) in jerks.iter_mut().skip(1).zip(path.windows(3)) {
        *jerk = (three[0] + three[2] - three[1] * 2.0).norm();
    }
    jerks
}

fn direction(formula: &BoneDirection, pose: &[Rigid]) -> Vec3 {
    let term = |&(bone, offset, weight): &(usize, Vec3, f32)| {
        let joint = pose[bone].translation * weight;
        if offset == Vec3::zeros() { joint } else { joint + pose[bone].rotation * offset }
    };
    unit(formula.iter().map(term).sum())
}

/// The directions that both bodies have, in the source and in the target, each with the target's bone that names it.
///
/// Where joints give a direction they are used, so that a wrong anatomical frame shows too.
fn pairs(source: &BoneMap, target: &BoneMap, has_feet: bool) -> Vec<(usize, [BoneDirection; 2])> {
    let joint = |bone: usize, weight: f32| (bone, Vec3::zeros(), weight);
    let axis = |bone: usize, axis: Vec3| vec![(bone, axis, 0.0)];
    let across =
        |bone_map: &BoneMap| bone_map.limbs_of(LimbKind::Leg).map(|leg| joint(leg.upper, leg.side.sign())).collect();
    let upwards = |bone_map: &BoneMap| {
        bone_map
            .limbs
            .iter()
            .map(|limb| joint(limb.upper, if limb.kind == LimbKind::Arm { 1.0 } else { -1.0 }))
            .collect()
    };
    let mut pairs = vec![(target.hips, [source, target].map(across)), (target.chest(), [source, target].map(upwards))];
    if target.is_creature() {
        pairs = vec![
            (target.hips, [source, target].map(|bone_map| axis(bone_map.hips, LEFT))),
            (target.chest(), [source, target].map(|bone_map| axis(bone_map.chest(), FORWARD))),
        ];
    }
    if let (Some(from), Some(to)) = (source.head, target.head) {
        pairs.push((to, [from, to].map(|head| axis(head, FORWARD))));
    }
    for (from, to) in source.limbs.iter().zip(&target.limbs) {
        let to_tip = |limb: &Limb, start: usize| vec![(limb.last(), limb.tip, 1.0), joint(start, -1.0)];
        if let (Some(from_lower), Some(to_lower)) = (from.lower, to.lower) {
            let limbs = [(from, from_lower), (to, to_lower)];
            pairs.push((to.upper, limbs.map(|(limb, lower)| vec![joint(lower, 1.0), joint(limb.upper, -1.0)])));
            pairs.push((to_lower, limbs.map(|(limb, lower)| to_tip(limb, lower))));
        } else {
            pairs.push((to.upper, [from, to].map(|limb| to_tip(limb, limb.upper))));
        }
        let is_leg = to.kind == LimbKind::Leg;
        if let Some((from_end, to_end)) = from.end.zip(to.end).filter(|_| has_feet || !is_leg) {
            pairs.push((to_end, [from_end, to_end].map(|end| axis(end, if is_leg { FORWARD } else { to.along() }))));
        }
    }
    pairs
}
