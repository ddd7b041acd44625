//! `locus`: a joint stays on a plane, a line or a sphere, and slides on it as the take moves.

use retarget_core::data::user_constraint::UserConstraintKind;
use retarget_core::error::{Error, Result};
use retarget_core::math::rotation::arc;
use retarget_core::math::shape::Shape;
use retarget_core::math::{Rigid, UP};
use serde::Deserialize;

use crate::draft::authoring::{check, direction};
use crate::draft::{Context, Draft, Time};
use crate::edit::Apply;

/// Keeps a joint on a shape. Exactly one of `normal`, `direction` and `radius` says which.
#[derive(Debug, Clone, Default, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Locus {
    /// A role, or the node of a bone that has one.
    pub joint: String,
    /// A point of the plane or the line, or the centre of the sphere, in the character's world.
    pub position: [f32; 3],
    /// The normal of a plane.
    pub normal: Option<[f32; 3]>,
    /// The direction of a line.
    pub direction: Option<[f32; 3]>,
    /// The radius of a sphere.
    pub radius: Option<f32>,
    /// When the span begins; the clip's start, if none.
    pub from: Option<Time>,
    /// When the span ends; the clip's end, if none.
    pub to: Option<Time>,
    /// How long it takes to come and to go, in seconds; 0.5 if none.
    pub ease: Option<f32>,
}

impl Locus {
    /// Keeps a joint on a shape at a position. Set one of `normal`, `direction` and `radius` next.
    pub fn new(joint: impl Into<String>, position: [f32; 3]) -> Self {
        Self { joint: joint.into(), position, ..Self::default() }
    }

    /// The shape, and its place on the stage.
    fn shape(&self, context: &Context) -> Result<(Shape, Rigid)> {
        let origin = context.point(check("position", self.position)?);
        let along = |key, axis| Ok::<_, Error>(Rigid::new(origin, arc(UP, direction(key, context.vector(axis))?)));
        match (self.normal, self.direction, self.radius) {
            (Some(normal), None, None) => Ok((Shape::Plane, along("normal", normal)?)),
            (None, Some(way), None) => Ok((Shape::Line, along("direction", way)?)),
            (None, None, Some(radius)) if check("radius", [radius])?[0] > 0.0 => {
                Ok((Shape::Sphere(context.length(radius)), Rigid::shift(origin)))
            }
            (None, None, Some(_)) => {
                Err(Error::invalid("a radius must be above 0").at("radius").with_help("for a point, use the op pin"))
            }
            _ => Err(Error::invalid("it needs exactly one shape")
                .with_help("give a normal for a plane, a direction for a line, or a radius for a sphere")),
        }
    }
}

impl Apply for Locus {
    fn apply(&self, draft: &mut Draft, context: &Context) -> Result<()> {
        let joint = context.bone(&self.joint)?;
        let (shape, place) = self.shape(context)?;
        let span = draft.eased(self.from, self.to, self.ease)?;

        let (bone, point) = context.handle(joint, draft.poses.frame(span.held.start));
        draft.free(context, bone, &span);
        let label = format!("the locus of {} from {:.2} s", self.joint, span.held.start as f32 / draft.poses.rate);
        draft.eased_constraint(UserConstraintKind::Locus(shape), (bone, point), label, &span, |_| place);
        Ok(())
    }
}
