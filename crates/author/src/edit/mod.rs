//! The ops. Everything that is public here is the module `mocap_retarget::edit`.
//!
//! Each op is a file with one options type, in the folder of its kind. The type implements `Apply`, and has a line in
//! `op.rs` and one below. It changes a [`Draft`], and finds the character's joints and world in a [`Context`].

#![warn(missing_docs)]

pub(crate) mod combine;
mod op;
mod origin;
mod pose;
pub(crate) mod run;
pub(crate) mod simulate;
mod space;
mod time;

use std::fmt;
use std::path::Path as FilePath;

use retarget_core::error::{Error, Result};
pub use retarget_core::math::curve::Spline;
use retarget_formats::toml::{Located, located};
use serde::{Deserialize, Deserializer, de};

pub use self::combine::append::Append;
pub use self::combine::blend::Blend;
pub use self::combine::layer::Layer;
pub use self::op::Op;
use self::op::OpTable;
use self::origin::Origin;
pub use self::pose::aim::Aim;
pub use self::pose::balance::Balance;
pub use self::pose::contact::Contact;
pub use self::pose::course::Waypoint;
pub use self::pose::flight::Flight;
pub use self::pose::hand::{Hand, HandShape};
pub use self::pose::inbetween::Inbetween;
pub use self::pose::key::{Key, Keyframe};
pub use self::pose::locus::Locus;
pub use self::pose::offset::Offset;
pub use self::pose::pin::Pin;
pub use self::pose::reach::Reach;
use self::simulate::Phase;
pub use self::simulate::ragdoll::Ragdoll;
pub use self::simulate::springs::Springs;
pub use self::space::footprints::Footprints;
pub use self::space::mirror::Mirror;
pub use self::space::path::Path;
pub use self::space::seat::Seat;
pub use self::space::stride::Stride;
pub use self::space::terrain::Terrain;
pub use self::time::event::Event;
pub use self::time::looping::{Foot, Loop};
pub use self::time::smooth::Smooth;
pub use self::time::speed::Speed;
pub use self::time::still::Still;
pub use self::time::time_warp::{TimeWarp, WarpKey};
pub use self::time::trim::Trim;
pub use crate::draft::Time;
use crate::draft::{Context, Draft};

/// One change to a motion. Make one from an op's options with `into`, or deserialise a table that has an `op`.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Edit {
    /// What it does.
    pub op: Op,
    origin: Origin,
}

/// What the options of every op can do.
trait Apply {
    /// An error names the key at fault as its place, as in `.at("from")`. That becomes the key's line in the recipe.
    fn apply(&self, draft: &mut Draft, context: &Context) -> Result<()>;

    /// The phase in which it runs.
    fn phase(&self) -> Phase {
        Phase::Motion
    }

    /// The files that it reads.
    fn files(&self) -> Vec<&FilePath> {
        Vec::new()
    }

    /// The take that it brings in, if any.
    fn second_take(&mut self) -> Option<combine::other::SecondTake<'_>> {
        None
    }

    /// Makes its paths relative to the folder of its recipe.
    fn locate(&mut self, _folder: &FilePath) {}
}

impl<T: Into<Op>> From<T> for Edit {
    fn from(op: T) -> Self {
        Self { op: op.into(), origin: Origin::default() }
    }
}

impl Edit {
    /// Makes its paths relative to the recipe or graph that it was read from, and names that file in its errors.
    #[must_use]
    pub fn written_in(mut self, file: &FilePath) -> Self {
        self.op.options_mut().locate(file.parent().unwrap_or(FilePath::new("")));
        self.origin.set_file(file);
        self
    }

    /// The files that it reads, such as a second take or a ground mesh.
    pub fn files(&self) -> Vec<&FilePath> {
        self.op.options().files()
    }
}

impl<'de> Deserialize<'de> for Edit {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_newtype_struct("Edit", EditVisitor)
    }
}

/// An `[[edit]]` of a TOML file, with its lines.
#[derive(Deserialize)]
struct EditTable {
    #[serde(rename = "$line")]
    line: String,
    #[serde(rename = "$rest", with = "OpTable")]
    op: Op,
    #[serde(rename = "$entries")]
    keys: Vec<Located<()>>,
}

/// Our TOML reader calls only `visit_seq`, so the path for other formats is compiled only for those who use them.
struct EditVisitor;

impl<'de> de::Visitor<'de> for EditVisitor {
    type Value = Edit;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a table with an op")
    }

    fn visit_newtype_struct<D: Deserializer<'de>>(self, table: D) -> Result<Edit, D::Error> {
        Op::deserialize(table).map(Edit::from)
    }

    fn visit_seq<A: de::SeqAccess<'de>>(self, mut table: A) -> Result<Edit, A::Error> {
        let EditTable { line, op, keys } = table.next_element()?.ok_or_else(|| de::Error::invalid_length(0, &self))?;
        Ok(Edit { op, origin: Origin::new(line, keys) })
    }
}

/// Refuses a number outside a range.
fn within(key: &str, number: f32, (least, most): (f32, f32)) -> Result<f32> {
    if (least..=most).contains(&number) {
        return Ok(number);
    }
    Err(Error::invalid(format!("{number} is not from {least} to {most}"))
        .at(key)
        .with_help(format!("the nearest is {}", number.max(least).min(most))))
}
