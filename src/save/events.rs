//! The moments of a motion at which a game plays a sound or acts.

use retarget_core::data::user_constraint::{Target, UserConstraintKind};
use retarget_core::math::signal::runs;
use serde::Serialize;

use crate::Motion;

#[derive(Debug, Serialize)]
pub(super) struct Event {
    name: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    part: Option<String>,
    pub time: f32,
    /// For a take-off, whether it leaves the whole body in the air.
    #[serde(skip_serializing_if = "Option::is_none")]
    airborne: Option<bool>,
}

impl Event {
    /// Its name, with its part if it has one.
    pub fn title(&self) -> String {
        self.part.as_ref().map_or_else(|| self.name.clone(), |part| format!("{} {part}", self.name))
    }
}

/// Each landing and take-off of a foot, and each named event, in order.
///
/// A foot that is down from the start has not landed, nor has one that only goes from sticking to sliding. A loop's last
/// frame is its first, so what happens there is listed once, at the start.
pub(super) fn events(motion: &Motion) -> Vec<Event> {
    let bone_map = &motion.source.rig.bone_map;
    let supports = &motion.contacts.supports;
    let period = motion.frames() - usize::from(motion.is_loop());
    let time = |frame: usize| (frame % period) as f32 / motion.poses.rate;
    let mut is_carried = vec![false; motion.frames()];
    supports.iter().for_each(|contact| is_carried[contact.frames.clone()].fill(true));

    let mut events = Vec::new();
    for foot in bone_map.parts().filter(|&part| bone_map.is_foot(part)) {
        let mut is_down = vec![false; motion.frames()];
        let own = supports.iter().filter(|contact| contact.part == foot);
        own.for_each(|contact| is_down[contact.frames.clone()].fill(true));
        for frame in (1..is_down.len()).filter(|&frame| is_down[frame] != is_down[frame - 1]) {
            let (name, airborne) =
                if is_down[frame] { ("footstep", None) } else { ("takeoff", Some(!is_carried[frame])) };
            events.push(Event {
                name: name.to_owned(),
                part: Some(bone_map.describe(foot)),
                time: time(frame),
                airborne,
            });
        }
    }
    for named in motion.user_constraints.iter().filter(|named| named.kind == UserConstraintKind::Event) {
        // Slow motion spreads an event over several frames, and a blend fades it.
        let spans = runs(named.targets.iter().map(|&Target { weight, .. }| weight > 0.5));
        let frames = spans.into_iter().map(|span| (span.start + span.end) / 2);
        let mut times: Vec<f32> = frames.map(time).collect();
        times.sort_by(f32::total_cmp);
        times.dedup();
        events.extend(times.into_iter().map(|time| Event {
            name: named.label.clone(),
            part: None,
            time,
            airborne: None,
        }));
    }
    events.sort_by(|a, b| a.time.total_cmp(&b.time));
    events
}
