//! Keeps points of the chains out of the body.
//!
//! Each point remembers how far it was from each obstacle, and looks again only when the two have moved that far.

use super::chain::Particle;
use crate::figure::Solid;
use crate::math::lanes::vectorised;
use crate::math::rotation::distance;
use crate::math::{Rigid, Vec3, nearest_on_segment, unit};

/// A point this near to an obstacle's bounding sphere is measured against its shape, in metres.
const NEAR: f32 = 0.05;
/// No obstacle pushes harder, in metres a second squared, so what is caught between two does not rattle.
const HARDEST_PUSH: f32 = 800.0;

/// A shape on a mount.
pub(crate) struct Obstacle<'a> {
    pub mount: usize,
    pub shape: Shape<'a>,
    /// The chains that it was made for. With none, it stops all, but lets each be as deep in it as it is at rest.
    pub only: Option<Vec<usize>>,
}

pub(crate) enum Shape<'a> {
    Solid(&'a Solid),
    Capsule { ends: [Vec3; 2], radius: f32 },
}

/// A ball between two particles.
pub(super) struct Probe {
    pub ends: [usize; 2],
    /// From 0 at the first to 1 at the second.
    pub share: f32,
    pub radius: f32,
    pub chain: usize,
}

pub(super) struct Collisions<'a> {
    obstacles: &'a [Obstacle<'a>],
    /// The centre and the radius of a sphere around each obstacle.
    bounds: Vec<(Vec3, f32)>,
    /// Each obstacle's mount a step ago, and the most that any of its points has moved since. All places are taken
    /// from the body's root, so its travel does not count.
    mounts: Vec<Rigid>,
    moves: Vec<f32>,
    /// Each with its place a step ago.
    probes: Vec<(Probe, Vec3)>,
    /// For each probe and each obstacle, the gap that it keeps, and how much more than that it is known to have.
    margins: Vec<f32>,
    clearances: Vec<f32>,
}

impl Shape<'_> {
    fn bounds(&self) -> (Vec3, f32) {
        match *self {
            Self::Solid(solid) => (solid.centre, solid.radius),
            Self::Capsule { ends: [a, b], radius } => ((a + b) / 2.0, (b - a).norm() / 2.0 + radius),
        }
    }

    fn distance(&self, point: Vec3) -> f32 {
        match *self {
            Self::Solid(solid) => solid.distance(point),
            Self::Capsule { ends: [a, b], radius } => (point - nearest_on_segment(point, a, b).0).norm() - radius,
        }
    }

    /// The way out for a point at this distance.
    fn normal(&self, point: Vec3, distance: f32) -> Vec3 {
        match *self {
            Self::Solid(solid) => vectorised!(simd => solid.facing(simd, point, distance).0),
            Self::Capsule { ends: [a, b], .. } => unit(point - nearest_on_segment(point, a, b).0),
        }
    }
}

impl Probe {
    fn place(&self, particles: &[Particle]) -> Vec3 {
        particles[self.ends[0]].place.lerp(&particles[self.ends[1]].place, self.share)
    }

    fn push(&self, particles: &mut [Particle], by: Vec3) {
        let shares = [1.0 - self.share, self.share];
        let yields = [0, 1].map(|end| shares[end] * particles[self.ends[end]].lightness);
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
                probe.radius.min(obstacle.shape.distance(rest[obstacle.mount].inverse().point(probe.place(particles))))
            }
        };
        let pairs = probes.iter().flat_map(|probe| obstacles.iter().map(move |obstacle| (probe, obstacle)));
        let margins: Vec<f32> = pairs.map(|(probe, obstacle)| margin(probe, obstacle)).collect();
        Self {
            obstacles,
            bounds: obstacles.iter().map(|obstacle| obstacle.shape.bounds()).collect(),
            mounts: vec![Rigid::identity(); obstacles.len()],
            moves: vec![0.0; obstacles.len()],
            probes: probes.into_iter().map(|probe| (probe, Vec3::zeros())).collect(),
            clearances: vec![0.0; margins.len()],
            margins,
        }
    }

    /// Has every pair looked at again.
    pub fn forget(&mut self) {
        self.clearances.fill(0.0);
    }

    pub fn resolve(&mut self, particles: &mut [Particle], mounts: &[Rigid], step: f32) {
        let (root, count) = (mounts[0].translation, self.obstacles.len());
        for (index, obstacle) in self.obstacles.iter().enumerate() {
            let (mount, (centre, radius)) = (mounts[obstacle.mount], self.bounds[index]);
            let now = Rigid::new(mount.point(centre) - root, mount.rotation);
            let was = std::mem::replace(&mut self.mounts[index], now);
            self.moves[index] =
                (now.translation - was.translation).norm() + distance(now.rotation, was.rotation) * radius;
        }
        for (first, (probe, was)) in (0..).map(|probe| probe * count).zip(&mut self.probes) {
            let (mut place, clearances) = (probe.place(particles) - root, &mut self.clearances[first..][..count]);
            let (moved, mut is_due) = ((place - *was).norm(), false);
            for (clearance, other) in clearances.iter_mut().zip(&self.moves) {
                *clearance -= moved + other;
                is_due |= *clearance <= 0.0;
            }
            *was = place;
            for (index, clearance) in clearances.iter_mut().enumerate().filter(|(_, left)| is_due && **left <= 0.0) {
                let (mount, (centre, radius)) = (self.mounts[index], self.bounds[index]);
                let (shape, margin) = (&self.obstacles[index].shape, self.margins[first + index]);
                *clearance = (place - mount.translation).norm() - radius - margin;
                if *clearance < NEAR {
                    let local = mount.rotation.inverse() * (place - mount.translation) + centre;
                    *clearance = shape.distance(local) - margin;
                    if *clearance < 0.0 {
                        let depth = (-*clearance).min(HARDEST_PUSH * step * step);
                        let out = mount.rotation * shape.normal(local, *clearance + margin) * depth;
                        probe.push(particles, out);
                        place += out;
                    }
                }
            }
        }
    }
}
