//! Writes what was recognised as a map, for a user to correct.

use std::collections::HashMap;
use std::path::Path;

use retarget_core::anatomy::Role;
use retarget_core::error::{Error, Result};
use retarget_core::points::Landmark;
use retarget_formats::files::{Files, Inputs};
use retarget_formats::seal;

use crate::disk::{DISK, write};
use crate::joint::{self, Joint};
use crate::{Chain, FileKind, Inspection};

/// Joints deeper than this are indented no further, so that a rope does not fill the file with spaces.
const DEEPEST_INDENT: usize = 24;

const HEADER: &str = "\
# Correct what is wrong here, and pass this file with --map.
#
# A role takes a joint's name in quotes, its index, or false if the skeleton has no such joint.
# A role without a line is searched for.
";

const CREATURE_HEADER: &str = "\
# Correct what is wrong here, and pass this file with --map.
#
# A chain is its first and its last joint, each by name or index. It drives the chain of the same name.
# The spine starts at the hips, the neck ends at the head, and a leg runs from its socket to its foot.
";

const FOOTER: &str = "
# How far the character's joints may turn, in degrees. A role without a side means both.
# [limits]
# lowerLeg = { bend = [0, 150] }
# leftUpperArm = { swing = 115, twist = [-110, 110] }
";

/// Writes a commented [`Map`](crate::Map) to a .toml file: `[source]` from a take, and `[target]` from a character.
///
/// Passed back unchanged, it changes nothing. Of a skeleton that was not recognised, it lists the joints and leaves
/// the roles to be filled in. A map that somebody has written or corrected is kept, with an error.
pub fn write_map(inspections: &[Inspection], path: impl AsRef<Path>) -> Result<()> {
    save_map(inspections, path.as_ref(), false)
}

/// Writes a map as [`write_map`] does, but replaces an existing file even if somebody has corrected it.
pub fn overwrite_map(inspections: &[Inspection], path: impl AsRef<Path>) -> Result<()> {
    save_map(inspections, path.as_ref(), true)
}

fn save_map(inspections: &[Inspection], path: &Path, force: bool) -> Result<()> {
    save("map", map_text(inspections).map_err(|error| error.in_file(path)), inspections, path, force)
}

/// Writes the `text` of a `kind` of TOML file that was made of some inspections.
pub(super) fn save(
    kind: &str,
    text: Result<String>,
    inspections: &[Inspection],
    path: &Path,
    force: bool,
) -> Result<()> {
    // A forgotten name would otherwise put the file in the place of the first take on the command line.
    if !path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("toml")) {
        let error = Error::invalid(format!("a {kind} is written only to a .toml file")).in_file(path);
        return Err(error.with_help(format!("choose a name such as {kind}.toml")));
    }
    let text = text?;
    let mut inputs = Inputs::default();
    inspections.iter().for_each(|inspection| inputs.extend(&inspection.inputs));
    write::check_is_no_input(path, &inputs)?;
    let is_same = path.is_file() && DISK.read(path)? == text.as_bytes();
    if !force && !is_same {
        write::check_replaceable(path)?;
    }
    write::write(path, &[seal::fill(format!("# {}\n{text}", seal::BLANK))], &inputs).map(drop)
}

/// Gives the text of the map that [`write_map`] would write.
pub fn map_text(inspections: &[Inspection]) -> Result<String> {
    let has_creature = inspections.iter().any(|inspection| !inspection.chains.is_empty());
    let mut text = if has_creature { CREATURE_HEADER } else { HEADER }.to_owned();
    for (kind, name) in [(FileKind::Take, "source"), (FileKind::Character, "target")] {
        match inspections.iter().filter(|inspection| inspection.kind == kind).collect::<Vec<_>>()[..] {
            [] => {}
            [inspection] => text += &table(name, inspection),
            _ => {
                return Err(Error::invalid("a map describes one take and one character at most")
                    .with_help("write a map for each, or name an FBX character that has motion with --character"));
            }
        }
    }
    text += if has_creature { "" } else { FOOTER };
    Ok(text)
}

