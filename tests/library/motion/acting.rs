//! Edits look as if a person had made the move.

use std::fmt::Write;

use mocap_retarget::FrameRate;

use super::edits::{assert_refused, edited, edited_take, recipe, unedited};
use super::{Bvh, HERO, Outcome, RATE, Vector, assert_near, assert_under, frame, most};

impl Outcome<'_> {
    fn at(&self, joint: &str, time: f32) -> Vector {
        self.played.path(joint)[frame(time)]
    }

    /// The mean direction from the pelvis to the neck between two times, as seen by a body that faces its travel.
    fn lean(&self, from: f32, to: f32) -> Vector {
        let (hips, neck) = (self.played.path("pelvis"), self.played.path("neck"));
        let seen = |frame: usize| {
            let ahead = (hips[frame + 8] - hips[frame - 8]).xz().normalize();
            let trunk = (neck[frame] - hips[frame]).normalize();
            Vector::new(trunk.x * ahead.y - trunk.z * ahead.x, trunk.y, trunk.xz().dot(&ahead))
        };
        (frame(from)..frame(to)).map(seen).sum::<Vector>().normalize()
    }

    /// The way that a joint faces at a time, in degrees to the left.
    fn heading(&self, joint: &str, time: f32) -> f32 {
        let ahead =
            self.played.track(joint)[frame(time)].rotation * self.played.rest(joint).rotation.inverse() * Vector::z();
        ahead.x.atan2(ahead.z).to_degrees()
    }
}

#[test]
fn a_low_pin_is_a_squat_over_its_whole_ease_and_in_balance() {
    let pin = "op = 'pin', joint = 'rightHand', position = [-0.2, 0.2, 0.35], from = 1.5, to = 2, ease = 1.4";
    let squat = edited("idle", &["op = 'still', duration = 3.5", pin]);
    squat.assert_met();
    let sunk = |time| squat.at("pelvis", 0.0).y - squat.at("pelvis", time).y;
    assert!(sunk(1.75) > 0.15, "{}", sunk(1.75));
    assert_near(sunk(0.8) / sunk(1.75), 0.5, 0.15, "halfway through the ease");
    let head = squat.played.path("head");
    assert_under(most(head.windows(2).map(|pair| (pair[1] - pair[0]).norm() * RATE)), 1.0, "the head's speed, m/s");
    let (heel, toe) = (squat.at("foot.L", 0.0).z - 0.03, squat.at("toe.L", 0.0).z);
    assert!(squat.centres().iter().all(|centre| (heel..toe).contains(&centre.z)));
    assert_under((squat.at("toe.L", 1.75) - squat.at("toe.L", 0.0)).norm(), 0.003, "the foot's move, m");
}

#[test]
fn a_target_is_relative_to_the_character_or_to_a_joint_at_a_time() {
    let turned = "op = 'path', points = [[0, 0], [9, 0]]";
    let walk = edited("walk", &[turned]);
    let pinned = |target: &str| {
        edited("walk", &[turned, &format!("op = 'pin', joint = 'leftHand', from = 3, to = 3, {target}")])
            .at("hand.L", 3.0)
    };
    // The body faces +X, so its left is -Z.
    let under_hips = (walk.at("thigh.L", 3.0) + walk.at("thigh.R", 3.0)).component_mul(&Vector::new(0.5, 0.0, 0.5));
    let ahead = pinned("relative_to = 'character', position = [0.2, 1, 0.3]");
    assert_under((ahead - under_hips - Vector::new(0.3, 1.0, -0.2)).norm(), 0.02, "from the character, m");
    let later = pinned("relative_to = 'leftHand', at = 3.1, position = [0, 0.2, 0]");
    assert_under((later - walk.at("hand.L", 3.1) - Vector::y() * 0.2).norm(), 0.005, "from the hand, m");

    assert_refused(&recipe(&["op = 'pin', joint = 'head', position = [0, 1, 0], at = 1"]), &["relative_to"]);
    assert_refused(
        &recipe(&["op = 'aim', joint = 'head', relative_to = 'haed'"]),
        &["relative_to", "the nearest is head"],
    );
}

