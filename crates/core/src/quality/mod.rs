//! Measures a result as a viewer sees it: its keys played on the real mesh. docs/quality.md defines each measure.
//!
//! Nothing here uses the solver, its constraints or its shapes, so their faults cannot hide themselves. A [`Gauge`]
//! holds what is measured of a character. The [`player`] poses it a block of moments at a time, in [`lanes`], and
//! [`floor`], [`overlap`], [`meeting`] and [`likeness`] each read the blocks into a [`tally`].

mod cloud;
mod floor;
mod gauge;
mod hull;
mod lanes;
mod likeness;
mod meeting;
mod overlap;
mod player;
mod report;
mod tally;

pub use gauge::Gauge;
pub use report::{ByPart, ContactTotal, Coverage, Measure, Measures, Report};

use self::floor::{Sinking, Supports};
use self::likeness::{Likeness, Source};
use self::meeting::Meetings;
use self::overlap::Overlap;
use self::player::Player;
use self::tally::Tally;
use crate::data::animation::Animation;
use crate::data::model::Model;
use crate::source::contact::{Contact, Contacts};
use crate::source::motion::Performance;

/// From the stage's metres.
const CENTIMETRES: f32 = 100.0;

/// What an animation is measured on, and against. The animation has the performance's frames.
pub struct Bench<'a> {
    pub model: &'a Model,
    pub gauge: &'a Gauge,
    pub performance: &'a Performance,
    pub contacts: &'a Contacts,
    /// The frame after which the body is a ragdoll, which has no contacts to find.
    pub limp_from: Option<usize>,
}

/// Without a `plain` transfer to compare with, the `result` stands for both.
pub fn report(bench: &Bench, plain: Option<&Animation>, result: &Animation) -> Report {
    let source = Source::new(bench);
    let (after, steps) = measures(bench, &source, result);
    let before = plain.map_or_else(|| after.clone(), |plain| measures(bench, &source, plain).0);
    Report { before, after, contact: coverage(bench, steps) }
}

/// Also returns the number of steps from frame to frame that sliding was measured over.
fn measures(bench: &Bench, source: &Source, animation: &Animation) -> (Measures, usize) {
    let (mut supports, mut sinking) = (Supports::new(bench), Sinking::new(bench));
    let (mut overlap, mut meetings) = (Overlap::new(bench.gauge), Meetings::new(bench));
    let mut likeness = Likeness::new(source);
    let poses = &bench.performance.poses;
    Player::new(bench.model, bench.gauge.stage, (poses.frames(), poses.rate), animation, bench.gauge.joints()).play(
        |block| {
            sinking.read(block, supports.read(block));
            overlap.read(block);
            meetings.read(block);
            likeness.read(block);
        },
    );

    let length = |tally: &Tally| bench.summary(tally, CENTIMETRES);
    let angle = |tally: &Tally| bench.summary(tally, 1f32.to_degrees());
    let by_part =
        |[feet, hands, other]: &[Tally; 3]| ByPart { feet: length(feet), hands: length(hands), other: length(other) };
    let measures = Measures {
        sliding_cm_s: by_part(&supports.sliding),
        floating_cm: by_part(&supports.floating),
        sinking_cm: length(&sinking.depth),
        penetration_cm: length(&overlap.depth),
        hand_gap_cm: length(&meetings.gap),
        added_jerk_deg: angle(&likeness.added_jerk()),
        deviation_deg: angle(&likeness.deviation()),
    };
    (measures, supports.steps)
}

fn coverage(bench: &Bench, measured_steps: usize) -> Coverage {
    let (Performance { rig, poses, .. }, supports) = (bench.performance, &bench.contacts.supports);
    let steps = |contact: &Contact| contact.frames.end.min(poses.frames() - 1).saturating_sub(contact.frames.start);
    let total = |part| {
        let of_part = supports.iter().filter(|contact| contact.part == part);
        let seconds = of_part.clone().map(steps).sum::<usize>() as f32 / poses.rate;
        ContactTotal { part: rig.body.describe(part), count: of_part.count(), seconds }
    };
    let mut is_carried = vec![false; poses.frames()];
    supports.iter().for_each(|contact| is_carried[contact.frames.clone()].fill(true));
    is_carried.truncate(bench.limp_from.map_or(poses.frames(), |from| from + 1));
    let all_steps: usize = supports.iter().map(steps).sum();
    Coverage {
        parts: rig.body.parts().map(total).filter(|total| total.count > 0).collect(),
        carried_share: is_carried.iter().filter(|&&carried| carried).count() as f32 / is_carried.len() as f32,
        measured_share: (all_steps > 0).then(|| measured_steps as f32 / all_steps as f32),
        in_place: bench.contacts.belt.norm() > 0.0,
    }
}

impl Bench<'_> {
    fn summary(&self, tally: &Tally, unit: f32) -> Option<Measure> {
        tally.summary(unit, self.performance.poses.rate, &self.gauge.roles)
    }
}
