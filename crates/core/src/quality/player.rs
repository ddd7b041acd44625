//! Plays an animation as a glTF player does, at every frame and half way to the next.

use std::ops::Range;

use crate::data::animation::{Animation, Channel, Values};
use crate::data::model::Model;
use crate::math::lanes::{Affines, LANES, Rotations, Vectors, vectorised};
use crate::math::{Affine, Quat, Trs, Vec3, sort_by_rank};

/// The last lane of a block is the first of the next, so that every step from frame to frame lies within one block.
const STRIDE: usize = LANES - 1;
/// A key this near a frame is on it, as a share of its time: the rounding of single precision.
const SAME_TIME: f32 = 4e-7;

/// The character at several moments, which are one frame apart unless they are a [glance](Player::glance).
pub(super) struct Block<'a> {
    /// The frame of the first lane.
    pub first: usize,
    /// The frame of each lane.
    pub frames: [usize; LANES],
    /// Whether the moments lie half a frame after their frames.
    pub is_between: bool,
    /// The lanes that no other block has, and that are within the clip.
    pub lanes: Range<usize>,
    /// Each node on the stage. Only those that were asked for are posed.
    pub nodes: &'a [Affines],
}

impl Block<'_> {
    /// The lanes from the first of these frames to the last.
    pub fn lanes_in(&self, frames: Range<usize>) -> Range<usize> {
        let end = frames.end.saturating_sub(self.first + usize::from(self.is_between));
        frames.start.saturating_sub(self.first)..end.min(self.lanes.end)
    }

    /// The time of a lane, in half frames.
    pub fn moment(&self, lane: usize) -> usize {
        2 * self.frames[lane] + usize::from(self.is_between)
    }
}

/// Entries that each last for some frames, sorted so that those of each block are at hand without a search.
pub(super) struct Schedule<T> {
    /// The entries that have not started, with the earliest at the end.
    waiting: Vec<(Range<usize>, T)>,
    current: Vec<(Range<usize>, T)>,
}

impl<T> Schedule<T> {
    pub fn new(entries: impl Iterator<Item = (Range<usize>, T)>) -> Self {
        let mut waiting: Vec<_> = entries.collect();
        sort_by_rank(&mut waiting, |(frames, _)| usize::MAX - frames.start);
        Self { waiting, current: Vec::new() }
    }

    /// The entries that overlap a block. Blocks must come in order.
    pub fn during(&mut self, block: &Block) -> &[(Range<usize>, T)] {
        self.current.retain(|(frames, _)| frames.end > block.first);
        while let Some(entry) = self.waiting.pop_if(|(frames, _)| frames.start < block.first + STRIDE) {
            self.current.push(entry);
        }
        &self.current
    }
}

pub(super) struct Player<'a> {
    rate: f32,
    frames: usize,
    stage: Affines,
    /// The posed nodes, parents first.
    tracks: Vec<NodeTrack<'a>>,
}

/// One node's motion.
struct NodeTrack<'a> {
    joint: usize,
    parent: Option<usize>,
    /// The node's rest transform, with its constant channels applied.
    rest: Trs,
    /// Linear keys on every frame, which are read a block at a time.
    translations: Option<&'a [Vec3]>,
    rotations: Option<&'a [Quat]>,
    /// Any other keys, each with its cursor.
    others: Vec<(&'a Channel, usize)>,
}

impl<'a> Player<'a> {
    /// Poses `joints` and what they hang from, on the `stage`, for some frames at a rate.
    pub fn new(
        model: &Model,
        stage: Affine,
        (frames, rate): (usize, f32),
        animation: &'a Animation,
        joints: impl Iterator<Item = usize>,
    ) -> Self {
        let mut tracks: Vec<Option<NodeTrack>> = model.nodes.iter().map(|_| None).collect();
        for joint in joints {
            let mut next = Some(joint);
            while let Some(joint) = next.filter(|&joint| tracks[joint].is_none()) {
                next = model.skeleton.parents()[joint];
                let rest = model.nodes[joint].rest;
                let others = Vec::new();
                tracks[joint] =
                    Some(NodeTrack { joint, parent: next, rest, translations: None, rotations: None, others });
            }
        }

        let grid: Vec<f32> = (0..frames).map(|frame| frame as f32 / rate).collect();
        let is_on_grid = |times: &[f32]| {
            let is_same = |all, (time, frame): (&f32, &f32)| all & ((time - frame).abs() <= SAME_TIME * frame);
            times.len() == frames && times.iter().zip(&grid).fold(true, is_same)
        };
        for channel in &animation.channels {
            let Some(Some(track)) = tracks.get_mut(channel.joint) else { continue };
            match &channel.values {
                _ if channel.times.len() == 1 => channel.apply(0.0, &mut track.rest),
                Values::Translations(keys) if is_on_grid(&channel.times) => track.translations = Some(keys),
                Values::Rotations(keys) if is_on_grid(&channel.times) => track.rotations = Some(keys),
                _ => track.others.push((channel, 0)),
            }
        }
        Self { rate, frames, stage: Affines::splat(stage), tracks: tracks.into_iter().flatten().collect() }
    }

