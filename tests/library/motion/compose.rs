//! State machines: baked by a script, and stepped as a game would.

use mocap_retarget::{Graph, Machine, Result, Transform};
use nalgebra::{Isometry3, Quaternion, UnitQuaternion};

use super::*;

const JOINTS: [&str; 8] = ["pelvis", "head", "hand.L", "hand.R", "shin.L", "shin.R", "foot.L", "foot.R"];
/// A pop is a jolt that the clips do not have. Mixing their poses may add this share to their hardest.
const BLENDING: f32 = 0.25;

/// The text of an example, which may lie in any folder.
pub fn example(name: &str) -> String {
    let text = fs::read_to_string(format!("examples/graphs/{name}.toml")).unwrap();
    text.replace("../..", &env!("CARGO_MANIFEST_DIR").replace('\\', "/"))
}

pub fn graph(text: &str) -> Result<Graph> {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("graph.toml"), text).unwrap();
    Graph::open(folder.path().join("graph.toml"))
}

pub fn machine(text: &str) -> Machine {
    HERO.machine(&graph(text).unwrap(), &Options::default()).unwrap()
}

/// The example's states and transitions, under other first lines, and with a script of times and settings.
fn scripted(top: &str, script: &[(f32, &str)]) -> String {
    let text = example("locomotion");
    let rules = &text[text.find("[parameters]").unwrap()..text.find("[[script]]").unwrap()];
    let cues: String =
        script.iter().map(|(time, set)| format!("[[script]]\ntime = {time}\nset = {{ {set} }}\n")).collect();
    format!("{top}\n{rules}{cues}")
}

fn baked(text: &str, options: &Options) -> Outcome<'static> {
    Outcome::of_motion(&HERO, HERO.compose(&HERO.machine(&graph(text).unwrap(), options).unwrap(), options).unwrap())
}

/// The hardest jolt of any joint: the second difference of its path, in metres.
pub fn jolt(played: &Playback) -> f32 {
    let tracks = JOINTS.iter().flat_map(|joint| played.paths(joint));
    most(tracks.map(|path| most(path.windows(3).map(|three| (three[0] + three[2] - three[1] * 2.0).norm()))))
}

/// The hardest jolt that a mix of some samples may have, in metres.
pub fn smooth_limit(takes: &[&str]) -> f32 {
    static JOLTS: PerSample<f32> = PerSample::new();
    let hardest = |name| *JOLTS.get(name, || jolt(&Outcome::with(&HERO, &Bvh::sample(name), at_usual_rate).played));
    (1.0 + BLENDING) * most(takes.iter().copied().map(hardest))
}

#[track_caller]
pub fn assert_no_sliding(report: &Report, what: &str) {
    assert_under(mean(&report.after.sliding_cm_s.feet), 1.0, &format!("sliding in {what}, cm/s"));
    assert!(report.contact.measured_share.unwrap() >= 0.9, "{what}: {:?}", report.contact);
}

fn isometry(Transform { translation, rotation, .. }: Transform) -> Isometry3<f32> {
    Isometry3::from_parts(translation.into(), UnitQuaternion::new_normalize(Quaternion::from(rotation)))
}

/// The state after each of so many frames.
fn states(machine: &mut Machine, frames: usize) -> Vec<String> {
    (0..frames).map(|_| machine.step(1.0 / RATE).map(|_| machine.state().to_owned()).unwrap()).collect()
}

#[test]
fn the_example_is_one_clip_with_planted_feet() {
    let text = example("locomotion");
    let outcome = baked(&text, &Options::default());
    assert_eq!((graph(&text).unwrap().warnings(), machine(&text).warnings()), (&[][..], &[][..]));
    assert_eq!((outcome.motion.duration(), outcome.motion.warnings()), (16.0, &[][..]));
    assert_no_sliding(outcome.report(), "the example");
    assert_under(jolt(&outcome.played), smooth_limit(&["idle", "walk", "run", "jump"]), "jolt, m");

    let hips = outcome.played.path("pelvis");
    let speed = |from: f32, to: f32| (hips[frame(to)] - hips[frame(from)]).xz().norm() / (to - from);
    assert_under(speed(0.0, 1.0).max(speed(15.0, 16.0)), 0.03, "speed at rest");
    assert_near(speed(2.0, 4.0), 0.7, 0.03, "speed of the walk");
    assert_near(speed(5.0, 6.0), 1.8, 0.06, "speed of the run");
    let way = hips[frame(10.0)] - hips[frame(9.0)];
    assert_near(way.x.atan2(way.z).to_degrees(), 90.0, 4.0, "turn to the left");
    let flight = most(outcome.played.path("foot.L")[frame(12.0)..].iter().map(|foot| foot.y));
    assert!(flight > 0.25, "the jump lifts a foot to {flight} m");
    assert_eq!(outcome.bytes, baked(&text, &Options::default()).bytes);
}

