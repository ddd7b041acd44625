//! The kinds of term, one a file. Each turns a frame into rows: errors, and how the bones change them.

mod aim;
mod graze;
mod ground;
mod limit;
mod locus;
mod look;
mod mass;
mod meet;
mod outside;
mod place;
mod stick;
mod support;
mod turn;

pub(crate) use aim::Aim;
pub(crate) use graze::Graze;
pub(crate) use ground::{Floor, Rest};
pub(crate) use limit::{Angle, Limit};
pub(crate) use locus::Locus;
pub(crate) use look::Look;
pub(crate) use mass::{Balance, Carry};
pub(crate) use meet::Meet;
pub(crate) use outside::Outside;
pub(crate) use place::Place;
pub(crate) use stick::Stick;
pub(crate) use turn::Turn;

/// The value for a frame, from a list with one for each frame of the constraint, or just one for all.
#[inline]
fn at<T: Copy>(values: &[T], index: usize) -> T {
    values[index.min(values.len() - 1)]
}
