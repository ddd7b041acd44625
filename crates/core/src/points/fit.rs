//! Refines the first poses over the whole clip, so that a skeleton of constant lengths passes nearest to all landmarks.

use super::body::{self, ARMS, CHEST, Centres, HEAD, HIPS, LEGS, LIMBS, Limb, NECK, Turns};
use super::clean::{Path, Paths};
use super::landmark::{Kind, Landmark};
use crate::anatomy::limits::Range;
use crate::anatomy::{LimbKind, Role};
use crate::data::poses::WorldClip;
use crate::math::signal::{median, spread};
use crate::math::{FORWARD, LEFT, Quat, Rigid, UP, Vec3, best_by};
use crate::retarget::solve::{Angle, Constraint, Groups, Limit, Link, Linkage, Place, Shapes, Solver, Strength};

/// A joint's centre, and any other landmark, which may slide with the skin.
const CENTRE: Strength = Strength { weight: 1000.0, huber: 0.03 };
const LANDMARK: Strength = Strength { weight: 400.0, huber: 0.02 };
const LIMIT: Strength = Strength { weight: 300.0, huber: 0.3 };
/// The pull back to the first poses. A limb's is enough that a nearly straight one does not roll to gain a millimetre.
const LIMB_STIFFNESS: f32 = 2.0;
const TRUNK_STIFFNESS: f32 = 1.0;
const END_STIFFNESS: f32 = 0.3;
/// The place of a landmark on its bone is the median over this many frames.
const FRAMES: usize = 256;

/// The hips, the spine and the clavicles. The head and each limb are then fitted alone, which is far quicker.
const TRUNK: Groups = Groups(1);
const TOP: Groups = Groups(2);

fn group(limb: usize) -> Groups {
    Groups(4 << limb)
}

/// The bones in the world in each frame, and the usual distance of the limbs' joints from their landmarks.
pub(super) fn poses(paths: &Paths, centres: &Centres, offsets: &[Vec3], turns: &[Turns]) -> (WorldClip, f32) {
    let parents = body::parents();
    let mut poses = WorldClip::from_fn(paths.rate as f32, paths.frames, offsets.len(), |frame, pose| {
        let sockets = centres.girdle(LEGS, frame).unwrap_or_default().0;
        let hips = sockets - turns[frame][HIPS] * UP * offsets[LEGS[0].upper].y;
        for (bone, parent) in parents.iter().enumerate() {
            pose[bone] =
                Rigid::new(parent.map_or(hips, |parent| pose[parent].point(offsets[bone])), turns[frame][bone]);
        }
    });

    let frames = 0..paths.frames;
    let limb_of = |bone: usize| LIMBS.iter().position(|limb| (limb.upper..limb.upper + 3).contains(&bone));
    let place = |bone: usize, point: Vec3, path: &Path, strength: Strength| {
        let groups = match limb_of(bone).filter(|&limb| LIMBS[limb].upper != bone) {
            Some(limb) => group(limb),
            None if bone == HEAD => TOP,
            None => TRUNK,
        };
        let term = Place { bone, point, positions: path.places.clone(), weights: Vec3::repeat(1.0) };
        Constraint { fade: path.seen.clone(), ..Constraint::new(term, frames.clone(), strength, groups) }
    };
    let joints = || centres.0.iter().enumerate().filter_map(|(bone, path)| Some((bone, path.as_ref()?)));
    let mut constraints: Vec<Constraint> =
        joints().map(|(bone, path)| place(bone, Vec3::zeros(), path, CENTRE)).collect();
    for (&landmark, path) in paths.of.iter().filter(|(own, _)| matches!(own.kind(), Kind::Cue | Kind::Loose)) {
        let (bone, point) = attached(landmark, path, &poses);
        // A foot or a hand on a limb that was not captured has nothing to hang from.
        if limb_of(bone).is_none() || centres.0[bone].is_some() {
            constraints.push(place(bone, point, path, LANDMARK));
        }
    }
    let roles = body::roles();
    for (index, Limb { kind, side, upper }) in LIMBS.into_iter().enumerate() {
        let (along, hinge) = (kind.along(side), kind.hinge(side));
        let bend = Range::usual(roles[upper + 1]).bend.map(|bounds| (upper + 1, Angle::Bend { along, hinge }, bounds));
        let swing = Range::usual(roles[upper + 2]).swing;
        let swing = swing.map(|most| (upper + 2, Angle::Swing { along, centre: Quat::identity() }, [-1.0, most]));
        for (bone, angle, bounds) in bend.into_iter().chain(swing) {
            let limit = Limit { bone, parent: bone - 1, angle, bounds };
            constraints.push(Constraint::new(limit, frames.clone(), LIMIT, group(index)));
        }
    }

    let linkage = linkage(offsets, &parents);
    let mut solver = Solver::new(&linkage, Shapes { patches: &[], solids: &[] }, &poses, vec![false; paths.frames]);
    solver.add(constraints);
    for groups in [TRUNK, TOP].into_iter().chain((0..LIMBS.len()).map(group)) {
        // Frames that do not settle are still nearer than they were, and their miss is measured below.
        solver.settle(&vec![groups; paths.frames]).ok();
    }
    solver.write(&mut poses);
    let miss = |(bone, path): (usize, &Path)| {
        median(
            spread(paths.frames, FRAMES)
                .map(|frame| (poses.frame(frame)[bone].translation - path.places[frame]).norm()),
        )
    };
    let worst = joints().filter_map(miss).fold(0.0, f32::max);
    (poses, worst)
}

