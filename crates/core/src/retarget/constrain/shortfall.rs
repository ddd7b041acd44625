//! Says which constraints gave way.

use super::freedoms::limb_group;
use crate::anatomy::{BoneMap, Part};
use crate::error::{Warning, WarningKind, WarningUnit};
use crate::retarget::solve::{Constraint, Miss, Term};
use crate::target::TargetBody;

/// A miss that an animator would see, in metres on the stage.
const VISIBLE: f32 = 0.025;
/// Knees and the trunk are only meant to come near the floor, and are told of when they miss it by this much.
const FAR: f32 = 0.08;
/// A forearm may press into a body. It is told of when it is deeper than it is thick, and than this, in metres.
const BURIED: f32 = 0.1;
/// A forearm may also pass through a body, and is told of when it stays for this long, in seconds.
const STAYING: f32 = 0.5;

/// One warning for each part and kind of constraint that was missed, with its worst moment.
pub(super) fn warnings(
    body: &TargetBody,
    solved: Vec<(Constraint, Miss)>,
    rate: f32,
    time_of: impl Fn(usize) -> f32,
) -> Vec<Warning> {
    let bone_map = &body.rig.bone_map;
    let surface = &body.surface;
    let part_with = |patch: usize| surface.of_part.iter().find(|(_, other)| **other == patch).map(|(part, _)| *part);
    let forearm_with = |patch: usize| {
        surface.shaft_of_limb.iter().find(|(_, other)| **other == patch).map(|(limb, _)| Part::Middle(*limb))
    };
    let mut misses: Vec<(String, usize, f32, Part)> = Vec::new();
    for (constraint, Miss { frame, size: gap, lasting }) in solved {
        let end = (0..bone_map.limbs.len()).find(|&limb| limb_group(limb) == constraint.owner).map(Part::End);
        let (part, failure) = match &constraint.term {
            Term::Rest(rest) => (part_with(rest.patch), "cannot reach what it rests on"),
            Term::Floor(floor) => (part_with(floor.patch), "cannot stay above the floor"),
            Term::Outside(outside) => {
                let is_buried = gap + outside.overlap > BURIED.max(2.0 * surface.patches[outside.patch].margin);
                let forearm = forearm_with(outside.patch).filter(|_| is_buried && lasting as f32 >= STAYING * rate);
                let hand = part_with(outside.patch).filter(|&part| !bone_map.is_foot(part));
                (forearm.or(hand), "cannot stay out of the body")
            }
            Term::Graze(graze) => (part_with(graze.patches[0]), "cannot reach the other hand"),
            Term::Meet(_) => (end, "cannot reach its place on the body"),
            _ => continue,
        };
        let Some(part) = part else { continue };
        let is_loose = matches!(
            (&constraint.term, part),
            (Term::Meet(_), _) | (Term::Rest(_), Part::Middle(_) | Part::Seat | Part::Back | Part::Head)
        );

        if gap > if is_loose { FAR } else { VISIBLE } {
            let name = match (&constraint.term, part) {
                (Term::Outside(_), Part::Middle(arm)) => format!("{} forearm", bone_map.limbs[arm].side.name()),
                _ => bone_map.describe(part),
            };
            misses.push((format!("the {name} {failure}"), frame, gap, part));
        }
    }
    misses.sort_by(|a, b| a.0.cmp(&b.0).then(b.2.total_cmp(&a.2)));
    misses.dedup_by(|later, first| later.0 == first.0);
    let warning = |(what, frame, gap, part): (String, usize, f32, Part)| {
        let time = time_of(frame);
        let message = format!("{what}: it misses by {:.0} cm at {time:.2} s", gap * 100.0);
        Warning { constraint: Some(what), ..Warning::new(WarningKind::Unmet, message) }
            .with_bone(&body.rig.names[bone_of(bone_map, part)])
            .with_time(time)
            .with_size(gap, WarningUnit::ScaledMetres)
    };
    misses.into_iter().map(warning).collect()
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
