//! Adds to a draft what finished animation has beyond the body's poses: extra joints, scales and morph weights.

use retarget_author::draft::Draft;
use retarget_core::error::Result;
use retarget_core::retarget::finished::Pairing;

use crate::{Align, Character, Take};

/// Transfers a take to a character, before any edit, along with the extra joints and curves that both have.
pub(super) fn draft(character: &Character, take: &Take, rate: f64, align: Align) -> Result<Draft> {
    let Character { model, body, layout, .. } = character;
    let mut draft = super::draft(body, take, rate, align)?;
    let performer = take.performer.as_deref();
    let pairing = Pairing::new((&take.raw, &take.calibration, performer), &draft.source, model, body);
    pairing.keep_limbs(&mut draft.poses);
    draft.extras = pairing.extras(&draft.poses, &layout.keyed);
    draft.curves = pairing.curves(&take.deformation);
    performer.iter().for_each(|performer| performer.review(&draft.source, &mut draft.contacts));
    Ok(draft)
}
