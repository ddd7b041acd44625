//! Crowds, as their written scenes play.

use mocap_retarget::{Asset, Crowd, SkinOptions};

use super::compose::{assert_no_sliding, example, graph, jolt, machine, smooth_limit};
use super::*;

static EXAMPLE: LazyLock<Crowd> = LazyLock::new(|| crowd(&example("crowd")));

fn crowd(text: &str) -> Crowd {
    HERO.crowd(&machine(text), &Options::default()).unwrap()
}

/// The example's machine with another crowd.
fn with_crowd(duration: f32, crowd: &str) -> String {
    let text = example("crowd");
    format!(
        "duration = {duration}\n{}[crowd]\n{crowd}",
        &text[text.find("[parameters]").unwrap()..text.find("[crowd]").unwrap()]
    )
}

fn bytes(crowd: &Crowd) -> Vec<u8> {
    let folder = tempfile::tempdir().unwrap();
    HERO.save_crowd(crowd, folder.path().join("crowd.glb")).unwrap();
    fs::read(folder.path().join("crowd.glb")).unwrap()
}

/// The path of each agent's hips along the floor.
fn paths(played: &Playback) -> Vec<Vec<Vector>> {
    let flat = |path: Vec<Vector>| path.into_iter().map(|place| Vector::new(place.x, 0.0, place.z)).collect();
    played.paths("pelvis").into_iter().map(flat).collect()
}

fn pairs(count: usize) -> impl Iterator<Item = (usize, usize)> {
    (0..count).flat_map(|second| (0..second).map(move |first| (first, second)))
}

#[test]
fn the_agents_of_the_example_share_a_mesh_reach_their_goals_and_never_overlap() {
    let crowd = &*EXAMPLE;
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("crowd.glb");
    assert_eq!(HERO.save_crowd(crowd, &path).unwrap(), []);
    let bytes = fs::read(&path).unwrap();
    let file = gltf::Gltf::from_slice(&bytes).unwrap();
    let played = Playback::new(&bytes);
    let paths = paths(&played);
    let count = crowd.count();
    assert!(count >= 20 && paths.len() == count);
    assert_eq!([file.meshes().len(), file.scenes().len(), file.animations().len()], [1; 3]);
    assert_eq!(file.nodes().filter(|node| node.mesh().is_some()).count(), count);
    assert_under(jolt(&played), smooth_limit(&["walk", "run"]), "jolt, m");

    // The walkers change sides.
    for (index, path) in paths.iter().enumerate().take(20) {
        let goal = path[0] + Vector::z() * if index < 10 { 12.0 } else { -12.0 };
        assert_under(
            (path[path.len() - 1] - goal).norm(),
            4.0 * crowd.radius(),
            &format!("distance of {index} from its goal, m"),
        );
    }

    // In every frame, a vertical plane parts the skins of any two agents, and none is in the fountain.
    let asset = Asset::open(&path).unwrap();
    let mut options = SkinOptions::default();
    options.normals = false;
    let mut skinner = asset.skinner(&options).unwrap();
    for frame in 0..paths[0].len() {
        let mesh = skinner.pose(frame as f32 / RATE).unwrap();
        let skins: Vec<_> = mesh.positions().chunks(mesh.positions().len() / count).collect();
        let reach = |agent: usize, way: Vector| {
            let [x, _, z] = way.into();
            skins[agent].iter().fold(f32::MIN, |reach, vertex| reach.max(vertex[0] * x + vertex[2] * z))
        };
        for (first, second) in pairs(count) {
            let way = paths[second][frame] - paths[first][frame];
            assert!(
                way.norm() > 2.0 || reach(first, way) < -reach(second, -way),
                "{first} and {second} in frame {frame}"
            );
        }
        for (agent, path) in paths.iter().enumerate().filter(|(_, path)| path[frame].norm() < 2.0) {
            assert!(-reach(agent, -path[frame].normalize()) > 1.0, "{agent} is in the fountain in frame {frame}");
        }
    }
}

