//! The few lines that end a run.

use std::iter;
use std::path::Path;

use mocap_retarget::{ClipOutcome, Converted, Coverage, Fault, Flaw, Inspection, Outcome, Report};

/// How many worst-case figures share a line. More would not fit in 120 columns.
const FIGURES_A_LINE: usize = 2;
/// A fault below this value prints as zero, so its bone and frame are not named.
const NEGLIGIBLE: f32 = 0.05;
/// How many of the worst clips the summary names. The report ranks the rest.
const WORST_CLIPS: usize = 3;

/// The summary of a batch: a lone clip in full, or several in a few lines. `output` is the file or folder that was
/// asked for.
pub fn batch(outcome: &Outcome, output: &Path) -> Vec<String> {
    let mut lines = vec![file(&outcome.character)];
    match &outcome.clips[..] {
        clips if clips.iter().all(|clip| clip.result.is_err()) => lines.clear(),
        [
            ClipOutcome {
                result: Ok(converted @ Converted { inspection: Some(take), quality: Some(quality), .. }),
                output,
                ..
            },
        ] => {
            lines.push(file(take));
            lines.extend(converted.reference.iter().map(|path| row("reference", path)));
            lines.extend(rate(converted).map(|rate| row("result", &rate)));
            lines.extend(converted.is_loop.then(|| row("loop", "its end leads into its start")));
            lines.extend(rows("edits", converted.choices.iter().cloned()));
            lines.extend(measures(quality));
            lines.push(written(output));
        }
        clips => {
            lines.extend(library(outcome));
            let has_news = clips.iter().any(|clip| clip.result.is_ok() && !clip.is_unchanged);
            lines.extend(has_news.then(|| written(output)));
        }
    }
    lines.extend(outcome.reports.iter().map(|path| written(path)));
    lines
}

/// A clip's duration and frame rate in words; none at the usual 30 fps.
fn rate(clip: &Converted) -> Option<String> {
    let duration = f64::from(clip.duration);
    let rate = (clip.frames - 1) as f64 / f64::from(clip.duration);
    (clip.frames > 1 && (rate - 30.0).abs() >= 0.005).then(|| timing(duration, rate))
}

fn library(outcome: &Outcome) -> Vec<String> {
    let count = |what: &str, test: fn(&ClipOutcome) -> bool| {
        let count = outcome.clips.iter().filter(|clip| test(clip)).count();
        (count > 0).then(|| format!("{count} {what}"))
    };
    let joined = |counts: [Option<String>; 3]| counts.into_iter().flatten().collect::<Vec<_>>().join(", ");
    let fates = joined([
        count("converted", |clip| clip.result.is_ok() && !clip.is_unchanged),
        count("unchanged", |clip| clip.result.is_ok() && clip.is_unchanged),
        count("failed", |clip| clip.result.is_err()),
    ]);
    let seconds: f32 = outcome.clips.iter().flat_map(|clip| &clip.result).map(|clip| clip.duration).sum();
    let loops = count("looping", |clip| clip.result.as_ref().is_ok_and(|clip| clip.is_loop));
    let facts: Vec<String> = [fates, format!("{seconds:.0} s of motion")].into_iter().chain(loops).collect();
    let mut lines = vec![row("clips", &facts.join("; "))];

    let ranked = outcome.worst_first();
    if !ranked.is_empty() {
        let concerns = joined([
            count("over a limit", |clip| !clip.excesses().is_empty()),
            count("with few contacts", ClipOutcome::has_few_contacts),
            count("worth a look", |clip| clip.worst().is_some_and(|flaw| flaw.is_noticeable())),
        ]);
        lines.push(row("quality", if concerns.is_empty() { "no noticeable fault" } else { &concerns }));
    }
    let worst =
        ranked.iter().take(WORST_CLIPS).map(|(index, flaw)| format!("{}: {flaw}", label(&outcome.clips[*index])));
    lines.extend(rows("worst", worst));
    lines
}

pub fn measures(quality: &Report) -> Vec<String> {
    let mut lines = vec![row("contacts", &contacts(&quality.contact)), row("sliding", &sliding(quality))];
    lines.extend(compared(quality, Fault::Deviation).map(|(text, _)| row("deviation", &format!("{text} on average"))));
    let of_moments = Fault::ALL
        .into_iter()
        .filter(|fault| !fault.is_mean() && fault.of(quality).is_some_and(|flaw| flaw.is_telling()));
    let figures: Vec<String> = of_moments.filter_map(|fault| worst(quality, fault)).collect();
    lines.extend(rows("worst", figures.chunks(FIGURES_A_LINE).map(|figures| figures.join("; "))));
    lines
}

