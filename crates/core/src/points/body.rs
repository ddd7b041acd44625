//! The bones that are fitted, and where their joints are among the landmarks.

use super::clean::{Path, Paths};
use super::landmark::{Kind, Landmark};
use crate::anatomy::{LimbKind, Role, Segment, Side, template};
use crate::math::rotation::best_fit;
use crate::math::signal::{mean, percentile};
use crate::math::{Quat, Vec3, centroid};

/// The bones of the trunk, from the hips to the head, come first.
pub(super) const HIPS: usize = 0;
pub(super) const CHEST: usize = 3;
pub(super) const NECK: usize = 4;
pub(super) const HEAD: usize = 5;
pub(super) const BONES: usize = 20;

/// A trunk is as long and as broad as this share of its frames show at most, since it shortens as it bends.
const STRETCHED: f32 = 0.7;

/// The rotation of each bone in the world, from the T-pose.
pub(super) type Turns = [Quat; BONES];

/// A limb, by its first long bone. The other and the foot or hand follow that, and an arm's clavicle comes before.
#[derive(Clone, Copy)]
pub(super) struct Limb {
    pub kind: LimbKind,
    pub side: Side,
    pub upper: usize,
}

pub(super) const LEGS: [Limb; 2] = [
    Limb { kind: LimbKind::Leg, side: Side::Left, upper: 6 },
    Limb { kind: LimbKind::Leg, side: Side::Right, upper: 9 },
];
pub(super) const ARMS: [Limb; 2] = [
    Limb { kind: LimbKind::Arm, side: Side::Left, upper: 13 },
    Limb { kind: LimbKind::Arm, side: Side::Right, upper: 17 },
];
pub(super) const LIMBS: [Limb; 4] = [LEGS[0], LEGS[1], ARMS[0], ARMS[1]];

pub(super) fn roles() -> Vec<Role> {
    Role::all().into_iter().filter(|role| !matches!(role, Role::Finger(..) | Role::Limb(_, _, Segment::Toes))).collect()
}

pub(super) fn parents() -> Vec<Option<usize>> {
    let roles = roles();
    roles.iter().map(|role| roles.iter().position(|&other| Some(other) == role.above())).collect()
}

/// For each bone, the path of its joint if that is known.
pub(super) struct Centres(pub Vec<Option<Path>>);

impl Centres {
    /// A marker beside a joint is moved onto it by the `turns` of each frame. Without those it stays where it is.
    pub fn new(paths: &Paths, turns: Option<&[Turns]>) -> Self {
        let centre = |(role, parent): (Role, Option<usize>)| {
            let of_kind = |kind: Kind| paths.of.iter().filter(move |(own, _)| own.kind() == kind && own.bone() == role);
            let exact = of_kind(Kind::Centre).next().map(|(_, path)| path.clone());
            exact.or_else(|| in_pelvis(paths, role)).or_else(|| {
                let beside: Vec<(&Landmark, &Path)> = of_kind(Kind::Beside).collect();
                let parent = parent.filter(|_| !beside.is_empty())?;
                let place = |frame: usize| {
                    let offset =
                        |own: &Landmark| turns.map_or(Vec3::zeros(), |turns| turns[frame][parent] * own.offset());
                    centroid(beside.iter().map(|(own, path)| path.places[frame] - offset(own)))
                };
                Some(derived(paths.frames, place, &beside))
            })
        };
        Self(roles().into_iter().zip(parents()).map(centre).collect())
    }

    pub fn at(&self, bone: usize, frame: usize) -> Option<Vec3> {
        Some(self.0[bone].as_ref()?.places[frame])
    }

    /// Half way between the sockets of two limbs, and the line from the right one to the left.
    pub fn girdle(&self, [left, right]: [Limb; 2], frame: usize) -> Option<(Vec3, Vec3)> {
        let (left, right) = (self.at(left.upper, frame)?, self.at(right.upper, frame)?);
        Some(((left + right) / 2.0, left - right))
    }

    /// Each bone's place on its parent: the standard adult's, with the lengths that the joints show.
    pub fn offsets(&self, frames: usize) -> Vec<Vec3> {
        let mut offsets: Vec<Vec3> = roles().into_iter().map(template::offset).collect();
        for bone in LIMBS.iter().flat_map(|limb| [limb.upper + 1, limb.upper + 2]) {
            if let [Some(from), Some(to)] = &self.0[bone - 1..=bone] {
                offsets[bone] = offsets[bone].normalize() * from.distance(to).min(1.0);
            }
        }
        let usual =
            |length: &dyn Fn(usize) -> Option<f32>, share: f32| percentile((0..frames).filter_map(length), share);
        if let Some(width) = usual(&|frame| Some(self.girdle(LEGS, frame)?.1.norm()), 0.5) {
            LEGS.iter().for_each(|leg| offsets[leg.upper].x = leg.side.sign() * width / 2.0);
        }
        if let Some(width) = usual(&|frame| Some(self.girdle(ARMS, frame)?.1.norm()), STRETCHED) {
            let share = width / 2.0 / (offsets[ARMS[0].upper - 1].x + offsets[ARMS[0].upper].x);
            ARMS.iter().flat_map(|arm| [arm.upper - 1, arm.upper]).for_each(|bone| offsets[bone].x *= share);
        }
        let trunk = |frame: usize| Some((self.girdle(ARMS, frame)?.0 - self.girdle(LEGS, frame)?.0).norm());
        if let Some(height) = usual(&trunk, STRETCHED) {
            let stacked = [1, 2, CHEST, ARMS[0].upper - 1].map(|bone| offsets[bone].y).iter().sum::<f32>();
            let share = height / (stacked - offsets[LEGS[0].upper].y);
            let bones = (1..=NECK).chain(ARMS.map(|arm| arm.upper - 1)).chain(LEGS.map(|leg| leg.upper));
            bones.for_each(|bone| offsets[bone].y *= share);
        }
        offsets
    }
}

/// A hip joint by the markers on the pelvis, in proportion to the width between the two in front.
fn in_pelvis(paths: &Paths, role: Role) -> Option<Path> {
    let is_hip = matches!(role, Role::Limb(LimbKind::Leg, _, Segment::Upper));
    let markers = paths.of.iter().filter(|(own, _)| is_hip && own.kind() == Kind::Cue && own.bone() == Role::Hips);
    let markers: Vec<(&Landmark, &Path)> = markers.collect();
    let [(left, left_path), (right, right_path), _, ..] = markers[..] else { return None };
    let size = left_path.distance(right_path) / (left.offset() - right.offset()).norm();
    let front = (left.offset() + right.offset()) / 2.0;
    let socket = Vec3::x() * template::offset(role).x - front;
    let place = |frame: usize| {
        let middle = (left_path.places[frame] + right_path.places[frame]) / 2.0;
        let pairs = markers.iter().map(|(own, path)| (own.offset() - front, path.places[frame] - middle));
        middle + best_fit(pairs, None) * socket * size
    };
    Some(derived(paths.frames, place, &markers))
}

fn derived(frames: usize, place: impl Fn(usize) -> Vec3, from: &[(&Landmark, &Path)]) -> Path {
    let seen = |frame: usize| mean(from.iter().map(|(_, path)| path.seen[frame]));
    Path { places: (0..frames).map(place).collect(), seen: (0..frames).map(seen).collect() }
}
