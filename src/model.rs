//! A character as its file describes it: a tree of nodes, and the meshes that they carry.
//!
//! Files scale their nodes freely, by 0.01 or by -1. Motion is simpler without that, so a model also has a rigid
//! [`Skeleton`] with the same joints at the same places, and converts poses from it back to the nodes.

use crate::math::{Affine, Mat3, Trs, Vec3};
use crate::skeleton::Skeleton;

/// Every node of a scene, parents first, and its meshes.
#[derive(Debug, Clone)]
pub(crate) struct Model {
    /// The nodes with their scale folded into the bone lengths.
    pub skeleton: Skeleton,
    /// One for each joint of the skeleton.
    pub nodes: Vec<Node>,
    pub meshes: Vec<Mesh>,
    /// The roles that the file itself declares, by their VRM 1.0 names, each with its joint.
    pub declared_roles: Vec<(String, usize)>,
}

/// What a joint is in the file.
#[derive(Debug, Clone)]
pub(crate) struct Node {
    /// The node's index in the file.
    pub index: usize,
    /// Relative to the parent node.
    pub rest: Trs,
    /// The scale that the rigid joint leaves out: the node in the world is the joint in the world times this.
    pub stretch: Mat3,
    /// Whether a skin lists the node among its joints.
    pub is_bone: bool,
}

/// One primitive as one node shows it. A mesh without a skin has a single bone: its own node.
#[derive(Debug, Clone)]
pub(crate) struct Mesh {
    /// With the morph targets at their default weights.
    pub positions: Vec<Vec3>,
    pub triangles: Vec<[u32; 3]>,
    pub bones: Vec<Bone>,
    /// How many entries each vertex has in `influences`; at least one.
    pub influences_per_vertex: usize,
    /// A vertex's weights sum to one, and its heaviest comes first.
    pub influences: Vec<Influence>,
    pub is_skinned: bool,
}

/// A joint that moves a mesh.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Bone {
    pub joint: usize,
    /// The inverse bind matrix.
    pub node_from_mesh: Affine,
}

/// How much one bone moves one vertex.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Influence {
    /// An index into the mesh's `bones`.
    pub bone: u32,
    pub weight: f32,
}
