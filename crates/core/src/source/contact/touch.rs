//! Finds where the hands rest on the performer's own body, and where they meet.

use crate::anatomy::{BoneMap, Limb, LimbKind, standard};
use crate::data::poses::velocities;
use crate::math::signal::{runs, smoothed, smoothstep};
use crate::math::{Rigid, UP, Vec3, angle_between, best_by, nearest_on_segment, unit};
use crate::source::motion::SourceMotion;

/// A hand touches the body fully at the first gap and not at all at the second, in metres.
const BODY_GAP: (f32, f32) = (0.025, 0.08);
/// Two hands touch fully when the middles of their palms are at the first distance, and not at all at the second, in
/// metres.
const HANDS_GAP: (f32, f32) = (0.09, 0.19);
/// A hand that passes the body faster than this is not resting on it, in m/s.
const PASSING: (f32, f32) = (0.25, 0.6);
/// An arm that hangs with its elbow bent less than this only brushes the thigh, in radians.
const HANGING: (f32, f32) = (0.55, 0.9);
/// Two hands take about this long to meet, in seconds.
const APPROACH: f32 = 0.2;
/// Touches fade in and out over about this long, in seconds.
const FADE: f32 = 0.15;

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

fn palm(arm: &Limb, pose: &[Rigid]) -> Vec3 {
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

/// A region's bone, and the ends of its axis.
#[inline]
fn axis(bone_map: &BoneMap, region: Region, pose: &[Rigid]) -> (usize, [Vec3; 2]) {
    match region {
        Region::Head => {
            let head = bone_map.head.unwrap_or(bone_map.chest());
            (head, [pose[head].point(UP * standard::HEAD_CENTRE); 2])
        }
        Region::Thigh(leg) => {
            let [socket, knee, _] = bone_map.limbs[leg].points_in(pose);
            (bone_map.limbs[leg].upper, [socket, knee])
        }
        _ => (bone_map.chest(), [LimbKind::Leg, LimbKind::Arm].map(|kind| bone_map.between_sockets(kind, pose))),
    }
}

/// The palm's place on a region in each frame; none if it never comes near, which a look at every few frames tells.
fn on_body(source: &SourceMotion, limb: usize, palms: &[Vec3], region: Region) -> Option<Vec<Place>> {
    let bone_map = &source.rig.bone_map;
    let poses = &source.poses;
    let widest = match region {
        Region::Head => standard::HEAD_RADIUS,
        Region::Thigh(_) => standard::THIGH_RADIUS,
        _ => standard::TRUNK_RADII[0],
    };
    let is_near = |frame: usize| {
        let (_, [start, end]) = axis(bone_map, region, poses.frame(frame));
        let distance = (palms[frame] - nearest_on_segment(palms[frame], start, end).0).norm();
        distance < widest + standard::PALM_RADIUS + BODY_GAP.1 + PASSING.1 * FADE
    };
    (0..poses.frames()).step_by(poses.frames_in(FADE).max(1)).find(|&frame| is_near(frame))?;

    let arm = &bone_map.limbs[limb];
    let (mut places, mut in_bone) = (Vec::with_capacity(palms.len()), Vec::with_capacity(palms.len()));
    for (pose, &hand) in poses.iter().zip(palms) {
        let (bone, [start, end]) = axis(bone_map, region, pose);
        let (nearest, along) = nearest_on_segment(hand, start, end);
        let outwards = hand - nearest;
        let bone = if region == Region::Trunk && along < 0.5 { bone_map.hips } else { bone };
        let radius = match region {
            Region::Head => standard::HEAD_RADIUS,
            Region::Thigh(_) => standard::THIGH_RADIUS + (standard::KNEE_RADIUS - standard::THIGH_RADIUS) * along,
            _ => {
                let [width, depth] = standard::TRUNK_RADII;
                let direction = pose[bone].rotation.inverse() * unit(outwards);
                1.0 / direction.component_div(&Vec3::new(width, 0.5 * depth, depth)).norm().max(1.0)
            }
        };
        let gap = outwards.norm() - radius - standard::PALM_RADIUS;
        let mut weight = smoothstep(BODY_GAP.1, BODY_GAP.0, gap);
        if weight > 0.0 {
            let [shoulder, elbow, wrist] = arm.points_in(pose);
            let is_at_knee = matches!(region, Region::Thigh(_)) && along > 0.65;
            let bend = angle_between(elbow - shoulder, wrist - elbow)
                .max(angle_between(wrist - shoulder, -bone_map.trunk_axis(pose)));
            weight *= if is_at_knee { 1.0 } else { smoothstep(HANGING.0, HANGING.1, bend) };
        }
        places.push(Place { along, outwards, gap, weight });
        in_bone.push(pose[if region == Region::Trunk { bone_map.hips } else { bone }].inverse().point(hand));
    }
    for (place, velocity) in places.iter_mut().zip(velocities(&in_bone, poses.rate)) {
        place.weight *= smoothstep(PASSING.1, PASSING.0, velocity.norm());
    }
    Some(places)
}
