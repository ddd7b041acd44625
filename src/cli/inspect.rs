//! The `inspect` command.

use mocap_retarget::{
    Activity, Actor, Chain, CharacterFacts, FileKind, Inspection, Joint, Map, ReadOptions, Result, TakeFacts,
    inspect_with, overwrite_map, write_map, write_recipe,
};

use super::args::InspectArgs;
use super::summary::{self, row};
use super::terminal::Terminal;

/// The most characters that a column is padded to, so that one long name does not push all the others aside.
const WIDEST_COLUMN: usize = 48;

pub fn run(args: &InspectArgs, terminal: &mut Terminal) -> Result<()> {
    let map = Map::open_all(&args.maps)?;
    let mut options = ReadOptions::default();
    options.animation.clone_from(&args.animation);
    options.actor.clone_from(&args.actor);
    options.source_fps = args.source_fps;
    options.allow_outside_files = args.allow_outside_files;
    let mut inspections = Vec::new();
    let count = args.files.len() + args.characters.len();
    for (index, file) in args.files.iter().chain(&args.characters).enumerate() {
        options.is_character = index >= args.files.len();
        match inspect_with(file, &map, &options) {
            Ok(inspection) => {
                if !args.json {
                    terminal.print(describe(&inspection));
                }
                terminal.warn(file, &inspection.warnings);
                inspection.unrecognised.iter().for_each(|error| terminal.error(error));
                inspections.push(inspection);
            }
            Err(error) => terminal.error(&error),
        }
    }
    if args.json {
        match serde_json::to_string_pretty(&inspections) {
            Ok(json) => terminal.print(json.lines()),
            Err(error) => terminal.fail(&error.to_string(), None),
        }
    }
    // Half of a map must not take the place of a whole one.
    if let Some(path) = args.write_map.as_ref().filter(|_| inspections.len() == count) {
        if args.force { overwrite_map(&inspections, path) } else { write_map(&inspections, path) }?;
        if !args.json {
            terminal.print([summary::written(path)]);
        }
    }
    if let Some(path) = args.write_recipe.as_ref().filter(|_| inspections.len() == count) {
        write_recipe(&inspections, path, args.force)?;
        if !args.json {
            terminal.print([summary::written(path)]);
        }
    }
    Ok(())
}

fn describe(inspection: &Inspection) -> Vec<String> {
    let kind = if inspection.kind == FileKind::Take { "take" } else { "character" };
    let mut facts: Vec<String> = actors(inspection).into_iter().collect();
    facts.extend(inspection.take.iter().flat_map(take));
    facts.extend(inspection.character.iter().flat_map(character));
    let outcome = if inspection.unrecognised.is_some() {
        "not recognised as a humanoid".to_owned()
    } else if let Some(landmarks) = &inspection.landmarks {
        format!("only points, of which {} are landmarks", landmarks.len())
    } else if !inspection.chains.is_empty() {
        format!("a creature with {} legs", inspection.chains.iter().filter(|chain| chain.is_leg).count())
    } else {
        format!("{} with a role", inspection.roles.len())
    };
    facts.push(row("joints", &format!("{}, {outcome}", inspection.joints.len())));
    facts.extend(list("missing", &inspection.missing));
    let findings = inspection
        .findings
        .iter()
        .map(|finding| row(finding.subject, &format!("{:.0}% sure: {}", finding.confidence * 100.0, finding.reason)));
    let activities = inspection.activities.iter().map(|activity @ Activity { action, from, to, .. }| {
        row(action.name(), format!("{from:6.2} to {to:6.2} s  {}", activity.details()).trim_end())
    });

    let mut lines = vec![format!("{}: a {kind}", inspection.file.display())];
    for block in [facts, findings.collect(), roles(inspection), chains(inspection), activities.collect()]
        .into_iter()
        .filter(|block| !block.is_empty())
    {
        lines.extend(block.iter().map(|line| format!("  {line}")).chain([String::new()]));
    }
    lines
}

