//! A graph file as plain data. Its parts refer to each other by index, and keep their lines for later errors.

mod condition;
mod crowd;
mod parse;

use std::path::PathBuf;

pub(crate) use self::condition::Condition;
pub use self::crowd::{Crowd, Disc};
use retarget_core::error::{Error, Result, Warning, WarningKind};
use retarget_core::wording::{quote, suggestion};

use crate::draft::Time;
use crate::edit::Edit;

#[derive(Debug, Clone, Default)]
pub struct Graph {
    pub path: PathBuf,
    /// The length of a bake, in seconds.
    pub duration: f32,
    pub start: usize,
    pub parameters: Vec<Parameter>,
    pub clips: Vec<ClipEntry>,
    /// There is at least one state.
    pub states: Vec<State>,
    /// The first transition that is due wins.
    pub transitions: Vec<Transition>,
    /// The cues, in the order of their times.
    pub script: Vec<Cue>,
    pub crowd: Option<Crowd>,
}

#[derive(Debug, Clone)]
pub struct Parameter {
    pub name: String,
    pub kind: Kind,
    /// A flag or a trigger is 0 or 1.
    pub initial: f32,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Number,
    Flag,
    /// A flag that is cleared by the transition that it fires.
    Trigger,
}

#[derive(Debug, Clone)]
pub struct ClipEntry {
    pub name: String,
    /// The line that names its take.
    pub line: String,
    pub take: PathBuf,
    pub animation: Option<String>,
    pub actor: Option<String>,
    pub maps: Vec<PathBuf>,
    pub edits: Vec<Edit>,
    pub is_loop: bool,
}

#[derive(Debug, Clone)]
pub struct State {
    pub name: String,
    pub line: String,
    /// It has at least one clip. If it has several, they are loops, which `speed` blends.
    pub clips: Vec<usize>,
    /// The parameters that it follows: in m/s, and in degrees a second to the left.
    pub speed: Option<usize>,
    pub turn: Option<usize>,
    /// How long it takes to follow them, in seconds.
    pub ease: f32,
}

#[derive(Debug, Clone)]
pub struct Transition {
    pub line: String,
    pub from: Vec<usize>,
    pub to: usize,
    /// The conditions, which must all hold.
    pub when: Vec<Condition>,
    /// The moments at which it may begin; any, if there are none.
    pub exits: Vec<Time>,
    /// The length of the cross-fade, in seconds.
    pub fade: f32,
}

/// One line of the script.
#[derive(Debug, Clone)]
pub struct Cue {
    pub line: String,
    pub time: f32,
    pub parameter: usize,
    pub value: f32,
}

impl Graph {
    /// What has no effect: states that cannot be reached, clips that no state plays, and cues after the end.
    pub fn warnings(&self) -> Vec<Warning> {
        let mut is_reached = vec![false; self.states.len()];
        let mut pending = vec![self.start];
        while let Some(state) = pending.pop() {
            if !std::mem::replace(&mut is_reached[state], true) {
                pending.extend(
                    self.transitions
                        .iter()
                        .filter(|transition| transition.from.contains(&state))
                        .map(|transition| transition.to),
                );
            }
        }
        let start = quote(&self.states[self.start].name);
        let states = self.states.iter().zip(is_reached).filter(|(_, is_reached)| !is_reached).map(|(state, _)| {
            format!(
                "{}: the state {} is unreachable: no transitions lead there from {start}",
                state.line,
                quote(&state.name)
            )
        });
        let is_played = |clip: usize| self.states.iter().any(|state| state.clips.contains(&clip));
        let clips = self.clips.iter().enumerate().filter(|&(index, _)| !is_played(index));
        let clips = clips.map(|(_, clip)| format!("{}: no state plays the clip {}", clip.line, quote(&clip.name)));
        let late = self.script.iter().find(|cue| cue.time > self.duration);
        let late =
            late.map(|cue| format!("{}: the script goes on after the duration of {} s", cue.line, self.duration));
        states.chain(clips).chain(late).map(|message| Warning::new(WarningKind::Unused, message)).collect()
    }

    /// The error for a mistake that only shows on a character.
    pub fn error(&self, line: &str, cause: impl Into<String>, help: impl Into<String>) -> Error {
        Error::invalid(cause).in_file(&self.path).at(line).with_help(help)
    }

    pub fn parameter(&self, name: &str) -> Result<usize> {
        find("parameter", name, self.parameters.iter().map(|parameter| &*parameter.name))
    }

    fn state(&self, name: &str) -> Result<usize> {
        find("state", name, self.states.iter().map(|state| &*state.name))
    }

    fn clip(&self, name: &str) -> Result<usize> {
        find("clip", name, self.clips.iter().map(|clip| &*clip.name))
    }
}

/// The index of a name. `what` is the kind of thing that it names.
fn find<'a>(what: &str, name: &str, names: impl Iterator<Item = &'a str> + Clone) -> Result<usize> {
    names.clone().position(|known| known == name).ok_or_else(|| {
        let help = suggestion(name, names);
        Error::invalid(format!("{} is not a {what} of the graph", quote(name))).with_help(help)
    })
}
