//! An animator's clip keeps its look: on a twin whose joints have other axes, and on another character.

use std::f32::consts::TAU;
use std::fs;
use std::path::{Path, PathBuf};

use mocap_retarget::edit::{Speed, Trim};
use mocap_retarget::{Align, Character, Motion, Options, SaveOptions, Take};
use nalgebra::{Matrix4, UnitQuaternion as Quat};
use retarget_core::data::animation::Animation;
use retarget_core::data::model::Model;
use retarget_core::math::{Affine, Vec3};
use retarget_formats::StoredTake;
use retarget_formats::files::MemoryFiles;
use retarget_formats::gltf::Document;
use serde_json::{Value, json};
use tempfile::TempDir;

use super::puppet::{Puppet, turn};
use super::{X, Y, Z, joint_of};

/// Every clip lasts a second, on frames that 30 a second would miss.
const RATE: usize = 24;

/// A puppet with names, a sword, a tail and a twist joint within each upper arm.
pub fn knight() -> Puppet {
    let mut knight = Puppet { label: str::to_owned, ..Puppet::human() };
    knight.twist("leftArmTwist", "leftUpperArm", "leftLowerArm", 0.5).hang("leftLowerArm", "leftArmTwist");
    knight.bone("leftSword", "leftHand", [0.8, 1.43, 0.0], [0.8, 1.43, 0.7], 0.01);
    knight.chain("tail", "hips", [0.0, 0.96, -0.12], [0.0, 0.0, -0.1], 2, 0.02);
    knight
}

/// A puppet's file while it is being changed.
pub struct File {
    folder: TempDir,
    puppet: Puppet,
    json: Value,
    bytes: Vec<u8>,
}

impl File {
    pub fn of(puppet: &Puppet) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let json = serde_json::from_slice(&fs::read(puppet.write(folder.path())).unwrap()).unwrap();
        let bytes = fs::read(folder.path().join("puppet.bin")).unwrap();
        Self { folder, puppet: puppet.clone(), json, bytes }
    }

    fn push(list: &mut Value, entry: Value) -> usize {
        *list = list.as_array().into_iter().flatten().cloned().chain([entry]).collect();
        list.as_array().unwrap().len() - 1
    }

    fn floats(&mut self, kind: &str, count: usize, values: Vec<f32>) -> usize {
        let view = json!({ "buffer": 0, "byteOffset": self.bytes.len(), "byteLength": 4 * values.len() });
        self.bytes.extend(values.into_iter().flat_map(f32::to_le_bytes));
        let view = Self::push(&mut self.json["bufferViews"], view);
        let accessor = json!({ "bufferView": view, "type": kind, "componentType": 5126, "count": count });
        Self::push(&mut self.json["accessors"], accessor)
    }

    /// Gives every joint other axes, and leaves the skin where it is.
    fn with_other_axes(mut self) -> Self {
        let joints = self.puppet.nodes();
        let axes = |index: usize| Quat::from_euler_angles(index as f32, 1.0 + 2.0 * index as f32, 0.5);
        let mut binds = Vec::new();
        for (index, joint) in joints.iter().enumerate() {
            let parent = joints.iter().position(|other| other.name == joint.parent);
            let back = parent.map_or(Quat::identity(), axes).inverse();
            let offset = back * (joint.at - parent.map_or(Vec3::zeros(), |parent| joints[parent].at));
            self.json["nodes"][index]["translation"] = json!(offset.as_slice());
            self.json["nodes"][index]["rotation"] = json!((back * axes(index)).coords.as_slice());
            binds.extend(&(axes(index).inverse().to_homogeneous() * Matrix4::new_translation(&-joint.at)));
        }
        self.json["skins"][0]["inverseBindMatrices"] = self.floats("MAT4", joints.len(), binds).into();
        self
    }

    fn with_morphs(mut self, names: &[&str]) -> Self {
        let positions = self.json["meshes"][0]["primitives"][0]["attributes"]["POSITION"].clone();
        self.json["meshes"][0]["primitives"][0]["targets"] = json!(vec![json!({ "POSITION": positions }); names.len()]);
        self.json["meshes"][0]["extras"] = json!({ "targetNames": names });
        self
    }

    fn node(&self, name: &str) -> usize {
        self.json["nodes"].as_array().unwrap().iter().position(|node| node["name"] == name).expect(name)
    }

    fn keys(&mut self, node: usize, path: &str, kind: &str, value: &dyn Fn(f32) -> Vec<f32>) -> &mut Self {
        let times: Vec<f32> = (0..=RATE).map(|frame| frame as f32 / RATE as f32).collect();
        let values: Vec<f32> = times.iter().flat_map(|&time| value(time)).collect();
        let output = self.floats(kind, if kind == "SCALAR" { values.len() } else { times.len() }, values);
        let input = self.floats("SCALAR", times.len(), times);
        if self.json["animations"].is_null() {
            self.json["animations"] = json!([{}]);
        }
        let animation = &mut self.json["animations"][0];
        let sampler = Self::push(&mut animation["samplers"], json!({ "input": input, "output": output }));
        Self::push(&mut animation["channels"], json!({ "sampler": sampler, "target": { "node": node, "path": path } }));
        self
    }

    pub fn turn(&mut self, name: &str, turn: &dyn Fn(f32) -> Quat<f32>) -> &mut Self {
        self.keys(self.node(name), "rotation", "VEC4", &|time| turn(time).coords.as_slice().to_vec())
    }

    pub fn shift(&mut self, name: &str, shift: &dyn Fn(f32) -> Vec3) -> &mut Self {
        let node = self.node(name);
        let rest: [f32; 3] = serde_json::from_value(self.json["nodes"][node]["translation"].clone()).unwrap();
        self.keys(node, "translation", "VEC3", &|time| (Vec3::from(rest) + shift(time)).as_slice().to_vec())
    }

    fn scale(&mut self, name: &str, factor: &dyn Fn(f32) -> f32) -> &mut Self {
        self.keys(self.node(name), "scale", "VEC3", &|time| vec![factor(time); 3])
    }

    pub fn write(&mut self) -> PathBuf {
        self.json["buffers"][0]["byteLength"] = self.bytes.len().into();
        fs::write(self.folder.path().join("puppet.bin"), &self.bytes).unwrap();
        fs::write(self.folder.path().join("puppet.gltf"), self.json.to_string()).unwrap();
        self.folder.path().join("puppet.gltf")
    }

    /// Puts takes on this character, and writes them beside it.
    pub fn given(&mut self, takes: &[&Path], options: &Options, saving: &SaveOptions) -> PathBuf {
        let character = Character::open(self.write()).unwrap();
        let motion = |take: &&Path| character.retarget(&Take::open(take).unwrap(), options).unwrap();
        let motions: Vec<Motion> = takes.iter().map(motion).collect();
        let path = self.folder.path().join("result.glb");
        character.save_with(&motions, &path, saving).unwrap();
        path
    }

    pub fn plays(&mut self, take: &mut Self, contacts: bool) -> Played {
        Played::of(&self.given(&[&take.write()], &options(contacts), &SaveOptions::default()), 0)
    }
}