fn table(name: &str, inspection: &Inspection) -> String {
    let file = inspection.file.file_name().unwrap_or_default();
    let mut lines = vec![String::new(), format!("[{name}]"), comment(&format!("From {}", file.display()))];
    if let Some(error) = &inspection.unrecognised {
        lines.push(comment(&format!("Not recognised: {}.", error.cause())));
        lines.push(comment("Fill in the three joints of each limb from the list below. The rest is searched for."));
    }
    lines.extend(inspection.findings.iter().map(|finding| {
        comment(&format!("{}, {:.0}% sure: {}", finding.subject, finding.confidence * 100.0, finding.reason))
    }));
    lines.extend(inspection.take.iter().map(|take| match take.tilt_deg {
        None => format!("up = \"{}\"", take.up),
        Some(tilt) => format!("# up = \"{}\"    # would keep the floor's tilt of {tilt:.0}°", take.up),
    }));
    if inspection.landmarks.is_some() {
        lines.extend([String::new(), format!("[{name}.points]")]);
        lines.extend(Landmark::all().map(|landmark| entry(&landmark.to_string(), inspection)));
    } else if inspection.chains.is_empty() {
        lines.extend(Role::all().into_iter().map(|role| entry(&role.to_string(), inspection)));
    } else {
        for (key, is_leg) in [("chains", false), ("legs", true)] {
            lines.extend([String::new(), format!("[{name}.{key}]")]);
            let chains = inspection.chains.iter().filter(|chain| chain.is_leg == is_leg);
            lines.extend(chains.map(|chain| chain_entry(chain, &inspection.joints)));
        }
    }
    lines.extend([String::new(), comment("Every joint, with its index:")]);
    lines.extend(tree(&inspection.joints));
    lines.join("\n") + "\n"
}

/// A joint's name in quotes; none if a map could not identify the joint by that name.
fn quoted_name(joint: &Joint, joints: &[Joint]) -> Option<String> {
    let leads_back = matches!(joint::named(joints, &joint.name)[..], [only] if joints[only] == *joint);
    (leads_back && !joint.name.contains(char::is_control)).then(|| toml::Value::from(joint.name.as_str()).to_string())
}

fn entry(role: &str, inspection: &Inspection) -> String {
    match inspection.joint(role).map(|joint| (joint, quoted_name(joint, &inspection.joints))) {
        Some((_, Some(name))) => format!("{role} = {name}"),
        Some((joint, None)) if joint.name.is_empty() => format!("{role} = {}", joint.index),
        Some((joint, None)) => format!("{role} = {} {}", joint.index, comment(&joint.name)),
        None if inspection.unrecognised.is_some() => format!("# {role} = \"\""),
        None => format!("{role} = false"),
    }
}

/// The map's line for a chain. An unbroken chain is written as its two ends.
fn chain_entry(chain: &Chain, joints: &[Joint]) -> String {
    let is_whole = chain.joints.windows(2).all(|pair| pair[1].parent == Some(pair[0].index));
    let mut written: Vec<String> =
        chain.joints.iter().map(|joint| quoted_name(joint, joints).unwrap_or(joint.index.to_string())).collect();
    if is_whole && written.len() > 2 {
        written.drain(1..written.len() - 1);
    }
    let is_bare = chain.name.chars().all(|letter| letter.is_ascii_alphanumeric()) && !chain.name.is_empty();
    let key = if is_bare { chain.name.clone() } else { serde_json::Value::from(chain.name.as_str()).to_string() };
    format!("{key} = [{}]", written.join(", "))
}

/// A comment for each joint, indented under its parent.
fn tree(joints: &[Joint]) -> Vec<String> {
    let mut children: HashMap<Option<usize>, Vec<&Joint>> = HashMap::new();
    joints.iter().for_each(|joint| children.entry(joint.parent).or_default().push(joint));
    let below = |parent, depth: usize| children.get(&parent).into_iter().flatten().rev().map(move |&at| (at, depth));
    let mut lines = Vec::new();
    let mut pending = below(None, 0).collect::<Vec<_>>();
    while let Some((joint, depth)) = pending.pop() {
        lines.push(comment(&format!("{}{joint}", "  ".repeat(depth.min(DEEPEST_INDENT)))));
        pending.extend(below(Some(joint.index), depth + 1));
    }
    lines
}

/// Makes text a TOML comment. Control characters are replaced: TOML forbids them, and a line break would end it.
fn comment(text: &str) -> String {
    format!("# {}", text.replace(char::is_control, "\u{fffd}"))
}
