//! Changes to a motion that keep its contacts. docs/editing.md is the reference.
//!
//! An [`Edit`] is one [`Op`] with its options. Edits apply in order, after the take is put on the character and before
//! the solve, so the feet stay planted. Lengths are metres in the character's world, and angles are degrees.
//!
//! ```
//! use mocap_retarget::edit::{Time, Trim};
//! use mocap_retarget::{Character, Options, Take};
//!
//! let mut options = Options::default();
//! options.edits.push(Trim::new(Time::Seconds(0.5), Time::Seconds(1.5)).into());
//! let walk = Character::open("rigs/hero.gltf")?.retarget(&Take::open("mocap/walk.bvh")?, &options)?;
//! assert_eq!(walk.duration(), 1.0);
//! # Ok::<(), mocap_retarget::Error>(())
//! ```

// Each op is a file with one options type, which implements `Apply` and has a line in `op.rs`. It changes a `Draft`,
// and finds the character's joints and world in a `Context`.
mod context;
mod draft;
mod op;
mod origin;
mod resample;
mod time;

// Poses, constraints and physics.
mod aim;
mod authoring;
mod balance;
mod contact;
mod course;
mod displace;
mod extra;
mod flight;
mod inbetween;
mod key;
mod locus;
mod offset;
mod physics;
mod pin;
mod posing;
mod ragdoll;
mod reach;
mod springs;
mod still;

// Time, space and combinations.
mod append;
mod bearing;
mod blend;
mod footprints;
mod ground;
mod layer;
mod likeness;
mod local;
mod looping;
mod mirror;
mod mix;
mod moves;
mod other;
mod path;
mod smooth;
mod speed;
mod stride;
mod terrain;
mod time_warp;
mod trim;

use std::path::{Path as FilePath, PathBuf};

use serde::Deserialize;

pub(crate) use self::authoring::Solved;
pub(crate) use self::blend::stances;
pub(crate) use self::context::Context;
pub(crate) use self::draft::{Draft, Extra};
pub(crate) use self::likeness::Features;
pub(crate) use self::mix::{Mask, between, mix_pose};
pub use self::op::Op;
use self::origin::Origin;
pub(crate) use self::other::share_performer;
use self::physics::Phase;
pub(crate) use self::physics::simulate;
pub use self::time::Time;

pub use self::aim::Aim;
pub use self::balance::Balance;
pub use self::contact::Contact;
pub use self::course::Waypoint;
pub use self::flight::Flight;
pub use self::inbetween::Inbetween;
pub use self::key::{Key, Keyframe};
pub use self::locus::Locus;
pub use self::offset::Offset;
pub use self::pin::Pin;
pub use self::ragdoll::Ragdoll;
pub use self::reach::Reach;
pub use self::springs::Springs;
pub use self::still::Still;
pub use crate::curve::Spline;

pub use self::append::Append;
pub use self::blend::Blend;
pub use self::footprints::Footprints;
pub use self::layer::Layer;
pub use self::looping::Loop;
pub use self::mirror::Mirror;
pub use self::path::Path;
pub use self::smooth::Smooth;
pub use self::speed::Speed;
pub use self::stride::Stride;
pub use self::terrain::Terrain;
pub use self::time_warp::{TimeWarp, WarpKey};
pub use self::trim::Trim;

use crate::error::{Error, Result};
use crate::formats::toml::Item;
use crate::formats::typed::{self, Mistake};

/// One change to a motion. Make one from an op's options with `into`, or deserialise a table that has an `op`.
#[derive(Debug, Clone, PartialEq, Deserialize)]
#[serde(from = "Op")]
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

    /// Whether it has the draft [solved](Draft::solve), and leaves it so.
    fn solves(&self) -> bool {
        false
    }

    /// Whether it changes a span of the unsolved poses, and the rest must stay as it is.
    fn is_local(&self) -> bool {
        false
    }

    /// When it runs.
    fn phase(&self) -> Phase {
        Phase::Motion
    }

    /// The files that it reads.
    fn files(&self) -> Vec<&FilePath> {
        Vec::new()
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
    /// Reads an `[[edit]]` of a recipe in `folder`.
    pub(crate) fn read(entry: &Item, folder: &FilePath) -> Result<Self> {
        let (names, options): (Vec<Item>, Vec<Item>) = entry.items()?.into_iter().partition(|item| item.key == "op");
        let name = names.first().ok_or_else(|| entry.error("this edit has no op", "name it, as in op = \"trim\""))?;
        let origin = Origin::new(entry, &options);
        let op = Op::read(name.choice(&Op::names())?, typed::table(options));
        let mut op = op.map_err(|Mistake(error)| error.at(entry.line()))?;
        op.options_mut().locate(folder);
        Ok(Self { op, origin })
    }

    /// Names the recipe that it was [`read`](Self::read) from, for its errors.
    pub(crate) fn set_recipe(&mut self, file: &FilePath) {
        self.origin.set_file(file);
    }

    /// The files that it reads, such as a second take or a ground mesh.
    pub fn files(&self) -> Vec<&FilePath> {
        self.op.options().files()
    }
}

/// Changes a draft by each edit in turn, but for those that are left to [`simulate`].
pub(crate) fn apply(edits: &[Edit], draft: &mut Draft, context: &Context) -> Result<()> {
    for (index, Edit { op, origin }) in edits.iter().enumerate() {
        if op.options().phase() != Phase::Motion {
            continue;
        }
        let before = (op.options().is_local() && context.holds_contacts).then(|| draft.clone());
        draft.solved.take_if(|_| !op.options().solves());
        op.options().apply(draft, context).map_err(|error| origin.blame(error, index, op.name()))?;
        draft.performance.is_loop &= draft.ends_match();
        if let Some(before) = before {
            draft.solve_locally(before, context);
        }
    }
    Ok(())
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

/// A path of a recipe in `folder`. A team shares its recipe, whichever system it was written on.
fn located(folder: &FilePath, path: &FilePath) -> PathBuf {
    folder.join(path.to_string_lossy().replace('\\', "/"))
}
