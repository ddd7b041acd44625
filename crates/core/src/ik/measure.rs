//! Each goal's error, in the two forms that solvers need: with its derivative, and as handles to pull on.

use super::goal::Kind;
use super::locus::across;
use super::{Goal, Skeleton};
use crate::math::rotation::log;
use crate::math::{Mat3, Rigid, Vec3, reject, unit};

/// A target nearer than this share of the skeleton's length lies in no direction.
const NO_DISTANCE: f32 = 1e-5;

/// How a joint's motion in the world takes from an error: `moved` times its shift, plus `turned` times its turn.
pub(super) struct Pull {
    pub joint: usize,
    pub moved: Mat3,
    pub turned: Mat3,
}

impl Pull {
    #[inline]
    pub fn effect(&self, shift: Vec3, turn: Vec3) -> Vec3 {
        let row =
            |row: usize| (0..3).map(|at| self.moved[(row, at)] * shift[at] + self.turned[(row, at)] * turn[at]).sum();
        Vec3::new(row(0), row(1), row(2))
    }

    fn moving(joint: usize, moved: Mat3) -> Self {
        Self { joint, moved, turned: Mat3::zeros() }
    }
}

/// A point or a direction that a joint carries, as it is in the world and as a goal wants it.
#[derive(Debug, Clone, Copy)]
pub(super) struct Handle {
    pub joint: usize,
    pub have: Vec3,
    pub want: Vec3,
    pub is_point: bool,
    pub weight: f32,
}

impl Goal<'_> {
    /// What is left to do, as a way, a turn or the chord between two directions. `pull` is told its derivative.
    #[inline]
    pub(super) fn error(&self, skeleton: &Skeleton, world: &[Rigid], mut pull: impl FnMut(Pull)) -> Vec3 {
        let tiny = NO_DISTANCE * skeleton.length();
        match self.kind {
            Kind::On(joint, locus) => {
                let gap = locus.gap(world[joint].translation);
                pull(Pull::moving(joint, gap.closing));
                gap.way
            }
            Kind::Orientation(joint, wanted) => {
                let turn = log(wanted * world[joint].rotation.inverse());
                // The inverse of the exponential map's right Jacobian.
                let half = turn.norm() / 2.0;
                let cross = turn.cross_matrix();
                let curve = if half < 0.05 { 1.0 / 12.0 } else { (1.0 - half / half.tan()) / (4.0 * half * half) };
                let turned = Mat3::identity() + cross / 2.0 + cross * cross * curve;
                pull(Pull { joint, moved: Mat3::zeros(), turned });
                turn
            }
            Kind::Direction { joint, axis, direction } => {
                let have = world[joint].rotation * axis;
                pull(Pull { joint, moved: Mat3::zeros(), turned: -have.cross_matrix() });
                direction - have
            }
            Kind::Aim { joint, axis, target } => {
                let have = world[joint].rotation * axis;
                let sight = target - world[joint].translation;
                let Some(want) = sight.try_normalize(tiny) else { return Vec3::zeros() };
                pull(Pull { joint, moved: across(want) / sight.norm(), turned: -have.cross_matrix() });
                want - have
            }
            Kind::Pole(joints, target) => pole_error(joints, target, world, tiny, pull),
            Kind::Balance(locus) => {
                let gap = locus.gap(masses(skeleton, world).map(|(_, share, centre)| centre * share).sum());
                for (joint, share, centre) in masses(skeleton, world) {
                    let moved = gap.closing * share;
                    let lever = centre - world[joint].translation;
                    pull(Pull { joint, moved, turned: -moved * lever.cross_matrix() });
                }
                gap.way
            }
        }
    }

    /// Tells `hold` of the handles that would undo an error.
    pub(super) fn handles(&self, skeleton: &Skeleton, world: &[Rigid], error: Vec3, mut hold: impl FnMut(Handle)) {
        let is_point = matches!(self.kind, Kind::On(..) | Kind::Balance(_));
        let mut hold = |joint, have, want, weight| hold(Handle { joint, have, want, is_point, weight });
        match self.kind {
            Kind::On(joint, _) => hold(joint, world[joint].translation, world[joint].translation + error, 1.0),
            // Pulling on the middle joint itself would straighten the limb, and not swivel it.
            Kind::Pole(joints, _) => {
                let [root, middle, end] = joints.map(|joint| world[joint].translation);
                let bulge = reject(middle - root, unit(end - root));
                hold(joints[0], bulge, bulge + error, 1.0);
            }
            Kind::Orientation(joint, wanted) => {
                for axis in [Vec3::x(), Vec3::y(), Vec3::z()] {
                    hold(joint, world[joint].rotation * axis, wanted * axis, 0.5);
                }
            }
            Kind::Direction { joint, axis, .. } | Kind::Aim { joint, axis, .. } => {
                hold(joint, world[joint].rotation * axis, world[joint].rotation * axis + error, 1.0);
            }
            // Once balanced, the masses must not hold the other goals back.
            Kind::Balance(_) if error == Vec3::zeros() => {}
            Kind::Balance(_) => {
                masses(skeleton, world).for_each(|(joint, share, centre)| hold(joint, centre, centre + error, share));
            }
        }
    }
}

/// Each joint that has mass, with its share of the whole and its centre in the world.
fn masses<'a>(skeleton: &'a Skeleton, world: &'a [Rigid]) -> impl Iterator<Item = (usize, f32, Vec3)> + 'a {
    let heavy = skeleton.links.iter().enumerate().filter(|(_, link)| link.mass > 0.0);
    heavy.map(|(joint, link)| (joint, link.mass / skeleton.mass, world[joint].point(link.mass_centre)))
}

/// The way from the middle joint to where a swivel would bring it. As a distance, it fades as the limb straightens.
fn pole_error(joints: [usize; 3], target: Vec3, world: &[Rigid], tiny: f32, mut pull: impl FnMut(Pull)) -> Vec3 {
    let [root, middle, end] = joints.map(|joint| world[joint].translation);
    let Some(line) = (end - root).try_normalize(tiny) else { return Vec3::zeros() };
    let (bulge, aside) = (reject(middle - root, line), reject(target - root, line));
    let Some(side) = aside.try_normalize(tiny) else { return Vec3::zeros() };

    let by_bulge = Mat3::identity() - side * unit(bulge).transpose();
    let by_aside = across(side) * (-bulge.norm() / aside.norm());
    let tilt = |arm: Vec3| -(line * arm.transpose() + Mat3::identity() * arm.dot(&line));
    let by_end = (by_bulge * tilt(middle - root) + by_aside * tilt(target - root)) * across(line) / (end - root).norm();
    let by_root = -by_end - (by_bulge + by_aside) * across(line);
    for (joint, moved) in joints.into_iter().zip([by_root, by_bulge * across(line), by_end]) {
        pull(Pull::moving(joint, moved));
    }
    side * bulge.norm() - bulge
}