#[test]
fn no_agent_of_the_example_skates() {
    let crowd = &*EXAMPLE;
    for index in 0..crowd.count() {
        assert_no_sliding(&HERO.measure(&HERO.agent(crowd, index).unwrap()).unwrap(), &format!("agent {index}"));
    }
}

#[test]
fn a_seed_gives_the_same_bytes_on_any_number_of_threads() {
    let group = "[[crowd.group]]\ncount = 6\narea = [[-2, -2], [2, 2]]\ngoals = [[0, 5]]\nspeed = 1";
    let on = |threads: usize, seed: u32| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        pool.install(|| bytes(&crowd(&with_crowd(2.0, &format!("seed = {seed}\n{group}")))))
    };
    let alone = on(1, 7);
    assert!(alone == on(5, 7) && alone != on(1, 8));
}

#[test]
fn even_a_crush_keeps_its_distance() {
    let group = |x: i32| {
        format!(
            "[[crowd.group]]\ncount = 30\narea = [[{}, -5], [{}, 5]]\ngoals = [[0, 0], [{}, 0]]\nspeed = 2\n",
            x - 4,
            x + 4,
            -x
        )
    };
    let crowd = crowd(&with_crowd(10.0, &format!("separation = 0\ncohesion = 10\n{}{}", group(-5), group(5))));
    let slack = crowd.closest().unwrap() / (2.0 * crowd.radius());
    assert!((0.9999..1.02).contains(&slack), "{slack}");
}

#[test]
fn each_urge_does_its_part() {
    // Only the steering is looked at, so the agents need neither the solve nor fewer keys.
    let mut unsolved = Options::default();
    unsolved.contacts = false;
    unsolved.tolerance = 0.0;
    // At the end: how far apart the agents are, how near the nearest two, and how much they go one way.
    let flock = |[separation, alignment, cohesion]: [u32; 3]| {
        let urges = format!("separation = {separation}\nalignment = {alignment}\ncohesion = {cohesion}");
        let group = "[[crowd.group]]\ncount = 6\narea = [[-1.7, -1.7], [1.7, 1.7]]\nspeed = 0.7";
        let crowd = HERO.crowd(&machine(&with_crowd(9.0, &format!("{urges}\n{group}"))), &unsolved).unwrap();
        let paths = paths(&Playback::new(&bytes(&crowd)));
        let distances = || pairs(6).map(|(first, second)| (paths[first][270] - paths[second][270]).norm());
        let course: Vector = paths.iter().map(|path| (path[270] - path[240]).normalize()).sum();
        (most(distances()), -most(distances().map(|distance| -distance)), course.norm() / 6.0)
    };
    let [free, aligned, close, packed, spaced] = [[0, 0, 0], [0, 5, 0], [0, 0, 5], [0, 5, 5], [5, 5, 5]].map(flock);
    assert!(
        aligned.2 > free.2 + 0.2 && close.0 < free.0 / 2.0 && spaced.1 > packed.1,
        "{free:?} {aligned:?} {close:?} {packed:?} {spaced:?}"
    );
}

#[test]
fn a_crowd_that_cannot_be_is_refused() {
    let refusal = |text: &str| {
        let machine = graph(text).and_then(|graph| HERO.machine(&graph, &Options::default()));
        let error = machine.and_then(|machine| HERO.crowd(&machine, &Options::default())).err().unwrap();
        assert!(error.place().unwrap().starts_with("line "), "{error}");
        error.cause().to_owned()
    };
    let text = example("crowd");
    assert!(refusal(&text.replacen("count = 10", "count = 500", 1)).contains("find room"));
    assert!(refusal(&text.replacen("count = 10", "count = 9999", 1)).contains("too many"));
    assert!(refusal(&text.replacen("count = 10", "count = 2.5", 1)).contains("whole number"));
    assert!(refusal(&text.replacen("[[0, 6]]", "[[0, 0, 6]]", 1)).contains("not X and Z"));
    assert!(refusal(&text.replace("turn = 0.0", "").replace("turn = \"turn\"", "")).contains("sets the number turn"));
}
