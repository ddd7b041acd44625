//! The particles of one chain: their flight, their springs and their lengths.
//!
//! Each solve is one sweep from the tip to the root and one back, which is exact for a row of particles.

use retarget_core::math::rotation::{about, arc, perpendicular};
use retarget_core::math::{Quat, Rigid, UP, Vec3, horizontal, unit};

use super::{Chain, ChainBone, Dynamics};

/// Soft flesh without a lever still has this mass, which is counted in metres of bone.
const LEAST_MASS: f32 = 0.001;
/// No strand turns faster than this on its mount, in radians a second. A moment inside a limb shows less than a flick.
const FASTEST_TURN: f32 = 14.0;

/// The body and the clock at the end of a step.
pub(super) struct StepEnd<'a> {
    pub mounts: &'a [Rigid],
    /// The step ends this share of the way from this frame to the next.
    pub frame: usize,
    pub share: f32,
    pub time: f32,
    pub belt: Vec3,
}

#[derive(Debug, Clone, Copy)]
pub(super) struct Particle {
    pub place: Vec3,
    /// Where it was a step ago.
    pub before: Vec3,
    pub velocity: Vec3,
    /// The inverse of its mass; zero for the root of a chain.
    pub inverse_mass: f32,
    /// The least height that it may have.
    pub floor: f32,
}

/// A chain in motion. It has a particle at its root, and one after each bone.
pub(super) struct ChainState<'a> {
    pub chain: &'a Chain,
    pub links: Vec<Link>,
    /// Where its centre was a step ago.
    pub centre: Rigid,
}

/// A bone in motion.
pub(super) struct Link {
    /// The vector from the bone's start to its end, in the mount's frame.
    pub vector: Vec3,
    /// The bone's vector as it is animated, without the springs.
    guide: Vec3,
    length: f32,
    /// How far beyond the guide the spring aims, to carry the weight at rest.
    lift: Vec3,
    /// The share of the spring, and not the damper, in what the bone aims for.
    springiness: f32,
    /// How far its end goes towards that aim in a step, and how far its start goes with it.
    follows: f32,
    drags: f32,
    /// The share of its speed through the air that it keeps in a step.
    glide: f32,
    /// The straight gap between two directions that are its limit apart.
    chord: f32,
    /// What one sweep leaves for the next.
    aim: Vec3,
    pivot: f32,
    excess: f32,
}

impl<'a> ChainState<'a> {
    /// A chain at rest on its mount. Its particles are added to the list.
    pub fn new(chain: &'a Chain, rest: &[Rigid], step: f32, particles: &mut Vec<Particle>) -> Self {
        let mount = rest[chain.mount];
        let mass = |bone: &ChainBone| bone.rest.norm().max(LEAST_MASS);
        let at = |place, inverse_mass| Particle {
            place,
            before: place,
            velocity: Vec3::zeros(),
            inverse_mass,
            floor: f32::MIN,
        };
        let mut place = mount.translation;
        particles.push(at(place, 0.0));
        for bone in &chain.bones {
            place += mount.rotation * bone.rest;
            particles.push(at(place, 1.0 / mass(bone)));
        }

        // `load` is all the mass beyond a joint, and `felt` as much of it as moves with the joint within one step.
        let mut load = 0.0;
        let mut felt = 0.0;
        let mut links = Vec::new();
        for (index, bone @ ChainBone { parameters, .. }) in chain.bones.iter().enumerate().rev() {
            (load, felt) = (load + mass(bone), felt + mass(bone));
            let spring = parameters.stiffness * load * step * step;
            let damper = parameters.damping * load * step;
            let follows = (spring + damper) / (spring + damper + felt);
            felt *= follows;
            links.push(Link {
                vector: bone.rest,
                guide: bone.rest,
                length: bone.rest.norm(),
                lift: mount.rotation.inverse() * parameters.lift / parameters.stiffness.max(f32::MIN_POSITIVE),
                springiness: spring / (spring + damper).max(f32::MIN_POSITIVE),
                follows,
                drags: index.checked_sub(1).map_or(0.0, |before| felt / (felt + mass(&chain.bones[before]))),
                glide: 1.0 / (1.0 + parameters.drag * step),
                chord: 2.0 * (parameters.limit / 2.0).sin(),
                aim: Vec3::zeros(),
                pivot: 0.0,
                excess: 0.0,
            });
        }
        links.reverse();
        Self { chain, links, centre: chain.centre.map_or(Rigid::identity(), |centre| rest[centre]) }
    }

    /// Moves the particles by their speed, gravity, the `air` and the springs.
    pub fn fly(&mut self, particles: &mut [Particle], moment: &StepEnd, air: Vec3, step: f32) {
        if let Some(centre) = self.chain.centre.map(|centre| moment.mounts[centre]) {
            let moved = centre * std::mem::replace(&mut self.centre, centre).inverse();
            particles.iter_mut().for_each(|particle| particle.carry(moved));
        }
        let mount = moment.mounts[self.chain.mount];
        particles[0].before = std::mem::replace(&mut particles[0].place, mount.translation);
        for (link, bone) in self.links.iter_mut().zip(&self.chain.bones) {
            let guide = |frame: usize| bone.guides[frame.min(bone.guides.len() - 1)];
            link.guide = guide(moment.frame).lerp(&guide(moment.frame + 1), moment.share);
        }
        match self.chain.dynamics {
            Dynamics::Strand | Dynamics::Soft => self.fly_together(particles, mount, air, step),
            Dynamics::Vrm => self.fly_in_turn(particles, mount, air, step),
        }
    }

