//! The hero, moved directly in ways whose measures are known.

use retarget_core::anatomy::{Limb, LimbKind, Part, RoleOverrides, Side};
use retarget_core::data::animation::Animation;
use retarget_core::data::clip::{LocalClip, Track};
use retarget_core::data::model::{Bone, Influence, Model};
use retarget_core::data::poses::WorldClip;
use retarget_core::error::Warning;
use retarget_core::math::{FORWARD, LEFT, Quat, Rigid, UP, Vec3};
use retarget_core::quality::*;
use retarget_core::source::contact::{Contact, Contacts, Place, Region, Touch};
use retarget_core::source::motion::{FloorLevel, SourceMotion};
use retarget_core::target::TargetBody;
use retarget_formats::gltf::Document;

const RATE: f32 = 30.0;
const FRAMES: usize = 31;

/// The hero as its own performer, who stands still on both feet.
struct Fixture {
    model: Model,
    body: TargetBody,
    source: SourceMotion,
    contacts: Contacts,
}

impl Fixture {
    fn new() -> Self {
        Self::of(hero())
    }

    fn of(mut model: Model) -> Self {
        let body = TargetBody::new(&mut model, &RoleOverrides::new()).unwrap();
        let rig = body.rig.clone();
        let poses = WorldClip::from_fn(RATE, FRAMES, rig.bones.len(), |_, pose| pose.copy_from_slice(&rig.rest));
        let feet = rig.bone_map.parts().filter(|&part| rig.bone_map.is_foot(part));
        let supports =
            feet.map(|part| Contact { part, frames: 0..FRAMES, height: 0.0, stuck: true, slope: None }).collect();
        let source = SourceMotion {
            rig,
            poses,
            ankle_height: body.ankle_height,
            has_feet: true,
            fingers: Default::default(),
            is_loop: false,
            joins: [false; 2],
            floor: FloorLevel::Zero,
        };
        Self { model, body, source, contacts: Contacts { supports, ..Contacts::default() } }
    }

    fn limb(&self, kind: LimbKind, side: Side) -> (usize, &Limb) {
        self.body
            .rig
            .bone_map
            .limbs
            .iter()
            .enumerate()
            .find(|(_, limb)| (limb.kind, limb.side) == (kind, side))
            .unwrap()
    }

    fn place(&self, bone: usize) -> Vec3 {
        self.body.rig.rest[bone].translation
    }

    /// The rest pose, with a bone and all that hangs from it moved on the stage in each frame.
    fn moving(&self, bone: usize, by: impl Fn(usize) -> Rigid) -> Animation {
        let skeleton = &self.model.skeleton;
        let stage = self.body.stage;
        let joint = self.body.rig.bones[bone].joint;
        let on_stage = |joint: usize| stage.joint(skeleton.rest_world()[joint]);
        let parent = skeleton.parents()[joint].map_or(stage.joint(Rigid::identity()), on_stage);
        let local = (0..self.source.poses.frames()).map(|frame| parent.inverse() * by(frame) * on_stage(joint));
        let (translations, rotations) = local.map(|local| (local.translation / stage.scale, local.rotation)).unzip();
        let mut tracks: Vec<Track> = skeleton.rest().iter().copied().map(Track::constant).collect();
        tracks[joint] = Track { translations, rotations };
        self.model.animation("", LocalClip { rate: RATE.into(), frames: self.source.poses.frames(), tracks })
    }

    fn carried(&self, by: impl Fn(f32) -> Vec3) -> Animation {
        self.moving(self.body.rig.bone_map.hips, |frame| shift(by(frame as f32 / RATE)))
    }

    fn report(&self, animation: &Animation) -> Report {
        let Self { model, body, source, contacts } = self;
        report(
            &Subject { model, measured_skin: &MeasuredSkin::new(model, body), source, contacts, limp_from: None },
            None,
            animation,
        )
    }

    fn warnings(&self, animation: &Animation) -> Vec<Warning> {
        let Self { model, body, source, contacts } = self;
        let rig = &MeasuredRig::new(model, body);
        Check { model, rig, animation, source, contacts: Some(contacts), is_posed: false, should_move: false }
            .warnings()
    }

