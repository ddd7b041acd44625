use retarget_core::math::UP;

use super::parameters::{BoneShape, SpringParameters, Tuning};
use super::*;

const GRAVITY: f32 = 9.81;
const HIGH: Vec3 = Vec3::new(0.0, 5.0, 0.0);

/// A chain of uneven bones that starts out level, on a mount that moves along a path.
fn scene(tuning: Tuning, seconds: f32, path: impl Fn(f32) -> Vec3) -> SpringScene<'static> {
    let bone = |length: f32| {
        let shape = BoneShape { vector: Vec3::x() * length, along: 0.2, chain_length: 0.6, radius: 0.0 };
        ChainBone {
            rest: shape.vector,
            guides: vec![shape.vector],
            girth: Vec::new(),
            parameters: tuning.strand(&shape, GRAVITY),
        }
    };
    let bones = [0.1, 0.02, 0.2, 0.05, 0.08, 0.15].map(bone).into();
    let place = |frame: usize, pose: &mut [Rigid]| pose[0] = Rigid::shift(HIGH + path(frame as f32 / 30.0));
    SpringScene {
        mounts: WorldClip::from_fn(30.0, (seconds * 30.0) as usize, 1, place),
        rest: vec![Rigid::shift(HIGH)],
        is_loop: false,
        chains: vec![Chain { mount: 0, centre: None, bones, dynamics: Dynamics::Strand }],
        seams: Vec::new(),
        obstacles: Vec::new(),
        wind: Vec3::zeros(),
        belt: Vec3::zeros(),
    }
}

fn frictionless(stiffness: f32) -> Tuning {
    Tuning { stiffness: Some(stiffness), damping: Some(0.0), drag: Some(0.0), limit: Some(3.2), ..Tuning::default() }
}

/// The sum of the kinetic, the gravitational and the elastic energy.
fn energy(system: &System, bones: &[ChainBone]) -> f32 {
    let mut load = 0.0;
    let mut energy = 0.0;
    for (bone, ends) in bones.iter().zip(system.particles.windows(2)).rev() {
        let mass = 1.0 / ends[1].inverse_mass;
        let SpringParameters { stiffness, lift, .. } = bone.parameters;
        let astray = ends[1].place - ends[0].place - bone.rest;
        load += mass;
        energy += mass * (ends[1].velocity.norm_squared() / 2.0 + GRAVITY * (ends[1].place - HIGH).dot(&UP));
        energy += load * (stiffness * astray.norm_squared() / 2.0 - lift.dot(&astray));
    }
    energy
}

#[test]
fn without_a_driver_a_chain_gains_no_energy() {
    for stiffness in [0.0, 0.2, 1.0, 100.0] {
        let scene = scene(frictionless(stiffness), 1.0, |_| Vec3::zeros());
        let mut system = System::new(&scene, 1.0 / STEP_RATE);
        let bones = &scene.chains[0].bones;
        system.launch(Vec3::new(0.0, 1.0, 2.0));
        let mut energies = vec![energy(&system, bones)];
        for _ in 0..10 * STEP_RATE as usize {
            system.advance(&StepEnd { mounts: &scene.rest, frame: 0, share: 0.0, time: 0.0, belt: Vec3::zeros() });
            energies.push(energy(&system, bones));
        }
        assert!(energies[1..].iter().all(|&energy| energy <= energies[0]), "at a stiffness of {stiffness}");
        // Within a swing a step's error goes both ways, so seconds are compared.
        let most = |second: &[f32]| second.iter().copied().fold(f32::MIN, f32::max);
        let peaks: Vec<f32> = energies.chunks(STEP_RATE as usize).map(most).collect();
        assert!(peaks.windows(2).all(|pair| pair[1] <= pair[0] + 1e-5), "{stiffness}: {peaks:?}");
    }
}

#[test]
fn a_whipped_chain_keeps_its_lengths() {
    let whip = |time: f32| Vec3::new((17.0 * time).sin(), (11.0 * time).sin(), (23.0 * time).cos()) * 0.4;
    for tuning in [frictionless(0.0), Tuning::default()] {
        let scene = scene(tuning, 5.0, whip);
        for (bone, track) in scene.chains[0].bones.iter().zip(&simulate(&scene, &mut |_| 4.5).unwrap()[0]) {
            assert!(track.iter().all(|vector| (vector.norm() / bone.rest.norm() - 1.0).abs() < 0.001));
            assert!(track.iter().any(|vector| vector.angle(&bone.rest) > 0.5));
        }
    }
}

#[test]
fn a_modelled_shape_holds_itself_up() {
    let scene = scene(Tuning::default(), 2.0, |_| Vec3::zeros());
    for (bone, track) in scene.chains[0].bones.iter().zip(&simulate(&scene, &mut |_| 0.0).unwrap()[0]) {
        assert!(track.iter().all(|vector| vector.angle(&bone.rest).to_degrees() < 0.5));
    }
}

#[test]
fn a_blow_up_is_an_error_with_its_time() {
    let scene = scene(Tuning::default(), 2.0, |time| UP * if time > 1.05 { f32::INFINITY } else { 0.0 });
    let error = simulate(&scene, &mut |_| 0.0).unwrap_err();
    assert_eq!(error.cause(), "the simulation blew up at 1.03 s");
}
