//! What a character holds, wears and sits on.

use std::fs;

use mocap_retarget::{Character, Options, WarningKind};
use nalgebra::Point3;

use super::dressing::Dressing;
use super::edits::{assert_refused, options, recipe};
use super::{Bvh, HERO, Outcome, Y, Z, assert_near, assert_under, ease, most, sample, worst};

/// The tip of a blade, or of an ear, in its joint's space.
const TIP: [f32; 3] = [0.0, 0.9, 0.0];

/// The hero with a long, thin thing on a joint of its own.
fn with_spike(parent: &str, tip: [f32; 3]) -> Character {
    let mut hero = Dressing::hero();
    let socket = hero.chain(parent, "socket", &[[0.0, 0.05, 0.0]]);
    (1..=3).for_each(|third| hero.flesh(&socket, tip.map(|length| length * third as f32 / 3.0)));
    hero.character()
}

/// The least height of the tip, with the contacts held and without.
fn lowest_tips(hero: &Character, take: &str, tip: [f32; 3]) -> [(f32, f32); 2] {
    [true, false].map(|contacts| {
        let mut options = Options::default();
        options.contacts = contacts;
        let outcome = Outcome::of_take(hero, sample(take), &options);
        let heights = outcome.played.track("socket.0").into_iter().map(|socket| -(socket * Point3::from(tip)).y);
        (-most(heights), worst(&outcome.report().after.sinking_cm))
    })
}

#[test]
fn a_sword_stays_out_of_the_floor_and_the_report_counts_it() {
    let knight = with_spike("hand.R", TIP);
    let [(held, held_sinking), (plain, plain_sinking)] = lowest_tips(&knight, "walk", TIP);
    assert!(plain < -0.1 && plain_sinking > 10.0, "{plain} m, {plain_sinking} cm");
    assert!(held > -0.005 && held_sinking < 1.0, "{held} m, {held_sinking} cm");

    let (armed, bare) = (Outcome::of_take(&knight, sample("walk"), &Options::default()), super::solved("walk"));
    let gaps = armed.played.path("hand.R").into_iter().zip(bare.played.path("hand.R")).map(|(a, b)| (a - b).norm());
    assert_under(most(gaps), 0.005, "the wrist's way from where it is without a sword, m");
}

#[test]
fn a_sword_on_a_finger_stays_out_of_the_floor_as_the_finger_bends() {
    let mut sunk = 0;
    for tip in [TIP, [0.9, 0.0, 0.0], [-0.9, 0.0, 0.0], [0.0, 0.0, 0.9], [0.0, 0.0, -0.9]] {
        let [(held, _), (plain, _)] = lowest_tips(&with_spike("index.02.R", tip), "walk", tip);
        assert!(held > -0.005, "{tip:?}: {held} m");
        sunk += usize::from(plain < -0.1);
    }
    assert!(sunk > 0);
}

#[test]
fn a_whirling_sword_stays_out_of_the_floor_between_its_keys() {
    let take = Bvh::sample("idle");
    let arm = take.angles("RightArm");
    let whirling = take.edit(|time, row| row[arm] = 900.0 * time);
    let knight = with_spike("hand.R", TIP);
    let outcome = Outcome::with(&knight, &whirling, |_| ());
    let report = outcome.report();
    assert!(worst(&report.before.sinking_cm) > 10.0);
    assert_under(worst(&report.after.sinking_cm), 1.5, "sinking, cm");
}

#[test]
fn a_hand_that_rests_on_the_floor_stays_there_while_its_sword_turns_in_it() {
    let tips = [[0.7, 0.0, 0.0], [-0.7, 0.0, 0.0], [0.0, 0.0, 0.7], [0.0, 0.0, -0.7]];
    let sunk = |tip: &[f32; 3]| lowest_tips(&with_spike("hand.R", *tip), "pushup", *tip)[1].0 < -0.3;
    let tip = tips.into_iter().find(sunk).unwrap();
    let knight = with_spike("hand.R", tip);
    let outcome = Outcome::of_take(&knight, sample("pushup"), &Options::default());
    assert!(lowest_tips(&knight, "pushup", tip)[0].0 > -0.01);
    assert_under(worst(&outcome.report().after.floating_cm.hands), 0.5, "floating, cm");
}

#[test]
fn a_sword_stays_out_of_the_body() {
    let depths = [[0.6, 0.0, 0.0], [-0.6, 0.0, 0.0], [0.0, 0.0, 0.6], [0.0, 0.0, -0.6]].map(|tip| {
        let knight = with_spike("hand.R", tip);
        let report = knight.measure(&knight.retarget(sample("idle"), &Options::default()).unwrap()).unwrap();
        [report.before, report.after].map(|measures| worst(&measures.penetration_cm))
    });
    assert!(depths.iter().any(|[before, _]| *before > 4.0), "{depths:?}");
    assert!(depths.iter().all(|[_, after]| *after < 2.5), "{depths:?}");
}

#[test]
fn a_stiff_horn_bends_out_of_the_floor_and_leaves_the_head_alone() {
    let tip = [0.0, 0.1, 0.7];
    let unicorn = with_spike("head", tip);
    let [(held, _), (plain, _)] = lowest_tips(&unicorn, "pushup", tip);
    assert!(plain < -0.1 && held > -0.01, "{plain} {held}");
    let (horned, bare) = (Outcome::of_take(&unicorn, sample("pushup"), &Options::default()), super::solved("pushup"));
    let turns = horned.played.track("head").into_iter().zip(bare.played.track("head"));
    assert_under(most(turns.map(|(a, b)| a.rotation.angle_to(&b.rotation).to_degrees())), 2.0, "head, degrees");
}