/// Each clip is little more than its transition, so steady motion cannot thin out a fault.
#[test]
fn no_transition_slides_or_pops() {
    let cases = [
        ("idle", 0.0, "speed = 0.7", 0.8, &["idle", "walk"]),
        ("idle", 0.0, "speed = 1.8", 0.8, &["idle", "run"]),
        ("idle", 0.0, "jump = true", 0.6, &["idle", "walk"]),
        ("move", 0.7, "speed = 1.8", 0.9, &["walk", "run"]),
        ("move", 1.8, "speed = 0.7", 0.9, &["walk", "run"]),
        ("move", 0.7, "speed = 0", 1.2, &["idle", "walk"]),
        ("move", 1.8, "speed = 0", 1.0, &["idle", "run"]),
        ("move", 0.7, "jump = true", 0.7, &["idle", "walk"]),
        ("move", 0.7, "turn = 90", 1.2, &["idle", "walk"]),
    ];
    for (start, speed, set, duration, takes) in cases {
        let text = scripted(&format!("start = '{start}'\nduration = {duration}"), &[(0.1, set)]);
        let text = text.replace("speed = 0.0", &format!("speed = {speed}"));
        let what = format!("{start} at {speed}, {set}");
        let outcome = baked(&text, &Options::default());
        assert_no_sliding(outcome.report(), &what);
        assert_under(jolt(&outcome.played), smooth_limit(takes), &format!("jolt in {what}, m"));
    }
}

#[test]
fn a_foot_leaves_without_a_kick_at_any_speed_between_two_gaits() {
    let limit = smooth_limit(&["walk", "run"]);
    for speed in [1.0, 1.3, 1.45, 1.5, 1.55, 1.7] {
        let text = scripted("start = 'move'\nduration = 4", &[]).replace("speed = 0.0", &format!("speed = {speed}"));
        assert_under(jolt(&baked(&text, &Options::default()).played), limit, &format!("jolt at {speed} m/s, m"));
    }
}

#[test]
fn a_cut_without_a_fade_is_a_pop() {
    let text = scripted("duration = 1", &[(0.5, "speed = 0.7")]).replace("fade = 0.5", "fade = 0");
    assert!(jolt(&baked(&text, &Options::default()).played) > smooth_limit(&["idle", "walk"]));
}

#[test]
fn transitions_that_interrupt_each_other_hold_too() {
    let mut random = fastrand::Rng::with_seed(3);
    let mut time = 0.0;
    let mut cue = |_| {
        time += 0.1 + 0.6 * random.f32();
        let speed = [0.0, 0.0, 0.5, 1.2, 2.0][random.usize(..5)];
        (time, format!("speed = {speed}, turn = {}, jump = {}", random.i32(-60..60), random.f32() < 0.05))
    };
    let script: Vec<(f32, String)> = (0..50).map(&mut cue).collect();
    let script: Vec<(f32, &str)> = script.iter().map(|(time, set)| (*time, &**set)).collect();
    let outcome = baked(&scripted("", &script), &Options::default());
    assert_no_sliding(outcome.report(), "a restless script");
    assert_under(jolt(&outcome.played), smooth_limit(&["run", "jump"]), "jolt, m");
}

