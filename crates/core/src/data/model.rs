//! A character as its file describes it: a tree of nodes, and the meshes that they carry.
//!
//! Files scale their nodes freely, by 0.01 or by -1. Motion is simpler without that, so a model also has a rigid
//! [`Skeleton`] with the same joints at the same places, and converts poses from it back to the nodes.

use nalgebra::Quaternion;

use super::animation::{Animation, Channel, Values};
use super::clip::LocalClip;
use super::deformation::Morph;
use super::skeleton::Skeleton;
use super::spring_bones::SpringBones;
use crate::error::Result;
use crate::math::{Affine, Mat3, Quat, Rigid, Trs, Vec3, rotation};

/// A value within this share of its rest value is at rest: the difference is rounding in single precision.
const REST_TOLERANCE: f32 = 1e-6;
/// A pose that has been to the world and back differs by less than this, in radians or as a share of its distances.
const ROUNDING: f32 = 1e-4;

/// Every node of a scene, parents first, and its meshes.
#[derive(Debug, Clone)]
pub struct Model {
    /// The nodes with their scale folded into the bone lengths.
    pub skeleton: Skeleton,
    /// A node for each joint of the skeleton.
    pub nodes: Vec<Node>,
    pub meshes: Vec<Mesh>,
    /// The morph targets, in their order on each node.
    pub morphs: Vec<Morph>,
    /// The roles that the file itself declares, by their VRM 1.0 names, each with its joint.
    pub declared_roles: Vec<(String, usize)>,
    pub spring_bones: SpringBones,
}

/// What a joint is in the file.
#[derive(Debug, Clone)]
pub struct Node {
    /// The node's index in the file.
    pub index: usize,
    /// The rest transform, relative to the parent node.
    pub rest: Trs,
    /// The scale that the rigid joint leaves out: the node in the world is the joint in the world times this.
    pub stretch: Mat3,
    /// Whether a skin lists the node among its joints.
    pub is_bone: bool,
}

/// One primitive as one node shows it. A mesh without a skin has a single bone: its own node.
#[derive(Debug, Clone)]
pub struct Mesh {
    /// The vertices, with the morph targets at their default weights.
    pub positions: Vec<Vec3>,
    pub triangles: Vec<[u32; 3]>,
    pub bones: Vec<Bone>,
    /// How many entries each vertex has in `influences`; at least one.
    pub influences_per_vertex: usize,
    /// A vertex's weights sum to one, and its heaviest comes first.
    pub influences: Vec<Influence>,
    pub is_skinned: bool,
    /// The index in the file of the node that shows it.
    pub node: usize,
    /// Its place among the primitives of that node's mesh.
    pub primitive: usize,
}

/// A joint that moves a mesh.
#[derive(Debug, Clone, Copy)]
pub struct Bone {
    pub joint: usize,
    /// The inverse bind matrix.
    pub node_from_mesh: Affine,
}

/// How much one bone moves one vertex.
#[derive(Debug, Clone, Copy)]
pub struct Influence {
    /// An index into the mesh's `bones`.
    pub bone: u32,
    pub weight: f32,
}

/// A node as a file gives it, from which [`Model::new`] makes a [`Node`] and a joint.
#[derive(Debug, Clone)]
pub struct NodeSpec {
    pub name: String,
    /// An earlier entry of the same list.
    pub parent: Option<usize>,
    /// The node's index in the file.
    pub index: usize,
    pub rest: Trs,
    pub is_bone: bool,
}

impl Model {
    /// Folds the scale out of the nodes. Each joint is where its node is, and turns as the node's chain does.
    pub fn new(specs: Vec<NodeSpec>, meshes: Vec<Mesh>, declared_roles: Vec<(String, usize)>) -> Result<Self> {
        let mut skeleton = Skeleton::default();
        let mut nodes: Vec<Node> = Vec::with_capacity(specs.len());
        for NodeSpec { name, parent, index, rest, is_bone } in specs {
            let outer = parent.and_then(|parent| nodes.get(parent)).map_or(Mat3::identity(), |node| node.stretch);
            let (joint, stretch) = fold(outer, rest);
            skeleton.push(name, parent, joint)?;
            nodes.push(Node { index, rest, stretch, is_bone });
        }
        Ok(Self { skeleton, nodes, meshes, morphs: Vec::new(), declared_roles, spring_bones: SpringBones::default() })
    }

