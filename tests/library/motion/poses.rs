//! The ops that key, constrain and optimise poses, measured on the written file.

use mocap_retarget::WarningKind;
use nalgebra::UnitQuaternion;

use super::edits::{assert_refused, edited, edited_take, options, recipe, unedited};
use super::{Bvh, HERO, Outcome, RATE, Vector, assert_near, assert_under, frame, mean, most, worst};

const LANDMARKS: [&str; 8] = ["pelvis", "head", "hand.L", "hand.R", "shin.L", "shin.R", "toe.L", "toe.R"];

impl Outcome<'_> {
    pub fn unmet(&self) -> String {
        let unmet = self.motion.warnings().iter().filter(|warning| warning.kind == WarningKind::Unmet);
        unmet.map(ToString::to_string).collect()
    }

    #[track_caller]
    pub fn assert_met(&self) {
        self.assert_planted();
        assert_eq!(self.unmet(), "");
    }

    /// Asserts that nothing moved more than a second outside a span.
    #[track_caller]
    fn assert_local(&self, unedited: &Outcome, from: f32, to: f32) {
        for joint in LANDMARKS {
            let gaps = self.exact().path(joint).into_iter().zip(unedited.exact().path(joint)).enumerate();
            let far = gaps.filter(|(frame, _)| !(from - 1.0..=to + 1.0).contains(&(*frame as f32 / RATE)));
            assert_under(most(far.map(|(_, (a, b))| (a - b).norm())), 0.001, &format!("far from the edit, {joint}, m"));
        }
    }

    /// The worst of some measure of a joint's place between two times.
    fn worst_gap(&self, joint: &str, from: f32, to: f32, gap: impl Fn(Vector) -> f32) -> f32 {
        most(self.played.path(joint)[frame(from)..=frame(to)].iter().map(|&place| gap(place)))
    }

    /// How a joint is turned on its parent at a time, from its rest, in the axes that the parent has at rest.
    fn turn(&self, [parent, joint]: [&str; 2], time: f32) -> UnitQuaternion<f32> {
        let moved = |name| self.played.track(name)[frame(time)].rotation * self.played.rest(name).rotation.inverse();
        moved(parent).inverse() * moved(joint)
    }

    /// The centre of mass by a table of segments for adults, and not by the library's own masses.
    pub fn centres(&self) -> Vec<Vector> {
        let mut segments = vec![("pelvis".to_owned(), "neck".to_owned(), 0.48), ("head".into(), "head".into(), 0.08)];
        let limbs = [("thigh", "shin", 0.11), ("shin", "foot", 0.045), ("foot", "toe", 0.015)];
        for (from, to, share) in limbs.into_iter().chain([("upper_arm", "forearm", 0.028), ("forearm", "hand", 0.022)])
        {
            segments.extend(["L", "R"].map(|side| (format!("{from}.{side}"), format!("{to}.{side}"), share)));
        }
        let mut centres = vec![Vector::zeros(); self.motion.frames()];
        for (from, to, share) in segments {
            let ends = self.played.path(&from).into_iter().zip(self.played.path(&to));
            centres.iter_mut().zip(ends).for_each(|(centre, (from, to))| *centre += from.lerp(&to, 0.45) * share);
        }
        centres
    }
}

fn degrees(a: UnitQuaternion<f32>, b: UnitQuaternion<f32>) -> f32 {
    2.0 * (a * b.inverse()).imag().norm().asin().to_degrees()
}

fn euler(x: f32, y: f32, z: f32) -> UnitQuaternion<f32> {
    UnitQuaternion::from_euler_angles(x.to_radians(), y.to_radians(), z.to_radians())
}

/// The largest second difference of a path, in metres.
pub fn roughness(path: &[Vector]) -> f32 {
    most(path.windows(3).map(|three| (three[0] + three[2] - three[1] * 2.0).norm()))
}