#[test]
fn a_fade_between_gaits_keeps_left_and_right_in_turn() {
    for time in [1.0, 1.2, 1.4, 1.6, 1.8] {
        let more = "[state.walk]\nclip = 'walk'\n[state.run]\nclip = 'run'\n[[transition]]\nfrom = 'walk'\nto = 'run'\nwhen = 'speed > 1'";
        let until = |end: f32| {
            let text = scripted(&format!("start = 'walk'\nduration = {end}"), &[(time, "speed = 2")]) + more;
            baked(&text, &Options::default())
        };
        let mut steps = until(4.0).motion.contacts();
        steps.retain(|step| step.start > 0.0);
        steps.sort_by(|a, b| a.start.total_cmp(&b.start));
        let follows = |pair: &[ContactSpan]| {
            pair[0].part != pair[1].part && (0.3..0.65).contains(&(pair[1].start - pair[0].start))
        };
        assert!(steps.len() > 6 && steps.windows(2).all(follows), "from {time} s: {steps:?}");
        // The frame of each lift-off is never measured, and in a steady run that alone is over a tenth of the contact.
        assert_no_sliding(until(time + 0.6).report(), "a fade between gaits");
    }
}

#[test]
fn a_blend_goes_at_its_parameter_at_any_rate_of_steps() {
    let started = machine(&scripted("", &[]));
    for (speed, rate) in [(0.5, 30), (0.9, 144), (1.3, 7), (1.7, 60), (2.2, 1)] {
        let mut machine = started.clone();
        machine.set("speed", speed).unwrap();
        machine.step(3.0).unwrap();
        let travel: f32 = (0..4 * rate).map(|_| machine.step(1.0 / rate as f32).unwrap().translation[2]).sum();
        assert_near(travel / 4.0, speed, 0.01 * speed, "speed");
    }
}

#[test]
fn a_game_sees_what_a_bake_has_before_its_solve() {
    let mut options = Options::default();
    options.contacts = false;
    options.tolerance = 0.0;
    let text = scripted("duration = 6", &[(0.5, "speed = 1.2"), (1.5, "turn = 60"), (3.0, "speed = 0, jump = true")]);
    let played = baked(&text, &options).played;
    let mut machine = HERO.machine(&graph(&text).unwrap(), &options).unwrap();
    let mut root = Isometry3::identity();
    let tracks = ["pelvis", "head", "hand.L"].map(|joint| (joint, played.path(joint)));
    for frame in 1..=180 {
        let settings: &[_] = match frame {
            15 => &[("speed", 1.2)],
            45 => &[("turn", 60.0)],
            90 => &[("speed", 0.0), ("jump", 1.0)],
            _ => &[],
        };
        settings.iter().for_each(|&(name, value)| machine.set(name, value).unwrap());
        root *= isometry(machine.step(1.0 / RATE).unwrap());
        let nodes: Vec<_> =
            HERO.pose(&machine).unwrap().into_iter().map(|(node, local)| (node, isometry(local))).collect();
        for (joint, path) in &tracks {
            let place = (root * played.posed(joint, &nodes)).translation.vector;
            assert_under((place - path[frame]).norm(), 0.003, &format!("gap of {joint} in frame {frame}, m"));
        }
    }
}

#[test]
fn a_trigger_fires_once_and_an_exit_waits_for_its_time() {
    let mut jumper = machine(&scripted("", &[]));
    jumper.set("jump", 1.0).unwrap();
    // The jump lasts 3 s, and fades out over the last 0.3.
    assert_eq!(states(&mut jumper, 200), [vec!["jump"; 81], vec!["idle"; 119]].concat());

    let mut early = machine(&scripted("start = 'jump'", &[]).replace("from = \"jump\"", "from = 'jump'\nexit = '50%'"));
    assert_eq!(states(&mut early, 50), [vec!["jump"; 44], vec!["idle"; 6]].concat());

    // Whenever it is told to stop, it does so at one of two points of its stride.
    let mut walker = machine(&scripted("start = 'move'", &[]).replace("speed = 0.0", "speed = 0.7"));
    let stop = |told: usize| {
        let mut stopper = walker.clone();
        walker.step(1.0 / RATE).unwrap();
        stopper.set("speed", 0.0).unwrap();
        told + states(&mut stopper, 40).iter().position(|state| state == "idle").unwrap()
    };
    let mut stops: Vec<usize> = (0..30).map(stop).collect();
    stops.dedup();
    assert!((2..=3).contains(&stops.len()), "{stops:?}");
}

