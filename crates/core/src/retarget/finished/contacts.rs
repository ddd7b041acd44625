//! Checks the contacts of finished animation against the performer's own skin.
//!
//! Contacts are found on a standard body, with the slack that a capture needs. An animator's foot that hangs just above
//! the floor, or reaches below it, is where it is meant to be.

use super::Performer;
use crate::data::poses::WorldClip;
use crate::math::UP;
use crate::math::signal::median;
use crate::source::contact::Contacts;
use crate::source::motion::SourceMotion;

/// An animator who misses the floor by less than this meant to be on it, in metres on the stage.
const SLACK: f32 = 0.025;

impl Performer {
    /// Gives each contact the height that the performer's skin has in it, and lowers the floor to where that skin goes.
    pub fn review(&self, source: &SourceMotion, contacts: &mut Contacts) {
        let scale = self.body.stride_scale();
        let mut poses: WorldClip = source.poses.clone();
        poses.iter_mut().flatten().for_each(|bone| bone.translation *= scale);
        let surface = &self.body.surface;
        let height = |patch: usize, frame: usize| surface.patches[patch].lowest(poses.frame(frame), 0, UP);

        for contact in &mut contacts.supports {
            let Some(&patch) = surface.of_part.get(&contact.part) else { continue };
            let own = median(contact.frames.clone().map(|frame| height(patch, frame)));
            contact.height = own.filter(|own| own.abs() > SLACK).unwrap_or(0.0) / scale;
        }
        let patches = surface.of_part.values().chain(surface.of_bone.values());
        let heights = patches.flat_map(|&patch| (0..poses.frames()).map(move |frame| height(patch, frame)));
        contacts.floor = (heights.fold(0.0, f32::min) + SLACK).min(0.0) / scale;
    }
}
