//! Every term's derivatives against finite differences, and whole solves of a small mechanism.

use super::columns::Columns;
use super::jacobian::Jacobian;
use super::row::{Bound, Pull, Rows};
use super::*;
use crate::math::lanes::{LANES, Lanes, vectorised};
use crate::math::mass::{Mass, Masses};
use crate::math::patch::{Cloud, Layer, Patch};
use crate::math::rotation::about;
use crate::math::shape::Shape;
use crate::math::solid::Solid;
use crate::math::{FORWARD, LEFT, Quat, Rigid, UP, Vec3};

/// A root, a spine of two bones, a leg (3 to 5) on the root and an arm (6 and 7) on the spine.
const BONES: [(Option<usize>, [f32; 3]); 8] = [
    (None, [0.0, 0.0, 0.0]),
    (Some(0), [0.0, 0.2, 0.0]),
    (Some(1), [0.0, 0.2, 0.0]),
    (Some(0), [0.1, 0.0, 0.0]),
    (Some(3), [0.0, -0.4, 0.0]),
    (Some(4), [0.0, -0.4, 0.0]),
    (Some(2), [0.2, 0.1, 0.0]),
    (Some(6), [0.3, 0.0, 0.0]),
];
const FOOT: usize = 5;
const HAND: usize = 7;
const ALL: Group = Linkage::SHIFT;
const FIRM: Strength = Strength { weight: 20000.0, huber: 1.0 };

fn linkage() -> Linkage {
    let mut linkage = Linkage::new(BONES.map(|(parent, offset)| (parent, offset.into())), Vec3::repeat(0.1));
    for bones in [&[0][..], &[1, 2], &[3], &[FOOT], &[6], &[HAND]] {
        linkage.free(bones, Axes::Ball, ALL, 0.1);
    }
    linkage.free(&[4], Axes::Hinge(LEFT), ALL, 0.1);
    linkage
}

fn poses(frames: usize, root: impl Fn(usize) -> Vec3, mut local: impl FnMut(usize) -> Quat) -> WorldClip {
    let rotations: Vec<Quat> = (0..BONES.len()).map(&mut local).collect();
    WorldClip::from_fn(30.0, frames, BONES.len(), |frame, pose| {
        for (bone, (parent, offset)) in BONES.into_iter().enumerate() {
            let above = parent.map_or(Rigid::new(root(frame), Quat::identity()), |parent| pose[parent]);
            pose[bone] = above * Rigid::new(offset.into(), rotations[bone]);
        }
    })
}

/// A foot of one point that is weighted to two bones, and a hand of one point.
fn points() -> [Patch; 2] {
    let half = |bone, point: Vec3| {
        let mut cloud = Cloud::EMPTY;
        (0..crate::math::patch::POINTS).for_each(|index| cloud.add(index, point * 0.5, 0.5));
        Layer { bone, clouds: vec![cloud] }
    };
    let layers = vec![half(FOOT, Vec3::new(0.02, -0.1, 0.1)), half(4, Vec3::new(0.02, -0.5, 0.1))];
    [
        Patch { layers, centre: Vec3::zeros(), radius: 10.0, margin: 0.0 },
        Patch::rigid(HAND, &[Vec3::new(0.1, 0.02, 0.0)], 0.0),
    ]
}

