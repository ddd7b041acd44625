//! The tables of a graph file, and the checks that make a graph of them. docs/compose.md lists the keys.

use std::path::Path;

use retarget_core::error::{Error, Result};
use retarget_core::wording::quote;
use retarget_formats::toml::{self, Format, Item, Located, Named, Value};
use serde::Deserialize;
use serde::de::IgnoredAny;

use super::condition::is_name_character;
use super::crowd::CrowdTable;
use super::{ClipEntry, Condition, Crowd, Cue, Graph, Kind, Parameter, State, Transition};
use crate::draft::Time;
use crate::edit::Edit;

const FORMAT: Format = Format {
    name: "graph",
    version: 1.0,
    syntax_help: "a graph has tables such as [state.idle], with lines such as clip = \"idle\"; write paths with /",
};
/// Stands for all states but the one that a transition leads to.
const ANY_STATE: &str = "*";

/// The defaults, in seconds: a fade, a state's ease, and how long a bake goes on after its last cue, or without any.
const FADE: f32 = 0.3;
const EASE: f32 = 0.6;
const TAIL: f32 = 3.0;
const DURATION: f32 = 10.0;
/// The longest fade or ease, and the longest bake, in seconds.
const SLOWEST: f64 = 10.0;
const LONGEST: f64 = 3600.0;

#[derive(Default, Deserialize)]
#[serde(default)]
struct GraphFile {
    #[serde(rename = "version")]
    _version: IgnoredAny,
    start: Option<Located<String>>,
    duration: Option<Located<f64>>,
    parameters: Named<Value>,
    clip: Named<ClipTable>,
    state: Named<StateTable>,
    transition: Vec<Located<TransitionTable>>,
    script: Vec<ScriptTable>,
    crowd: Option<Located<CrowdTable>>,
}

