//! Turns the contacts of a performance into constraints on a figure, and has them solved.
//!
//! When not everything can hold, the strengths in [`strength`] decide: the floor, then staying outside the body,
//! then touch, then likeness.

mod clearance;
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
use crate::error::Warning;
use crate::figure::{Figure, Patch};
use crate::performance::Performance;
use crate::poses::Poses;
use crate::solve::{Constraint, Scene, solve};

/// What the makers of constraints read.
struct Setting<'a> {
    figure: &'a Figure,
    contacts: &'a Contacts,
    /// The figure's, with this clip's fingers.
    patches: &'a [Patch],
    /// The motion so far.
    poses: &'a Poses,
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
    soles::level(figure, performance, contacts, poses);
    let fingers = hands::Fingers::of(&figure.rig, poses);
    let patches = fingers.fold_into(&figure.surface.patches);
    lift::onto_hands(figure, &patches, contacts, poses);
    let setting = Setting { figure, contacts, patches: &patches, poses };

    let mut constraints: Vec<Constraint> = Vec::new();
    supports::add(&setting, &mut constraints);
    touches::add(&setting, &mut constraints);
    clearance::add(&setting, &mut constraints);
    limits::add(&setting, ranges, &mut constraints);
    let passes = freedoms::passes(&setting);

    let scene = Scene { patches: &patches, solids: &figure.surface.solids };
    solve(&freedoms::linkage(&figure.rig), &scene, &constraints, &passes, poses);
    fingers.restore(poses);
    shortfall::warnings(&Setting { figure, contacts, patches: &patches, poses }, &scene, &constraints)
}