    /// Calls `show` with each block of the clip, in order.
    pub fn play(mut self, mut show: impl FnMut(&Block)) {
        let mut nodes = self.nodes();
        for first in (0..self.frames).step_by(STRIDE) {
            let frames = std::array::from_fn(|lane| (first + lane).min(self.frames - 1));
            for is_between in [false, true] {
                pose(&mut self, frames, is_between, &mut nodes);
                let lanes = 0..STRIDE.min(self.frames - first - usize::from(is_between));
                show(&Block { first, frames, is_between, lanes, nodes: &nodes });
            }
        }
    }

    /// Calls `show` with blocks of some frames only, in their order.
    pub fn glance(mut self, frames: &[usize], mut show: impl FnMut(&Block)) {
        let mut nodes = self.nodes();
        for some in frames.chunks(LANES) {
            let frames = std::array::from_fn(|lane| some[lane.min(some.len() - 1)]);
            pose(&mut self, frames, false, &mut nodes);
            show(&Block { first: some[0], frames, is_between: false, lanes: 0..some.len(), nodes: &nodes });
        }
    }

    /// Room for all the nodes that are posed.
    fn nodes(&self) -> Vec<Affines> {
        vec![self.stage; self.tracks.last().map_or(0, |track| track.joint + 1)]
    }
}

fn pose(player: &mut Player, from: [usize; LANES], is_between: bool, nodes: &mut [Affines]) {
    // At a frame both keys are the same one, so that a single formula serves.
    let to = from.map(|frame| (frame + usize::from(is_between)).min(player.frames - 1));
    let times: [f32; LANES] = std::array::from_fn(|lane| (from[lane] + to[lane]) as f32 / 2.0 / player.rate);
    vectorised!(simd => for track in &mut player.tracks {
        let mut translation = Vectors::splat(simd, track.rest.translation);
        let mut rotation = Rotations::splat(simd, track.rest.rotation);
        let mut scale = Vectors::splat(simd, track.rest.scale);
        if !track.others.is_empty() {
            let played = track.one_by_one(&times);
            translation = Vectors::from_fn(simd, |lane| played[lane].translation);
            rotation = Rotations::from_fn(simd, |lane| played[lane].rotation);
            scale = Vectors::from_fn(simd, |lane| played[lane].scale);
        }
        if let Some(keys) = track.translations {
            translation = Vectors::from_fn(simd, |lane| keys[from[lane]] + keys[to[lane]]) * 0.5;
        }
        if let Some(keys) = track.rotations {
            let before = Rotations::from_fn(simd, |lane| keys[from[lane]]);
            rotation = before.halfway(Rotations::from_fn(simd, |lane| keys[to[lane]]));
        }
        let parent = track.parent.map_or(&player.stage, |parent| &nodes[parent]);
        nodes[track.joint] = parent.after(simd, &Affines::new(translation, rotation, scale));
    });
}

impl NodeTrack<'_> {
    /// The node at some times, as its `others` move it.
    fn one_by_one(&mut self, times: &[f32; LANES]) -> [Trs; LANES] {
        let mut nodes = [self.rest; LANES];
        for (channel, cursor) in &mut self.others {
            nodes.iter_mut().zip(times).for_each(|(node, &time)| channel.apply_near(cursor, time, node));
        }
        nodes
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::data::model::NodeSpec;
    use crate::math::{FORWARD, LEFT, UP};

    const RATE: f32 = 30.0;
    const FRAMES: usize = 31;

    #[test]
    fn the_player_agrees_with_the_model_on_dense_and_sparse_keys() {
        let rest = Trs { translation: Vec3::new(0.1, 0.3, 0.2), ..Trs::identity() };
        let node =
            |index: usize| NodeSpec { name: String::new(), parent: index.checked_sub(1), index, rest, is_bone: true };
        let model = &Model::new((0..6).map(node).collect(), Vec::new(), Vec::new()).unwrap();
        let stage =
            Affine::from(Trs { rotation: Quat::from_euler_angles(0.0, 1.0, 0.0), scale: Vec3::repeat(1.2), ..rest });
        let turned = |key: usize| Quat::from_euler_angles(key as f32, 0.3, 2.0 * key as f32);
        let dense: Vec<f32> = (0..FRAMES).map(|frame| frame as f32 / RATE).collect();
        let sparse = || vec![0.11, 0.42, 0.77];
        let kinds = [
            (dense, Values::Rotations((0..FRAMES).map(turned).collect())),
            (sparse(), Values::Rotations((0..3).map(turned).collect())),
            (sparse(), Values::Stepped(Box::new(Values::Scales([1.0, 0.5, 2.0].map(Vec3::repeat).to_vec())))),
            (sparse(), Values::Cubic(Box::new(Values::Translations([LEFT, UP, FORWARD].repeat(3))))),
        ];
        let channels = kinds.into_iter().enumerate().map(|(joint, (times, values))| Channel { joint, times, values });
        let animation = Animation { name: String::new(), channels: channels.collect() };
        let mut moments = Vec::new();
        Player::new(model, stage, (FRAMES, RATE), &animation, 0..model.nodes.len()).play(|block| {
            for lane in block.lanes.clone() {
                moments.push(block.moment(lane));
                for (wanted, found) in
                    model.play(&animation, block.moment(lane) as f32 / 2.0 / RATE).iter().zip(block.nodes)
                {
                    assert!(
                        (stage.point(wanted.translation) - Vec3::from(found.origin.map(|lanes| lanes.0[lane]))).norm()
                            < 1e-4
                    );
                }
            }
        });
        moments.sort_unstable();
        assert!(moments.into_iter().eq(0..2 * FRAMES - 1));
    }
}