#[test]
fn a_hand_is_placed_by_its_palm() {
    let table = Vector::new(-0.25, 0.85, 0.35);
    let laid = edited(
        "idle",
        &["op = 'pin', joint = 'rightPalm', position = [-0.25, 0.85, 0.35], rotation = [0, 90, 0], from = 1, to = 2"],
    );
    laid.assert_met();
    let (wrist, knuckle) = (laid.at("hand.R", 1.5), laid.at("middle.01.R", 1.5));
    assert!(wrist.z + 0.03 < table.z && table.z < knuckle.z + 0.01, "{wrist} {knuckle}");
    assert!((0.005..0.04).contains(&(knuckle.y - table.y)), "{knuckle}");
}

#[test]
fn hands_take_each_shape_for_a_span() {
    let shaped = |shape: &str| edited("walk", &[&format!("op = 'hand', shape = '{shape}', from = 2, to = 3")]);
    let reach = |outcome: &Outcome, finger: &str, time| {
        (outcome.at(&format!("{finger}.03.R"), time) - outcome.at("hand.R", time)).norm()
    };
    let [open, relaxed, grip, fist, point] = ["open", "relaxed", "grip", "fist", "point"].map(shaped);
    let reaches = [&open, &relaxed, &grip, &fist].map(|outcome| reach(outcome, "middle", 2.5));
    assert!(reaches.is_sorted_by(|a, b| a > &(b + 0.003)) && reaches[3] < 0.65 * reaches[0], "{reaches:?}");
    assert_near(reach(&point, "index", 2.5), reach(&open, "index", 2.5), 0.005, "a pointing finger, m");
    assert_near(reach(&point, "ring", 2.5), reach(&fist, "ring", 2.5), 0.002, "the others, m");
    assert_near(reach(&fist, "middle", 1.5), reach(unedited("walk"), "middle", 1.5), 0.002, "before the span, m");

    let left = edited("walk", &["op = 'hand', shape = 'fist', joint = 'leftHand'"]);
    assert_near(reach(&left, "middle", 2.5), reach(unedited("walk"), "middle", 2.5), 0.002, "the other hand, m");
    assert_refused(&recipe(&["op = 'hand', shape = 'fist', joint = 'head'"]), &["no hand"]);
}

#[test]
fn a_walk_goes_on_through_a_long_gap() {
    let take = Bvh::sample("walk");
    let arms = take.angles("LeftShoulder")..take.angles("LeftUpLeg").max(take.angles("RightHand") + 3);
    let held = take.rows[126].clone();
    let frozen = take.edit(|time, row| {
        if (2.1..3.1).contains(&time) {
            row[arms.clone()].copy_from_slice(&held[arms.clone()]);
        }
    });
    let (walk, mended) = (unedited("walk"), edited_take(&frozen, &["op = 'inbetween', from = 2, to = 3.2"]));
    for joint in ["hand.L", "hand.R", "shin.L", "toe.R"] {
        let gaps = mended.played.path(joint).into_iter().zip(walk.played.path(joint)).map(|(a, b)| (a - b).norm());
        assert_under(most(gaps), 0.03, &format!("{joint} from the clean walk, m"));
    }
    mended.assert_met();
}

