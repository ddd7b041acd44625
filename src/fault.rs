//! The faults by which clips are ranked and gated, each one figure of a [`Report`].

use std::fmt;

use retarget_core::math::best_by;
use retarget_core::quality::{ByPart, Coverage, Measure, Measures, Report, limits};
use serde::Serialize;

use crate::options::{Flag, Setting};

/// Something that can be wrong with a clip.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Fault {
    /// The mean speed of the planted feet, or of the hands on the floor if that is greater.
    Slide,
    /// The greatest speed of a planted foot, or of a hand on the floor.
    Slip,
    /// The widest gap under a part that should rest on something.
    Float,
    /// The greatest depth of the skin in the floor.
    Sink,
    /// The greatest depth of a limb in the body.
    Penetration,
    /// The widest gap between hands that should meet.
    HandGap,
    /// The greatest jerk added to a bone.
    Jerk,
    /// The mean angle between the bones and those of the take.
    Deviation,
    /// The share of the frames in which nothing carries the body.
    Airborne,
    /// The widest tear in the skin.
    Tearing,
    /// The greatest loss of the trunk's length or width.
    Collapse,
    /// The greatest twist of a joint beyond what a body can do.
    Wringing,
    /// The greatest angle between one bone and that of the take.
    BoneDeviation,
    /// The greatest jerk added to the toes.
    ToeJerk,
}

/// How much of a fault a clip has.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Flaw {
    /// The kind of fault.
    pub fault: Fault,
    /// The amount, in the fault's [unit](Fault::unit).
    pub value: f32,
    /// The value divided by the one at which a viewer starts to notice, so that different faults compare.
    pub severity: f32,
    /// The bone and frame at which the fault is worst; none for a fault of the clip as a whole.
    #[serde(flatten)]
    pub spot: Option<Spot>,
}

/// A bone at a moment.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Spot {
    /// The frame, counted from 0.
    pub frame: usize,
    /// The time, in seconds.
    pub time: f32,
    /// The bone's role, such as `leftFoot`.
    pub bone: String,
}

impl Fault {
    /// Every fault.
    pub const ALL: [Self; 14] = [
        Self::Slide,
        Self::Slip,
        Self::Float,
        Self::Sink,
        Self::Penetration,
        Self::HandGap,
        Self::Jerk,
        Self::Deviation,
        Self::Airborne,
        Self::Tearing,
        Self::Collapse,
        Self::Wringing,
        Self::BoneDeviation,
        Self::ToeJerk,
    ];

    /// The fault's name in words, its limit's name, its unit, and the value at which a viewer starts to notice it.
    fn facts(self) -> (&'static str, &'static str, &'static str, f32) {
        match self {
            Self::Slide => ("sliding", "max-slide", "cm/s", 3.0),
            Self::Slip => ("slip", "max-slip", "cm/s", 40.0),
            Self::Float => ("floating", "max-float", "cm", 3.0),
            Self::Sink => ("sinking", "max-sink", "cm", 3.0),
            Self::Penetration => ("penetration", "max-penetration", "cm", 6.0),
            Self::HandGap => ("hand gap", "max-hand-gap", "cm", 5.0),
            Self::Jerk => ("added jerk", "max-jerk", "deg", 15.0),
            Self::Deviation => ("deviation", "max-deviation", "deg", 15.0),
            // A sprint is in the air for about half of the time.
            Self::Airborne => ("airborne", "max-airborne", "%", 65.0),
            Self::Tearing => ("tearing", "max-tearing", "cm", limits::TEARING_CM),
            Self::Collapse => ("collapse", "max-collapse", "%", limits::COLLAPSE_PERCENT),
            Self::Wringing => ("wringing", "max-wringing", "deg", limits::WRINGING_DEGREES),
            Self::BoneDeviation => ("bone deviation", "max-bone-deviation", "deg", limits::DEVIATION_DEGREES),
            // Toes are about a third as long as a foot, so the same jolt at their tip is three times the angle.
            Self::ToeJerk => ("toe jerk", "max-toe-jerk", "deg", 45.0),
        }
    }

