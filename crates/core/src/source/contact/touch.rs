//! Finds where the hands rest on the performer's own body, and where they meet.

use fearless_simd::prelude::*;

use crate::anatomy::{BoneMap, Limb, LimbKind, standard};
use crate::data::poses::velocities;
use crate::math::lanes::{self, Floats, LANES, Packed, Poses, Vectors, append, read, vectorised};
use crate::math::signal::{runs, smoothed, smoothstep};
use crate::math::{Rigid, UP, Vec3, best_by, unit};
use crate::source::motion::SourceMotion;

/// A hand touches the body fully at the first gap and not at all at the second, in metres.
const BODY_GAP: (f32, f32) = (0.025, 0.08);
/// Two hands touch fully when the middles of their palms are at the first distance, and not at all at the second, in
/// metres.
pub(super) const HANDS_GAP: (f32, f32) = (0.09, 0.19);
/// A hand that passes the body faster than this is not resting on it, in m/s.
const PASSING: (f32, f32) = (0.25, 0.6);
/// An arm that hangs with its elbow bent less than this only brushes the thigh, in radians.
pub(super) const HANGING: (f32, f32) = (0.55, 0.9);
/// Two hands take about this long to meet, in seconds.
const APPROACH: f32 = 0.2;
/// Touches fade in and out over about this long, in seconds.
pub(super) const FADE: f32 = 0.15;

/// A stretch of time in which a hand is on or near one region of the body.
#[derive(Debug, Clone, PartialEq)]
pub struct Touch {
    /// The limb whose hand it is.
    pub limb: usize,
    pub region: Region,
    pub first_frame: usize,
    /// Where the palm is in each frame.
    pub places: Vec<Place>,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Region {
    Trunk,
    Head,
    /// The thigh of the limb with this index.
    Thigh(usize),
    Hand(usize),
    /// The hand of the limb with this index, across something that both hold.
    Across(usize),
}

/// Where a palm is on a region, in terms that any body shares.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Place {
    /// How far along the region's axis the palm is, from 0 to 1.
    pub along: f32,
    /// The offset from the axis to the palm, in the world.
    pub outwards: Vec3,
    /// The gap between the hand's skin and the region's, in metres.
    pub gap: f32,
    /// How surely this is a touch, from 0 to 1.
    pub weight: f32,
}

impl Touch {
    pub fn frames(&self) -> std::ops::Range<usize> {
        self.first_frame..self.first_frame + self.places.len()
    }
}

pub(super) fn find(source: &SourceMotion) -> Vec<Touch> {
    let bone_map = &source.rig.bone_map;
    let poses = &source.poses;
    let of_kind = |kind| (0..bone_map.limbs.len()).filter(move |&limb| bone_map.limbs[limb].kind == kind);
    let mut touches = Vec::new();
    for limb in of_kind(LimbKind::Arm) {
        let palms: Vec<Vec3> = poses.iter().map(|pose| palm(&bone_map.limbs[limb], pose)).collect();
        let mut regions = vec![Region::Trunk];
        regions
            .extend(bone_map.head.map(|_| Region::Head).into_iter().chain(of_kind(LimbKind::Leg).map(Region::Thigh)));
        let mut tracks: Vec<(Region, Vec<Place>)> =
            regions.into_iter().filter_map(|region| Some((region, on_body(source, limb, &palms, region)?))).collect();
        // A hand rests on one region at a time.
        for frame in 0..poses.frames() {
            let nearest = best_by(0..tracks.len(), |&track| -tracks[track].1[frame].gap);
            tracks
                .iter_mut()
                .enumerate()
                .filter(|(track, _)| Some(*track) != nearest)
                .for_each(|(_, (_, places))| places[frame].weight = 0.0);
        }
        for (_, places) in &mut tracks {
            let faded = smoothed(&places.iter().map(|place| place.weight).collect::<Vec<_>>(), poses.frames_in(FADE));
            places.iter_mut().zip(faded).for_each(|(place, weight)| place.weight = weight);
        }
        tracks.extend(
            of_kind(LimbKind::Arm)
                .filter(|&other| other > limb)
                .map(|other| (Region::Hand(other), on_hand(source, limb, other))),
        );
        for (region, places) in tracks {
            let near = runs(places.iter().map(|place| place.weight > 0.01)).into_iter();
            let touching = near.filter(|run| places[run.clone()].iter().any(|place| place.weight > 0.5));
            touches.extend(touching.map(|run| Touch {
                limb,
                region,
                first_frame: run.start,
                places: places[run].to_vec(),
            }));
        }
    }
    touches
}

pub(super) fn palm(arm: &Limb, pose: &[Rigid]) -> Vec3 {
    pose[arm.last()].point(arm.tip + arm.along() * standard::PALM_LENGTH)
}