#[test]
fn keys_are_hit_by_every_interpolation_and_leave_the_rest_alone() {
    let walk = unedited("walk");
    let joints = ["neck", "head"];
    let keys = "keys = [{ time = 2, rotation = [0, 40, 0] }, { time = 2.8, rotation = [20, -30, 5] }]";
    for kind in ["step", "linear", "catmull-rom", "bezier", "cubic"] {
        let keyed = edited("walk", &[&format!("op = 'key', joint = 'head', interpolation = '{kind}', {keys}")]);
        for (time, offset) in [(2.0, euler(0.0, 40.0, 0.0)), (2.8, euler(20.0, -30.0, 5.0))] {
            assert_under(degrees(keyed.turn(joints, time), offset * walk.turn(joints, time)), 0.1, kind);
        }
        let between = degrees(keyed.turn(joints, 2.4), euler(0.0, 40.0, 0.0) * walk.turn(joints, 2.4));
        assert_near(between, if kind == "step" { 0.0 } else { 36.0 }, 4.0, kind);
        keyed.assert_met();
        keyed.assert_local(walk, 1.5, 3.3);
    }
}

#[test]
fn a_key_on_a_planted_leg_is_hit_and_the_foot_stays_down() {
    let walk = unedited("walk");
    let joints = ["thigh.L", "shin.L"];
    let key = "op = 'key', joint = 'leftLowerLeg', keys = [{ time = 2.2, rotation = [15, 0, 0] }]";
    let keyed = edited("walk", &[key]);
    assert_near(degrees(keyed.turn(joints, 2.2), walk.turn(joints, 2.2)), 15.0, 0.1, "added bend, degrees");
    assert_eq!(keyed.contacts("left foot"), walk.contacts("left foot"));
    keyed.assert_met();
    keyed.assert_local(walk, 1.7, 2.7);

    // An op that is no pose has the whole clip solved anew.
    let trimmed = edited("walk", &[key, "op = 'trim', from = 1"]);
    assert_under(degrees(trimmed.turn(joints, 1.2), keyed.turn(joints, 2.2)), 0.1, "after a trim, degrees");
}

#[test]
fn keys_move_the_hips_a_hand_and_a_ponytail() {
    let walk = unedited("walk");
    let keyed = edited(
        "walk",
        &[
            "op = 'key', joint = 'hips', keys = [{ time = 1, translation = [0, -0.1, 0] }]",
            "op = 'key', joint = 'leftHand', keys = [{ time = 3.5, goal = [0.1, 0.3, 0.2] }]",
            "op = 'key', joint = 'ponytail.02', keys = [{ time = 2, rotation = [45, 0, 10] }]",
        ],
    );
    let moved = |joint, time| keyed.played.path(joint)[frame(time)] - walk.played.path(joint)[frame(time)];
    assert_under((moved("pelvis", 1.0) - Vector::new(0.0, -0.1, 0.0)).norm(), 0.005, "hips, m");
    assert_under((moved("hand.L", 3.5) - Vector::new(0.1, 0.3, 0.2)).norm(), 0.005, "hand, m");
    assert_under(degrees(keyed.turn(["ponytail.01", "ponytail.02"], 2.0), euler(45.0, 0.0, 10.0)), 0.1, "ponytail");
    keyed.assert_met();
}

#[test]
fn keys_survive_a_coarse_key_reduction() {
    let keys = "keys = [{ time = 1, rotation = [0, 20, 0] }, { time = 1.5, rotation = [9, 25, 0] }]";
    let edits = ["head", "ponytail.02"].map(|joint| format!("op = 'key', joint = '{joint}', {keys}"));
    let edits = edits.each_ref().map(String::as_str);
    let exact = edited("walk", &edits);
    let coarse = Outcome::with(&HERO, &Bvh::sample("walk"), |chosen| {
        *chosen = options(&recipe(&edits)).unwrap();
        chosen.tolerance = 20.0;
    });
    assert!(coarse.bytes.len() < exact.bytes.len());
    for joints in [["neck", "head"], ["ponytail.01", "ponytail.02"]] {
        for time in [1.0, 1.5] {
            assert_under(degrees(coarse.turn(joints, time), exact.turn(joints, time)), 0.1, joints[1]);
        }
    }
}

