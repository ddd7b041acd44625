//! A character made from a table of joints, with a box of skin on each bone.
//!
//! Joints are called by their roles, but the file has no names unless a test gives some. Whatever is called `left…`
//! also appears mirrored, as `right…`.

use std::fs;
use std::path::{Path, PathBuf};

use nalgebra::{Matrix4, UnitQuaternion as Quat, Vector3};
use serde_json::{Value, json};

type Vec3 = Vector3<f32>;
type Place = [f32; 3];

/// Each joint's name, parent and place, and the far end and half the width of its skin.
const HUMAN: [(&str, &str, Place, Place, f32); 13] = [
    ("hips", "", [0.0, 0.96, 0.0], [0.0, 1.06, 0.0], 0.12),
    ("spine", "hips", [0.0, 1.06, 0.0], [0.0, 1.25, 0.0], 0.11),
    ("chest", "spine", [0.0, 1.25, 0.0], [0.0, 1.46, 0.0], 0.12),
    ("neck", "chest", [0.0, 1.48, 0.0], [0.0, 1.57, 0.0], 0.04),
    ("head", "neck", [0.0, 1.57, 0.0], [0.0, 1.76, 0.0], 0.09),
    ("leftUpperLeg", "hips", [0.1, 0.92, 0.0], [0.1, 0.5, 0.01], 0.06),
    ("leftLowerLeg", "leftUpperLeg", [0.1, 0.5, 0.01], [0.1, 0.08, 0.0], 0.045),
    ("leftFoot", "leftLowerLeg", [0.1, 0.08, 0.0], [0.1, 0.04, 0.13], 0.04),
    ("leftToes", "leftFoot", [0.1, 0.03, 0.13], [0.1, 0.03, 0.2], 0.03),
    ("leftShoulder", "chest", [0.03, 1.43, 0.0], [0.19, 1.43, 0.0], 0.04),
    ("leftUpperArm", "leftShoulder", [0.19, 1.43, 0.0], [0.47, 1.43, -0.01], 0.04),
    ("leftLowerArm", "leftUpperArm", [0.47, 1.43, -0.01], [0.72, 1.43, 0.0], 0.035),
    ("leftHand", "leftLowerArm", [0.72, 1.43, 0.0], [0.88, 1.43, 0.0], 0.025),
];
const BOX_FACES: [[u32; 4]; 6] = [[0, 2, 3, 1], [4, 5, 7, 6], [0, 1, 5, 4], [2, 6, 7, 3], [0, 4, 6, 2], [1, 3, 7, 5]];

#[derive(Clone)]
pub struct Joint {
    pub name: String,
    pub parent: String,
    pub at: Vec3,
    /// The corners of the boxes that it moves.
    pub skin: Vec<Vec3>,
    /// The rotation from the bind pose to the rest pose.
    pub turn: Quat<f32>,
}

#[derive(Clone)]
pub struct Puppet {
    pub joints: Vec<Joint>,
    /// The scale of the armature.
    pub scale: Place,
    pub turn: Quat<f32>,
    /// How many times the skin is there.
    pub copies: usize,
    /// Whether each joint holds its own mesh, with no skinning.
    pub rigid: bool,
    /// A joint's name in the file.
    pub label: fn(&str) -> String,
}

pub fn turn(axis: Place, degrees: f32) -> Quat<f32> {
    Quat::from_scaled_axis(Vec3::from(axis) * degrees.to_radians())
}

fn box_between(start: Vec3, end: Vec3, radius: f32) -> Vec<Vec3> {
    let turn = Quat::rotation_between(&Vec3::z(), &(end - start)).unwrap_or_default();
    let corner = |x, y| turn * Vec3::new(x, y, 0.0) * radius;
    let ring = [corner(-1.0, -1.0), corner(1.0, -1.0), corner(-1.0, 1.0), corner(1.0, 1.0)];
    [start, end].iter().flat_map(|middle| ring.map(|corner| middle + corner)).collect()
}

impl Puppet {
    pub fn empty() -> Self {
        let turn = Quat::identity();
        Self { joints: Vec::new(), scale: [1.0; 3], turn, copies: 1, rigid: false, label: |_| String::new() }
    }

    /// In a T-pose, facing +Z.
    pub fn human() -> Self {
        let mut human = Self::empty();
        for (name, parent, at, to, radius) in HUMAN {
            human.bone(name, parent, at, to, radius);
        }
        human.get("leftFoot").skin = box_between([0.1, 0.04, -0.06].into(), [0.1, 0.04, 0.13].into(), 0.04);
        human
    }

    pub fn get(&mut self, name: &str) -> &mut Joint {
        self.joints.iter_mut().find(|joint| joint.name == name).expect(name)
    }

