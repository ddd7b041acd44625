//! Skins, and the bind pose that they share.
//!
//! glTF gives each skin a space of its own, and FBX binds all in the file's world. So each mesh is moved to where its
//! bones were when an earlier mesh was bound, or else to where its topmost bone rests.

use std::collections::{HashMap, HashSet};

use nalgebra::{Matrix3, Matrix4};
use retarget_core::data::model::{Bone, Mesh, Model};
use retarget_core::math::Affine;

use super::objects::{Objects, node_id};
use crate::fbx::record::Record;
use crate::fbx::rig::Rig;

/// Axes whose cosine is below this are square, but for rounding.
const SQUARE: f64 = 1e-3;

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
    fn world_from_mesh(&self, bone: &Bone) -> Affine {
        self.world[bone.joint] * bone.node_from_mesh
    }

    /// The node of a bone, and the transform of the mesh in it.
    pub fn link(&self, bone: &Bone, rig: &Rig) -> Option<(usize, Affine)> {
        let node = *self.nodes.get(&self.model.nodes[bone.joint].index)?;
        Some((node, rig.nodes[node].inwards() * self.world_from_mesh(bone)))
    }

    /// Completes the rig's bind pose, if it has a skin or had one, and returns where each mesh is in that pose. A node
    /// that no skin binds keeps its place on its parent, but one that shows a skinned mesh is bound where it rests.
    pub fn bind(&self, rig: &mut Rig) -> Vec<Affine> {
        let meshes = &self.model.meshes;
        let place = |mesh: &Mesh| {
            if mesh.is_skinned { self.bind_skin(mesh, rig) } else { self.world_from_mesh(&mesh.bones[0]) }
        };
        let bound = meshes.iter().map(place).collect();
        if rig.nodes.iter().any(|node| node.bind.is_some()) {
            let skinned: HashSet<usize> = meshes.iter().filter(|mesh| mesh.is_skinned).map(|mesh| mesh.node).collect();
            for index in 0..rig.nodes.len() {
                let node = &rig.nodes[index];
                let parent = node.parent.map(|parent| &rig.nodes[parent]);
                let carried = parent.and_then(|parent| Some(parent.bind? * parent.world.inverse()? * node.world));
                let is_skinned = node.mesh.is_some_and(|mesh| skinned.contains(&mesh));
                rig.nodes[index].bind = Some(node.bind.or(carried).filter(|_| !is_skinned).unwrap_or(node.world));
            }
        }
        bound
    }

    /// Gives a bind transform to each bone of a skinned mesh that has none yet, and returns that of the mesh.
    fn bind_skin(&self, mesh: &Mesh, rig: &mut Rig) -> Affine {
        let mut is_used = vec![false; mesh.bones.len()];
        mesh.influences.iter().filter(|own| own.weight > 0.0).for_each(|own| is_used[own.bone as usize] = true);
        // The matrix of a bone that moves nothing may be anything.
        let used = mesh.bones.iter().zip(is_used).filter(|(_, is_used)| *is_used);
        let links: Vec<(usize, Affine)> = used.filter_map(|(bone, _)| self.link(bone, rig)).collect();
        let first = links.iter().min_by_key(|&&(node, _)| (rig.nodes[node].bind.is_none(), node));
        let Some(&(node, in_node)) = first else { return Affine::identity() };
        let bound = rig.nodes[node].bind.unwrap_or(rig.nodes[node].world) * in_node;
        for (node, in_node) in links {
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
        let mesh = rig.nodes[holder].world;
        let own = bone_from_mesh.inverse().filter(|_| !points.is_empty()).map(|inverse| mesh * inverse);
        let bound = squared(own.or(rig.nodes[bone].bind).unwrap_or(rig.nodes[bone].world));
        let bone_from_mesh = bound.try_inverse().unwrap_or_else(Matrix4::identity) * squared(mesh);
        let lists = (!points.is_empty()).then(|| [Record::leaf("Indexes", points), Record::leaf("Weights", weights)]);
        let records = [Record::leaf("Version", 100), Record::new("UserData", ["".into(), "".into()])]
            .into_iter()
            .chain(lists.into_iter().flatten())
            .chain([
                Record::leaf("Transform", bone_from_mesh.as_slice()),
                Record::leaf("TransformLink", bound.as_slice()),
            ]);
        let cluster = objects.add(["Deformer", "SubDeformer", "Cluster"], &rig.nodes[bone].name, records);
        objects.connect(cluster, skin);
        objects.connect(node_id(bone), cluster);
    }
    skin
}

/// Adds the bind pose, if there is one.
pub(super) fn add_pose(rig: &Rig, objects: &mut Objects) {
    let Some(binds) = rig.nodes.iter().map(|node| node.bind).collect::<Option<Vec<Affine>>>() else { return };
    let entry = |(node, &bind): (usize, &Affine)| {
        Record::group(
            "PoseNode",
            [Record::leaf("Node", node_id(node)), Record::leaf("Matrix", squared(bind).as_slice())],
        )
    };
    let head = [
        Record::leaf("Type", "BindPose"),
        Record::leaf("Version", 100),
        Record::leaf("NbPoseNodes", binds.len() as i32),
    ];
    objects.add(["Pose", "Pose", "BindPose"], "BindPose", head.into_iter().chain(binds.iter().enumerate().map(entry)));
}

/// A transform whose axes are exactly square if they nearly are. Autodesk's SDK takes a bind matrix apart into Euler
/// angles, and near gimbal lock the least shear then turns a bone by degrees.
fn squared(Affine { linear, translation }: Affine) -> Matrix4<f64> {
    let linear = linear.cast::<f64>();
    let (axes, shape) = linear.qr().unpack();
    let square = axes * Matrix3::from_diagonal(&shape.diagonal());
    let is_square = (square - linear).norm() <= SQUARE * shape.diagonal().abs().min();
    if is_square { square } else { linear }.to_homogeneous().append_translation(&translation.cast::<f64>())
}
