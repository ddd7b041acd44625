//! The crowd of a graph: steered, baked agent by agent, and written as one scene.

use std::borrow::Cow;
use std::f32::consts::TAU;
use std::path::Path;

use rayon::prelude::*;
use retarget_author::graph as compose;
use retarget_author::graph::file::Disc;
use retarget_author::graph::{BoundClip, BoundGraph, CrowdPaths, Frame};
use retarget_core::data::animation::{Animation, Channel};
use retarget_core::error::{Error, Result, Warning, WarningKind};
use retarget_core::math::rotation::about;
use retarget_core::math::signal::spread;
use retarget_core::math::{FORWARD, Rigid, UP, horizontal};
use retarget_formats::files::Inputs;
use retarget_formats::gltf::{Addition, Container};
use retarget_formats::seal;
use retarget_preview::{Agent, PreviewClip, bodily_points};
use serde_json::json;

use crate::preview::{self, show};
use crate::save::extras;
use crate::{Character, Machine, Motion, Options, PreviewFormat, PreviewOptions, RootMotion, SaveFormat};

/// An agent's radius is measured in this many poses of each clip, on about this many vertices.
const MEASURED: (usize, usize) = (60, 5000);
/// Blends and turns reach a little farther than any clip, so the radius is this many times as long.
const ROOM: f32 = 1.05;
/// A preview draws an obstacle as a fence with this many sides and this height, in metres on the stage.
const FENCE: (usize, f32) = (16, 0.7);

/// The paths of a graph's agents. Their poses are made only when the crowd is saved or previewed, on all cores.
pub struct Crowd {
    machine: Machine,
    options: Options,
    paths: CrowdPaths,
    /// The radius of each agent, in the character's world and not on the stage.
    radius: f32,
}

impl Crowd {
    /// The number of agents.
    pub fn count(&self) -> usize {
        self.paths.agents.len()
    }

    /// The time from the crowd's first frame to its last, in seconds.
    pub fn duration(&self) -> f32 {
        (self.bound().frames - 1) as f32 / self.bound().rate
    }

    /// The radius of the disc that each agent keeps clear of the others, in metres.
    pub fn radius(&self) -> f32 {
        self.radius
    }

    /// The least distance between the centres of two agents, in metres; none if no two come near.
    pub fn closest(&self) -> Option<f32> {
        self.paths.closest.map(|distance| distance / self.bound().stage.scale)
    }

    fn bound(&self) -> &BoundGraph {
        &self.machine.inner.bound
    }

    fn inputs(&self, character: &Character) -> Inputs {
        let mut inputs = character.inputs.clone();
        inputs.extend(&self.machine.inputs);
        inputs
    }
}

impl Character {
    /// Steers the agents of the `[crowd]` in a machine's graph, for the graph's duration. The root motion must be on
    /// the hips.
    pub fn crowd(&self, machine: &Machine, options: &Options) -> Result<Crowd> {
        self.check_machine(machine)?;
        let bound = &machine.inner.bound;
        let scale = self.body.stage.scale;
        let refusal = |cause: &str, help: &str| Error::invalid(cause).in_file(&bound.graph.path).with_help(help);
        let crowd = bound.graph.crowd.as_ref().ok_or_else(|| refusal("the graph has no crowd", "add a [crowd]"))?;
        if options.root_motion != RootMotion::Hips {
            return Err(refusal("the agents of a crowd travel on their hips", "leave the root motion as it is"));
        }
        let played = bound.graph.states.iter().flat_map(|state| &state.clips);
        let reach = || played.map(|&clip| self.reach(&bound.bound_clips[clip])).fold(f32::EPSILON, f32::max);
        let radius = crowd.radius.unwrap_or_else(|| ROOM * reach());
        let paths = compose::simulate(bound, crowd, radius * scale)?;
        Ok(Crowd { machine: machine.clone(), options: options.clone(), paths, radius })
    }

    /// One agent's motion alone, as if it started where the character stands. It can be measured or saved as any other.
    pub fn agent(&self, crowd: &Crowd, index: usize) -> Result<Motion> {
        self.check_machine(&crowd.machine)?;
        let none =
            || Error::invalid(format!("there is no agent {index}")).with_help(format!("stay under {}", crowd.count()));
        let frames = crowd.paths.agents.get(index).ok_or_else(none)?;
        let back = frames[0].root.inverse();
        let frames: Vec<Frame> =
            frames.iter().map(|frame| Frame { root: back * frame.root, ..frame.clone() }).collect();
        self.baked(&crowd.machine, &frames, &crowd.options)
    }

    /// Writes a .glb or .gltf scene with a copy of the character for each agent, and one animation that moves them all.
    /// The copies share the meshes. The warnings are about contacts that could not be held.
    ///
    /// The file appears whole or not at all, and never replaces an input.
    pub fn save_crowd(&self, crowd: &Crowd, path: impl AsRef<Path>) -> Result<Vec<Warning>> {
        let path = path.as_ref();
        preview::save(self.crowd_bytes(crowd, SaveFormat::of(path)?), path, &crowd.inputs(self))
    }

