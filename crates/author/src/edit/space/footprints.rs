//! `footprints`: keeps the performer's own places, where a transfer would scale them to the character's legs.

use retarget_core::anatomy::{LimbKind, Part, standard};
use retarget_core::data::user_constraint::UserConstraintKind;
use retarget_core::error::{Error, Result};
use retarget_core::math::signal::{interpolated, smoothed};
use retarget_core::math::{Rigid, UP, Vec3, best_by, horizontal};
use serde::Deserialize;

use super::terrain::BODY_SMOOTHING;
use crate::draft::{Context, Draft, Time};
use crate::edit::{Apply, within};

/// A character can follow a performer who is this many times its own size, at least and at most.
const SIZES: (f32, f32) = (0.25, 2.0);

/// Steps where the performer stepped, in true metres, and may put the hands where theirs were: for props and pairs.
#[derive(Debug, Clone, Default, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Footprints {
    /// The length of the take's unit, in metres. If none, the usual unit in which the performer is an adult.
    pub unit: Option<f32>,
    /// Whether the wrists keep their places too.
    #[serde(default)]
    pub hands: bool,
    /// When the hands begin to keep their places; the start, if none.
    pub from: Option<Time>,
    /// When the hands cease to keep their places; the end, if none.
    pub to: Option<Time>,
    /// How long the hands take to come and to go, in seconds; 0.5 if none.
    pub ease: Option<f32>,
}

impl Footprints {
    /// The factor from the source motion's metres to true ones on the stage.
    fn scale(&self, context: &Context) -> Result<f32> {
        let unit = self.unit.or(standard::likely_unit(context.performer_leg).map(|(_, metres)| metres));
        let unit = unit.ok_or_else(|| {
            let guess = standard::LEG / context.performer_leg;
            Error::invalid(format!("the take's unit is unknown: its legs are {} long", context.performer_leg))
                .with_help(format!("give its length in metres; unit = {guess:.4} makes the performer an adult"))
        })?;
        let per_unit = context.length(context.performer_leg / standard::LEG);
        let own = context.body.stride_scale() / per_unit;
        let range = (SIZES.0 * own, SIZES.1 * own);
        let too_far = |error: Error| {
            let cause = format!("the performer's legs would be {:.2} times the character's", unit / own);
            let help = format!("give a unit from {:.4} to {:.4} m, or scale the character", range.0, range.1);
            Error::invalid(cause).at(error.place().unwrap_or_default()).with_help(help)
        };
        Ok(within("unit", unit, range).map_err(too_far)? * per_unit)
    }
}

impl Apply for Footprints {
    fn apply(&self, draft: &mut Draft, context: &Context) -> Result<()> {
        let body = context.body;
        let scale = self.scale(context)?;
        let bone_map = &body.rig.bone_map;
        let own = body.stride_scale();
        let span = draft.eased(self.from, self.to, self.ease)?;
        let source = draft.source.clone();
        let true_place = |point: Vec3| context.origin + (point - context.origin / own) * scale;
        let true_tip =
            |limb: usize, frame| true_place(source.rig.bone_map.limbs[limb].tip_in(source.poses.frame(frame)));

        // Stairs keep their true height too.
        let rises = |part: Option<Part>| {
            let mut rises = vec![None; draft.frames()];
            let feet = draft.contacts.supports.iter().filter(|contact| bone_map.is_foot(contact.part));
            for contact in feet.filter(|contact| part.is_none_or(|part| part == contact.part)) {
                rises[contact.frames.clone()].fill(Some(contact.height * (scale - own)));
            }
            interpolated(&rises)
        };
        let feet: Vec<Vec<f32>> = (0..bone_map.limbs.len()).map(|limb| rises(Some(Part::End(limb)))).collect();
        let shift = |(frame, rise): (usize, f32)| {
            let hips = true_place(source.rig.bone_map.between_sockets(LimbKind::Leg, source.poses.frame(frame)));
            Rigid::shift(horizontal(hips) - draft.place(body, frame) + UP * rise)
        };
        let rises = smoothed(&rises(None), draft.poses.frames_in(BODY_SMOOTHING));
        let moves: Vec<Rigid> = rises.into_iter().enumerate().map(shift).collect();
        let heights: Vec<f32> = draft.contacts.supports.iter().map(|contact| contact.height * scale / own).collect();
        draft.restep(body, &moves, |limb, frame, foot| {
            Rigid::new(horizontal(true_tip(limb, frame)) + UP * (foot.translation.y + feet[limb][frame]), foot.rotation)
        });
        draft.contacts.supports.iter_mut().zip(heights).for_each(|(contact, height)| contact.height = height);
        draft.contacts.belt *= scale / own;

        for (index, limb) in bone_map.limbs.iter().enumerate() {
            let handle = (limb.last(), limb.tip);
            let name = bone_map.describe(Part::End(index));
            if limb.kind == LimbKind::Leg {
                // One moment of each plant fixes its place, and leaves the foot free to roll.
                let plants =
                    draft.contacts.supports.iter().filter(|plant| plant.part == Part::End(index) && plant.stuck);
                let lowest = |frames| best_by(frames, |&frame| -true_tip(index, frame).y);
                let frames: Vec<usize> = plants.filter_map(|plant| lowest(plant.frames.clone())).collect();
                let place = |frame| frames.contains(&frame).then(|| Rigid::shift(true_tip(index, frame)));
                draft.user_constraint(
                    UserConstraintKind::Footprint,
                    handle,
                    format!("the footprint of the {name}"),
                    place,
                );
            } else if self.hands {
                let gap = |(frame, pose)| (true_tip(index, frame) - limb.tip_in(pose)) * span.amount(frame);
                let gaps: Vec<Rigid> = draft.poses.iter().enumerate().map(gap).map(Rigid::shift).collect();
                draft.move_tip(body, index, &gaps);
                draft.free(context, limb.last(), &span);
                let place = |frame| span.held.contains(&frame).then(|| Rigid::shift(true_tip(index, frame)));
                draft.user_constraint(
                    UserConstraintKind::Place,
                    handle,
                    format!("the performer's place of the {name}"),
                    place,
                );
            }
        }
        Ok(())
    }
}
