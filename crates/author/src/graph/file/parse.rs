//! From TOML to a graph, with the line of every mistake. docs/compose.md lists the keys.

use std::path::Path;

use retarget_core::error::{Error, Result};
use retarget_core::wording::quote;
use retarget_formats::toml::{Item, check_version, read};
use retarget_formats::typed::Mistake;
use serde::Deserialize;

use super::condition::is_of_name;
use super::table::Table;
use super::{ClipEntry, Condition, Crowd, Cue, Graph, Kind, Parameter, State, Transition};
use crate::draft::Time;
use crate::edit::Edit;

/// The latest version of the format. It rises only if a key changes its meaning.
const VERSION: f64 = 1.0;

const TOP_KEYS: [&str; 9] =
    ["version", "start", "duration", "parameters", "clip", "state", "transition", "script", "crowd"];
/// Stands for all states but the one that a transition leads to.
const ANY_STATE: &str = "*";

/// What a file need not say, in seconds: a fade, a state's ease, and how long a bake goes on after its last cue, or
/// without any.
const FADE: f32 = 0.3;
const EASE: f32 = 0.6;
const TAIL: f32 = 3.0;
const DURATION: f32 = 10.0;
/// The longest fade or ease, and the longest bake, in seconds.
const SLOWEST: f64 = 10.0;
const LONGEST: f64 = 3600.0;

impl Graph {
    pub fn parse(text: &str, path: &Path) -> Result<Self> {
        let help = "a graph has tables such as [state.idle], with lines such as clip = \"idle\"; write paths with /";
        read(text, path, help, |items| top(items, path))
    }
}

fn top(items: Vec<Item>, path: &Path) -> Result<Graph> {
    check_version(&items, VERSION, "graph")?;
    let table = Table::new(items, "a graph", &TOP_KEYS)?;
    let mut graph = Graph { path: path.into(), ..Graph::default() };
    graph.parameters = table.named("parameters", parameter)?;
    graph.clips = table.named("clip", |entry| clip(&entry, &graph))?;
    graph.states = table.named("state", |entry| state(&entry, &graph))?;
    if graph.states.is_empty() {
        return Err(
            Error::invalid("the graph has no state").with_help("add one, as in [state.idle] with clip = \"idle\"")
        );
    }
    graph.start = table.get("start").map_or(Ok(0), |item| named(&item, |name| graph.state(name)))?;
    graph.transitions = table.list("transition", |entry| transition(&entry, &graph))?;
    graph.script = table.list("script", |entry| cues(&entry, &graph))?.concat();
    graph.script.sort_by(|a, b| a.time.total_cmp(&b.time));
    graph.crowd = table.get("crowd").map(|entry| Crowd::parse(&entry, &graph)).transpose()?;
    let usual = graph.script.last().map_or(DURATION, |cue| cue.time + TAIL);
    graph.duration = table.number("duration", 0.0..=LONGEST, "seconds")?.unwrap_or(usual);
    Ok(graph)
}

fn parameter(item: Item) -> Result<Parameter> {
    if item.key.is_empty() || !item.key.chars().all(is_of_name) {
        return Err(item.error(format!("{} cannot name a parameter", quote(item.key)), "use letters, digits, _ and -"));
    }
    let kind = match item.value {
        value if value.is_str() => item
            .choice(&[("trigger", Kind::Trigger)])
            .map_err(|error| error.with_help("write a number, true or false without quotes, or \"trigger\""))?,
        value if value.is_bool() => Kind::Flag,
        _ => Kind::Number,
    };
    let initial = if kind == Kind::Trigger { 0.0 } else { value(&item, kind)? };
    Ok(Parameter { name: item.key.to_owned(), kind, initial })
}

fn value(item: &Item, kind: Kind) -> Result<f32> {
    match kind {
        Kind::Number => Ok(item.number(f32::MIN.into()..=f32::MAX.into(), "a number")? as f32),
        Kind::Flag | Kind::Trigger => item.flag().map(f32::from),
    }
}

