//! Keeps points of the chains out of the body.
//!
//! Each point remembers how far it was from each obstacle, and looks again only when the two have moved that far.

use fearless_simd::f32x16;
use fearless_simd::prelude::*;
use retarget_core::math::lanes::vectorised;
use retarget_core::math::rotation::distance;
use retarget_core::math::solid::Solid;
use retarget_core::math::{Rigid, Vec3, nearest_on_segment, unit};

use super::chain::Particle;

/// A point this near to an obstacle's bounding sphere is measured against its shape, in metres.
const NEAR: f32 = 0.05;
/// No obstacle pushes harder, in metres a second squared, so what is caught between two does not rattle.
const HARDEST_PUSH: f32 = 800.0;
/// This many obstacles are ruled out at once.
const GROUP: usize = 16;

/// A shape on a mount.
pub(crate) struct Obstacle<'a> {
    pub mount: usize,
    pub shape: ObstacleShape<'a>,
    /// The chains that it was made for. With none, it stops all, but lets each be as deep in it as it is at rest.
    pub only: Option<Vec<usize>>,
}

pub(crate) enum ObstacleShape<'a> {
    Solid(&'a Solid),
    Capsule { ends: [Vec3; 2], radius: f32 },
}

/// A ball between two particles.
pub(super) struct Probe {
    pub ends: [usize; 2],
    /// Its place, from 0 at the first particle to 1 at the second.
    pub share: f32,
    pub radius: f32,
    pub chain: usize,
}

pub(super) struct Collisions<'a> {
    placed: Vec<Placed<'a>>,
    /// For each obstacle, the most that any of its points has moved in the last step.
    moves: Vec<[f32; GROUP]>,
    /// Each probe with its place a step ago.
    probes: Vec<(Probe, Vec3)>,
    /// For each probe and each obstacle, the gap that it keeps, and how much more than that it is known to have.
    margins: Vec<f32>,
    clearances: Vec<[f32; GROUP]>,
}

/// An obstacle in one step. All places are taken from the body's root, so its travel does not count.
struct Placed<'a> {
    obstacle: &'a Obstacle<'a>,
    /// The centre and the radius of a sphere around it.
    bounds: (Vec3, f32),
    /// The place of the sphere's centre, and the mount's rotation.
    place: Rigid,
    axes: [Vec3; 3],
}

impl ObstacleShape<'_> {
    fn bounds(&self) -> (Vec3, f32) {
        match *self {
            Self::Solid(solid) => (solid.centre, solid.radius),
            Self::Capsule { ends: [a, b], radius } => ((a + b) / 2.0, (b - a).norm() / 2.0 + radius),
        }
    }

    #[inline(always)]
    fn distance<S: Simd>(&self, simd: S, point: Vec3) -> f32 {
        match *self {
            Self::Solid(solid) => solid.distance_with(simd, point),
            Self::Capsule { ends: [a, b], radius } => (point - nearest_on_segment(point, a, b).0).norm() - radius,
        }
    }

    /// The way out for a point at this distance.
    #[inline(always)]
    fn normal<S: Simd>(&self, simd: S, point: Vec3, distance: f32) -> Vec3 {
        match *self {
            Self::Solid(solid) => solid.normal(simd, point, distance),
            Self::Capsule { ends: [a, b], .. } => unit(point - nearest_on_segment(point, a, b).0),
        }
    }
}

impl Probe {
    #[inline]
    fn place(&self, particles: &[Particle]) -> Vec3 {
        let from = particles[self.ends[0]].place;
        from + (particles[self.ends[1]].place - from) * self.share
    }

    fn push(&self, particles: &mut [Particle], by: Vec3) {
        let shares = [1.0 - self.share, self.share];
        let yields = [0, 1].map(|end| shares[end] * particles[self.ends[end]].inverse_mass);
        let total = shares[0] * yields[0] + shares[1] * yields[1];
        (0..2).for_each(|end| particles[self.ends[end]].place += by * (yields[end] / total));
    }
}