    /// Adds a joint that moves no skin.
    pub fn helper(&mut self, name: &str, parent: &str, at: impl Into<Vec3>) -> &mut Self {
        let (name, parent) = (name.to_owned(), parent.to_owned());
        self.joints.push(Joint { name, parent, at: at.into(), skin: Vec::new(), turn: Quat::identity() });
        self
    }

    pub fn bone(&mut self, name: &str, parent: &str, at: Place, to: Place, radius: f32) -> &mut Self {
        self.helper(name, parent, at).get(name).skin = box_between(at.into(), to.into(), radius);
        self
    }

    /// Adds bones called `name0`, `name1` and so on, end to end.
    pub fn chain(&mut self, name: &str, parent: &str, at: Place, step: Place, count: usize, radius: f32) -> &mut Self {
        let place = |index: usize| (Vec3::from(at) + Vec3::from(step) * index as f32).into();
        (0..count).fold(parent.to_owned(), |parent, index| {
            self.bone(&format!("{name}{index}"), &parent, place(index), place(index + 1), radius);
            format!("{name}{index}")
        });
        self
    }

    pub fn hang(&mut self, name: &str, parent: &str) -> &mut Self {
        self.get(name).parent = parent.to_owned();
        self
    }

    /// Removes a joint, and gives its skin and its children to its parent.
    pub fn remove(&mut self, name: &str) -> &mut Self {
        let Joint { parent, skin, .. } = self.get(name).clone();
        self.joints.retain(|joint| joint.name != name);
        self.joints.iter_mut().filter(|joint| joint.parent == name).for_each(|joint| joint.parent = parent.clone());
        self.get(&parent).skin.extend(skin);
        self
    }

    /// Adds a joint a share of the way from a bone to the next, with the skin from there on.
    pub fn twist(&mut self, name: &str, bone: &str, next: &str, share: f32) -> &mut Self {
        let (start, end) = (self.get(bone).at, self.get(next).at);
        let at = start.lerp(&end, share);
        self.get(bone).skin = box_between(start, at, 0.04);
        self.bone(name, bone, at.into(), end.into(), 0.04)
    }

    /// Adds copies without skin of a chain of joints, with a suffix to their names.
    pub fn copy(&mut self, chain: &[&str], suffix: &str, parent: &str) -> &mut Self {
        chain.iter().fold(parent.to_owned(), |parent, name| {
            let at = self.get(name).at;
            self.helper(&format!("{name}{suffix}"), &parent, at);
            format!("{name}{suffix}")
        });
        self
    }

    /// Turns a joint and all below it, in the bind pose as in the rest pose.
    pub fn bend(&mut self, name: &str, turn: Quat<f32>) -> &mut Self {
        let pivot = self.get(name).at;
        let mut pending = vec![name.to_owned()];
        while let Some(name) = pending.pop() {
            let Joint { at, skin, .. } = self.get(&name);
            skin.iter_mut().chain([at]).for_each(|point| *point = pivot + turn * (*point - pivot));
            pending.extend(self.joints.iter().filter(|joint| joint.parent == name).map(|joint| joint.name.clone()));
        }
        self
    }

    /// The joints of both sides, in the order of the file's nodes. Only the left side takes a joint's `turn`.
    pub fn nodes(&self) -> Vec<Joint> {
        let flip = |point: &Vec3| Vec3::new(-point.x, point.y, point.z);
        let mirrored = self.joints.iter().filter(|joint| joint.name.starts_with("left")).map(|joint| Joint {
            name: joint.name.replace("left", "right"),
            parent: joint.parent.replace("left", "right"),
            at: flip(&joint.at),
            skin: joint.skin.iter().map(flip).collect(),
            turn: Quat::identity(),
        });
        self.joints.iter().cloned().chain(mirrored).collect()
    }

