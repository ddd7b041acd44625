//! A graph of clips on a character: baked by its script, or stepped by a game.

pub(crate) mod crowd;

use std::path::Path;
use std::sync::Arc;

use retarget_author::draft::Draft;
use retarget_author::edit::Loop;
use retarget_author::graph as compose;
use retarget_author::graph::{BoundClip, BoundGraph, Frame, file};
use retarget_core::error::{Error, ErrorKind, Result, Warning};
use retarget_core::math::Rigid;
use retarget_core::wording::quote;
use retarget_formats::files::{Files, Inputs, Reader};
use retarget_formats::text;

use crate::disk::{self, ReadOptions};
use crate::motion::edited;
use crate::{Character, FrameRate, Map, Motion, Options, Take, Transform};

/// Two limits on a step, in seconds. A step over the first is split, so that no transition is missed, and one over the
/// second is refused.
const LONGEST_STEP: (f32, f32) = (0.1, 3600.0);

/// A state machine of clips, with a script of its parameters, as a TOML file has it. docs/compose.md lists the keys.
#[derive(Debug, Clone)]
pub struct Graph {
    data: file::Graph,
    /// The files that the graph was read from. Its takes are read from there too.
    files: Arc<dyn Files>,
    inputs: Inputs,
    warnings: Vec<Warning>,
}

/// A [`Graph`] that runs on one character. A clone shares the clips, and goes on by itself.
///
/// ```
/// use mocap_retarget::{Character, Graph, Options};
///
/// let hero = Character::open("rigs/hero.gltf")?;
/// let mut machine = hero.machine(&Graph::open("examples/graphs/locomotion.toml")?, &Options::default())?;
/// machine.set("speed", 1.0)?;
/// let travel = machine.step(2.0)?;
/// assert!(machine.state() == "move" && travel.translation[2] > 1.0);
/// let nodes = hero.pose(&machine)?;
/// # Ok::<(), mocap_retarget::Error>(())
/// ```
#[derive(Clone)]
pub struct Machine {
    pub(crate) inner: compose::Machine,
    /// The identity of the character that made the machine.
    owner: Arc<()>,
    /// Every file that was read for the machine's graph and clips.
    inputs: Arc<Inputs>,
    warnings: Arc<[Warning]>,
}

impl Graph {
    /// Reads a graph's TOML file. The paths in it are relative to its folder. Its takes are read only when a machine is
    /// made of it.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        Self::read(path, &ReadOptions::default())
    }

    /// Reads a graph's TOML file, with options that say where it and its takes are read from.
    pub fn read(path: impl AsRef<Path>, options: &ReadOptions) -> Result<Self> {
        let path = path.as_ref();
        let reader = options.reader();
        let data = file::Graph::parse(&text::decode(&reader.read(path)?), path)?;
        if let Some(clip) = data.clips.iter().find(|clip| reader.stamp(&clip.take).is_none()) {
            let cause = format!("the take of the clip {} is missing: {}", quote(&clip.name), clip.take.display());
            let help = options.files.is_none().then(|| disk::nearest_file(&clip.take)).flatten();
            let help = help.map(|name| format!("the nearest is {name}"));
            let help = help.unwrap_or_else(|| "paths count from the folder of the graph".to_owned());
            return Err(Error::new(ErrorKind::Io, cause).in_file(path).at(&clip.line).with_help(help));
        }
        Ok(Self { warnings: data.warnings(), data, inputs: reader.take_inputs(), files: reader.files })
    }

    /// Whether the graph has a `[crowd]`, which [`Character::crowd`] needs.
    pub fn has_crowd(&self) -> bool {
        self.data.crowd.is_some()
    }

    /// Warnings about parts of the graph that have no effect, such as a state that cannot be reached.
    pub fn warnings(&self) -> &[Warning] {
        &self.warnings
    }
}

impl Machine {
    /// Sets a parameter. A flag or a trigger is set by any number but zero.
    pub fn set(&mut self, parameter: &str, value: f32) -> Result<()> {
        let graph = &self.inner.bound.graph;
        let index = graph.parameter(parameter).map_err(|error| error.in_file(&graph.path))?;
        if !value.is_finite() {
            return Err(Error::invalid(format!("{value} is no value for {parameter}")).with_help("give a finite one"));
        }
        let is_number = graph.parameters[index].kind == file::Kind::Number;
        self.inner.values[index] = if is_number { value } else { f32::from(value != 0.0) };
        Ok(())
    }

    /// Advances the machine, and returns the root motion of the step. Multiply the whole character's transform by it,
    /// on the right.
    pub fn step(&mut self, seconds: f32) -> Result<Transform> {
        if !(0.0..=LONGEST_STEP.1).contains(&seconds) {
            let help = format!("give seconds from 0 to {}", LONGEST_STEP.1);
            return Err(Error::invalid(format!("{seconds} is no usable step")).with_help(help));
        }
        let parts = (seconds / LONGEST_STEP.0).ceil();
        let root =
            (0..parts as usize).fold(Rigid::identity(), |root, _| self.inner.step(seconds / parts).1.taken_from(root));
        let Rigid { translation, rotation } = self.inner.bound.stage.move_in_world(root);
        Ok(Transform { translation: translation.into(), rotation: rotation.coords.into() })
    }

