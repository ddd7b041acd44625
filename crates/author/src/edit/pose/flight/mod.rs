//! `flight`: the centre of mass follows gravity for a time, with the least effort on the ground around it.

mod arc;
mod body;

use std::ops::RangeInclusive;

use retarget_core::anatomy::{LimbKind, Part};
use retarget_core::data::user_constraint::UserConstraintKind;
use retarget_core::error::{Error, Result};
use retarget_core::math::signal::widened;
use retarget_core::math::{Rigid, UP, Vec3, horizontal};
use retarget_core::source::contact::Slope;
use serde::Deserialize;

use self::arc::{Jump, NEIGHBOURS};
use self::body::Jumper;
use crate::draft::authoring::{check, ease};
use crate::draft::{Context, Draft, Time, posing};
use crate::edit::Apply;

/// The push and the landing each take as long as the flight, within these bounds, in seconds.
const PREPARATION: (f32, f32) = (0.7, 1.0);
/// The deepest crouch, and how far the body leans out over its feet at most, in leg lengths.
const DEPTH: f32 = 0.33;
const LEAD: f32 = 0.3;
/// A jump of this many leg lengths takes the whole body's help.
const FULL_JUMP: f32 = 0.3;

/// Makes the body leave the ground at one time and land at another. On a standing clip, that is a jump.
#[derive(Debug, Clone, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Flight {
    /// The take-off.
    pub from: Time,
    /// The landing.
    pub to: Time,
    /// How far the landing and the rest of the clip are moved, in the character's world.
    pub landing: Option<[f32; 3]>,
    /// How long the push and the landing take, in seconds. If none, as long as the flight, from 0.7 to 1.
    pub ease: Option<f32>,
    /// Whether free arms swing with the jump. They do, if none.
    pub arms: Option<bool>,
}

impl Flight {
    /// A flight that lands where the take is by then.
    pub fn new(from: impl Into<Time>, to: impl Into<Time>) -> Self {
        Self { from: from.into(), to: to.into(), landing: None, ease: None, arms: None }
    }
}

