//! Says which constraints gave way.

use std::ops::Range;

use crate::anatomy::{BoneMap, Part};
use crate::error::{Warning, WarningKind, WarningUnit};
use crate::retarget::solve::{Miss, REFERENCE_RATE, Solver, Term};
use crate::target::{Attachment, TargetBody};

/// A miss that an animator would see, in metres on the stage.
const VISIBLE: f32 = 0.025;
/// A planted foot or hand is seen to slide from this speed on, in m/s.
const SLIDING: f32 = 0.3;
/// Knees and the trunk are only meant to come near the floor, and are told of when they miss it by this much.
const FAR: f32 = 0.08;
/// A forearm is told of when it is this much deeper in a body than flesh gives way, in metres.
const BURIED: f32 = 0.06;
/// A forearm may also pass through a body, and is told of when it stays for this long, in seconds.
const STAYING: f32 = 0.5;

/// One warning for each part and kind that was missed among some of a solver's constraints, with its worst moment
/// among the `shown` frames.
pub(super) fn warnings(
    body: &TargetBody,
    solver: &mut Solver,
    indices: Range<usize>,
    shown: &Range<usize>,
    rate: f32,
) -> Vec<Warning> {
    let bone_map = &body.rig.bone_map;
    let surface = &body.surface;
    let part_with = |patch: usize| {
        let whole = surface.of_part.iter().find(|(_, other)| **other == patch).map(|(part, _)| *part);
        whole.or_else(|| surface.pieces.iter().find(|(_, pieces)| pieces.contains(&patch)).map(|(part, _)| *part))
    };
    solver.confirm(SLIDING / REFERENCE_RATE);
    let mut misses: Vec<(String, usize, f32, Part, bool)> = Vec::new();
    for index in indices {
        let Some(Miss { frame, size, lasting }) = solver.worst(index, shown) else { continue };
        let term = &solver.constraints()[index].term;
        let (part, failure) = match term {
            Term::Rest(rest) => (part_with(rest.patch), "cannot reach what it rests on"),
            Term::Stick(stick) => (part_with(stick.patch), "cannot stay in its place"),
            Term::Floor(floor) => (part_with(floor.patch), "cannot stay above the floor"),
            Term::Outside(outside) => (part_with(outside.patches[0]), "cannot stay out of the body"),
            Term::Graze(graze) => (part_with(graze.patches[0]), "cannot reach the other hand"),
            Term::Meet(meet) => (body.rig.limb_of(meet.bone).map(Part::End), "cannot reach its place on the body"),
            _ => continue,
        };
        let Some(part) = part else { continue };
        let mut name = bone_map.describe(part);
        let is_seen = match (term, part) {
            (Term::Stick(_), _) => matches!(part, Part::End(_)) && size * REFERENCE_RATE > SLIDING,
            (Term::Outside(_), Part::Middle(arm)) => {
                name = format!("{} forearm", bone_map.limbs[arm].side.name());
                size > BURIED && lasting as f32 >= STAYING * rate
            }
            (Term::Outside(_), _) => !bone_map.is_foot(part) && size > VISIBLE,
            (Term::Meet(_), _) | (Term::Rest(_), Part::Middle(_) | Part::Seat | Part::Back | Part::Head) => size > FAR,
            _ => size > VISIBLE,
        };
        if is_seen {
            misses.push((format!("the {name} {failure}"), frame, size, part, matches!(term, Term::Stick(_))));
        }
    }
    misses.sort_by(|a, b| a.0.cmp(&b.0).then(b.2.total_cmp(&a.2)));
    misses.dedup_by(|later, first| later.0 == first.0);
    let warning = |(what, frame, size, part, slides): (String, usize, f32, Part, bool)| {
        let time = (frame - shown.start) as f32 / rate;
        let (size, unit, how) = match slides {
            true => (
                size * REFERENCE_RATE,
                WarningUnit::ScaledMetresPerSecond,
                format!("slides at {:.0} cm/s", size * REFERENCE_RATE * 100.0),
            ),
            false => (size, WarningUnit::ScaledMetres, format!("misses by {:.0} cm", size * 100.0)),
        };
        let message = format!("{what}: it {how} at {time:.2} s");
        Warning { constraint: Some(what), ..Warning::new(WarningKind::Unmet, message) }
            .with_bone(&body.rig.names[bone_of(bone_map, part)])
            .with_time(time)
            .with_size(size, unit)
    };
    misses.into_iter().map(warning).collect()
}

/// The warning for an attachment that is seen in the floor, or else in the body.
pub(super) fn of_attachment(
    body: &TargetBody,
    attachment: &Attachment,
    is_floor: bool,
    Miss { frame, size, lasting }: Miss,
    shown: &Range<usize>,
    rate: f32,
) -> Option<Warning> {
    let bone = &body.rig.names[body.rig.main_bone(attachment.bone)];
    let thing = match attachment.arm {
        Some(arm) => format!("what the {} holds", body.rig.bone_map.describe(Part::End(arm))),
        None => format!("what hangs on the {bone}"),
    };
    let (failure, is_seen) = match is_floor {
        true => ("above the floor", size > VISIBLE),
        false => ("out of the body", size > BURIED && lasting as f32 >= STAYING * rate),
    };
    let (what, time) = (format!("{thing} cannot stay {failure}"), (frame - shown.start) as f32 / rate);
    let message = format!("{what}: it misses by {:.0} cm at {time:.2} s", size * 100.0);
    let warning = Warning { constraint: Some(what), ..Warning::new(WarningKind::Unmet, message) };
    is_seen.then(|| warning.with_bone(bone).with_time(time).with_size(size, WarningUnit::ScaledMetres))
}

/// The warning for a solve that did not converge.
pub(super) fn unsettled(time: f32) -> Warning {
    let message = format!(
        "the solve did not converge at {time:.2} s, where the contacts and the edits may ask for more than a body can do"
    );
    Warning::new(WarningKind::Unmet, message).with_time(time)
}

/// The bone that stands for a part.
fn bone_of(bone_map: &BoneMap, part: Part) -> usize {
    match part {
        Part::End(limb) => bone_map.limbs[limb].last(),
        Part::Middle(limb) => bone_map.limbs[limb].lower.unwrap_or(bone_map.limbs[limb].upper),
        Part::Seat => bone_map.hips,
        Part::Back => bone_map.chest(),
        Part::Head => bone_map.head.unwrap_or(bone_map.chest()),
    }
}
