//! Finds the floor of a source motion, and when each part of the body rests on something.
//!
//! Lengths are metres on the standard body. Contacts are plain data, so an edit can move them with the motion.

mod across;
mod belt;
mod causal;
mod change;
mod floor;
mod probe;
mod repeat;
mod supports;
mod touch;

use std::ops::Range;

pub use causal::{Footing, Tracker};
pub use touch::{Place, Region, Touch};

use super::motion::SourceMotion;
use crate::anatomy::{LimbKind, Part};
use crate::data::cycle::Cycle;
use crate::error::{Warning, WarningKind, WarningUnit};
use crate::math::signal::{mean, median};
use crate::math::{Rigid, UP, Vec3, horizontal};

/// A floor that wanders by more than this is worth a warning, in metres.
const NOTABLE_DRIFT: f32 = 0.04;
/// A sole reaches no farther than this from its ankle, in metres.
const SLOPE_REACH: f32 = 0.4;

/// A stretch of time in which a part of the body rests on the floor or on something above it.
#[derive(Debug, Clone, PartialEq)]
pub struct Contact {
    pub part: Part,
    pub frames: Range<usize>,
    /// The height of what the part rests on.
    pub height: f32,
    /// Whether the part stays in place. A deliberate slide only keeps its height.
    pub stuck: bool,
    /// The slope of what the part rests on; none on level ground.
    pub slope: Option<Slope>,
}

/// A plane that is not level.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Slope {
    /// The horizontal position at which the plane has its contact's height.
    pub at: Vec3,
    /// A horizontal vector that points uphill, as long as the plane rises in a metre.
    pub gradient: Vec3,
}

impl Contact {
    /// The key by which supports are sorted: by part, and then by time.
    fn order(&self) -> (Part, usize) {
        (self.part, self.frames.start)
    }

    /// The plane that the part rests on: the points whose dot product with this upward vector is this number.
    pub fn plane(&self) -> (Vec3, f32) {
        self.slope.map_or((UP, self.height), |Slope { at, gradient }| (UP - gradient, self.height - gradient.dot(&at)))
    }

    /// The lowest ground that the part may touch.
    pub fn lowest(&self) -> f32 {
        self.slope.map_or(self.height, |slope| self.height - slope.gradient.norm() * SLOPE_REACH)
    }

    /// A [plane](Self::plane) that the ground is nowhere below, on the way to the part's next contact: the slope that
    /// both lie on, or else the lower stair.
    pub fn ground_towards(&self, next: &Self) -> (Vec3, f32) {
        let [(up, height), (next_up, next_height)] = [self, next].map(Self::plane);
        let is_one_slope = (up - next_up).push(height - next_height).norm() < 1e-3;
        if is_one_slope { (up, height.min(next_height)) } else { (UP, self.lowest().min(next.lowest())) }
    }

    /// This contact with its ground shifted, and turned about the vertical.
    pub fn moved(&self, by: Rigid) -> Self {
        let moved = |Slope { at, gradient }| Slope { at: horizontal(by.point(at)), gradient: by.rotation * gradient };
        Self { height: self.height + by.translation.y, slope: self.slope.map(moved), ..self.clone() }
    }
}

/// All that a source motion touches.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Contacts {
    pub supports: Vec<Contact>,
    /// The hands on the body and on each other.
    pub touches: Vec<Touch>,
    /// The velocity of the floor: zero, unless this is a cycle in place or a treadmill.
    pub belt: Vec3,
    /// The height that nothing sinks below: zero, unless an edit leads downhill or an animator went lower.
    pub floor: f32,
    /// Only finished animation has these. Its contacts have been checked against its performer's skin.
    pub overlaps: Option<Overlaps>,
}

/// How deep the limbs may go into the body, in metres on the stage: as deep as an animator put them.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Overlaps {
    pub arms: f32,
    pub legs: f32,
    /// How deep what the hands hold may go into the body.
    pub held: f32,
    /// How far below the floor may go what hangs on the body, and what the hands hold.
    pub sunk: [f32; 2],
}

