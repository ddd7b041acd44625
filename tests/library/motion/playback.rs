//! Plays a written .glb with the gltf crate and none of the library's code.

use std::sync::OnceLock;

use gltf::animation::Property;
use nalgebra::{Isometry3, Quaternion, UnitQuaternion, Vector3};

pub type Vector = Vector3<f32>;

/// The nodes of a file without scales, in each frame of its last animation.
pub struct Playback {
    nodes: Vec<Node>,
    /// The time of each frame, in seconds.
    times: Vec<f32>,
}

struct Node {
    name: String,
    parent: Option<usize>,
    /// Its place on its parent at rest.
    local: Isometry3<f32>,
    translations: Option<Keys>,
    rotations: Option<Keys>,
    /// Its place in the world in each frame, once a test has asked for it.
    track: OnceLock<Vec<Isometry3<f32>>>,
}

struct Keys {
    times: Vec<f32>,
    values: Vec<f32>,
}

impl Keys {
    /// The values before and after a time, and the share of the way between them.
    fn around(&self, time: f32) -> (&[f32], &[f32], f32) {
        let times = &self.times;
        let from = times.partition_point(|&key| key <= time) - 1;
        let to = (from + 1).min(times.len() - 1);
        let share = if from == to { 0.0 } else { (time - times[from]) / (times[to] - times[from]) };
        let width = self.values.len() / times.len();
        (&self.values[from * width..], &self.values[to * width..], share)
    }

    fn translation(&self, time: f32) -> Vector {
        let (from, to, share) = self.around(time);
        let mix = |axis: usize| from[axis] * (1.0 - share) + to[axis] * share;
        Vector::new(mix(0), mix(1), mix(2))
    }

    fn rotation(&self, time: f32) -> UnitQuaternion<f32> {
        match self.around(time) {
            (key, _, 0.0) => rotation(key),
            // Between keys that are nearly alike, a slerp in single precision is not of unit length.
            (from, to, share) => UnitQuaternion::new_normalize(*rotation(from).slerp(&rotation(to), share)),
        }
    }
}

impl Playback {
    pub fn new(bytes: &[u8]) -> Self {
        Self::subdivided(bytes, 1)
    }

    /// Plays each of the file's frames in so many steps.
    pub fn subdivided(bytes: &[u8], steps: usize) -> Self {
        let file = gltf::Gltf::from_slice(bytes).unwrap();
        let node = |node: gltf::Node| {
            let (translation, quaternion, scale) = node.transform().decomposed();
            assert_eq!(scale, [1.0; 3]);
            Node {
                name: node.name().unwrap_or_default().to_owned(),
                parent: None,
                local: Isometry3::from_parts(translation.into(), rotation(&quaternion)),
                translations: None,
                rotations: None,
                track: OnceLock::new(),
            }
        };
        let mut nodes: Vec<Node> = file.nodes().map(node).collect();
        for node in file.nodes() {
            node.children().for_each(|child| nodes[child.index()].parent = Some(node.index()));
        }

        let animation = file.animations().last().unwrap();
        let blob = file.blob.as_deref().unwrap();
        for channel in animation.channels() {
            let sampler = channel.sampler();
            let keys = Some(Keys { times: floats(&sampler.input(), blob), values: floats(&sampler.output(), blob) });
            let node = &mut nodes[channel.target().node().index()];
            match channel.target().property() {
                Property::Translation => node.translations = keys,
                Property::Rotation => node.rotations = keys,
                other => panic!("{other:?} is animated"),
            }
        }

        let json: serde_json::Value = serde_json::from_slice(&gltf::Glb::from_slice(bytes).unwrap().json).unwrap();
        let extra = |name: &str| json["animations"][animation.index()]["extras"][name].as_f64().unwrap();
        let rate = extra("frameRate") * steps as f64;
        let last = (extra("frames") as usize - 1) * steps;
        Self { nodes, times: (0..=last).map(|frame| (frame as f64 / rate) as f32).collect() }
    }

