//! A body plan: a trunk, and limbs that hang from it.

use fearless_simd::Simd;

use super::role::{Digit, LimbKind, Role, Segment, Side};
use crate::data::poses::WorldClip;
use crate::math::lanes::{Poses, Vectors, kernel};
use crate::math::rotation::{aligning, heading, unwrapped};
use crate::math::signal::{mean, smoothed};
use crate::math::two_bone::TwoBoneChain;
use crate::math::{LEFT, Quat, Rigid, UP, Vec3, centroid};

/// Which joint plays which part of a body. The indices are a skeleton's joints, or, in a [`Rig`](super::Rig), its
/// bones.
#[derive(Debug, Clone, PartialEq)]
pub struct BoneMap {
    pub hips: usize,
    /// The joints above the hips, up to the chest.
    pub spine: Vec<usize>,
    pub neck: Vec<usize>,
    pub head: Option<usize>,
    pub limbs: Vec<Limb>,
    /// A creature's chains: one for each limb, all of which are legs, and then its tails and the like. A humanoid has
    /// none.
    pub chains: Vec<Chain>,
}

/// A leg or an arm. Only its first bone is certain to exist.
#[derive(Debug, Clone, PartialEq)]
pub struct Limb {
    pub kind: LimbKind,
    pub side: Side,
    pub clavicle: Option<usize>,
    pub upper: usize,
    pub lower: Option<usize>,
    /// The foot or the hand.
    pub end: Option<usize>,
    pub toes: Option<usize>,
    pub fingers: Vec<Finger>,
    /// Where the ankle or the wrist is, in the space of [`Limb::last`]: zero if the limb has an `end`. For a creature
    /// it is the sole.
    pub tip: Vec3,
}

/// A finger of one to three bones, listed from the hand outwards.
#[derive(Debug, Clone, PartialEq)]
pub struct Finger {
    pub digit: Digit,
    pub bones: Vec<usize>,
}

/// A leg, a tail, or any other run of bones that hangs from a creature's trunk.
#[derive(Debug, Clone, PartialEq)]
pub struct Chain {
    pub name: String,
    pub bones: Vec<usize>,
}

/// A part of a body that can rest on something.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Part {
    /// The foot or the hand of the limb with this index.
    End(usize),
    /// The knee or the elbow of the limb with this index.
    Middle(usize),
    Seat,
    /// The upper trunk, on any side.
    Back,
    Head,
}

impl Limb {
    /// The foot or hand, or the bone that stands in for it.
    pub fn last(&self) -> usize {
        self.end.or(self.lower).unwrap_or(self.upper)
    }

    /// Where the ankle or the wrist is.
    pub fn tip_in(&self, pose: &[Rigid]) -> Vec3 {
        pose[self.last()].point(self.tip)
    }

    /// The socket, the knee or elbow, and the tip. A limb that cannot bend has its middle half way.
    pub fn points_in(&self, pose: &[Rigid]) -> [Vec3; 3] {
        let socket = pose[self.upper].translation;
        let tip = self.tip_in(pose);
        [socket, self.lower.map_or((socket + tip) / 2.0, |lower| pose[lower].translation), tip]
    }

    /// As [`points_in`](Self::points_in), in each pose of a block.
    pub(crate) fn points_in_block<S: Simd>(&self, simd: S, poses: &Poses) -> [Vectors<S>; 3] {
        kernel!(simd, {
            let socket = poses.translation(simd, self.upper);
            let tip = poses.bone(simd, self.last()).point(self.tip);
            [
                socket,
                if let Some(lower) = self.lower { poses.translation(simd, lower) } else { (socket + tip) * 0.5 },
                tip,
            ]
        })
    }

    /// The limb as two-bone IK sees it. One that cannot bend is all upper bone.
    pub fn chain_in(&self, pose: &[Rigid]) -> TwoBoneChain {
        let Rigid { translation: socket, rotation } = pose[self.upper];
        let tip = self.tip_in(pose);
        let middle = self.lower.map_or(tip, |lower| pose[lower].translation);
        TwoBoneChain { upper: middle - socket, lower: tip - middle, hinge: rotation * self.hinge() }
    }

    pub fn length_in(&self, pose: &[Rigid]) -> f32 {
        let [socket, middle, tip] = self.points_in(pose);
        (middle - socket).norm() + (tip - middle).norm()
    }

