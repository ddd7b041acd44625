//! The kinds of term. Each turns a block of frames into rows: errors, and how the bones change them.

mod graze;
mod ground;
mod limit;
mod mass;
mod outside;
mod points;
mod support;
mod turns;

pub(crate) use graze::Graze;
pub(crate) use ground::{Between, Floor, Rest, Stick};
pub(crate) use limit::{Angle, Limit};
pub(crate) use mass::{Balance, Carry};
pub(crate) use outside::{Obstacle, Outside};
pub(crate) use points::{Locus, Meet, Place};
pub(crate) use turns::{Aim, Look, Turn};

use super::row::{Bound, Pull, Rows};
use super::view::View;
use crate::math::{FORWARD, LEFT, UP, Vec3};

const AXES: [Vec3; 3] = [LEFT, UP, FORWARD];

/// A bound counts for nothing while it is farther off than this, in metres.
const NEAR: f32 = 0.03;
const CLEAR: Bound = Bound::NotNegative { near: NEAR };