fn on_hand(source: &SourceMotion, limb: usize, other: usize) -> Vec<Place> {
    let limbs = &source.rig.bone_map.limbs;
    let offsets: Vec<Vec3> =
        source.poses.iter().map(|pose| palm(&limbs[limb], pose) - palm(&limbs[other], pose)).collect();
    // Captured hands sink into each other, and even through. The way they came shows which side each belongs on.
    let sides = smoothed(&offsets, source.poses.frames_in(APPROACH));
    let place = |(&offset, side): (&Vec3, Vec3)| {
        let distance = offset.norm();
        let weight = smoothstep(HANDS_GAP.1, HANDS_GAP.0, offset.norm());
        let outwards = unit(offset.lerp(&side, weight)) * distance.max(2.0 * standard::PALM_RADIUS);
        Place { along: 0.0, outwards, gap: (distance - HANDS_GAP.0).max(0.0), weight }
    };
    offsets.iter().zip(sides).map(place).collect()
}

/// The palm's place on a region in each frame; none if it never comes near.
fn on_body(source: &SourceMotion, limb: usize, palms: &[Vec3], region: Region) -> Option<Vec<Place>> {
    let bone_map = &source.rig.bone_map;
    let poses = &source.poses;
    let bone = match region {
        Region::Head => bone_map.head?,
        Region::Thigh(leg) => bone_map.limbs[leg].upper,
        _ => bone_map.hips,
    };
    let mut places = Vec::with_capacity(palms.len());
    let mut in_bone = Vec::with_capacity(palms.len());
    vectorised!(simd => for (block, first) in poses.blocks().zip((0..).step_by(LANES)) {
        let hand = read(simd, palms, first);
        let carrier = block.bone(simd, bone);
        let [start, end] = match region {
            Region::Head => [carrier.point(UP * standard::HEAD_CENTRE); 2],
            Region::Thigh(leg) => [carrier.translation, bone_map.limbs[leg].points_in_block(simd, &block)[1]],
            _ => trunk(simd, bone_map, &block),
        };
        let axis = end - start;
        let along = ((hand - start).dot(axis) / axis.dot(axis).max(1e-20)).max(0.0).min(1.0);
        let outwards = hand - axis.mul_add(along, start);
        let radius = match region {
            Region::Head => Floats::splat(simd, standard::HEAD_RADIUS),
            Region::Thigh(_) => along * (standard::KNEE_RADIUS - standard::THIGH_RADIUS) + standard::THIGH_RADIUS,
            _ => {
                let [width, depth] = standard::TRUNK_RADII;
                let nearer = carrier.rotation.or_else(along.simd_lt(0.5), block.rotation(simd, bone_map.chest()));
                let Vectors { x, y, z } = nearer.inverse().turn(outwards.unit());
                Vectors::new(x / width, y / (0.5 * depth), z / depth).norm().max(1.0).recip()
            }
        };
        let gap = outwards.norm() - radius - standard::PALM_RADIUS;
        let mut weight = lanes::smoothstep(BODY_GAP.1, BODY_GAP.0, gap);
        if weight.simd_gt(0.0).any_true() {
            let is_at_knee = along.simd_gt(if matches!(region, Region::Thigh(_)) { 0.65 } else { 1.0 });
            weight = is_at_knee.select(weight, weight * raised(simd, bone_map, &bone_map.limbs[limb], &block));
        }
        let outwards = Vec3::unpack(outwards);
        for (lane, &outwards) in outwards[..block.frames].iter().enumerate() {
            places.push(Place { along: along[lane], outwards, gap: gap[lane], weight: weight[lane] });
        }
        append(&mut in_bone, carrier.back(hand), palms.len());
    });
    places.iter().find(|place| place.gap < BODY_GAP.1)?;
    for (place, velocity) in places.iter_mut().zip(velocities(&in_bone, poses.rate)) {
        place.weight *= smoothstep(PASSING.1, PASSING.0, velocity.norm());
    }
    Some(places)
}

/// The lower and the upper end of the trunk's axis.
#[inline(always)]
fn trunk<S: Simd>(simd: S, bone_map: &BoneMap, poses: &Poses) -> [Vectors<S>; 2] {
    [
        bone_map.between_sockets_in_block(simd, LimbKind::Leg, poses),
        bone_map.between_sockets_in_block(simd, LimbKind::Arm, poses),
    ]
}

/// How surely an arm is bent or raised and does not just hang, from 0 to 1.
#[inline(always)]
fn raised<S: Simd>(simd: S, bone_map: &BoneMap, arm: &Limb, poses: &Poses) -> Floats<S> {
    let [shoulder, elbow, wrist] = arm.points_in_block(simd, poses);
    let [hips, shoulders] = trunk(simd, bone_map, poses);
    let bend = (elbow - shoulder).angle_to(wrist - elbow).max((wrist - shoulder).angle_to(hips - shoulders));
    lanes::smoothstep(HANGING.0, HANGING.1, bend)
}
