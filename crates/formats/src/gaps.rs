//! Fills in the frames in which a file has NaN, as trackers write it for a joint that they have lost.

use std::ops::Range;

use retarget_core::data::clip::{RawTake, Track};
use retarget_core::data::gaps::{Sample, bridge};
use retarget_core::error::{Error, Result, Warning, WarningKind};
use retarget_core::math::signal::runs;
use retarget_core::math::{Quat, Trs, Vec3};
use retarget_core::wording::quote;

pub(crate) fn is_lost(node: &Trs) -> bool {
    node.translation.is_lost() || node.rotation.is_lost() || node.scale.is_lost()
}

pub(crate) fn lost_rotation() -> Quat {
    Quat::new_unchecked([f32::NAN; 4].into())
}

/// Appends NaN to a track as frame number `frame`. A constant track is first expanded to the frames before it.
pub(crate) fn push_lost(Track { translations, rotations }: &mut Track, frame: usize) {
    translations.resize(frame, translations.last().copied().unwrap_or_default());
    translations.push(Vec3::repeat(f32::NAN));
    rotations.resize(frame, rotations.last().copied().unwrap_or_default());
    rotations.push(lost_rotation());
}

/// Whether a word is one of the ways in which programs write NaN, such as `nan`, `-nan(ind)` or `1.#QNAN0`.
pub(crate) fn is_nan(word: &str) -> bool {
    let word = word.trim_start_matches(['-', '+']).to_ascii_lowercase();
    word == "nan" || ["nan(", "1.#ind", "1.#qnan", "1.#snan"].iter().any(|start| word.starts_with(start))
}

/// Bridges every gap, with a warning that names the first. A joint that is lost throughout stays at rest.
pub(crate) fn fill(RawTake { skeleton, clip, .. }: &mut RawTake, warnings: &mut Vec<Warning>) -> Result<()> {
    let rate = clip.rate as f32;
    // For each frame, the first joint that is lost in it.
    let mut lost = vec![None; clip.frames];
    for (joint, (track, rest)) in clip.tracks.iter_mut().zip(skeleton.rest()).enumerate() {
        let gaps = [
            filled(&mut track.translations, rest.translation, rate),
            filled(&mut track.rotations, rest.rotation, rate),
        ];
        for frame in gaps.into_iter().flatten().flatten() {
            lost[frame].get_or_insert(joint);
        }
    }
    let Some((frame, joint)) = lost.iter().enumerate().find_map(|(frame, joint)| Some((frame, (*joint)?))) else {
        return Ok(());
    };
    let count = lost.iter().flatten().count();
    let is_still = |track: &Track| track.translations.len() == 1 && track.rotations.len() == 1;
    if count == clip.frames && clip.tracks.iter().all(is_still) {
        let error = Error::malformed("the take has NaN in every frame, and no motion");
        return Err(error.with_help("nothing was tracked, so capture or export it again"));
    }
    let time = frame as f32 / rate;
    let name = &skeleton.names()[joint];
    let message = format!("filled in {count} frames that have NaN, the first at {time:.2} s in {}", quote(name));
    warnings.push(Warning::new(WarningKind::Capture, message).with_bone(name).with_time(time));
    Ok(())
}

/// Fills in the gaps in a joint's translations or rotations, and returns their ranges of frames.
fn filled<T: Sample>(values: &mut Vec<T>, rest: T, rate: f32) -> Vec<Range<usize>> {
    let gaps = runs(values.iter().map(T::is_lost));
    match gaps.first() {
        None => {}
        Some(gap) if gap.len() == values.len() => *values = vec![rest],
        Some(_) => bridge(values, &gaps, rate),
    }
    gaps
}
