//! Every term's derivatives against finite differences, and whole solves of a small mechanism.

use super::motion::Block;
use super::row::{Bound, Rows};
use super::view::View;
use super::*;
use crate::math::lanes::Lanes;
use crate::math::mass::{Mass, Masses};
use crate::math::patch::{Layer, Patch, Share};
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
const ALL: Groups = Groups(1);
const FIRM: Strength = Strength { weight: 20000.0, huber: 1.0 };

fn linkage() -> Linkage {
    let link = |(parent, offset): (_, [f32; 3])| Link { parent, offset: offset.into(), read_with: Groups::NONE };
    let mut linkage = Linkage::new(BONES.map(link).to_vec());
    linkage.slide(0, ALL, Vec3::repeat(0.1));
    for bones in [&[0][..], &[1, 2], &[3], &[FOOT], &[6], &[HAND]] {
        linkage.turn(bones, &[LEFT, UP, FORWARD], ALL, 0.1);
    }
    linkage.turn(&[4], &[LEFT], ALL, 0.1);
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
    let half = |bone, point: Vec3| Layer { bone, shares: vec![Share { point: 0, weighted: point * 0.5, weight: 0.5 }] };
    let layers = vec![half(FOOT, Vec3::new(0.02, -0.1, 0.1)), half(4, Vec3::new(0.02, -0.5, 0.1))];
    [
        Patch { points: 1, layers, bone: FOOT, centre: Vec3::zeros(), radius: 10.0, margin: 0.0 },
        Patch::rigid(HAND, &[Vec3::new(0.1, 0.02, 0.0)], 0.0),
    ]
}

/// The frame whose rows are checked. It begins a block, so the frame before it is in another.
const CHECKED: usize = LANES;

/// The errors of a term's rows in the checked frame, each with its derivatives by the unknowns of the frame before and
/// then by that frame's own.
fn linearised(term: &Term, motion: &Motion, shapes: Shapes) -> Vec<(f32, Vec<f32>)> {
    vectorised!(simd => {
        let [before, block] = [0, 1].map(|index| {
            let mut block = Block::new(simd, motion.linkage);
            motion.pose(simd, index, ALL, ALL, &mut block);
            block
        });
        let view = View { simd, shapes, motion, block: &block, before: &before, first: CHECKED as isize };
        let mut rows = Rows::new();
        term.rows(&view, &mut rows);
        let demanding = (0..rows.len()).map(|index| rows.get(index)).filter(|(row, _)| row.bound != Bound::Steady);
        let linearised = demanding.map(|(row, pulls)| {
            let mut equations = Equations::<_, f32>::new(simd, motion.linkage);
            [false, true].into_iter().for_each(|earlier| equations.differentiate(&view, pulls, earlier));
            (row.error[0], equations.derivatives.as_flattened().iter().map(|derivative| derivative[0]).collect())
        });
        linearised.collect()
    })
}

