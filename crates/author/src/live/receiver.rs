//! From packets to poses. The protocol numbers no frames, and marks neither end of one.
//!
//! Senders put their time message first in a frame's only packet, or in the last of several, so a packet that has one
//! ends a frame. Failing that, a bone that comes again starts the next.

use std::collections::VecDeque;
use std::time::Duration;

use retarget_core::math::Rigid;
use retarget_core::math::signal::median;

use super::pose::{BONES, HIPS, Pose};
use super::upright::Upright;
use super::vmc::{self, Message};

/// A sender's clock that strays farther than this from ours in one step has been set anew, in seconds.
const CLOCK_JUMP: f64 = 1.0;
/// Frames are at least this far apart, in seconds.
const SHORTEST_STEP: f64 = 5e-4;
/// The sender's period is the median of this many steps.
const STEPS_KEPT: usize = 15;
/// A bone that is missing from a frame goes on as it moved, for this long in seconds and this many steps, and then holds.
const LONGEST_GUESS: f64 = 0.07;
const MOST_STEPS_GUESSED: f64 = 3.0;

/// What has become of a sender's packets.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Counts {
    /// The poses that were given out.
    pub frames: u64,
    /// Frames that were not there when due, by the gaps in the sender's clock.
    pub lost: u64,
    /// Frames that lacked bones which the one before had.
    pub incomplete: u64,
    /// Packets that came after a newer frame, and were left out.
    pub late: u64,
    /// Packets that were not OSC, or had a message that could not be used. Their other messages were used.
    pub malformed: u64,
}

/// Puts the packets of the VMC protocol together into [`Pose`]s. Its memory is fixed, whatever is sent.
#[derive(Debug, Clone)]
pub struct Receiver {
    /// A slot for each bone of a pose, and last one for the root.
    slots: Vec<Slot>,
    /// When the latest packet of the frame under way arrived.
    arrival: f64,
    /// The time of the latest pose, and when it arrived.
    latest: Option<(f64, f64)>,
    /// The sender's clock at the latest pose that had one, and that pose's time.
    stamp: Option<(f64, f64)>,
    steps: VecDeque<f32>,
    counts: Counts,
    upright: Upright,
}

#[derive(Debug, Clone, Copy, Default)]
struct Slot {
    /// The transform that has come in the frame under way.
    fresh: Option<Rigid>,
    /// The latest two that came, newest first, with their times.
    past: [Option<(f64, Rigid)>; 2],
}

impl Default for Receiver {
    fn default() -> Self {
        let slots = vec![Slot::default(); BONES.len() + 1];
        let steps = VecDeque::new();
        Self {
            slots,
            arrival: 0.0,
            latest: None,
            stamp: None,
            steps,
            counts: Counts::default(),
            upright: Upright::default(),
        }
    }
}

impl Receiver {
    /// Reads one UDP packet, which arrived this long after any fixed moment, and returns the poses that it completes.
    ///
    /// Their times start at zero and always rise. They follow the sender's clock, so a network's jitter is not in them.
    /// Y is up in them, even if the sender's avatar has a turned node above its hips.
    pub fn receive(&mut self, packet: &[u8], arrival: Duration) -> Vec<Pose> {
        let (messages, is_sound) = vmc::decode(packet);
        self.counts.malformed += u64::from(!is_sound);
        let clock = |message: &Message| if let Message::Time(clock) = *message { Some(clock) } else { None };
        let behind = self.stamp.zip(messages.iter().rev().find_map(clock)).map(|((latest, _), clock)| latest - clock);
        if behind.is_some_and(|behind| 0.0 < behind && behind < CLOCK_JUMP) {
            self.counts.late += 1;
            return Vec::new();
        }

        let mut poses = Vec::new();
        let mut clock = None;
        let mut has_bones = false;
        for message in messages {
            let (slot, place) = match message {
                Message::Root(place) => (BONES.len(), place),
                Message::Bone(bone, place) => (bone, place),
                Message::Time(time) => {
                    // Two times in one packet belong to two frames.
                    poses.extend(clock.replace(time).and_then(|earlier| self.close(Some(earlier))));
                    continue;
                }
            };
            if self.slots[slot].fresh.is_some() {
                // A time that comes before all of a packet's bones is theirs.
                poses.extend(self.close(clock.take_if(|_| has_bones)));
            }
            (self.slots[slot].fresh, self.arrival, has_bones) = (Some(place), arrival.as_secs_f64(), true);
        }
        poses.extend(clock.and_then(|clock| self.close(Some(clock))));
        poses
    }

