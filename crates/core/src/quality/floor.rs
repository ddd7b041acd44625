//! The body against what carries it: sliding, floating and sinking.

use fearless_simd::prelude::*;

use super::Subject;
use super::cloud::{self, PointCloud};
use super::measured_skin::MeasuredSkin;
use super::player::{Block, Schedule};
use super::tally::{Peak, Tally};
use crate::anatomy::Part;
use crate::math::Vec3;
use crate::math::lanes::{Floats, LANES, Lanes, Vectors, vectorised};
use crate::source::contact::Contact;

/// Skin this near a part's lowest point may be what touches, in metres: flesh and soles compress by about so much.
const TOUCHING: f32 = 0.02;

/// The indices of the tallies.
const FEET: usize = 0;
const HANDS: usize = 1;
const OTHER: usize = 2;

/// The parts that rest on something in the take.
pub(super) struct Supports<'a> {
    pub sliding: [Tally; 3],
    pub floating: [Tally; 3],
    /// The number of steps from frame to frame that sliding was measured over.
    pub steps: usize,
    schedule: Schedule<(&'a Contact, &'a PointCloud)>,
    measured_skin: &'a MeasuredSkin,
    rate: f32,
    /// How far the floor moves in a frame.
    belt_step: Vec3,
    places: Vec<[Lanes; 3]>,
}

impl<'a> Supports<'a> {
    pub fn new(subject: &Subject<'a>) -> Self {
        let measured_skin = subject.measured_skin;
        let rate = subject.source.poses.rate;
        let contacts = subject.contacts.supports.iter();
        let entries =
            contacts.filter_map(|contact| Some((contact.frames.clone(), (contact, measured_skin.part(contact.part)?))));
        Self {
            sliding: Default::default(),
            floating: Default::default(),
            steps: 0,
            schedule: Schedule::new(entries),
            measured_skin,
            rate,
            belt_step: subject.contacts.belt * measured_skin.rig.stride_scale / rate,
            places: Vec::new(),
        }
    }

    /// Measures one block, and returns how deep the parts are in what they rest on.
    pub fn read(&mut self, block: &Block) -> Peak {
        let mut sunk = Peak::ZERO;
        for &(ref frames, (contact, cloud)) in self.schedule.during(block) {
            let kind = match contact.part {
                part if self.measured_skin.rig.bone_map.is_foot(part) => FEET,
                Part::End(_) => HANDS,
                _ => OTHER,
            };
            cloud::place(cloud, block.nodes, &mut self.places);
            let (up, height) = contact.plane();
            if contact.slope.is_some() {
                vectorised!(simd => for place in &mut self.places {
                    place[1] = Lanes::of(Vectors::load(simd, place).along(up));
                });
            }
            let (lowest, slip) = lowest_and_slip(&self.places, self.belt_step);
            let lanes = block.lanes_in(frames.clone());
            let gaps = lowest.0.map(|lowest| lowest - height * self.measured_skin.rig.stride_scale);
            sunk.raise(lanes.clone(), Lanes(gaps.map(|gap| -gap)), cloud.bone);
            if cloud.is_surface {
                self.floating[kind].add_lanes(block, lanes, Lanes(gaps.map(|gap| gap.max(0.0))), cloud.bone);
            }
            if contact.stuck {
                let lanes = block.lanes_in(frames.start..frames.end.saturating_sub(1));
                self.steps += if block.is_between { 0 } else { lanes.len() };
                self.sliding[kind].add_lanes(block, lanes, Lanes(slip.0.map(|slip| slip * self.rate)), cloud.bone);
            }
        }
        sunk
    }
}

/// The height of the lowest point, and the least that any touching point moves over the floor until the next lane.
///
/// A part that rolls or pivots has a point that stays, and one that slides has none.
pub(super) fn lowest_and_slip(places: &[[Lanes; 3]], belt_step: Vec3) -> (Lanes, Lanes) {
    vectorised!(simd => {
        let far = Floats::splat(simd, f32::MAX);
        let mut lowest = far;
        for [_, y, _] in places {
            lowest = y.load(simd).min(lowest);
        }
        let mut least = far;
        for place in places {
            let Vectors { x, y, z } = Vectors::load(simd, place);
            let across = x.shift_elements_left::<1>(x[LANES - 1]) - x - belt_step.x;
            let along = z.shift_elements_left::<1>(z[LANES - 1]) - z - belt_step.z;
            least = y.simd_gt(lowest + TOUCHING).select(far, across * across + along * along).min(least);
        }
        (Lanes::of(lowest), Lanes::of(least.sqrt()))
    })
}

/// The whole skin against the floor.
pub(super) struct Sinking<'a> {
    pub depth: Tally,
    measured_skin: &'a MeasuredSkin,
    floor: f32,
}

impl<'a> Sinking<'a> {
    pub fn new(subject: &Subject<'a>) -> Self {
        Self {
            depth: Tally::default(),
            measured_skin: subject.measured_skin,
            floor: subject.contacts.floor * subject.measured_skin.rig.stride_scale,
        }
    }

    /// Measures one block. `sunk` is the depth of the supports in what they rest on.
    pub fn read(&mut self, block: &Block, mut sunk: Peak) {
        vectorised!(simd => for (cloud, reach) in &self.measured_skin.pieces {
            let (joint, _) = self.measured_skin.rig.mounts[cloud.bone];
            if block.nodes[joint].origin[1].load(simd).simd_lt(self.floor + reach).any_true() {
                let depth = -cloud::lowest(simd, cloud, block.nodes) + self.floor;
                sunk.raise(block.lanes.clone(), Lanes::of(depth), cloud.bone);
            }
        });
        self.depth.add_peak(block, &sunk);
    }
}
