//! The report for people: one page without scripts, on which the worst clip comes first.

use std::path::Path;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use retarget_core::error::{Error, Warning};
use retarget_preview::picture::Still;

use super::pictures::{MOST_PICTURES, Pictures};
use crate::{ClipOutcome, Converted, Outcome};
use crate::{Fault, Flaw};

/// A bar is full at this severity, so what is just noticeable reaches its middle.
const FULL_BAR: f32 = 2.0;

type Test = fn(&ClipOutcome) -> bool;

/// The kinds of clip that the page can filter by, each as a CSS class, a label and a test. The first that applies gives
/// a clip its colour.
const KINDS: [(&str, &str, Test); 6] = [
    ("failed", "Failed", |clip| clip.result.is_err()),
    ("over", "Over a limit", |clip| !clip.excesses().is_empty()),
    ("few", "Few contacts", ClipOutcome::has_few_contacts),
    ("noticeable", "Worth a look", |clip| clip.worst().is_some_and(|flaw| flaw.is_noticeable())),
    ("clean", "Clean", |clip| clip.excesses().is_empty() && clip.worst().is_some_and(|flaw| !flaw.is_noticeable())),
    ("loop", "Loops", |clip| clip.result.as_ref().is_ok_and(|converted| converted.is_loop)),
];

pub(super) fn html(outcome: &Outcome, pictures: &Pictures) -> String {
    let mut body = header(outcome) + "<main>\n";
    body.extend(outcome.errors.iter().map(|error| failure("Not read or not written", error)));
    body.extend(outcome.clips.iter().filter_map(|clip| Some(failure(&clip.name, clip.result.as_ref().err()?))));
    for (rank, (index, worst)) in outcome.worst_first().into_iter().enumerate() {
        let clip = &outcome.clips[index];
        body.extend(
            clip.result.iter().map(|converted| article(rank + 1, clip, converted, &worst, pictures.get(&index))),
        );
    }
    body += &format!(
        "</main>\n<footer>The mark on a bar is where a viewer starts to notice. Centimetres are on the character scaled \
         to 175 cm, and frames count from 0. Up to {MOST_PICTURES} clips get a picture, the worst first.</footer>"
    );
    // The names go in last, so that none is taken for a placeholder.
    include_str!("page.html").replacen("/* style */", include_str!("page.css"), 1).replacen("<!-- report -->", &body, 1)
}

fn header(outcome: &Outcome) -> String {
    let filter = |class: &str, label: &str, count: usize| {
        let state = if class == "all" {
            " checked"
        } else if count == 0 {
            " disabled"
        } else {
            ""
        };
        format!("<label class=\"{class}\"><input type=\"radio\" name=\"kind\"{state}><b>{count}</b>{label}</label>\n")
    };
    let of_kind = |(class, label, test): (&str, &str, Test)| {
        let others = if class == "failed" { outcome.errors.len() } else { 0 };
        filter(class, label, outcome.clips.iter().filter(|clip| test(clip)).count() + others)
    };
    let seconds: f32 = outcome.clips.iter().flat_map(|clip| &clip.result).map(|converted| converted.duration).sum();
    let file = &outcome.character.file;
    let item =
        |(file, warning): (&Path, &Warning)| format!("<li>{}: {}</li>", escaped(file.display()), escaped(warning));
    let warnings: String = outcome.shared_warnings().map(item).collect();
    format!(
        "<header><h1>Clips on {}</h1><p>{} · {} min {} s of motion · worst first</p><ul>{warnings}</ul></header>\
         \n<nav>\n{}{}</nav>\n",
        escaped(file.file_stem().unwrap_or_default().display()),
        escaped(file.display()),
        seconds.round() as u64 / 60,
        seconds.round() as u64 % 60,
        filter("all", "All clips", outcome.clips.len()),
        KINDS.map(of_kind).concat(),
    )
}

fn failure(name: &str, error: &Error) -> String {
    let story = format!("<h2>{}</h2><p class=\"error\">{}</p>", escaped(name), escaped(error));
    format!("<article class=\"failed\" data-is=\"failed\"><div class=\"story\">{story}</div></article>\n")
}