#[test]
fn keys_on_a_still_pose_author_a_clip() {
    let mut pose = Bvh::sample("idle");
    pose.rows.truncate(1);
    let keys = "keys = [{ time = 1, translation = [0, -0.2, -0.1] }, { time = 2, translation = [0, 0, 0] }]";
    let squat = edited_take(&pose, &[&format!("op = 'key', joint = 'hips', ease = 1, {keys}")]);
    let hips = squat.played.path("pelvis");
    assert_eq!(hips.len(), 61);
    assert_near(hips[0].y - hips[30].y, 0.2, 0.005, "depth, m");
    assert!(squat.played.knee("L")[30].0 > 80.0);
    squat.assert_met();

    let still = edited("walk", &["op = 'still', at = 1, duration = 2"]);
    assert_eq!(still.motion.duration(), 2.0);
    assert_under(roughness(&still.played.path("hand.L")), 1e-4, "a still hand, m");
}

#[test]
fn wider_arms_are_wider_throughout_and_still_clap() {
    let wider = ["op = 'offset', joint = 'leftUpperArm', rotation = [0, 0, 15]"];
    let (walk, wide, joints) = (unedited("walk"), edited("walk", &wider), ["shoulder.L", "upper_arm.L"]);
    for time in [0.0, 1.3, 2.9, 5.0] {
        assert_near(degrees(wide.turn(joints, time), walk.turn(joints, time)), 15.0, 0.1, "offset, degrees");
    }
    let nearest = |clap: &Outcome| {
        let hands = clap.played.path("middle.01.L").into_iter().zip(clap.played.path("middle.01.R"));
        -most(hands.map(|(left, right)| -(left - right).norm()))
    };
    assert_near(nearest(&edited("clap", &wider)), nearest(unedited("clap")), 0.01, "between the hands, m");
}

#[test]
fn a_pin_holds_at_any_height_and_the_trunk_leans_for_it() {
    let idle = unedited("idle");
    for target in [[-0.2, 0.9, 0.3], [-0.2, 0.85, 0.6], [-0.33, 1.35, 0.15], [-0.25, 0.3, 0.3], [0.1, 0.9, 0.28]] {
        let pinned =
            edited("idle", &[&format!("op = 'pin', joint = 'rightHand', from = 2, to = 2.4, position = {target:?}")]);
        let gap = pinned.worst_gap("hand.R", 2.0, 2.4, |place| (place - Vector::from(target)).norm());
        assert_under(gap, 0.005, &format!("pin at {target:?}, m"));
        assert_under(roughness(&pinned.played.path("hand.R")), 0.06, "jolt, m");
        pinned.assert_met();
        pinned.assert_local(idle, 1.5, 2.9);
    }
}

#[test]
fn a_pin_holds_a_hand_while_the_body_walks_on_and_follows_a_curve() {
    let (walk, held) = (unedited("walk"), edited("walk", &["op = 'pin', joint = 'leftHand', from = 2.5, to = 2.8"]));
    let start = walk.played.path("hand.L")[frame(2.5)];
    assert_under(held.worst_gap("hand.L", 2.5, 2.8, |place| (place - start).norm()), 0.005, "held, m");
    held.assert_met();
    held.assert_local(walk, 2.0, 3.3);

    let keys = "keys = [{ time = 1, position = [0.3, 0.7, 0.35] }, { time = 3, position = [0.1, 1.1, 0.35] }]";
    let drawn = edited("idle", &[&format!("op = 'pin', joint = 'leftIndexDistal', interpolation = 'linear', {keys}")]);
    let tip = drawn.played.path("index.03.L")[frame(1.5)];
    assert_under((tip - Vector::new(0.25, 0.8, 0.35)).norm(), 0.005, "finger on the line, m");
}

#[test]
fn a_pin_out_of_reach_gives_the_nearest_pose_and_tells_the_gap() {
    let far = edited("idle", &["op = 'pin', joint = 'rightHand', from = 2, to = 2.5, position = [0, 1.3, 3]"]);
    let gap = far.worst_gap("hand.R", 2.0, 2.5, |place| (place - Vector::new(0.0, 1.3, 3.0)).norm());
    assert!((2.0..2.5).contains(&gap), "{gap}");
    let warning = far.unmet();
    let told: f32 = warning.split("misses by ").nth(1).unwrap().split(' ').next().unwrap().parse().unwrap();
    assert!(warning.contains("the pin of rightHand"), "{warning}");
    assert_near(told, gap * 100.0, 0.1, "the gap in the warning, cm");
    far.assert_planted();
}