    /// The setting that limits this fault, in a recipe or on the command line.
    pub fn limit(self) -> Setting {
        let (placeholder, help) = match self {
            Self::Slide => ("CM/S", "Mean speed of planted feet or hands"),
            Self::Slip => ("CM/S", "Greatest speed of planted feet or hands"),
            Self::Float => ("CM", "Gap under a part that should rest on something"),
            Self::Sink => ("CM", "Depth of the skin in the floor"),
            Self::Penetration => ("CM", "Depth of a limb in the body"),
            Self::HandGap => ("CM", "Gap between hands that should meet"),
            Self::Jerk => ("DEG", "Jerk added to a bone"),
            Self::Deviation => ("DEG", "Mean angle between the bones and those of the take"),
            Self::Airborne => ("PERCENT", "Share of a clip without any contact"),
            Self::Tearing => ("CM", "Tear in the skin"),
            Self::Collapse => ("PERCENT", "Loss of the trunk's length or width"),
            Self::Wringing => ("DEG", "Twist of a joint beyond what a body can do"),
            Self::BoneDeviation => ("DEG", "Greatest angle between a bone and that of the take"),
            Self::ToeJerk => ("DEG", "Jerk added to the toes"),
        };
        Setting { key: self.limit_name(), flag: Flag::Value(placeholder), help, in_graphs: false }
    }

    /// The name of the fault's limit, as a key of a recipe and as a flag: `max-slide` and so on.
    pub fn limit_name(self) -> &'static str {
        self.facts().1
    }

    /// The fault's unit: `cm/s`, `cm`, `deg` or `%`. Centimetres are on the character scaled to a height of 175 cm.
    pub fn unit(self) -> &'static str {
        self.facts().2
    }

    /// Whether the fault is measured as a mean over the clip, and not at its worst moment.
    pub fn is_mean(self) -> bool {
        matches!(self, Self::Slide | Self::Deviation | Self::Airborne)
    }

    /// How much of this fault the result has; none if it does not apply, as to hands that never meet.
    pub fn of(self, report: &Report) -> Option<Flaw> {
        self.among(&report.after, &report.contact)
    }

    /// How much of this fault the plain transfer has. Its worst bone and frame may differ from the result's.
    pub fn of_plain(self, report: &Report) -> Option<Flaw> {
        self.among(&report.before, &report.contact)
    }

    fn among(self, all: &Measures, contact: &Coverage) -> Option<Flaw> {
        let ByPart { feet, hands, other, .. } = &all.floating_cm;
        let measures: &[&Option<Measure>] = match self {
            Self::Slide | Self::Slip => &[&all.sliding_cm_s.feet, &all.sliding_cm_s.hands],
            Self::Float => &[feet, hands, other],
            Self::Sink => &[&all.sinking_cm],
            Self::Penetration => &[&all.penetration_cm],
            Self::HandGap => &[&all.hand_gap_cm],
            Self::Jerk => &[&all.added_jerk_deg],
            Self::Deviation | Self::BoneDeviation => &[&all.deviation_deg],
            Self::ToeJerk => &[&all.toe_jerk_deg],
            Self::Tearing => &[&all.tearing_cm],
            Self::Collapse => &[&all.collapse_percent],
            Self::Wringing => &[&all.wringing_deg],
            Self::Airborne => return Some(self.flaw((1.0 - contact.carried_share) * 100.0, None)),
        };
        let figure = |measure: &Measure| if self.is_mean() { measure.mean } else { measure.worst };
        let found = best_by(measures.iter().copied().flatten(), |measure| figure(measure))?;
        let spot = (found.worst > 0.0).then(|| Spot { frame: found.frame, time: found.time, bone: found.bone.clone() });
        Some(self.flaw(figure(found), spot))
    }

    fn flaw(self, value: f32, spot: Option<Spot>) -> Flaw {
        Flaw { fault: self, value, severity: value / self.facts().3, spot }
    }
}

impl Flaw {
    /// Whether a viewer is likely to see the flaw.
    pub fn is_noticeable(&self) -> bool {
        self.severity >= 1.0
    }

    /// Whether the flaw is worth reporting. Even a good clip has time in the air, a bent trunk and the like, so those
    /// count only once they are noticeable.
    pub fn is_telling(&self) -> bool {
        use Fault::{Airborne, BoneDeviation, Collapse, Tearing, ToeJerk, Wringing};
        self.is_noticeable()
            || !matches!(self.fault, Airborne | Tearing | Collapse | Wringing | BoneDeviation | ToeJerk)
    }
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.facts().0)
    }
}

impl fmt::Display for Flaw {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {:.2} {}", self.fault, self.value, self.fault.unit())?;
        self.spot.iter().try_for_each(|spot| write!(f, " ({}, frame {})", spot.bone, spot.frame))
    }
}
