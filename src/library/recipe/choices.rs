//! One layer of a recipe.

use std::collections::BTreeMap;
use std::path::PathBuf;

use retarget_author::edit::Edit;

use crate::{Align, Fault, FrameRate, Interpolation, Options, RootMotion};

/// Choices about clips, each of which may be left to an earlier layer of a [`Recipe`](super::Recipe).
#[derive(Debug, Clone, Default, PartialEq)]
#[non_exhaustive]
pub struct Choices {
    /// See [`Options::frame_rate`].
    pub frame_rate: Option<FrameRate>,
    /// See [`Options::align`].
    pub align: Option<Align>,
    /// See [`Options::contacts`].
    pub contacts: Option<bool>,
    /// See [`Options::root_motion`].
    pub root_motion: Option<RootMotion>,
    /// See [`Options::tolerance`].
    pub tolerance: Option<f32>,
    /// See [`Options::interpolation`].
    pub interpolation: Option<Interpolation>,
    /// See [`Options::edits`]. They follow the earlier ones.
    pub edits: Vec<Edit>,
    /// The one animation to take from a glTF or FBX file. Without it, each is a clip.
    pub animation: Option<String>,
    /// Files of corrections, which add to the earlier ones. Later ones win.
    pub maps: Vec<PathBuf>,
    /// Takes to calibrate by, which add to the earlier ones. A take uses the last that has its skeleton.
    pub references: Vec<PathBuf>,
    /// How much of each fault a clip may have, in the fault's [unit](Fault::unit).
    pub limits: BTreeMap<Fault, f32>,
}

impl Choices {
    /// These choices, except where `later` makes its own.
    pub(super) fn under(mut self, later: &Self) -> Self {
        self.frame_rate = later.frame_rate.or(self.frame_rate);
        self.align = later.align.or(self.align);
        self.contacts = later.contacts.or(self.contacts);
        self.root_motion = later.root_motion.or(self.root_motion);
        self.tolerance = later.tolerance.or(self.tolerance);
        self.interpolation = later.interpolation.or(self.interpolation);
        self.edits.extend_from_slice(&later.edits);
        self.animation = later.animation.clone().or(self.animation);
        self.maps.extend_from_slice(&later.maps);
        self.references.extend_from_slice(&later.references);
        self.limits.extend(&later.limits);
        self
    }

    /// With the default for whatever is left open.
    pub(crate) fn options(&self) -> Options {
        let default = Options::default();
        Options {
            frame_rate: self.frame_rate.unwrap_or(default.frame_rate),
            align: self.align.unwrap_or(default.align),
            contacts: self.contacts.unwrap_or(default.contacts),
            root_motion: self.root_motion.unwrap_or(default.root_motion),
            tolerance: self.tolerance.unwrap_or(default.tolerance),
            interpolation: self.interpolation.unwrap_or(default.interpolation),
            edits: self.edits.clone(),
        }
    }
}