#[test]
fn a_mistake_is_refused_with_its_line_and_the_nearest_choice() {
    let cases = [
        ("mocap/walk.bvh", "mocap/wlak.bvh", "is missing", "the nearest is walk.bvh"),
        ("[\"walk\", \"run\"]", "[\"walk\", \"rnu\"]", "not a clip", "the nearest is run"),
        ("to = \"move\"", "to = \"moev\"", "not a state", "the nearest is move"),
        ("duration = 16", "start = \"idel\"", "not a state", "the nearest is idle"),
        ("speed > 0.1", "sped > 0.1", "not a parameter", "the nearest is speed"),
        ("turn = \"turn\"", "turn = \"trun\"", "not a parameter", "the nearest is turn"),
        ("{ jump = true }", "{ jmup = true }", "not a parameter", "the nearest is jump"),
        ("fade = 0.4", "faed = 0.4", "not a key", "the nearest is fade"),
        ("fade = 0.4", "fade = -1", "from 0 to 10", "such a number"),
        ("speed > 0.1", "speed > 0.1 and jump", "not a condition", "several as a list"),
        ("speed > 0.1", "speed", "is a number", "speed > 0"),
        ("when = \"jump\"", "when = \"jump > 0\"", "is no number", "not jump"),
        ("[\"walk\", \"run\"]", "[\"walk\", \"jump\"]", "is no loop", "loop = true"),
        ("[\"35%\", \"85%\"]", "0.25", "no exit", "a share of its stride"),
        ("jump.bvh\" }", "jump.bvh\", edit = { op = \"trim\", to = 9 } }", "outside the clip", "3.00"),
        ("speed = 0.0", "speed = '0.0'", "not a choice", "without quotes"),
        ("duration = 16", "version = 2\nlayers = 1", "later version", "update"),
    ];
    for (right, wrong, cause, help) in cases {
        let text = example("locomotion");
        let line = format!("line {}", 1 + text[..text.find(right).unwrap()].matches('\n').count());
        let started =
            graph(&text.replacen(right, wrong, 1)).and_then(|graph| HERO.machine(&graph, &Options::default()));
        let error = started.err().unwrap();
        assert_eq!(error.place().unwrap().split(',').next(), Some(&*line), "{error}");
        assert!(error.file().unwrap().ends_with("graph.toml"), "{error}");
        assert!(error.cause().contains(cause) && error.help().unwrap().contains(help), "{error}");
    }
}

#[test]
fn a_game_cannot_break_a_machine() {
    let mut machine = machine(&scripted("", &[]));
    assert_eq!(machine.set("sped", 1.0).unwrap_err().help(), Some("the nearest is speed"));
    assert!(machine.set("speed", f32::NAN).is_err() && machine.step(-1.0).is_err() && machine.step(f32::NAN).is_err());
    assert!(Character::open("rigs/hero.gltf").unwrap().pose(&machine).is_err());
    ["speed", "turn"].into_iter().for_each(|name| machine.set(name, f32::MAX).unwrap());
    for seconds in [0.0, 1e-42, 600.0, 1e-9, 0.02] {
        let all = HERO.pose(&machine).unwrap().into_iter().map(|(_, node)| node).chain(machine.step(seconds));
        assert!(all.flat_map(|node| [&node.translation[..], &node.rotation].concat()).all(f32::is_finite));
    }
}

#[test]
fn what_has_no_effect_is_a_warning() {
    let text = example("locomotion")
        + "[state.lost]\nclip = 'idle'\n[[transition]]\nfrom = 'lost'\nto = 'idle'\nwhen = 'jump'";
    let line = example("locomotion").lines().count() + 1;
    let [warning] = &graph(&text).unwrap().warnings().to_vec()[..] else { panic!("not one warning") };
    assert!(warning.message.starts_with(&format!("line {line}: the state \"lost\" is unreachable")), "{warning}");
    assert!(machine(&scripted("", &[(1.0, "speed = 9")])).warnings()[0].message.contains("the clips reach"));
}

#[test]
fn a_steered_gait_that_turns_by_itself_is_a_warning() {
    let corner = "{ op = 'path', points = [[0, 0], [0, 1.5], [3, 1.5]] }, { op = 'loop', shortest = '100%' }";
    let text = example("locomotion").replace("walk.bvh\",", &format!("walk.bvh\", edit = [{corner}],"));
    let warnings = machine(&text).warnings().to_vec();
    assert!(warnings.iter().any(|warning| warning.message.contains("the cycle of \"walk\" turns")), "{warnings:?}");
}