    /// Asserts that one of the check's warnings has a word, and is about a bone and of a size.
    #[track_caller]
    fn assert_warns(&self, animation: &Animation, word: &str, bone: &str, size: f32) {
        let warnings = self.warnings(animation);
        let is_it = |warning: &Warning| {
            let has_size = (warning.size.unwrap() / size - 1.0).abs() < 0.05;
            warning.message.contains(word) && warning.bone.as_ref().unwrap().ends_with(bone) && has_size
        };
        assert!(warnings.iter().any(is_it), "{warnings:?}");
    }

    /// The rest pose with one bone rolled about an axis of its anatomical frame, by some degrees in each frame.
    fn rolling(&self, bone: usize, axis: Vec3, degrees: impl Fn(usize) -> f32) -> Animation {
        self.moving(bone, |frame| turn(self.place(bone), self.body.rig.rest[bone].rotation * axis, degrees(frame)))
    }
}

fn hero() -> Model {
    Document::parse(std::fs::read("rigs/hero.gltf").unwrap(), &mut Vec::new()).unwrap().model().unwrap()
}

fn shift(by: Vec3) -> Rigid {
    Rigid::new(by, Quat::identity())
}

fn turn(centre: Vec3, axis: Vec3, degrees: f32) -> Rigid {
    shift(centre) * Rigid::new(Vec3::zeros(), Quat::from_scaled_axis(axis * degrees.to_radians())) * shift(-centre)
}

#[track_caller]
fn assert_steady(measure: &Option<Measure>, wanted: f32) {
    let Measure { mean, worst, .. } = measure.as_ref().unwrap();
    assert!((mean - wanted).abs() < 0.02 && (worst - wanted).abs() < 0.02, "{measure:?} is not {wanted}");
}

#[test]
fn standing_still_has_no_fault_and_what_does_not_apply_is_null() {
    let fixture = Fixture::new();
    let report = fixture.report(&fixture.carried(|_| Vec3::zeros()));
    let Measures { sliding_cm_s, floating_cm, sinking_cm, penetration_cm, added_jerk_deg, deviation_deg, .. } =
        &report.after;
    for measure in [&sliding_cm_s.feet, &floating_cm.feet, sinking_cm, penetration_cm, added_jerk_deg, deviation_deg] {
        assert_steady(measure, 0.0);
    }
    let json = serde_json::to_value(&report).unwrap();
    for path in ["/after/sliding_cm_s/hands", "/after/floating_cm/other", "/after/hand_gap_cm"] {
        assert!(json.pointer(path).unwrap().is_null());
    }
    assert_eq!((report.contact.carried_share, report.contact.measured_share), (1.0, Some(1.0)));
}

#[test]
fn a_body_slides_floats_and_sinks_by_as_much_as_it_is_moved_with_or_without_a_mesh() {
    for fixture in [Fixture::new(), Fixture::of(Model { meshes: Vec::new(), ..hero() })] {
        let lifted = fixture.report(&fixture.carried(|time| LEFT * 0.1 * time + UP * 0.03)).after;
        assert_steady(&lifted.sliding_cm_s.feet, 10.0);
        assert_steady(&lifted.floating_cm.feet, 3.0);
        assert_steady(&lifted.sinking_cm, 0.0);
        let lowered = fixture.report(&fixture.carried(|_| UP * -0.02)).after;
        assert_steady(&lowered.floating_cm.feet, 0.0);
        assert_steady(&lowered.sinking_cm, 2.0);
        assert_eq!(lowered.penetration_cm.is_none(), fixture.model.meshes.is_empty());
    }
}

