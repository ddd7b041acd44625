//! Changes to a motion that keep its contacts. docs/editing.md is the reference.
//!
//! An [`Edit`] is one [`Op`] with its options. Edits apply in order, after the take is put on the character. They
//! change a base motion and its constraints, which are then solved once, so the feet stay planted. Simulations run
//! last. Lengths are metres in the character's world, and angles are degrees.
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

pub use retarget_author::edit::*;