impl<'a> Collisions<'a> {
    /// The particles are at `rest`.
    pub fn new(obstacles: &'a [Obstacle], probes: Vec<Probe>, particles: &[Particle], rest: &[Rigid]) -> Self {
        let margin = |probe: &Probe, obstacle: &Obstacle| match &obstacle.only {
            Some(chains) if chains.contains(&probe.chain) => probe.radius,
            Some(_) => f32::NEG_INFINITY,
            None => {
                let place = rest[obstacle.mount].inverse().point(probe.place(particles));
                probe.radius.min(vectorised!(simd => obstacle.shape.distance(simd, place)))
            }
        };
        let pairs = probes.iter().flat_map(|probe| obstacles.iter().map(move |obstacle| (probe, obstacle)));
        let margins: Vec<f32> = pairs.map(|(probe, obstacle)| margin(probe, obstacle)).collect();
        let groups = obstacles.len().div_ceil(GROUP);
        Self {
            placed: obstacles.iter().map(Placed::new).collect(),
            moves: vec![[0.0; GROUP]; groups],
            clearances: vec![[0.0; GROUP]; groups * probes.len()],
            probes: probes.into_iter().map(|probe| (probe, Vec3::zeros())).collect(),
            margins,
        }
    }

    /// Has every pair looked at again.
    pub fn forget(&mut self) {
        self.clearances.as_flattened_mut().fill(0.0);
    }

    pub fn resolve(&mut self, particles: &mut [Particle], mounts: &[Rigid], step: f32) {
        vectorised!(simd => self.resolve_with(simd, particles, mounts, step));
    }

    #[inline(always)]
    fn resolve_with<S: Simd>(&mut self, simd: S, particles: &mut [Particle], mounts: &[Rigid], step: f32) {
        let root = mounts[0].translation;
        let groups = self.moves.len();
        let hardest = HARDEST_PUSH * step * step;
        for (placed, moved) in self.placed.iter_mut().zip(self.moves.as_flattened_mut()) {
            *moved = placed.follow(mounts[placed.obstacle.mount], root);
        }
        for (number, (probe, was)) in self.probes.iter_mut().enumerate() {
            let mut place = probe.place(particles) - root;
            let moved = (place - std::mem::replace(was, place)).norm();
            let margins = &self.margins[number * self.placed.len()..];
            for (group, (clearances, moves)) in
                self.clearances[number * groups..].iter_mut().zip(&self.moves).enumerate()
            {
                let left = f32x16::load_array_ref(simd, clearances) - f32x16::load_array_ref(simd, moves) - moved;
                let mut due = left.simd_le(0.0).to_bitmask();
                left.store_array(clearances);
                while due != 0 {
                    let lane = due.trailing_zeros() as usize;
                    due &= due - 1;
                    let index = group * GROUP + lane;
                    let (clearance, way_out) = match self.placed.get(index) {
                        Some(placed) => placed.measure(simd, place, margins[index]),
                        None => (f32::INFINITY, None),
                    };
                    clearances[lane] = clearance;
                    if let Some(out) = way_out.map(|normal| normal * hardest.min(-clearance)) {
                        probe.push(particles, out);
                        place += out;
                    }
                }
            }
        }
    }
}

impl<'a> Placed<'a> {
    fn new(obstacle: &'a Obstacle) -> Self {
        Self { obstacle, bounds: obstacle.shape.bounds(), place: Rigid::identity(), axes: [Vec3::zeros(); 3] }
    }

    /// Moves the obstacle with its mount, and returns the most that any of its points has moved.
    fn follow(&mut self, mount: Rigid, root: Vec3) -> f32 {
        let (centre, radius) = self.bounds;
        let now = Rigid::new(mount.point(centre) - root, mount.rotation);
        let was = std::mem::replace(&mut self.place, now);
        let turn = mount.rotation.to_rotation_matrix().into_inner();
        self.axes = turn.data.0.map(Vec3::from);
        (now.translation - was.translation).norm() + distance(now.rotation, was.rotation) * radius
    }

    /// The least that a point is clear of its margin, and the way out if it is not.
    #[inline(always)]
    fn measure<S: Simd>(&self, simd: S, point: Vec3, margin: f32) -> (f32, Option<Vec3>) {
        let offset = point - self.place.translation;
        let (centre, radius) = self.bounds;
        let [x, y, z] = self.axes;
        let of_sphere = offset.norm() - radius - margin;
        if of_sphere >= NEAR {
            return (of_sphere, None);
        }
        let shape = &self.obstacle.shape;
        let local = Vec3::new(x.dot(&offset), y.dot(&offset), z.dot(&offset)) + centre;
        let gap = shape.distance(simd, local);
        if gap >= margin {
            return (gap - margin, None);
        }
        let normal = shape.normal(simd, local, gap);
        (gap - margin, Some(x * normal.x + y * normal.y + z * normal.z))
    }
}