#[test]
fn hands_that_keep_their_distance_in_the_take_keep_it_on_other_shoulders() {
    // Both arms swing alike, so the performer's hands move as one.
    let take = Bvh::sample("clap");
    let arms = take.angles("LeftShoulder")..take.angles("RightHand") + 3;
    let [left, right] = ["LeftArm", "RightArm"].map(|joint| take.angles(joint));
    let carrying = take.edit(|time, row| {
        row[arms.clone()].fill(0.0);
        let swing = 60.0 + 30.0 * (3.0 * time).sin();
        row[left..left + 3].copy_from_slice(&[-90.0, -swing, 0.0]);
        row[right..right + 3].copy_from_slice(&[90.0, swing, 0.0]);
    });
    // Arms of unequal lengths would part the hands as they swing.
    let mut hero = Dressing::hero();
    for node in ["forearm.L", "hand.L"].map(|name| hero.node(name)) {
        let offset: [f32; 3] = serde_json::from_value(hero.0["nodes"][node]["translation"].clone()).unwrap();
        hero.0["nodes"][node]["translation"] = offset.map(|length| 1.4 * length).into();
    }
    let hero = hero.character();
    let [held, plain] = [true, false].map(|contacts| {
        let played = Outcome::with(&hero, &carrying, |options| options.contacts = contacts).played;
        let hands = played.track("hand.L").into_iter().zip(played.track("hand.R"));
        let seen: Vec<_> = hands.map(|(left, right)| right.inverse() * left * Point3::new(0.0, 0.05, 0.0)).collect();
        most(seen.iter().map(|place| (place.coords.norm() - seen[0].coords.norm()).abs()))
    });
    assert_under(held, 0.02, &format!("wander, m, from {plain}"));
}

/// A performer who is seated by a share at each time, with level thighs.
fn sitter(seated: impl Fn(f32) -> f32) -> Bvh {
    const THIGH: f32 = 42.0;
    let take = Bvh::sample("idle");
    let legs = ["LeftUpLeg", "LeftLeg", "RightUpLeg", "RightLeg"].map(|joint| take.angles(joint) + 2);
    let first = take.rows[0].clone();
    take.edit(|time, row| {
        let angle = 85.0 * seated(time);
        row.copy_from_slice(&first);
        legs.into_iter().zip([-1.0, 1.0].into_iter().cycle()).for_each(|(column, sign)| row[column] += sign * angle);
        row[Y] -= THIGH * (1.0 - angle.to_radians().cos());
        row[Z] -= THIGH * angle.to_radians().sin();
    })
}

fn seated_on(take: &Bvh, keys: &str) -> Outcome<'static> {
    Outcome::of_take(&HERO, &take.take(), &options(&recipe(&[&format!("op = 'seat', {keys}")])).unwrap())
}

#[test]
fn a_character_sits_on_its_seat_and_stands_up_from_it_as_it_sat_down() {
    let down = sitter(|time| ease(0.2, 1.9, time));
    let mut up = sitter(|time| ease(0.2, 1.9, time));
    up.rows.reverse();
    for (height, reaches) in [(0.2, true), (0.3, true), (0.6, false)] {
        let [down, up] = [&down, &up].map(|take| seated_on(take, &format!("height = {height}")));
        for outcome in [&down, &up] {
            let [seat] = &outcome.contacts("seat")[..] else { panic!("not one sitting") };
            let after = &outcome.report().after;
            assert_near(seat.height, height, 1e-4, "the seat, m");
            assert_under(worst(&after.floating_cm.other).max(worst(&after.sinking_cm)), 1.0, "off the seat, cm");
            let time = (seat.start + seat.end) / 2.0;
            assert_eq!(outcome.contacts("left foot").iter().any(|foot| foot.start <= time && time < foot.end), reaches);
            assert!(outcome.motion.warnings().iter().all(|warning| warning.kind != WarningKind::Unmet));
        }
        let hips = [down.played.path("pelvis").pop().unwrap(), up.played.path("pelvis")[0]];
        assert_near(hips[0].y, hips[1].y, 0.005, "hips, m");
    }
}

#[test]
fn a_mesh_gives_the_seat_its_height_and_its_place() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("stool.obj");
    fs::write(&path, "v 1.8 0.28 2.8\nv 2.2 0.28 2.8\nv 2.2 0.28 3.2\nv 1.8 0.28 3.2\nf 1 2 3 4\n").unwrap();
    let outcome = seated_on(&sitter(|time| ease(0.2, 1.2, time)), &format!("mesh = '{}'", path.display()));
    let hips = outcome.played.path("pelvis").pop().unwrap();
    assert_near(outcome.contacts("seat")[0].height, 0.28, 1e-4, "the seat, m");
    assert!((hips.x - 2.0).abs() < 0.1 && (hips.z - 3.0).abs() < 0.1 && outcome.motion.choices()[0].contains("moved"));
    assert_refused(&recipe(&["op = 'seat', height = 0.4"]), &["nobody sits", "contact"]);
}
