//! What a caller can ask of a pose.

use super::locus::Locus;
use super::{Skeleton, check_finite, direction, rotation};
use crate::error::{Error, Result};
use crate::math::{Quat, Vec3};

/// One thing that a pose should meet. Targets are in the world, and a joint's `axis` is in its own frame.
///
/// A goal acts on a joint's origin: for any other point of a bone, add a [fixed](super::Joint::fixed) joint there.
/// [`Solver::solve`](super::Solver::solve) checks the numbers.
#[derive(Debug, Clone, Copy, PartialEq)]
#[must_use]
pub struct Goal<'a> {
    pub(super) kind: Kind<'a>,
    pub(super) weight: f32,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Kind<'a> {
    On(usize, Locus<'a>),
    Orientation(usize, Quat),
    Direction { joint: usize, axis: Vec3, direction: Vec3 },
    Aim { joint: usize, axis: Vec3, target: Vec3 },
    Pole([usize; 3], Vec3),
    Balance(Locus<'a>),
}

fn point(point: impl Into<[f32; 3]>) -> Vec3 {
    point.into().into()
}

impl<'a> Goal<'a> {
    fn new(kind: Kind<'a>) -> Self {
        Self { kind, weight: 1.0 }
    }

    /// A joint is at a point.
    pub fn position(joint: usize, target: impl Into<[f32; 3]>) -> Self {
        Self::new(Kind::On(joint, Locus::Point(point(target))))
    }

    /// A joint has a rotation.
    pub fn orientation(joint: usize, quaternion: impl Into<[f32; 4]>) -> Self {
        Self::new(Kind::Orientation(joint, rotation(quaternion)))
    }

    /// An axis of a joint points a given way. The joint may roll about it.
    pub fn direction(joint: usize, axis: impl Into<[f32; 3]>, way: impl Into<[f32; 3]>) -> Self {
        Self::new(Kind::Direction { joint, axis: direction(axis), direction: direction(way) })
    }

    /// An axis of a joint points at a target: the joint looks at it.
    pub fn aim(joint: usize, axis: impl Into<[f32; 3]>, target: impl Into<[f32; 3]>) -> Self {
        Self::new(Kind::Aim { joint, axis: direction(axis), target: point(target) })
    }

    /// The middle of three joints, such as hip, knee and ankle, sticks out towards a point. A straight limb meets this.
    pub fn pole(joints: [usize; 3], target: impl Into<[f32; 3]>) -> Self {
        Self::new(Kind::Pole(joints, point(target)))
    }

    /// A joint is anywhere on an endless line.
    pub fn on_line(joint: usize, through: impl Into<[f32; 3]>, along: impl Into<[f32; 3]>) -> Self {
        Self::new(Kind::On(joint, Locus::Line { through: point(through), along: direction(along) }))
    }

    /// A joint is anywhere on a plane.
    pub fn on_plane(joint: usize, through: impl Into<[f32; 3]>, normal: impl Into<[f32; 3]>) -> Self {
        Self::new(Kind::On(joint, Locus::Plane { through: point(through), normal: direction(normal) }))
    }

    /// A joint is anywhere on the surface of a sphere.
    pub fn on_sphere(joint: usize, centre: impl Into<[f32; 3]>, radius: f32) -> Self {
        Self::new(Kind::On(joint, Locus::Sphere { centre: point(centre), radius }))
    }

    /// A joint is anywhere on some triangles. Each iteration visits all of them.
    pub fn on_mesh(joint: usize, positions: &'a [[f32; 3]], triangles: &'a [[u32; 3]]) -> Self {
        Self::new(Kind::On(joint, Locus::Mesh { positions, triangles }))
    }

    /// Seen from `up`, the centre of mass is within the convex hull of some points, which may come in any order.
    pub fn balance(support: &'a [[f32; 3]], up: impl Into<[f32; 3]>) -> Self {
        Self::new(Kind::Balance(Locus::Above { support, up: direction(up) }))
    }

    /// Where goals conflict, the sum of each one's weight times its squared error is least. The default is 1, and 0
    /// turns a goal off.
    pub fn weighted(self, weight: f32) -> Self {
        Self { weight, ..self }
    }

    #[inline]
    pub(super) fn check(&self, skeleton: &Skeleton) -> Result<()> {
        check_finite("the weight is negative, or", &[self.weight.sqrt()])?;
        self.joints().iter().try_for_each(|&joint| skeleton.check_joint(joint))?;
        let check_axis = |axis: &Vec3| check_finite("an axis has no length, or", axis.as_slice());
        match &self.kind {
            Kind::Balance(_) if skeleton.mass == 0.0 => {
                Err(Error::invalid("the skeleton has no mass to balance").with_help("see `Joint::with_mass`"))
            }
            Kind::On(_, locus) | Kind::Balance(locus) => locus.check(),
            Kind::Orientation(_, turn) => check_finite("the rotation has no length, or", turn.coords.as_slice()),
            Kind::Direction { axis, direction, .. } => check_axis(axis).and(check_axis(direction)),
            Kind::Aim { axis, target, .. } => check_axis(axis).and(check_finite("the target", target.as_slice())),
            Kind::Pole(_, target) => check_finite("the pole", target.as_slice()),
        }
    }

    /// The joints that it names.
    #[inline]
    pub(super) fn joints(&self) -> &[usize] {
        match &self.kind {
            Kind::On(joint, _) | Kind::Orientation(joint, _) => std::slice::from_ref(joint),
            Kind::Direction { joint, .. } | Kind::Aim { joint, .. } => std::slice::from_ref(joint),
            Kind::Pole(joints, _) => joints,
            Kind::Balance(_) => &[],
        }
    }

    /// Whether its error is an angle and no distance.
    #[inline]
    pub(super) fn is_angular(&self) -> bool {
        matches!(self.kind, Kind::Orientation(..) | Kind::Direction { .. } | Kind::Aim { .. })
    }
}
