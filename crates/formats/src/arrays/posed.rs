//! Joints with their places and rotations in the world, but without names or a tree, as Kimodo writes them.

use retarget_core::data::clip::{LocalClip, RawTake, Track};
use retarget_core::data::skeleton::Skeleton;
use retarget_core::error::{Error, Result};
use retarget_core::math::rotation::signed_like;
use retarget_core::math::signal::{mean, spread};
use retarget_core::math::{Quat, Rigid, Vec3, best_by, centroid};

use super::Numbers;
use super::smpl::from_rows;

/// The tree is told from this many frames.
const FRAMES: usize = 32;
/// The search for parents takes the square of this.
const MOST_JOINTS: usize = 1_000;
/// Of the joints on which another is fixed, its parent is the nearest. This is what distance counts beside straying.
const NEARNESS: f32 = 1e-3;

/// The number of joints, if the arrays are the places and the matrices of the same joints in the same frames.
pub(super) fn joints(places: Numbers, rotations: Numbers) -> Option<usize> {
    let [.., 1..=usize::MAX, joints @ 1..=MOST_JOINTS, 3] = *places.shape else { return None };
    (rotations.shape.strip_suffix(&[3]) == Some(places.shape)).then_some(joints)
}

pub(super) fn take(places: &[f32], rotations: &[f32], joints: usize, rate: f64) -> Result<RawTake> {
    if !places.iter().chain(rotations).all(|number| (number * number).is_finite()) {
        return Err(
            Error::malformed("some of the joints' places or rotations are no numbers").with_help("generate it again")
        );
    }
    let posed = places.as_chunks::<3>().0.iter().zip(rotations.chunks_exact(9));
    let posed: Vec<Rigid> = posed.map(|(&place, rows)| Rigid::new(place.into(), from_rows(rows))).collect();
    let poses: Vec<&[Rigid]> = posed.chunks_exact(joints).collect();

    let (mut skeleton, mut tracks) = (Skeleton::default(), Vec::new());
    for joint in 0..joints {
        // A joint keeps its place on its parent, which comes before it.
        let on = |parent: usize| {
            let places = || {
                spread(poses.len(), FRAMES).map(|at| poses[at][parent].inverse().point(poses[at][joint].translation))
            };
            let offset = centroid(places());
            (parent, offset, mean(places().map(|place| (place - offset).norm())) + NEARNESS * offset.norm())
        };
        let hung = best_by((0..joint).map(on), |&(.., cost)| -cost);
        let (parent, offset) = hung.map_or((None, Vec3::zeros()), |(parent, offset, _)| (Some(parent), offset));
        skeleton.push(format!("joint{joint}"), parent, Rigid::shift(offset))?;
        let mut last = Quat::identity();
        let rotations = poses.iter().map(|pose| {
            let above = parent.map_or(Quat::identity(), |parent| pose[parent].rotation);
            last = signed_like(above.inverse() * pose[joint].rotation, last);
            last
        });
        let translations =
            if parent.is_some() { vec![offset] } else { poses.iter().map(|pose| pose[joint].translation).collect() };
        tracks.push(Track { translations, rotations: rotations.collect() });
    }
    Ok(RawTake { skeleton, clip: LocalClip { rate, frames: poses.len(), tracks }, is_tip: vec![false; joints] })
}
