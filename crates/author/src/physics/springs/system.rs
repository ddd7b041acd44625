//! All the particles of a scene, and one step of them.

use std::f32::consts::TAU;
use std::ops::Range;

use retarget_core::math::{Quat, Rigid, UP, Vec3, horizontal};

use super::chain::{ChainState, Particle, StepEnd};
use super::obstacles::{Collisions, Probe};
use super::{Dynamics, SpringScene};

/// Bones and seams are kept out of the body at points no farther apart than this, in metres, and at no more than
/// this many.
const PROBE_SPACING: f32 = 0.07;
const MOST_PROBES: f32 = 8.0;
/// A seam that is stretched springs back at this rate, in radians a second. It folds freely, down to this share.
const SEAM_RATE: f32 = 60.0;
const SEAM_FOLD: f32 = 0.7;
const FLOOR_FRICTION: f32 = 0.6;
/// Gusts are waves that the wind carries. Each has a frequency in hertz, and a share of the wind's speed along it and
/// across it.
const GUSTS: [(f32, f32, f32); 3] = [(0.31, 0.25, 0.05), (0.83, 0.15, 0.15), (1.9, 0.1, 0.15)];

/// A thread between the particles of two chains.
struct Stitch {
    ends: [usize; 2],
    length: f32,
}

pub(super) struct System<'a> {
    /// The length of a step, in seconds.
    pub step: f32,
    pub particles: Vec<Particle>,
    /// Each chain with the range of its particles.
    chains: Vec<(ChainState<'a>, Range<usize>)>,
    stitches: Vec<Stitch>,
    collisions: Collisions<'a>,
    /// How high each particle is at rest. None is kept higher above the ground than that.
    heights: Vec<f32>,
    wind: Vec3,
}

impl<'a> System<'a> {
    /// The scene's particles in the rest pose.
    pub fn new(scene: &'a SpringScene, step: f32) -> Self {
        let mut particles = Vec::new();
        let mut chains = Vec::new();
        let mut radii = Vec::new();
        for chain in &scene.chains {
            let first = particles.len();
            chains.push((ChainState::new(chain, &scene.rest, step, &mut particles), first..particles.len()));
            radii.extend([0.0].into_iter().chain(chain.bones.iter().map(|bone| bone.parameters.radius)));
        }
        let gap = |[a, b]: [usize; 2]| (particles[a].place - particles[b].place).norm();
        let mut probes = Vec::new();
        let mut stitches = Vec::new();
        let mut probe = |chain: usize, ends: [usize; 2], with_end: bool| {
            let parts = (gap(ends) / PROBE_SPACING).round().clamp(1.0, MOST_PROBES) as usize;
            let at = |part: usize| Probe { ends, share: part as f32 / parts as f32, radius: radii[ends[1]], chain };
            probes.extend((1..parts + usize::from(with_end)).map(at));
        };
        for (index, (_, own)) in
            chains.iter().enumerate().filter(|(_, (state, _))| state.chain.dynamics != Dynamics::Soft)
        {
            own.clone().skip(1).for_each(|end| probe(index, [end - 1, end], true));
        }
        for &[a, b] in &scene.seams {
            // Each particle of the chain with more of them is sewn to the one that is as far along the other.
            let (a, b) = if chains[a].1.len() < chains[b].1.len() { (b, a) } else { (a, b) };
            let (many, few) = (&chains[a].1, &chains[b].1);
            for level in 1..many.len() {
                let ends = [many.start + level, few.start + (level * (few.len() - 1)).div_ceil(many.len() - 1)];
                stitches.push(Stitch { ends, length: gap(ends) });
                probe(a, ends, false);
                // A knee would fit through the middle of a panel.
                probe(a, [ends[1] - 1, ends[0]], false);
            }
        }
        let collisions = Collisions::new(&scene.obstacles, probes, &particles, &scene.rest);
        let heights = particles.iter().map(|particle| particle.place.y.max(0.0));
        Self { step, heights: heights.collect(), particles, chains, stitches, collisions, wind: scene.wind }
    }

    /// Every bone, in its mount's frame.
    pub fn vectors(&self) -> impl Iterator<Item = Vec3> {
        self.chains.iter().flat_map(|(state, _)| &state.links).map(|link| link.vector)
    }