    pub fn rest(&self, name: &str) -> Isometry3<f32> {
        self.posed(name, &[])
    }

    pub fn track(&self, name: &str) -> Vec<Isometry3<f32>> {
        self.track_of(self.node(name)).to_vec()
    }

    pub fn path(&self, name: &str) -> Vec<Vector> {
        self.path_of(self.node(name))
    }

    /// The paths of all nodes with this name.
    pub fn paths(&self, name: &str) -> Vec<Vec<Vector>> {
        (0..self.nodes.len()).filter(|&node| self.nodes[node].name == name).map(|node| self.path_of(node)).collect()
    }

    /// A node in the world, when some nodes have other places on their parents than at rest.
    pub fn posed(&self, name: &str, moved: &[(usize, Isometry3<f32>)]) -> Isometry3<f32> {
        let local =
            |node: usize| moved.iter().find(|other| other.0 == node).map_or(self.nodes[node].local, |other| other.1);
        let lineage = std::iter::successors(Some(self.node(name)), |&node| self.nodes[node].parent);
        lineage.fold(Isometry3::identity(), |inner, outer| local(outer) * inner)
    }

    pub fn rest_length(&self, from: &str, to: &str) -> f32 {
        (self.rest(to).translation.vector - self.rest(from).translation.vector).norm()
    }

    /// In each frame, how far a knee is bent and how far its shin leaves the plane of the hinge, in degrees.
    pub fn knee(&self, side: &str) -> Vec<(f32, f32)> {
        let [thigh, shin, foot] = ["thigh", "shin", "foot"].map(|bone| format!("{bone}.{side}"));
        // At rest the knees point along +Z.
        let hinge = self.rest(&thigh).rotation.inverse() * Vector::x();
        let angles = |((hip, knee), ankle): ((Isometry3<f32>, Vector), Vector)| {
            let upper = (knee - hip.translation.vector).normalize();
            let lower = (ankle - knee).normalize();
            let hinge = hip.rotation * hinge;
            (
                upper.cross(&lower).dot(&hinge).atan2(upper.dot(&lower)).to_degrees(),
                lower.dot(&hinge).asin().to_degrees(),
            )
        };
        self.track(&thigh).into_iter().zip(self.path(&shin)).zip(self.path(&foot)).map(angles).collect()
    }

    fn node(&self, name: &str) -> usize {
        self.nodes.iter().position(|node| node.name == name).unwrap()
    }

    fn track_of(&self, node: usize) -> &[Isometry3<f32>] {
        let Node { parent, local, translations, rotations, track, .. } = &self.nodes[node];
        track.get_or_init(|| {
            let parent = parent.map(|parent| self.track_of(parent));
            let place = |(frame, &time): (usize, &f32)| {
                let local = Isometry3::from_parts(
                    translations.as_ref().map_or(local.translation, |keys| keys.translation(time).into()),
                    rotations.as_ref().map_or(local.rotation, |keys| keys.rotation(time)),
                );
                parent.map_or(local, |parent| parent[frame] * local)
            };
            self.times.iter().enumerate().map(place).collect()
        })
    }

    fn path_of(&self, node: usize) -> Vec<Vector> {
        self.track_of(node).iter().map(|place| place.translation.vector).collect()
    }
}

/// The data of an accessor whose elements are tightly packed.
pub fn bytes_of<'a>(accessor: &gltf::Accessor, blob: &'a [u8]) -> &'a [u8] {
    &blob[accessor.view().unwrap().offset() + accessor.offset()..][..accessor.count() * accessor.size()]
}

pub fn floats(accessor: &gltf::Accessor, blob: &[u8]) -> Vec<f32> {
    bytes_of(accessor, blob).as_chunks().0.iter().map(|&bytes| f32::from_le_bytes(bytes)).collect()
}

fn rotation(xyzw: &[f32]) -> UnitQuaternion<f32> {
    UnitQuaternion::new_normalize(Quaternion::new(xyzw[3], xyzw[0], xyzw[1], xyzw[2]))
}
