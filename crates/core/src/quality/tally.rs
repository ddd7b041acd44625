//! Gathers samples into a mean and a worst case.

use std::ops::Range;

use super::player::Block;
use super::report::Measure;
use crate::math::lanes::{LANES, Lanes};

/// The running mean and worst case of samples that are never negative.
#[derive(Debug, Clone, Default)]
pub(super) struct Tally {
    sum: f64,
    count: usize,
    worst: Worst,
}

/// The greatest sample.
#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Worst {
    pub value: f32,
    /// Its time, in half frames.
    pub moment: usize,
    pub bone: usize,
}

/// In each lane, the greatest value of any bone, from zero up.
pub(super) struct Peak {
    pub values: Lanes,
    bones: [usize; LANES],
}

impl Tally {
    #[inline]
    pub fn add(&mut self, value: f32, moment: usize, bone: usize) {
        if value > self.worst.value || self.count == 0 {
            self.worst = Worst { value, moment, bone };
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

    pub fn count(&self) -> usize {
        self.count
    }

    pub fn mean(&self) -> f32 {
        (self.sum / self.count.max(1) as f64) as f32
    }

    /// The greatest sample; none without samples.
    pub fn worst(&self) -> Option<Worst> {
        (self.count > 0).then_some(self.worst)
    }

    /// The mean and the worst case, multiplied by `unit`; none without samples.
    pub fn summary(&self, unit: f32, rate: f32, name: &dyn Fn(usize) -> String) -> Option<Measure> {
        self.worst().map(|Worst { value, moment, bone }| Measure {
            mean: self.mean() * unit,
            worst: value * unit,
            frame: moment / 2,
            time: moment as f32 / 2.0 / rate,
            bone: name(bone),
        })
    }
}

impl Peak {
    pub const ZERO: Self = Self { values: Lanes([0.0; LANES]), bones: [0; LANES] };

    pub fn raise(&mut self, lanes: Range<usize>, values: Lanes, bone: usize) {
        for lane in lanes {
            if values.0[lane] > self.values.0[lane] {
                (self.values.0[lane], self.bones[lane]) = (values.0[lane], bone);
            }
        }
    }
}