fn options(contacts: bool) -> Options {
    let mut options = Options::default();
    (options.align, options.contacts) = (Align::None, contacts);
    options
}

pub fn wave(time: f32) -> f32 {
    (TAU * time).sin()
}

pub struct Played(Model, Animation);

impl Played {
    pub fn of(path: &Path, animation: usize) -> Self {
        let mut files = MemoryFiles::default();
        files.insert(path.with_file_name("puppet.bin"), fs::read(path.with_file_name("puppet.bin")).unwrap());
        let document = Document::without_images(fs::read(path).unwrap(), path, &files).unwrap();
        let model = document.model().unwrap();
        let animation = document.animation(animation, &model).unwrap();
        Self(model, animation)
    }

    fn skin(&self, time: f32) -> Vec<Vec3> {
        let mesh = &self.0.meshes[0];
        let palette = mesh.palette(&self.0.play(&self.1, time));
        (0..mesh.positions.len()).map(|vertex| mesh.vertex(vertex, &palette)).collect()
    }

    /// The farthest that any vertex is from another's in any frame, in metres.
    pub fn gap(&self, other: &Self) -> f32 {
        let times = (0..=RATE).map(|frame| frame as f32 / RATE as f32);
        let pairs = times.flat_map(|time| self.skin(time).into_iter().zip(other.skin(time)));
        pairs.map(|(ours, theirs)| (ours - theirs).norm()).fold(0.0, f32::max)
    }

    pub fn joint(&self, name: &str, time: f32) -> Affine {
        self.0.play(&self.1, time)[self.0.skeleton.names().iter().position(|own| own == name).expect(name)]
    }

    fn distance(&self, from: &str, to: &str, time: f32) -> f32 {
        (self.joint(from, time).translation - self.joint(to, time).translation).norm()
    }
}

