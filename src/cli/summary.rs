//! The few lines that end a run.

use std::iter;
use std::path::Path;

use mocap_retarget::{ByPart, Coverage, Inspection, Measure, Measures, Report, TakeFacts};

use super::report::Clip;

/// Finds one measure among those of an animation.
type Pick = fn(&Measures) -> Option<&Measure>;

/// A label, a unit and a measure.
const MEASURES: [(&str, &str, Pick); 5] = [
    ("floating", "cm", |measures| worst_part(&measures.floating_cm)),
    ("sinking", "cm", |measures| measures.sinking_cm.as_ref()),
    ("penetration", "cm", |measures| measures.penetration_cm.as_ref()),
    ("added jerk", "deg", |measures| measures.added_jerk_deg.as_ref()),
    ("deviation", "deg", |measures| measures.deviation_deg.as_ref()),
];
/// More would not fit in 120 columns.
const FIGURES_A_LINE: usize = 2;
/// Anything less prints as zero, and has no place worth naming.
const NEGLIGIBLE: f32 = 0.05;

/// The lines about one clip: what was recognised in its take, and what became of it.
pub fn clip(clip: &Clip) -> Vec<String> {
    let mut lines = vec![file(&clip.inspection), row("contacts", &contacts(&clip.quality.contact))];
    lines.push(row("sliding", &sliding(&clip.quality)));
    let figures: Vec<String> = MEASURES.into_iter().filter_map(|measure| worst(&clip.quality, measure)).collect();
    let labels = ["worst"].into_iter().chain(iter::repeat(""));
    lines.extend(figures.chunks(FIGURES_A_LINE).zip(labels).map(|(figures, label)| row(label, &figures.join("; "))));
    lines
}

fn contacts(found: &Coverage) -> String {
    if found.parts.is_empty() {
        return "none found".to_owned();
    }
    let parts: Vec<String> = found.parts.iter().map(|total| format!("{} {}", total.part, total.count)).collect();
    let in_place = if found.in_place { "; a cycle in place" } else { "" };
    format!("{}; carried for {:.0}% of the clip{in_place}", parts.join(", "), found.carried_share * 100.0)
}

fn sliding(Report { before, after, .. }: &Report) -> String {
    let (Some(before), Some(after)) = (&before.sliding_cm_s.feet, &after.sliding_cm_s.feet) else {
        return "no foot is planted".to_owned();
    };
    format!("feet {:.1} -> {:.1} cm/s on average, at worst {:.1}{}", before.mean, after.mean, after.worst, place(after))
}

/// The worst value before and after; none if the measure does not apply.
fn worst(report: &Report, (label, unit, pick): (&str, &str, Pick)) -> Option<String> {
    let (before, after) = (pick(&report.before)?, pick(&report.after)?);
    Some(format!("{label} {:.1} -> {:.1} {unit}{}", before.worst, after.worst, place(after)))
}

fn place(measure: &Measure) -> String {
    if measure.worst < NEGLIGIBLE { String::new() } else { format!(" ({}, frame {})", measure.bone, measure.frame) }
}

fn worst_part(ByPart { feet, hands, other, .. }: &ByPart) -> Option<&Measure> {
    [feet, hands, other].into_iter().flatten().max_by(|a, b| a.worst.total_cmp(&b.worst))
}

/// What was recognised in a take or a character.
pub fn file(inspection: &Inspection) -> String {
    let mut facts = Vec::new();
    if let Some(take) = &inspection.take {
        facts.extend([timing(take), format!("{} up", take.up.to_uppercase())]);
    }
    facts.extend(inspection.character.iter().map(|character| format!("{:.2} m tall", character.height)));
    facts.push(format!("{} joints recognised", inspection.roles.len()));
    if !inspection.missing.is_empty() {
        facts.push(format!("missing {}", both_sides_as_one(&inspection.missing).join(", ")));
    }
    let label = if inspection.take.is_some() { "take" } else { "character" };
    row(label, &format!("{}: {}", inspection.file.display(), facts.join("; ")))
}

pub fn written(path: &Path) -> String {
    row("wrote", &path.display().to_string())
}

pub fn timing(take: &TakeFacts) -> String {
    format!("{:.2} s at {} fps", take.duration, (take.rate * 100.0).round() / 100.0)
}

pub fn row(label: &str, text: &str) -> String {
    format!("{label:<10} {text}")
}

/// `toes`, for `leftToes` and `rightToes`.
fn both_sides_as_one(roles: &[String]) -> Vec<String> {
    let has = |side: &str, part: &str| roles.contains(&format!("{side}{part}"));
    let name = |role: &String| match (role.strip_prefix("left"), role.strip_prefix("right")) {
        (Some(part), _) if has("right", part) => Some(part[..1].to_lowercase() + &part[1..]),
        (_, Some(part)) if has("left", part) => None,
        _ => Some(role.clone()),
    };
    roles.iter().filter_map(name).collect()
}
