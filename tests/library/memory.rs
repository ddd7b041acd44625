//! The library without a disk: bytes, text and arrays in, and bytes and arrays out.

use std::sync::Arc;

use mocap_retarget::{
    Asset, Character, ErrorKind, Graph, Map, MemoryFiles, MeshFormat, Options, PoseArrays, PreviewFormat,
    PreviewOptions, ReadOptions, Recipe, RootMotion, SaveFormat, SaveOptions, SkinOptions, Take, TakeArrays,
};
use nalgebra::{Quaternion, UnitQuaternion, Vector3};

const HERO: &[u8] = include_bytes!("../../rigs/hero.gltf");
const WALK: &[u8] = include_bytes!("../../mocap/walk.bvh");
const RUN: &[u8] = include_bytes!("../../mocap/run.bvh");

fn hero() -> Character {
    Character::from_bytes("hero.gltf", HERO, &Map::default()).unwrap()
}

fn walk() -> Take {
    Take::from_bytes("walk.bvh", WALK, &Map::default()).unwrap()
}

fn in_memory(files: &[(&str, &[u8])]) -> ReadOptions {
    let mut memory = MemoryFiles::default();
    files.iter().for_each(|(path, bytes)| memory.insert(path, *bytes));
    let mut options = ReadOptions::default();
    options.files = Some(Arc::new(memory));
    options
}

fn node(character: &Character, name: &str) -> usize {
    character.joints().iter().position(|joint| joint.name == name).unwrap()
}

/// A node's place in every frame.
fn path(poses: &PoseArrays, node: usize) -> Vec<Vector3<f32>> {
    let nodes = poses.translations.len() / poses.frames;
    poses.translations[node..].iter().step_by(nodes).map(|&place| place.into()).collect()
}

#[test]
fn a_take_becomes_a_glb_with_no_file_touched() {
    // Each name is that of another file on the disk, which would give another result if it were read.
    let hero = Character::from_bytes("mocap/idle.bvh", HERO, &Map::default()).unwrap();
    let take = Take::from_bytes("rigs/walk.bvh", WALK, &Map::default()).unwrap();
    let motion = hero.retarget(&take, &Options::default()).unwrap();
    let bytes = hero.to_bytes(&[motion], SaveFormat::Glb, &SaveOptions::default()).unwrap();

    let folder = tempfile::tempdir().unwrap();
    let opened = Character::open("rigs/hero.gltf").unwrap();
    let motion = opened.retarget(&Take::open("mocap/walk.bvh").unwrap(), &Options::default()).unwrap();
    opened.save(&[motion], folder.path().join("walk.glb")).unwrap();
    assert!(bytes == std::fs::read(folder.path().join("walk.glb")).unwrap());
}

#[test]
fn what_came_from_bytes_never_reaches_for_the_disk() {
    let recipe = Recipe::from_text("[[edit]]\nop = 'append'\ntake = 'mocap/run.bvh'").unwrap();
    let whole = walk();
    let (take, options) = recipe.clips_of(&whole).unwrap().remove(0);
    assert_eq!(hero().retarget(&take, &options).unwrap_err().kind(), ErrorKind::Io);

    let mut json: serde_json::Value = serde_json::from_slice(HERO).unwrap();
    json["buffers"][0]["uri"] = "hero.gltf".into();
    let error = Character::from_bytes("rigs/other.gltf", json.to_string(), &Map::default()).err().unwrap();
    assert!(error.cause().contains("is missing"), "{error}");
}

#[test]
fn edits_and_graphs_read_from_the_files_that_they_were_given() {
    let ramp = b"v -9 0 -9\nv 9 0 -9\nv 9 1.8 9\nv -9 1.8 9\nf 1 3 2\nf 1 4 3\n";
    let graph = b"duration = 2\n[clip]\nrun = { take = '../takes/run.bvh', loop = true }\n[state.go]\nclip = 'run'";
    let files =
        in_memory(&[("takes/walk.bvh", WALK), ("takes/run.bvh", RUN), ("ramp.obj", ramp), ("graphs/go.toml", graph)]);
    let hero = hero();
    let take = Take::read("takes/walk.bvh", &Map::default(), &files).unwrap();
    let edited = |edit: &str| {
        let (take, options) =
            Recipe::from_text(&format!("[[edit]]\n{edit}")).unwrap().clips_of(&take).unwrap().remove(0);
        hero.retarget(&take, &options).unwrap()
    };
    let plain = hero.retarget(&take, &Options::default()).unwrap();
    assert!(edited("op = 'append'\ntake = 'takes/run.bvh'").duration() > plain.duration() + 1.0);

    let hips = path(&hero.world_poses(&edited("op = 'terrain'\nmesh = 'ramp.obj'")).unwrap(), node(&hero, "pelvis"));
    let way = hips[hips.len() - 1] - hips[0];
    assert!((way.y / way.z - 0.1).abs() < 0.02, "{way}");

    let machine = hero.machine(&Graph::read("graphs/go.toml", &files).unwrap(), &Options::default()).unwrap();
    assert!((hero.compose(&machine, &Options::default()).unwrap().duration() - 2.0).abs() < 0.05);
}

#[test]
fn a_map_is_read_from_text() {
    let map = Map::from_text("[source]\nleftFoot = 'Nowhere'").unwrap();
    let error = Take::from_bytes("walk.bvh", WALK, &map).unwrap_err();
    assert!(error.to_string().contains("Nowhere"), "{error}");
}

