//! Retargeting as plain data and functions. This crate uses no disk, threads, clock or C.
//!
//! A take is a `RawTake`: a skeleton and a `LocalClip`. [`anatomy`] finds which joint has which role, as a `BoneMap`,
//! and [`source`] makes of the two a `SourceMotion` that is upright and of a standard size, with its `Contacts`.
//! A character is a `Model`, from which [`target`] makes a `TargetBody`: its rig, and the shapes of its skin.
//! [`retarget`] puts the source motion on the target body as a `WorldClip`, and solves it so that the contacts hold.
//! [`keys`] reduces that to an `Animation`, and [`quality`] measures the animation on the [`skin`].
//! By that measure [`reading`] also checks a target body, and tries another if it fails.
//!
//! A take of bare [`points`] first gets a skeleton fitted to it, by the same solver.
//! [`ik`] solves single poses of any tree of joints, and knows nothing of the rest.

pub mod anatomy;
pub mod data;
pub mod error;
pub mod ik;
pub mod keys;
pub mod math;
pub mod points;
pub mod quality;
pub mod reading;
pub mod retarget;
pub mod skin;
pub mod source;
pub mod target;
pub mod wording;