#[test]
fn the_head_follows_what_it_passes() {
    let walk = unedited("walk");
    let target = Vector::new(1.5, 1.4, 3.0);
    let aimed = edited("walk", &["op = 'aim', joint = 'head', from = 2, to = 3, position = [1.5, 1.4, 3]"]);
    for head in &aimed.played.track("head")[frame(2.0)..=frame(3.0)] {
        let gaze = head.rotation * aimed.played.rest("head").rotation.inverse() * Vector::z();
        assert_under(gaze.angle(&(target - head.translation.vector)).to_degrees(), 0.2, "gaze, degrees");
    }
    aimed.assert_met();
    aimed.assert_local(walk, 1.5, 3.5);
}

#[test]
fn a_hand_slides_on_a_plane_a_line_and_a_sphere() {
    let on = |sample, shape: &str| {
        let outcome = edited(sample, &[&format!("op = 'locus', joint = 'leftHand', from = 1, to = 2, {shape}")]);
        outcome.assert_met();
        outcome
    };
    let table = on("walk", "position = [0, 0.8, 0], normal = [0, 1, 0]");
    assert_under(table.worst_gap("hand.L", 1.0, 2.0, |place| (place.y - 0.8).abs()), 0.005, "plane, m");
    let rail = on("walk", "position = [0.4, 0.75, 0], direction = [0, 0, 1]");
    assert_under(rail.worst_gap("hand.L", 1.0, 2.0, |place| (place.x - 0.4).hypot(place.y - 0.75)), 0.005, "line, m");
    let ball = on("idle", "position = [0.4, 0.8, 0.3], radius = 0.2");
    let centre = Vector::new(0.4, 0.8, 0.3);
    assert_under(ball.worst_gap("hand.L", 1.0, 2.0, |place| ((place - centre).norm() - 0.2).abs()), 0.005, "sphere, m");
}

#[test]
fn every_solver_reaches_with_an_arm_and_with_a_ponytail() {
    let idle = unedited("idle");
    let [root, tip] = ["ponytail.02", "ponytail.04"].map(|joint| idle.played.path(joint)[frame(2.0)]);
    let aside = root + Vector::new(0.5, -0.4, -0.5) * (tip - root).norm();
    let solvers = "two-bone ccd fabrik jacobian-transpose pseudo-inverse damped-least-squares constrained";
    for solver in solvers.split(' ') {
        for (joint, target) in [("hand.L", Vector::new(0.3, 0.9, 0.3)), ("ponytail.04", aside)] {
            let place = format!("joint = '{joint}', position = {:?}", target.as_slice());
            let reached =
                edited("idle", &[&format!("op = 'reach', solver = '{solver}', from = 1.9, to = 2.1, {place}")]);
            let gap = reached.worst_gap(joint, 1.9, 2.1, |place| (place - target).norm());
            assert_under(gap, 0.005, &format!("{solver}, {joint}, m"));
            reached.assert_met();
            reached.assert_local(idle, 1.4, 2.6);
        }
    }
    let far = edited("idle", &["op = 'reach', joint = 'ponytail.04', position = [0, 1.5, -2]"]);
    assert!(far.unmet().contains("too far for its chain"));
}

#[test]
fn balance_brings_the_body_over_the_foot_that_carries_it() {
    let lift = "op = 'key', joint = 'leftFoot', keys = [{ time = 1.5, goal = [0, 0.2, 0] }, { time = 2.5, goal = [0, 0.2, 0] }]";
    let aside =
        |outcome: &Outcome| (outcome.centres()[frame(2.0)].x - outcome.played.path("foot.R")[frame(2.0)].x).abs();
    let balanced = edited("idle", &[lift, "op = 'balance'"]);
    assert!(aside(&edited("idle", &[lift])) > 0.07);
    // The sole reaches 7.8 cm to each side of the ankle, less the margin.
    assert_under(aside(&balanced), 0.055, "beside the ankle, m");
    balanced.assert_met();
}