/// Compares the derivatives of a term's rows in the second of two frames by every unknown of both, in random poses.
fn check_derivatives(term: Term) {
    const STEP: f32 = 5e-3;
    // So large that the hand is always inside it, and nearest to its top.
    let slab: Vec<Vec3> = (0..8)
        .map(|bits| Vec3::from_fn(|axis, _| if bits >> axis & 1 == 0 { -9.0 } else { [9.0, 2.0, 9.0][axis] }))
        .collect();
    let linkage = linkage();
    let patches = points();
    let solids = [Solid::around(3, &slab).unwrap()];
    let shapes = Shapes { patches: &patches, solids: &solids };
    for seed in 0..8 {
        let mut random = fastrand::Rng::with_seed(seed);
        let mut signed = || random.f32() - 0.5;
        let mut poses = poses(2, |_| Vec3::zeros(), |_| Quat::from_scaled_axis(Vec3::from_fn(|_, _| signed())));
        let constraint = Constraint::new(term.clone(), 0..2, FIRM, ALL);
        let mut state = State::new(&linkage, &mut poses);
        let unknowns = linkage.unknowns.len();
        let everything = [true; BONES.len()];
        (0..2).for_each(|frame| state.displace(frame, (0..unknowns).map(|unknown| (unknown, signed())), &everything));
        // As if the motion had these poses from the start, so that every limit is just reached.
        let pose = state.poses.frame(1);
        let on_parent = |bone: usize| pose[BONES[bone].0.unwrap_or(0)].rotation.inverse() * pose[bone].rotation;
        let originals: Vec<Quat> = (0..BONES.len()).map(on_parent).collect();
        let rows = |state: &State| -> Vec<(f32, Vec<Pull>)> {
            let mut rows = Rows::default();
            constraint.rows(&shapes, state.poses, &originals, 1, &mut rows);
            let demanding = rows.iter().filter(|(row, _)| row.bound != Bound::Steady);
            demanding.map(|(row, pulls)| (row.error, pulls.to_vec())).collect()
        };
        let at_start = rows(&state);
        assert!(!at_start.is_empty(), "the term is not active");
        let mut columns = Columns::default();
        let mut jacobian = Jacobian::default();
        columns.reset(&linkage, &Pass { moving: vec![(ALL, 0..2)], ..Pass::default() }, 0..2);
        jacobian.reset(&state, &columns, 0..2);
        for (frame, unknown) in (0..2).flat_map(|frame| (0..unknowns).map(move |unknown| (frame, unknown))) {
            let column = columns.all(frame).of(unknown).unwrap();
            let derivative = |(_, pulls): &(f32, Vec<Pull>)| {
                let mut row: Vec<(usize, Lanes)> = Vec::new();
                vectorised!(simd => jacobian.differentiate(simd, &state, 1, pulls, None, &mut row));
                row.iter().find(|(panel, _)| *panel == column / LANES).map_or(0.0, |(_, row)| row.0[column % LANES])
            };
            let derivatives: Vec<f32> = at_start.iter().map(derivative).collect();
            let [ahead, behind, _] = [STEP, -2.0 * STEP, STEP].map(|change| {
                state.displace(frame, [(unknown, change)].into_iter(), &everything);
                rows(&state)
            });
            for (row, derivative) in derivatives.into_iter().enumerate() {
                let measured = (ahead[row].0 - behind[row].0) / (2.0 * STEP);
                assert!(
                    (measured - derivative).abs() < 2e-3,
                    "seed {seed}, unknown {unknown}, row {row}: {derivative}, not {measured}"
                );
            }
        }
    }
}

#[test]
fn floor_derivatives() {
    check_derivatives(Term::Floor(Floor { patch: 0, heights: vec![1.0] }));
}

#[test]
fn rest_derivatives() {
    check_derivatives(Term::Rest(Rest { patch: 0, up: UP, height: 0.2, may_rock: true }));
}

#[test]
fn stick_derivatives() {
    check_derivatives(Term::Stick(Stick { patch: 0, up: UP, velocity: FORWARD }));
}

#[test]
fn aim_derivatives() {
    check_derivatives(Term::Aim(Aim { bone: HAND, rotations: vec![about(UP, 0.4)], weights: vec![Vec3::repeat(1.0)] }));
}

#[test]
fn place_derivatives() {
    check_derivatives(Term::Place(Place { bone: HAND, point: LEFT * 0.1, positions: vec![UP], weights: UP + LEFT }));
}

#[test]
fn turn_derivatives() {
    check_derivatives(Term::Turn(Turn { bone: HAND, parent: 6, rotations: vec![about(UP, 0.4)] }));
}

#[test]
fn look_derivatives() {
    check_derivatives(Term::Look(Look { bone: HAND, axis: LEFT, targets: vec![Vec3::new(0.5, 1.0, 1.5)] }));
}

#[test]
fn locus_derivatives() {
    for shape in [Shape::Plane, Shape::Line, Shape::Sphere(0.3)] {
        let places = vec![Rigid::new(-UP, about(LEFT, 0.7))];
        check_derivatives(Term::Locus(Locus { bone: HAND, point: LEFT * 0.1, shape, places }));
    }
}

#[test]
fn mass_derivatives() {
    let masses =
        Masses([(0, 0.5), (4, 0.3), (HAND, 0.2)].map(|(bone, share)| Mass { bone, share, centre: UP * 0.1 }).to_vec());
    check_derivatives(Term::Carry(Carry { masses: masses.clone(), positions: vec![UP] }));
    check_derivatives(Term::Balance(Balance { masses, edges: vec![vec![(LEFT, LEFT), (-FORWARD, -FORWARD)]; 2] }));
}

#[test]
fn meet_derivatives() {
    check_derivatives(Term::Meet(Meet { bone: HAND, point: LEFT * 0.1, targets: vec![(3, UP * -0.2)] }));
}

#[test]
fn graze_derivatives() {
    check_derivatives(Term::Graze(Graze { patches: [1, 0] }));
}

#[test]
fn outside_derivatives() {
    check_derivatives(Term::Outside(Outside { patch: 1, solid: 0, overlap: 0.0, escape: Vec3::zeros() }));
}

#[test]
fn limit_derivatives() {
    let centre = about(FORWARD, 1.0);
    let limits = [
        (4, Angle::Bend { along: -UP, hinge: LEFT }),
        (6, Angle::Swing { along: UP, centre: centre * centre }),
        (6, Angle::Twist { along: LEFT, centre }),
    ];
    for (bone, angle) in limits {
        check_derivatives(Term::Limit(Limit { bone, parent: BONES[bone].0.unwrap(), angle, bounds: [-9.0, -8.0] }));
    }
}

