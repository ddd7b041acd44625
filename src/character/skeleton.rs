//! A skeleton as a character whose outputs have no mesh.

use std::path::Path;

use retarget_core::anatomy::{Neutral, standard};
use retarget_core::data::clip::RawTake;
use retarget_core::data::model::NodeSpec;
use retarget_core::error::Result;
use retarget_core::math::rotation::arc;
use retarget_core::math::{Rigid, Trs, UP, Vec3};
use retarget_core::source::motion::Calibration;
use retarget_formats::bvh::Hierarchy;
use retarget_formats::files::Files;
use retarget_formats::gltf::Document;
use retarget_formats::{StoredTake, is_scene};

use crate::disk::ReadOptions;
use crate::{Character, Map, doubts, joint};

impl Character {
    /// Reads the skeleton of a BVH, FBX or glTF file, with the corrections in a map's `[target]` and `[limits]`.
    ///
    /// Motions on it that are saved in its own format keep its joints, units and axes. A skin serves the contacts, and
    /// is not written.
    pub fn of_skeleton(path: impl AsRef<Path>, map: &Map) -> Result<Self> {
        Self::read_skeleton(path, map, &ReadOptions::default())
    }

    /// Reads the skeleton of a file, with a map's corrections and options that say where files are read from.
    pub fn read_skeleton(path: impl AsRef<Path>, map: &Map, options: &ReadOptions) -> Result<Self> {
        let path = path.as_ref();
        let reader = options.reader();
        let bytes = reader.read(path)?;
        if is_scene(&bytes, path) {
            return Ok(Self { is_skeleton: true, ..Self::parse(bytes, path, map, &reader, || reader.take_inputs())? });
        }
        let mut warnings = Vec::new();
        let parsed = Hierarchy::parse(&bytes, &mut warnings);
        let (hierarchy, raw) = parsed.map_err(|error| error.in_file(path))?;
        let stored = StoredTake::bare(raw);
        let given = map.target.resolve(&joint::of_take(&stored), path)?;
        let calibration = Calibration::of(&stored.raw, &given, None).map_err(|error| error.in_file(path))?;
        warnings.extend(doubts::about(&calibration.recognised, &given));

        let document = Document::of_skeleton(&nodes(&stored.raw, &calibration), path)?;
        let mut model = document.model()?;
        let roles = calibration.recognised.bone_map.roles().into_iter();
        model.declared_roles = roles.map(|(role, joint)| (role.to_string(), joint + 1)).collect();
        let mut character = Self::new(path, document, model, map, None, reader.take_inputs(), Vec::new())?;
        character.hierarchy = Some(hierarchy.into());
        character.warnings = warnings;
        Ok(character)
    }
}

/// The glTF nodes for a BVH skeleton: a top node that converts to metres and Y up, and below it the joints, which keep
/// their indices in the file.
fn nodes(raw: &RawTake, calibration: &Calibration) -> Vec<NodeSpec> {
    let skeleton = &raw.skeleton;
    let scale = Vec3::repeat(10f32.powf((standard::LEG / calibration.leg_length).log10().round()));
    let rest = Trs { translation: Vec3::zeros(), rotation: arc(calibration.up, UP), scale };
    let top = NodeSpec { name: "Skeleton".to_owned(), parent: None, index: skeleton.len(), rest, is_bone: false };
    let node = |(index, Rigid { translation, rotation }): (usize, Rigid)| NodeSpec {
        name: skeleton.names()[index].clone(),
        parent: Some(skeleton.parents()[index].map_or(0, |parent| parent + 1)),
        index,
        rest: Trs { translation, rotation, ..Trs::identity() },
        is_bone: true,
    };
    [top].into_iter().chain(rest_pose(raw, calibration).into_iter().enumerate().map(node)).collect()
}

/// The local rest pose for a BVH skeleton: its zero pose if that is a standing one, or else its first frame. It is set
/// upright on the floor, over the origin.
fn rest_pose(RawTake { skeleton, clip, .. }: &RawTake, calibration: &Calibration) -> Vec<Rigid> {
    let bone_map = &calibration.recognised.bone_map;
    let zero = Neutral::of_standing(bone_map, skeleton.rest_world());
    let turn = arc(zero.as_ref().map_or(calibration.up, |zero| zero.up), calibration.up);
    let mut local = match zero {
        Some(_) => skeleton.rest().to_vec(),
        None => clip.tracks.iter().map(|track| track.at(0)).collect(),
    };
    let world = skeleton.to_world(local.iter().copied());
    let hips = turn * world[bone_map.hips].translation;
    let depth = world.iter().map(|joint| (hips - turn * joint.translation).dot(&calibration.up));
    // A root on the floor is no part of the body, which may hover over it.
    let below_hips =
        depth.enumerate().filter(|&(joint, _)| skeleton.lineage(joint).any(|above| above == bone_map.hips));
    let placement = Rigid::new(calibration.up * below_hips.map(|(_, depth)| depth).fold(0.0, f32::max) - hips, turn);
    for (joint, _) in local.iter_mut().zip(skeleton.parents()).filter(|(_, parent)| parent.is_none()) {
        *joint = placement * *joint;
    }
    local
}