#[track_caller]
fn assert_twin_agrees(animate: &dyn Fn(&mut File) -> &mut File, with_contacts: f32) {
    let mut take = File::of(&knight());
    let original = Played::of(&animate(&mut take).write(), 0);
    let mut twin = File::of(&knight()).with_other_axes();
    let gaps = [false, true].map(|contacts| twin.plays(&mut take, contacts).gap(&original));
    assert!(gaps[0] < 0.003 && gaps[1] < with_contacts, "{gaps:?}");
}

#[test]
fn a_twin_keeps_a_knee_off_its_hinge_a_rolled_forearm_and_a_twist_joint() {
    assert_twin_agrees(
        &|take| {
            take.turn("leftUpperLeg", &|_| turn(X, -40.0))
                .turn("leftLowerLeg", &|time| turn(Z, 20.0 * time) * turn(X, 60.0))
                .turn("rightLowerArm", &|time| turn(X, 100.0 * time))
                .turn("leftUpperArm", &|time| turn(X, 30.0 * time))
                .turn("leftArmTwist", &|time| turn(X, 40.0 * wave(time)))
                .turn("leftLowerArm", &|_| turn(Y, -50.0))
        },
        0.01,
    );
}

#[test]
fn a_twin_keeps_a_sword_that_is_swung_thrown_and_shrunk_and_a_tail() {
    assert_twin_agrees(
        &|take| {
            take.turn("leftSword", &|time| turn(Y, 90.0 * time))
                .shift("leftSword", &|time| Vec3::y() * 0.3 * time)
                .scale("leftSword", &|time| 1.0 - time)
                .scale("tail0", &|time| 1.0 + time)
                .turn("tail1", &|time| turn(Y, 50.0 * wave(time)))
        },
        0.01,
    );
}

/// The legs stretch by 10 cm, and lift the body on planted feet.
fn stretching(take: &mut File) -> &mut File {
    let rise = |time: f32| Vec3::y() * 0.1 * wave(time / 2.0);
    take.shift("hips", &rise).shift("leftLowerLeg", &|time| -rise(time)).shift("rightLowerLeg", &|time| -rise(time))
}

#[test]
fn a_twin_stretches_and_a_rig_of_other_names_does_not() {
    assert_twin_agrees(&stretching, 0.01);
    let mut stranger = File::of(&Puppet { label: str::to_uppercase, ..Puppet::human() });
    let played = stranger.plays(stretching(&mut File::of(&knight())), true);
    assert!((played.distance("LEFTUPPERLEG", "LEFTLOWERLEG", 0.5) - 0.42).abs() < 0.001);
    assert!((played.joint("LEFTFOOT", 0.5).translation.y - 0.08).abs() < 0.005);
}

#[test]
fn a_twin_hangs_above_the_floor_or_reaches_below_it() {
    for height in [0.05, 0.3, -0.12] {
        assert_twin_agrees(&|take| take.shift("hips", &|_| Vec3::y() * height), 0.005);
    }
}

#[test]
fn a_twin_gains_no_surge_from_feet_that_skate() {
    let swing = |time: f32| 14.0 * wave(time);
    assert_twin_agrees(
        &|take| {
            for (side, sign) in [("left", 1.0), ("right", -1.0)] {
                let lift = |time: f32| 25.0 * (-sign * wave(time + 0.25)).max(0.0);
                take.turn(&format!("{side}UpperLeg"), &|time| turn(X, sign * swing(time) - lift(time)))
                    .turn(&format!("{side}LowerLeg"), &|time| turn(X, 2.0 * lift(time)))
                    .turn(&format!("{side}Foot"), &|time| turn(X, -sign * swing(time) - lift(time)));
            }
            take.shift("hips", &|time| Vec3::y() * 0.84 * (swing(time).to_radians().cos() - 1.0))
        },
        0.04,
    );
}

#[test]
fn a_twin_keeps_a_hand_that_sinks_into_its_thigh() {
    assert_twin_agrees(&|take| take.turn("leftUpperArm", &|_| turn(Z, -97.0)), 0.01);
}

#[test]
fn a_sword_turns_alike_in_the_hand_of_a_character_with_another_rest_pose() {
    let mut take = File::of(&knight());
    take.turn("leftSword", &|time| turn(Y, 90.0 * time));
    let mut other = knight();
    other.bend("leftUpperArm", turn(Z, -45.0)).scale = [100.0; 3];
    let played = File::of(&other).with_other_axes().plays(&mut take, false);
    let sword = played.0.meshes[0].bones.iter().find(|bone| played.0.skeleton.names()[bone.joint] == "leftSword");
    let blade = |time: f32| (played.joint("leftSword", time) * sword.unwrap().node_from_mesh).linear * Vec3::z();
    assert!(blade(0.0).angle(&Vec3::z()) < 0.03 && blade(1.0).angle(&Vec3::x()) < 0.03, "{}", blade(1.0));
}

