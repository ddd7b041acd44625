//! `path`: bends the travel along a curve on the floor.

use retarget_core::anatomy::{Limb, Part};
use retarget_core::error::{Error, Result};
use retarget_core::math::curve::{Curve, Ends, Spline};
use retarget_core::math::rotation::{about, heading, twist, unwrapped};
use retarget_core::math::signal::{bridged, interpolated, smoothed, smoothstep};
use retarget_core::math::{FORWARD, Rigid, UP, Vec3, horizontal, unit};
use retarget_core::target::TargetBody;
use serde::Deserialize;

use super::stride;
use crate::draft::authoring::check;
use crate::draft::moves::{SWING, Trajectory};
use crate::draft::{Context, Draft};
use crate::edit::Apply;

/// A clip that covers less ground than this has no travel to bend, in metres on the stage.
const SHORTEST_TRAVEL: f32 = 0.3;
/// The curve is measured in this many straight pieces from each point to the next.
const PIECES: usize = 32;
/// The curve's direction is taken from this far behind to this far ahead, in metres, which rounds its corners.
const CHORD: f32 = 0.25;
/// In a gait, at least this share of the travel is in one direction as the body sees it.
const ONE_WAY: f32 = 0.7;
/// Between these cosines of its angle to that direction, the travel shows the way less and less.
const AGREEING: (f32, f32) = (0.85, 0.3);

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
}

impl Path {
    /// Along a cubic through these points, with the take's own steps.
    pub fn new(points: impl Into<Vec<[f32; 2]>>) -> Self {
        Self { points: points.into(), spline: None, fit: false }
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
        points.dedup_by(|next, last| (*next - *last).norm() < 0.001);
        // With its keys spaced as their points are, a curve makes no loops.
        let Polyline { points, lengths } = Polyline::new(points);
        let keys: Vec<(f32, Vec3)> = lengths.iter().copied().zip(points).collect();
        let curve = Curve::new(spline, Ends::Moving, &keys).filter(|_| keys.len() > 1).ok_or_else(|| {
            let help = "write them as X and Z, as in [[0, 0], [0, 2], [2, 4]]";
            Error::invalid("a path needs two points that differ").at("points").with_help(help)
        })?;
        let share = |piece: usize| piece as f32 / PIECES as f32;
        let times = lengths.windows(2).flat_map(|ends| (0..PIECES).map(|at| ends[0] + (ends[1] - ends[0]) * share(at)));
        Ok(Polyline::new(times.chain(lengths.last().copied()).map(|time| curve.at(time)).collect()))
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
        steer(draft, body, &old.0.iter().map(bend).collect::<Vec<_>>());
        draft.paths = vec![new.points];
        Ok(())
    }
}

/// The line that a clip follows by itself, as the point of it that each frame has reached.
struct Route(Vec<Station>);

struct Station {
    place: Vec3,
    bearing: f32,
    /// The distance along the route. A step backwards takes from it.
    distance: f32,
}

impl Route {
    /// A gait follows its own travel. Any other clip moves about the straight line from its start to its end.
    fn of(draft: &Draft, body: &TargetBody) -> Self {
        let travel = draft.travel(body);
        let start = travel.places[0];
        let end = travel.places[draft.frames() - 1];
        let Some(bearings) = bearings(draft, body, &travel) else {
            let (ahead, bearing) = (unit(end - start), heading(end - start));
            let station = |distance: f32| Station { place: start + ahead * distance, bearing, distance };
            return Self(travel.places.iter().map(|place| station((place - start).dot(&ahead))).collect());
        };
        let mut last = start;
        let mut distance = 0.0;
        let station = |(place, bearing): (Vec3, f32)| {
            distance += (place - std::mem::replace(&mut last, place)).dot(&(about(UP, bearing) * FORWARD));
            Station { place, bearing, distance }
        };
        Self(travel.places.into_iter().zip(bearings).map(station).collect())
    }

    fn length(&self) -> f32 {
        self.0.last().map_or(0.0, |station| station.distance)
    }
}

/// Straight pieces on the floor.
struct Polyline {
    points: Vec<Vec3>,
    /// The distance from the first point to each.
    lengths: Vec<f32>,
}

impl Polyline {
    fn new(points: Vec<Vec3>) -> Self {
        let mut lengths = vec![0.0; points.len()];
        (1..points.len()).for_each(|at| lengths[at] = lengths[at - 1] + (points[at] - points[at - 1]).norm());
        Self { points, lengths }
    }

    fn length(&self) -> f32 {
        self.lengths.last().copied().unwrap_or(0.0)
    }

    fn within(&self, distance: f32) -> Vec3 {
        let after = self.lengths.partition_point(|&length| length < distance).clamp(1, self.points.len() - 1);
        let share = (distance - self.lengths[after - 1]) / (self.lengths[after] - self.lengths[after - 1]).max(1e-9);
        self.points[after - 1].lerp(&self.points[after], share.clamp(0.0, 1.0))
    }

    /// The point at a distance along it. Beyond its ends, it goes straight on.
    fn at(&self, distance: f32) -> Vec3 {
        let inside = distance.clamp(0.0, self.length());
        self.within(inside) + unit(self.within(inside + CHORD) - self.within(inside - CHORD)) * (distance - inside)
    }

    fn heading(&self, distance: f32) -> f32 {
        let inside = distance.clamp(0.0, self.length());
        heading(self.within(inside + CHORD) - self.within(inside - CHORD))
    }
}

/// The direction of a gait in each frame; none if the clip goes this way and that, as a dance does.
///
/// It is the direction of the travel. Where the body stops or steps aside that would jump, so the facing leads there.
fn bearings(draft: &Draft, body: &TargetBody, travel: &Trajectory) -> Option<Vec<f32>> {
    let facings = draft.facings(body);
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
    Some(smoothed(&facings.iter().zip(&travel.leads).map(bearing).collect::<Vec<_>>(), draft.poses.frames_in(SWING)))
}

/// Moves the body by `moves`. Each footprint takes the move of the middle of its stance, and the swings make up
/// for that.
fn steer(draft: &mut Draft, body: &TargetBody, moves: &[Rigid]) {
    let of_limb = |(index, limb): (usize, &Limb)| {
        let own = draft.contacts.supports.iter().filter(|contact| contact.part == Part::End(index));
        let mut known = vec![None; moves.len()];
        for stance in bridged(own.map(|contact| contact.frames.clone()), 0) {
            let held = moves[(stance.start + stance.end) / 2];
            for frame in stance {
                // As the clip sees it, so that it turns with the body during the swing.
                let tip = limb.tip_in(draft.poses.frame(frame));
                let change = moves[frame].inverse() * held;
                known[frame] = Some((change.point(tip) - tip).push(twist(change.rotation, UP)));
            }
        }
        [0, 2, 3].map(|part| interpolated(&known.iter().map(|all| all.map(|all| all[part])).collect::<Vec<_>>()))
    };
    let changes: Vec<[Vec<f32>; 3]> = body.rig.bone_map.limbs.iter().enumerate().map(of_limb).collect();
    draft.restep(body, moves, |limb, frame, foot| {
        let [x, z, turn] = changes[limb].each_ref().map(|values| values[frame]);
        moves[frame] * Rigid::new(foot.translation + Vec3::new(x, 0.0, z), about(UP, turn) * foot.rotation)
    });
}
