//! The contacts of a part of a clip, and of a cycle with its neighbours.

use std::ops::Range;

use super::{Contact, Contacts, Place, Touch};
use crate::data::cycle::Cycle;
use crate::math::signal::runs;

impl Contacts {
    /// What lies within some frames, counted from the first of them.
    pub fn cut(&self, frames: &Range<usize>) -> Self {
        let within = |span: Range<usize>| {
            Some(span.start.max(frames.start)..span.end.min(frames.end)).filter(|span| !span.is_empty())
        };
        let support = |contact: &Contact| {
            let span = within(contact.frames.clone())?;
            Some(Contact { frames: span.start - frames.start..span.end - frames.start, ..*contact })
        };
        let touch = |touch: &Touch| {
            let span = within(touch.frames())?;
            let places = touch.places[span.start - touch.first_frame..][..span.len()].to_vec();
            Some(Touch { first_frame: span.start - frames.start, places, ..*touch })
        };
        let supports = self.supports.iter().filter_map(support).collect();
        Self { supports, touches: self.touches.iter().filter_map(touch).collect(), ..*self }
    }

    /// The contacts repeated as [`Cycle::unroll`] repeats poses. A plant that spans the seam becomes one.
    pub fn unrolled(&self, cycle: &Cycle) -> Self {
        let sources = cycle.sources();
        let repeats = |span: Range<usize>| runs(sources.iter().map(|(source, _)| span.contains(source)));
        let mut supports: Vec<Contact> = (self.supports.iter())
            .flat_map(|contact| {
                let repeat =
                    |frames: Range<usize>| Contact { frames: frames.clone(), ..contact.moved(sources[frames.start].1) };
                repeats(contact.frames.clone()).into_iter().map(repeat)
            })
            .collect();
        supports.sort_by_key(Contact::order);
        supports.dedup_by(|next, first| {
            let goes_on = (next.part, next.stuck, next.frames.start) == (first.part, first.stuck, first.frames.end)
                && sources[next.frames.start].0 == 0;
            first.frames.end = if goes_on { next.frames.end } else { first.frames.end };
            goes_on
        });

        let mut touches = Vec::new();
        for touch in &self.touches {
            for frames in repeats(touch.frames()) {
                let places = sources[frames.clone()].iter().map(|(source, moved)| {
                    let place = touch.places[source - touch.first_frame];
                    Place { outwards: moved.rotation * place.outwards, ..place }
                });
                touches.push(Touch { first_frame: frames.start, places: places.collect(), ..*touch });
            }
        }
        Self { supports, touches, ..*self }
    }
}
