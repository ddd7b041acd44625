//! The skinned meshes of an FBX file.

use indexmap::IndexMap;
use retarget_core::data::model::{Bone, Influence, Mesh};
use retarget_core::math::{Affine, Mat3, Vec3};
use ufbx::{Matrix, Node};

/// A vertex keeps up to this many of its weights, which ufbx sorts with the heaviest first.
pub(super) const MOST_INFLUENCES: usize = 8;

/// The mesh that a node shows, if it has a skin.
pub(super) fn mesh(node: &Node) -> Option<Mesh> {
    let mesh = node.mesh.as_ref()?;
    let skin = mesh.skin_deformers.iter().next()?;
    let own = node.element.typed_id as usize;
    let bone = |cluster: &ufbx::SkinCluster| {
        let joint = cluster.bone_node.as_ref()?.element.typed_id as usize;
        Some(Bone { joint, node_from_mesh: affine(&cluster.geometry_to_bone) })
    };
    // glTF lists a joint once, so of several clusters on one bone the first stands for all.
    let mut bones = IndexMap::new();
    let mut place = |cluster| {
        let bone = bone(cluster)?;
        let entry = bones.entry(bone.joint);
        let place = entry.index() as u32;
        entry.or_insert(bone);
        Some(place)
    };
    let places: Vec<u32> = skin.clusters.iter().map(|cluster| place(&**cluster)).collect::<Option<_>>()?;
    // A vertex without weights stays on the mesh's own node.
    let unweighted = bones.get_index_of(&own).unwrap_or(bones.len()) as u32;
    let count = skin.max_weights_per_vertex.clamp(1, MOST_INFLUENCES).next_multiple_of(4);
    let mut influences = Vec::with_capacity(count * mesh.vertices.len());
    for vertex in 0..mesh.vertices.len() {
        let all = skin.vertices.get(vertex).and_then(|vertex| {
            skin.weights.get(vertex.weight_begin as usize..)?.get(..count.min(vertex.num_weights as usize))
        });
        let weighted = || all.into_iter().flatten().filter(|one| one.weight > 0.0);
        let kept = || weighted().filter_map(|one| Some((*places.get(one.cluster_index as usize)?, one.weight)));
        let total: f64 = kept().map(|(_, weight)| weight).sum();
        if total.is_normal() {
            let start = influences.len();
            for (bone, weight) in kept().map(|(bone, weight)| (bone, (weight / total) as f32)) {
                match influences[start..].iter_mut().find(|earlier: &&mut Influence| earlier.bone == bone) {
                    Some(earlier) => earlier.weight += weight,
                    None => influences.push(Influence { bone, weight }),
                }
            }
            influences[start..].sort_by(|a, b| b.weight.total_cmp(&a.weight));
        } else {
            influences.push(Influence { bone: unweighted, weight: 1.0 });
        }
        influences.resize(count * (vertex + 1), Influence { bone: 0, weight: 0.0 });
    }
    if influences.iter().any(|influence| influence.bone == unweighted) {
        bones.entry(own).or_insert(Bone { joint: own, node_from_mesh: affine(&node.geometry_to_node) });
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
        bones: bones.into_values().collect(),
        influences_per_vertex: count,
        influences,
        is_skinned: true,
        node: own,
        primitive: 0,
    })
}

/// Gives each vertex without weights to the bone whose skin is nearest, and counts them. They would stay behind when the
/// body moves, unless the mesh's own node hangs from a bone.
pub(super) fn adopt_strays(mesh: &mut Mesh, node: &Node) -> usize {
    let is_carried = std::iter::successors(Some(node), |node| node.parent.as_deref()).any(super::is_in_skin);
    let Some(own) = mesh.bones.len().checked_sub(1).filter(|&last| !is_carried && mesh.bones[last].joint == mesh.node)
    else {
        return 0;
    };
    let mut sums = vec![(Vec3::zeros(), 0.0); mesh.bones.len()];
    for (place, heaviest) in mesh.positions.iter().zip(mesh.influences.iter().step_by(mesh.influences_per_vertex)) {
        let (sum, count) = &mut sums[heaviest.bone as usize];
        (*sum, *count) = (*sum + place, *count + 1.0);
    }
    let centres: Vec<(u32, Vec3)> = (0..)
        .zip(&sums[..own])
        .filter(|(_, own)| own.1 > 0.0)
        .map(|(bone, (sum, count))| (bone, sum / *count))
        .collect();
    if centres.is_empty() {
        return 0;
    }
    let heaviest = mesh.influences.iter_mut().step_by(mesh.influences_per_vertex);
    for (place, stray) in mesh.positions.iter().zip(heaviest).filter(|(_, heaviest)| heaviest.bone as usize == own) {
        let nearest =
            centres.iter().min_by(|a, b| (a.1 - place).norm_squared().total_cmp(&(b.1 - place).norm_squared()));
        stray.bone = nearest.map_or(0, |&(bone, _)| bone);
    }
    mesh.bones.pop();
    sums[own].1 as usize
}

pub(super) fn affine(m: &Matrix) -> Affine {
    let linear = [m.m00, m.m10, m.m20, m.m01, m.m11, m.m21, m.m02, m.m12, m.m22];
    Affine {
        linear: Mat3::from_iterator(linear.map(|entry| entry as f32)),
        translation: Vec3::new(m.m03 as f32, m.m13 as f32, m.m23 as f32),
    }
}