#[test]
fn a_contact_is_added_and_removed() {
    let walk = unedited("walk");
    let longer = edited("walk", &["op = 'contact', joint = 'leftFoot', from = 2.5, to = 2.67"]);
    assert_eq!(longer.contacts("left foot").len(), 5);
    assert!(longer.contacts("left foot")[2].end > walk.contacts("left foot")[2].end + 0.06);
    longer.assert_planted();
    longer.assert_local(walk, 2.0, 3.2);

    let free = edited("walk", &["op = 'contact', joint = 'leftFoot', remove = true, from = 1.8, to = 2.8"]);
    let plain = Outcome::with(&HERO, &Bvh::sample("walk"), |options| options.contacts = false);
    assert_eq!(free.contacts("left foot").len(), 4);
    let astray =
        |outcome: &Outcome| (outcome.played.knee("L")[frame(2.2)].0 - plain.played.knee("L")[frame(2.2)].0).abs();
    assert!(astray(&free) < astray(walk), "{} against {}", astray(&free), astray(walk));
    free.assert_local(walk, 1.3, 3.3);
}

#[test]
fn inbetween_joins_sparse_poses_smoothly() {
    let keys = "keys = [{ time = 1, rotation = [0, 0, 70] }, { time = 2, rotation = [-60, 0, 0] }]";
    let steps = [
        "op = 'still', duration = 3",
        &format!("op = 'key', joint = 'leftUpperArm', interpolation = 'step', ease = 2, {keys}"),
    ];
    let blocked = edited("idle", &steps).played.path("hand.L");
    let joined = edited("idle", &[steps[0], steps[1], "op = 'inbetween', to = 2, keep = [1]"]).played.path("hand.L");
    assert!(roughness(&blocked) > 0.4);
    assert_under(roughness(&joined), 0.01, "jolt, m");
    assert!([0, 30, 60].iter().all(|&frame| (joined[frame] - blocked[frame]).norm() < 0.002));
}

#[test]
fn inbetween_mends_a_glitch_under_the_steps_of_a_walk() {
    let (walk, take) = (unedited("walk"), Bvh::sample("walk"));
    let spine = take.angles("Spine");
    let bent = take.edit(|time, row| row[spine] += if (2.1..2.5).contains(&time) { 30.0 } else { 0.0 });
    let broken = edited_take(&bent, &[]);
    let mended = edited_take(&bent, &["op = 'inbetween', from = 1.9, to = 2.7"]);
    let astray =
        |outcome: &Outcome| (outcome.played.path("head")[frame(2.3)] - walk.played.path("head")[frame(2.3)]).x.abs();
    assert!(astray(&broken) > 0.15);
    assert_under(astray(&mended), 0.05, "head aside, m");
    assert_eq!(mended.contacts("left foot"), broken.contacts("left foot"));
    mended.assert_met();
    mended.assert_local(&broken, 1.9, 2.7);
}

#[test]
fn inbetween_keeps_the_hips_over_the_steps_of_a_long_bend() {
    let bend = "op = 'path', points = [[0, 0], [0, 1.5], [0.7, 2.2], [1.4, 1.5], [1.4, 0]]";
    let (walk, joined) = (edited("walk", &[bend]), edited("walk", &[bend, "op = 'inbetween', from = 0.5, to = 4.5"]));
    let gaps = walk.played.path("pelvis").into_iter().zip(joined.played.path("pelvis"));
    assert_under(most(gaps.map(|(old, new)| (old - new).norm())), 0.15, "hips from their old path, m");
    // An arm that swings as the gap begins is braked, and does not fly up.
    let [old, new] = [&walk, &joined].map(|outcome| most(outcome.played.path("hand.L").iter().map(|hand| hand.y)));
    assert_under(new, old + 0.15, "the hand's height, m");
    joined.assert_met();
}