impl Apply for Flight {
    fn apply(&self, draft: &mut Draft, context: &Context) -> Result<()> {
        let body = context.body;
        let span = draft.span(Some(self.from), Some(self.to))?;
        let rate = draft.poses.rate;
        let bone_map = &body.rig.bone_map;
        let leg = body.rig.leg_length();
        let off = span.start;
        let on = span.end - 1;
        if span.len() < 3 {
            let help = format!("the nearest time is {:.2}", (off + 2) as f32 / rate);
            return Err(Error::invalid("a flight needs a frame in the air").at("to").with_help(help));
        }
        let duration = (on - off) as f32 / rate;
        let gravity = context.gravity();
        let preparation = ease(self.ease.or(Some(duration.clamp(PREPARATION.0, PREPARATION.1))))?;
        let landing = context.vector(check("landing", self.landing.unwrap_or_default())?);
        let frames = widened(&span, draft.poses.frames_in(preparation).max(NEIGHBOURS) + NEIGHBOURS, draft.frames());

        // The solve raises or lowers a body until its feet are on the floor, and the arc must start and end there.
        let lifts = draft
            .solved_view(context, &span, |view| [off, on].map(|frame| body.masses().centre(view.poses.frame(frame))));
        let lifts = [
            lifts[0] - body.masses().centre(draft.poses.frame(off)),
            lifts[1] - body.masses().centre(draft.poses.frame(on)),
        ];
        let centres: Vec<Vec3> = frames.clone().map(|frame| body.masses().centre(draft.poses.frame(frame))).collect();
        bone_map.parts().for_each(|part| draft.contacts.lift(part, &(off + 1..on)));
        move_landing(draft, context, off..=on, landing)?;
        let flight = off - frames.start..=on - frames.start;

        // What the take lacks of the height that this flight has at its middle.
        let [start, middle, end] = [off, (off + on) / 2, on].map(|frame| centres[frame - frames.start].y);
        let lacking = gravity * duration * duration / 8.0 - (middle - (start + end) / 2.0);
        let before = draft.poses.clone();
        let vigour = (lacking / (FULL_JUMP * leg)).clamp(0.0, 1.0).sqrt();
        let jumper = Jumper { body, poses: &before, flight: off..=on, vigour };
        // So far that the body need not first sway back to gain its speed.
        let lead = (horizontal(landing) * preparation / (3.0 * duration + 2.0 * preparation)).cap_magnitude(LEAD * leg);
        let edge = |edge: usize, frame: usize, ahead: Vec3| {
            let planted = draft.contacts.supports.iter().filter(|contact| contact.frames.contains(&frame));
            let legs = planted.filter_map(|contact| match contact.part {
                Part::End(limb) if bone_map.is_foot(contact.part) => Some(limb),
                _ => None,
            });
            ahead + UP * jumper.headroom(edge, ahead, legs).max(-DEPTH * leg)
        };
        let edges = [edge(0, off, lead), edge(1, on, -lead) + landing];
        let jump = Jump { centres: &centres, rate, flight, edges, landing, gravity, depth: DEPTH * leg };
        let path: Vec<Vec3> = centres.iter().zip(jump.displacements()).map(|(centre, moved)| centre + moved).collect();

        let is_free = |limb: usize| {
            let is_busy =
                |frames_of: std::ops::Range<usize>| frames_of.start < frames.end && frames.start < frames_of.end;
            self.arms != Some(false)
                && bone_map.limbs[limb].kind == LimbKind::Arm
                && !draft
                    .contacts
                    .supports
                    .iter()
                    .any(|other| other.part == Part::End(limb) && is_busy(other.frames.clone()))
        };
        let arms: Vec<usize> = (0..bone_map.limbs.len()).filter(|&limb| is_free(limb)).collect();
        arms.iter().for_each(|&arm| draft.contacts.release(Part::End(arm), &frames));
        jumper.pose(
            &frames,
            &path,
            &arms.iter().map(|&arm| &bone_map.limbs[arm]).collect::<Vec<_>>(),
            &mut draft.poses,
        );
        let label = format!("the flight from {:.2} s", off as f32 / rate);
        let lift = |frame: usize| lifts[0].lerp(&lifts[1], (frame - off) as f32 / (on - off) as f32);
        let place = |frame| span.contains(&frame).then(|| Rigid::shift(path[frame - frames.start] + lift(frame)));
        draft.user_constraint(UserConstraintKind::Mass, (bone_map.hips, Vec3::zeros()), label, place);
        Ok(())
    }
}

/// Moves all that follows a flight, and the flight's own frames by their share.
fn move_landing(draft: &mut Draft, context: &Context, flight: RangeInclusive<usize>, landing: Vec3) -> Result<()> {
    let (off, on) = flight.into_inner();
    let in_take = landing / context.body.stride_scale();
    for contact in draft.contacts.supports.iter_mut().filter(|contact| contact.frames.start >= on) {
        // What takes the floor's place is as level as the floor.
        if contact.height == 0.0 {
            contact.slope.get_or_insert(Slope { at: Vec3::zeros(), gradient: Vec3::zeros() });
        }
        contact.height += in_take.y;
        if contact.height < 0.0 && landing.y < 0.0 {
            let help = "a flight can land on something, and come down from it again, but not go below the floor";
            return Err(Error::invalid("the landing is below the floor").at("landing").with_help(help));
        }
    }
    for frame in off..draft.frames() {
        let share = ((frame - off) as f32 / (on - off) as f32).min(1.0);
        posing::shift(draft.poses.frame_mut(frame), landing * share);
        posing::shift(draft.source.poses.frame_mut(frame), in_take * share);
        draft
            .user_constraints
            .iter_mut()
            .for_each(|user_constraint| user_constraint.targets[frame].place.translation += landing * share);
    }
    Ok(())
}
