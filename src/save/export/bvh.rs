//! A motion as a BVH take.

use retarget_core::data::clip::{LocalClip, Track};
use retarget_core::error::{Error, Result};
use retarget_core::math::{Rigid, Vec3};
use retarget_formats::bvh::{Hierarchy, Node};
use retarget_formats::seal;

use crate::{Character, Motion};

/// Centimetres in a metre. glTF is in metres, and BVH most often in centimetres.
const CENTIMETRES: f32 = 100.0;
/// The length of a leaf bone whose end is unknown, as a share of the bone before it.
const LAST_BONE: f32 = 0.5;

pub(super) fn encode(character: &Character, motions: &[Motion]) -> Result<Vec<u8>> {
    let [motion] = motions else {
        let error = Error::invalid(format!("a BVH file holds one clip, and there are {}", motions.len()));
        return Err(error.with_help("give a folder as the output, with --format bvh"));
    };
    let mut clip = character.baker().clip(&motion.written_poses());
    character.baker().add_extras(&motion.extras, &mut clip);
    let text = match &character.hierarchy {
        Some(hierarchy) => {
            // The first node holds the change from the file's axes and units.
            let scale = character.model.nodes[0].rest.scale.x;
            clip.tracks.remove(0);
            clip.tracks.iter_mut().flat_map(|track| &mut track.translations).for_each(|place| *place /= scale);
            hierarchy.write(&clip)
        }
        None => of_model(character, &clip),
    };
    Ok(seal::fill(text))
}

/// Writes a clip as BVH on a glTF character's bones. A BVH joint has no rest rotation, so each bone gets the world's
/// axes in the character's rest pose.
fn of_model(character: &Character, clip: &LocalClip) -> String {
    let skeleton = &character.model.skeleton;
    let rest = skeleton.rest_world();
    let joints = written_joints(character);
    let placed = |world: &[Rigid], joint: Option<usize>| {
        joint.map_or_else(Rigid::identity, |joint| {
            Rigid::new(world[joint].translation * CENTIMETRES, world[joint].rotation * rest[joint].rotation.inverse())
        })
    };
    let local = |world: &[Rigid], &(joint, parent): &(Option<usize>, Option<usize>)| {
        placed(world, parent.and_then(|parent| joints[parent].0)).inverse() * placed(world, joint)
    };

    let mut tracks = vec![Track { translations: Vec::new(), rotations: Vec::new() }; joints.len()];
    for world in (0..clip.frames).map(|frame| clip.world(skeleton, frame)) {
        for (track, Rigid { translation, rotation }) in tracks.iter_mut().zip(joints.iter().map(|at| local(&world, at)))
        {
            track.translations.push(translation);
            track.rotations.push(rotation);
        }
    }
    let node = |entry: &(Option<usize>, Option<usize>)| {
        let offset = local(&rest, entry).translation;
        let end =
            entry.0.and_then(|joint| limb_end(character, joint)).map_or(offset * LAST_BONE, |end| end * CENTIMETRES);
        Node { name: entry.0.map_or("Root", |joint| &skeleton.names()[joint]), parent: entry.1, offset, end }
    };
    let nodes: Vec<Node> = joints.iter().map(node).collect();
    let (hierarchy, tracks) = Hierarchy::with_tracks(&nodes, tracks);
    hierarchy.write(&LocalClip { tracks, ..*clip })
}

/// The joints to write, each as its index in the model and its parent's index in this list. Many readers take only one
/// root, so several roots get a common one, which has no index in the model.
fn written_joints(Character { model, body, .. }: &Character) -> Vec<(Option<usize>, Option<usize>)> {
    let mut is_written: Vec<bool> = model.nodes.iter().map(|node| node.is_bone).collect();
    body.rig.bones.iter().for_each(|bone| is_written[bone.joint] = true);
    let above = |joint: usize| model.skeleton.lineage(joint).skip(1).find(|&above| is_written[above]);
    let written = || (0..is_written.len()).filter(|&joint| is_written[joint]);
    let common_root = (written().filter(|&joint| above(joint).is_none()).count() > 1).then_some(0);

    let mut joints: Vec<_> = common_root.map(|_| (None, None)).into_iter().collect();
    let mut places = vec![None; is_written.len()];
    for joint in written() {
        places[joint] = Some(joints.len());
        joints.push((Some(joint), above(joint).map_or(common_root, |above| places[above])));
    }
    joints
}

/// The offset from a limb's last joint to its tip, in the world at rest; none for any other joint.
fn limb_end(Character { body, .. }: &Character, joint: usize) -> Option<Vec3> {
    let rig = &body.rig;
    let stage = &body.stage;
    let limb = rig.bone_map.limbs.iter().find(|limb| rig.bones[limb.last()].joint == joint)?;
    Some(stage.turn.inverse() * rig.rest[limb.last()].rotation * limb.tip / stage.scale)
}
