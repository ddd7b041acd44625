//! Makes a bone map from the evidence, and from any roles that a file or a user gave.

use std::collections::BTreeMap;
use std::ops::Range;

use super::bone_map::{BoneMap, Finger, Limb};
use super::chains::{self, LimbChain};
use super::evidence::Evidence;
use super::role::{Digit, LimbKind, Role, Segment, Side};
use super::search::{self, Limbs};
use super::trunk::Sockets;
use super::{digits, names};
use crate::error::{Error, ErrorKind, Result};
use crate::math::{Vec3, angle_between, unit};

/// A limb that bears an animal leaves the trunk within these angles, in radians.
const STRUT_ANGLES: Range<f32> = 0.9..2.2;
/// The limbs that bear an animal lie within this angle of each other, in radians.
const STRUT_SPREAD: f32 = 1.3;
/// A limb that bears an animal is stretched to at least this share of its length.
const STRUT_STRETCH: f32 = 0.7;
/// The sine of the slope of an animal's trunk is below this.
const LEVEL_TRUNK: f32 = 0.5;
/// In a take, an animal's trunk is longer than this many leg lengths.
const LONG_TRUNK: f32 = 0.75;
/// In a take, an animal is on all fours for more than this share of the time.
const MOSTLY: f32 = 0.6;

/// Roles that override the search. `None` says that the skeleton has no such joint.
pub type RoleOverrides = BTreeMap<Role, Option<usize>>;

/// A bone map, with the reasons for it.
#[derive(Debug, Clone)]
pub struct Recognised {
    pub bone_map: BoneMap,
    pub findings: Vec<Finding>,
}

/// One decision about a skeleton.
#[derive(Debug, Clone, PartialEq, serde::Serialize)]
#[non_exhaustive]
pub struct Finding {
    /// What was decided: `legs`, `arms`, `sides`, `head`, `limbs` if they were given, or the `skin` that checks them.
    pub subject: &'static str,
    /// The evidence, in a sentence.
    pub reason: String,
    /// How sure the decision is: from 0.5, a toss-up, to 1, certain.
    pub confidence: f32,
}

impl Finding {
    /// `margin` is the lead over the next best answer, in votes.
    fn new(subject: &'static str, reason: impl Into<String>, margin: f32) -> Self {
        Self { subject, reason: reason.into(), confidence: 1.0 / (1.0 + (-3.0 * margin).exp()) }
    }
}

pub(crate) fn recognise(evidence: &Evidence, given: &RoleOverrides) -> Result<Recognised> {
    let is_given = |kind| {
        Side::BOTH.iter().all(|&side| matches!(given.get(&Role::Limb(kind, side, Segment::Upper)), Some(Some(_))))
    };
    let all_given = is_given(LimbKind::Leg) && is_given(LimbKind::Arm);
    let found = search::find_limbs(evidence);
    let mut limbs = Vec::new();
    for kind in [LimbKind::Leg, LimbKind::Arm] {
        let pair = found.as_ref().map(|found| if kind == LimbKind::Leg { found.legs } else { found.arms });
        for (index, side) in Side::BOTH.into_iter().enumerate() {
            // A user who swaps the sockets swaps the whole limbs.
            let socket = given.get(&Role::Limb(kind, side, Segment::Upper)).copied().flatten();
            let holds_socket = |chain: &LimbChain| {
                socket.is_some_and(|socket| evidence.is_under(chain.lower.unwrap_or(chain.upper), socket))
            };
            let chain = pair.and_then(|pair| {
                if socket.is_some() { pair.chains.into_iter().find(holds_socket) } else { Some(pair.chains[index]) }
            });
            limbs.push(limb(evidence, given, kind, side, chain)?);
        }
    }

    let sockets = Sockets::of(evidence, &limbs);
    let or_found = |role, search: &dyn Fn() -> Option<usize>| given.get(&role).copied().unwrap_or_else(search);
    let head = or_found(Role::Head, &|| sockets.head(evidence));
    let hips = or_found(Role::Hips, &|| sockets.hips(evidence, head))
        .ok_or_else(|| not_a_humanoid("no joint joins the legs and the spine"))?;
    let (spine, neck) = column(given, sockets.spine_and_neck(evidence, hips, head.or_else(|| sockets.head(evidence))));
    for limb in &mut limbs {
        if limb.kind == LimbKind::Arm {
            limb.clavicle = or_found(limb.role(Segment::Clavicle), &|| sockets.clavicle(evidence, limb.upper));
            limb.fingers = fingers(evidence, given, limb);
        } else {
            limb.toes = or_found(limb.role(Segment::Toes), &|| digits::toes(evidence, limb.end?))
                .filter(|_| limb.end.is_some());
        }
    }
    let bone_map = BoneMap { hips, spine, neck, head, limbs, chains: Vec::new() };
    check_distinct(evidence, &bone_map)?;
    check_separate(evidence, &bone_map)?;
    if !all_given {
        check_two_legged(evidence, &bone_map)?;
    }
    let findings = match found.filter(|_| !all_given) {
        Some(found) => findings(evidence, &bone_map, &found),
        None => vec![Finding::new("limbs", "the limbs are declared by the file or by a map", f32::INFINITY)],
    };
    Ok(Recognised { bone_map, findings })
}

