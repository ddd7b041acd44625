use super::*;
use crate::math::rotation::{about, distance, log, normalized};
use crate::math::{LEFT, Quat, UP, Vec3};

const CUBICS: [Spline; 3] = [Spline::CatmullRom, Spline::Bezier, Spline::Cubic];
const TIMES: [f32; 5] = [0.0, 0.7, 2.0, 2.5, 4.0];
/// The step of a finite difference, in seconds.
const STEP: f32 = 0.002;

fn points(seed: u64) -> [(f32, Vec3); 5] {
    let mut random = fastrand::Rng::with_seed(seed);
    TIMES.map(|time| (time, Vec3::from_fn(|_, _| random.f32() - 0.5)))
}

fn rotations(seed: u64) -> [(f32, Quat); 5] {
    points(seed).map(|(time, point)| (time, Quat::from_scaled_axis(point * 2.0)))
}

#[test]
fn every_curve_passes_through_its_keys_and_holds_beyond_them() {
    for spline in [Spline::Step, Spline::Linear].into_iter().chain(CUBICS) {
        for (count, ends) in (1..=5).flat_map(|count| [(count, Ends::AtRest), (count, Ends::Moving)]) {
            let (points, rotations) = (&points(1)[..count], &rotations(1)[..count]);
            let (curve, turning) = (Curve::new(spline, ends, points), Turning::new(spline, ends, rotations));
            for (key, time) in TIMES[..count].iter().copied().enumerate().chain([(0, -1.0), (count - 1, 9.0)]) {
                assert!((curve.as_ref().unwrap().at(time) - points[key].1).norm() < 1e-6, "{spline:?} at {time}");
                assert!(distance(turning.as_ref().unwrap().at(time), rotations[key].1) < 1e-6, "{spline:?} at {time}");
            }
        }
    }
}

#[test]
fn a_step_holds_and_a_line_is_steady() {
    let keys = [(1.0, UP), (3.0, LEFT)];
    assert_eq!(Curve::new(Spline::Step, Ends::AtRest, &keys).unwrap().at(2.99), UP);
    assert_eq!(Curve::new(Spline::Linear, Ends::AtRest, &keys).unwrap().at(1.5), UP * 0.75 + LEFT * 0.25);
}

#[test]
fn cubics_have_no_jump_in_velocity_even_at_resting_ends() {
    for (spline, seed) in CUBICS.into_iter().flat_map(|spline| (0..8).map(move |seed| (spline, seed))) {
        let curve = Curve::new(spline, Ends::AtRest, &points(seed)).unwrap();
        let turning = Turning::new(spline, Ends::AtRest, &rotations(seed)).unwrap();
        let spin = |time: f32| log(turning.at(time + STEP) * turning.at(time).inverse()) / STEP;
        for time in TIMES {
            let jump = (curve.at(time + STEP) - curve.at(time) * 2.0 + curve.at(time - STEP)) / STEP;
            assert!(jump.norm() < 0.05, "{spline:?} at {time}: {jump}");
            assert!((spin(time) - spin(time - STEP)).norm() < 0.1, "{spline:?} at {time}");
        }
    }
}

#[test]
fn only_the_c2_cubic_has_no_jump_in_acceleration() {
    let worst_jump = |spline, ends| {
        let curve = Curve::new(spline, ends, &points(3)).unwrap();
        // One-sided, and exact for a cubic.
        let acceleration = |time: f32, step: f32| {
            let at = |steps: f32| curve.at(time + steps * step);
            (at(0.0) * 2.0 - at(1.0) * 5.0 + at(2.0) * 4.0 - at(3.0)) / (step * step)
        };
        TIMES[1..4].iter().map(|&time| (acceleration(time, 0.1) - acceleration(time, -0.1)).norm()).fold(0.0, f32::max)
    };
    assert!(worst_jump(Spline::Cubic, Ends::AtRest) < 0.01 && worst_jump(Spline::Cubic, Ends::Moving) < 0.01);
    assert!(worst_jump(Spline::CatmullRom, Ends::Moving) > 1.0);
}

#[test]
fn a_steady_motion_with_moving_ends_stays_steady() {
    for spline in CUBICS {
        let curve = Curve::new(spline, Ends::Moving, &TIMES.map(|time| (time, LEFT * time))).unwrap();
        let turning = Turning::new(spline, Ends::Moving, &TIMES.map(|time| (time, about(UP, 1.5 * time)))).unwrap();
        for time in (0..40).map(|step| step as f32 / 10.0) {
            assert!((curve.at(time) - LEFT * time).norm() < 1e-5, "{spline:?} at {time}");
            assert!(distance(turning.at(time), about(UP, 1.5 * time)) < 1e-5, "{spline:?} at {time}");
        }
    }
}

#[test]
fn handles_bend_a_bezier_curve() {
    let keys = [(0.0, Vec3::zeros()), (1.0, LEFT)];
    let handles = [[None, Some(UP)], [Some(UP), None]];
    let curve = Curve::with_handles(Spline::Bezier, Ends::AtRest, &keys, &handles).unwrap();
    assert!((curve.at(0.5) - Vec3::new(0.5, 0.75, 0.0)).norm() < 1e-6);
}

#[test]
fn the_sign_of_a_quaternion_does_not_matter() {
    let mut flipped = rotations(5);
    flipped[2].1 = normalized(-flipped[2].1.coords);
    let [a, b] = [rotations(5), flipped].map(|keys| Turning::new(Spline::Cubic, Ends::AtRest, &keys).unwrap());
    assert!((0..40).all(|step| distance(a.at(step as f32 / 10.0), b.at(step as f32 / 10.0)) < 1e-5));
}

#[test]
fn a_warp_never_runs_backwards() {
    let warp = Monotone::new(&[(0.0, 0.0), (1.0, 0.01), (1.1, 3.0), (2.0, 3.0), (4.0, 3.1)]).unwrap();
    assert!((0..400).all(|step| warp.at((step + 1) as f32 / 100.0) >= warp.at(step as f32 / 100.0) - 1e-6));
    assert!(Monotone::new(&[(0.0, 1.0), (1.0, 0.5)]).is_none());
}

#[test]
fn keys_out_of_order_make_no_curve() {
    for keys in [&[][..], &[(1.0, UP), (1.0, LEFT)], &[(f32::NAN, UP)]] {
        assert!(Curve::new(Spline::Linear, Ends::AtRest, keys).is_none());
    }
}