#[test]
fn stairs_are_taken_one_at_a_time_and_leaning_in() {
    const TREAD: f32 = 0.24;
    const RISE: f32 = 0.14;
    let mut obj = String::new();
    for stair in 0..20 {
        let (near, far, y) = (
            if stair == 0 { -2.0 } else { 0.8 + TREAD * stair as f32 },
            0.8 + TREAD * (stair + 1) as f32,
            RISE * stair as f32,
        );
        writeln!(obj, "v -1 {y} {near}\nv -1 {y} {far}\nv 1 {y} {far}\nv 1 {y} {near}\nf -4 -3 -2 -1").unwrap();
    }
    let file = tempfile::Builder::new().suffix(".obj").tempfile().unwrap();
    std::fs::write(&file, obj).unwrap();
    let climb = edited("walk", &[&format!("op = 'terrain', mesh = '{}'", file.path().display())]);
    let mut steps = climb.motion.contacts();
    steps.sort_by(|a, b| a.start.total_cmp(&b.start));
    let stairs: Vec<i32> =
        steps.iter().map(|step| (step.height / RISE).round() as i32).filter(|&stair| stair > 0).collect();
    assert!(stairs.len() >= 5 && stairs.iter().copied().eq(1..=stairs.len() as i32), "{stairs:?}");
    assert_near(climb.at("pelvis", 4.1).z - climb.at("pelvis", 3.0).z, 2.0 * TREAD, 0.02, "the travel of a stride, m");
    assert_near(
        (climb.lean(2.5, 4.0).z - unedited("walk").lean(2.5, 4.0).z).asin().to_degrees(),
        11.0,
        4.0,
        "lean, degrees",
    );
    climb.assert_planted();
}

#[test]
fn a_run_leans_into_a_closed_curve_and_looks_round_it() {
    const RADIUS: f32 = 3.0;
    let points: Vec<[f32; 2]> = (0..8)
        .map(|point| (point as f32 * 45f32.to_radians()).sin_cos())
        .map(|(sin, cos)| [RADIUS * (1.0 - cos), RADIUS * sin])
        .collect();
    let rounds = "op = 'loop', repeat = 24";
    let (straight, round) = (
        edited("run", &[rounds]),
        edited("run", &[rounds, &format!("op = 'path', closed = true, points = {points:?}")]),
    );
    let hips = round.played.path("pelvis");
    let speed = (straight.at("pelvis", 5.0) - straight.at("pelvis", 1.0)).norm() / 4.0;
    assert!(speed * round.motion.duration() > 1.1 * std::f32::consts::TAU * RADIUS, "the run is shorter than a lap");
    assert_under(
        most(hips.iter().map(|hips| ((hips.x - RADIUS).hypot(hips.z) - RADIUS).abs())),
        0.25,
        "off the circle, m",
    );
    let lean = round.lean(2.0, 6.0).x - straight.lean(2.0, 6.0).x;
    assert_near(lean, speed * speed / RADIUS / 9.81, 0.03, "lean to the left, radians");
    let look =
        |outcome: &Outcome| (outcome.heading("head", 2.0) - outcome.heading("chest", 2.0) + 540.0) % 360.0 - 180.0;
    assert_near(look(&round) - look(&straight), 15.0, 8.0, "the head's lead, degrees");
}

#[test]
fn toes_bend_and_straighten_smoothly() {
    for name in ["walk", "run"] {
        let plain = Outcome::with(&HERO, &Bvh::sample(name), |options| {
            (options.contacts, options.frame_rate) = (false, FrameRate::Fixed(RATE.into()))
        });
        // How much more than in the take the toes are bent.
        let bends = |outcome: &Outcome| -> Vec<_> {
            outcome
                .played
                .track("foot.L")
                .iter()
                .zip(outcome.played.track("toe.L"))
                .map(|(foot, toe)| foot.rotation.inverse() * toe.rotation)
                .collect()
        };
        let added: Vec<_> =
            bends(unedited(name)).iter().zip(bends(&plain)).map(|(solved, plain)| solved * plain.inverse()).collect();
        assert!(most(added.iter().map(|bend| bend.angle())).to_degrees() > 3.0, "{name}");
        assert_under(most(added.windows(2).map(|pair| pair[0].angle_to(&pair[1]))).to_degrees(), 9.0, name);
    }
}