    pub(crate) fn rests(&self) -> Vec<Trs> {
        self.nodes.iter().map(|node| node.rest).collect()
    }

    /// Gives every node another rest.
    pub(crate) fn set_rests(&mut self, rests: &[Trs]) {
        for (joint, &rest) in rests.iter().enumerate() {
            let outer = self.skeleton.parents()[joint].map_or(Mat3::identity(), |parent| self.nodes[parent].stretch);
            let (rigid, stretch) = fold(outer, rest);
            self.skeleton.set_rest(joint, rigid);
            self.nodes[joint] = Node { rest, stretch, ..self.nodes[joint] };
        }
    }

    /// Makes some joints rest at these places in the world. The others stay as they are on their parents.
    pub(crate) fn repose(&mut self, wanted: &[Option<Rigid>]) {
        let mut rests = self.rests();
        let mut world: Vec<Rigid> = Vec::new();
        for (joint, (&parent, &old)) in self.skeleton.parents().iter().zip(self.skeleton.rest()).enumerate() {
            let above = parent.map_or(Rigid::identity(), |parent| world[parent]);
            world.push(wanted[joint].unwrap_or(above * old));
            let new = above.inverse() * world[joint];
            let rounding = ROUNDING * (world[joint].translation.norm() + old.translation.norm());
            if (new.translation - old.translation).norm() > rounding {
                let outer = parent.map_or(Mat3::identity(), |parent| self.nodes[parent].stretch);
                rests[joint].translation +=
                    outer.try_inverse().unwrap_or_default() * (new.translation - old.translation);
            }
            if rotation::distance(new.rotation, old.rotation) > ROUNDING {
                rests[joint].rotation = Quat::new_normalize(*(new.rotation * flip(rests[joint].scale).inverse()));
            }
        }
        self.set_rests(&rests);
    }

    /// A clip of the skeleton as keys on the nodes, in every frame. What stays at rest gets no channel.
    pub fn animation(&self, name: &str, clip: LocalClip) -> Animation {
        let grid: Vec<f32> = (0..clip.frames).map(|frame| (frame as f64 / clip.rate) as f32).collect();
        let mut channels = Vec::new();
        for (joint, (track, rest)) in clip.tracks.into_iter().zip(self.skeleton.rest()).enumerate() {
            let mut push = |keys: usize, values| channels.push(Channel { joint, times: grid[..keys].to_vec(), values });
            if !matches!(track.translations[..], [only] if is_same_place(only, rest.translation)) {
                push(track.translations.len(), Values::Translations(track.translations));
            }
            if !matches!(track.rotations[..], [only] if is_same_turn(only, rest.rotation)) {
                push(track.rotations.len(), Values::Rotations(track.rotations));
            }
        }
        channels.iter_mut().for_each(|channel| self.put_on_node(channel));
        Animation { name: name.to_owned(), channels }
    }

    /// Turns the keys of a joint into those of its node.
    pub fn put_on_node(&self, channel: &mut Channel) {
        let (parent, joint) = (self.skeleton.parents()[channel.joint], self.skeleton.rest()[channel.joint]);
        self.put_under(parent, joint.translation, self.nodes[channel.joint].rest, &mut channel.values);
    }

