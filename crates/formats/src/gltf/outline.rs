//! What a file's JSON alone says about its animations, for planning a batch.

use retarget_core::error::{ErrorKind, Result};
use serde::de::IgnoredAny;

use super::json::Object;
use super::{animations, container, scene};

/// Members of `extras` by which this program's animations are known.
const OWN_EXTRAS: [&str; 3] = ["frameRate", "rootMotion", "contacts"];

pub struct Outline {
    /// The animations that move nodes, each with its index; none if the file has no skeleton.
    pub animations: Vec<(usize, String)>,
    /// Whether this program added the last animation.
    pub is_output: bool,
    /// The parent of each joint of the model, if it has animations.
    pub parents: Vec<Option<usize>>,
}

impl Outline {
    pub fn parse(bytes: Vec<u8>) -> Result<Self> {
        let (json, _) = container::unwrap(bytes)?;
        let mut animations = animations::of_nodes(&json)?;
        let mut parents = Vec::new();
        match (!animations.is_empty()).then(|| scene::skeleton(&json)) {
            Some(Ok(model)) => parents.extend(model.skeleton.parents()),
            Some(Err(error)) if error.kind() == ErrorKind::Unrecognised => animations.clear(),
            _ => {}
        }
        let last = json.list("animations").len().checked_sub(1).map(|last| json.get::<Object>("animations", last, ""));
        let extras = last.transpose()?.and_then(|animation| animation.get::<Object>("extras"));
        let is_output =
            extras.is_some_and(|extras| OWN_EXTRAS.iter().all(|key| extras.get::<IgnoredAny>(key).is_some()));
        Ok(Self { animations, is_output, parents })
    }
}
