//! The result against the take, bone by bone at the frames: deviation and added jerk.

use super::cloud::{Share, blend};
use super::measured_rig::MeasuredRig;
use super::player::Block;
use super::tally::Tally;
use crate::anatomy::{BoneMap, Limb, LimbKind};
use crate::math::lanes::{Packed, vectorised};
use crate::math::{FORWARD, LEFT, Rigid, UP, Vec3, best_by, sort_by_rank, unit};
use crate::source::motion::SourceMotion;

/// A direction in a body, as a weighted sum of points and vectors in the anatomical frames of its bones. Each term is
/// a bone, an offset, and the weight of the bone's joint.
type BoneDirection = Vec<(usize, Vec3, f32)>;

/// The same direction in the source and in the target, with the target's bone that names it.
type Pair = (usize, [BoneDirection; 2]);

/// How much of each bone is compared.
#[derive(PartialEq)]
pub(super) enum Detail {
    /// Where the trunk, the head and the bones of the limbs point.
    Pointing,
    /// Also how they are rolled, and where the toes point.
    Full,
}

/// Where the bones point in the take, and how to find the same on the character.
pub(super) struct Directions {
    /// The character's bones in order, once for each of their directions, with the weighted points whose sum that is.
    formulas: Vec<(usize, Vec<Share>)>,
    /// Each of those directions in the take, in each frame that is compared.
    directions: Vec<Vec<Vec3>>,
    jerks: Vec<Vec<f32>>,
}

pub(super) struct Likeness<'a> {
    wanted: &'a Directions,
    directions: Vec<Vec<Vec3>>,
}

impl Directions {
    pub fn new(source: &SourceMotion, target: &MeasuredRig, frames: &[usize], detail: Detail) -> Self {
        let mut pairs = pairs(&source.rig.bone_map, &target.bone_map, source.has_feet);
        if detail == Detail::Full && !target.bone_map.is_creature() {
            pairs.extend(details(&source.rig.bone_map, target, source.has_feet));
        }
        sort_by_rank(&mut pairs, |&(bone, _)| bone);
        let term = |(bone, offset, weight): (usize, Vec3, f32)| {
            let (joint, mount) = target.mounts[bone];
            Share { joint, offset: (mount.linear * offset).into(), weight }
        };
        let mut formulas = Vec::new();
        let mut directions = Vec::<Vec<Vec3>>::new();
        for (bone, [from, to]) in pairs {
            directions.push(frames.iter().map(|&frame| direction(&from, source.poses.frame(frame))).collect());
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
            let directions = vectorised!(simd => Vec3::unpack(blend(simd, terms, block.nodes).unit()));
            path.extend_from_slice(&directions[block.lanes.clone()]);
        }
    }

    /// Each bone with its angle from the take in each frame, in radians: the greatest of any of its directions.
    pub fn angles(&self) -> Vec<(usize, Vec<f32>)> {
        let mut bones: Vec<(usize, Vec<f32>)> = Vec::new();
        for ((&(bone, _), wanted), found) in
            self.wanted.formulas.iter().zip(&self.wanted.directions).zip(&self.directions)
        {
            let chords = wanted.iter().zip(found).map(|(wanted, found)| (wanted - found).norm());
            match bones.last_mut().filter(|(last, _)| *last == bone) {
                Some((_, longest)) => {
                    longest.iter_mut().zip(chords).for_each(|(longest, chord)| *longest = longest.max(chord))
                }
                None => bones.push((bone, chords.collect())),
            }
        }
        bones.iter_mut().flat_map(|(_, chords)| chords).for_each(|chord| *chord = 2.0 * (*chord / 2.0).min(1.0).asin());
        bones
    }

    /// The angle from the take of every bone in every frame, in radians.
    pub fn deviation(&self) -> Tally {
        let mut tally = Tally::default();
        for (bone, angles) in self.angles() {
            angles.into_iter().enumerate().for_each(|(frame, angle)| tally.add(angle, 2 * frame, bone));
        }
        tally
    }

    /// The added jerk of the worst of some bones in each frame, in radians. A jolt that the take has one frame away is
    /// not added.
    pub fn added_jerk(&self, counts: &dyn Fn(usize) -> bool) -> Tally {
        let (mut tally, found): (Tally, Vec<Vec<f32>>) =
            (Tally::default(), self.directions.iter().map(|path| jerks(path)).collect());
        for frame in 1..found.first().map_or(0, |jerks| jerks.len() - 1) {
            let added =
                self.wanted.formulas.iter().zip(&self.wanted.jerks).zip(&found).map(|(((bone, _), had), found)| {
                    (found[frame] - had[frame - 1].max(had[frame]).max(had[frame + 1]), *bone)
                });
            if let Some((added, bone)) = best_by(added.filter(|&(_, bone)| counts(bone)), |&(added, _)| added) {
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

/// An axis of a bone's anatomical frame.
fn axis(bone: usize, axis: Vec3) -> BoneDirection {
    vec![(bone, axis, 0.0)]
}

/// The directions in which the bones of both bodies point.
///
/// Where joints give a direction they are used, so that a wrong anatomical frame shows too.
fn pairs(source: &BoneMap, target: &BoneMap, has_feet: bool) -> Vec<Pair> {
    let joint = |bone: usize, weight: f32| (bone, Vec3::zeros(), weight);
    let across = |kind: LimbKind| {
        [source, target]
            .map(|bone_map| bone_map.limbs_of(kind).map(|limb| joint(limb.upper, limb.side.sign())).collect())
    };
    let upwards = |bone_map: &BoneMap| {
        bone_map
            .limbs
            .iter()
            .map(|limb| joint(limb.upper, if limb.kind == LimbKind::Arm { 1.0 } else { -1.0 }))
            .collect()
    };
    let mut pairs = vec![
        (target.hips, across(LimbKind::Leg)),
        (target.chest(), [source, target].map(upwards)),
        (target.chest(), across(LimbKind::Arm)),
    ];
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

/// The directions that show how the bones of two humanoids are rolled, and those of their toes.
fn details(source: &BoneMap, rig: &MeasuredRig, has_feet: bool) -> Vec<Pair> {
    let target = &rig.bone_map;
    let mut bones = vec![(Some((source.hips, target.hips)), FORWARD), (source.head.zip(target.head), UP)];
    for (from, to) in source.limbs.iter().zip(&target.limbs) {
        // Twist joints take a long bone's roll from it, and a forearm without a hand rolls for the hand.
        let long_bones = [Some((from.upper, to.upper)), from.lower.zip(to.lower).filter(|_| to.end.is_some())];
        bones.extend(long_bones.map(|pair| (pair.filter(|(_, bone)| !rig.twisted.contains(bone)), to.hinge())));
        if has_feet || to.kind == LimbKind::Arm {
            let toes = to.toes.map(|toes| (from.toes.unwrap_or(from.last()), toes));
            bones.extend([(from.end.zip(to.end), UP), (toes, FORWARD), (toes, UP)]);
        }
    }
    let pair = |(bones, along): (Option<(usize, usize)>, Vec3)| {
        bones.map(|(from, to)| (to, [from, to].map(|bone| axis(bone, along))))
    };
    bones.into_iter().filter_map(pair).collect()
}
