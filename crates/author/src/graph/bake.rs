//! From what a machine decides to poses: those of one frame, or a draft of many. Both blend alike.

use retarget_core::data::poses::{WorldClip, sampled};
use retarget_core::target::TargetBody;

use super::playback::{Frame, Play, Playback};
use super::{BoundClip, BoundGraph, footing};
use crate::draft::{Draft, Mask};

/// A contact may be held for this share of a frame longer than its bound clip has it.
const LINGERING: f32 = 0.25;

impl Playback {
    /// The blended pose as a clip of one frame, relative to the root.
    pub fn pose(&self, bound: &BoundGraph, body: &TargetBody) -> WorldClip {
        let mixed = |mut under: WorldClip, over: &WorldClip, amount: f32| {
            body.rig.blend(under.frame_mut(0), over.frame(0), &|_| amount);
            under
        };
        let of_play = |play: &Play| {
            let samples = self.samples(bound, play);
            let of_sample = |index: usize| {
                let bound_clip = &bound.bound_clips[samples[index].clip];
                sampled(&bound_clip.draft.poses, &[bound_clip.frame(samples[index].moment)])
            };
            if samples[1].share > 0.0 { mixed(of_sample(0), &of_sample(1), samples[1].share) } else { of_sample(0) }
        };
        let mut pose = of_play(&self.plays[0]);
        for play in &self.plays[1..] {
            pose = mixed(pose, &of_play(play), play.amount());
        }
        body.rig.connect(pose.frame_mut(0));
        pose
    }
}

/// Joins a machine's frames into one draft, which is not solved.
pub fn bake(bound: &BoundGraph, body: &TargetBody, frames: &[Frame]) -> Draft {
    let playbacks = &frames.iter().map(|frame| &frame.playback).collect::<Vec<_>>();
    // Only the frames from the start of the latest play on can still change. They are open.
    let (mut opened, mut open, _) = draft_of(bound, body, playbacks, 0);
    let mut done = open.part(&(0..1));
    for number in 1..=playbacks[playbacks.len() - 1].present().number {
        let (start, mut next, amounts) = draft_of(bound, body, playbacks, number);
        done.join(open.part(&(0..start - opened + 1)));
        open.cut(&(start - opened..open.frames()));
        let shared = open.frames();
        open.mix(body, &next.part(&(0..shared)), &Mask::whole(&next, body), |frame| amounts[frame]);
        // The last frame of all may be amid a fade.
        if next.frames() > shared {
            next.cut(&(shared - 1..next.frames()));
            open.join(next);
        }
        opened = start;
    }
    done.join(open);
    done.source.is_loop = false;
    footing::carry(&mut done, body, frames);
    done
}

/// The first frame of a play, the play alone and in place, and how far it has faded in in each of its frames.
fn draft_of(bound: &BoundGraph, body: &TargetBody, playbacks: &[&Playback], number: usize) -> (usize, Draft, Vec<f32>) {
    let start = playbacks.partition_point(|playback| playback.present().number < number);
    let frames: Vec<(&Playback, &Play)> =
        playbacks[start..].iter().map_while(|&playback| Some((playback, playback.play(number)?))).collect();
    let samples: Vec<_> = frames.iter().map(|(playback, play)| playback.samples(bound, play)).collect();
    let shares = |clip: usize| -> Vec<f32> {
        samples
            .iter()
            .map(|pair| pair.iter().filter(|sample| sample.clip == clip).map(|sample| sample.share).sum())
            .collect()
    };
    let alone = |clip: usize| {
        let moments: Vec<f64> = frames.iter().map(|(playback, play)| playback.moment(bound, play, clip)).collect();
        played(&bound.bound_clips[clip], body, &moments)
    };
    let first = samples[0][0].clip;
    let (mut draft, mut totals) = (alone(first), shares(first));
    for &clip in bound.graph.states[frames[0].1.state].clips.iter().filter(|&&clip| clip != first) {
        let shares = shares(clip);
        if shares.iter().any(|&share| share > 0.0) {
            totals.iter_mut().zip(&shares).for_each(|(total, share)| *total += share);
            let amount = |frame: usize| shares[frame] / totals[frame].max(f32::MIN_POSITIVE);
            draft.mix(body, &alone(clip), &Mask::whole(&draft, body), amount);
        }
    }
    (start, draft, frames.iter().map(|(_, play)| play.amount()).collect())
}

/// A bound clip at some moments, which never fall.
fn played(bound_clip: &BoundClip, body: &TargetBody, moments: &[f64]) -> Draft {
    let mut draft = bound_clip.draft.clone();
    let mut skipped = 0.0;
    if bound_clip.is_loop() {
        skipped = moments[0] - moments[0].rem_euclid(bound_clip.last());
        draft.repeat(body, ((moments[moments.len() - 1] - skipped) / bound_clip.last()) as usize + 1);
    }
    let last = (draft.frames() - 1) as f32;
    let moments: Vec<f32> = moments.iter().map(|moment| ((moment - skipped) as f32).clamp(0.0, last)).collect();
    let own = draft.contacts.supports.clone();
    draft.resample(body, &moments);
    // A bound clip is solved, so its foot leaves right after a contact. Held for part of a frame more, it would kick.
    for contact in draft.contacts.supports.iter_mut().filter(|contact| contact.frames.len() > 1) {
        let end = (moments[contact.frames.end - 1] - LINGERING).ceil().max(0.0) as usize;
        let is_down = own.iter().any(|own| own.part == contact.part && own.frames.contains(&end));
        contact.frames.end -= usize::from(!is_down);
    }
    draft
}
