//! `stride`: longer or shorter steps at the same pace.

use retarget_core::error::Result;
use retarget_core::math::Vec3;
use serde::Deserialize;

use crate::draft::{Context, Draft, Time};
use crate::edit::{Apply, within};

/// Legs cannot take steps much longer than this many times their own.
pub(crate) const FACTORS: (f32, f32) = (0.0, 2.0);

/// Scales the length of the steps, and so the travel. Their timing and their width stay.
#[derive(Debug, Clone, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Stride {
    /// The factor on the length of a step: from 0, which steps on the spot, to 2.
    pub factor: f32,
    /// When the span begins; the clip's start, if none.
    pub from: Option<Time>,
    /// When the span ends; the clip's end, if none.
    pub to: Option<Time>,
    /// How long the steps take to change before the span and after it, in seconds; 0.5 if none.
    pub ease: Option<f32>,
}

impl Stride {
    /// Scales the steps of the whole clip.
    pub fn new(factor: f32) -> Self {
        Self { factor, from: None, to: None, ease: None }
    }
}

impl Apply for Stride {
    fn apply(&self, draft: &mut Draft, context: &Context) -> Result<()> {
        let gain = within("factor", self.factor, FACTORS)? - 1.0;
        let body = context.body;
        let span = draft.eased(self.from, self.to, self.ease)?;
        let belt = draft.contacts.belt;
        let frames = draft.frames();
        draft.ride(body, Vec3::zeros());
        if draft.source.is_loop && span.held.len() == frames {
            draft.amid_rounds(body, |draft| {
                draft.stretch(body, |_| gain);
                frames - 1
            });
        } else {
            draft.stretch(body, |frame| gain * span.amount(frame));
        }
        draft.ride(body, belt * (1.0 + gain * span.held.len() as f32 / frames as f32));
        Ok(())
    }
}
