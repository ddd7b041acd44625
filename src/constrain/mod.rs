//! Turns the contacts of a performance into constraints on a figure, and has them solved.
//!
//! When not everything can hold, the strengths in [`strength`] decide: the floor, then staying outside the body,
//! then touch, then likeness.

mod anchors;
mod clearance;
mod creature;
mod freedoms;
mod hands;
mod lift;
mod limits;
mod shortfall;
mod soles;
mod strength;
mod supports;
mod touches;

use std::collections::BTreeMap;

use crate::anatomy::Role;
use crate::anatomy::limits::Range;
use crate::contact::Contacts;
use crate::cycle::Cycle;
use crate::error::Warning;
use crate::figure::{Figure, Patch};
use crate::performance::Performance;
use crate::poses::Poses;
use crate::solve::{Constraint, Miss, Scene, solve};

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

/// Changes a transferred motion as little as it can, so that it keeps the performance's contacts.
/// Returns what could not be kept.
pub(crate) fn hold(
    figure: &Figure,
    performance: &Performance,
    contacts: &Contacts,
    ranges: &BTreeMap<Role, Range>,
    poses: &mut Poses,
) -> Vec<Warning> {
    let (holder, rate) = (Holder { figure, performance, ranges }, poses.rate);
    let last = poses.frames() - 1;
    let ends = Some([0, last]).filter(|_| performance.has_reference && last > 0).into_iter().flatten();
    if !performance.is_loop {
        let misses = holder.hold(contacts, &ends.collect::<Vec<_>>(), poses);
        return shortfall::warnings(figure, misses, |frame| frame as f32 / rate);
    }
    let cycle = Cycle::of(poses);
    let mut unrolled = cycle.unroll(poses);
    let seams: Vec<usize> = ends.map(|frame| cycle.margin + frame).collect();
    let misses = holder.hold(&contacts.unrolled(&cycle), &seams, &mut unrolled);
    *poses = unrolled.cut(&cycle.middle());
    cycle.close(poses);
    poses.iter_mut().for_each(|pose| figure.rig.connect(pose));
    shortfall::warnings(figure, misses, |frame| cycle.source(frame).0 as f32 / rate)
}

struct Holder<'a> {
    figure: &'a Figure,
    performance: &'a Performance,
    ranges: &'a BTreeMap<Role, Range>,
}

impl Holder<'_> {
    /// Solves a clip that does not repeat. The `anchored` frames come out as they would by themselves.
    fn hold(&self, contacts: &Contacts, anchored: &[usize], poses: &mut Poses) -> Vec<(Constraint, Miss)> {
        let (figure, mut constraints) = (self.figure, Vec::new());
        for &frame in anchored {
            let mut alone = poses.cut(&(frame..frame + 1));
            self.hold(&contacts.cut(&(frame..frame + 1)), &[], &mut alone);
            anchors::add(&figure.rig.body, frame, alone.frame(0), &mut constraints);
        }
        let fingers = hands::Fingers::of(&figure.rig, poses);
        soles::level(figure, self.performance, contacts, poses);
        let patches = fingers.fold_into(&figure.surface.patches);
        lift::onto_hands(figure, &patches, contacts, poses);

        let setting = Setting { figure, contacts, patches: &patches, poses, is_loop: self.performance.is_loop };
        supports::add(&setting, &mut constraints);
        touches::add(&setting, &mut constraints);
        clearance::add(&setting, &mut constraints);
        limits::add(&setting, self.ranges, &mut constraints);
        let passes = freedoms::passes(&setting);

        let scene = Scene { patches: &patches, solids: &figure.surface.solids };
        let misses = solve(&freedoms::linkage(&figure.rig), &scene, &constraints, &passes, poses);
        fingers.restore(poses);
        constraints.into_iter().zip(misses).collect()
    }
}