fn article(rank: usize, clip: &ClipOutcome, converted: &Converted, worst: &Flaw, picture: Option<&Still>) -> String {
    let kinds: Vec<&str> = KINDS.iter().filter(|(_, _, test)| test(clip)).map(|&(class, ..)| class).collect();
    let place = match &worst.spot {
        Some(spot) => {
            let lead = if worst.fault.is_mean() { "On average; worst for " } else { "" };
            format!("{lead}{} at frame {} ({:.2} s)", escaped(&spot.bone), spot.frame, spot.time)
        }
        None => "Over the whole clip".to_owned(),
    };
    let warnings: String = converted.warnings.iter().map(|warning| format!("<li>{}</li>", escaped(warning))).collect();
    format!(
        "<article class=\"{}\" data-is=\"{}\">{}<div class=\"story\"><h2><span class=\"rank\">{rank}</span> {}</h2>\
         <p class=\"path\">{} → {} · {:.1} s</p><p class=\"cause\">{} {}</p><p class=\"place\">{place}</p>\
         <p class=\"tags\">{}</p><ul>{warnings}</ul></div>{}</article>\n",
        kinds.first().unwrap_or(&""),
        kinds.join(" "),
        picture.map(figure).unwrap_or_default(),
        escaped(&clip.name),
        escaped(clip.take.display()),
        escaped(clip.output.display()),
        converted.duration,
        worst.fault,
        amount(worst),
        tags(clip, converted),
        table(clip),
    )
}

fn figure(Still { png, size: [width, height], spot }: &Still) -> String {
    let ring = |[x, y]: [f32; 2]| format!("<i style=\"left:{:.1}%;top:{:.1}%\"></i>", x * 100.0, y * 100.0);
    format!(
        "<figure><img alt=\"The worst moment\" width=\"{width}\" height=\"{height}\" src=\"data:image/png;base64,{}\">\
         {}<figcaption><span>Take</span><span>Result</span></figcaption></figure>",
        STANDARD.encode(png),
        spot.map(ring).unwrap_or_default(),
    )
}

fn tags(clip: &ClipOutcome, converted: &Converted) -> String {
    let tag = |class: &str, text: &str| format!("<span class=\"{class}\">{text}</span>");
    let excess = |(flaw, limit): (Flaw, f32)| {
        tag("over", &format!("{} {} is over {} {limit}", flaw.fault, amount(&flaw), flaw.fault.limit_name()))
    };
    (clip.excesses().into_iter().map(excess))
        .chain(clip.has_few_contacts().then(|| tag("few", "Few contacts: its figures say little")))
        .chain(converted.is_loop.then(|| tag("loop", "Loop")))
        .collect()
}

/// The table of a clip's faults. Every fault has a row, even if it does not apply, so that all tables line up.
fn table(clip: &ClipOutcome) -> String {
    let excesses = clip.excesses();
    let row = |fault: Fault| {
        let flaw = clip.quality().and_then(|report| fault.of(report));
        let class = match &flaw {
            _ if excesses.iter().any(|(excess, _)| excess.fault == fault) => "over",
            Some(flaw) if flaw.is_noticeable() => "noticeable",
            _ => "",
        };
        let percent = flaw.as_ref().map_or(0.0, |flaw| (flaw.severity / FULL_BAR).min(1.0) * 100.0);
        let (title, value) =
            flaw.map_or(("does not apply".to_owned(), "–".to_owned()), |flaw| (escaped(&flaw), amount(&flaw)));
        let bar = format!("<div class=\"bar\"><i style=\"width:{percent:.0}%\"></i></div>");
        format!("<tr class=\"{class}\" title=\"{title}\"><th>{fault}<td>{bar}<td>{value}")
    };
    format!("<table>{}</table>", Fault::ALL.map(row).concat())
}

fn amount(flaw: &Flaw) -> String {
    format!("{:.2} {}", flaw.value, flaw.fault.unit())
}

/// Escapes text for an HTML element or a quoted attribute.
fn escaped(text: impl ToString) -> String {
    text.to_string().replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;").replace('"', "&quot;")
}
