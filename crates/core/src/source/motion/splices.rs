//! Takes out the sudden turn of the whole body that is left where two takes were joined.

use super::Calibration;
use super::gravity::move_last_frames;
use crate::data::clip::RawTake;
use crate::data::gaps::Sample;
use crate::error::{Warning, WarningKind, WarningUnit};
use crate::math::rotation::{about, twist};
use crate::math::signal::runs;
use crate::math::{Rigid, reject};

/// A body that turns faster than this is spinning, in radians a second.
const SPINNING: f32 = 4.0;
/// No body starts to spin, turns by this many radians and stops again within this many seconds.
const SPLICE: (f32, f32) = (2.0, 0.25);
/// Across a splice the hips tip by less than this, in radians.
const UPRIGHT: f32 = 0.5;

impl Calibration {
    /// Turns the shorter side of each splice to go on as the longer does, with a warning for each.
    pub fn mend_splices(&self, raw: &mut RawTake) -> Vec<Warning> {
        let hips = self.recognised.bone_map.hips;
        let rate = raw.clip.rate as f32;
        let frames = raw.clip.frames;
        // Each step has the number of the frame that it leaves.
        let mut is_spinning = vec![false; frames - 1];
        for joint in raw.skeleton.lineage(hips).filter(|_| !self.is_authored) {
            for (is_spinning, pair) in is_spinning.iter_mut().zip(raw.clip.tracks[joint].rotations.windows(2)) {
                *is_spinning |= pair[1].is_beyond(pair[0], SPINNING / rate);
            }
        }
        let mut warnings = Vec::new();
        for steps in runs(is_spinning) {
            // A spin that an end of the take cuts short may have lasted any time.
            if steps.len() as f32 > SPLICE.1 * rate || steps.start <= self.lead_frames || steps.end == frames - 1 {
                continue;
            }
            let hips_at = |frame: usize| raw.clip.world(&raw.skeleton, frame)[hips];
            let turn = hips_at(steps.end).rotation * hips_at(steps.start).rotation.inverse();
            let angle = twist(turn, self.up).abs();
            if angle < SPLICE.0 || reject(turn.imag(), self.up).norm() > UPRIGHT / 2.0 {
                continue;
            }
            let kept = hips_at(if 2 * steps.start < frames { steps.end } else { steps.start });
            let turn_back = |frame: usize| {
                let Rigid { translation, rotation } = hips_at(frame);
                let back = about(self.up, -twist(rotation * kept.rotation.inverse(), self.up));
                Rigid::new(translation - back * translation, back)
            };
            let within: Vec<Rigid> = (steps.start..=steps.end).map(turn_back).collect();
            let moves = (0..frames).map(|frame| within[frame.clamp(steps.start, steps.end) - steps.start]);
            move_last_frames(raw, &moves.collect::<Vec<_>>());

            let time = (steps.start - self.lead_frames) as f32 / rate;
            let degrees = angle.to_degrees();
            let message =
                format!("took out a sudden turn of {degrees:.0}° at {time:.2} s, where takes seem to be joined");
            let warning = Warning::new(WarningKind::Capture, message).with_size(degrees, WarningUnit::Degrees);
            warnings.push(warning.with_bone(self.name_of(&raw.skeleton, hips)).with_time(time));
        }
        warnings
    }
}