fn not_a_humanoid(why: &str) -> Error {
    Error::new(ErrorKind::Unrecognised, format!("the skeleton is not a humanoid: {why}")).with_help(
        "run `retarget inspect FILE --write-map map.toml`, name its limbs or a creature's chains in that file, and pass it with --map",
    )
}

/// The three long joints of a limb, as found and then as corrected.
fn limb(
    evidence: &Evidence,
    given: &RoleOverrides,
    kind: LimbKind,
    side: Side,
    found: Option<LimbChain>,
) -> Result<Limb> {
    let pick = |segment, found: Option<usize>| given.get(&Role::Limb(kind, side, segment)).copied().unwrap_or(found);
    let upper = pick(Segment::Upper, found.map(|chain| chain.upper))
        .ok_or_else(|| not_a_humanoid("it has no two pairs of mirrored limbs"))?;
    let (lower, end) = (
        pick(Segment::Lower, found.and_then(|chain| chain.lower)),
        pick(Segment::End, found.and_then(|chain| chain.end)),
    );
    let mut limb =
        Limb { kind, side, clavicle: None, upper, lower, end, toes: None, fingers: Vec::new(), tip: Vec3::zeros() };
    if end.is_none() {
        let last = limb.last();
        let tip = found.filter(|chain| chain.last() == last).map(|chain| chain.tip);
        limb.tip =
            tip.or_else(|| chains::bare_wrist(evidence, last)).or_else(|| evidence.bone_end(last)).unwrap_or_default();
    }
    let [socket, middle, tip] = limb.points_in(&evidence.poses[0]);
    if (middle - socket).norm().min((tip - middle).norm()) <= 1e-3 * evidence.size {
        let cause = format!(
            "the limb that starts at {} (\"{}\") has a bone with no length",
            limb.role(Segment::Upper),
            evidence.name(upper)
        );
        return Err(Error::new(ErrorKind::Unrecognised, cause)
            .with_help("name its three joints in a map, and pass that with --map"));
    }
    Ok(limb)
}

/// The spine and the neck, moved to agree with any of their joints that were given.
fn column(given: &RoleOverrides, (mut spine, mut neck): (Vec<usize>, Vec<usize>)) -> (Vec<usize>, Vec<usize>) {
    let named: Vec<usize> = (0..3).filter_map(|level| given.get(&Role::Spine(level)).copied().flatten()).collect();
    let first_neck = given.get(&Role::Neck).copied();
    let found_length = spine.len();
    spine.append(&mut neck);
    let position = |joint: usize| spine.iter().position(|&other| other == joint);
    let past_named = named.iter().filter_map(|&joint| position(joint)).max().map_or(0, |last| last + 1);
    let split = first_neck.flatten().and_then(position).unwrap_or(found_length.max(past_named));
    neck = spine.split_off(split);
    if named.iter().any(|joint| !spine.contains(joint)) {
        spine.clone_from(&named);
    }
    if let Some(absent) =
        (0..3).find(|&level| given.get(&Role::Spine(level)) == Some(&None)).filter(|&level| spine.len() > level)
    {
        spine = if named.is_empty() { spine.split_off(spine.len() - absent) } else { named };
    }
    match first_neck {
        Some(Some(joint)) if !neck.contains(&joint) => (spine, vec![joint]),
        Some(None) => (spine, Vec::new()),
        _ => (spine, neck),
    }
}

fn fingers(evidence: &Evidence, given: &RoleOverrides, arm: &Limb) -> Vec<Finger> {
    let found = digits::fingers(evidence, arm);
    let is_taken = |joint: &usize| given.values().any(|given| *given == Some(*joint));
    let finger = |digit| {
        let roles = [0, 1, 2].map(|bone| given.get(&Role::Finger(arm.side, digit, bone)).copied());
        let bones: Vec<usize> = if roles.iter().any(Option::is_some) {
            roles.into_iter().flatten().flatten().collect()
        } else {
            found.iter().find(|finger| finger.digit == digit && !finger.bones.iter().any(is_taken))?.bones.clone()
        };
        (!bones.is_empty()).then_some(Finger { digit, bones })
    };
    Digit::ALL.into_iter().filter_map(finger).collect()
}