fn actors(inspection: &Inspection) -> Option<String> {
    let actor = |Actor { number, name, moves, .. }: &Actor| {
        let still = if *moves { "" } else { " (still)" };
        let shown = if inspection.actor == Some(*number) { " (shown here)" } else { "" };
        format!("{number} {name}{still}{shown}")
    };
    list("actors", &inspection.actors.iter().map(actor).collect::<Vec<_>>())
}

fn take(take: &TakeFacts) -> Vec<String> {
    let dropped = match take.dropped_frames {
        0 => String::new(),
        count => format!(", after dropping {count} at the start as a reference pose"),
    };
    let units = take.units.map_or("unknown".to_owned(), |units| format!("probably {units}"));
    let pose = if take.has_neutral_pose { "has a neutral pose" } else { "no neutral pose; calibrated by its motion" };
    vec![
        row("frames", &format!("{}: {}{dropped}", take.frames, summary::timing(take.duration, take.rate))),
        row("up", &take.up.to_uppercase()),
        row("units", &format!("{units}, as a leg is {:.2} long", take.leg_length)),
        row("pose", pose),
    ]
}

fn character(character: &CharacterFacts) -> Vec<String> {
    let facing = match character.facing.round() as i32 {
        0 => "+Z".to_owned(),
        90 => "+X".to_owned(),
        -90 => "-X".to_owned(),
        180 | -180 => "-Z".to_owned(),
        degrees => format!("{degrees} degrees from +Z towards +X"),
    };
    let pose = if character.uses_bind_pose { "the bind pose, as the rest pose is posed" } else { "the rest pose" };
    let mut lines = vec![
        row("height", &format!("{:.2} m", character.height)),
        row("facing", &facing),
        // Through an integer, so that a hair below zero is not "-0".
        row("floor", &format!("at Y = {} mm", (character.floor * 1000.0).round() as i64)),
        row("pose", pose),
    ];
    lines.extend(list("twist", &character.twist_bones).into_iter().chain(list("helpers", &character.helpers)));
    lines
}

fn list(label: &str, items: &[impl ToString]) -> Option<String> {
    (!items.is_empty()).then(|| row(label, &items.iter().map(ToString::to_string).collect::<Vec<_>>().join(", ")))
}

fn chains(inspection: &Inspection) -> Vec<String> {
    let width = inspection.chains.iter().map(|chain| chain.name.chars().count()).max().unwrap_or(0).min(WIDEST_COLUMN);
    let line = |chain: &Chain| {
        let joints: Vec<String> = chain.joints.iter().map(Joint::to_string).collect();
        format!("{:width$}  {}{}", chain.name, joints.join(", "), if chain.is_leg { " (the foot)" } else { "" })
    };
    inspection.chains.iter().map(line).collect()
}

/// The table of roles and their joints, with each left role and its right one in the same row.
fn roles(inspection: &Inspection) -> Vec<String> {
    let cell = |role: &str| inspection.joint(role).map_or("-".to_owned(), Joint::to_string);
    let mut rows: Vec<[String; 3]> = Vec::new();
    for role in
        inspection.roles.iter().chain(inspection.landmarks.iter().flatten()).map(|assignment| assignment.role.as_str())
    {
        let cells = match role.strip_prefix("left").or(role.strip_prefix("right")) {
            Some(part) => [format!("left/right{part}"), cell(&format!("left{part}")), cell(&format!("right{part}"))],
            None => [role.to_owned(), cell(role), String::new()],
        };
        if !rows.contains(&cells) {
            rows.push(cells);
        }
    }
    let [first, second] = [0, 1].map(|column| rows.iter().map(|row| row[column].chars().count()).max().unwrap_or(0));
    let second = second.min(WIDEST_COLUMN);
    rows.iter().map(|[role, left, right]| format!("{role:first$}  {left:second$}  {right}").trim_end().into()).collect()
}
