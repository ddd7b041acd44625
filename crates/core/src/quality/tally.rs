//! Gathers samples into a mean and a worst case.

use std::ops::Range;

use super::lanes::{LANES, Lanes};
use super::player::Block;
use super::report::Measure;

/// The running mean and worst case of samples that are never negative.
#[derive(Debug, Clone, Default)]
pub(super) struct Tally {
    sum: f64,
    count: usize,
    worst: f32,
    /// The time of the worst sample, in half frames.
    worst_moment: usize,
    worst_bone: usize,
}

/// In each lane, the greatest value of any bone, from zero up.
pub(super) struct Peak {
    pub values: Lanes,
    bones: [usize; LANES],
}

impl Tally {
    #[inline]
    pub fn add(&mut self, value: f32, moment: usize, bone: usize) {
        if value > self.worst || self.count == 0 {
            self.worst = value;
            self.worst_moment = moment;
            self.worst_bone = bone;
        }
        self.sum += f64::from(value);
        self.count += 1;
    }

    pub fn add_lanes(&mut self, block: &Block, lanes: Range<usize>, values: Lanes, bone: usize) {
        lanes.for_each(|lane| self.add(values.0[lane], block.moment(lane), bone));
    }

    pub fn add_peak(&mut self, block: &Block, peak: &Peak) {
        block.lanes.clone().for_each(|lane| self.add(peak.values.0[lane], block.moment(lane), peak.bones[lane]));
    }

    /// The mean and the worst case, multiplied by `unit`; none without samples.
    pub fn summary(&self, unit: f32, rate: f32, roles: &[String]) -> Option<Measure> {
        (self.count > 0).then(|| Measure {
            mean: (self.sum / self.count as f64) as f32 * unit,
            worst: self.worst * unit,
            frame: self.worst_moment / 2,
            time: self.worst_moment as f32 / 2.0 / rate,
            bone: roles[self.worst_bone].clone(),
        })
    }
}

impl Peak {
    pub const ZERO: Self = Self { values: Lanes::ZERO, bones: [0; LANES] };

    pub fn raise(&mut self, lanes: Range<usize>, values: Lanes, bone: usize) {
        for lane in lanes {
            if values.0[lane] > self.values.0[lane] {
                (self.values.0[lane], self.bones[lane]) = (values.0[lane], bone);
            }
        }
    }
}
