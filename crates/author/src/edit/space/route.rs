//! The line that a clip follows over the floor, and moving its steps along another.

use retarget_core::anatomy::{Limb, Part};
use retarget_core::math::rotation::{about, heading, twist, unwrapped};
use retarget_core::math::signal::{bridged, interpolated, smoothed, smoothstep};
use retarget_core::math::{FORWARD, Rigid, UP, Vec3, unit};
use retarget_core::target::TargetBody;

use crate::draft::Draft;
use crate::draft::moves::{SWING, Trajectory};

/// The curve's direction is taken from this far behind to this far ahead, in metres, which rounds its corners.
const CHORD: f32 = 0.25;
/// In a gait, at least this share of the travel is in one direction as the body sees it.
const ONE_WAY: f32 = 0.7;
/// Between these cosines of its angle to that direction, the travel shows the way less and less.
const AGREEING: (f32, f32) = (0.85, 0.3);

/// The line that a clip follows by itself, as the point of it that each frame has reached.
pub(super) struct Route(pub Vec<Station>);

pub(super) struct Station {
    pub place: Vec3,
    pub bearing: f32,
    /// The distance along the route. A step backwards takes from it.
    pub distance: f32,
}

impl Route {
    /// A gait follows its own travel. Any other clip moves about the straight line from its start to its end.
    pub fn of(draft: &Draft, body: &TargetBody) -> Self {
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

    pub fn length(&self) -> f32 {
        self.0.last().map_or(0.0, |station| station.distance)
    }
}

/// Straight pieces on the floor.
pub(super) struct Polyline {
    pub points: Vec<Vec3>,
    /// The distance from the first point to each.
    pub lengths: Vec<f32>,
    /// Whether the last point is the first again, so that the line goes round and round.
    pub is_closed: bool,
}

impl Polyline {
    pub fn new(points: Vec<Vec3>) -> Self {
        let mut lengths = vec![0.0; points.len()];
        (1..points.len()).for_each(|at| lengths[at] = lengths[at - 1] + (points[at] - points[at - 1]).norm());
        Self { points, lengths, is_closed: false }
    }

    pub fn length(&self) -> f32 {
        self.lengths.last().copied().unwrap_or(0.0)
    }

    fn within(&self, distance: f32) -> Vec3 {
        let distance = if self.is_closed { distance.rem_euclid(self.length()) } else { distance };
        let after = self.lengths.partition_point(|&length| length < distance).clamp(1, self.points.len() - 1);
        let share = (distance - self.lengths[after - 1]) / (self.lengths[after] - self.lengths[after - 1]).max(1e-9);
        self.points[after - 1].lerp(&self.points[after], share.clamp(0.0, 1.0))
    }

    /// The nearest distance that is on the line.
    fn nearest(&self, distance: f32) -> f32 {
        if self.is_closed { distance } else { distance.clamp(0.0, self.length()) }
    }

    /// The point at a distance along it. Beyond its ends, it goes straight on.
    pub fn at(&self, distance: f32) -> Vec3 {
        let inside = self.nearest(distance);
        self.within(inside) + unit(self.within(inside + CHORD) - self.within(inside - CHORD)) * (distance - inside)
    }

    pub fn heading(&self, distance: f32) -> f32 {
        let inside = self.nearest(distance);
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
pub(super) fn steer(draft: &mut Draft, body: &TargetBody, moves: &[Rigid]) {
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