/// A body that glides forwards at 30 cm/s on a bent leg, with a flat sole of four points 5 cm above the floor.
fn solve_gliding(
    frames: usize,
    terms: impl Fn(&WorldClip) -> Vec<(Term, Range<usize>)>,
) -> (WorldClip, WorldClip, Patch) {
    let bends = |bone| about(LEFT, [0.0, 0.0, 0.0, -0.5, 1.0, -0.5, 0.0, 0.0][bone]);
    let before = poses(frames, |frame| Vec3::new(0.0, 0.85, 0.01 * frame as f32), bends);
    let sole = [[0.05, -0.1, -0.05], [-0.05, -0.1, -0.05], [0.05, -0.1, 0.15], [-0.05, -0.1, 0.15]].map(Vec3::from);
    let patches = [Patch::rigid(FOOT, &sole, 0.0)];
    let constraints: Vec<_> =
        terms(&before).into_iter().map(|(term, frames)| Constraint::new(term, frames, FIRM, ALL)).collect();
    let mut after = before.clone();
    solve(
        &linkage(),
        &Shapes { patches: &patches, solids: &[] },
        &constraints,
        &[Pass { moving: vec![(ALL, 0..frames)], ..Pass::default() }],
        &mut after,
    );
    let [patch] = patches;
    (before, after, patch)
}

fn plant(frames: Range<usize>) -> [(Term, Range<usize>); 3] {
    let level = Term::Aim(Aim { bone: FOOT, rotations: vec![Quat::identity()], weights: vec![Vec3::repeat(0.01)] });
    [
        Term::Rest(Rest { patch: 0, up: UP, height: 0.0, may_rock: true }),
        Term::Stick(Stick { patch: 0, up: UP, velocity: Vec3::zeros() }),
        level,
    ]
    .map(|term| (term, frames.clone()))
}

#[test]
fn nothing_to_meet_moves_nothing() {
    let (before, after, _) = solve_gliding(20, |_| Vec::new());
    assert_eq!(before, after);
}

#[test]
fn plants_hold_across_the_windows_of_a_long_take() {
    let plants = || (0..30).map(|step| 40 * step + 10..40 * step + 30);
    let (_, after, sole) = solve_gliding(1200, |_| plants().flat_map(plant).collect());
    for frames in plants() {
        let place = |frame: usize| after.frame(frame)[FOOT].translation;
        assert!(
            (place(frames.start) - place(frames.end - 1)).norm() < 2e-3,
            "{frames:?}: {}",
            place(frames.start) - place(frames.end - 1)
        );
        assert!(frames.clone().all(|frame| sole.lowest(after.frame(frame), frame, UP).abs() < 1e-3), "{frames:?}");
    }
}

#[test]
fn a_correction_fades_out_smoothly() {
    let (before, after, _) = solve_gliding(120, |_| plant(10..30).to_vec());
    let shifts: Vec<Vec3> =
        before.iter().zip(after.iter()).map(|(a, b)| b[FOOT].translation - a[FOOT].translation).collect();
    assert!(shifts[29].norm() > 0.05 && shifts[100].norm() < 1e-3);
    let jolts: Vec<f32> = shifts.windows(3).map(|three| (three[0] + three[2] - three[1] * 2.0).norm()).collect();
    // Stopping dead from a centimetre a frame would be a jolt of that much, and snapping back one of several.
    assert!(jolts.iter().all(|&jolt| jolt < 0.0075), "{jolts:?}");
}

#[test]
fn a_limit_holds_against_a_target_out_of_reach() {
    let bend = Angle::Bend { along: -UP, hinge: LEFT };
    let (_, after, _) = solve_gliding(10, |_| {
        let far = Term::Meet(Meet { bone: FOOT, point: Vec3::zeros(), targets: vec![(0, UP * -0.79)] });
        vec![(far, 0..10), (Term::Limit(Limit { bone: 4, parent: 3, angle: bend, bounds: [0.8, 2.0] }), 0..10)]
    });
    let knee = crate::math::rotation::twist(after.frame(5)[3].rotation.inverse() * after.frame(5)[4].rotation, LEFT);
    assert!((0.78..0.82).contains(&knee), "{knee}");
}

#[test]
fn a_limit_never_fights_the_motion_itself() {
    let limit = Limit { bone: 4, parent: 3, angle: Angle::Bend { along: -UP, hinge: LEFT }, bounds: [0.0, 0.2] };
    let (before, after, _) = solve_gliding(10, |_| vec![(Term::Limit(limit.clone()), 0..10)]);
    assert!((before.frame(5)[FOOT].translation - after.frame(5)[FOOT].translation).norm() < 1e-5);
}