#[test]
fn a_foot_that_pivots_on_its_sole_does_not_slide() {
    let mut fixture = Fixture::new();
    let (limb, foot) = fixture.limb(LimbKind::Leg, Side::Left);
    let sole = fixture.body.skin.of_end(&fixture.body.rig, foot).into_iter().map(|vertex| vertex.place);
    let heel = retarget_core::math::best_by(sole, |place| -place.y - 0.08 * place.z).unwrap();
    let animation = fixture.moving(foot.last(), |frame| turn(heel, UP, frame as f32));
    fixture.contacts.supports.retain(|contact| contact.part == Part::End(limb));
    assert!(fixture.report(&animation).after.sliding_cm_s.feet.unwrap().worst < 0.5);
}

#[test]
fn a_belt_and_a_step_are_scaled_to_the_legs() {
    let mut fixture = Fixture::new();
    fixture.contacts.belt = -FORWARD;
    fixture.contacts.supports.iter_mut().for_each(|contact| contact.height = 0.2);
    let scale = fixture.body.stride_scale();
    let report = fixture.report(&fixture.carried(|time| (UP * 0.2 - FORWARD * time) * scale - UP * 0.01));
    assert!(report.contact.in_place);
    assert_steady(&report.after.sliding_cm_s.feet, 0.0);
    assert_steady(&report.after.sinking_cm, 1.0);
}

#[test]
fn only_the_time_of_a_stuck_contact_counts_as_sliding() {
    let mut fixture = Fixture::new();
    fixture.contacts.supports.iter_mut().for_each(|contact| contact.frames = 5..15);
    fixture.contacts.supports[1].stuck = false;
    let report = fixture.report(&fixture.carried(|time| LEFT * (time - time.clamp(5.0 / RATE, 14.0 / RATE))));
    assert_steady(&report.after.sliding_cm_s.feet, 0.0);
    assert_eq!((report.contact.carried_share, report.contact.measured_share), (10.0 / 31.0, Some(9.0 / 20.0)));
}

#[test]
fn a_foot_that_clears_the_floor_at_the_keys_sinks_between_them() {
    let fixture = Fixture::new();
    let thigh = fixture.limb(LimbKind::Leg, Side::Right).1.upper;
    let swing = |frame| shift(UP * -0.02) * turn(fixture.place(thigh), LEFT, if frame <= 13 { 60.0 } else { -60.0 });
    let sinking = fixture.report(&fixture.moving(thigh, swing)).after.sinking_cm.unwrap();
    assert_eq!((sinking.frame, sinking.time, sinking.bone.as_str()), (13, 13.5 / RATE, "rightFoot"));
    assert!((sinking.worst - 2.0).abs() < 0.02);
}

#[test]
fn the_lowest_skin_is_found_in_any_attitude() {
    let fixture = Fixture::new();
    for axis in retarget_core::math::hull::directions(12) {
        let tumble = turn(Vec3::zeros(), axis, 150.0);
        let lowest = fixture.body.skin.vertices.iter().map(|vertex| tumble.point(vertex.place).y).fold(0.0, f32::min);
        let found =
            fixture.report(&fixture.moving(fixture.body.rig.bone_map.hips, |_| tumble)).after.sinking_cm.unwrap();
        assert!((found.worst + lowest * 100.0).abs() < 1.0, "{found:?} for {lowest}");
    }
}

#[test]
fn a_hand_in_the_chest_and_a_foot_in_a_foot_penetrate() {
    let fixture = Fixture::new();
    let end = |kind, side| fixture.limb(kind, side).1.last();
    let (hand, foot) = (end(LimbKind::Arm, Side::Left), end(LimbKind::Leg, Side::Left));
    let into_chest = fixture.place(fixture.body.rig.bone_map.chest()) - fixture.place(hand);
    let into_foot = fixture.place(end(LimbKind::Leg, Side::Right)) - fixture.place(foot) + LEFT * 0.05;
    for (bone, way, name, least) in [(hand, into_chest, "Hand", 5.0), (foot, into_foot, "Foot", 1.0)] {
        let animation = fixture.moving(bone, |frame| shift(if frame == 20 { way } else { Vec3::zeros() }));
        let found = fixture.report(&animation).after.penetration_cm.unwrap();
        assert!((least..20.0).contains(&found.worst) && found.bone.ends_with(name), "{found:?}");
        assert!((found.time * RATE - 20.0).abs() < 0.6);
    }
}