fn check_separate(evidence: &Evidence, bone_map: &BoneMap) -> Result<()> {
    for (limb, other) in bone_map
        .limbs
        .iter()
        .flat_map(|limb| bone_map.limbs.iter().map(move |other| (limb, other)))
        .filter(|(limb, other)| limb != other)
    {
        if let Some((segment, joint)) = limb.segments().find(|&(_, joint)| evidence.is_under(joint, other.upper)) {
            let cause = format!(
                "joint \"{}\" cannot be {}: it hangs from {}",
                evidence.name(joint),
                limb.role(segment),
                other.role(Segment::Upper)
            );
            return Err(Error::new(ErrorKind::Unrecognised, cause)
                .with_help("correct that role in a map, and pass it with --map"));
        }
    }
    Ok(())
}

fn check_distinct(evidence: &Evidence, bone_map: &BoneMap) -> Result<()> {
    let mut seen = vec![None; evidence.skeleton.len()];
    let limbs = bone_map.roles().into_iter().filter(|(role, _)| matches!(role, Role::Limb(..) | Role::Finger(..)));
    for (part, joint) in bone_map
        .trunk()
        .map(|joint| ("a part of the trunk".to_owned(), joint))
        .chain(limbs.map(|(role, joint)| (role.to_string(), joint)))
    {
        if let Some(earlier) = seen[joint].replace(part.clone()) {
            let cause = format!("joint \"{}\" would be both {earlier} and {part}", evidence.name(joint));
            return Err(Error::new(ErrorKind::Unrecognised, cause)
                .with_help("give each role its own joint in a map, and pass that with --map"));
        }
    }
    Ok(())
}

/// An animal has all four limbs under a level trunk all the time. So has someone who crawls, but on a shorter trunk.
fn check_two_legged(evidence: &Evidence, bone_map: &BoneMap) -> Result<()> {
    let stands_on_all = |pose: &[_]| {
        let trunk = bone_map.trunk_axis(pose);
        let down = |limb: &Limb| limb.tip_in(pose) - pose[limb.upper].translation;
        let is_strut = |limb: &Limb| {
            STRUT_ANGLES.contains(&angle_between(down(limb), trunk))
                && down(limb).norm() > STRUT_STRETCH * limb.length_in(pose)
        };
        bone_map
            .limbs
            .iter()
            .all(|limb| is_strut(limb) && angle_between(down(limb), down(&bone_map.limbs[0])) < STRUT_SPREAD)
    };
    let pose = &evidence.poses[0];
    let is_animal = if evidence.stands {
        unit(bone_map.trunk_axis(pose)).y.abs() < LEVEL_TRUNK && stands_on_all(pose)
    } else {
        bone_map.trunk_axis(pose).norm() > LONG_TRUNK * bone_map.leg_length(pose)
            && evidence.over_poses(|pose| f32::from(stands_on_all(pose))) > MOSTLY
    };
    if is_animal { Err(not_a_humanoid("it stands on four legs, with a level trunk")) } else { Ok(()) }
}

fn findings(evidence: &Evidence, bone_map: &BoneMap, found: &Limbs) -> Vec<Finding> {
    let mut findings = Vec::new();
    for (subject, kind, pair, margin) in
        [("legs", LimbKind::Leg, &found.legs, found.margins[0]), ("arms", LimbKind::Arm, &found.arms, found.margins[1])]
    {
        let chain = pair.chains[0];
        let shape = match chain.lower {
            Some(_) => {
                format!("two bones in the ratio {:.2} with a hinge between", chain.lengths[0] / chain.lengths[1])
            }
            None => "one bone, with no hinge".to_owned(),
        };
        let place = match (kind, evidence.stands) {
            (LimbKind::Leg, true) => "reaching the floor",
            (LimbKind::Leg, false) => "branching first",
            (LimbKind::Arm, _) => "branching below the head",
        };
        let names = match pair.named_as(evidence, kind) {
            votes if votes > 0.0 => "the names agree",
            votes if votes < 0.0 => "the names disagree",
            _ => "the names say nothing",
        };
        findings.push(Finding::new(subject, format!("mirrored chains {place}, each {shape}; {names}"), margin));
    }
    let votes = found.side_votes;
    let reason = match (votes.shape > 0.15, votes.names) {
        (true, names) if names < 0.0 => "the knees and feet show the front; the names have left and right swapped",
        (true, _) => "the knees and feet show the front",
        (false, names) if names > 0.0 => "the shape hardly shows the front, so the names decided",
        (false, _) => "neither the shape nor the names show the front well",
    };
    findings.push(Finding::new("sides", reason, votes.shape + 2.0 * votes.names));
    findings.push(match bone_map.head {
        Some(head) if names::is_head(evidence.name(head)) => {
            Finding::new("head", "it tops the middle chain; the name agrees", 2.0)
        }
        Some(_) if evidence.flesh.is_empty() => {
            Finding::new("head", "it is the last joint of the middle chain that turns", 0.8)
        }
        Some(_) => Finding::new("head", "it carries the skin at the top of the middle chain", 1.0),
        None => Finding::new("head", "nothing rises between the arms, so there is none", 0.3),
    });
    findings
}
