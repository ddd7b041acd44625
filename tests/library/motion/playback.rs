//! Plays a written .glb with the gltf crate and none of the library's code.

use gltf::animation::Property;
use nalgebra::{Isometry3, Quaternion, UnitQuaternion, Vector3};

pub type Vector = Vector3<f32>;

/// The nodes of a file without scales, in each frame of its last animation.
pub struct Playback {
    names: Vec<String>,
    parents: Vec<Option<usize>>,
    locals: Vec<Isometry3<f32>>,
    rest: Vec<Isometry3<f32>>,
    frames: Vec<Vec<Isometry3<f32>>>,
}

impl Playback {
    pub fn new(bytes: &[u8]) -> Self {
        let file = gltf::Gltf::from_slice(bytes).unwrap();
        let mut parents = vec![None; file.nodes().len()];
        for node in file.nodes() {
            node.children().for_each(|child| parents[child.index()] = Some(node.index()));
        }
        let local = |node: gltf::Node| {
            let (translation, quaternion, scale) = node.transform().decomposed();
            assert_eq!(scale, [1.0; 3]);
            Isometry3::from_parts(translation.into(), rotation(&quaternion))
        };
        let rest: Vec<_> = file.nodes().map(local).collect();

        let animation = file.animations().last().unwrap();
        let json: serde_json::Value = serde_json::from_slice(&gltf::Glb::from_slice(bytes).unwrap().json).unwrap();
        let extra = |name: &str| json["animations"][animation.index()]["extras"][name].as_f64().unwrap();
        let mut frames = vec![rest.clone(); extra("frames") as usize];
        for channel in animation.channels() {
            let (sampler, target) = (channel.sampler(), channel.target());
            let [times, keys] =
                [sampler.input(), sampler.output()].map(|list| keys(&list, file.blob.as_ref().unwrap()));
            for (frame, pose) in frames.iter_mut().enumerate() {
                let time = (frame as f64 / extra("frameRate")) as f32;
                let from = times.partition_point(|key| key[0] <= time) - 1;
                let to = (from + 1).min(times.len() - 1);
                let share = if from == to { 0.0 } else { (time - times[from][0]) / (times[to][0] - times[from][0]) };
                let node = &mut pose[target.node().index()];
                let from = &keys[from];
                let to = &keys[to];
                match target.property() {
                    Property::Translation => {
                        node.translation.vector = Vector::from_row_slice(from).lerp(&Vector::from_row_slice(to), share);
                    }
                    // Between keys that are nearly alike, a slerp in single precision is not of unit length.
                    Property::Rotation => {
                        node.rotation = UnitQuaternion::new_normalize(*rotation(from).slerp(&rotation(to), share))
                    }
                    other => panic!("{other:?} is animated"),
                }
            }
        }

        let world = |pose: &Vec<Isometry3<f32>>| {
            let lineage = |node| std::iter::successors(Some(node), |&node| parents[node]);
            let place = |node| lineage(node).fold(Isometry3::identity(), |inner, outer| pose[outer] * inner);
            (0..pose.len()).map(place).collect()
        };
        let names = file.nodes().map(|node| node.name().unwrap_or_default().to_owned()).collect();
        Self { names, rest: world(&rest), frames: frames.iter().map(world).collect(), parents, locals: rest }
    }

    pub fn rest(&self, name: &str) -> Isometry3<f32> {
        self.rest[self.node(name)]
    }

    pub fn track(&self, name: &str) -> Vec<Isometry3<f32>> {
        let node = self.node(name);
        self.frames.iter().map(|pose| pose[node]).collect()
    }

    pub fn path(&self, name: &str) -> Vec<Vector> {
        self.track(name).iter().map(|place| place.translation.vector).collect()
    }

    /// Those of all nodes with this name.
    pub fn paths(&self, name: &str) -> Vec<Vec<Vector>> {
        let nodes = (0..self.names.len()).filter(|&node| self.names[node] == name);
        nodes.map(|node| self.frames.iter().map(|pose| pose[node].translation.vector).collect()).collect()
    }

    /// A node in the world, when some nodes have other places on their parents than at rest.
    pub fn posed(&self, name: &str, moved: &[(usize, Isometry3<f32>)]) -> Isometry3<f32> {
        let local = |node: usize| moved.iter().find(|other| other.0 == node).map_or(self.locals[node], |other| other.1);
        let lineage = std::iter::successors(Some(self.node(name)), |&node| self.parents[node]);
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
        self.names.iter().position(|other| other == name).unwrap()
    }
}

fn keys(accessor: &gltf::Accessor, blob: &[u8]) -> Vec<Vec<f32>> {
    let bytes = &blob[accessor.view().unwrap().offset() + accessor.offset()..];
    let floats = |key: &[u8]| key.as_chunks().0.iter().copied().map(f32::from_le_bytes).collect();
    bytes.chunks(accessor.size()).take(accessor.count()).map(floats).collect()
}

fn rotation(xyzw: &[f32]) -> UnitQuaternion<f32> {
    UnitQuaternion::new_normalize(Quaternion::new(xyzw[3], xyzw[0], xyzw[1], xyzw[2]))
}