#[test]
fn the_knees_of_a_take_show_the_front_where_its_skin_does_not() {
    let mut stilts = Puppet { turn: turn(Y, 180.0), ..Puppet::human() };
    stilts.joints.retain(|joint| !["leftFoot", "leftToes"].contains(&&*joint.name));
    stilts.bone("leftFoot", "leftLowerLeg", [0.1, 0.08, 0.0], [0.1, 0.0, 0.0], 0.04);
    stilts.joints.iter_mut().for_each(|joint| joint.at.z = 0.0);
    let index = |name: &str| stilts.nodes().iter().position(|joint| joint.name == name).unwrap();
    let mut take = File::of(&stilts);
    for knee in ["leftLowerLeg", "rightLowerLeg"] {
        take.keys(index(knee), "rotation", "VEC4", &|time| turn(X, 70.0 * time).coords.as_slice().to_vec());
    }
    let inspection = Take::open(take.write()).unwrap().inspection();
    assert_eq!(joint_of(&inspection, "leftUpperLeg"), Some(index("leftUpperLeg")));
}

/// The weights of each morph target in one animation of a file.
fn weights(path: &Path, animation: Option<&str>) -> Vec<(String, Vec<f32>)> {
    let stored = StoredTake::parse(fs::read(path).unwrap(), path, animation, &MemoryFiles::default(), &mut Vec::new());
    stored.unwrap().deformation.morphs.into_iter().map(|morph| (morph.name, morph.weights)).collect()
}

#[test]
fn morph_targets_go_by_name_follow_time_edits_and_rest_in_other_clips() {
    let mut take = File::of(&knight()).with_morphs(&["smile", "frown"]);
    let mesh = take.json["nodes"].as_array().unwrap().len() - 1;
    take.turn("head", &|time| turn(Y, 20.0 * time)).keys(mesh, "weights", "SCALAR", &|time| vec![time, 0.3]);
    let take = take.write();
    let mut other = File::of(&Puppet::human()).with_morphs(&["blink", "smile"]);
    let mut options = options(false);
    options.edits = vec![Trim::new(0.5, 1.0).into(), Speed::new(0.5).into()];

    let result = other.given(&[&take, Path::new("mocap/walk.bvh")], &options, &SaveOptions::default());
    let [(_, blink), (name, smile)] = &weights(&result, Some("puppet"))[..] else { panic!("not two targets") };
    assert_eq!((&blink[..], &name[..], smile.len()), (&[0.0][..], "smile", 31));
    assert!(smile.iter().enumerate().all(|(frame, weight)| (weight - 0.5 - frame as f32 / 60.0).abs() < 0.005));
    assert_eq!(weights(&result, Some("walk"))[1].1, [0.0]);

    let mut bare = SaveOptions::default();
    bare.animation_only = true;
    let bytes = fs::read(other.given(&[&take], &options, &bare)).unwrap();
    assert!(!String::from_utf8_lossy(&bytes).contains("\"weights\""));
}

#[test]
fn a_snappy_cycle_is_not_smoothed_even_without_a_skin() {
    let is_smoothed = |drift: f32| {
        let mut take = File::of(&knight());
        take.json["skins"] = json!([]);
        *take.json["nodes"].as_array_mut().unwrap().last_mut().unwrap() = json!({});
        for bone in ["leftUpperArm", "rightUpperArm", "leftLowerArm", "rightLowerArm"] {
            take.turn(bone, &|time| turn(Y, 4.0 * wave(9.0 * time) + drift * time));
        }
        let character = Character::open(File::of(&Puppet::human()).write()).unwrap();
        let motion = character.retarget(&Take::open(take.write()).unwrap(), &options(false)).unwrap();
        motion.warnings().iter().any(|warning| warning.to_string().contains("smoothed"))
    };
    assert_eq!([0.0, 20.0].map(is_smoothed), [false, true]);
}