    /// Turns keys into a node's, for any joint that rests at `place` on `parent` and whose node rests at `rest`.
    pub fn put_under(&self, parent: Option<usize>, place: Vec3, rest: Trs, values: &mut Values) {
        let (values, entries_per_key) = match values {
            Values::Cubic(values) => (&mut **values, 3),
            values => (values, 1),
        };
        match values {
            Values::Translations(entries) => {
                let outer = parent.map_or(Mat3::identity(), |parent| self.nodes[parent].stretch);
                // Under a scale of zero no translation has any effect, so the node keeps its own.
                let inverse = outer.try_inverse().filter(|inverse| inverse.sum().is_finite()).unwrap_or_default();
                for (index, entry) in entries.iter_mut().enumerate() {
                    let is_tangent = index % entries_per_key != entries_per_key / 2;
                    *entry = if is_tangent { inverse * *entry } else { rest.translation + inverse * (*entry - place) };
                }
            }
            Values::Rotations(entries) if flip(rest.scale) != Quat::identity() => {
                entries.iter_mut().for_each(|entry| *entry *= flip(rest.scale).inverse());
            }
            _ => {}
        }
    }

    /// The name of the node that shows a mesh.
    pub fn name_of(&self, mesh: &Mesh) -> &str {
        self.nodes.iter().position(|node| node.index == mesh.node).map_or("", |joint| &self.skeleton.names()[joint])
    }

    /// Each node in the world, at rest.
    pub fn rest_world(&self) -> Vec<Affine> {
        self.world(self.nodes.iter().map(|node| node.rest))
    }

    /// Each node in the world, as a glTF player shows it `time` seconds into an animation.
    pub fn play(&self, animation: &Animation, time: f32) -> Vec<Affine> {
        let mut local: Vec<Trs> = self.nodes.iter().map(|node| node.rest).collect();
        for channel in &animation.channels {
            channel.apply(time, &mut local[channel.joint]);
        }
        self.world(local)
    }

    /// Each node in the world, given each on its parent.
    pub fn world(&self, local: impl IntoIterator<Item = Trs>) -> Vec<Affine> {
        let mut world: Vec<Affine> = Vec::with_capacity(self.nodes.len());
        for (&parent, local) in self.skeleton.parents().iter().zip(local) {
            let local = Affine::from(local);
            world.push(parent.map_or(local, |parent| world[parent] * local));
        }
        world
    }
}

impl Mesh {
    /// For each bone, the transform from the mesh to the world, given each node in the world.
    pub fn palette(&self, world: &[Affine]) -> Vec<Affine> {
        self.bones.iter().map(|bone| world[bone.joint] * bone.node_from_mesh).collect()
    }

    /// A vertex in the world, by linear-blend skinning.
    #[inline]
    pub fn vertex(&self, index: usize, palette: &[Affine]) -> Vec3 {
        blend(self.positions[index], self.influences_of(index), palette)
    }

    #[inline]
    pub fn influences_of(&self, vertex: usize) -> &[Influence] {
        &self.influences[vertex * self.influences_per_vertex..][..self.influences_per_vertex]
    }
}

/// The weighted mean of where each bone puts a point: the plain twin of the vectorised skinning.
#[inline]
pub fn blend(point: Vec3, influences: &[Influence], palette: &[Affine]) -> Vec3 {
    let weighted = influences.iter().take_while(|influence| influence.weight > 0.0);
    weighted.map(|influence| palette[influence.bone as usize].point(point) * influence.weight).sum()
}

/// A node under a parent with the stretch `outer`, as a rigid joint and its own [stretch](Node::stretch).
pub fn fold(outer: Mat3, node: Trs) -> (Rigid, Mat3) {
    let rotation = node.rotation * flip(node.scale);
    let stretch = rotation.inverse().to_rotation_matrix() * outer * Affine::from(node).linear;
    (Rigid::new(outer * node.translation, rotation), stretch)
}

/// The half turn that leaves a scale with one sign on all axes: about the axis whose sign differs from the others.
fn flip(scale: Vec3) -> Quat {
    let [x, y, z] = [scale.x, scale.y, scale.z].map(|factor| factor < 0.0);
    let axis = match (x == y, y == z) {
        (true, true) => return Quat::identity(),
        (false, true) => Vec3::x(),
        (false, false) => Vec3::y(),
        (true, false) => Vec3::z(),
    };
    Quat::new_unchecked(Quaternion::from_imag(axis))
}

fn is_same_place(place: Vec3, rest: Vec3) -> bool {
    (place - rest).norm() <= REST_TOLERANCE * rest.norm()
}

