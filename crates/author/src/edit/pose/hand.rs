//! `hand`: gives the fingers a shape.

use retarget_core::anatomy::{self, LimbKind, Side};
use retarget_core::error::{Error, Result, Warning, WarningKind};
use retarget_core::retarget::transfer::shape_hand;
use retarget_core::wording::quote;
use serde::Deserialize;

use crate::draft::{Context, Draft, Time};
use crate::edit::Apply;

/// Fingers close faster than a limb moves, in seconds.
const EASE: f32 = 0.25;

/// Replaces the motion of the fingers with one shape during a span.
#[derive(Debug, Clone, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Hand {
    /// What the fingers do.
    pub shape: HandShape,
    /// The hand, by its role or its node; both hands, if none.
    pub joint: Option<String>,
    /// When the span begins; the clip's start, if none.
    pub from: Option<Time>,
    /// When the span ends; the clip's end, if none.
    pub to: Option<Time>,
    /// How long it takes to come and to go, in seconds; 0.25 if none.
    pub ease: Option<f32>,
}

/// A shape that suits any character's fingers.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum HandShape {
    /// Loosely curled.
    Relaxed,
    /// Closed, with the thumb outside.
    Fist,
    /// Straight and spread.
    Open,
    /// Around a handle.
    Grip,
    /// A fist with a straight index finger.
    Point,
}

impl Hand {
    /// Shapes both hands throughout.
    pub fn new(shape: HandShape) -> Self {
        Self { shape, joint: None, from: None, to: None, ease: None }
    }

    /// The side of the hand that is named, if one is.
    fn side(&self, context: &Context) -> Result<Option<Side>> {
        let Some(name) = &self.joint else { return Ok(None) };
        let bone = context.bone(name)?;
        let arm =
            context.body.rig.bone_map.limbs_of(LimbKind::Arm).find(|arm| arm.last() == bone).ok_or_else(|| {
                Error::invalid(format!("{} is no hand", quote(name)))
                    .at("joint")
                    .with_help("write leftHand or rightHand")
            })?;
        Ok(Some(arm.side))
    }
}

impl Apply for Hand {
    fn apply(&self, draft: &mut Draft, context: &Context) -> Result<()> {
        let body = context.body;
        let side = self.side(context)?;
        let span = draft.eased(self.from, self.to, self.ease.or(Some(EASE)))?;
        let shape = match self.shape {
            HandShape::Relaxed => anatomy::HandShape::RELAXED,
            HandShape::Fist => anatomy::HandShape::FIST,
            HandShape::Open => anatomy::HandShape::OPEN,
            HandShape::Grip => anatomy::HandShape::GRIP,
            HandShape::Point => anatomy::HandShape::POINT,
        };
        let arms = body.rig.bone_map.limbs_of(LimbKind::Arm).filter(|arm| side.is_none_or(|side| side == arm.side));
        if arms.clone().flat_map(|arm| &arm.fingers).all(|finger| finger.bones.len() < 2) {
            let message = "the character has no jointed fingers, so the op hand changes nothing";
            draft.warnings.push(Warning::new(WarningKind::Unmet, message));
        }
        arms.for_each(|arm| shape_hand(body, arm, &shape, |frame| span.amount(frame), &mut draft.poses));
        Ok(())
    }
}