/// A puppet as text FBX with a skin. It hangs 20 cm above the floor, and starts to smile.
#[cfg(feature = "fbx")]
fn as_fbx(puppet: &Puppet) -> String {
    fn array<T: ToString>(values: impl IntoIterator<Item = T>) -> String {
        let values: Vec<String> = values.into_iter().map(|value| value.to_string()).collect();
        format!("*{} {{\na: {}\n}}", values.len(), values.join(","))
    }
    let joints = puppet.nodes();
    let corners: Vec<Vec3> = joints.iter().flat_map(|joint| joint.skin.clone()).collect();
    let faces = (0..corners.len() as i32).step_by(8).flat_map(|first| [0, 1, 5, 4, 0, 2, 6, 4].map(|at| first + at));
    let faces = faces.enumerate().map(|(index, corner)| if index % 4 == 3 { !corner } else { corner });
    let mut objects = format!(
        "AnimationStack: 1, \"AnimStack::hang\", \"\" {{\n}}\nAnimationLayer: 2, \"AnimLayer::\", \"\" {{\n}}\n\
        Model: 3, \"Model::body\", \"Mesh\" {{\n}}\nDeformer: 5, \"Deformer::\", \"Skin\" {{\n}}\n\
        Geometry: 4, \"Geometry::\", \"Mesh\" {{\nVertices: {}\nPolygonVertexIndex: {}\n}}\n\
        Deformer: 6, \"Deformer::face\", \"BlendShape\" {{\n}}\n\
        Deformer: 7, \"SubDeformer::face.smile\", \"BlendShapeChannel\" {{\n}}\n",
        array(corners.iter().flatten()),
        array(faces)
    );
    let mut links = vec![(2, 1), (3, 0), (4, 3), (5, 4), (6, 4), (7, 6), (10, 2), (12, 2)];
    let mut first = 0;
    for (joint, id) in joints.iter().zip(100..) {
        let parent = joints.iter().position(|other| other.name == joint.parent);
        let [x, y, z]: [f32; 3] = (joint.at - parent.map_or(Vec3::zeros(), |parent| joints[parent].at)).into();
        let [transform, link] = [-joint.at, joint.at].map(|shift| array(&Matrix4::new_translation(&shift)));
        objects += &format!(
            "Model: {id}, \"Model::{}\", \"LimbNode\" {{\nProperties70: {{\n\
            P: \"Lcl Translation\", \"Lcl Translation\", \"\", \"A\",{x},{y},{z}\n}}\n}}\n\
            Deformer: {}, \"SubDeformer::\", \"Cluster\" {{\nIndexes: {}\nWeights: {}\n\
            Transform: {transform}\nTransformLink: {link}\n}}\n",
            joint.name,
            id + 100,
            array(first..first + joint.skin.len()),
            array(vec![1; joint.skin.len()])
        );
        first += joint.skin.len();
        links.extend([(id, parent.map_or(0, |parent| 100 + parent)), (id + 100, 5), (id, id + 100)]);
    }
    let mut links: String = links.iter().map(|(child, parent)| format!("C: \"OO\",{child},{parent}\n")).collect();
    let curves =
        [(10, 100, "Lcl Translation", "Y", [1.16; 2]), (12, 7, "DeformPercent", "DeformPercent", [0.0, 100.0])];
    for (id, owner, property, part, values) in curves {
        objects += &format!(
            "AnimationCurveNode: {id}, \"AnimCurveNode::\", \"\" {{\n}}\n\
            AnimationCurve: {}, \"AnimCurve::\", \"\" {{\nKeyTime: *2 {{\na: 0,46186158000\n}}\nKeyValueFloat: {}\n\
            KeyAttrFlags: *1 {{\na: 4\n}}\nKeyAttrDataFloat: *4 {{\na: 0,0,0,0\n}}\nKeyAttrRefCount: *1 {{\na: 2\n}}\n}}\n",
            id + 1,
            array(values)
        );
        links += &format!("C: \"OP\",{id},{owner}, \"{property}\"\nC: \"OP\",{},{id}, \"d|{part}\"\n", id + 1);
    }
    format!(
        "; FBX 7.4.0 project file\nFBXHeaderExtension: {{\nFBXVersion: 7400\n}}\nObjects: {{\n{objects}}}\n\
        Connections: {{\n{links}}}\n"
    )
}

#[test]
#[cfg(feature = "fbx")]
fn an_fbx_file_with_a_skin_keeps_its_floor_and_its_morph_weights() {
    let mut twin = File::of(&knight()).with_other_axes().with_morphs(&["smile"]);
    let take = twin.folder.path().join("hang.fbx");
    fs::write(&take, as_fbx(&knight())).unwrap();
    let result = twin.given(&[&take], &options(true), &SaveOptions::default());
    assert!((Played::of(&result, 0).joint("leftFoot", 0.5).translation.y - 0.28).abs() < 0.002);
    assert!((weights(&result, None)[0].1[15] - 0.5).abs() < 0.005);
}
