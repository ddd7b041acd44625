//! Poses as SMPL, SMPL-H or SMPL-X parameters, on the standard skeleton. The body model itself is not needed.

use nalgebra::Rotation3;
use retarget_core::anatomy::{Digit, LimbKind, Role, Segment, Side, template};
use retarget_core::data::clip::{LocalClip, RawTake, Track};
use retarget_core::data::gaps::Sample;
use retarget_core::error::{Error, Result};
use retarget_core::math::rotation::{about, log, normalized, signed_like};
use retarget_core::math::signal::{mean, percentile};
use retarget_core::math::{FORWARD, Mat3, Quat, Vec3};

use super::{Group, Numbers};
use crate::gaps;

/// The joints that all three models begin with, and those of a hand.
const BODY: usize = 22;
const HAND: usize = 15;
/// The translations are those of a body of about this size beside the standard one.
const SIZE: f32 = 0.95;
/// No finger's middle joint bends back by more than this, in radians. If they seem to, the hands are relative to a
/// relaxed one, each of whose joints is curled by about the second angle.
const STRAIGHTEST: f32 = 0.15;
const RELAXED: f32 = 0.45;
/// The spine and the toes turn by less than this on average, in radians.
const SLIGHT: f32 = 0.6;

const POSES: &[&str] = &["pose_world", "poses", "smpl_poses", "pose", "fullpose", "full_pose", "bodyPose", "thetas"];
const ROOTS: &[&str] = &["root_orient", "global_orient", "root_pose"];
const BODIES: &[&str] = &["pose_body", "body_pose"];
const HANDS: [&[&str]; 2] =
    [&["left_hand_pose", "leftHandPose", "lhand_pose"], &["right_hand_pose", "rightHandPose", "rhand_pose"]];
const TRANSLATIONS: &[&str] =
    &["trans_world", "trans", "transl", "smpl_trans", "bodyTranslation", "translation", "root_trans"];

/// The rotation of each joint on its parent, through time.
type Joints = Vec<Vec<Quat>>;

/// A motion as body parameters.
pub struct Parameters {
    /// The body's joints, and then perhaps those of both hands.
    joints: Joints,
    /// One for each frame, in metres, or none.
    translations: Vec<Vec3>,
}

impl Parameters {
    /// From the axis-angle `rotations` of 22, 24, 52 or 55 `joints`, frame after frame.
    pub fn new(joints: usize, rotations: &[[f32; 3]], translations: &[[f32; 3]]) -> Result<Self> {
        let frames = rotations.len() / joints.max(1);
        let numbers = Numbers { shape: &[frames, joints, 3], values: rotations.as_flattened() };
        let whole = (frames * joints == rotations.len()).then(|| whole(numbers)).flatten();
        let joints = whole.ok_or_else(|| {
            Error::invalid(format!("{} rotations of {joints} joints are no SMPL poses", rotations.len()))
                .with_help("give 22, 24, 52 or 55 joints in each frame")
        })?;
        Self::with_translations(joints, translations.as_flattened(), 1.0)
    }

    /// None if the group has no such arrays.
    pub(super) fn of(group: &Group) -> Option<Result<Self>> {
        let parts = || {
            let root = group.numbers(ROOTS).find_map(|root| split(root, &[1]))?;
            let body = group.numbers(BODIES).find_map(|body| split(body, &[BODY - 1, BODY + 1]))?;
            Some(root.into_iter().chain(body).take(BODY).collect())
        };
        let mut joints: Joints = group.numbers(POSES).find_map(whole).or_else(parts)?;
        // Hands of a few principal components cannot be read without the model.
        let [left, right] = HANDS.map(|keys| group.numbers(keys).find_map(|hand| split(hand, &[HAND])));
        let both = group.numbers(&["pose_hand"]).find_map(|hands| split(hands, &[2 * HAND]));
        if joints.len() == BODY {
            joints.extend(both.or(left.zip(right).map(|(left, right)| [left, right].concat())).into_iter().flatten());
        }
        let scaling = group.numbers(&["smpl_scaling"]).find_map(|own| own.values.first().copied()).unwrap_or(1.0);
        let translations = group.numbers(TRANSLATIONS).next().map_or(&[][..], |own| own.values);
        Some(Self::with_translations(joints, translations, scaling))
    }

    /// An array without a name, if its numbers are such as a body's rotations have.
    pub(super) fn of_bare(numbers: Numbers) -> Option<Self> {
        let joints = whole(numbers)?;
        let is_slight = |joint: usize| {
            mean(joints[joint].iter().map(|turn| turn.angle()).filter(|angle| angle.is_finite())) < SLIGHT
        };
        [3, 6, 9, 10, 11].into_iter().all(is_slight).then_some(Self { joints, translations: Vec::new() })
    }

    fn with_translations(joints: Joints, translations: &[f32], scaling: f32) -> Result<Self> {
        let frames = joints[0].len();
        if joints.iter().any(|joint| joint.len() != frames) || ![0, 3, 3 * frames].contains(&translations.len()) {
            let error = Error::malformed("the poses, the hands and the translations differ in their number of frames");
            return Err(error.with_help("give one of each for each frame"));
        }
        let place = |place: &[f32; 3]| Some(Vec3::from(*place) / scaling).filter(|place| place.sum().is_finite());
        let translations = translations.as_chunks().0.iter().map(|own| place(own).unwrap_or(Vec3::repeat(f32::NAN)));
        Ok(Self { joints, translations: translations.collect() })
    }