/// A row for each text, of which only the first has the label.
fn rows(label: &str, texts: impl Iterator<Item = String>) -> impl Iterator<Item = String> {
    [label].into_iter().chain(iter::repeat("")).zip(texts).map(|(label, text)| row(label, &text))
}

fn contacts(found: &Coverage) -> String {
    if found.parts.is_empty() {
        return "none found".to_owned();
    }
    let parts: Vec<String> = found.parts.iter().map(|total| format!("{} {}", total.part, total.count)).collect();
    let in_place = if found.in_place { "; a cycle in place" } else { "" };
    format!("{}; carried for {:.0}% of the clip{in_place}", parts.join(", "), found.carried_share * 100.0)
}

pub fn sliding(report: &Report) -> String {
    let [before, after] = [&report.before, &report.after].map(|measures| &measures.sliding_cm_s);
    let parts = [("feet", &before.feet, &after.feet), ("hands", &before.hands, &after.hands)];
    let figures = parts.into_iter().filter_map(|(part, before, after)| {
        Some(format!("{part} {:.1} -> {:.1} cm/s", before.as_ref()?.mean, after.as_ref()?.mean))
    });
    match figures.collect::<Vec<_>>().join(", ") {
        none if none.is_empty() => "no foot is planted".to_owned(),
        figures => figures + " on average",
    }
}

/// A fault as `plain transfer -> result` in words, with the result's flaw; none if the fault does not apply.
fn compared(report: &Report, fault: Fault) -> Option<(String, Flaw)> {
    let after = fault.of(report)?;
    Some((format!("{:.1} -> {:.1} {}", fault.of_plain(report)?.value, after.value, fault.unit()), after))
}

/// A fault in words, with the bone and the frame at which the result is worst.
pub fn worst(report: &Report, fault: Fault) -> Option<String> {
    let (figures, Flaw { value, spot, .. }) = compared(report, fault)?;
    let place = spot.filter(|_| value >= NEGLIGIBLE).map(|spot| format!(" ({}, frame {})", spot.bone, spot.frame));
    Some(format!("{fault} {figures}{}", place.unwrap_or_default()))
}

/// What was recognised in a take or a character.
pub fn file(inspection: &Inspection) -> String {
    let mut facts = Vec::new();
    if let Some(take) = &inspection.take {
        facts.extend([timing(take.duration, take.rate), format!("{} up", take.up.to_uppercase())]);
    }
    facts.extend(inspection.character.iter().map(|character| format!("{:.2} m tall", character.height)));
    let in_chains: usize = inspection.chains.iter().map(|chain| chain.joints.len()).sum();
    facts.push(match &inspection.landmarks {
        Some(landmarks) => format!("a skeleton fitted to {} of {} points", landmarks.len(), inspection.joints.len()),
        None => format!("{} joints recognised", inspection.roles.len() + in_chains),
    });
    if !inspection.missing.is_empty() {
        facts.push(format!("missing {}", both_sides_as_one(&inspection.missing).join(", ")));
    }
    let label = if inspection.take.is_some() { "take" } else { "character" };
    row(label, &format!("{}: {}", inspection.file.display(), facts.join("; ")))
}

pub fn written(path: &Path) -> String {
    row("wrote", &path.display().to_string())
}

pub fn timing(duration: f64, rate: f64) -> String {
    format!("{duration:.2} s at {} fps", (rate * 100.0).round() / 100.0)
}

pub fn row(label: &str, text: &str) -> String {
    format!("{label:<10} {text}")
}

/// The role names with each left and right pair merged, as `toes` for `leftToes` and `rightToes`.
fn both_sides_as_one(roles: &[String]) -> Vec<String> {
    let has = |side: &str, part: &str| roles.contains(&format!("{side}{part}"));
    let name = |role: &String| match (role.strip_prefix("left"), role.strip_prefix("right")) {
        (Some(part), _) if has("right", part) => Some(part[..1].to_lowercase() + &part[1..]),
        (_, Some(part)) if has("left", part) => None,
        _ => Some(role.clone()),
    };
    roles.iter().filter_map(name).collect()
}

/// Names a clip by its take, and also by its own name if that differs.
pub fn label(clip: &ClipOutcome) -> String {
    let take = clip.take.display();
    if clip.take.file_stem().is_some_and(|stem| *stem == *clip.name) {
        take.to_string()
    } else {
        format!("{take} ({})", clip.name)
    }
}