    /// The direction of the limb's long bones in their anatomical frames: as in a T-pose.
    pub fn along(&self) -> Vec3 {
        self.kind.along(self.side)
    }

    /// The axis that the knee or elbow flexes about, in the anatomical frame of the upper bone.
    pub fn hinge(&self) -> Vec3 {
        self.kind.hinge(self.side)
    }

    /// The limb's bones from the trunk outwards, without the fingers.
    pub fn segments(&self) -> impl Iterator<Item = (Segment, usize)> + use<> {
        use Segment::*;
        let all = [
            (Clavicle, self.clavicle),
            (Upper, Some(self.upper)),
            (Lower, self.lower),
            (End, self.end),
            (Toes, self.toes),
        ];
        all.into_iter().filter_map(|(segment, index)| Some((segment, index?)))
    }

    /// The last bone, with its toes or fingers.
    pub fn extremity(&self) -> impl Iterator<Item = usize> + '_ {
        [self.last()]
            .into_iter()
            .chain(self.toes)
            .chain(self.fingers.iter().flat_map(|finger| finger.bones.iter().copied()))
    }

    pub fn role(&self, segment: Segment) -> Role {
        Role::Limb(self.kind, self.side, segment)
    }
}

impl BoneMap {
    /// The bone that carries the arms.
    pub fn chest(&self) -> usize {
        self.spine.last().copied().unwrap_or(self.hips)
    }

