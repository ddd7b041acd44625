//! The nodes of an FBX file as it spells them, and which nodes of the glTF character they stand for.

use nalgebra::Vector3;
use retarget_core::math::{Affine, Mat3, Trs};

use super::placement::Placement;
use super::record::Record;

/// The `InheritType` by which a node inherits its parent's whole matrix, as in glTF.
const WHOLE_MATRIX: i32 = 1;
/// The start of the user properties that hold events. It keeps them from any that FBX defines.
pub(super) const EVENT: &str = "event_";

/// An FBX character's nodes, units and axes.
#[derive(Debug, Clone)]
pub struct Rig {
    pub(super) space: Space,
    /// Parents come first, and siblings are in their order.
    pub(super) nodes: Vec<Node>,
    /// What the file has that no output gets.
    pub(super) lost: Vec<&'static str>,
    /// What its meshes and materials have that no output gets.
    pub(super) lost_of_meshes: Vec<&'static str>,
}

#[derive(Debug, Clone, Copy)]
pub(super) struct Space {
    /// The file's axes that point right, up and to the front, each with its sign.
    pub axes: [(usize, i32); 3],
    /// The length of the file's unit.
    pub centimetres: f64,
}

#[derive(Debug, Clone)]
pub(super) struct Node {
    pub name: String,
    pub parent: Option<usize>,
    /// The file lists its nodes by this.
    pub rank: u32,
    pub kind: Kind,
    pub placement: Placement,
    pub inherit_type: i32,
    /// Further properties of the node, and those of its attribute.
    pub properties: [Vec<Record>; 2],
    /// The transform in the file's world, at rest.
    pub world: Affine,
    /// The transform in the file's world when the skin was bound.
    pub bind: Option<Affine>,
    /// The glTF nodes whose transforms make up its own, the outermost first.
    pub sources: Vec<usize>,
    /// The glTF node whose mesh it shows.
    pub mesh: Option<usize>,
}

/// What a node is, if it shows no mesh.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Kind {
    /// A bone, with its class in the file.
    Bone(&'static str),
    /// Any other node, with its class in the file.
    Other(&'static str),
}

impl Kind {
    pub const LIMB: Self = Self::Bone("LimbNode");
    pub const NULL: Self = Self::Other("Null");

    pub fn is_bone(self) -> bool {
        matches!(self, Self::Bone(_))
    }
}

impl Rig {
    /// Names what the original has and an FBX output lacks.
    pub fn lost(&self, with_meshes: bool) -> Vec<&'static str> {
        self.lost.iter().chain(self.lost_of_meshes.iter().filter(|_| with_meshes)).copied().collect()
    }
}

impl Space {
    /// Centimetres with Y up.
    pub const USUAL: Self = Self { axes: [(0, 1), (1, 1), (2, 1)], centimetres: 1.0 };

    /// The file's units in a metre.
    pub fn metre(&self) -> f32 {
        (100.0 / self.centimetres) as f32
    }

    /// Turns, and may mirror, glTF's axes into the file's.
    pub fn turn(&self) -> Mat3 {
        Mat3::from_columns(&self.axes.map(|(axis, sign)| Vector3::ith(axis, sign as f32)))
    }

    /// Takes a transform in glTF's world to the file's.
    pub fn place(&self, world: Affine) -> Affine {
        Affine { linear: self.turn() * self.metre(), ..Affine::identity() } * world
    }
}

impl Node {
    /// A node that no file had, at `local` on its parent among `nodes`.
    pub fn new(name: &str, kind: Kind, parent: Option<usize>, local: Trs, nodes: &[Self]) -> Self {
        Self {
            name: name.to_owned(),
            parent,
            rank: 0,
            kind,
            placement: Placement::of(local),
            inherit_type: WHOLE_MATRIX,
            properties: Default::default(),
            world: parent.map_or(local.into(), |parent| nodes[parent].world * local.into()),
            bind: None,
            sources: Vec::new(),
            mesh: None,
        }
    }

    /// Takes the file's world into the node at rest. A node that is scaled away has no inside, and takes all to its origin.
    pub fn inwards(&self) -> Affine {
        self.world.inverse().unwrap_or(Affine { linear: Mat3::zeros(), ..Affine::identity() })
    }
}