#[derive(Deserialize)]
#[serde(expecting = "add it, as in take = \"walk.bvh\"")]
struct ClipTable {
    take: Item,
    animation: Option<Item>,
    #[serde(default, deserialize_with = "toml::name_or_number")]
    actor: Option<String>,
    map: Option<Vec<Item>>,
    r#loop: Option<bool>,
    edit: Option<Vec<Edit>>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct StateTable {
    clip: Vec<Located<String>>,
    speed: Option<Located<String>>,
    turn: Option<Located<String>>,
    ease: Option<Located<f64>>,
}

#[derive(Deserialize)]
#[serde(expecting = "name both states, as in from = \"idle\" and to = \"walk\"; from = \"*\" is any state")]
struct TransitionTable {
    from: Vec<Located<String>>,
    to: Located<String>,
    when: Option<Vec<Located<String>>>,
    exit: Option<Located<Vec<Time>>>,
    fade: Option<Located<f64>>,
}

#[derive(Deserialize)]
#[serde(expecting = "give both, as in time = 1.5 and set = { speed = 1.0 }")]
struct ScriptTable {
    time: Located<f64>,
    set: Named<Value>,
}

impl Graph {
    pub fn parse(text: &str, path: &Path) -> Result<Self> {
        toml::read(text, path, &FORMAT, |file| graph(file, path))
    }
}

fn graph(file: GraphFile, path: &Path) -> Result<Graph> {
    let mut graph = Graph { path: path.into(), ..Graph::default() };
    graph.parameters = file.parameters.entries.iter().map(parameter).collect::<Result<_>>()?;
    graph.clips = file.clip.entries.into_iter().map(|entry| clip(entry, path)).collect::<Result<_>>()?;
    graph.states = file.state.entries.iter().map(|entry| state(entry, &graph)).collect::<Result<_>>()?;
    if graph.states.is_empty() {
        let help = "add one, as in [state.idle] with clip = \"idle\"";
        return Err(Error::invalid("the graph has no state").with_help(help));
    }
    graph.start = file.start.map_or(Ok(0), |name| look_up(&name, &graph, Graph::state))?;
    graph.transitions = file.transition.iter().map(|entry| transition(entry, &graph)).collect::<Result<_>>()?;
    for ScriptTable { time, set } in file.script {
        let time = time.within(0.0..=LONGEST, "seconds")?;
        for item in set.entries {
            let parameter = graph.parameter(&item.key).map_err(|error| item.blame(error))?;
            let value = value(&item, graph.parameters[parameter].kind)?;
            graph.script.push(Cue { line: item.line, time, parameter, value });
        }
    }
    graph.script.sort_by(|a, b| a.time.total_cmp(&b.time));
    graph.crowd = file.crowd.map(|entry| Crowd::new(&entry, &graph)).transpose()?;
    let usual = graph.script.last().map_or(DURATION, |cue| cue.time + TAIL);
    graph.duration = file.duration.map_or(Ok(usual), |duration| duration.within(0.0..=LONGEST, "seconds"))?;
    Ok(graph)
}

fn parameter(item: &Item) -> Result<Parameter> {
    if item.key.is_empty() || !item.key.chars().all(is_name_character) {
        return Err(item.error(format!("{} cannot name a parameter", quote(&item.key)), "use letters, digits, _ and -"));
    }
    let help = "write a number, true or false without quotes, or \"trigger\"";
    let kind = match item.value {
        Value::Text(_) => item.choice(&["trigger"]).map(|_| Kind::Trigger).map_err(|error| error.with_help(help))?,
        Value::Flag(_) => Kind::Flag,
        _ => Kind::Number,
    };
    let initial = if kind == Kind::Trigger { 0.0 } else { value(item, kind)? };
    Ok(Parameter { name: item.key.clone(), kind, initial })
}

fn value(item: &Item, kind: Kind) -> Result<f32> {
    if kind == Kind::Number { item.read() } else { item.read::<bool>().map(f32::from) }
}

fn clip(Located { key: name, value: table, .. }: Located<ClipTable>, path: &Path) -> Result<ClipEntry> {
    let folder = path.parent().unwrap_or(Path::new(""));
    Ok(ClipEntry {
        name,
        take: table.take.path(folder)?,
        line: table.take.line,
        animation: table.animation.map(|name| name.text().map(str::to_owned)).transpose()?,
        actor: table.actor,
        maps: table.map.iter().flatten().map(|map| map.path(folder)).collect::<Result<_>>()?,
        edits: table.edit.into_iter().flatten().map(|edit| edit.written_in(path)).collect(),
        is_loop: table.r#loop.unwrap_or(false),
    })
}

fn state(entry: &Located<StateTable>, graph: &Graph) -> Result<State> {
    let table = &entry.value;
    let number = |name: &Located<String>| match look_up(name, graph, Graph::parameter)? {
        parameter if graph.parameters[parameter].kind == Kind::Number => Ok(parameter),
        _ => Err(name.error(format!("{} is no number", name.value), "name a parameter such as speed = 0.0")),
    };
    let speed = table.speed.as_ref().map(number).transpose()?;
    let turn = table.turn.as_ref().map(number).transpose()?;
    let clip = |name: &Located<String>| match look_up(name, graph, Graph::clip)? {
        clip if speed.is_none() || graph.clips[clip].is_loop => Ok(clip),
        _ => {
            let cause = format!("the clip {} is no loop, so it cannot follow a speed", quote(&name.value));
            Err(name.error(cause, "give it loop = true"))
        }
    };
    let clips: Vec<usize> = table.clip.iter().map(clip).collect::<Result<_>>()?;
    if clips.is_empty() {
        return Err(entry.error("this state has no clip", "name one, as in clip = \"idle\""));
    }
    if clips.len() > 1 && speed.is_none() {
        let help = "name the parameter that blends them, as in speed = \"speed\"";
        return Err(entry.error("this state has several clips and no speed", help));
    }
    let ease = table.ease.as_ref().map_or(Ok(EASE), |ease| ease.within(0.0..=SLOWEST, "seconds"))?;
    Ok(State { name: entry.key.clone(), line: entry.line.clone(), clips, speed, turn, ease })
}

fn transition(entry: &Located<TransitionTable>, graph: &Graph) -> Result<Transition> {
    let table = &entry.value;
    let to = look_up(&table.to, graph, Graph::state)?;
    let mut from = Vec::new();
    for name in &table.from {
        match &*name.value {
            ANY_STATE => from.extend((0..graph.states.len()).filter(|&state| state != to)),
            _ => from.push(look_up(name, graph, Graph::state)?),
        }
    }
    let when = table.when.iter().flatten().map(|text| look_up(text, graph, Condition::parse));
    let when: Vec<Condition> = when.collect::<Result<_>>()?;
    let exits = table.exit.as_ref().map_or(Vec::new(), |exit| exit.value.clone());
    let endless = from.iter().map(|&state| &graph.states[state]).find(|state| graph.clips[state.clips[0]].is_loop);
    if let Some(state) = endless.filter(|_| when.is_empty() && exits.is_empty()) {
        let cause = format!("this transition waits for the end of {}, which loops", quote(&state.name));
        return Err(entry.error(cause, "add a condition, as in when = \"speed > 0.1\", or an exit"));
    }
    let fade = table.fade.as_ref().map_or(Ok(FADE), |fade| fade.within(0.0..=SLOWEST, "seconds"))?;
    let line = table.exit.as_ref().map_or(&entry.line, |exit| &exit.line).clone();
    Ok(Transition { line, from, to, when, exits, fade })
}

/// What some text stands for in the graph. An error gets the text's line.
fn look_up<T>(text: &Located<String>, graph: &Graph, find: fn(&Graph, &str) -> Result<T>) -> Result<T> {
    find(graph, &text.value).map_err(|error| text.blame(error))
}
