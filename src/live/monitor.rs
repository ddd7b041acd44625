//! A puppet in the preview page.

use retarget_core::anatomy::Part;
use retarget_core::error::Result;
use retarget_core::math::Vec3;
use retarget_core::source::contact::Contact;
use retarget_preview::{Mark, PreviewClip, page};

use super::Puppet;
use crate::preview::show;

/// The most footprints that are kept after their feet have lifted.
const MOST_PRINTS: usize = 16;

/// Gives what a server needs to show a [`Puppet`] in the preview page. docs/development.md tells how it is served.
#[derive(Default)]
pub struct Monitor {
    /// The footprints of feet that have lifted, oldest first, each with the time of the pose in which it lifted.
    prints: Vec<(Mark, f64)>,
    /// The footprint under the left and the right foot, while that foot is planted.
    planted: [Option<Mark>; 2],
}

impl Monitor {
    /// The page, with the puppet's character at rest.
    pub fn page(puppet: &Puppet) -> Result<String> {
        let character = &puppet.character;
        let mut warnings = character.warnings().to_vec();
        let mut show = show::of_character(character, &[], &mut warnings)?;
        show.notes.warn(&character.path, &warnings, None);
        Ok(page::served(&show, edition(puppet)))
    }

    /// The data of the page's `pose` event: one line, with the puppet as it is now, its performer and its footprints.
    pub fn event(&mut self, puppet: &Puppet) -> String {
        let body = &puppet.character.body;
        let following = puppet.following.as_ref();
        let now = following.map_or(0.0, |following| following.time);
        for (leg, (print, is_planted)) in self.planted.iter_mut().zip(puppet.planted()).enumerate() {
            let contact = Contact { part: Part::End(leg), frames: 0..1, height: 0.0, stuck: true, slope: None };
            match is_planted.then(|| show::mark(&contact, &puppet.poses, Vec3::zeros(), body)).flatten() {
                // A print is that of the foot when it lay flattest.
                Some(mark) if print.as_ref().is_some_and(|old| old.half_length.norm() > mark.half_length.norm()) => {}
                Some(mark) => *print = Some(mark),
                None => self.prints.extend(print.take().map(|mark| (mark, now))),
            }
        }
        self.prints.drain(..self.prints.len().saturating_sub(MOST_PRINTS));

        // The page always shows time zero, so the print of a lifted foot must end at a negative time.
        let lifted = self.prints.iter().map(|(mark, time)| (mark, ((time - now) as f32).min(-f32::EPSILON)));
        let marks = lifted.chain(self.planted.iter().flatten().map(|mark| (mark, 0.0)));
        let act = PreviewClip {
            source: following.map(|following| show::source(&following.performer.source, body)),
            marks: marks.map(|(mark, end)| Mark { start: end, end, ..mark.clone() }).collect(),
            ..PreviewClip::bare(puppet.keys.clone(), 0.0, 1.0)
        };
        page::clips([&act], edition(puppet))
    }
}

/// A number that identifies the character, so that a page left open from a run with another one loads again.
fn edition(puppet: &Puppet) -> u64 {
    puppet.character.inputs.digest()
}
