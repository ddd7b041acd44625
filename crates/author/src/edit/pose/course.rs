//! Where a constraint's target is through time: at one point, or on a curve through several.

use retarget_core::error::{Error, Result};
use retarget_core::math::Vec3;
use retarget_core::math::curve::{Curve, Ends, Spline};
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

impl TargetCurve {
    /// From an op's `position`, or its `keys` and `interpolation`; none if it has neither.
    pub fn new(
        draft: &Draft,
        context: &Context,
        position: Option<[f32; 3]>,
        (keys, spline): (&[Waypoint], Spline),
    ) -> Result<Option<Self>> {
        if let Some(position) = position {
            if !keys.is_empty() {
                return Err(Error::invalid("there is a position too").at("keys").with_help("remove one of the two"));
            }
            return Ok(Self::fixed(context.point(check("position", position)?)));
        }
        let frames = key_frames(draft, keys.iter().map(|key| key.time))?;
        let mut points = vec![];
        let mut handles = vec![];
        for (key, frame) in keys.iter().zip(frames) {
            points.push((frame as f32, context.point(check("keys", key.position)?)));
            handles.push(bezier_handles(context, key.handles, spline)?);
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
    context: &Context,
    handles: Option<[[f32; 3]; 2]>,
    spline: Spline,
) -> Result<[Option<Vec3>; 2]> {
    let Some([before, after]) = handles else { return Ok([None; 2]) };
    if spline != Spline::Bezier {
        let help = "remove them, or write interpolation = \"bezier\"";
        return Err(Error::invalid("only a Bézier curve has handles").at("keys").with_help(help));
    }
    Ok([check("keys", before)?, check("keys", after)?].map(|handle| Some(context.vector(handle))))
}
