//! `offset`: a constant correction of posture.

use retarget_core::error::{Error, Result};
use retarget_core::math::Quat;
use retarget_core::math::rotation::log;
use serde::Deserialize;

use crate::draft::authoring::{check, euler};
use crate::draft::context::Named;
use crate::draft::displace::{Displacement, check_channels};
use crate::draft::{Context, Draft, Time};
use crate::edit::Apply;

/// Adds the same offset to a joint in every frame. Contacts and touches still hold, so wider arms still clap.
#[derive(Debug, Clone, Default, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Offset {
    /// A role, or the name of any node.
    pub joint: String,
    /// A turn in degrees, about the same axes as that of a [`Keyframe`](crate::edit::Keyframe).
    pub rotation: Option<[f32; 3]>,
    /// A shift, which only the hips or a joint without a role can have.
    pub translation: Option<[f32; 3]>,
    /// How far IK moves the joint, in the character's world.
    pub goal: Option<[f32; 3]>,
    /// When the span begins; the clip's start, if none.
    pub from: Option<Time>,
    /// When the span ends; the clip's end, if none.
    pub to: Option<Time>,
    /// How long it takes to come and to go, in seconds; 0.5 if none.
    pub ease: Option<f32>,
}

impl Offset {
    /// Turns a joint throughout.
    pub fn new(joint: impl Into<String>, rotation: [f32; 3]) -> Self {
        Self { joint: joint.into(), rotation: Some(rotation), ..Self::default() }
    }
}

impl Apply for Offset {
    fn apply(&self, draft: &mut Draft, context: &Context) -> Result<()> {
        let named = context.movable(&self.joint)?;
        let span = draft.eased(self.from, self.to, self.ease)?;
        if self.rotation.or(self.translation).or(self.goal).is_none() {
            return Err(Error::invalid("it offsets nothing").with_help("add a rotation, a translation or a goal"));
        }
        check_channels(named, context, self.translation.is_some(), self.goal.is_some())?;
        let turn = log(euler(self.rotation.unwrap_or_default())?);
        let translation = context.vector(check("translation", self.translation.unwrap_or_default())?);
        let goal = context.vector(check("goal", self.goal.unwrap_or_default())?);
        let offset = |frame: usize| {
            let amount = span.amount(frame);
            let rotation = Quat::from_scaled_axis(turn * amount);
            Displacement { rotation, translation: translation * amount, goal: goal * amount }
        };

        match named {
            Named::Extra(joint) => draft.displace_extra(context, joint, span.frames.clone(), offset),
            Named::Bone(bone) => {
                let rig = &context.body.rig;
                if self.goal.is_some() && !crate::draft::posing::can_bring(rig, rig.main_bone(bone)) {
                    return Err(Error::invalid("only the hips and the joints of a limb's lower half have a goal here")
                        .at("goal")
                        .with_help("use a rotation, or the op key"));
                }
                draft.displace(context, bone, span.frames.clone(), offset);
            }
        }
        Ok(())
    }
}
