//! Pictures of the worst moments of a batch.

use std::collections::BTreeMap;
use std::sync::{Mutex, PoisonError};

use retarget_core::error::Result;
use retarget_preview::picture::{Still, Studio};

use crate::Flaw;
use crate::library::threads;
use crate::preview::{self, show};
use crate::{Character, Motion, Outcome, PreviewOptions};

/// The most clips that get a picture. A page with thousands would be too large to open or to send.
pub(super) const MOST_PICTURES: usize = 200;

/// The picture of each clip that has one, by the clip's index.
pub(super) type Pictures = BTreeMap<usize, Still>;

/// What the pictures are made from.
pub(crate) struct PictureSources<'a> {
    pub character: &'a Character,
    /// Makes the motion of the clip with a given index.
    pub motion: &'a (dyn Fn(usize) -> Option<Motion> + Sync),
    pub threads: usize,
    /// A callback that is told how many pictures are done, and of how many.
    pub progress: &'a mut (dyn FnMut(usize, usize) + Send),
}

/// Draws the worst moment of each of the worst clips. A clip whose take can no longer be read gets no picture.
pub(super) fn of_worst(
    outcome: &Outcome,
    PictureSources { character, motion, threads, progress }: PictureSources,
) -> Result<Pictures> {
    // A texture that cannot be read is drawn in a plain colour, which does no harm here.
    let stage = show::of_character(character, &[], &mut Vec::new())?;
    let studio = Studio::new(&stage, preview::shot(&PreviewOptions::default()));
    let draw = |index: usize, flaw: &Flaw| {
        let motion = motion(index)?;
        let time = flaw.spot.as_ref().map_or(motion.duration() / 2.0, |spot| spot.time);
        let joint = flaw.spot.as_ref().and_then(|spot| joint_of(character, &spot.bone));
        studio.still(&show::act(character, &motion), time, joint).ok()
    };

    let mut worst = outcome.worst_first();
    worst.truncate(MOST_PICTURES);
    // The clips of one take then follow each other, and can share it.
    worst.sort_by_key(|&(index, _)| index);
    let total = worst.len();
    let tally = Mutex::new((0, progress));
    let pictures = threads::each(threads, worst, |(index, flaw)| {
        let picture = draw(index, &flaw);
        let (done, progress) = &mut *tally.lock().unwrap_or_else(PoisonError::into_inner);
        *done += 1;
        progress(*done, total);
        Some((index, picture?))
    });
    Ok(pictures.into_iter().flatten().collect())
}

/// The joint that has `name` as its role, or else as its own name.
fn joint_of(character: &Character, name: &str) -> Option<usize> {
    let rig = &character.body.rig;
    let by_role = rig.names.iter().position(|role| role == name).map(|bone| rig.bones[bone].joint);
    by_role.or_else(|| character.model.skeleton.names().iter().position(|joint| joint == name))
}