fn clip(entry: &Item, graph: &Graph) -> Result<ClipEntry> {
    let table = Table::new(entry.items()?, "a [clip.NAME]", &["take", "animation", "map", "loop", "edit"])?;
    let take = table.need(entry, "take", "\"walk.bvh\"")?;
    let folder = graph.folder();
    let mut edits = table.list("edit", |entry| Edit::read(&entry, folder))?;
    edits.iter_mut().for_each(|edit| edit.set_recipe(&graph.path));
    Ok(ClipEntry {
        name: entry.key.to_owned(),
        line: take.line(),
        take: take.path(folder)?,
        animation: table.get("animation").map(|item| item.text().map(str::to_owned)).transpose()?,
        maps: table.list("map", |item| item.path(folder))?,
        edits,
        is_loop: table.get("loop").map_or(Ok(false), |item| item.flag())?,
    })
}

fn state(entry: &Item, graph: &Graph) -> Result<State> {
    let table = Table::new(entry.items()?, "a [state.NAME]", &["clip", "speed", "turn", "ease"])?;
    let number = |item: Item| match named(&item, |name| graph.parameter(name))? {
        parameter if graph.parameters[parameter].kind == Kind::Number => Ok(parameter),
        _ => Err(item.error(format!("{} is no number", item.text()?), "name a parameter such as speed = 0.0")),
    };
    let (speed, turn) = (table.get("speed").map(number).transpose()?, table.get("turn").map(number).transpose()?);
    let clips = table.list("clip", |item| match named(&item, |name| graph.clip(name))? {
        clip if speed.is_none() || graph.clips[clip].is_loop => Ok(clip),
        _ => Err(item.error(
            format!("the clip {} is no loop, so it cannot follow a speed", quote(item.text()?)),
            "give it loop = true",
        )),
    })?;
    match (clips.len(), speed) {
        (0, _) => return Err(entry.error("this state has no clip", "name one, as in clip = \"idle\"")),
        (2.., None) => {
            return Err(entry.error(
                "this state has several clips and no speed",
                "name the parameter that blends them, as in speed = \"speed\"",
            ));
        }
        _ => {}
    }
    let ease = table.number("ease", 0.0..=SLOWEST, "seconds")?.unwrap_or(EASE);
    Ok(State { name: entry.key.to_owned(), line: entry.line(), clips, speed, turn, ease })
}

fn transition(entry: &Item, graph: &Graph) -> Result<Transition> {
    let table = Table::new(entry.items()?, "a [[transition]]", &["from", "to", "when", "exit", "fade"])?;
    let to = named(&table.need(entry, "to", "\"walk\"")?, |name| graph.state(name))?;
    table.need(entry, "from", "\"idle\", or \"*\" for any state")?;
    let from = table.list("from", |item| match item.text()? {
        ANY_STATE => Ok((0..graph.states.len()).filter(|&state| state != to).collect()),
        _ => Ok(vec![named(&item, |name| graph.state(name))?]),
    })?;
    let from = from.concat();
    let when = table.list("when", |item| named(&item, |text| Condition::parse(text, graph)))?;
    let exits = table.list("exit", |item| Time::deserialize(item).map_err(|Mistake(error)| error))?;
    let endless = from.iter().map(|&state| &graph.states[state]).find(|state| graph.clips[state.clips[0]].is_loop);
    if let Some(state) = endless.filter(|_| when.is_empty() && exits.is_empty()) {
        let cause = format!("this transition waits for the end of {}, which loops", quote(&state.name));
        return Err(entry.error(cause, "add a condition, as in when = \"speed > 0.1\", or an exit"));
    }
    let fade = table.number("fade", 0.0..=SLOWEST, "seconds")?.unwrap_or(FADE);
    Ok(Transition { line: table.get("exit").unwrap_or(*entry).line(), from, to, when, exits, fade })
}

fn cues(entry: &Item, graph: &Graph) -> Result<Vec<Cue>> {
    let table = Table::new(entry.items()?, "a [[script]]", &["time", "set"])?;
    table.need(entry, "time", "1.5")?;
    let time = table.number("time", 0.0..=LONGEST, "seconds")?.unwrap_or_default();
    let cue = |item: Item| {
        let parameter = graph.parameter(item.key).map_err(|error| error.at(item.line()))?;
        Ok(Cue { line: item.line(), time, parameter, value: value(&item, graph.parameters[parameter].kind)? })
    };
    table.need(entry, "set", "{ speed = 1.0 }")?.items()?.into_iter().map(cue).collect()
}

/// What the text of an item stands for.
fn named<T>(item: &Item, find: impl FnOnce(&str) -> Result<T>) -> Result<T> {
    find(item.text()?).map_err(|error| error.at(item.line()))
}
