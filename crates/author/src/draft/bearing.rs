//! The direction in which a clip is on its way, through time.

use retarget_core::math::rotation::{about, heading, unwrapped};
use retarget_core::math::signal::{smoothed, smoothstep};
use retarget_core::math::{FORWARD, UP, Vec3};
use retarget_core::target::TargetBody;

use super::Draft;
use super::moves::Travel;

/// The hips' swing in a stride averages out within this long each way, in seconds.
const SWING: f32 = 0.5;
/// In a gait, at least this share of the travel is in one direction as the body sees it.
const ONE_WAY: f32 = 0.7;
/// Between these cosines of its angle to that direction, the travel shows the way less and less.
const AGREEING: (f32, f32) = (0.85, 0.3);

impl Draft {
    /// The way that the body faces in each frame, without the swing of its strides and without jumps of a whole turn.
    pub(crate) fn facings(&self, body: &TargetBody) -> Vec<f32> {
        let mut facings: Vec<f32> = (0..self.frames()).map(|frame| self.heading(body, frame..frame + 1)).collect();
        (1..facings.len()).for_each(|frame| facings[frame] = unwrapped(facings[frame], facings[frame - 1]));
        smoothed(&facings, self.poses.frames_in(SWING))
    }

    /// The direction of a gait in each frame; none if the clip goes this way and that, as a dance does.
    ///
    /// It is that of the travel. Where the body stops or steps aside that would jump, so the facing leads there.
    pub(crate) fn bearings(&self, body: &TargetBody, travel: &Travel) -> Option<Vec<f32>> {
        let facings = self.facings(body);
        let steps = || travel.places.windows(2).map(|ends| ends[1] - ends[0]);
        let seen: Vec3 = steps().zip(&facings).map(|(step, facing)| about(UP, -facing) * step).sum();
        if seen.norm() < ONE_WAY * steps().map(|step| step.norm()).sum::<f32>() {
            return None;
        }
        let bearing = |(facing, lead): (&f32, &Vec3)| {
            let usual = facing + heading(seen);
            let trust = smoothstep(AGREEING.1, AGREEING.0, lead.dot(&(about(UP, usual) * FORWARD)));
            usual + (unwrapped(heading(*lead), usual) - usual) * trust
        };
        Some(smoothed(&facings.iter().zip(&travel.leads).map(bearing).collect::<Vec<_>>(), self.poses.frames_in(SWING)))
    }
}