/// Compares the derivatives of a term's rows with finite differences, in random poses of a body that travels.
fn check_derivatives(term: impl Into<Term>) {
    const STEP: f32 = 5e-3;
    let term = term.into();
    // So large that the hand is always inside it, and nearest to its top.
    let slab: Vec<Vec3> = (0..8)
        .map(|bits| Vec3::from_fn(|axis, _| if bits >> axis & 1 == 0 { -9.0 } else { [9.0, 2.0, 9.0][axis] }))
        .collect();
    let linkage = linkage();
    let width = linkage.panels.len();
    let shapes = Shapes { patches: &points(), solids: &[Solid::around(3, &slab).unwrap()] };
    for seed in 0..8 {
        let mut random = fastrand::Rng::with_seed(seed);
        let mut signed = || random.f32() - 0.5;
        let travel = |frame: usize| FORWARD * 0.05 * (frame as f32 - CHECKED as f32);
        let poses = poses(CHECKED + 1, travel, |_| Quat::from_scaled_axis(Vec3::from_fn(|_, _| signed())));
        let mut motion = Motion::new(&linkage, &poses);
        // A term that looks between two frames takes each to move as the other does.
        let displaced: Vec<_> = (0..width).map(|_| Lanes(std::array::from_fn(|_| signed()))).collect();
        motion.displacement.chunks_mut(width).for_each(|frame| frame.copy_from_slice(&displaced));
        let at_start = linearised(&term, &motion, shapes);
        assert!(!at_start.is_empty(), "the term is not active");
        for unknown in 0..2 * width * LANES {
            let [ahead, behind, _] = [STEP, -2.0 * STEP, STEP].map(|change| {
                motion.displacement[(CHECKED - 1) * width + unknown / LANES].0[unknown % LANES] += change;
                linearised(&term, &motion, shapes)
            });
            for (row, (_, derivatives)) in at_start.iter().enumerate() {
                let (derivative, measured) = (derivatives[unknown], (ahead[row].0 - behind[row].0) / (2.0 * STEP));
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
    check_derivatives(Floor { patch: 0, up: UP, height: 1.0 });
    check_derivatives(Between { patch: 0, up: UP, height: 1.0, rests: false });
}

#[test]
fn rest_derivatives() {
    check_derivatives(Rest { patch: 0, up: UP, height: 0.2, may_rock: true });
}

#[test]
fn stick_derivatives() {
    check_derivatives(Stick { patch: 0, up: UP, velocity: FORWARD });
}

#[test]
fn aim_derivatives() {
    check_derivatives(Aim { bone: HAND, rotations: vec![about(UP, 0.4)], weights: vec![Vec3::repeat(1.0)] });
}

#[test]
fn place_derivatives() {
    check_derivatives(Place { bone: HAND, point: LEFT * 0.1, positions: vec![UP], weights: UP + LEFT });
}

#[test]
fn turn_derivatives() {
    check_derivatives(Turn { bone: HAND, parent: 6, rotations: vec![about(UP, 0.4)] });
}

#[test]
fn look_derivatives() {
    check_derivatives(Look { bone: HAND, axis: LEFT, targets: vec![Vec3::new(0.5, 1.0, 1.5)] });
}

#[test]
fn locus_derivatives() {
    for shape in [Shape::Plane, Shape::Line, Shape::Sphere(0.3)] {
        let places = vec![Rigid::new(-UP, about(LEFT, 0.7))];
        check_derivatives(Locus { bone: HAND, point: LEFT * 0.1, shape, places });
    }
}

#[test]
fn mass_derivatives() {
    let masses =
        Masses([(0, 0.5), (4, 0.3), (HAND, 0.2)].map(|(bone, share)| Mass { bone, share, centre: UP * 0.1 }).to_vec());
    check_derivatives(Carry { masses: masses.clone(), positions: vec![UP] });
    check_derivatives(Balance { masses, edges: vec![vec![(LEFT, LEFT), (-FORWARD, -FORWARD)]; 2] });
}

#[test]
fn meet_derivatives() {
    check_derivatives(Meet { bone: HAND, point: LEFT * 0.1, other: 3, targets: vec![UP * -0.2] });
}

#[test]
fn graze_derivatives() {
    check_derivatives(Graze { patches: [1, 0] });
}

#[test]
fn outside_derivatives() {
    check_derivatives(Outside {
        give: vec![0.0],
        patches: vec![1],
        obstacles: vec![Obstacle { solid: 0, overlap: 0.0, escape: Vec3::zeros() }],
    });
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
        check_derivatives(Limit { bone, parent: BONES[bone].0.unwrap(), angle, bounds: [-9.0, -8.0] });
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
    let linkage = linkage();
    let mut solver = Solver::new(&linkage, Shapes { patches: &patches, solids: &[] }, &before, vec![false; frames]);
    solver.add(constraints);
    assert_eq!(solver.settle(&vec![ALL; frames]), Ok(()));
    solver.write(&mut after);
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
    assert!(farthest(before.iter().zip(after.iter())) < 1e-6);
}

/// The farthest that a bone is from itself in any pair of poses.
fn farthest<'a>(pairs: impl Iterator<Item = (&'a [Rigid], &'a [Rigid])>) -> f32 {
    let shape = |pose: &[Rigid], bone: usize| pose[bone].translation - FORWARD * pose[0].translation.z;
    pairs.flat_map(|(a, b)| (0..a.len()).map(move |bone| (shape(a, bone) - shape(b, bone)).norm())).fold(0.0, f32::max)
}

#[test]
fn a_frame_does_not_depend_on_its_number() {
    let solved =
        |first: usize| solve_gliding(140, |_| [plant(first..first + 20), plant(first + 30..first + 41)].concat()).1;
    let (early, late) = (solved(40), solved(45));
    assert!(farthest(early.iter().skip(35).zip(late.iter().skip(40)).take(50)) < 1e-4);
    assert!(farthest(early.iter().zip(late.iter())) > 0.01);
}

#[test]
fn equations_that_cannot_be_solved_are_not_called_settled() {
    let (linkage, base) = (linkage(), poses(20, |_| UP, |_| Quat::identity()));
    let mut solver = Solver::new(&linkage, Shapes { patches: &[], solids: &[] }, &base, vec![false; 20]);
    let place = Place { bone: HAND, point: Vec3::zeros(), positions: vec![LEFT], weights: Vec3::repeat(1.0) };
    solver.add([Constraint::new(place, 5..6, Strength { weight: f32::INFINITY, huber: 1.0 }, ALL)]);
    assert!(solver.settle(&[ALL; 20]).is_err());
    let mut after = base.clone();
    solver.write(&mut after);
    assert!(farthest(base.iter().zip(after.iter())) < 1e-6);
}

#[test]
fn a_second_tree_is_solved_with_the_first() {
    // A prop lies half a metre from a hand, and is a hundred times as easy to move as the body.
    let (mut links, base) = (linkage().links, poses(9, |_| UP, |_| Quat::identity()));
    links.push(Link { parent: None, offset: Vec3::zeros(), read_with: Groups::NONE });
    let prop = BONES.len();
    let mut linkage = Linkage::new(links);
    linkage.slide(0, ALL, Vec3::repeat(10.0));
    linkage.slide(prop, ALL, Vec3::repeat(0.1));
    let hand = base.frame(0)[HAND].translation;
    let mut both = WorldClip::from_fn(30.0, 9, prop + 1, |frame, pose| {
        pose[..prop].copy_from_slice(base.frame(frame));
        pose[prop] = Rigid::shift(hand + FORWARD * 0.5);
    });
    let mut solver = Solver::new(&linkage, Shapes { patches: &[], solids: &[] }, &both, vec![false; 9]);
    let held = Meet { bone: HAND, point: Vec3::zeros(), other: prop, targets: vec![Vec3::zeros()] };
    solver.add([Constraint::new(held, 0..9, Strength { weight: 1000.0, huber: 1.0 }, ALL)]);
    assert_eq!(solver.settle(&[ALL; 9]), Ok(()));
    solver.write(&mut both);
    assert!([HAND, prop].iter().all(|&bone| (both.frame(4)[bone].translation - hand - FORWARD * 0.005).norm() < 1e-3));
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
        assert!(frames.clone().all(|frame| sole.lowest(after.frame(frame), UP).abs() < 1e-3), "{frames:?}");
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
        let far = Term::Meet(Meet { bone: FOOT, point: Vec3::zeros(), other: 0, targets: vec![UP * -0.79] });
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