/// The bone that a landmark moves with, and where it usually is on that.
fn attached(landmark: Landmark, path: &Path, poses: &WorldClip) -> (usize, Vec3) {
    let on = |bone: usize| {
        let frames = spread(poses.frames(), FRAMES);
        let places: Vec<Vec3> =
            frames.map(|frame| poses.frame(frame)[bone].inverse().point(path.places[frame])).collect();
        (bone, Vec3::from_fn(|axis, _| median(places.iter().map(|place| place[axis])).unwrap_or(0.0)))
    };
    let (bone, mut point) = match landmark.bone() {
        // A joint of the spine is carried by the bone below it.
        Role::Spine(0) => {
            best_by((HIPS..=CHEST).map(on), |(_, point)| -(point.y - 0.08).abs()).unwrap_or_else(|| on(HIPS))
        }
        role => on(body::roles().iter().position(|&own| own == role).unwrap_or(HIPS)),
    };
    // What is on the body's middle stays there, so a head that is turned throughout still is.
    if !landmark.is_paired() {
        let is_ahead = landmark.offset().z > 0.0;
        (point.x, point.z) = (0.0, if is_ahead { point.xz().norm() } else { point.z });
    }
    (bone, point)
}

fn linkage(offsets: &[Vec3], parents: &[Option<usize>]) -> Linkage {
    let link = |(&offset, &parent)| Link { parent, offset, read_with: Groups::NONE };
    let mut links: Vec<Link> = offsets.iter().zip(parents).map(link).collect();
    for (index, limb) in LIMBS.iter().enumerate() {
        links[limb.upper + 1..limb.upper + 3].iter_mut().for_each(|link| link.read_with = group(index));
    }
    let mut linkage = Linkage::new(links);
    let ball = [LEFT, UP, FORWARD];
    linkage.slide(HIPS, TRUNK, Vec3::repeat(END_STIFFNESS));
    linkage.turn(&[HIPS], &ball, TRUNK, TRUNK_STIFFNESS);
    linkage.turn(&[1, 2, CHEST], &ball, TRUNK, TRUNK_STIFFNESS);
    linkage.gear(&[(1, 1.0), (CHEST, -1.0)], &[LEFT, FORWARD], TRUNK, TRUNK_STIFFNESS);
    // A clavicle moves the shoulder, and leaves the arm pointing as it was.
    for Limb { upper, .. } in ARMS {
        linkage.gear(&[(upper - 1, 1.0), (upper, -1.0)], &[UP, FORWARD], TRUNK, END_STIFFNESS);
    }
    linkage.turn(&[NECK, HEAD], &ball, TOP, END_STIFFNESS);
    linkage.gear(&[(NECK, 1.0), (HEAD, -1.0)], &[LEFT, FORWARD], TOP, TRUNK_STIFFNESS);
    for (index, Limb { kind, side, upper }) in LIMBS.into_iter().enumerate() {
        let stiffness = if kind == LimbKind::Leg { LIMB_STIFFNESS } else { LIMB_STIFFNESS / 2.0 };
        linkage.turn(&[upper], &ball, group(index), stiffness);
        linkage.turn(&[upper + 1], &[kind.hinge(side)], group(index), END_STIFFNESS);
        linkage.turn(&[upper + 2], &ball, group(index), END_STIFFNESS);
    }
    linkage
}