#[test]
fn the_gap_between_hands_grows_as_they_part() {
    let mut fixture = Fixture::new();
    let [(left, hand), (right, other)] = Side::BOTH.map(|side| fixture.limb(LimbKind::Arm, side));
    let (hand, together) = (hand.last(), fixture.place(other.last()) - fixture.place(hand.last()));
    let places = vec![Place { along: 0.0, outwards: LEFT, gap: 0.0, weight: 1.0 }; 10];
    fixture.contacts.touches.push(Touch { limb: left, region: Region::Hand(right), first_frame: 4, places });
    let gap = |apart: f32| {
        fixture.report(&fixture.moving(hand, |_| shift(together + LEFT * apart))).after.hand_gap_cm.unwrap().mean
    };
    assert_eq!(gap(-0.08), 0.0);
    assert!((gap(0.8) - gap(0.7) - 10.0).abs() < 0.3);
}

#[test]
fn a_kick_of_one_frame_adds_jerk_there_unless_the_take_has_it() {
    let mut fixture = Fixture::new();
    let foot = fixture.limb(LimbKind::Leg, Side::Left).1.last();
    let kick = turn(fixture.place(foot), fixture.body.rig.rest[foot].rotation * LEFT, 5.0);
    let animation = fixture.moving(foot, |frame| if frame == 14 { kick } else { Rigid::identity() });
    let kicked = fixture.report(&animation).after;
    for (measure, wanted) in [(kicked.added_jerk_deg.unwrap(), 10.0), (kicked.deviation_deg.unwrap(), 5.0)] {
        assert_eq!((measure.frame, measure.bone.as_str()), (14, "leftFoot"));
        assert!((measure.worst - wanted).abs() < 0.02, "{measure:?}");
    }
    fixture.source.poses.frame_mut(14)[foot] = kick * fixture.body.rig.rest[foot];
    assert_steady(&fixture.report(&animation).after.added_jerk_deg, 0.0);
}

#[test]
fn a_single_frame_has_no_speed_and_no_jerk() {
    let mut fixture = Fixture::new();
    let rest = &fixture.body.rig.rest;
    fixture.source.poses = WorldClip::from_fn(RATE, 1, rest.len(), |_, pose| pose.copy_from_slice(rest));
    fixture.contacts.supports.iter_mut().for_each(|contact| contact.frames = 0..1);
    let found = fixture.report(&fixture.carried(|_| UP * 0.01)).after;
    assert_eq!((found.sliding_cm_s.feet, found.added_jerk_deg), (None, None));
    assert_steady(&found.floating_cm.feet, 1.0);
}

#[test]
fn roll_and_toes_count_as_deviation_and_as_jerk() {
    let fixture = Fixture::new();
    let arm = fixture.limb(LimbKind::Arm, Side::Left).1;
    let toes = fixture.limb(LimbKind::Leg, Side::Left).1.toes.unwrap();
    for (bone, axis, name) in [(arm.last(), arm.along(), "leftHand"), (toes, LEFT, "leftToes")] {
        let kicked = fixture.report(&fixture.rolling(bone, axis, |frame| if frame == 14 { 5.0 } else { 0.0 })).after;
        let jerk = if bone == toes { kicked.toe_jerk_deg } else { kicked.added_jerk_deg };
        for (measure, wanted) in [(jerk.unwrap(), 10.0), (kicked.deviation_deg.unwrap(), 5.0)] {
            assert_eq!((measure.frame, measure.bone.as_str()), (14, name));
            assert!((measure.worst - wanted).abs() < 0.02, "{measure:?}");
        }
    }
}

#[test]
fn a_bent_elbow_tears_nothing_and_one_that_leaves_its_arm_does() {
    let fixture = Fixture::new();
    let arm = fixture.limb(LimbKind::Arm, Side::Left).1;
    let elbow = arm.lower.unwrap();
    assert_steady(&fixture.report(&fixture.rolling(elbow, arm.hinge(), |_| 140.0)).after.tearing_cm, 0.0);
    let torn = fixture.moving(elbow, |_| shift(FORWARD * 0.5));
    assert_steady(&fixture.report(&torn).after.tearing_cm, 50.0);
    fixture.assert_warns(&torn, "torn", "Arm", 0.5);
}

