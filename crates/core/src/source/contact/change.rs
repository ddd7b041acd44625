//! Contacts that a user adds or takes away.

use std::ops::Range;

use super::{Contact, Contacts, Region, Touch};
use crate::anatomy::Part;

impl Contacts {
    /// Takes a part off whatever it rests on in some frames.
    pub fn lift(&mut self, part: Part, frames: &Range<usize>) {
        let remains = |contact: Contact| {
            let gone = if contact.part == part { frames } else { &(0..0) };
            without(contact.frames.clone(), gone).map(move |frames| Contact { frames, ..contact })
        };
        self.supports = std::mem::take(&mut self.supports).into_iter().flat_map(remains).collect();
    }

    /// Takes a part off what it rests on in some frames, and makes a hand let go of what it touches.
    pub fn release(&mut self, part: Part, frames: &Range<usize>) {
        self.lift(part, frames);
        let Part::End(limb) = part else { return };
        let remains = |touch: Touch| {
            let is_other = [Region::Hand(limb), Region::Across(limb)].contains(&touch.region);
            let gone = if touch.limb == limb || is_other { frames } else { &(0..0) };
            without(touch.frames(), gone).map(move |frames| {
                let places = touch.places[frames.start - touch.first_frame..][..frames.len()].to_vec();
                Touch { first_frame: frames.start, places, ..touch }
            })
        };
        self.touches = std::mem::take(&mut self.touches).into_iter().flat_map(remains).collect();
    }

    /// Adds a contact in place of the part's others in its frames. It joins those like it that it meets.
    pub fn add(&mut self, mut contact: Contact) {
        self.lift(contact.part, &contact.frames);
        self.supports.retain(|other| {
            let joins = (other.part, other.stuck, other.height) == (contact.part, contact.stuck, contact.height)
                && (other.frames.end == contact.frames.start || other.frames.start == contact.frames.end);
            if joins {
                contact.frames = other.frames.start.min(contact.frames.start)..other.frames.end.max(contact.frames.end);
            }
            !joins
        });
        self.supports.push(contact);
        self.supports.sort_by_key(Contact::order);
    }
}

/// What is left of a range before a gap and after it.
fn without(range: Range<usize>, gap: &Range<usize>) -> impl Iterator<Item = Range<usize>> + use<> {
    [range.start..range.end.min(gap.start), range.start.max(gap.end)..range.end]
        .into_iter()
        .filter(|part| !part.is_empty())
}