    /// Ends the frame under way, if there is one. Call it when the sender falls silent.
    pub fn flush(&mut self) -> Option<Pose> {
        self.close(None)
    }

    /// The counts since the receiver was made.
    pub fn counts(&self) -> Counts {
        self.counts
    }

    fn close(&mut self, clock: Option<f64>) -> Option<Pose> {
        let has_bones = self.slots[..BONES.len()].iter().any(|slot| slot.fresh.or(slot.latest()).is_some());
        if !has_bones || self.slots.iter().all(|slot| slot.fresh.is_none()) {
            return None;
        }
        // Whoever starts to listen in the middle of a frame has missed its hips.
        let is_stub = self.slots[HIPS].fresh.is_none() && self.slots.iter().all(|slot| slot.latest().is_none());
        let before = self.latest.map(|(time, _)| time);
        let time = if is_stub { 0.0 } else { self.advance(clock) };
        let was_there = |slot: &Slot| before.is_some() && slot.past[0].map(|(time, _)| time) == before;
        self.counts.incomplete += u64::from(self.slots.iter().any(|slot| slot.fresh.is_none() && was_there(slot)));

        let mut bones: Vec<Option<Rigid>> = self.slots.iter_mut().map(|slot| slot.take(time)).collect();
        if is_stub {
            return None;
        }
        let root = bones.pop().flatten();
        let mut pose = Pose { time, bones };
        let turn = self.upright.turn(&pose);
        let hips = pose.bones[HIPS].map(|hips| turn * hips);
        pose.bones[HIPS] = root.map(|root| root * hips.unwrap_or_else(Rigid::identity)).or(hips);
        self.counts.frames += 1;
        Some(pose)
    }

    /// The time of the frame that ends: by the sender's clock where that makes sense, and else by ours.
    fn advance(&mut self, clock: Option<f64>) -> f64 {
        let period = median(self.steps.iter().copied()).map(f64::from);
        let time = self.latest.map_or(0.0, |(before, arrival)| {
            let waited = (self.arrival - arrival).max(0.0);
            let told = clock.zip(self.stamp).filter(|(clock, (earlier, _))| clock > earlier);
            let told = told.map(|(clock, (earlier, time))| time + (clock - earlier) - before);
            let step = match (told.filter(|&told| -CLOCK_JUMP < told && told < waited + CLOCK_JUMP), period) {
                (Some(told), _) => {
                    self.note(told, period);
                    told
                }
                // Only its time was lost.
                (None, Some(period)) if waited < CLOCK_JUMP && self.stamp.is_some_and(|(_, time)| time == before) => {
                    period
                }
                (None, _) => waited,
            };
            before + step.max(SHORTEST_STEP)
        });
        self.latest = Some((time, self.arrival));
        self.stamp = clock.map(|clock| (clock, time)).or(self.stamp);
        time
    }

    /// A long gap is a pause, and no loss.
    fn note(&mut self, step: f64, period: Option<f64>) {
        if (SHORTEST_STEP..CLOCK_JUMP).contains(&step) {
            self.counts.lost += period.map_or(0, |period| ((step / period).round() as u64).saturating_sub(1));
            self.steps.truncate(STEPS_KEPT - 1);
            self.steps.push_front(step as f32);
        }
    }
}

impl Slot {
    fn latest(&self) -> Option<Rigid> {
        self.past[0].map(|(_, place)| place)
    }

    /// Where the bone is in the frame that ends. One that stood still while the rest moved on would jerk its limb.
    fn take(&mut self, time: f64) -> Option<Rigid> {
        if let Some(fresh) = self.fresh.take() {
            self.past = [Some((time, fresh)), self.past[0]];
        }
        match self.past {
            [Some((last, to)), Some((first, from))] if first < last && last < time && time < last + LONGEST_GUESS => {
                let amount = 1.0 + ((time - last) / (last - first)).min(MOST_STEPS_GUESSED) as f32;
                Some(from.blend(to, amount))
            }
            _ => self.latest(),
        }
    }
}
