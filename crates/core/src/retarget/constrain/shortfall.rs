//! Says which constraints gave way.

use super::freedoms::limb_group;
use crate::anatomy::Part;
use crate::error::{Warning, WarningKind};
use crate::retarget::solve::{Constraint, Goal, Miss};
use crate::target::Figure;

/// A miss that an animator would see, in metres on the stage.
const VISIBLE: f32 = 0.025;
/// Knees and the trunk are only meant to come near the floor, and are told of when they miss it by this much.
const FAR: f32 = 0.08;

/// One warning for each part and kind of constraint that was missed, with its worst moment.
pub(super) fn warnings(
    figure: &Figure,
    solved: Vec<(Constraint, Miss)>,
    time_of: impl Fn(usize) -> f32,
) -> Vec<Warning> {
    let (body, surface) = (&figure.rig.body, &figure.surface);
    let part_with = |patch: usize| surface.of_part.iter().find(|(_, other)| **other == patch).map(|(part, _)| *part);
    let mut misses: Vec<(String, usize, f32)> = Vec::new();
    for (constraint, Miss { frame, size: gap }) in solved {
        let end = (0..body.limbs.len()).find(|&limb| limb_group(limb) == constraint.owner).map(Part::End);
        let (part, failure) = match &constraint.goal {
            Goal::Rest(rest) => (part_with(rest.patch), "cannot reach what it rests on"),
            Goal::Floor(floor) => (part_with(floor.patch), "cannot stay above the floor"),
            Goal::Outside(outside) => {
                (part_with(outside.patch).filter(|&part| !body.is_foot(part)), "cannot stay out of the body")
            }
            Goal::Graze(graze) => (part_with(graze.patches[0]), "cannot reach the other hand"),
            Goal::Meet(_) => (end, "cannot reach its place on the body"),
            _ => continue,
        };
        let Some(part) = part else { continue };
        let is_loose = matches!(
            (&constraint.goal, part),
            (Goal::Meet(_), _) | (Goal::Rest(_), Part::Middle(_) | Part::Seat | Part::Back | Part::Head)
        );

        if gap > if is_loose { FAR } else { VISIBLE } {
            misses.push((format!("the {} {failure}", body.describe(part)), frame, gap));
        }
    }
    misses.sort_by(|a, b| a.0.cmp(&b.0).then(b.2.total_cmp(&a.2)));
    misses.dedup_by(|later, first| later.0 == first.0);
    let warning = |(what, frame, gap): (String, usize, f32)| {
        let time = time_of(frame);
        Warning::new(WarningKind::Unmet, format!("{what}: it misses by {:.0} cm at {time:.2} s", gap * 100.0))
    };
    misses.into_iter().map(warning).collect()
}