    /// Gives the bytes and the warnings of the file that [`save_crowd`](Self::save_crowd) would write in this format.
    pub fn crowd_bytes(&self, crowd: &Crowd, format: SaveFormat) -> Result<(Vec<u8>, Vec<Warning>)> {
        let container = match format {
            SaveFormat::Glb => Container::Glb,
            SaveFormat::Gltf => Container::Gltf,
            _ => return Err(Error::invalid("a crowd is a glTF scene").with_help("use .glb or .gltf")),
        };
        let (agents, warnings) = self.agents(crowd)?;
        let places: Vec<_> =
            (1..).zip(&agents).map(|(number, agent)| (format!("agent {number}"), agent.place)).collect();
        let document = self.document.copies(&self.model, &places)?;
        let joints = self.model.nodes.len();
        let of_copy =
            |copy: usize| self.model.nodes.iter().map(move |node| node.index + copy * self.document.node_count());
        let nodes: Vec<usize> = (0..agents.len()).flat_map(of_copy).collect();

        let mut animation = Animation { name: agents[0].animation.name.clone(), channels: Vec::new() };
        for (copy, agent) in agents.into_iter().enumerate() {
            let moved = |channel: Channel| Channel { joint: channel.joint + copy * joints, ..channel };
            animation.channels.extend(agent.animation.channels.into_iter().map(moved));
        }
        let BoundGraph { rate, frames, .. } = crowd.bound();
        let extras =
            Some(json!({ "version": extras::VERSION, "frameRate": rate, "frames": frames, "seal": seal::BLANK }));
        let additions = [Addition { animation: Cow::Owned(animation), extras }];
        Ok((document.encode(&nodes, &additions, container, false)?.concat(), warnings))
    }

    /// Writes a preview of a crowd and its obstacles, as [`preview`](Self::preview) does of motions.
    pub fn preview_crowd(
        &self,
        crowd: &Crowd,
        path: impl AsRef<Path>,
        options: &PreviewOptions,
        mut progress: impl FnMut(usize, usize),
    ) -> Result<Vec<Warning>> {
        let path = path.as_ref();
        preview::save(
            self.draw_crowd(crowd, PreviewFormat::of(path)?, options, &mut progress),
            path,
            &crowd.inputs(self),
        )
    }

    /// Gives the bytes and the warnings of the file that [`preview_crowd`](Self::preview_crowd) would write.
    pub fn preview_crowd_bytes(
        &self,
        crowd: &Crowd,
        format: PreviewFormat,
        options: &PreviewOptions,
    ) -> Result<(Vec<u8>, Vec<Warning>)> {
        self.draw_crowd(crowd, format, options, &mut |_, _| {})
    }

    fn draw_crowd(
        &self,
        crowd: &Crowd,
        format: PreviewFormat,
        options: &PreviewOptions,
        progress: &mut dyn FnMut(usize, usize),
    ) -> preview::Drawn {
        let (agents, mut warnings) = self.agents(crowd)?;
        let mut show = show::of_character(self, &[], &mut warnings)?;
        let bound = crowd.bound();
        let fence = |disc: &Disc| {
            let centre = disc.centre + UP * show.floor;
            let height = UP * FENCE.1 / bound.stage.scale;
            let corner = |side: usize| centre + about(UP, TAU * side as f32 / FENCE.0 as f32) * FORWARD * disc.radius;
            let side =
                |side| [[corner(side), corner(side) + height], [corner(side) + height, corner(side + 1) + height]];
            (0..FENCE.0).flat_map(side).collect::<Vec<_>>()
        };
        let fences = bound.graph.crowd.iter().flat_map(|crowd| &crowd.obstacles).flat_map(fence).collect();
        let animation = Animation { name: agents[0].animation.name.clone(), channels: Vec::new() };
        show.acts = vec![PreviewClip { agents, fences, ..PreviewClip::bare(animation, crowd.duration(), bound.rate) }];
        show.notes.warn(&self.path, self.warnings().iter().chain(&warnings), None);
        preview::draw(&show, Some(&self.body), format, options, progress, warnings)
    }

    /// Bakes every agent in parallel. Only the keys of each motion are kept, since its poses take far more memory.
    fn agents(&self, crowd: &Crowd) -> Result<(Vec<Agent>, Vec<Warning>)> {
        let bake = |(index, frames): (usize, &Vec<Frame>)| {
            let motion = self.agent(crowd, index)?;
            let place = self.body.stage.move_in_world(frames[0].root);
            let fault = motion.warnings().first().map(|warning| format!("in agent {}: {warning}", index + 1));
            Ok((Agent { place, animation: motion.baked.animation }, fault))
        };
        let baked: Vec<Result<_>> = crowd.paths.agents.par_iter().enumerate().map(bake).collect();
        let (agents, faults): (Vec<Agent>, Vec<Option<String>>) = baked.into_iter().collect::<Result<_>>()?;
        let mut faults = faults.into_iter().flatten();
        let message = faults.next().map(|first| match faults.count() {
            0 => first,
            others => format!("{first}; {others} more agents miss something"),
        });
        Ok((agents, message.map(|message| Warning::new(WarningKind::Unmet, message)).into_iter().collect()))
    }

    /// The greatest horizontal distance of the skin from the root in a clip.
    fn reach(&self, bound_clip: &BoundClip) -> f32 {
        let poses = bound_clip.poses();
        let poses = poses
            .excerpt(&spread(poses.frames(), MEASURED.0).map(|frame| (frame, Rigid::identity())).collect::<Vec<_>>());
        let animation = self.model.animation("", self.baker().clip(&poses));
        let points =
            |frame| bodily_points(&self.model, &self.model.play(&animation, frame as f32 / poses.rate), MEASURED.1);
        (0..poses.frames())
            .flat_map(points)
            .map(|point| horizontal(point - self.body.stage.origin).norm())
            .fold(0.0, f32::max)
    }
}
