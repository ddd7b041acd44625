//! What a game wants to know about a motion, for its animation's `extras`. docs/engines.md describes each field.

use retarget_core::math::{Quat, Vec3};
use retarget_core::target::TargetBody;
use retarget_formats::seal;
use serde::Serialize;

use super::events::{Event, events};
use crate::{ContactSpan, Motion, RootMotion};

/// The version of the extras. It rises only when a field changes its meaning, and not when one is added.
pub(crate) const VERSION: u32 = 1;

#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Extras {
    version: u32,
    frame_rate: f32,
    frames: usize,
    r#loop: bool,
    root_motion: &'static str,
    /// The index of the root bone's node, whether or not this clip's travel is on it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) root_node: Option<usize>,
    travel: [f32; 3],
    speed: f32,
    turn: f32,
    /// For a clip in place that does not travel evenly, the `travel` and the `turn` up to each frame.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    path: Vec<[f32; 4]>,
    pub(super) events: Vec<Event>,
    contacts: Vec<ContactSpan>,
    /// The file's checksum. It is in the extras so that an editor that keeps them keeps it too, and its changes show.
    seal: &'static str,
}

impl Extras {
    pub fn new(motion: &Motion, body: &TargetBody, root_node: Option<usize>) -> Self {
        let travel = &motion.baked.travel;
        let rate = motion.poses.rate;
        let last = motion.frames() - 1;
        // On a treadmill, or in a cycle in place, it is the floor that travels.
        let belt = motion.contacts.belt * body.stride_scale();
        // A clip in place is written as its root sees it at the start.
        let is_in_place = motion.baked.root_motion == RootMotion::InPlace;
        let axes = if is_in_place { travel.at(0).rotation } else { Quat::identity() };
        let way = |frame: usize| -> Vec3 {
            let way = travel.places[frame] - travel.places[0] - belt * frame as f32 / rate;
            (axes * body.stage.turn).inverse() * way / body.stage.scale
        };
        let turn = |frame: usize| (travel.headings[frame] - travel.headings[0]).to_degrees();
        let path = (0..=last).filter(|_| is_in_place && !travel.is_even);
        Self {
            version: VERSION,
            frame_rate: rate,
            frames: motion.frames(),
            r#loop: motion.baked.is_loop,
            root_motion: match motion.baked.root_motion {
                RootMotion::Hips => "hips",
                RootMotion::Root => "root",
                RootMotion::InPlace => "in-place",
            },
            root_node,
            travel: way(last).into(),
            speed: travel.speed(belt, rate) / body.stage.scale,
            turn: turn(last),
            path: path.map(|frame| way(frame).push(turn(frame)).into()).collect(),
            events: events(motion),
            contacts: motion.contacts(),
            seal: seal::BLANK,
        }
    }
}