impl Contacts {
    /// Whether they are those of finished animation, whose soles lie and swing as they are meant to.
    pub fn are_finished(&self) -> bool {
        self.overlaps.is_some()
    }

    /// Allows what another clip's contacts allow too, as the two become one clip.
    pub fn allow(&mut self, other: &Self) {
        let deeper = |(a, b): (Overlaps, Overlaps)| Overlaps {
            arms: a.arms.max(b.arms),
            legs: a.legs.max(b.legs),
            held: a.held.max(b.held),
            sunk: [0, 1].map(|kind| a.sunk[kind].max(b.sunk[kind])),
        };
        self.overlaps = self.overlaps.zip(other.overlaps).map(deeper);
        self.floor = self.floor.min(other.floor);
    }

    /// The hips' speed over the floor in a typical step, in m/s, and the mean number of frames for which a foot is planted.
    pub fn gait(&self, SourceMotion { rig, poses, .. }: &SourceMotion) -> (f32, f32) {
        let hips = |frame: usize| poses.frame(frame)[rig.bone_map.hips].translation;
        let steps = self.supports.iter().filter(|contact| contact.stuck && rig.bone_map.is_foot(contact.part));
        let speed = |frame: usize| horizontal((hips(frame) - hips(frame - 1)) * poses.rate - self.belt).norm();
        let pace = median(steps.clone().map(|step| mean(step.frames.clone().skip(1).map(speed))));
        (pace.unwrap_or(0.0), mean(steps.map(|step| step.frames.len() as f32)))
    }
}

/// Moves the source motion onto a floor at zero, and returns its contacts.
pub fn ground(source: &mut SourceMotion, warnings: &mut Vec<Warning>) -> Contacts {
    if !source.is_loop {
        return find(source, warnings);
    }
    let cycle = Cycle::of(&source.poses);
    source.poses = cycle.unroll(&source.poses);
    let contacts = find(source, warnings);
    source.poses = source.poses.cut(&cycle.middle());
    cycle.close(&mut source.poses);
    contacts.cut(&cycle.middle())
}

fn find(source: &mut SourceMotion, warnings: &mut Vec<Warning>) -> Contacts {
    let mut probes = probe::probes(source);
    let belt = belt::velocity(source, &probes);
    probe::mark_still(source, &mut probes, belt);

    let floor = floor::find(source, &probes);
    let lower = |source: &mut SourceMotion, share: f32| {
        for (pose, level) in source.poses.iter_mut().zip(&floor.levels) {
            pose.iter_mut().for_each(|bone| bone.translation.y -= level * share);
        }
    };
    lower(source, 1.0);
    for probe in &mut probes {
        probe.heights.iter_mut().zip(&floor.levels).for_each(|(height, level)| *height -= level);
    }
    let supports = supports::find(source, &probes, floor.is_terrain);
    if floor::is_in_the_air(source, &supports) {
        lower(source, -1.0);
        return Contacts { touches: touches(source), ..Contacts::default() };
    }
    let drift = floor.levels.iter().fold(f32::MIN, |most, &level| most.max(level))
        - floor.levels.iter().fold(f32::MAX, |least, &level| least.min(level));
    if drift > NOTABLE_DRIFT {
        warnings.push(
            Warning::new(WarningKind::Capture, format!("levelled a floor that drifts by {:.0} cm", drift * 100.0))
                .with_size(drift, WarningUnit::ScaledMetres),
        );
    }
    Contacts { supports, touches: touches(source), belt, ..Contacts::default() }
}

fn touches(source: &SourceMotion) -> Vec<Touch> {
    let mut touches = touch::find(source);
    let limbs = &source.rig.bone_map.limbs;
    let arms: Vec<usize> = (0..limbs.len()).filter(|&limb| limbs[limb].kind == LimbKind::Arm).collect();
    touches.extend(arms.first_chunk().into_iter().flat_map(|&arms| across::find(source, arms)));
    touches
}