#[test]
fn a_flight_falls_as_gravity_does_and_crouches_by_itself() {
    for (sample, landing) in
        [("idle", [0.0; 3]), ("idle", [0.0, 0.0, 0.6]), ("idle", [0.0, 0.25, 0.4]), ("walk", [0.0; 3])]
    {
        let what = format!("{sample}, {landing:?}");
        let before = unedited(sample);
        let jump = edited(sample, &[&format!("op = 'flight', from = 2, to = 2.6, landing = {landing:?}")]);
        let centres = jump.centres();
        let [off, top, on] = [2.0, 2.3, 2.6].map(frame);
        let acceleration = (centres[off] + centres[on] - centres[top] * 2.0) / 0.3f32.powi(2);
        assert_near(acceleration.y, -9.81, 0.02 * 9.81, &format!("{what}: acceleration, m/s²"));

        let sunk = |frames: std::ops::Range<usize>| most(frames.map(|frame| centres[0].y - centres[frame].y));
        assert!(sunk(0..off) > 0.12 && sunk(on..centres.len()) + landing[1] > 0.08, "{what}: no crouch");
        assert!(jump.played.path("toe.L")[top].y > 0.3, "{what}: the feet stay down");
        let moved = jump.exact().path("toe.L")[frame(3.9)] - before.exact().path("toe.L")[frame(3.9)];
        assert_under((moved - Vector::from(landing)).norm(), 0.001, &format!("{what}: landing, m"));
        let after = &jump.report().after;
        assert_under(mean(&after.sliding_cm_s.feet), 1.0, "sliding, cm/s");
        // The knees straighten so fast at the take-off that the feet dip between two keys.
        assert_under(worst(&after.sinking_cm), 1.0, "sinking, cm");
        assert_eq!(jump.unmet(), "");
    }
}

#[test]
fn poses_are_edited_without_contacts_too() {
    let pin = recipe(&["op = 'pin', joint = 'rightHand', from = 1, to = 2, position = [-0.2, 0.9, 0.3]"]);
    let pinned = Outcome::with(&HERO, &Bvh::sample("idle"), |chosen| {
        *chosen = options(&pin).unwrap();
        chosen.contacts = false;
    });
    assert_under(
        pinned.worst_gap("hand.R", 1.0, 2.0, |place| (place - Vector::new(-0.2, 0.9, 0.3)).norm()),
        0.005,
        "m",
    );
}

#[test]
fn a_mistake_in_a_pose_edit_is_refused() {
    let refused = |edit: &str, words: &[&str]| assert_refused(&recipe(&[edit]), words);
    refused("op = 'pin', joint = 'rightHnad'", &["the nearest is rightHand"]);
    refused("op = 'pin', joint = 'ponytail.02'", &["no bone of the body", "head"]);
    refused("op = 'pin', joint = 'head', position = [0, 1e30, 0]", &["position", "not usable"]);
    refused("op = 'pin', joint = 'head', ease = -1", &["ease", "negative"]);
    refused("op = 'aim', joint = 'head'", &["no target"]);
    refused("op = 'key', joint = 'head', keys = []", &["needs a rotation"]);
    refused("op = 'key', joint = 'head', keys = [{ time = 9, rotation = [0, 1, 0] }]", &["outside the clip"]);
    refused("op = 'key', joint = 'head', keys = [{ time = 1, translation = [0, 1, 0] }]", &["stretch", "goal"]);
    refused("op = 'key', joint = 'head', interpolation = 'cubbic', keys = []", &["the nearest is cubic"]);
    refused(
        "op = 'key', joint = 'hips', keys = [{ time = 2, goal = [0, 0, 0] }, { time = 1, goal = [0, 0, 0] }]",
        &["key 2"],
    );
    refused("op = 'offset', joint = 'root', rotation = [0, 1, 0]", &["the nearest is hips"]);
    refused("op = 'locus', joint = 'leftHand', position = [0, 1, 0], normal = [0, 0, 0]", &["no direction"]);
    refused("op = 'locus', joint = 'leftHand', position = [0, 1, 0]", &["exactly one shape"]);
    refused("op = 'reach', joint = 'leftHand', root = 'head', position = [0, 1, 0]", &["no chain"]);
    refused("op = 'contact', joint = 'neck'", &["no part that can rest"]);
    refused("op = 'flight', from = 1, to = 1", &["a frame in the air"]);
    refused("op = 'flight', from = 1, to = 1.5, landing = [0, -1, 0]", &["below the floor"]);
    refused("op = 'still', duration = 1e9", &["duration"]);
}
