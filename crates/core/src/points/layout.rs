//! Tells which joint is which in an array without names, by how many there are and how a body is proportioned.

use super::landmark::{self, Landmark, Landmarks};
use crate::anatomy::{LimbKind, Role, Segment, Side, template};
use crate::data::gaps::Sample;
use crate::math::signal::{mean, median, spread};
use crate::math::{Vec3, best_by};

/// A body's lengths are within this of the standard adult's proportions, and as steady, as a mean of logarithms.
const HUMAN: f32 = 0.3;
/// Lengths are judged by this many frames.
const FRAMES: usize = 64;

/// An order of joints that producers use.
pub struct Layout {
    pub name: &'static str,
    /// The numbers of joints with which it comes. Any beyond its names are not used.
    pub counts: &'static [usize],
    /// A `-` is a joint that is not used.
    names: &'static str,
}

const SMPL: &str = "pelvis lhip rhip spine lknee rknee chest lankle rankle upperchest ltoe rtoe neck lcollar rcollar head \
    lshoulder rshoulder lelbow relbow lwrist rwrist";

pub const LAYOUTS: [Layout; 11] = [
    Layout { name: "SMPL", counts: &[22, 24, 45], names: "+ lhand rhand" },
    Layout {
        name: "SMPL-H",
        counts: &[52, 73],
        names: "+ lindex - - lhand - - llittle - - - - - - - - rindex - - rhand - - rlittle",
    },
    Layout {
        name: "SMPL-X",
        counts: &[55, 127, 144],
        names: "+ - leye reye lindex - - lhand - - llittle - - - - - - - - rindex - - rhand - - rlittle",
    },
    Layout {
        name: "Human3.6M",
        counts: &[17],
        names: "pelvis rhip rknee rankle lhip lknee lankle spine neck nose head \
            lshoulder lelbow lwrist rshoulder relbow rwrist",
    },
    Layout {
        name: "COCO",
        counts: &[17, 23, 133],
        names: "nose leye reye lear rear lshoulder rshoulder lelbow relbow lwrist rwrist lhip rhip lknee rknee \
            lankle rankle lbigtoe lsmalltoe lheel rbigtoe rsmalltoe rheel",
    },
    Layout {
        name: "Halpe",
        counts: &[26, 136],
        names: "nose leye reye lear rear lshoulder rshoulder lelbow relbow lwrist rwrist lhip rhip lknee rknee \
            lankle rankle headtop neck - lbigtoe rbigtoe lsmalltoe rsmalltoe lheel rheel",
    },
    Layout {
        name: "OpenPose",
        counts: &[25, 49],
        names: "nose - rshoulder relbow rwrist lshoulder lelbow lwrist - rhip rknee rankle lhip lknee lankle \
            reye leye rear lear lbigtoe lsmalltoe lheel rbigtoe rsmalltoe rheel",
    },
    Layout {
        name: "MediaPipe",
        counts: &[33, 75, 543, 553],
        names: "nose - leye - - reye - lear rear - - lshoulder rshoulder lelbow relbow lwrist rwrist llittle rlittle \
            lindex rindex lthumb rthumb lhip rhip lknee rknee lankle rankle lheel rheel ltoetip rtoetip",
    },
    Layout {
        name: "Kinect",
        counts: &[25],
        names: "pelvis spine - head lshoulder lelbow lwrist lhand rshoulder relbow rwrist rhand lhip lknee lankle ltoe \
            rhip rknee rankle rtoe neck",
    },
    Layout {
        name: "KIT",
        counts: &[21],
        names: "pelvis spine chest neck head lshoulder lelbow lwrist rshoulder relbow rwrist lhip lknee lankle - ltoe \
            rhip rknee rankle - rtoe",
    },
    Layout {
        name: "SOMA",
        counts: &[30],
        names: "pelvis spine chest upperchest neck - head - leye reye lcollar lshoulder lelbow lwrist lthumb lhand \
            rcollar rshoulder relbow rwrist rthumb rhand lhip lknee lankle ltoe rhip rknee rankle rtoe",
    },
];

impl Layout {
    fn landmarks(&self, count: usize) -> Landmarks {
        landmark::by_names(&self.names.replace('+', SMPL).split_whitespace().take(count).collect::<Vec<_>>())
    }
}

/// The layout under which some paths are most like a body, if any makes them one.
pub fn guess(paths: &[Vec<Vec3>]) -> Option<(&'static Layout, Landmarks)> {
    let fitting = LAYOUTS.iter().filter(|layout| layout.counts.contains(&paths.len()));
    let judged = fitting.filter_map(|layout| {
        let landmarks = layout.landmarks(paths.len());
        Some((oddness(paths, &landmarks).filter(|&oddness| oddness < HUMAN)?, layout, landmarks))
    });
    let judged: Vec<_> = judged.collect();
    best_by(&judged, |(oddness, ..)| -oddness).map(|(_, layout, landmarks)| (*layout, landmarks.clone()))
}

/// How far the limbs and the trunk are from keeping a body's proportions. None if too few of them are seen.
fn oddness(paths: &[Vec<Vec3>], landmarks: &Landmarks) -> Option<f32> {
    let path = |role: Role| Some(&paths[*landmarks.get(&Landmark::of_role(role)?)?]);
    let standing =
        |role: Role| std::iter::successors(Some(role), |role| role.above()).map(template::offset).sum::<Vec3>();
    let mut pairs = Vec::new();
    for side in Side::BOTH {
        for kind in [LimbKind::Leg, LimbKind::Arm] {
            let [upper, lower, end] =
                [Segment::Upper, Segment::Lower, Segment::End].map(|at| Role::Limb(kind, side, at));
            pairs.extend([(upper, lower), (lower, end)]);
        }
        pairs.push((Role::Limb(LimbKind::Leg, side, Segment::Upper), Role::Limb(LimbKind::Arm, side, Segment::Upper)));
    }
    // For each length, its logarithm beside the standard one, and how much that varies.
    let judge = |&(from, to): &(Role, Role)| {
        let (usual, [from, to]) = ((standing(from) - standing(to)).norm(), [path(from)?, path(to)?]);
        let gaps = spread(from.len(), FRAMES).map(|frame| from[frame] - to[frame]).filter(|gap| !gap.is_lost());
        let sizes: Vec<f32> = gaps.map(|gap| (gap.norm() / usual).ln()).collect();
        let size = median(sizes.iter().copied())?;
        Some((size, mean(sizes.iter().map(|other| (other - size).abs()))))
    };
    let sizes: Vec<(f32, f32)> = pairs.iter().filter_map(judge).collect();
    let size = median(sizes.iter().map(|(size, _)| *size)).filter(|_| 2 * sizes.len() > pairs.len())?;
    Some(mean(sizes.iter().map(|(own, variation)| (own - size).abs() + 2.0 * variation)))
}
