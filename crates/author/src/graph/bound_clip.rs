//! A clip made ready to be blended: its poses in place, and apart from them the way that its root goes.

use retarget_core::data::poses::WorldClip;
use retarget_core::math::rotation::about;
use retarget_core::math::{Quat, Rigid, UP, Vec3};
use retarget_core::retarget::transfer::{RootTakes, STANCE, Travel};
use retarget_core::target::TargetBody;

use super::gait::Gait;
use crate::draft::{Draft, Features};

/// A loop that turns less than this in a round goes straight, in radians.
const STRAIGHT: f32 = 0.05;

/// A clip on a target body. A *moment* of it is a frame with its fraction. In a loop it counts on through the rounds.
pub struct BoundClip {
    /// The clip in place, relative to its root.
    pub(super) draft: Draft,
    pub(super) features: Features,
    /// Its strides, which only a loop has.
    pub(super) gait: Option<Gait>,
    /// Its mean speed over the floor, in m/s on the stage.
    pub speed: f32,
    /// How far its heading swings, in radians, unless it goes straight.
    pub(super) bend: Option<f32>,
    travel: Travel,
}

/// How a root moves in a short time, as it sees that at the start.
#[derive(Debug, Clone, Copy, Default)]
pub struct Advance {
    pub shift: Vec3,
    /// The turn to the left, in radians.
    pub turn: f32,
}

impl Advance {
    pub fn reversed(self) -> Self {
        Self { shift: about(UP, -self.turn) * -self.shift, turn: -self.turn }
    }

    /// Where a root that is here goes.
    pub fn taken_from(self, root: Rigid) -> Rigid {
        Rigid::new(root.point(self.shift), Quat::new_normalize(*(root.rotation * about(UP, self.turn))))
    }
}

impl BoundClip {
    pub fn new(mut draft: Draft, body: &TargetBody) -> Self {
        draft.ride(body, Vec3::zeros());
        let is_loop = draft.source.is_loop;
        let last = draft.frames() - 1;
        let features = Features::of(&draft, body);
        let gait = is_loop.then(|| Gait::of(&draft, body)).flatten();
        let travel = draft.traveller(body).travel(RootTakes::default());
        let [least, most] = [f32::min, f32::max].map(|pick| travel.headings.iter().copied().fold(f32::NAN, pick));
        let is_straight = (travel.headings[last] - travel.headings[0]).abs() < STRAIGHT && most - least < STANCE;
        let speed = travel.speed(Vec3::zeros(), draft.poses.rate);
        draft.carry(body, &(0..=last).map(|frame| travel.at(frame).inverse()).collect::<Vec<_>>());
        draft.paths.clear();
        Self { draft, features, gait, speed, bend: (!is_straight).then_some(most - least), travel }
    }

    pub fn poses(&self) -> &WorldClip {
        &self.draft.poses
    }

    pub(super) fn is_loop(&self) -> bool {
        self.draft.source.is_loop
    }

    /// Its last frame, which in a loop is the first again.
    pub(super) fn last(&self) -> f64 {
        (self.draft.frames() - 1) as f64
    }

    /// A moment within its frames. What does not loop holds its last one.
    pub(super) fn frame(&self, moment: f64) -> f32 {
        (if self.is_loop() { moment.rem_euclid(self.last()) } else { moment.clamp(0.0, self.last()) }) as f32
    }

    pub(super) fn advance(&self, from: f64, to: f64) -> Advance {
        let start = self.frame(from);
        let last = self.last() as f32;
        let (mut place, mut heading) = self.root(self.frame(to));
        let rounds =
            if self.is_loop() { (to.div_euclid(self.last()) - from.div_euclid(self.last())) as usize } else { 0 };
        let ((first_place, first_heading), (last_place, last_heading)) = (self.root(0.0), self.root(last));
        for _ in 0..rounds {
            place = last_place + about(UP, last_heading - first_heading) * (place - first_place);
            heading += last_heading - first_heading;
        }
        let (start_place, start_heading) = self.root(start);
        Advance { shift: about(UP, -start_heading) * (place - start_place), turn: heading - start_heading }
    }

    fn root(&self, frame: f32) -> (Vec3, f32) {
        let Travel { places, headings, .. } = &self.travel;
        let from = frame as usize;
        let share = frame.fract();
        let to = (from + 1).min(places.len() - 1);
        (places[from].lerp(&places[to], share), headings[from] + (headings[to] - headings[from]) * share)
    }
}
