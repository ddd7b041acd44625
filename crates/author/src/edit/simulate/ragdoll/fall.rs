//! From the keys of the op to a simulation.

use retarget_core::data::clip::frames_for;
use retarget_core::error::{Error, Result, Warning, WarningKind};
use retarget_core::math::{Rigid, UP, Vec3};

use super::{Ragdoll, aftermath};
use crate::draft::authoring::check;
use crate::draft::ground::Ground;
use crate::draft::{Context, Draft};
use crate::edit::within;
use crate::physics::ragdoll::{self, Fall, Hit};
use crate::physics::{gravity, metre};

/// The mass that an impulse acts on, in kilograms, whatever the character's size.
const BODY_MASS: f32 = 70.0;
/// Each key's default and its usable values.
const FRICTION: (f32, (f32, f32)) = (0.7, (0.0, 5.0));
const TONE: (f32, (f32, f32)) = (1.0, (0.0, 10.0));
const GRAVITY: (f32, (f32, f32)) = (1.0, (0.0, 10.0));
/// The largest impulse, in newton seconds.
const HARDEST_HIT: f32 = 2000.0;
/// The longest fall, and how long one may last if no duration is given, in seconds.
const LONGEST: f32 = 600.0;
const TIME_LIMIT: f32 = 15.0;

impl Ragdoll {
    pub(super) fn fall(&self, draft: &mut Draft, context: &Context) -> Result<()> {
        let body = context.body;
        let from = draft.frame_at(self.from).map_err(|error| error.at("from"))?;
        let chosen = |key: &str, number: Option<f32>, (usual, range)| within(key, number.unwrap_or(usual), range);
        let seconds = chosen("duration", self.duration, (TIME_LIMIT, (0.0, LONGEST)))?;
        let most =
            frames_for(from as f32 + seconds * draft.poses.rate).map_err(|error| error.at("duration"))? - from - 1;
        let hit = self.hit(context)?;
        let friction = chosen("friction", self.friction, FRICTION)?;
        let tone = chosen("tone", self.tone, TONE)?;
        let factor = chosen("gravity", self.gravity, GRAVITY)?;

        aftermath::leave_belt(draft, context);
        draft.ground = self.mesh.clone().or(draft.ground.take());
        let mut ground = draft.ground.as_ref().map(|path| Ground::open(path, context)).transpose()?;
        let mut floor = draft.contacts.floor * body.stride_scale();
        // A mesh under the body may lead below the floor. One beside it stands on the floor, or is sunk into it.
        let hips = draft.place(body, from) + UP * draft.poses.frame(from)[0].translation.y;
        if let Some(ground) = ground.as_mut().and_then(|ground| ground.height(hips).map(|_| ground)) {
            floor = ground.triangles.iter().flatten().map(|corner| corner.y).fold(floor, f32::min);
        }
        let fall = Fall {
            body,
            shells: &body.loose(context.model).shells,
            ranges: context.ranges,
            poses: &draft.poses,
            from,
            hit,
            gravity: gravity(&body.stage) * factor,
            friction,
            tone,
            floor,
            ground: ground.as_ref().map_or(&[], |ground| &ground.triangles),
        };
        let mut fallen = ragdoll::simulate(&fall, most)?;
        if self.duration.is_some() {
            let held = |frame: usize| (frame.min(fallen.poses.frames() - 1), Rigid::identity());
            fallen.poses = fallen.poses.excerpt(&(0..=most).map(held).collect::<Vec<_>>());
        } else if !fallen.is_at_rest {
            let message =
                format!("the ragdoll still moves after {TIME_LIMIT} s, where the clip ends: give it a duration");
            let end = (from + most) as f32 / draft.poses.rate;
            draft.warnings.push(Warning::new(WarningKind::Unmet, message).with_time(end));
        }
        draft.contacts.floor = floor / body.stride_scale();
        aftermath::end_with(draft, body, from, &fallen.poses);
        Ok(())
    }

    fn hit(&self, context: &Context) -> Result<Option<Hit>> {
        let body = context.body;
        let bone = self.joint.as_ref().map(|name| context.bone(name)).transpose()?;
        let Some(impulse) = self.impulse else {
            let error = Error::invalid("nothing hits this joint").at("joint").with_help("add impulse = [0, 0, -150]");
            return if bone.is_some() { Err(error) } else { Ok(None) };
        };
        let impulse = Vec3::from(check("impulse", impulse)?);
        within("impulse", impulse.norm(), (0.0, HARDEST_HIT))?;
        let kick = body.stage.turn * impulse * metre(&body.stage) / BODY_MASS;
        Ok(Some(Hit { bone: bone.unwrap_or(body.rig.bone_map.chest()), kick }))
    }
}