    /// The rule of the VRM specification: from the root outwards, each end moves and is put back at its bone's length.
    fn fly_in_turn(&self, particles: &mut [Particle], mount: Rigid, air: Vec3, step: f32) {
        // How the bone before is turned now, swing and all.
        let mut turn = mount.rotation;
        for (index, (link, ChainBone { parameters, .. })) in self.links.iter().zip(&self.chain.bones).enumerate() {
            let start = particles[index].place;
            let end = &mut particles[index + 1];
            let straight = turn * link.guide;
            let kept = air + (end.velocity - air) * (1.0 - parameters.drag * step).max(0.0);
            let acceleration = straight * parameters.stiffness + parameters.gravity;
            let damper = mount.rotation * link.vector * parameters.damping;
            let vector = end.place - start + (kept + acceleration * step + damper) * step;
            let vector = vector.try_normalize(1e-9).map_or(straight, |direction| direction * link.length);
            end.before = std::mem::replace(&mut end.place, start + vector);
            turn = arc(straight, vector) * turn;
        }
    }

    /// The springs are solved along the whole chain at once.
    fn fly_together(&mut self, particles: &mut [Particle], mount: Rigid, air: Vec3, step: f32) {
        for ((link, bone), particle) in self.links.iter_mut().zip(&self.chain.bones).zip(&mut particles[1..]) {
            particle.velocity = air + (particle.velocity + bone.parameters.gravity * step - air) * link.glide;
            particle.before = particle.place;
            particle.place += particle.velocity * step;
            link.aim = mount.rotation * link.vector.lerp(&(link.guide + link.lift), link.springiness);
        }
        for (index, link) in self.links.iter().enumerate().rev() {
            let miss = particles[index + 1].place - link.aim - particles[index].place;
            particles[index].place += miss * link.drags;
        }
        for (index, link) in self.links.iter().enumerate() {
            let miss = particles[index].place + link.aim - particles[index + 1].place;
            particles[index + 1].place += miss * link.follows;
        }
    }

    /// Restores the lengths by the least move: the tensions solve a tridiagonal system.
    pub fn tighten(&mut self, particles: &mut [Particle]) {
        let mut next = Vec3::zeros();
        let mut pivot = 1.0;
        let mut excess = 0.0;
        for (index, link) in self.links.iter_mut().enumerate().rev() {
            let (start, end) = (particles[index], particles[index + 1]);
            let length = (end.place - start.place).norm();
            link.aim = (end.place - start.place) / length.max(f32::MIN_POSITIVE);
            let coupling = end.inverse_mass * link.aim.dot(&next);
            link.pivot = start.inverse_mass + end.inverse_mass - coupling * coupling / pivot;
            link.excess = length - link.length + coupling * excess / pivot;
            next = link.aim;
            pivot = link.pivot;
            excess = link.excess;
        }
        let mut pull = Vec3::zeros();
        for (index, link) in self.links.iter().enumerate() {
            let (start, end) = (particles[index].inverse_mass, particles[index + 1].inverse_mass);
            pull = link.aim * (link.excess + start * pull.dot(&link.aim)) / link.pivot;
            particles[index].place += pull * start;
            particles[index + 1].place -= pull * end;
        }
    }

    /// Gives each bone its exact length, within its limit and above the floor, from the root outwards.
    pub fn straighten(&self, particles: &mut [Particle], mount: Rigid, step: f32) {
        let mut above = (UP, UP);
        for (index, (link, bone)) in self.links.iter().zip(&self.chain.bones).enumerate() {
            let start = particles[index].place;
            let guide = mount.rotation * link.guide / link.length;
            let mut direction = (particles[index + 1].place - start).try_normalize(1e-9).unwrap_or(guide);
            // Two small swings cannot add up to the limit, which saves working out the bend.
            if (direction - guide).norm() + (above.1 - above.0).norm() > link.chord {
                let straight = unit(arc(above.0, above.1) * guide);
                if (direction - straight).norm() > link.chord {
                    let axis =
                        straight.cross(&direction).try_normalize(1e-6).unwrap_or_else(|| perpendicular(straight));
                    direction = about(axis, bone.parameters.limit) * straight;
                }
            }
            let was = mount.rotation * link.vector / link.length;
            if self.chain.dynamics == Dynamics::Strand && (direction - was).norm() > FASTEST_TURN * step {
                direction = unit(was + (direction - was).cap_magnitude(FASTEST_TURN * step));
            }
            let least = ((particles[index + 1].floor - start.y) / link.length).min(0.0);
            if direction.y < least {
                direction = unit(horizontal(direction)) * (1.0 - least * least).max(0.0).sqrt() + UP * least;
            }
            particles[index + 1].place = start + direction * link.length;
            above = (guide, direction);
        }
    }

    /// How far each bone's skin reaches below it.
    pub fn depths(&self, mount: Rigid) -> impl Iterator<Item = f32> {
        let down = mount.rotation.inverse() * -UP;
        let mut swung = Quat::identity();
        self.links.iter().zip(&self.chain.bones).map(move |(link, bone)| {
            swung = arc(swung * bone.rest, link.vector) * swung;
            let down = swung.inverse() * down;
            bone.girth.iter().map(|offset| offset.dot(&down)).fold(bone.parameters.radius, f32::max)
        })
    }

    /// Ends a step.
    pub fn land(&mut self, particles: &mut [Particle], mount: Rigid, step: f32) {
        particles.iter_mut().for_each(|particle| particle.velocity = (particle.place - particle.before) / step);
        for (link, ends) in self.links.iter_mut().zip(particles.windows(2)) {
            link.vector = mount.rotation.inverse() * (ends[1].place - ends[0].place);
        }
    }
}

impl Particle {
    pub fn carry(&mut self, by: Rigid) {
        self.place = by.point(self.place);
        self.velocity = by.rotation * self.velocity;
    }
}