#[test]
fn world_poses_are_the_products_of_the_local_ones_and_are_where_the_motion_means() {
    let hero = hero();
    let joints = hero.joints();
    for root_motion in [RootMotion::Hips, RootMotion::Root] {
        let mut options = Options::default();
        options.root_motion = root_motion;
        let motion = hero.retarget(&walk(), &options).unwrap();
        let local = hero.local_poses(&motion).unwrap();
        let world = hero.world_poses(&motion).unwrap();
        assert_eq!(local.rotations.len(), motion.frames() * joints.len());
        let rotation = |parts: [f32; 4]| UnitQuaternion::new_unchecked(Quaternion::from(parts));
        for (entry, joint) in joints.iter().cycle().take(local.rotations.len()).enumerate() {
            let Some(parent) = joints.iter().position(|other| Some(other.index) == joint.parent) else { continue };
            let parent = entry - entry % joints.len() + parent;
            let above = rotation(world.rotations[parent]);
            let place = Vector3::from(world.translations[parent]) + above * Vector3::from(local.translations[entry]);
            assert!((place - Vector3::from(world.translations[entry])).norm() < 1e-4);
            assert!(
                ((above * rotation(local.rotations[entry])).coords - rotation(world.rotations[entry]).coords).norm()
                    < 1e-4
            );
        }
        for (index, meant) in hero.joint_paths(&motion).unwrap() {
            let shown = path(&world, joints.iter().position(|joint| joint.index == index).unwrap());
            assert!(shown.iter().zip(meant).all(|(shown, meant)| (shown - Vector3::from(meant)).norm() < 0.002));
        }
    }
}

/// The hero's own walk, as the arrays that another program would hold.
fn arrays(hero: &Character) -> (TakeArrays, PoseArrays) {
    let motion = hero.retarget(&walk(), &Options::default()).unwrap();
    let local = hero.local_poses(&motion).unwrap();
    let joints = hero.joints();
    let arrays = TakeArrays {
        names: joints.iter().map(|joint| joint.name.clone()).collect(),
        parents: joints.iter().map(|joint| joints.iter().position(|other| Some(other.index) == joint.parent)).collect(),
        offsets: local.translations[..joints.len()].to_vec(),
        rate: local.rate.into(),
        rotations: local.rotations,
        translations: local.translations,
    };
    (arrays, hero.world_poses(&motion).unwrap())
}

#[test]
fn a_take_of_arrays_moves_as_the_arrays_say() {
    let hero = hero();
    let (arrays, given) = arrays(&hero);
    let take = Take::from_arrays("again", &arrays, &Map::default()).unwrap();
    let motion = hero.retarget(&take, &Options::default()).unwrap();
    assert_eq!((motion.name(), motion.frames()), ("again", given.frames));
    let again = hero.world_poses(&motion).unwrap();
    for name in ["foot.L", "hand.R", "head"] {
        let from_hips = |poses: &PoseArrays| {
            let hips = path(poses, node(&hero, "pelvis"));
            path(poses, node(&hero, name)).iter().zip(hips).map(|(place, hips)| place - hips).collect::<Vec<_>>()
        };
        let gaps = from_hips(&given).into_iter().zip(from_hips(&again)).map(|(given, again)| (given - again).norm());
        let gap = gaps.fold(0.0, f32::max);
        assert!(gap < 0.04, "{name} is {gap} m off");
    }
}

#[test]
fn arrays_that_disagree_are_refused_by_name() {
    let (good, _) = arrays(&hero());
    type Spoiler = fn(&mut TakeArrays);
    let spoilers: [(&str, Spoiler); 8] = [
        ("parents", |arrays| arrays.parents.truncate(3)),
        ("parent", |arrays| arrays.parents[2] = Some(2)),
        ("parent", |arrays| arrays.parents[2] = Some(999)),
        ("rate", |arrays| arrays.rate = f64::NAN),
        ("rotations", |arrays| arrays.rotations.truncate(7)),
        ("rotations", |arrays| arrays.rotations[9] = [0.0; 4]),
        ("translations", |arrays| arrays.translations[9][1] = f32::INFINITY),
        ("rotations", |arrays| *arrays = TakeArrays { rate: 30.0, ..TakeArrays::default() }),
    ];
    for (name, spoil) in spoilers {
        let mut arrays = good.clone();
        spoil(&mut arrays);
        let error = Take::from_arrays("bad", &arrays, &Map::default()).unwrap_err();
        assert!(error.cause().contains(name), "{error}");
    }
}

#[test]
fn pictures_and_meshes_come_as_bytes() {
    let hero = hero();
    let motions = [hero.retarget(&walk(), &Options::default()).unwrap()];
    let mut small = PreviewOptions::default();
    small.width = Some(320);
    let (sheet, _) = hero.preview_bytes(&motions, PreviewFormat::Sheet, &small).unwrap();
    assert_eq!(png::Decoder::new(std::io::Cursor::new(sheet)).read_info().unwrap().info().width, 320);

    let glb = hero.to_bytes(&motions, SaveFormat::Glb, &SaveOptions::default()).unwrap();
    // The skinner outlives its asset, as a binding needs.
    let mut skinner = Asset::from_bytes("walk.glb", glb).unwrap().skinner(&SkinOptions::default()).unwrap();
    let mesh = skinner.pose(1.0).unwrap();
    let obj = String::from_utf8(mesh.to_bytes(MeshFormat::Obj).unwrap()).unwrap();
    assert_eq!(obj.lines().filter(|line| line.starts_with("v ")).count(), mesh.positions().len());
}
