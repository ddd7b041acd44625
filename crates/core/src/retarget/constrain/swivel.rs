//! The creep of a planted foot or hand about the vertical. It is noise of the capture, and shows as a sliding heel.

use crate::data::poses::WorldClip;
use crate::math::UP;
use crate::math::rotation::twist;
use crate::math::signal::{interpolated, mean, runs, smoothed, smoothstep};
use crate::source::contact::Contact;

/// A planted foot creeps below the first speed and pivots above the second, in rad/s, over this long, in seconds.
pub const PIVOT: (f32, f32) = (1.4, 3.0);
const PIVOT_WINDOW: f32 = 0.17;
/// A slow turn that goes farther than this each way is meant, and the rest of it is kept, in radians.
pub const MOST_SWIVEL: f32 = 0.3;
/// The speed of the creep dies away in the air within this long, in seconds.
const RUN_OUT: f32 = 0.17;

/// How far a bone has crept in each frame. A real pivot is faster, and is kept.
pub(super) fn swivels<'a>(contacts: impl Iterator<Item = &'a Contact>, bone: usize, poses: &WorldClip) -> Vec<f32> {
    let mut swivels = vec![None; poses.frames()];
    for contact in contacts {
        let turn = |frame: usize| {
            twist(poses.frame(frame)[bone].rotation * poses.frame(frame - 1)[bone].rotation.inverse(), UP)
        };
        let turns: Vec<f32> = contact.frames.clone().skip(1).map(turn).collect();
        let mut sums = vec![0.0];
        for (turn, trend) in turns.iter().zip(smoothed(&turns, poses.frames_in(PIVOT_WINDOW))) {
            sums.push(sums[sums.len() - 1] + turn * smoothstep(PIVOT.1, PIVOT.0, trend.abs() * poses.rate));
        }
        let middle = mean(sums.iter().copied());
        let share = MOST_SWIVEL / sums.iter().map(|sum| (sum - middle).abs()).fold(MOST_SWIVEL, f32::max);
        contact.frames.clone().zip(sums).for_each(|(frame, sum)| swivels[frame] = Some((sum - middle) * share));
    }
    joined(&swivels, poses.frames_in(RUN_OUT))
}

/// Fills the gaps without a kink at their edges. Smoothing would do that too, but put a part of the creep back.
fn joined(known: &[Option<f32>], run_out: usize) -> Vec<f32> {
    let mut values = interpolated(known);
    let at = |index: Option<usize>| *known.get(index?)?;
    let slope = |edge, inner| at(edge).zip(at(inner)).map_or(0.0, |(edge, inner)| edge - inner);
    for gap in runs(known.iter().map(Option::is_none)) {
        let leaving = slope(gap.start.checked_sub(1), gap.start.checked_sub(2));
        let arriving = slope(Some(gap.end), Some(gap.end + 1));
        let reach = run_out.min(gap.len());
        for step in 1..=reach {
            let bump = step as f32 * (1.0 - step as f32 / (reach + 1) as f32).powi(2);
            values[gap.start + step - 1] += leaving * bump;
            values[gap.end - step] += arriving * bump;
        }
    }
    values
}
