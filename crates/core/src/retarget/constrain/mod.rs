//! Turns the contacts of a performance into constraints on a figure, and has them solved.
//!
//! When not everything can hold, the strengths in [`strength`] decide: the floor, then staying outside the body,
//! then touch, then likeness.

mod anchors;
mod clearance;
mod creature;
mod demands;
mod freedoms;
mod hands;
mod lift;
mod limits;
mod retouch;
mod shortfall;
mod soles;
mod strength;
mod supports;
mod swivel;
mod touches;

use std::collections::BTreeMap;

use self::demands::Asked;
pub use self::retouch::Retouch;
pub use self::soles::{SOLE_TILT, excess_tilt, laid_toes};
pub use self::swivel::{MOST_SWIVEL, PIVOT};
use super::solve::{Scene, solve};
use crate::anatomy::Role;
use crate::anatomy::limits::Range;
use crate::data::cycle::Cycle;
use crate::data::demand::Demand;
use crate::data::poses::Poses;
use crate::error::Warning;
use crate::math::patch::Patch;
use crate::source::contact::{Contact, Contacts};
use crate::source::motion::Performance;
use crate::target::Figure;

/// What the makers of constraints read.
struct Setting<'a> {
    figure: &'a Figure,
    contacts: &'a Contacts,
    /// The figure's, with this clip's fingers.
    patches: &'a [Patch],
    /// The motion so far.
    poses: &'a Poses,
    /// Whether that is a cycle, unrolled.
    is_loop: bool,
}

impl Setting<'_> {
    /// The stride of constraints that need not hold to the millimetre.
    fn loose_stride(&self) -> usize {
        /// In seconds. The displacement is too smooth to stray far in this time.
        const SPACING: f32 = 0.06;
        // Every round of a cycle must be held in the same frames.
        if self.is_loop { 1 } else { self.poses.frames_in(SPACING).max(1) }
    }
}

/// Changes a transferred motion as little as it can, so that it keeps the performance's contacts and meets the
/// demands. Returns what could not be kept.
pub fn hold(
    figure: &Figure,
    performance: &Performance,
    contacts: &Contacts,
    demands: &[Demand],
    ranges: &BTreeMap<Role, Range>,
    poses: &mut Poses,
) -> Vec<Warning> {
    let (holder, rate) = (Holder { figure, performance, ranges }, poses.rate);
    let last = poses.frames() - 1;
    let ends = Some([0, last]).filter(|_| performance.has_reference && last > 0).into_iter().flatten();
    if !performance.is_loop {
        return holder.hold(contacts, demands, &ends.collect::<Vec<_>>(), poses, &|frame| frame as f32 / rate);
    }
    let cycle = Cycle::of(poses);
    let mut unrolled = cycle.unroll(poses);
    let seams: Vec<usize> = ends.map(|frame| cycle.margin + frame).collect();
    let demands: Vec<Demand> = demands.iter().map(|demand| retouch::excerpt(demand, &cycle.sources())).collect();
    let time_of = |frame| cycle.source(frame).0 as f32 / rate;
    let warnings = holder.hold(&contacts.unrolled(&cycle), &demands, &seams, &mut unrolled, &time_of);
    *poses = unrolled.cut(&cycle.middle());
    cycle.close(poses);
    poses.iter_mut().for_each(|pose| figure.rig.connect(pose));
    warnings
}

/// Lays a sole or a palm flat for a contact that is added to a solved motion.
pub fn lay_flat(figure: &Figure, performance: &Performance, contact: &Contact, poses: &mut Poses) {
    // Taking out a stuck foot's creep would turn it in the rest of the clip too.
    let supports = vec![Contact { stuck: false, ..contact.clone() }];
    soles::level(figure, performance, &Contacts { supports, ..Contacts::default() }, poses);
}

struct Holder<'a> {
    figure: &'a Figure,
    performance: &'a Performance,
    ranges: &'a BTreeMap<Role, Range>,
}

impl Holder<'_> {
    /// Solves a clip that does not repeat. The `anchored` frames come out as they would by themselves.
    fn hold(
        &self,
        contacts: &Contacts,
        demands: &[Demand],
        anchored: &[usize],
        poses: &mut Poses,
        time_of: &dyn Fn(usize) -> f32,
    ) -> Vec<Warning> {
        let (figure, mut constraints) = (self.figure, Vec::new());
        for &frame in anchored {
            let mut alone = poses.cut(&(frame..frame + 1));
            self.hold(&contacts.cut(&(frame..frame + 1)), &[], &[], &mut alone, time_of);
            anchors::add(&figure.rig.body, frame, alone.frame(0), &mut constraints);
        }
        // Keys are kept as the poses have them now.
        let is_loop = self.performance.is_loop;
        let asked =
            Asked::new(&Setting { figure, contacts, patches: &figure.surface.patches, poses, is_loop }, demands);
        let fingers = hands::Fingers::of(&figure.rig, poses);
        soles::level(figure, self.performance, contacts, poses);
        let patches = fingers.fold_into(&figure.surface.patches);
        lift::onto_hands(figure, &patches, contacts, poses);

        let setting = Setting { figure, contacts, patches: &patches, poses, is_loop };
        supports::add(&setting, &mut constraints);
        touches::add(&setting, &mut constraints);
        clearance::add(&setting, &mut constraints);
        limits::add(&setting, self.ranges, &mut constraints);
        asked.add(&setting, &mut constraints);
        let passes = freedoms::passes(&setting, asked.of_trunk());

        let scene = Scene { patches: &patches, solids: &figure.surface.solids };
        let misses = solve(&freedoms::linkage(&figure.rig), &scene, &constraints, &passes, poses);
        fingers.restore(poses);
        let mut warnings = shortfall::warnings(figure, constraints.into_iter().zip(misses).collect(), time_of);
        warnings.extend(asked.unmet(poses, figure.stage.scale, time_of));
        warnings
    }
}
