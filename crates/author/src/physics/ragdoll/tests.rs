use retarget_core::anatomy::limits::socket_centre;
use retarget_core::anatomy::{RoleOverrides, Segment};
use retarget_core::data::model::Model;
use retarget_core::math::rotation::{about, twist};
use retarget_core::math::{LEFT, UP, angle_between};
use retarget_formats::gltf::Document;

use super::*;

const GRAVITY: f32 = 9.81;

fn hero() -> (Model, TargetBody) {
    let mut model =
        Document::parse(std::fs::read("../../rigs/hero.gltf").unwrap(), &mut Vec::new()).unwrap().model().unwrap();
    let body = TargetBody::new(&mut model, &RoleOverrides::new()).unwrap();
    (model, body)
}

/// The hero in its rest pose, at a height and with a velocity, tumbling at some rate.
fn thrown(body: &TargetBody, height: f32, velocity: Vec3, spin: f32) -> WorldClip {
    WorldClip::from_fn(30.0, 2, body.rig.bones.len(), |frame, pose| {
        let time = frame as f32 / 30.0;
        let moved = Rigid::new(UP * height + velocity * time, about(LEFT, spin * time));
        pose.iter_mut().zip(&body.rig.rest).for_each(|(bone, &rest)| *bone = moved * rest);
    })
}

fn fall((model, body): &(Model, TargetBody), poses: &WorldClip, hit: Option<Hit>, most: usize) -> Result<Fallen> {
    let shells = &body.loose(model).shells;
    let ranges = &BTreeMap::new();
    let gravity = GRAVITY;
    let friction = 0.7;
    let tone = 1.0;
    simulate(
        &Fall { body, shells, ranges, poses, from: 0, hit, gravity, friction, tone, floor: 0.0, ground: &[] },
        most,
    )
}

#[test]
fn in_free_flight_the_centre_of_mass_falls_at_g_with_the_momentum_of_the_hit() {
    let hero = hero();
    let hit = Hit { bone: hero.1.rig.bone_map.limbs[0].last(), kick: LEFT * 2.0 };
    let poses = fall(&hero, &thrown(&hero.1, 30.0, Vec3::new(0.0, 2.0, 3.0), 0.0), Some(hit), 63).unwrap().poses;
    let [start, middle, end] = [3, 33, 63].map(|frame| hero.1.masses().centre(poses.frame(frame)));
    assert!((end + start - middle * 2.0 + UP * GRAVITY).norm() < 0.01 * GRAVITY, "{start} {middle} {end}");
    assert!((horizontal(end - start) / 2.0 - Vec3::new(2.0, 0.0, 3.0)).norm() < 0.05);
}

#[test]
fn joints_stay_within_the_ranges_of_the_anatomy_in_hard_falls() {
    let hero = hero();
    let mut random = fastrand::Rng::with_seed(1);
    let rig = &hero.1.rig;
    for _ in 0..6 {
        let mut any = |size: f32| (random.f32() * 2.0 - 1.0) * size;
        let start = thrown(&hero.1, 1.0 + any(1.0), Vec3::new(any(4.0), any(2.0), any(4.0)), any(6.0));
        let hit =
            Hit { bone: any(rig.main_bones() as f32).abs() as usize, kick: Vec3::new(any(3.0), any(3.0), any(3.0)) };
        let fallen = fall(&hero, &start, Some(hit), 450).unwrap();
        assert!(fallen.is_at_rest);
        for (role, bone) in rig.bone_map.roles().into_iter().skip(1) {
            let range = Range::usual(role);
            let limb = rig.limb_of(bone).map(|limb| &rig.bone_map.limbs[limb]);
            let is_socket = matches!(role, Role::Limb(_, _, Segment::Upper));
            let centre =
                limb.filter(|_| is_socket).map_or(Quat::identity(), |limb| socket_centre(limb.kind, limb.side));
            let (along, hinge) = limb.map_or((UP, LEFT), |limb| (limb.along(), limb.hinge()));
            for pose in fallen.poses.iter() {
                let local = pose[rig.bones[bone].parent.unwrap()].rotation.inverse() * pose[bone].rotation;
                let angles = [
                    (range.bend, twist(local, hinge)),
                    (range.swing.map(|most| [0.0, most]), angle_between(local * along, centre * along)),
                    (range.twist, twist(centre.inverse() * local, along)),
                ];
                for ([least, most], angle) in angles.into_iter().filter_map(|(bounds, angle)| Some((bounds?, angle))) {
                    assert!((least - angle).max(angle - most).to_degrees() < 3.0, "{role} at {}", angle.to_degrees());
                }
            }
        }
    }
}

#[test]
fn a_blow_up_is_an_error_with_its_time() {
    let hero = hero();
    let error = fall(&hero, &thrown(&hero.1, 1.0, UP * 1e4, 0.0), None, 30).map(drop).unwrap_err();
    assert_eq!(error.cause(), "the simulation blew up at 0.03 s");
}
