//! Where a constraint's target is through time: at one point, or on a curve through several.

use retarget_core::error::{Error, Result};
use retarget_core::math::curve::{Curve, Ends, Spline};
use retarget_core::math::rotation::about;
use retarget_core::math::{Rigid, UP, Vec3};
use serde::Deserialize;

use crate::draft::authoring::check;
use crate::draft::{Context, Draft, Time};

/// A key of a target's curve.
#[derive(Debug, Clone, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Waypoint {
    /// When the target is there.
    pub time: Time,
    /// The target's place, in the character's world.
    pub position: [f32; 3],
    /// The Bézier handles before the point and after it, as offsets from it.
    pub handles: Option<[[f32; 3]; 2]>,
}

impl Waypoint {
    /// A place at a time.
    pub fn new(time: impl Into<Time>, position: [f32; 3]) -> Self {
        Self { time: time.into(), position, handles: None }
    }
}

/// A target on the stage, by frame.
pub(crate) struct TargetCurve {
    curve: Curve,
    /// The times of the first and the last key, if there are several.
    pub from: Option<Time>,
    pub to: Option<Time>,
}

/// The options that an op's target is made of.
pub(crate) struct TargetOptions<'a> {
    pub position: Option<[f32; 3]>,
    pub keys: &'a [Waypoint],
    pub spline: Spline,
    pub relative_to: Option<&'a str>,
    pub at: Option<Time>,
    /// When the op's span begins.
    pub from: Option<Time>,
}

/// The [`TargetOptions`] of an op that has the usual fields.
macro_rules! target_of {
    ($op:ident) => {
        $crate::edit::pose::course::TargetOptions {
            position: $op.position,
            keys: &$op.keys,
            spline: $op.interpolation,
            relative_to: $op.relative_to.as_deref(),
            at: $op.at,
            from: $op.from,
        }
    };
}
pub(crate) use target_of;

impl TargetOptions<'_> {
    /// The move from the space in which a position is given for some `time` to the stage.
    fn space(
        &self,
        draft: &mut Draft,
        context: &Context,
        time: Option<Time>,
    ) -> Result<impl Fn(Vec3, bool) -> Vec3 + use<>> {
        let stage = context.body.stage;
        let mut space = Rigid::new(stage.point(Vec3::zeros()), stage.turn);
        if let Some(name) = self.relative_to {
            let frame = draft.frame_at(self.at.or(time).unwrap_or(Time::START)).map_err(|error| error.at("at"))?;
            let joint = (name != "character")
                .then(|| context.spot(name).map_err(|error| error.moved_to("relative_to".to_owned())));
            let joint = joint.transpose()?;
            space = draft.solved_view(context, &(frame..frame + 1), |view| {
                let ground = view.contacts.supports.iter().filter(|contact| contact.frames.contains(&frame));
                let ground = ground.map(|contact| contact.height * context.body.stride_scale()).reduce(f32::min);
                let origin = match joint {
                    Some((bone, point)) => view.poses.frame(frame)[bone].point(point),
                    None => view.place(context.body, frame) + UP * ground.unwrap_or(0.0),
                };
                Rigid::new(origin, about(UP, view.facings(context.body)[frame]))
            });
        } else if self.at.is_some() {
            return Err(Error::invalid("only a relative target has a time")
                .at("at")
                .with_help("add relative_to = \"character\""));
        }
        Ok(move |given: Vec3, is_point: bool| {
            space.rotation * given * stage.scale + space.translation * f32::from(is_point)
        })
    }
}

impl TargetCurve {
    /// From an op's `position`, or its `keys` and `interpolation`; none if it has neither.
    pub fn new(draft: &mut Draft, context: &Context, options: TargetOptions) -> Result<Option<Self>> {
        let TargetOptions { position, keys, spline, .. } = options;
        if let Some(position) = position.or(options.relative_to.filter(|_| keys.is_empty()).map(|_| [0.0; 3])) {
            if !keys.is_empty() {
                return Err(Error::invalid("there is a position too").at("keys").with_help("remove one of the two"));
            }
            return Ok(Self::fixed(options.space(draft, context, options.from)?(
                check("position", position)?.into(),
                true,
            )));
        }
        let frames = key_frames(draft, keys.iter().map(|key| key.time))?;
        let mut points = vec![];
        let mut handles = vec![];
        for (key, frame) in keys.iter().zip(frames) {
            let on_stage = options.space(draft, context, Some(key.time))?;
            points.push((frame as f32, on_stage(check("keys", key.position)?.into(), true)));
            handles.push(bezier_handles(key.handles, spline, |handle| on_stage(handle.into(), false))?);
        }
        let [from, to] = [keys.first(), keys.last()].map(|key| key.filter(|_| keys.len() > 1).map(|key| key.time));
        Ok(Curve::with_handles(spline, Ends::AtRest, &points, &handles).map(|curve| Self { curve, from, to }))
    }

    pub fn fixed(point: Vec3) -> Option<Self> {
        Curve::new(Spline::Step, Ends::AtRest, &[(0.0, point)]).map(|curve| Self { curve, from: None, to: None })
    }

    pub fn at(&self, frame: usize) -> Vec3 {
        self.curve.at(frame as f32)
    }
}

/// The error of an op that needs a target and has none.
pub(crate) fn missing() -> Error {
    Error::invalid("it has no target").with_help("add position = [x, y, z], or keys = [{ time = ..., position = ... }]")
}

/// The frame of each key, so that it is hit exactly. They must be in order.
pub(crate) fn key_frames(draft: &Draft, times: impl Iterator<Item = Time>) -> Result<Vec<usize>> {
    let mut frames: Vec<usize> = Vec::new();
    for time in times {
        let frame = draft.frame_at(time).map_err(|error| error.at("keys"))?;
        if let Some(last) = frames.last().filter(|&&last| last >= frame) {
            let cause = format!("key {}, at {time}, is not a frame after the one before it", frames.len() + 1);
            let help = format!("the nearest time is {:.3}", (last + 1) as f32 / draft.poses.rate);
            return Err(Error::invalid(cause).at("keys").with_help(help));
        }
        frames.push(frame);
    }
    Ok(frames)
}

/// A key's handles on the stage.
pub(crate) fn bezier_handles(
    handles: Option<[[f32; 3]; 2]>,
    spline: Spline,
    on_stage: impl Fn([f32; 3]) -> Vec3,
) -> Result<[Option<Vec3>; 2]> {
    let Some([before, after]) = handles else { return Ok([None; 2]) };
    if spline != Spline::Bezier {
        let help = "remove them, or write interpolation = \"bezier\"";
        return Err(Error::invalid("only a Bézier curve has handles").at("keys").with_help(help));
    }
    Ok([check("keys", before)?, check("keys", after)?].map(|handle| Some(on_stage(handle))))
}
