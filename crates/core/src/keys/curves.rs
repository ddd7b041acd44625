//! The keys of scales and morph weights. They are always linear.

use super::linear;
use crate::data::animation::{Channel, Values};
use crate::data::clip::LocalClip;
use crate::data::deformation::{Curve, Quantity};
use crate::data::model::Model;
use crate::math::{Mat3, Vec3};

/// How far a weight, or a factor on a scale, may stray between its keys: a millimetre in half a metre.
const ROOM: f32 = 2e-3;

/// The channels of some curves, on the nodes of a model. If they need not be exact, they leave out keys.
pub fn of_curves(curves: &[Curve], model: &Model, rate: f64, is_exact: bool) -> Vec<Channel> {
    let node_of = |curve: &Curve| match curve.quantity {
        Quantity::Scale { joint, .. } => (joint, true),
        Quantity::Weight(morph) => (model.morphs[morph].joint, false),
    };
    let mut nodes: Vec<(usize, bool)> = curves.iter().map(node_of).collect();
    nodes.sort_unstable();
    nodes.dedup();
    let channel = |(joint, is_scale): (usize, bool)| {
        let mut is_key = vec![is_exact; curves[0].changes.len()];
        for curve in curves.iter().filter(|curve| node_of(curve) == (joint, is_scale)) {
            let aims: Vec<Vec3> = curve.changes.iter().map(|&change| Vec3::x() * change).collect();
            linear::keys(&aims, &vec![ROOM; aims.len()]).into_iter().for_each(|frame| is_key[frame] = true);
        }
        let frames = || (0..is_key.len()).filter(|&frame| is_key[frame]);
        let values = if is_scale {
            let scale = |frame| factors(curves, joint, frame).component_mul(&model.nodes[joint].rest.scale);
            Values::Scales(frames().map(scale).collect())
        } else {
            let morphs = || model.morphs.iter().enumerate().filter(|(_, morph)| morph.joint == joint);
            let weights =
                |frame| morphs().map(move |(at, morph)| morph.weight + change(curves, Quantity::Weight(at), frame));
            Values::Weights(frames().map(|frame| weights(frame).collect()).collect())
        };
        Channel { joint, times: frames().map(|frame| (frame as f64 / rate) as f32).collect(), values }
    };
    nodes.into_iter().map(channel).collect()
}

/// Changes the translations below each scaled joint, so that the scale leaves every joint where the clip has it.
pub fn undo_scales(curves: &[Curve], model: &Model, clip: &mut LocalClip) {
    let is_scaled = |joint: usize| {
        curves.iter().any(|curve| matches!(curve.quantity, Quantity::Scale { joint: at, .. } if at == joint))
    };
    // For each joint, the stretch that the curves give its axes in each frame; empty if there is none.
    let mut stretches: Vec<Vec<Mat3>> = Vec::new();
    for (joint, (track, parent)) in clip.tracks.iter_mut().zip(model.skeleton.parents()).enumerate() {
        let outer = parent.map_or(&[][..], |parent| &stretches[parent]);
        if !outer.is_empty() {
            // Under a scale of zero no translation has any effect.
            let place = |(frame, outer): (usize, &Mat3)| {
                let inverse = outer.try_inverse().filter(|_| outer.norm() > ROOM);
                inverse.map_or(model.skeleton.rest()[joint].translation, |inverse| inverse * track.translation(frame))
            };
            track.translations = outer.iter().enumerate().map(place).collect();
        }
        let stretch = |frame: usize| {
            let turn = track.rotation(frame).to_rotation_matrix().into_inner();
            let inherited = outer.get(frame).map_or(Mat3::identity(), |outer| turn.transpose() * outer * turn);
            inherited * Mat3::from_diagonal(&factors(curves, joint, frame))
        };
        let frames = if is_scaled(joint) { clip.frames } else { outer.len() };
        stretches.push((0..frames).map(stretch).collect());
    }
}

/// The factors on a joint's rest scale in one frame.
fn factors(curves: &[Curve], joint: usize, frame: usize) -> Vec3 {
    Vec3::from_fn(|axis, _| 1.0 + change(curves, Quantity::Scale { joint, axis }, frame))
}

fn change(curves: &[Curve], quantity: Quantity, frame: usize) -> f32 {
    curves.iter().find(|curve| curve.quantity == quantity).map_or(0.0, |curve| curve.changes[frame])
}
