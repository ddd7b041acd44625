//! Motions as a VRM animation, which plays on any avatar.
//!
//! Its nodes rest in a T-pose with the world's axes, so a key is how far a bone has turned from that pose.

use std::borrow::Cow;
use std::f32::consts::FRAC_PI_4;

use retarget_core::anatomy::{Digit, LimbKind, Role};
use retarget_core::data::clip::{LocalClip, Track};
use retarget_core::data::model::{Model, NodeSpec};
use retarget_core::error::{Error, Result};
use retarget_core::math::rotation::about;
use retarget_core::math::{Quat, Rigid, Trs, UP, Vec3};
use retarget_core::target::TargetBody;
use retarget_formats::gltf::{Addition, Container, Document};

use crate::save::extras::Extras;
use crate::{Character, Motion};

/// How far forward of the arm a thumb points in the VRM T-pose, in radians.
const THUMB_SPREAD: f32 = FRAC_PI_4;

pub(super) fn encode(character: &Character, motions: &[Motion]) -> Result<Vec<u8>> {
    let Character { body, document, .. } = character;
    let roles = body.rig.bone_map.roles();
    check_required(&roles)?;
    let node_of = |role: Role| roles.iter().position(|&(other, _)| other == role);
    let parent_of = |role: Role| std::iter::successors(role.above(), |role| role.above()).find_map(node_of);
    let parents: Vec<Option<usize>> = roles.iter().map(|&(role, _)| parent_of(role)).collect();

    // An avatar rests in its own T-pose, and keeps its size and its origin, so that on it the result is exact.
    let stage = &body.stage;
    let is_avatar = document.is_vrm();
    let rest = if is_avatar { body.rig.rest.clone() } else { t_pose(body, &roles) };
    let place = |point: Vec3| if is_avatar { stage.turn * stage.to_world(point) } else { point };
    let spec = |(index, (&(role, bone), &parent)): (usize, (&(Role, usize), &Option<usize>))| {
        let origin = parent.map_or_else(Vec3::zeros, |parent| place(rest[roles[parent].1].translation));
        let rest = Trs { translation: place(rest[bone].translation) - origin, ..Trs::identity() };
        NodeSpec { name: role.to_string(), parent, index, rest, is_bone: true }
    };
    let specs: Vec<NodeSpec> = roles.iter().zip(&parents).enumerate().map(spec).collect();
    let document = Document::of_humanoid(&specs)?;
    let model = Model::new(specs, Vec::new(), Vec::new())?;

    let addition = |motion: &Motion| {
        let poses = motion.written_poses();
        let turned =
            |pose: &[Rigid], node: usize| pose[roles[node].1].rotation * rest[roles[node].1].rotation.inverse();
        let track = |(node, parent): (usize, &Option<usize>)| match *parent {
            Some(parent) => Track {
                translations: vec![model.nodes[node].rest.translation],
                rotations: poses.iter().map(|pose| turned(pose, parent).inverse() * turned(pose, node)).collect(),
            },
            None => Track {
                translations: poses.iter().map(|pose| place(pose[roles[node].1].translation)).collect(),
                rotations: poses.iter().map(|pose| turned(pose, node)).collect(),
            },
        };
        let tracks = parents.iter().enumerate().map(track).collect();
        let clip = LocalClip { rate: poses.rate.into(), frames: poses.frames(), tracks };
        let extras = Some(Extras::new(motion, body, None));
        Addition { animation: Cow::Owned(model.animation(motion.name(), clip)), extras }
    };
    let (nodes, additions): (Vec<usize>, Vec<_>) = ((0..roles.len()).collect(), motions.iter().map(addition).collect());
    Ok(document.encode(&nodes, &additions, Container::Glb, false)?.concat())
}

fn check_required(roles: &[(Role, usize)]) -> Result<()> {
    let missing = Role::all().into_iter().filter(|role| role.is_required() && roles.iter().all(|(had, _)| had != role));
    let missing: Vec<String> = missing.map(|role| role.to_string()).collect();
    if missing.is_empty() {
        return Ok(());
    }
    let error =
        Error::unsupported(format!("a VRM animation needs bones that the character lacks: {}", missing.join(", ")));
    Err(error.with_help("make it on another character, as it then plays on any avatar"))
}

/// The character's bones in the VRM T-pose, standing on the stage's floor. In a T-pose the anatomical frames are the
/// world's axes, so only the thumbs are turned.
fn t_pose(body: &TargetBody, roles: &[(Role, usize)]) -> Vec<Rigid> {
    let rig = &body.rig;
    let mut pose = vec![Rigid::new(Vec3::zeros(), Quat::identity()); rig.bones.len()];
    for &(role, bone) in roles {
        if let Role::Finger(side, Digit::Thumb, _) = role {
            pose[bone].rotation = about(UP, -side.sign() * THUMB_SPREAD);
        }
    }
    rig.connect(&mut pose);
    let ankles = rig.bone_map.limbs_of(LimbKind::Leg).filter_map(|leg| leg.end).map(|foot| pose[foot].translation.y);
    let lift = body.ankle_height - ankles.fold(0.0, f32::min);
    pose.iter_mut().for_each(|bone| bone.translation.y += lift);
    pose
}