    /// The name of the current state. During a cross-fade, this is the state that is fading in.
    pub fn state(&self) -> &str {
        &self.inner.bound.graph.states[self.inner.playback.state()].name
    }

    /// Each clip's name, and its own speed on this character in metres a second.
    pub fn speeds(&self) -> impl Iterator<Item = (&str, f32)> {
        let BoundGraph { graph, bound_clips, stage, .. } = &*self.inner.bound;
        graph.clips.iter().zip(bound_clips).map(|(clip, bound_clip)| (&*clip.name, bound_clip.speed / stage.scale))
    }

    /// What was repaired in the takes, and what could not be met on this character.
    pub fn warnings(&self) -> &[Warning] {
        &self.warnings
    }
}

impl Character {
    /// Retargets the clips of a graph onto this character, and returns a machine at its start. The edits of the
    /// `options` follow those of each clip.
    pub fn machine(&self, graph: &Graph, options: &Options) -> Result<Machine> {
        let reader = Arc::new(Reader::new(graph.files.clone()));
        reader.include(&graph.inputs);
        let graph = &graph.data;
        let mut options = options.clone();
        let mut drafts = Vec::new();
        let mut warnings = Vec::new();
        for clip in &graph.clips {
            let reading = ReadOptions::of(reader.clone(), clip.animation.as_deref(), clip.actor.as_deref());
            let take = Take::read(&clip.take, &Map::read(&clip.maps, &reading)?, &reading)?;
            // All clips share one rate.
            options.frame_rate = FrameRate::Fixed(options.frame_rate.resolve(take.raw.clip.rate));
            let looping = clip.is_loop.then(|| Loop::default().into());
            let edits = clip.edits.iter().chain(&options.edits).cloned().chain(looping).collect();
            let blame = |error: Error| {
                if error.file().is_some() { error } else { error.moved_to(clip.line.clone()).in_file(&graph.path) }
            };
            let (mut draft, _) = edited(self, &take, &Options { edits, ..options.clone() }, &reader).map_err(blame)?;
            draft.source.is_loop = clip.is_loop;
            let unmet = draft.solved.take().into_iter().flat_map(|solved| solved.unmet);
            let all = take.warnings().iter().cloned().chain(std::mem::take(&mut draft.warnings)).chain(unmet);
            warnings.extend(all.map(|warning| warning.clone().in_clip(&clip.name)));
            drafts.push(draft);
        }
        retarget_author::share_performer(&mut drafts.iter_mut().collect::<Vec<_>>(), &self.body);
        let bound_clips = drafts.into_iter().map(|draft| BoundClip::new(draft, &self.body)).collect();
        let bound = BoundGraph::new(graph.clone(), bound_clips, self.body.stage)?;
        warnings.extend(bound.warnings());
        let inner = compose::Machine::new(Arc::new(bound), 0.0);
        Ok(Machine {
            inner,
            owner: self.identity.clone(),
            inputs: reader.take_inputs().into(),
            warnings: warnings.into(),
        })
    }

    /// A machine's current pose, without root motion: the local transform of each node that it moves, with the node's
    /// index in the file.
    pub fn pose(&self, machine: &Machine) -> Result<Vec<(usize, Transform)>> {
        self.check_machine(machine)?;
        let clip = self.baker().clip(&machine.inner.playback.pose(&machine.inner.bound, &self.body));
        Ok(self.transforms(&self.model.animation("", clip)).collect())
    }

    /// Bakes the script of a machine's graph, from its start, into one clip with its contacts held.
    pub fn compose(&self, machine: &Machine, options: &Options) -> Result<Motion> {
        self.check_machine(machine)?;
        self.baked(machine, &compose::Machine::new(machine.inner.bound.clone(), 0.0).run(), options)
    }

    pub(crate) fn baked(&self, machine: &Machine, frames: &[Frame], options: &Options) -> Result<Motion> {
        let bound = &machine.inner.bound;
        let graph = &bound.graph;
        let name = graph.path.file_stem().unwrap_or_default().to_string_lossy().into_owned();
        let mut draft = Draft { name, ..compose::bake(bound, &self.body, frames) };
        draft.solve(&self.body, &self.ranges, options.contacts);
        let mut motion = Motion::of(self, draft, &graph.path, options)?;
        motion.inputs.extend(&machine.inputs);
        Ok(motion)
    }

    pub(crate) fn check_machine(&self, machine: &Machine) -> Result<()> {
        if Arc::ptr_eq(&machine.owner, &self.identity) {
            return Ok(());
        }
        Err(Error::invalid("the machine was made for another character").with_help("start its graph on this one"))
    }
}
