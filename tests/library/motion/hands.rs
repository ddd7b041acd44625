//! The fingers of takes that have none to speak of, and of those that do. Angles are in degrees.

use mocap_retarget::live::{Pose, Puppet as LivePuppet};
use mocap_retarget::{Character, Map, Options, Take};

use super::playback::Playback;
use super::{Bvh, HERO, Outcome, Vector, assert_near, assert_under, frame, most, solved};
use crate::skeletons::puppet::{Puppet, turn};

const FINGERS: [&str; 4] = ["index", "middle", "ring", "pinky"];

/// A sample whose fingers are straight throughout.
fn with_paddles(name: &str) -> Bvh {
    let take = Bvh::sample(name);
    let hands = [("LeftHandThumb1", "RightShoulder"), ("RightHandThumb1", "LeftUpLeg")];
    let columns = hands.map(|(first, next)| take.angles(first)..take.angles(next));
    take.edit(|_, row| columns.iter().for_each(|columns| row[columns.clone()].fill(0.0)))
}

/// In each frame, the angle from the line of the hand to a finger's middle bone, towards the palm.
fn curls(played: &Playback, hand: &str, [knuckle, middle, last]: [&str; 3]) -> Vec<f32> {
    let [wrist, knuckle] = [hand, knuckle].map(|joint| played.rest(joint).translation.vector);
    let along = (knuckle - wrist).component_mul(&Vector::new(1.0, 1.0, 0.0)).normalize();
    let bones = played.path(middle).into_iter().zip(played.path(last)).map(|(middle, last)| last - middle);
    let curl = |(bone, posed): (Vector, nalgebra::Isometry3<f32>)| {
        let bone = played.rest(hand).rotation * posed.rotation.inverse() * bone;
        bone.dot(&along.cross(&Vector::z())).atan2(bone.dot(&along)).to_degrees()
    };
    bones.zip(played.track(hand)).map(curl).collect()
}

fn hero_curls(outcome: &Outcome, finger: &str) -> Vec<f32> {
    let joints = [1, 2, 3].map(|bone| format!("{finger}.0{bone}.L"));
    curls(&outcome.played, "hand.L", joints.each_ref().map(String::as_str))
}

#[test]
fn straight_still_fingers_relax_more_from_the_index_to_the_little_one() {
    let outcome = Outcome::of(&with_paddles("walk"));
    let curls = FINGERS.map(|finger| hero_curls(&outcome, finger)[frame(1.0)]);
    assert!(curls.is_sorted() && curls[0] > 25.0 && curls[3] > curls[0] + 15.0 && curls[3] < 80.0, "{curls:?}");
    let [thumb, index] = ["thumb.03.L", "index.02.L"].map(|joint| outcome.played.path(joint)[frame(1.0)]);
    assert_under((thumb - index).norm(), 0.06, "from the thumb to the index, m");
}

#[test]
fn a_lone_finger_that_only_swings_is_a_stand_in() {
    let walk = with_paddles("walk");
    let index = walk.angles("LeftHandIndex1");
    let text = walk.edit(|time, row| row[index] = 30.0 + 12.0 * time.sin()).text();
    let absent = ["Middle", "Ring", "Little"].map(|finger| format!("left{finger}Proximal = false\n")).concat();
    let take = Take::from_bytes("walk", text, &Map::from_text(&format!("[source]\n{absent}")).unwrap()).unwrap();
    let curls = hero_curls(&Outcome::of_take(&HERO, &take, &Options::default()), "index");
    assert!(curls.iter().all(|&curl| curl > 25.0), "{curls:?}");
}

