//! Skins, and the bind pose that they share.
//!
//! glTF gives each skin a space of its own, and FBX binds all in the file's world. So each mesh is moved to where its
//! bones were when an earlier mesh was bound, or else to where its topmost bone rests.

use std::collections::{HashMap, HashSet};

use retarget_core::data::model::{Bone, Mesh, Model};
use retarget_core::math::Affine;

use super::objects::{Objects, matrix, node_id};
use crate::fbx::record::Record;
use crate::fbx::rig::Rig;

/// Relates the joints of a model to the nodes of its rig.
pub(super) struct Binder<'a> {
    model: &'a Model,
    /// Each joint of the model in the file's world, at rest.
    world: Vec<Affine>,
    /// The node that stands for each glTF node.
    nodes: HashMap<usize, usize>,
}

impl<'a> Binder<'a> {
    pub fn new(rig: &Rig, model: &'a Model) -> Self {
        let world = model.rest_world().into_iter().map(|world| rig.space.place(world)).collect();
        let mut nodes = HashMap::new();
        for (at, node) in rig.nodes.iter().enumerate() {
            nodes.extend(node.sources.last().map(|&source| (source, at)));
        }
        Self { model, world, nodes }
    }

    /// Where a bone puts its mesh in the file's world, at rest.
    pub fn world_from_mesh(&self, bone: &Bone) -> Affine {
        self.world[bone.joint] * bone.node_from_mesh
    }

    /// The node of a bone, and the transform of the mesh in it.
    pub fn link(&self, bone: &Bone, rig: &Rig) -> Option<(usize, Affine)> {
        let node = *self.nodes.get(&self.model.nodes[bone.joint].index)?;
        Some((node, rig.nodes[node].inwards() * self.world_from_mesh(bone)))
    }

    /// Gives a bind transform to each bone of a skinned mesh that has none yet, and returns that of the mesh.
    pub fn bind(&self, mesh: &Mesh, rig: &mut Rig) -> Affine {
        let mut is_used = vec![false; mesh.bones.len()];
        mesh.influences.iter().filter(|own| own.weight > 0.0).for_each(|own| is_used[own.bone as usize] = true);
        let links = mesh.bones.iter().zip(is_used).filter_map(|(bone, is_used)| Some((self.link(bone, rig)?, is_used)));
        let links: Vec<((usize, Affine), bool)> = links.collect();
        let first = links.iter().min_by_key(|&&((node, _), is_used)| (!is_used, rig.nodes[node].bind.is_none(), node));
        let Some(&((node, in_node), _)) = first else { return Affine::identity() };
        let bound = rig.nodes[node].bind.unwrap_or(rig.nodes[node].world) * in_node;
        for ((node, in_node), _) in links {
            let bind = &mut rig.nodes[node].bind;
            *bind = bind.or(in_node.inverse().map(|mesh_from_node| bound * mesh_from_node));
        }
        bound
    }
}

/// The points that one bone moves.
pub(super) struct Cluster {
    /// The transform of the written mesh in the bone, when it was bound.
    pub bone_from_mesh: Affine,
    pub points: Vec<i32>,
    pub weights: Vec<f64>,
}

/// Adds the skin of the mesh on the node `holder`, from the clusters of some nodes, and returns its id.
pub(super) fn add(
    clusters: impl Iterator<Item = (usize, Cluster)>,
    holder: usize,
    rig: &Rig,
    objects: &mut Objects,
) -> i64 {
    let settings = [Record::leaf("Version", 101), Record::leaf("Link_DeformAcuracy", 50.0)];
    let skin = objects.add(["Deformer", "Deformer", "Skin"], &rig.nodes[holder].name, settings);
    for (bone, Cluster { bone_from_mesh, points, weights }) in clusters {
        let bound = bone_from_mesh.inverse().map_or(rig.nodes[bone].world, |inverse| rig.nodes[holder].world * inverse);
        let lists = (!points.is_empty()).then(|| [Record::leaf("Indexes", points), Record::leaf("Weights", weights)]);
        let records = [Record::leaf("Version", 100), Record::new("UserData", ["".into(), "".into()])]
            .into_iter()
            .chain(lists.into_iter().flatten())
            .chain([Record::leaf("Transform", matrix(bone_from_mesh)), Record::leaf("TransformLink", matrix(bound))]);
        let cluster = objects.add(["Deformer", "SubDeformer", "Cluster"], &rig.nodes[bone].name, records);
        objects.connect(cluster, skin);
        objects.connect(node_id(bone), cluster);
    }
    skin
}

/// Adds the bind pose, if there is one. A node that no skin binds keeps its place on its parent, but one that shows
/// the mesh of a `skinned` glTF node is bound where it rests.
pub(super) fn add_pose(rig: &Rig, skinned: &HashSet<usize>, objects: &mut Objects) {
    if rig.nodes.iter().all(|node| node.bind.is_none()) {
        return;
    }
    let mut binds: Vec<Affine> = Vec::new();
    for node in &rig.nodes {
        let carried = node.parent.map(|parent| binds[parent] * rig.nodes[parent].inwards() * node.world);
        let is_placed_by_skin = node.mesh.is_some_and(|mesh| skinned.contains(&mesh));
        binds.push(node.bind.or(carried).filter(|_| !is_placed_by_skin).unwrap_or(node.world));
    }
    let entry = |(node, &bind): (usize, &Affine)| {
        Record::group("PoseNode", [Record::leaf("Node", node_id(node)), Record::leaf("Matrix", matrix(bind))])
    };
    let head = [
        Record::leaf("Type", "BindPose"),
        Record::leaf("Version", 100),
        Record::leaf("NbPoseNodes", binds.len() as i32),
    ];
    objects.add(["Pose", "Pose", "BindPose"], "BindPose", head.into_iter().chain(binds.iter().enumerate().map(entry)));
}
