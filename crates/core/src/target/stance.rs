//! Brings a character into the stance in which it is measured: evenly scaled, on its feet, and in its tidiest pose.
//!
//! Only the model in memory changes. The joints that are moved here get keys in every clip.

use super::{Skin, TargetBody, bind};
use crate::anatomy::Neutral;
use crate::data::model::Model;
use crate::error::Result;
use crate::math::rotation::arc;
use crate::math::{Rigid, Trs, UP, Vec3, angle_between, axes};

/// Factors of a scale that differ by less than this ratio are equal but for rounding.
const EVEN: f32 = 1.002;
/// The legs of a body that stands, however it is posed, are within this of the line of its trunk, in radians.
const MOST_STOOP: f32 = 1.2;

/// What was done to a model before it was measured.
#[derive(Debug, Clone, Default)]
pub struct Stance {
    /// Whether the rest pose is a posed frame, so that the bind pose was measured instead.
    pub uses_bind_pose: bool,
    /// The axis along which the character lay, if it was stood up.
    pub lay_along: Option<Vec3>,
    /// A node above the body whose scale is uneven.
    pub uneven_node: Option<usize>,
    /// The joints whose rest is no longer the file's, each with whether it was moved as well as turned.
    pub reposed: Vec<(usize, bool)>,
}

/// Changes the model's rest pose where it must, and returns what `measure` makes of it then.
pub(super) fn settle(model: &mut Model, measure: &dyn Fn(&Model) -> Result<TargetBody>) -> Result<TargetBody> {
    let mut stance = Stance { uneven_node: even_out(model), ..Stance::default() };
    let file = model.rests();
    let mut body = match measure(model) {
        Ok(body) if is_on_its_feet(&body) => body,
        doubtful => stood_up(model, measure, &mut stance).map_or(doubtful, Ok)?,
    };
    if let Some(pose) = bind::tidier_pose(model, &body) {
        let posed = model.rests();
        model.repose(&pose);
        match measure(model) {
            Ok(tidy) if is_on_its_feet(&tidy) || !is_on_its_feet(&body) => {
                body = tidy;
                stance.uses_bind_pose = true;
            }
            _ => model.set_rests(&posed),
        }
    }
    let changed = file.iter().zip(&model.nodes).enumerate().filter(|(_, (old, new))| **old != new.rest);
    stance.reposed = changed.map(|(joint, (old, new))| (joint, old.translation != new.rest.translation)).collect();
    Ok(TargetBody { stance, ..body })
}

/// Gives each node above the whole body its vertical scale on all axes, and returns one whose scale was uneven.
///
/// Such a node stretches the finished motion as a lens would, and what is planted stays planted under any lens.
fn even_out(model: &mut Model) -> Option<usize> {
    let is_uneven = |rest: &Trs| rest.scale.amax() > EVEN * rest.scale.amin() && rest.scale.amin() > 0.0;
    model.nodes.iter().find(|node| is_uneven(&node.rest))?;
    let skin = Skin::at_rest(model);
    let mut carried = vec![0; model.nodes.len()];
    let weighted: Vec<usize> = (0..carried.len()).filter(|&joint| skin.is_weighted(joint)).collect();
    weighted.iter().flat_map(|&joint| model.skeleton.lineage(joint).skip(1)).for_each(|above| carried[above] += 1);
    let world = model.skeleton.rest_world();
    let mut rests = model.rests();
    let mut uneven = None;
    for (joint, rest) in rests.iter_mut().enumerate() {
        // One bone is left out of the count, for a root that has stray weights.
        if carried[joint] > weighted.len().saturating_sub(2) && is_uneven(rest) {
            let vertical = rest.scale.component_mul(&(world[joint].rotation.inverse() * UP)).norm();
            rest.scale = rest.scale.map(|factor| vertical.copysign(factor));
            uneven = Some(joint);
        }
    }
    model.set_rests(&rests);
    uneven
}

/// A body that is upside down may pass for one that stands on its arms, but it has no head.
fn is_on_its_feet(TargetBody { rig, .. }: &TargetBody) -> bool {
    let bone_map = &rig.bone_map;
    bone_map.head.is_some() && angle_between(bone_map.leg_axis(&rig.rest), bone_map.trunk_axis(&rig.rest)) < MOST_STOOP
}

/// Tries the rest pose and then the bind pose with each axis up, and leaves the model in the first that stands
/// straight. An animal on its hind legs does not.
fn stood_up(
    model: &mut Model,
    measure: &dyn Fn(&Model) -> Result<TargetBody>,
    stance: &mut Stance,
) -> Option<TargetBody> {
    let file = model.rests();
    let skin = Skin::at_rest(model);
    let bound = bind::joints(model, &skin);
    for (is_bind, pose) in [(false, vec![None; file.len()])].into_iter().chain(bound.map(|pose| (true, pose))) {
        for up in axes().into_iter().filter(|&up| is_bind || up != UP) {
            model.repose(&pose);
            shift(model, Rigid::new(Vec3::zeros(), arc(up, UP)));
            let stands = |TargetBody { rig, .. }: &TargetBody| {
                Neutral::of_standing(&rig.bone_map, rig.rest.clone()).is_some_and(|neutral| neutral.up == UP)
            };
            if let Some(body) = measure(model).ok().filter(|body| is_on_its_feet(body) && stands(body)) {
                shift(model, Rigid::new(body.stage.turn * -body.stage.origin, body.stage.turn));
                stance.uses_bind_pose = is_bind;
                stance.lay_along = Some(up).filter(|_| !is_bind);
                return measure(model).ok();
            }
            model.set_rests(&file);
        }
    }
    None
}

/// Moves all that has a bone in it.
fn shift(model: &mut Model, by: Rigid) {
    let skeleton = &model.skeleton;
    let has_bones = model.nodes.iter().any(|node| node.is_bone);
    let mut pose = vec![None; skeleton.len()];
    for joint in (0..skeleton.len()).filter(|&joint| model.nodes[joint].is_bone || !has_bones) {
        let top = skeleton.lineage(joint).last().unwrap_or(joint);
        pose[top] = Some(by * skeleton.rest()[top]);
    }
    model.repose(&pose);
}