    pub fn write(&self, folder: &Path) -> PathBuf {
        let joints = self.nodes();
        let mut data = Data::default();
        let armature = json!({ "scale": self.scale, "rotation": self.turn.coords.as_slice() });
        let node =
            |joint: &Joint| json!({ "name": (self.label)(&joint.name), "rotation": joint.turn.coords.as_slice() });
        let mut nodes: Vec<Value> = joints.iter().map(node).chain([armature]).collect();
        for (index, joint) in joints.iter().enumerate() {
            let parent = joints.iter().position(|other| other.name == joint.parent);
            let offset = joint.at - parent.map_or(Vec3::zeros(), |parent| joints[parent].at);
            nodes[index]["translation"] = json!(offset.as_slice());
            let children = &mut nodes[parent.unwrap_or(joints.len())]["children"];
            *children = children.as_array().into_iter().flatten().cloned().chain([json!(index)]).collect();
        }

        let mut file = json!({ "asset": { "version": "2.0" }, "scene": 0 });
        let mut meshes = Vec::new();
        let mut roots = vec![joints.len()];
        if self.rigid {
            for (node, joint) in nodes.iter_mut().zip(&joints).filter(|(_, joint)| !joint.skin.is_empty()) {
                node["mesh"] = json!(meshes.len());
                meshes.push(data.mesh(&joint.skin.iter().map(|point| point - joint.at).collect::<Vec<_>>()));
            }
        } else {
            let binds: Vec<_> = joints.iter().map(|joint| Matrix4::new_translation(&-joint.at)).collect();
            let binds = data.floats("MAT4", binds.len(), binds.iter().flatten().copied());
            file["skins"] = json!([{ "joints": (0..joints.len()).collect::<Vec<_>>(), "inverseBindMatrices": binds }]);
            for _ in 0..self.copies {
                roots.push(nodes.len());
                nodes.push(json!({ "mesh": meshes.len(), "skin": 0 }));
                meshes.push(data.skinned_mesh(&joints));
            }
        }
        file["scenes"] = json!([{ "nodes": roots }]);
        file["buffers"] = json!([{ "uri": "puppet.bin", "byteLength": data.bytes.len() }]);
        for (key, list) in
            [("nodes", nodes), ("meshes", meshes), ("bufferViews", data.views), ("accessors", data.accessors)]
        {
            file[key] = list.into();
        }
        fs::write(folder.join("puppet.bin"), data.bytes).unwrap();
        fs::write(folder.join("puppet.gltf"), file.to_string()).unwrap();
        folder.join("puppet.gltf")
    }
}

/// The binary part of a glTF file.
#[derive(Default)]
struct Data {
    bytes: Vec<u8>,
    views: Vec<Value>,
    accessors: Vec<Value>,
}

impl Data {
    const UNSIGNED_SHORT: u32 = 5123;
    const UNSIGNED_INT: u32 = 5125;
    const FLOAT: u32 = 5126;

    fn push(&mut self, kind: &str, component: u32, count: usize, bytes: impl Iterator<Item = u8>) -> usize {
        let (start, index) = (self.bytes.len(), self.views.len());
        self.bytes.extend(bytes);
        self.views.push(json!({ "buffer": 0, "byteOffset": start, "byteLength": self.bytes.len() - start }));
        self.accessors.push(json!({ "bufferView": index, "type": kind, "componentType": component, "count": count }));
        index
    }

    fn floats(&mut self, kind: &str, count: usize, values: impl Iterator<Item = f32>) -> usize {
        self.push(kind, Self::FLOAT, count, values.flat_map(f32::to_le_bytes))
    }

    fn mesh(&mut self, corners: &[Vec3]) -> Value {
        let positions = self.floats("VEC3", corners.len(), corners.iter().flatten().copied());
        let triangles = BOX_FACES.map(|[a, b, c, d]| [a, b, c, a, c, d]).concat();
        let boxes = (0..corners.len() as u32).step_by(8);
        let indices: Vec<u32> = boxes.flat_map(|first| triangles.iter().map(move |corner| first + corner)).collect();
        let indices =
            self.push("SCALAR", Self::UNSIGNED_INT, indices.len(), indices.into_iter().flat_map(u32::to_le_bytes));
        json!({ "primitives": [{ "attributes": { "POSITION": positions }, "indices": indices }] })
    }

    fn skinned_mesh(&mut self, joints: &[Joint]) -> Value {
        let corners: Vec<Vec3> = joints.iter().flat_map(|joint| joint.skin.clone()).collect();
        let owners = joints.iter().zip(0..).flat_map(|(joint, index)| [index, 0, 0, 0].repeat(joint.skin.len()));
        let mut mesh = self.mesh(&corners);
        let attributes = &mut mesh["primitives"][0]["attributes"];
        // The gltf crate, which plays these meshes, insists on their bounds. The library does not.
        let positions = &mut self.accessors[attributes["POSITION"].as_u64().unwrap() as usize];
        positions["min"] = json!(corners.iter().fold(Vec3::repeat(f32::MAX), |least, at| least.inf(at)).as_slice());
        positions["max"] = json!(corners.iter().fold(Vec3::repeat(f32::MIN), |most, at| most.sup(at)).as_slice());
        let count = corners.len();
        attributes["JOINTS_0"] =
            self.push("VEC4", Self::UNSIGNED_SHORT, count, owners.flat_map(u16::to_le_bytes)).into();
        attributes["WEIGHTS_0"] = self.floats("VEC4", count, [1.0, 0.0, 0.0, 0.0].repeat(count).into_iter()).into();
        mesh
    }
}
