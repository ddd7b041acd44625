//! The few lines that end a run.

use std::path::Path;

use mocap_retarget::{Inspection, Motion, Take, TakeFacts};

/// The lines about one clip: what was recognised in its take, and what became of it.
pub fn clip(take: &Take, _motion: &Motion) -> Vec<String> {
    vec![file(&take.inspection())]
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
