//! Measures a result as a viewer sees it: its keys played on the real mesh. docs/quality.md defines each measure.
//!
//! Nothing here uses the solver, its constraints or its shapes, so their faults cannot hide themselves. A [`MeasuredSkin`]
//! holds what is measured of a character. The [`player`] poses it a block of moments at a time, in vector lanes, and
//! [`floor`], [`overlap`], [`meeting`], [`likeness`], [`seams`] and [`posture`] each read the blocks into a [`tally`].
//!
//! A [`report`] reads the whole clip. A [`Check`] reads a few frames and needs only the [`MeasuredRig`], so that every
//! conversion can afford it. [`strain`] reads a few fixed poses, and needs no take.

mod check;
mod cloud;
mod floor;
mod hull;
mod likeness;
pub mod limits;
mod measured_rig;
mod measured_skin;
mod meeting;
mod overlap;
mod player;
mod posture;
mod report;
mod seams;
mod tally;
mod trial;

pub use check::Check;
pub use measured_rig::MeasuredRig;
pub use measured_skin::MeasuredSkin;
pub use report::{ByPart, ContactTotal, Coverage, Measure, Measures, Report};
pub use trial::{Strain, strain};

use self::floor::{Sinking, Supports};
use self::likeness::{Detail, Directions, Likeness};
use self::meeting::Meetings;
use self::overlap::Overlap;
use self::player::Player;
use self::tally::Tally;
use crate::data::animation::Animation;
use crate::data::model::Model;
use crate::source::contact::{Contact, Contacts};
use crate::source::motion::SourceMotion;

/// Centimetres in one of the stage's metres.
const CENTIMETRES: f32 = 100.0;

/// What an animation is measured on, and against. The animation has the source motion's frames.
pub struct Subject<'a> {
    pub model: &'a Model,
    pub measured_skin: &'a MeasuredSkin,
    pub source: &'a SourceMotion,
    pub contacts: &'a Contacts,
    /// The frame after which the body is a ragdoll, which has no contacts to find.
    pub limp_from: Option<usize>,
}

/// Measures the `result`, and a `plain` transfer to compare it with. Without one, the result stands for both.
pub fn report(subject: &Subject, plain: Option<&Animation>, result: &Animation) -> Report {
    let frames: Vec<usize> = (0..subject.source.poses.frames()).collect();
    let directions = Directions::new(subject.source, &subject.measured_skin.rig, &frames, Detail::Full);
    let (after, steps) = measures(subject, &directions, result);
    let before = plain.map_or_else(|| after.clone(), |plain| measures(subject, &directions, plain).0);
    Report { before, after, contact: coverage(subject, steps) }
}

/// The measures of one animation, and the number of steps from frame to frame that sliding was measured over.
fn measures(subject: &Subject, directions: &Directions, animation: &Animation) -> (Measures, usize) {
    let mut supports = Supports::new(subject);
    let mut sinking = Sinking::new(subject);
    let mut overlap = Overlap::new(subject.measured_skin);
    let mut meetings = Meetings::new(subject);
    let mut likeness = Likeness::new(directions);
    let [mut tears, mut collapse, mut wringing] = <[Tally; 3]>::default();
    let poses = &subject.source.poses;
    let rig = &subject.measured_skin.rig;
    Player::new(subject.model, rig.stage, (poses.frames(), poses.rate), animation, subject.measured_skin.joints())
        .play(|block| {
            sinking.read(block, supports.read(block));
            overlap.read(block);
            meetings.read(block);
            likeness.read(block);
            if !block.is_between {
                rig.seams.read(block, &mut tears);
                rig.posture.read_collapse(block, &mut collapse);
                rig.posture.read_wringing(block, &mut wringing);
            }
        });

    let length = |tally: &Tally| subject.summary(tally, CENTIMETRES);
    let angle = |tally: &Tally| subject.summary(tally, 1f32.to_degrees());
    let by_part =
        |[feet, hands, other]: &[Tally; 3]| ByPart { feet: length(feet), hands: length(hands), other: length(other) };
    let is_toes = |bone: usize| rig.bone_map.limbs.iter().any(|limb| limb.toes == Some(bone));
    let measures = Measures {
        sliding_cm_s: by_part(&supports.sliding),
        floating_cm: by_part(&supports.floating),
        sinking_cm: length(&sinking.depth),
        penetration_cm: length(&overlap.depth),
        hand_gap_cm: length(&meetings.gap),
        added_jerk_deg: angle(&likeness.added_jerk(&|bone| !is_toes(bone))),
        toe_jerk_deg: angle(&likeness.added_jerk(&is_toes)),
        deviation_deg: angle(&likeness.deviation()),
        tearing_cm: tears.summary(CENTIMETRES, poses.rate, &|seam| rig.sides(subject.model, seam)[0].clone()),
        collapse_percent: subject.summary(&collapse, 100.0),
        wringing_deg: angle(&wringing),
    };
    (measures, supports.steps)
}

fn coverage(subject: &Subject, measured_steps: usize) -> Coverage {
    let SourceMotion { rig, poses, .. } = subject.source;
    let supports = &subject.contacts.supports;
    let steps = |contact: &Contact| contact.frames.end.min(poses.frames() - 1).saturating_sub(contact.frames.start);
    let total = |part| {
        let of_part = supports.iter().filter(|contact| contact.part == part);
        let seconds = of_part.clone().map(steps).sum::<usize>() as f32 / poses.rate;
        ContactTotal { part: rig.bone_map.describe(part), count: of_part.count(), seconds }
    };
    let mut is_carried = vec![false; poses.frames()];
    supports.iter().for_each(|contact| is_carried[contact.frames.clone()].fill(true));
    is_carried.truncate(subject.limp_from.map_or(poses.frames(), |from| from + 1));
    let all_steps: usize = supports.iter().map(steps).sum();
    Coverage {
        parts: rig.bone_map.parts().map(total).filter(|total| total.count > 0).collect(),
        carried_share: is_carried.iter().filter(|&&carried| carried).count() as f32 / is_carried.len() as f32,
        measured_share: (all_steps > 0).then(|| measured_steps as f32 / all_steps as f32),
        in_place: subject.contacts.belt.norm() > 0.0,
    }
}

impl Subject<'_> {
    fn summary(&self, tally: &Tally, unit: f32) -> Option<Measure> {
        tally.summary(unit, self.source.poses.rate, &|bone| self.measured_skin.rig.roles[bone].clone())
    }
}