    /// The take, whose gaps are still NaN.
    pub(crate) fn into_take(mut self, rate: f64) -> Result<RawTake> {
        self.relax_hands();
        let frames = self.joints[0].len();
        let mut joints: Vec<(Role, Vec<Quat>)> = roles().zip(self.joints).collect();
        let order = Role::all();
        joints.sort_by_key(|(role, _)| order.iter().position(|other| other == role));
        let roles: Vec<Role> = joints.iter().map(|(role, _)| *role).collect();
        let track = |(role, mut rotations): (Role, Vec<Quat>)| {
            let mut last = Quat::identity();
            for turn in rotations.iter_mut().filter(|turn| !turn.is_lost()) {
                last = signed_like(*turn, last);
                *turn = last;
            }
            if rotations.iter().all(|turn| *turn == last) {
                rotations.truncate(1);
            }
            Track { translations: vec![template::offset(role) * SIZE], rotations }
        };
        let mut raw =
            template::take(&roles, LocalClip { rate, frames, tracks: joints.into_iter().map(track).collect() }, SIZE)?;
        if !self.translations.is_empty() {
            raw.clip.tracks[0].translations = self.translations;
        }
        Ok(raw)
    }

    /// Hands may be relative to a mean pose, and the file does not say. But fingers do not bend backwards.
    fn relax_hands(&mut self) {
        let curling = |side: Side| -FORWARD * side.sign();
        let fingers = || {
            roles().enumerate().take(self.joints.len()).filter_map(|(joint, role)| match role {
                Role::Finger(side, digit, bone) if digit != Digit::Thumb => Some((joint, curling(side), bone)),
                _ => None,
            })
        };
        let middle = fingers().filter(|&(.., bone)| bone == 1);
        let curls =
            middle.flat_map(|(joint, axis, _)| self.joints[joint].iter().map(move |turn| log(*turn).dot(&axis)));
        if percentile(curls.filter(|curl| curl.is_finite()), 0.1).is_some_and(|curl| curl < -STRAIGHTEST) {
            for (joint, axis, _) in fingers().collect::<Vec<_>>() {
                self.joints[joint].iter_mut().for_each(|turn| *turn *= about(axis, RELAXED));
            }
        }
    }
}

/// The role of each joint, in the models' order.
fn roles() -> impl Iterator<Item = Role> {
    let pair = |kind: LimbKind, segment: Segment| Side::BOTH.map(|side| Role::Limb(kind, side, segment)).to_vec();
    let (leg, arm) = (LimbKind::Leg, LimbKind::Arm);
    let body = [
        vec![Role::Hips],
        pair(leg, Segment::Upper),
        vec![Role::Spine(0)],
        pair(leg, Segment::Lower),
        vec![Role::Spine(1)],
        pair(leg, Segment::End),
        vec![Role::Spine(2)],
        pair(leg, Segment::Toes),
        vec![Role::Neck],
        pair(arm, Segment::Clavicle),
        vec![Role::Head],
        pair(arm, Segment::Upper),
        pair(arm, Segment::Lower),
        pair(arm, Segment::End),
    ];
    let digits = [Digit::Index, Digit::Middle, Digit::Little, Digit::Ring, Digit::Thumb];
    let hand =
        move |side| digits.into_iter().flat_map(move |digit| [0, 1, 2].map(|bone| Role::Finger(side, digit, bone)));
    body.into_iter().flatten().chain(Side::BOTH.into_iter().flat_map(hand))
}

/// The body and any hands of a whole pose. SMPL's own hands are single joints, and SMPL-X has a face before them.
fn whole(numbers: Numbers) -> Option<Joints> {
    let mut joints = split(numbers, &[BODY, BODY + 2, BODY + 2 * HAND, BODY + 3 + 2 * HAND])?;
    let hands = if joints.len() > BODY + 2 { 2 * HAND } else { 0 };
    joints.drain(BODY..joints.len() - hands);
    Some(joints)
}

/// The rotations of one of these `counts` of joints, from axis-angles or matrices, with a frame in each row.
fn split(numbers: Numbers, counts: &[usize]) -> Option<Joints> {
    let Numbers { shape, values } = numbers.unbatched();
    let is_count = |joints: &usize| counts.contains(joints);
    let (joints, width) = match *shape {
        [_, joints, 3, 3] | [_, joints, 9] if is_count(&joints) => (joints, 9),
        [_, 3, 3] if is_count(&1) => (1, 9),
        [_, joints, 3] if is_count(&joints) => (joints, 3),
        [_, row] | [row] if row % 3 == 0 && is_count(&(row / 3)) => (row / 3, 3),
        [joints, 3] if is_count(&joints) => (joints, 3),
        [joints, 3, 3] if is_count(&joints) => (joints, 9),
        _ => return None,
    };
    let rotation = |numbers: &[f32]| match numbers {
        _ if !numbers.iter().map(|number| number * number).sum::<f32>().is_finite() => gaps::lost_rotation(),
        &[x, y, z] => Quat::new(Vec3::new(x, y, z)),
        rows => from_rows(rows),
    };
    let joint = |joint: usize| values.chunks_exact(width).skip(joint).step_by(joints).map(rotation).collect();
    (!values.is_empty()).then(|| (0..joints).map(joint).collect())
}

/// The rotation of a matrix that is stored row by row.
pub(super) fn from_rows(rows: &[f32]) -> Quat {
    normalized(Quat::from_rotation_matrix(&Rotation3::from_matrix_unchecked(Mat3::from_row_slice(rows))).coords)
}