#[test]
fn a_flat_and_a_fisted_character_with_two_fingers_get_the_same_hand() {
    let take = with_paddles("idle").take();
    let [flat, fisted] = [0.0, -75.0].map(|degrees| {
        let mut puppet = Puppet::human();
        puppet.label = str::to_owned;
        puppet.chain("leftThumb", "leftHand", [0.74, 1.42, 0.03], [0.02, 0.0, 0.025], 3, 0.008);
        for (finger, across) in [("leftIndex", 0.02), ("leftMiddle", -0.02)] {
            puppet.chain(finger, "leftHand", [0.82, 1.43, across], [0.03, 0.0, 0.0], 3, 0.008);
            (0..3).for_each(|bone| _ = puppet.bend(&format!("{finger}{bone}"), turn([0.0, 0.0, 1.0], degrees)));
        }
        let folder = tempfile::tempdir().unwrap();
        let character = Character::open(puppet.write(folder.path())).unwrap();
        let played = Outcome::of_take(&character, &take, &Options::default()).played;
        curls(&played, "leftHand", ["leftIndex0", "leftIndex1", "leftIndex2"])[0]
    });
    assert!((25.0..50.0).contains(&flat), "{flat}");
    assert_near(fisted, flat, 2.0, "curl");
}

#[test]
fn a_held_fist_and_fingers_that_move_are_kept() {
    assert!(hero_curls(solved("run"), "middle").iter().all(|&curl| curl > 100.0));
    let walk = with_paddles("walk");
    let joint = walk.angles("LeftHandIndex2");
    let outcome = Outcome::of(&walk.edit(|time, row| row[joint] = -10.0 * time));
    assert_under(most(hero_curls(&outcome, "pinky")), 10.0, "the curl of a finger that was held straight");
}

#[test]
fn a_relaxed_hand_eases_flat_while_it_is_on_the_floor() {
    let outcome = Outcome::of(&with_paddles("pushup"));
    let curls = hero_curls(&outcome, "ring");
    let down = &outcome.contacts("left hand")[0];
    assert!(curls[0] > 45.0, "{}", curls[0]);
    assert_under(
        most(curls[frame(down.start)..frame(down.end)].iter().map(|curl| curl.abs())),
        16.0,
        "curl on the floor",
    );
    assert_under(most(curls.windows(2).map(|pair| (pair[1] - pair[0]).abs())), 12.0, "change in a frame");
    outcome.assert_planted();
}

#[test]
fn a_wrist_that_was_not_captured_bends_to_put_its_palm_down() {
    let pushup = with_paddles("pushup");
    let wrist = pushup.angles("LeftHand");
    let outcome = Outcome::of(&pushup.edit(|_, row| row[wrist..wrist + 3].fill(0.0)));
    let [wrist, knuckle] = ["hand.L", "middle.01.L"].map(|joint| outcome.played.path(joint)[frame(4.0)]);
    assert_under((wrist.y - knuckle.y).abs(), 0.02, "from the wrist down to the knuckle, m");
}

#[test]
fn live_fingers_are_relaxed_until_one_turns() {
    let mut puppet = LivePuppet::new(&HERO).unwrap();
    let joint = HERO.inspection().joint("leftIndexIntermediate").unwrap().index;
    let mut pose = Pose::new(0.0);
    pose.set("hips", [0.0, 1.0, 0.0], [0.0, 0.0, 0.0, 1.0]).unwrap();
    let mut bend = |pose: &Pose| {
        puppet.follow(pose).unwrap();
        let (_, node) = puppet.nodes().find(|(index, _)| *index == joint).unwrap();
        let played = &solved("idle").played;
        let rest = played.rest("index.01.L").rotation.inverse() * played.rest("index.02.L").rotation;
        rest.angle_to(&nalgebra::UnitQuaternion::new_normalize(node.rotation.into())).to_degrees()
    };
    let relaxed = bend(&pose);
    assert!(relaxed > 12.0, "{relaxed}");
    for bone in ["Proximal", "Intermediate", "Distal"] {
        pose.set(&format!("leftIndex{bone}"), [0.0; 3], [0.0, 0.0, 0.0, 1.0]).unwrap();
    }
    assert_near(bend(&pose), relaxed, 0.1, "the bend with fingers that are only sent");
    pose.set("leftIndexIntermediate", [0.0; 3], turn([0.0, 0.0, 1.0], -80.0).coords.into()).unwrap();
    assert_near(bend(&pose), 80.0, 10.0, "the bend of a glove");
}
