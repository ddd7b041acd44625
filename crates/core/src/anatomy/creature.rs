//! A body that is no humanoid: named chains of joints, of which the legs end in feet.
//!
//! Nothing is known of a creature's joints, so the anatomical frame of each bone is the body's own axes in a standing
//! pose, and two creatures are in the same pose when each differs from its standing pose in the same way.

use std::collections::BTreeMap;

use super::bone_map::{BoneMap, Chain, Limb};
use super::names;
use super::role::{LimbKind, Side};
use crate::math::rotation::{about, angle_about, heading};
use crate::math::{FORWARD, LEFT, Quat, Rigid, UP, Vec3, angle_between, horizontal, reject, unit};

/// The name of the chain that starts at the hips.
pub const SPINE: &str = "spine";
/// The name of the chain that ends at the head.
pub const NECK: &str = "neck";
pub const TAIL: &str = "tail";

/// A joint that stands bent by more than this shows its hinge axis, in radians.
const BENT: f32 = 0.25;
/// A joint that stands bent by more than this shows which way it folds, in radians.
const HINT: f32 = 0.02;
/// A bone hangs if the sine of its slope is above this.
const HANGING: f32 = 0.7;
/// A leg's joint keeps at least this much bend, in radians, unless it stands straighter.
const LEAST_BEND: f32 = 0.05;
/// A leg's joint stays at least this far from folded flat, in radians, unless it stands more folded.
const LEAST_OPENING: f32 = 0.35;

/// A creature's chains by name, each from the trunk outwards. There is a spine, and at least one leg, of at least two joints.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct CreatureChains {
    pub legs: BTreeMap<String, Vec<usize>>,
    pub chains: BTreeMap<String, Vec<usize>>,
}

/// A joint within a leg, in the anatomical frame that the bones on both sides of it share while they stand.
#[derive(Debug, Clone, Copy)]
pub struct Hinge {
    pub bone: usize,
    /// The axis about which a positive turn bends the joint further.
    pub axis: Vec3,
    /// The least and the greatest turn from the standing pose, in radians.
    pub range: [f32; 2],
}

impl CreatureChains {
    /// The bone map of these chains. Its sides and soles are yet to be set by [`BoneMap::stand`].
    pub fn bone_map(&self) -> BoneMap {
        let chain = |name: &str| self.chains.get(name).map_or(&[][..], Vec::as_slice);
        let (hips, spine) = chain(SPINE).split_first().map_or((0, &[][..]), |(&hips, spine)| (hips, spine));
        let (head, neck) = chain(NECK).split_last().map_or((None, &[][..]), |(&head, neck)| (Some(head), neck));
        let limb = |joints: &Vec<usize>| Limb {
            kind: LimbKind::Leg,
            side: Side::Left,
            clavicle: None,
            upper: joints[0],
            lower: None,
            end: joints[1..].last().copied(),
            toes: None,
            fingers: Vec::new(),
            tip: Vec3::zeros(),
        };
        let others = self.chains.iter().filter(|(name, _)| ![SPINE, NECK].contains(&name.as_str()));
        let chains =
            self.legs.iter().chain(others).map(|(name, bones)| Chain { name: name.clone(), bones: bones.clone() });
        let limbs = self.legs.values().map(limb).collect();
        BoneMap { hips, spine: spine.to_vec(), neck: neck.to_vec(), head, limbs, chains: chains.collect() }
    }
}

impl BoneMap {
    pub fn is_creature(&self) -> bool {
        !self.chains.is_empty()
    }

    /// A limb's bones from the trunk outwards, without the fingers.
    pub(crate) fn bones_of(&self, limb: usize) -> Vec<usize> {
        let of_humanoid = || self.limbs[limb].segments().map(|(_, bone)| bone).collect();
        self.chains.get(limb).map_or_else(of_humanoid, |chain| chain.bones.clone())
    }

    /// The bones of a creature's chains that no [`Limb`] names.
    pub(crate) fn loose_bones(&self) -> impl Iterator<Item = usize> + '_ {
        let is_named = |bone: usize| self.limbs.iter().any(|limb| limb.upper == bone || limb.end == Some(bone));
        self.chains.iter().flat_map(|chain| chain.bones.iter().copied()).filter(move |&bone| !is_named(bone))
    }

    /// The turn from +Z to where a creature faces, in a pose with Y up: square to the legs that are named for their
    /// sides, or else along the trunk.
    pub fn facing(&self, pose: &[Rigid]) -> Quat {
        let signs = || self.chains[..self.limbs.len()].iter().map(|leg| names::side(&leg.name).map_or(0.0, Side::sign));
        let middle = self.between_sockets(LimbKind::Leg, pose);
        let size = self.leg_length(pose);
        let across: Vec3 =
            self.limbs.iter().zip(signs()).map(|(leg, sign)| (pose[leg.upper].translation - middle) * sign).sum();
        let along = pose[self.head.unwrap_or(self.chest())].translation - pose[self.hips].translation;
        let clues = [across.cross(&UP) * f32::from(signs().sum::<f32>() == 0.0), along];
        let forward = clues.into_iter().map(horizontal).find(|clue| clue.norm() > 0.02 * size);
        about(UP, heading(forward.unwrap_or(FORWARD)))
    }

    /// Gives each leg its side and its sole, from a standing pose and the points on the floor that bear the feet.
    pub fn stand(&mut self, pose: &[Rigid], facing: Quat, soles: &[Vec3]) {
        let middle = self.between_sockets(LimbKind::Leg, pose);
        for (leg, &sole) in self.limbs.iter_mut().zip(soles) {
            leg.side = if (sole - middle).dot(&(facing * LEFT)) < 0.0 { Side::Right } else { Side::Left };
            leg.tip = pose[leg.last()].inverse().point(sole);
        }
    }

    /// The joints between a leg's socket and its foot, given a rig's standing pose, which faces +Z.
    pub fn hinges(&self, leg: usize, rest: &[Rigid]) -> Vec<Hinge> {
        let bones = &self.chains[leg].bones;
        let is_foreleg = rest[bones[0]].translation.z > self.between_sockets(LimbKind::Leg, rest).z + 1e-3;
        let hinge = |(index, three): (usize, &[usize])| {
            let [above, here, below] = [0, 1, 2].map(|index| rest[three[index]].translation);
            let upper = unit(here - above);
            let lower = unit(below - here);
            // With no bend to go by, a leg that hangs zigzags as a mammal's does, and one that sprawls bends down.
            let zigzag = if is_foreleg == index.is_multiple_of(2) { -1.0 } else { 1.0 };
            let usual = unit(if upper.y.abs() > HANGING { reject(LEFT, upper) * zigzag } else { UP.cross(&upper) });
            let shown = upper.cross(&lower);
            let axis = match shown.dot(&usual) {
                _ if angle_between(upper, lower) > BENT => shown,
                agreement if agreement < -HINT => -usual,
                _ => usual,
            };
            let axis = axis.try_normalize(1e-9).unwrap_or(LEFT);
            let bend = angle_about(axis, upper, lower);
            let range = [(LEAST_BEND - bend).min(0.0), (std::f32::consts::PI - LEAST_OPENING - bend).max(0.0)];
            Hinge { bone: three[1], axis, range }
        };
        bones.windows(3).enumerate().map(hinge).collect()
    }
}
