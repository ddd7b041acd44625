//! The strides of a loop. A *phase* counts them, from the middle of a stance of the first foot: the left.

use retarget_core::target::TargetBody;

use crate::draft::Draft;
use crate::draft::stances::stances;

#[derive(Debug, Clone)]
pub(super) struct Gait {
    /// The frame at which each stride of one round begins, and then the first of the next round.
    starts: Vec<f64>,
}

impl Gait {
    /// None for a loop in which the first foot takes no step.
    pub fn of(round: &Draft, body: &TargetBody) -> Option<Self> {
        let period = (round.frames() - 1) as f64;
        let mut rounds = round.clone();
        rounds.repeat(body, 3);
        let foot = body.rig.bone_map.parts().find(|&part| body.rig.bone_map.is_foot(part))?;
        let stances = stances(&rounds, body).ok()?.into_iter().filter(|stance| stance.0 == foot);
        let mut starts: Vec<f64> =
            stances.map(|stance| f64::from(stance.1) - period).filter(|start| (0.0..period).contains(start)).collect();
        starts.push(starts.first()? + period);
        Some(Self { starts })
    }

    /// The number of strides in one round.
    pub fn strides(&self) -> usize {
        self.starts.len() - 1
    }

    fn period(&self) -> f64 {
        self.starts[self.strides()] - self.starts[0]
    }

    /// The frames that a stride lasts on average.
    pub fn mean_stride(&self) -> f32 {
        (self.period() / self.strides() as f64) as f32
    }

    /// The frames that the stride at a phase lasts.
    pub fn stride(&self, phase: f64) -> f64 {
        let stride = phase.floor().rem_euclid(self.strides() as f64) as usize;
        self.starts[stride + 1] - self.starts[stride]
    }

    /// The frame at a phase, counted on through the rounds.
    pub fn moment(&self, phase: f64) -> f64 {
        let whole = phase.floor();
        let strides = self.strides() as f64;
        let start = self.starts[whole.rem_euclid(strides) as usize] + whole.div_euclid(strides) * self.period();
        start + (phase - whole) * self.stride(phase)
    }
}