    /// The hips, the spine, the neck and the head, in that order.
    pub fn trunk(&self) -> impl Iterator<Item = usize> + '_ {
        [self.hips].into_iter().chain(self.spine.iter().chain(&self.neck).copied()).chain(self.head)
    }

    pub fn limbs_of(&self, kind: LimbKind) -> impl Iterator<Item = &Limb> + Clone {
        self.limbs.iter().filter(move |limb| limb.kind == kind)
    }

    pub fn parts(&self) -> impl Iterator<Item = Part> + use<> {
        let limbs = 0..self.limbs.len();
        // A creature's girth is unknown, so only its feet can be seen to rest.
        let count = if self.is_creature() { limbs.len() } else { usize::MAX };
        limbs
            .clone()
            .map(Part::End)
            .chain(limbs.map(Part::Middle))
            .chain([Part::Seat, Part::Back, Part::Head])
            .take(count)
    }

    pub fn is_foot(&self, part: Part) -> bool {
        matches!(part, Part::End(limb) if self.limbs[limb].kind == LimbKind::Leg)
    }

    /// A part in words, such as `left foot`.
    pub fn describe(&self, part: Part) -> String {
        let of_limb = |limb: usize, [leg, arm]: [&str; 2]| {
            format!(
                "{} {}",
                self.limbs[limb].side.name(),
                if self.limbs[limb].kind == LimbKind::Leg { leg } else { arm }
            )
        };
        match part {
            Part::End(limb) if self.is_creature() => format!("{} foot", self.chains[limb].name),
            Part::End(limb) => of_limb(limb, ["foot", "hand"]),
            Part::Middle(limb) => of_limb(limb, ["knee", "elbow"]),
            Part::Seat => "seat".to_owned(),
            Part::Back => "back".to_owned(),
            Part::Head => "head".to_owned(),
        }
    }

    /// The point between the sockets of the legs or of the arms.
    pub fn between_sockets(&self, kind: LimbKind, pose: &[Rigid]) -> Vec3 {
        centroid(self.limbs_of(kind).map(|limb| pose[limb.upper].translation))
    }

    /// As [`between_sockets`](Self::between_sockets), in each pose of a block.
    #[inline(always)]
    pub(crate) fn between_sockets_in_block<S: Simd>(&self, simd: S, kind: LimbKind, poses: &Poses) -> Vectors<S> {
        let mut sum = Vectors::zero(simd);
        for limb in self.limbs_of(kind) {
            sum = sum + poses.translation(simd, limb.upper);
        }
        sum * (self.limbs_of(kind).count().max(1) as f32).recip()
    }

    /// The vector from the right socket to the left one.
    pub(crate) fn across_sockets(&self, kind: LimbKind, pose: &[Rigid]) -> Vec3 {
        self.limbs_of(kind).map(|limb| pose[limb.upper].translation * limb.side.sign()).sum()
    }

    /// The body's left, from its hips and its shoulders together: they swing against each other in a stride.
    pub fn across(&self, pose: &[Rigid]) -> Vec3 {
        if self.is_creature() {
            return self.facing(pose) * LEFT;
        }
        self.across_sockets(LimbKind::Leg, pose) + self.across_sockets(LimbKind::Arm, pose)
    }

    /// The way that the body faces in each frame, counting whole turns, and averaged over some seconds each way.
    pub fn facings(&self, poses: &WorldClip, seconds: f32) -> Vec<f32> {
        let mut facings: Vec<f32> = poses.iter().map(|pose| heading(self.across(pose).cross(&UP))).collect();
        (1..facings.len()).for_each(|frame| facings[frame] = unwrapped(facings[frame], facings[frame - 1]));
        smoothed(&facings, poses.frames_in(seconds))
    }

    /// The vector from between the hip sockets to between the shoulders. For a creature it is the leg axis.
    pub(crate) fn trunk_axis(&self, pose: &[Rigid]) -> Vec3 {
        if self.is_creature() {
            return self.leg_axis(pose);
        }
        self.between_sockets(LimbKind::Arm, pose) - self.between_sockets(LimbKind::Leg, pose)
    }

    /// The body's axes at the sockets of the legs or of the arms: up along the trunk, and left through those sockets.
    pub(crate) fn axes_at(&self, kind: LimbKind, pose: &[Rigid]) -> Quat {
        aligning((UP, LEFT), (self.trunk_axis(pose), self.across_sockets(kind, pose)))
    }

    /// The vector from between the ankles to between the hip sockets.
    pub(crate) fn leg_axis(&self, pose: &[Rigid]) -> Vec3 {
        centroid(self.limbs_of(LimbKind::Leg).map(|leg| pose[leg.upper].translation - leg.tip_in(pose)))
    }

    /// The mean length of the legs, from socket to ankle.
    pub fn leg_length(&self, pose: &[Rigid]) -> f32 {
        mean(self.limbs_of(LimbKind::Leg).map(|leg| leg.length_in(pose)))
    }

    /// Every index that has a role. A long spine or neck has more bones than there are roles, and a creature has none.
    pub fn roles(&self) -> Vec<(Role, usize)> {
        if self.is_creature() {
            return Vec::new();
        }
        let named = self.spine.len().min(3);
        let spine = (0..named)
            .map(|level| (Role::Spine(level), self.spine[level * (self.spine.len() - 1) / (named - 1).max(1)]));
        let mut roles: Vec<_> = [(Role::Hips, self.hips)].into_iter().chain(spine).collect();
        roles.extend(self.neck.first().map(|&neck| (Role::Neck, neck)));
        roles.extend(self.head.map(|head| (Role::Head, head)));
        for limb in &self.limbs {
            roles.extend(limb.segments().map(|(segment, index)| (limb.role(segment), index)));
            for finger in &limb.fingers {
                let bones = finger.bones.iter().enumerate();
                roles.extend(bones.map(|(bone, &index)| (Role::Finger(limb.side, finger.digit, bone), index)));
            }
        }
        roles.sort();
        roles
    }

    /// This bone map with each index replaced by its `new` one.
    pub(super) fn renumbered(&self, new: impl Fn(usize) -> usize + Copy) -> Self {
        let all = |indices: &[usize]| indices.iter().map(|&index| new(index)).collect();
        let limb = |limb: &Limb| Limb {
            clavicle: limb.clavicle.map(new),
            upper: new(limb.upper),
            lower: limb.lower.map(new),
            end: limb.end.map(new),
            toes: limb.toes.map(new),
            fingers: limb
                .fingers
                .iter()
                .map(|finger| Finger { digit: finger.digit, bones: all(&finger.bones) })
                .collect(),
            ..*limb
        };
        Self {
            hips: new(self.hips),
            spine: all(&self.spine),
            neck: all(&self.neck),
            head: self.head.map(new),
            limbs: self.limbs.iter().map(limb).collect(),
            chains: self
                .chains
                .iter()
                .map(|chain| Chain { name: chain.name.clone(), bones: all(&chain.bones) })
                .collect(),
        }
    }
}