#[test]
fn a_stray_weight_on_a_joint_that_stays_behind_tears_by_its_share() {
    let mut fixture = Fixture::new();
    assert!(strain(&fixture.model, &fixture.body).unwrap().size < 0.05);
    let root = fixture.model.skeleton.names().iter().position(|name| name == "root").unwrap();
    let node_from_mesh = fixture.model.rest_world()[root].inverse().unwrap();
    let mesh = &mut fixture.model.meshes[0];
    mesh.influences[0].weight = 0.8;
    mesh.influences[1..mesh.influences_per_vertex].iter_mut().for_each(|influence| influence.weight = 0.0);
    mesh.influences[1] = Influence { bone: mesh.bones.len() as u32, weight: 0.2 };
    mesh.bones.push(Bone { joint: root, node_from_mesh });

    fixture.assert_warns(&fixture.carried(|_| FORWARD * 3.0), "and root", "", 0.6);
    let found = strain(&fixture.model, &fixture.body).unwrap();
    assert!((found.size - 0.8).abs() < 0.1 && found.joints[1] == root, "{found:?}");
}

#[test]
fn an_arm_that_rolls_beyond_its_range_is_wrung() {
    let fixture = Fixture::new();
    let arm = fixture.limb(LimbKind::Arm, Side::Right).1;
    assert_eq!(fixture.warnings(&fixture.rolling(arm.upper, arm.along(), |_| 100.0)), []);
    let wrung = fixture.rolling(arm.upper, arm.along(), |_| 170.0);
    assert_steady(&fixture.report(&wrung).after.wringing_deg, 55.0);
    fixture.assert_warns(&wrung, "wrung", "rightUpperArm", 55.0);
}

#[test]
fn a_shoulder_that_is_pushed_into_the_chest_collapses_it() {
    let fixture = Fixture::new();
    let shoulder = fixture.limb(LimbKind::Arm, Side::Left).1.upper;
    let crushed = fixture.moving(shoulder, |_| shift(-LEFT * fixture.place(shoulder).x * 1.2));
    assert_steady(&fixture.report(&crushed).after.collapse_percent, 60.0);
    fixture.assert_warns(&crushed, "collapses", "chest", 60.0);
}

#[test]
fn a_bone_is_astray_if_it_stays_far_from_the_take() {
    let fixture = Fixture::new();
    let arm = fixture.limb(LimbKind::Arm, Side::Left).1;
    let bent =
        |frames: usize| fixture.rolling(arm.last(), arm.hinge(), |frame| if frame < frames { 70.0 } else { 0.0 });
    assert_eq!(fixture.warnings(&bent(4)), []);
    fixture.assert_warns(&bent(16), "points", "leftHand", 70.0);
}

#[test]
fn a_body_that_skates_or_never_lands_is_told_of() {
    let fixture = Fixture::new();
    assert_eq!(fixture.warnings(&fixture.carried(|time| LEFT * 0.05 * time + UP * 0.02)), []);
    fixture.assert_warns(&fixture.carried(|time| LEFT * 0.72 * time), "slide", "Foot", 0.72);
    fixture.assert_warns(&fixture.carried(|_| UP * 0.4), "never lands", "hips", 0.4);
}

#[test]
fn a_body_that_never_moves_although_its_take_does_is_told_of() {
    let fixture = Fixture::new();
    let Fixture { model, body, source, .. } = &fixture;
    let rig = &MeasuredRig::new(model, body);
    let count = |animation: &Animation| {
        Check { model, rig, animation, source, contacts: None, is_posed: false, should_move: true }.warnings().len()
    };
    let nod = fixture.rolling(body.rig.bone_map.head.unwrap(), LEFT, |frame| if frame == 0 { 5.0 } else { 0.0 });
    assert_eq!([count(&fixture.carried(|time| LEFT * time)), count(&nod)], [1, 0]);
}
