//! Warnings about a recognised skeleton, so that no guess is silent.

use retarget_core::anatomy::{LimbKind, Part, Recognised, Role, RoleOverrides, Segment};
use retarget_core::error::{Warning, WarningKind};

/// A finding with less confidence than this gets a warning, since the next best answer is too close.
const SURE: f32 = 0.75;

/// Warns of doubtful findings, and of a missing knee, elbow or head. A joint that the map (`given`) declares absent
/// gets no warning, since the user knows of it.
pub(crate) fn about(Recognised { bone_map, findings }: &Recognised, given: &RoleOverrides) -> Vec<Warning> {
    if bone_map.is_creature() {
        return Vec::new();
    }
    // A head that is missing has a warning of its own, below.
    let is_settled = |subject| subject == "head" && (bone_map.head.is_none() || given.contains_key(&Role::Head));
    // Torn skin casts doubt on every other finding, so it is reported alone.
    let torn = findings.iter().find(|finding| finding.subject == "skin" && finding.confidence < SURE);
    let mut doubts: Vec<String> = torn
        .map_or(&findings[..], std::slice::from_ref)
        .iter()
        .filter(|finding| finding.confidence < SURE && !is_settled(finding.subject))
        .map(|finding| {
            let percent = finding.confidence * 100.0;
            format!("only {percent:.0}% sure of the {}: {}", finding.subject, finding.reason)
        })
        .collect();
    for kind in [LimbKind::Leg, LimbKind::Arm] {
        let stiff: Vec<String> = (bone_map.limbs.iter().enumerate())
            .filter(|(_, limb)| limb.kind == kind && limb.lower.is_none())
            .filter(|(_, limb)| !given.contains_key(&limb.role(Segment::Lower)))
            .map(|(index, _)| bone_map.describe(Part::Middle(index)))
            .collect();
        doubts.extend((!stiff.is_empty()).then(|| format!("found no {}", stiff.join(" and no "))));
    }
    if bone_map.head.is_none() && !given.contains_key(&Role::Head) {
        doubts.push("found no head".to_owned());
    }
    let warning = |doubt| Warning::new(WarningKind::Skeleton, format!("{doubt}; a map can confirm or correct this"));
    doubts.into_iter().map(warning).collect()
}
