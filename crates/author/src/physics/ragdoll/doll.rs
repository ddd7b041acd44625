//! A target body as rigid parts, with their shapes and masses.

use retarget_core::math::hull::{directions, extremes, face_normals};
use retarget_core::math::{Vec3, centroid};

use super::joints::{self, LimitedJoint};
use super::{Fall, Hit};

/// Parts that can be told apart in collisions, beside the props and the ground. Further bones ride on their parents.
pub(super) const MOST_PARTS: usize = 30;
/// A part's shape is the hull of its outermost points in this many directions.
const DIRECTIONS: usize = 120;
/// A solver needs many steps to hang something heavy from something light. So a part has at least this share of the
/// body's mass and this share of each child's, and its mass lies at least this far from its centre, in metres.
const LEAST_SHARE: f32 = 0.01;
const LEAST_OF_CHILD: f32 = 0.3;
const LEAST_GYRATION: f32 = 0.07;
/// A part's inertia is at least this share of that of all that it carries, which also helps the solver converge.
const LEAST_OF_LOAD: f32 = 0.05;
/// A hit speeds no part up by more than this, in metres a second. The rest goes on to the part's parent.
const HARDEST_KICK: f32 = 6.0;

pub(super) struct Doll {
    /// The parts, parents first.
    pub parts: Vec<RigidPart>,
    /// The part that each bone of the rig is, or rides on.
    pub owners: Vec<usize>,
}

/// One rigid body, in the frame of its bone. The bones that ride on it are as they are when the fall begins.
pub(super) struct RigidPart {
    pub bone: usize,
    /// The part that it hangs from, and how.
    pub joint: Option<(usize, LimitedJoint)>,
    /// The corners of its hull; none if it has no skin with a volume.
    pub corners: Vec<Vec3>,
    /// The corners of the hull of a prop that it holds.
    pub held: Vec<Vec3>,
    /// Its share of the body's mass.
    pub mass: f32,
    pub centre: Vec3,
    /// Its moments of inertia about its centre, for a mass of one.
    pub gyration: Vec3,
    /// How far its skin reaches from its centre.
    pub radius: f32,
    /// The moment of inertia about its joint of itself and all that it carries.
    pub load: f32,
    pub is_trunk: bool,
}

impl Doll {
    pub fn new(fall: &Fall) -> Self {
        let rig = &fall.body.rig;
        let pose = fall.poses.frame(fall.from);
        let mut heads = Vec::new();
        let mut owners = Vec::<usize>::new();
        for (bone, joint) in joints::of_bones(fall).into_iter().enumerate() {
            let parent = rig.bones[bone].parent.map(|parent| owners[parent]);
            let joint = parent.zip(joint).filter(|_| heads.len() < MOST_PARTS);
            owners.push(parent.filter(|_| joint.is_none()).unwrap_or(heads.len()));
            if owners[bone] == heads.len() {
                heads.push((bone, joint));
            }
        }
        let part = |(index, (bone, joint)): (usize, (usize, Option<(usize, LimitedJoint)>))| {
            let local = |own: usize, point: Vec3| pose[bone].inverse().point(pose[own].point(point));
            let shells = fall.shells.iter().filter(|shell| owners[shell.bone] == index);
            let held = shells.clone().flat_map(|shell| shell.held.iter().map(|&corner| local(shell.bone, corner)));
            let held = hull(&held.collect::<Vec<_>>());
            let mut points: Vec<Vec3> =
                shells.flat_map(|shell| shell.corners.iter().map(|&corner| local(shell.bone, corner))).collect();
            let masses = fall.body.masses().0.iter().filter(|mass| owners[mass.bone] == index);
            let mass: f32 = masses.clone().map(|mass| mass.share).sum();
            let moment: Vec3 = masses.map(|mass| local(mass.bone, mass.centre) * mass.share).sum();
            let centre = if mass > 0.0 { moment / mass } else { centroid(points.iter().copied()) };
            points.push(Vec3::zeros());
            let corners = hull(&points);
            // As of an ellipsoid that fills the box of its hulls.
            let half =
                corners.iter().chain(&held).fold(Vec3::zeros(), |half, corner| half.sup(&(corner - centre).abs()));
            let gyration = half.map(|own| ((half.norm_squared() - own * own) / 5.0).max(LEAST_GYRATION.powi(2)));
            let is_trunk = rig.bone_map.trunk().any(|other| other == bone) && Some(bone) != rig.bone_map.head;
            RigidPart { bone, joint, corners, held, mass, centre, gyration, radius: half.max(), load: 0.0, is_trunk }
        };
        let mut doll = Self { parts: heads.into_iter().enumerate().map(part).collect(), owners };
        doll.balance(fall);
        doll
    }

    /// The part itself, then the one that it hangs from, and so on.
    fn lineage(&self, part: usize) -> Vec<usize> {
        std::iter::successors(Some(part), |&part| self.parts[part].joint.as_ref().map(|&(parent, _)| parent)).collect()
    }

    fn balance(&mut self, fall: &Fall) {
        for index in (0..self.parts.len()).rev() {
            let mass = self.parts[index].mass.max(LEAST_SHARE);
            self.parts[index].mass = mass;
            if let Some((parent, _)) = self.parts[index].joint {
                self.parts[parent].mass = self.parts[parent].mass.max(mass * LEAST_OF_CHILD);
            }
        }
        let total = self.parts.iter().map(|part| part.mass).sum::<f32>();
        let rest = &fall.body.rig.rest;
        for index in 0..self.parts.len() {
            self.parts[index].mass /= total;
            let RigidPart { bone, mass, centre, gyration, .. } = self.parts[index];
            for above in self.lineage(index) {
                let arm = rest[bone].point(centre) - rest[self.parts[above].bone].translation;
                self.parts[above].load += mass * (arm.norm_squared() + gyration.mean());
            }
        }
        for part in self.parts.iter_mut().filter(|part| part.joint.is_some()) {
            part.gyration = part.gyration.sup(&Vec3::repeat(LEAST_OF_LOAD * part.load / part.mass));
        }
    }

    /// What a hit adds to the velocity of each part. What the root cannot take is shared by all.
    pub fn kicks(&self, hit: Hit) -> Vec<Vec3> {
        let mut kicks = vec![Vec3::zeros(); self.parts.len()];
        let mut left = hit.kick;
        for part in self.lineage(self.owners[hit.bone]) {
            kicks[part] = (left / self.parts[part].mass).cap_magnitude(HARDEST_KICK);
            left -= kicks[part] * self.parts[part].mass;
        }
        kicks.iter().map(|kick| kick + left).collect()
    }
}

/// The corners of the hull of some points; none if they have no volume.
fn hull(points: &[Vec3]) -> Vec<Vec3> {
    let corners: Vec<Vec3> = extremes(points, directions(DIRECTIONS)).into_iter().map(|index| points[index]).collect();
    if corners.is_empty() || face_normals(&corners).is_empty() { Vec::new() } else { corners }
}