    /// Moves everything, without its feeling it.
    pub fn carry(&mut self, by: Rigid) {
        self.particles.iter_mut().for_each(|particle| particle.carry(by));
        self.chains.iter_mut().for_each(|(state, _)| state.centre = by * state.centre);
        if by.rotation != Quat::identity() {
            self.collisions.forget();
        }
    }

    /// Gives each particle its floor: the ground under it, and room for the skin of the bones on both sides.
    pub fn find_ground(&mut self, mounts: &[Rigid], ground: &mut dyn FnMut(Vec3) -> f32) {
        for (state, own) in &self.chains {
            let mut depths = state.depths(mounts[state.chain.mount]).peekable();
            for index in own.clone().skip(1) {
                let depth = depths.next().into_iter().chain(depths.peek().copied()).fold(0.0, f32::max);
                self.particles[index].floor = ground(self.particles[index].place) + depth.min(self.heights[index]);
            }
        }
    }

    /// Slows the particles at some rate, and returns the greatest speed.
    pub fn calm(&mut self, rate: f32) -> f32 {
        self.particles.iter_mut().for_each(|particle| particle.velocity /= 1.0 + rate * self.step);
        self.particles.iter().map(|particle| particle.velocity.norm_squared()).fold(0.0, f32::max).sqrt()
    }

    /// Gives a velocity to all chains that feel the body's.
    pub fn launch(&mut self, velocity: Vec3) {
        for (_, own) in self.chains.iter().filter(|(state, _)| state.chain.centre.is_none()) {
            self.particles[own.clone()].iter_mut().for_each(|particle| particle.velocity += velocity);
        }
    }

    pub fn advance(&mut self, moment: &StepEnd) {
        for (state, own) in &mut self.chains {
            let chain = state.chain;
            let particles = &mut self.particles[own.clone()];
            let wind = gusty(self.wind, particles[0].place - moment.mounts[0].translation, moment.time);
            state.fly(particles, moment, if chain.centre.is_some() { wind } else { wind + moment.belt }, self.step);
        }
        self.sew();
        self.collisions.resolve(&mut self.particles, moment.mounts, self.step);
        for (state, own) in &mut self.chains {
            let mount = moment.mounts[state.chain.mount];
            let particles = &mut self.particles[own.clone()];
            if state.chain.dynamics != Dynamics::Soft {
                particles[1..].iter_mut().for_each(|particle| meet_floor(particle, moment.belt * self.step));
                if state.chain.dynamics == Dynamics::Strand {
                    state.tighten(particles);
                }
                state.straighten(particles, mount, self.step);
            }
            state.land(particles, mount, self.step);
        }
    }

    fn sew(&mut self) {
        let firmness = 1.0 / (1.0 + (SEAM_RATE * self.step).powi(-2));
        for &Stitch { ends: [a, b], length } in &self.stitches {
            let (first, second) = (self.particles[a], self.particles[b]);
            let gap = (second.place - first.place).norm().max(f32::MIN_POSITIVE);
            let excess = gap - gap.clamp(length * SEAM_FOLD, length);
            let pull =
                (second.place - first.place) / gap * excess * firmness / (first.inverse_mass + second.inverse_mass);
            self.particles[a].place += pull * first.inverse_mass;
            self.particles[b].place -= pull * second.inverse_mass;
        }
    }
}

fn meet_floor(particle: &mut Particle, floor_move: Vec3) {
    let depth = particle.floor - particle.place.y;
    if depth > 0.0 {
        let slide = horizontal(particle.place - particle.before - floor_move);
        particle.place += UP * depth - slide.cap_magnitude(FLOOR_FRICTION * depth);
    }
}

/// The wind at a place beside the body. An even one would only lean on the hair.
fn gusty(wind: Vec3, place: Vec3, time: f32) -> Vec3 {
    if wind == Vec3::zeros() {
        return wind;
    }
    let time = time - place.dot(&wind) / wind.norm_squared().max(1.0);
    let across = wind.cross(&UP);
    let gust = |(frequency, along, aside): (f32, f32, f32)| {
        let (sin, cos) = (TAU * frequency * time).sin_cos();
        wind * (along * sin) + across * (aside * cos)
    };
    wind + GUSTS.into_iter().map(gust).sum::<Vec3>()
}
