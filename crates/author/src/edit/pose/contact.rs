//! `contact`: adds a contact that was not found, or removes one that was.

use retarget_core::anatomy::{Part, Rig};
use retarget_core::error::{Error, Result};
use retarget_core::math::best_by;
use retarget_core::retarget::constrain;
use retarget_core::source::contact::Contact as Support;
use retarget_core::wording::quote;
use serde::Deserialize;

use crate::draft::authoring::check;
use crate::draft::{Context, Draft, Time};
use crate::edit::Apply;

/// Says that a part of the body rests on something for a time, or that it does not.
#[derive(Debug, Clone, Default, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Contact {
    /// A foot, a hand, a lower leg or arm for its knee or elbow, the hips for the seat, the chest or the head.
    pub joint: String,
    /// Whether the part is free, and moves as it does in the take.
    #[serde(default)]
    pub remove: bool,
    /// Whether it keeps only its height, and not its place.
    #[serde(default)]
    pub slide: bool,
    /// The height above the floor of what it rests on. If none, that of the part's nearest contact, or else zero.
    pub height: Option<f32>,
    /// When the span begins; the clip's start, if none.
    pub from: Option<Time>,
    /// When the span ends; the clip's end, if none.
    pub to: Option<Time>,
    /// How long it takes to come and to go, in seconds; 0.5 if none.
    pub ease: Option<f32>,
}

impl Contact {
    /// Plants a part between two times.
    pub fn new(joint: impl Into<String>, from: impl Into<Time>, to: impl Into<Time>) -> Self {
        Self { joint: joint.into(), from: Some(from.into()), to: Some(to.into()), ..Self::default() }
    }
}

impl Apply for Contact {
    fn apply(&self, draft: &mut Draft, context: &Context) -> Result<()> {
        let body = context.body;
        let bone = context.bone(&self.joint)?;
        let rig = &body.rig;
        let span = draft.eased(self.from, self.to, self.ease)?;
        let part = part_of(rig, bone).filter(|part| body.surface.of_part.contains_key(part)).ok_or_else(|| {
            Error::invalid(format!("{} is no part that can rest on something", quote(&self.joint)))
                .at("joint")
                .with_help("choose a foot, a hand, a lower leg, a lower arm, the hips, the chest or the head")
        })?;
        let height = self.height.map(|height| check("height", [height])).transpose()?;

        if self.remove {
            draft.contacts.release(part, &span.held);
        } else {
            let apart = |other: &Support| {
                other.frames.start.saturating_sub(span.held.end).max(span.held.start.saturating_sub(other.frames.end))
            };
            let own = draft.contacts.supports.iter().filter(|other| other.part == part);
            let nearest = best_by(own, |other| -(apart(other) as f32)).map_or(0.0, |other| other.height);
            let height = height.map_or(nearest, |[height]| context.length(height) / body.stride_scale());
            let support = Support { part, frames: span.held.clone(), height, stuck: !self.slide, slope: None };
            if context.holds_contacts {
                constrain::lay_flat(body, &draft.source, &support, &mut draft.poses);
            }
            draft.contacts.add(support);
        }
        Ok(())
    }
}

fn part_of(rig: &Rig, bone: usize) -> Option<Part> {
    let bone_map = &rig.bone_map;
    match rig.limb_of(bone) {
        Some(limb) if bone_map.limbs[limb].extremity().any(|other| other == bone) => Some(Part::End(limb)),
        Some(limb) => (bone_map.limbs[limb].lower == Some(bone)).then_some(Part::Middle(limb)),
        None if bone == bone_map.hips => Some(Part::Seat),
        None if bone_map.spine.contains(&bone) => Some(Part::Back),
        None => (bone_map.head == Some(bone)).then_some(Part::Head),
    }
}
