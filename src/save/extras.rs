//! What a game wants to know about a motion, for its animation's `extras`. docs/engines.md describes each field.

use retarget_core::math::Vec3;
use retarget_core::target::TargetBody;
use retarget_formats::seal;
use serde::Serialize;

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
    root_node: Option<usize>,
    travel: [f32; 3],
    speed: f32,
    turn: f32,
    events: Vec<Event>,
    contacts: Vec<ContactSpan>,
    /// The file's checksum. It is in the extras so that an editor that keeps them keeps it too, and its changes show.
    seal: &'static str,
}

#[derive(Debug, Serialize)]
struct Event {
    name: &'static str,
    part: String,
    time: f32,
}

impl Extras {
    pub fn new(motion: &Motion, body: &TargetBody, root_node: Option<usize>) -> Self {
        let travel = &motion.baked.travel;
        let rate = motion.poses.rate;
        let last = motion.frames() - 1;
        // On a treadmill, or in a cycle in place, it is the floor that travels.
        let belt_step = motion.contacts.belt * body.stride_scale() / rate;
        let steps = travel.places.windows(2).map(|pair| pair[1] - pair[0] - belt_step);
        let length = steps.map(|step| f64::from(step.norm())).sum::<f64>() as f32 / body.stage.scale;
        let way: Vec3 = travel.places[last] - travel.places[0] - belt_step * last as f32;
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
            travel: (body.stage.turn.inverse() * way / body.stage.scale).into(),
            speed: length * rate / last.max(1) as f32,
            turn: (travel.headings[last] - travel.headings[0]).to_degrees(),
            events: footsteps(motion),
            contacts: motion.contacts(),
            seal: seal::BLANK,
        }
    }
}

/// Each landing of a foot, in order. A foot that is down from the start has not landed, nor has one that only goes
/// from sticking to sliding.
fn footsteps(motion: &Motion) -> Vec<Event> {
    let bone_map = &motion.source.rig.bone_map;
    let supports = &motion.contacts.supports;
    let mut events = Vec::new();
    for foot in bone_map.parts().filter(|&part| bone_map.is_foot(part)) {
        let mut free_from = 0;
        for contact in supports.iter().filter(|contact| contact.part == foot) {
            if contact.frames.start > free_from {
                let time = contact.frames.start as f32 / motion.poses.rate;
                events.push(Event { name: "footstep", part: bone_map.describe(foot), time });
            }
            free_from = contact.frames.end;
        }
    }
    events.sort_by(|a, b| a.time.total_cmp(&b.time));
    events
}
