//! The skinned meshes of an FBX file.

use retarget_core::data::model::{Bone, Influence, Mesh};
use retarget_core::math::{Affine, Mat3, Vec3};
use ufbx::{Matrix, Node};

/// A vertex keeps up to this many of its weights, which ufbx sorts with the heaviest first.
const MOST_INFLUENCES: usize = 8;

/// The mesh that a node shows, if it has a skin.
pub(super) fn mesh(node: &Node) -> Option<Mesh> {
    let mesh = node.mesh.as_ref()?;
    let skin = mesh.skin_deformers.iter().next()?;
    let own = node.element.typed_id as usize;
    let bone = |cluster: &ufbx::SkinCluster| {
        let joint = cluster.bone_node.as_ref()?.element.typed_id as usize;
        Some(Bone { joint, node_from_mesh: affine(&cluster.geometry_to_bone) })
    };
    let mut bones: Vec<Bone> = skin.clusters.iter().map(|cluster| bone(cluster)).collect::<Option<_>>()?;
    // A vertex without weights stays on the mesh's own node.
    let unweighted = bones.len() as u32;
    let count = skin.max_weights_per_vertex.clamp(1, MOST_INFLUENCES).next_multiple_of(4);
    let mut influences = Vec::with_capacity(count * mesh.vertices.len());
    for vertex in 0..mesh.vertices.len() {
        let all = skin.vertices.get(vertex).and_then(|vertex| {
            skin.weights.get(vertex.weight_begin as usize..)?.get(..count.min(vertex.num_weights as usize))
        });
        let kept = || all.into_iter().flatten().filter(|one| one.weight > 0.0 && one.cluster_index < unweighted);
        let total: f64 = kept().map(|one| one.weight).sum();
        if total.is_normal() {
            influences
                .extend(kept().map(|one| Influence { bone: one.cluster_index, weight: (one.weight / total) as f32 }));
        } else {
            influences.push(Influence { bone: unweighted, weight: 1.0 });
        }
        influences.resize(count * (vertex + 1), Influence { bone: 0, weight: 0.0 });
    }
    if influences.iter().any(|influence| influence.bone == unweighted) {
        bones.push(Bone { joint: own, node_from_mesh: affine(&node.geometry_to_node) });
    }

    let positions: Vec<Vec3> = mesh.vertices.iter().map(|&place| super::vector(place)).collect();
    let mut triangles = Vec::new();
    for face in mesh.faces.iter() {
        let corners = mesh.vertex_indices.get(face.index_begin as usize..)?.get(..face.num_indices as usize)?;
        triangles.extend(corners.windows(2).skip(1).map(|edge| [corners[0], edge[0], edge[1]]));
    }
    let is_sound = triangles.as_flattened().iter().all(|&corner| (corner as usize) < positions.len())
        && positions.iter().flatten().all(|coordinate| coordinate.is_finite());
    (is_sound && !positions.is_empty()).then_some(Mesh {
        positions,
        triangles,
        bones,
        influences_per_vertex: count,
        influences,
        is_skinned: true,
        node: own,
        primitive: 0,
    })
}

pub(super) fn affine(m: &Matrix) -> Affine {
    let linear = [m.m00, m.m10, m.m20, m.m01, m.m11, m.m21, m.m02, m.m12, m.m22];
    Affine {
        linear: Mat3::from_iterator(linear.map(|entry| entry as f32)),
        translation: Vec3::new(m.m03 as f32, m.m13 as f32, m.m23 as f32),
    }
}
