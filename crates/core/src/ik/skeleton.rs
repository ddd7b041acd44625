//! What is solved: a tree of joints, each with its freedom and its mass.

use std::f32::consts::PI;
use std::ops::{Bound, RangeBounds};

use super::freedom::{Freedom, Interval};
use super::{check_finite, direction, rotation};
use crate::error::{Error, Result};
use crate::math::{Rigid, UP, Vec3};

/// How a bone hangs on its parent: where, and free to move in which ways.
///
/// Axes are in the joint's own frame, and need not have unit length. Limits are measured from the rest pose, and are
/// ranges such as `-0.5..=2.0`, or `..` for none. [`Skeleton::add`] checks the numbers.
#[derive(Debug, Clone, Copy, PartialEq)]
#[must_use]
pub struct Joint {
    rest: Rigid,
    link: Link,
}

/// What a skeleton knows of a joint, beside its place in the tree.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) struct Link {
    pub freedom: Freedom,
    pub mass: f32,
    pub mass_centre: Vec3,
}

impl Joint {
    fn new(freedom: Freedom) -> Self {
        Self { rest: Rigid::identity(), link: Link { freedom, mass: 0.0, mass_centre: Vec3::zeros() } }
    }

    /// A joint that does not move: a fingertip, a tool, or any other point that a goal is for.
    pub fn fixed() -> Self {
        Self::new(Freedom::Fixed)
    }

    /// A hinge.
    pub fn revolute(axis: impl Into<[f32; 3]>, angles: impl RangeBounds<f32>) -> Self {
        Self::new(Freedom::Revolute(direction(axis), range(angles)))
    }

    /// A slide.
    pub fn prismatic(axis: impl Into<[f32; 3]>, distances: impl RangeBounds<f32>) -> Self {
        Self::new(Freedom::Prismatic(direction(axis), range(distances)))
    }

    /// Two hinges at one point. The first carries the second.
    pub fn universal(
        first_axis: impl Into<[f32; 3]>,
        first_angles: impl RangeBounds<f32>,
        second_axis: impl Into<[f32; 3]>,
        second_angles: impl RangeBounds<f32>,
    ) -> Self {
        let axes = [direction(first_axis), direction(second_axis)];
        Self::new(Freedom::Universal(axes, [range(first_angles), range(second_angles)]))
    }

    /// A ball whose `axis` swings at most `swing` from its rest, and which twists about that axis within -π to π.
    pub fn spherical(axis: impl Into<[f32; 3]>, swing: f32, twist: impl RangeBounds<f32>) -> Self {
        Self::new(Freedom::Spherical { axis: direction(axis), swing, twist: range(twist) })
    }

    /// A spherical joint without limits.
    pub fn ball() -> Self {
        Self::spherical(UP, PI, ..)
    }

    /// Places it in its parent's frame.
    pub fn at(mut self, translation: impl Into<[f32; 3]>) -> Self {
        self.rest.translation = translation.into().into();
        self
    }

    /// Turns its frame at rest, within its parent's.
    pub fn turned(mut self, quaternion: impl Into<[f32; 4]>) -> Self {
        self.rest.rotation = rotation(quaternion);
        self
    }

    /// Gives its bone a mass, centred at a point of its own frame, for [`Goal::balance`](super::Goal::balance).
    pub fn with_mass(mut self, mass: f32, centre: impl Into<[f32; 3]>) -> Self {
        self.link.mass = mass;
        self.link.mass_centre = centre.into().into();
        self
    }

    fn check(&self) -> Result<()> {
        check_finite("its place", self.rest.translation.as_slice())?;
        check_finite("its rotation has no length, or", self.rest.rotation.coords.as_slice())?;
        check_finite("its centre of mass", self.link.mass_centre.as_slice())?;
        check_finite("its mass is negative, or", &[self.link.mass.sqrt()])?;
        self.link.freedom.check()
    }
}

fn range(bounds: impl RangeBounds<f32>) -> Interval {
    let end = |bound: Bound<&f32>, open: f32| match bound {
        Bound::Included(&end) | Bound::Excluded(&end) => end,
        Bound::Unbounded => open,
    };
    Interval { least: end(bounds.start_bound(), f32::NEG_INFINITY), most: end(bounds.end_bound(), f32::INFINITY) }
}

/// A tree of [`Joint`]s, or several trees. Joints are numbered from 0, in the order in which they were added.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Skeleton {
    pub(super) tree: crate::data::skeleton::Skeleton,
    pub(super) links: Vec<Link>,
    /// For each joint, the length of the bones between it and its root.
    spans: Vec<f32>,
    length: f32,
    pub(super) mass: f32,
}

impl Skeleton {
    /// A skeleton with no joints yet.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds a joint under one that is already there, or as a root, and returns its number.
    pub fn add(&mut self, name: impl Into<String>, parent: Option<usize>, joint: Joint) -> Result<usize> {
        let name = name.into();
        joint.check().map_err(|error| error.at(format!("joint \"{name}\"")))?;
        let index = self.tree.push(name, parent, joint.rest)?;
        let travel = Some(joint.link.freedom.travel()).filter(|travel| travel.is_finite()).unwrap_or(0.0);
        self.spans.push(travel + parent.map_or(0.0, |parent| self.spans[parent] + joint.rest.translation.norm()));
        self.length = self.length.max(self.spans[index]);
        self.mass += joint.link.mass;
        self.links.push(joint.link);
        Ok(index)
    }

    /// The number of joints.
    pub fn joints(&self) -> usize {
        self.links.len()
    }

    /// The first joint of this name.
    pub fn find(&self, name: &str) -> Option<usize> {
        self.tree.names().iter().position(|other| other == name)
    }

    /// A joint's parent; none for a root, and for a joint that is not there.
    pub fn parent(&self, joint: usize) -> Option<usize> {
        *self.tree.parents().get(joint)?
    }

    /// The length of its longest chain, with limited slides drawn out; 1 if it has no extent.
    pub fn length(&self) -> f32 {
        if self.length > 1e-12 { self.length } else { 1.0 }
    }

    #[inline]
    pub(super) fn check_joint(&self, joint: usize) -> Result<()> {
        if joint < self.joints() {
            return Ok(());
        }
        Err(Error::invalid(format!("there is no joint {joint} in a skeleton of {}", self.joints())))
    }

    /// The joints that move this one, from itself up.
    pub(super) fn movers(&self, joint: usize) -> impl Iterator<Item = usize> + '_ {
        self.tree.lineage(joint).filter(|&joint| !matches!(self.links[joint].freedom, Freedom::Fixed))
    }
}
