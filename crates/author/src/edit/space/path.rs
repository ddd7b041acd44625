//! `path`: bends the travel along a curve on the floor.

use retarget_core::data::poses::velocities;
use retarget_core::error::{Error, Result};
use retarget_core::math::curve::{Curve, Ends, Spline};
use retarget_core::math::rotation::{about, twist};
use retarget_core::math::signal::smoothed;
use retarget_core::math::{Quat, Rigid, UP, Vec3, horizontal};
use retarget_core::target::TargetBody;
use serde::Deserialize;

use super::route::{Polyline, Route, Station, steer};
use super::stride;
use crate::draft::authoring::check;
use crate::draft::moves::SWING;
use crate::draft::{Context, Draft};
use crate::edit::Apply;

/// A clip that covers less ground than this has no travel to bend, in metres on the stage.
const SHORTEST_TRAVEL: f32 = 0.3;
/// The curve is measured in this many straight pieces from each point to the next.
const PIECES: usize = 32;
/// Points that are nearer to each other than this are one, in metres.
const SAME_POINT: f32 = 0.001;
/// A walker looks where the path leads in this long, in seconds, but turns the head by no more than this, in radians.
const GAZE: (f32, f32) = (0.35, 0.6);
/// Nobody leans into a turn by more than this, in radians.
const MOST_LEAN: f32 = 0.45;

/// Makes the clip follow a curve from its first point, with new footprints. Past the last, it goes straight on.
#[derive(Debug, Clone, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Path {
    /// At least two points of the curve, each as X and Z on the floor.
    pub points: Vec<[f32; 2]>,
    /// The curve through them; [`Spline::Cubic`] if none.
    pub spline: Option<Spline>,
    /// Whether to scale the steps, so that the clip ends at the last point.
    #[serde(default)]
    pub fit: bool,
    /// Whether the curve leads back to its first point, and the clip goes round it again from there. It also does if
    /// the last point is the first.
    #[serde(default)]
    pub closed: bool,
}

impl Path {
    /// Along a cubic through these points, with the take's own steps.
    pub fn new(points: impl Into<Vec<[f32; 2]>>) -> Self {
        Self { points: points.into(), spline: None, fit: false, closed: false }
    }

    fn line(&self, context: &Context) -> Result<Polyline> {
        let spline = self.spline.unwrap_or(Spline::Cubic);
        if spline == Spline::Step {
            return Err(Error::invalid("a path cannot jump").at("spline").with_help("the nearest is linear"));
        }
        let mut points = Vec::new();
        for &point in &self.points {
            let [x, z] = check("points", point)?;
            points.push(horizontal(context.point([x, 0.0, z])));
        }
        points.extend(points.first().filter(|_| self.closed).copied());
        points.dedup_by(|next, last| (*next - *last).norm() < SAME_POINT);
        let count = points.len();
        let is_closed = count > 3 && (points[0] - points[count - 1]).norm() < SAME_POINT;
        if self.closed && !is_closed {
            return Err(Error::invalid("a closed path needs three points that differ")
                .at("points")
                .with_help("add a point"));
        }
        // The middle one of three laps is as smooth at its ends as anywhere.
        let lap = if is_closed { count - 1 } else { 0 };
        points = [&points[..lap], &points[..lap], &points].concat();
        // With its keys spaced as their points are, a curve makes no loops.
        let Polyline { points, lengths, .. } = Polyline::new(points);
        let keys: Vec<(f32, Vec3)> = lengths.iter().copied().zip(points).collect();
        let curve = Curve::new(spline, Ends::Moving, &keys).filter(|_| keys.len() > 1).ok_or_else(|| {
            let help = "write them as X and Z, as in [[0, 0], [0, 2], [2, 4]]";
            Error::invalid("a path needs two points that differ").at("points").with_help(help)
        })?;
        let lengths = &lengths[lap..lap + count];
        let share = |piece: usize| piece as f32 / PIECES as f32;
        let times = lengths.windows(2).flat_map(|ends| (0..PIECES).map(|at| ends[0] + (ends[1] - ends[0]) * share(at)));
        let points = times.chain(lengths.last().copied()).map(|time| curve.at(time)).collect();
        Ok(Polyline { is_closed, ..Polyline::new(points) })
    }
}

impl Apply for Path {
    fn apply(&self, draft: &mut Draft, context: &Context) -> Result<()> {
        let body = context.body;
        let new = self.line(context)?;
        draft.ride(body, Vec3::zeros());
        let length = Route::of(draft, body).length();
        if length < SHORTEST_TRAVEL {
            let cause = format!("the clip {:?} ends where it starts, so it has no travel to bend", draft.name);
            return Err(Error::invalid(cause).with_help("put this edit in an [[override]] for the clips that travel"));
        }
        if self.fit {
            let factor = new.length() / length;
            let metres = |length: f32| length / body.stage.scale;
            if factor > stride::FACTORS.1 {
                let cause = format!(
                    "the path is {:.2} m long, and the clip travels {:.2} m",
                    metres(new.length()),
                    metres(length)
                );
                let help =
                    format!("steps stretch to {} times at most; loop the clip with a repeat first", stride::FACTORS.1);
                return Err(Error::invalid(cause).at("fit").with_help(help));
            }
            draft.stretch(body, |_| factor - 1.0);
        }

        let old = Route::of(draft, body);
        let pace = if self.fit { new.length() / old.length().max(1e-6) } else { 1.0 };
        let bend = |station: &Station| {
            let turn = about(UP, new.heading(station.distance * pace) - station.bearing);
            Rigid::new(new.at(station.distance * pace) - turn * station.place, turn)
        };
        let moves: Vec<Rigid> = old.0.iter().map(bend).collect();
        steer(draft, body, &moves);
        lean(draft, body, &moves, context.gravity());
        draft.paths = vec![new.points];
        Ok(())
    }
}

/// Leans the body into the turn that some moves have added to its travel, and has the head look into it.
fn lean(draft: &mut Draft, body: &TargetBody, moves: &[Rigid], gravity: f32) {
    let rate = draft.poses.rate;
    let last = moves.len() - 1;
    let turning = |frame: usize| {
        let (before, after) = (frame.saturating_sub(1), last.min(frame + 1));
        twist(moves[after].rotation * moves[before].rotation.inverse(), UP) * rate / (after - before).max(1) as f32
    };
    let turning = smoothed(&(0..=last).map(turning).collect::<Vec<_>>(), draft.poses.frames_in(SWING));
    let velocities = velocities(&draft.travel(body).places, rate);
    let ahead = draft.poses.frames_in(GAZE.0 / 2.0);
    draft.posture(body, |rig, frame, pose| {
        let bone_map = &rig.bone_map;
        // The body lines up with gravity and the pull of the turn together, about the ground under it.
        let tilt = Quat::from_scaled_axis((velocities[frame] * (-turning[frame] / gravity)).cap_magnitude(MOST_LEAN));
        let ground = pose[bone_map.hips].translation - UP * rig.leg_length();
        let lean = Rigid::new(ground - tilt * ground, tilt);
        pose.iter_mut().for_each(|bone| *bone = lean * *bone);
        let gaze = (turning[last.min(frame + ahead)] * GAZE.0).clamp(-GAZE.1, GAZE.1);
        let column: Vec<usize> = bone_map.neck.iter().copied().chain(bone_map.head).collect();
        column.iter().for_each(|&bone| rig.turn(pose, bone, about(UP, gaze / column.len() as f32)));
    });
}