fn is_same_turn(turn: Quat, rest: Quat) -> bool {
    (*turn - *rest).norm().min((*turn + *rest).norm()) <= REST_TOLERANCE
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::data::clip::Track;

    const UNIFORM: [[f32; 3]; 7] =
        [[1.0; 3], [0.01; 3], [-2.0; 3], [-1.0, 1.0, 1.0], [3.0, -3.0, 3.0], [1.0, 1.0, -1.0], [-1.0, -1.0, 1.0]];

    /// Four nodes in a chain, of which the first and third are scaled.
    fn chain(scale: [f32; 3]) -> Model {
        let spec = |index: usize| {
            let rotation = Quat::from_euler_angles(0.3, index as f32, -0.8);
            let scale = if index.is_multiple_of(2) { scale.into() } else { Vec3::repeat(1.0) };
            let rest = Trs { translation: Vec3::new(0.1, 0.5, 0.2), rotation, scale };
            NodeSpec { name: String::new(), parent: index.checked_sub(1), index, rest, is_bone: index > 0 }
        };
        Model::new((0..4).map(spec).collect(), Vec::new(), Vec::new()).unwrap()
    }

    fn still(model: &Model, frames: usize) -> LocalClip {
        LocalClip { rate: 10.0, frames, tracks: model.skeleton.rest().iter().copied().map(Track::constant).collect() }
    }

    fn assert_joints_match_nodes(model: &Model, local: &[Rigid], nodes: &[Affine]) {
        for ((joint, node), world) in
            model.skeleton.to_world(local.iter().copied()).into_iter().zip(&model.nodes).zip(nodes)
        {
            assert!((joint.translation - world.translation).norm() < 1e-4);
            assert!((Affine::from(joint).linear * node.stretch - world.linear).norm() <= 1e-5 * world.linear.norm());
        }
    }

    #[test]
    fn a_node_is_its_joint_times_its_stretch_under_any_scale() {
        for model in UNIFORM.into_iter().chain([[1.0, -2.0, 3.0], [1.0, 0.0, 1.0], [0.0; 3]]).map(chain) {
            assert_joints_match_nodes(&model, model.skeleton.rest(), &model.rest_world());
        }
    }

    #[test]
    fn a_uniform_scale_stretches_evenly_even_if_mirrored() {
        for Node { stretch, .. } in UNIFORM.into_iter().flat_map(|scale| chain(scale).nodes) {
            assert!((stretch / stretch.m11 - Mat3::identity()).norm() < 1e-5);
        }
    }

    #[test]
    fn a_played_animation_shows_the_clip() {
        for model in UNIFORM.map(chain) {
            let track = Track {
                translations: (0..9).map(|frame| Vec3::new(0.1, 0.2, frame as f32 * 0.1)).collect(),
                rotations: (0..9).map(|frame| Quat::from_euler_angles(frame as f32, 0.2, 0.3)).collect(),
            };
            let animation = model.animation("", LocalClip { rate: 10.0, frames: 9, tracks: vec![track.clone(); 4] });
            assert_joints_match_nodes(&model, &[track.at(7); 4], &model.play(&animation, 0.7));
        }
    }

    #[test]
    fn only_what_left_rest_is_keyed() {
        let model = chain([0.01; 3]);
        let mut clip = still(&model, 21);
        clip.tracks[1].rotations[0] = Quat::identity();
        clip.tracks[3].translations[0] *= 2.0;
        let keys = model.animation("", clip).channels.into_iter().map(|channel| (channel.joint, channel.times));
        assert_eq!(keys.collect::<Vec<_>>(), [(1, vec![0.0]), (3, vec![0.0])]);
    }

    #[test]
    fn under_a_zero_scale_a_node_keeps_its_translation() {
        let model = chain([0.0; 3]);
        let mut clip = still(&model, 2);
        clip.tracks[1].translations = vec![Vec3::x(), Vec3::y()];
        let wanted = Values::Translations(vec![model.nodes[1].rest.translation; 2]);
        assert_eq!(model.animation("", clip).channels[0].values, wanted);
    }
}
