//! Repairs glitches: the frames in which a joint is plainly where the capture put it, and not the performer.
//!
//! However fast a limb is, its speed rises and falls over several frames. A glitch is a short detour that begins and
//! ends with a *leap*, which the step beside it does not lead up to, or it is what a leap cuts off at an end of the
//! take. A limb that leaps impossibly far and stays there gets a few frames to arrive. No roles are needed, so a take
//! is repaired before it is recognised.

use std::ops::Range;

use super::{Calibration, lead};
use crate::data::clip::{RawTake, Track};
use crate::data::gaps::{Sample, bridge};
use crate::data::skeleton::Skeleton;
use crate::error::{Warning, WarningKind};
use crate::math::signal::{bridged, median, percentile, spread};
use crate::math::{Vec3, best_by, centroid, sort_by_rank};

/// A leap is a step of more than this in radians, plus what a joint can reverse in a frame at this many a second.
const SMALLEST_LEAP: f32 = 0.15;
const FASTEST_REVERSAL_PER_S: f32 = 5.0;
/// A leap is also larger than this share of its track's steps.
const USUAL: f32 = 0.9;
/// A radian of a rotation counts as much as this many limb lengths of a translation.
const LIMBS_PER_RADIAN: f32 = 0.5;
/// A step beside a leap is calm if it is less than this share of it.
const CALM: f32 = 0.4;
/// These sizes are in smallest leaps. One between calm steps is a snap from the first size, and needs no second snap to
/// confirm it from the second. No joint moves as far as the third in a frame, whatever the steps beside it.
const SNAP: f32 = 1.6;
const LONE_SNAP: f32 = 2.0;
const IMPOSSIBLE: f32 = 4.5;
/// Frames that are a glitch in this many tracks are wrong as a whole, as rows of zeros are. In the other tracks a jump
/// of this share of the smallest leap then shows it.
const WHOLE_FRAME: usize = 4;
const SHARED_LEAP: f32 = 0.1;
/// A glitch lasts at most this long for the smallest leap, in proportion for a larger one, and never longer than the
/// second time. Both are in seconds.
const LONGEST_GLITCH: (f32, f32) = (0.13, 1.0);

/// Some frames of a joint that were replaced.
#[derive(Debug, Clone)]
pub struct Glitch {
    pub joint: usize,
    frames: Range<usize>,
}

impl Glitch {
    /// Bridges the glitches of a take, and returns them. A pasted reference pose is left as it is.
    pub fn repair(raw: &mut RawTake) -> Vec<Self> {
        let first = if lead::starts_with_a_cut(&raw.clip) { lead::MOST_LEAD_FRAMES } else { 0 };
        let rate = raw.clip.rate as f32;
        let angle = SMALLEST_LEAP + FASTEST_REVERSAL_PER_S / rate;
        let is_limb = limb_joints(&raw.skeleton);
        let length = angle * LIMBS_PER_RADIAN * limb_length(raw, &is_limb);

        let mut glitches = Vec::new();
        let mut mend = |glitches: &mut Vec<Self>, find: &dyn Fn(&Steps, bool) -> Vec<Range<usize>>| {
            for (joint, Track { translations, rotations }) in raw.clip.tracks.iter_mut().enumerate() {
                let shifted = mended(translations, first, length, rate, &|steps| find(steps, false));
                let turned = mended(rotations, first, angle, rate, &|steps| find(steps, is_limb[joint]));
                glitches.extend(shifted.into_iter().chain(turned).map(|frames| Self { joint, frames }));
            }
        };
        mend(&mut glitches, &|steps, turns_limb| steps.glitches(turns_limb));
        let mut spans: Vec<_> =
            glitches.iter().map(|Self { frames, .. }| frames.start - first..frames.end - first).collect();
        sort_by_rank(&mut spans, |span| span.end);
        sort_by_rank(&mut spans, |span| span.start);
        let alike = spans.chunk_by(|a, b| a == b).filter(|alike| alike.len() >= WHOLE_FRAME);
        let spans: Vec<_> = alike.map(|alike| alike[0].clone()).collect();
        mend(&mut glitches, &|steps, _| spans.iter().filter(|span| steps.shares(span)).cloned().collect());
        glitches
    }

    /// Those of some glitches that lie in a part of their take, by the frames of that part.
    pub fn within(glitches: &[Self], part: Range<usize>) -> Vec<Self> {
        let inside = |frame: usize| frame.clamp(part.start, part.end) - part.start;
        let cut = |&Self { joint, ref frames }: &Self| Self { joint, frames: inside(frames.start)..inside(frames.end) };
        glitches.iter().map(cut).filter(|glitch| !glitch.frames.is_empty()).collect()
    }

    /// A warning that counts the frames of some glitches, and names the first.
    pub fn warning(glitches: &[Self], raw: &RawTake, calibration: &Calibration) -> Option<Warning> {
        let Self { joint, frames } = best_by(glitches, |glitch| -(glitch.frames.start as f32))?;
        let mut is_mended = vec![false; raw.clip.frames];
        glitches.iter().for_each(|glitch| is_mended[glitch.frames.clone()].fill(true));
        let count = is_mended.into_iter().filter(|&is_mended| is_mended).count();
        let time = (frames.start.saturating_sub(calibration.lead_frames) as f64 / raw.clip.rate) as f32;
        let name = calibration.name_of(&raw.skeleton, *joint);
        let message = format!("smoothed over {count} glitch frames, the first at {time:.2} s in {name}");
        Some(Warning::new(WarningKind::Capture, message).with_bone(name).with_time(time))
    }
}

impl Calibration {
    /// Gives each warning from the reading of a take the role of its joint, in place of the name.
    pub fn name_by_roles(&self, skeleton: &Skeleton, warnings: &mut [Warning]) {
        for name in warnings.iter_mut().filter_map(|warning| warning.bone.as_mut()) {
            if let Some(joint) = skeleton.names().iter().position(|other| other == name) {
                self.name_of(skeleton, joint).clone_into(name);
            }
        }
    }

    /// What a warning calls a joint: its role, or without one its name.
    pub(super) fn name_of<'a>(&'a self, skeleton: &'a Skeleton, joint: usize) -> &'a str {
        let bone = self.rig.bones.iter().position(|bone| bone.joint == joint);
        bone.map_or(&skeleton.names()[joint], |bone| &self.rig.names[bone])
    }
}

/// For each joint, whether it is one of a limb. The joints that most others hang from carry the travel instead.
fn limb_joints(skeleton: &Skeleton) -> Vec<bool> {
    let mut counts = vec![1; skeleton.len()];
    for (joint, parent) in skeleton.parents().iter().enumerate().rev() {
        parent.iter().for_each(|&parent| counts[parent] += counts[joint]);
    }
    counts.into_iter().map(|count| 2 * count <= skeleton.len()).collect()
}

/// About the length of a limb, in the file's units.
fn limb_length(RawTake { skeleton, clip, .. }: &RawTake, is_limb: &[bool]) -> f32 {
    const FRAMES: usize = 7;
    let mut reaches: Vec<f32> = Vec::new();
    for ((Track { translations, .. }, parent), &is_limb) in clip.tracks.iter().zip(skeleton.parents()).zip(is_limb) {
        let bone = median(spread(translations.len(), FRAMES).map(|frame| translations[frame].norm())).unwrap_or(0.0);
        reaches.push(parent.filter(|_| is_limb).map_or(0.0, |parent| reaches[parent] + bone));
    }
    percentile(reaches, 0.9).unwrap_or(0.0)
}

/// Bridges the frames that `find` chooses among the values from `first` on, and returns them.
fn mended<T: Sample>(
    values: &mut [T],
    first: usize,
    smallest: f32,
    rate: f32,
    find: &dyn Fn(&Steps) -> Vec<Range<usize>>,
) -> Vec<Range<usize>> {
    /// Fewer frames have no steps to compare.
    const FEWEST_FRAMES: usize = 5;
    let Some(own) = values.get(first..).filter(|own| own.len() >= FEWEST_FRAMES) else { return Vec::new() };
    let way = |from: usize, to: usize| own[to].since(own[from]);
    // What a joint does all the time is no glitch, however fast it is: a galloping paw flicks over in one frame.
    let leaps = |size: f32| (1..own.len()).filter(move |&frame| own[frame].is_beyond(own[frame - 1], size));
    let is_restless = leaps(smallest).count() as f32 > (1.0 - USUAL) * (own.len() - 1) as f32;
    let usual = is_restless.then(|| percentile((1..own.len()).map(|frame| way(frame - 1, frame).norm()), USUAL));
    let smallest = smallest.max(usual.flatten().unwrap_or(0.0));
    let mut gaps = find(&Steps { way: &way, leaps: &|| leaps(smallest).collect(), frames: own.len(), smallest, rate });
    sort_by_rank(&mut gaps, |gap| gap.start);
    let mut gaps = bridged(gaps, 0);
    gaps.retain(|gap| gap.len() < own.len());
    if !gaps.is_empty() {
        bridge(&mut values[first..], &gaps, rate);
        (1..values.len()).for_each(|frame| values[frame] = values[frame].following(values[frame - 1]));
    }
    gaps.into_iter().map(|gap| first + gap.start..first + gap.end).collect()
}

/// The translations or the rotations of a track. A step has the number of the frame that it leads to.
struct Steps<'a> {
    /// The change from one frame to another.
    way: &'a dyn Fn(usize, usize) -> Vec3,
    /// Finds the leaps.
    leaps: &'a dyn Fn() -> Vec<usize>,
    frames: usize,
    /// The size of the smallest leap.
    smallest: f32,
    rate: f32,
}

impl Steps<'_> {
    /// A step in smallest leaps.
    fn step(&self, frame: usize) -> Option<Vec3> {
        (1..self.frames).contains(&frame).then(|| (self.way)(frame - 1, frame) / self.smallest)
    }

    fn size(&self, frame: usize) -> f32 {
        self.step(frame).map_or(0.0, |step| step.norm())
    }

    /// Whether the step `beside` a leap is too small to lead up to it. Beyond the ends of the take there is none.
    fn is_calm(&self, leap: usize, beside: usize) -> bool {
        self.size(beside) < CALM * self.size(leap)
    }

    fn is_snap(&self, leap: usize, least: f32) -> bool {
        self.size(leap) > least && self.is_calm(leap, leap - 1) && self.is_calm(leap, leap + 1)
    }

    /// A leap that lasts is a glitch only if it `turns_limb`. In the travel it is a splice.
    fn glitches(&self, turns_limb: bool) -> Vec<Range<usize>> {
        let leaps = (self.leaps)();
        let mut glitches: Vec<Range<usize>> = Vec::new();
        for (index, &leap) in leaps.iter().enumerate() {
            if glitches.last().is_some_and(|last| leap <= last.end) {
                continue;
            }
            let longest = ((LONGEST_GLITCH.0 * self.size(leap)).min(LONGEST_GLITCH.1) * self.rate).ceil() as usize;
            let ends = leaps[index + 1..].iter().take_while(|&&end| end - leap <= longest);
            let detour = ends.map(|&end| leap..end).find(|frames| self.is_detour(frames));
            let (cut_off, kept) =
                if 2 * leap < self.frames { (0..leap, leap + 1) } else { (leap..self.frames, leap - 1) };
            let is_cut = self.is_snap(leap, LONE_SNAP) || self.size(leap) > IMPOSSIBLE && self.is_calm(leap, kept);
            let cut_off = Some(cut_off).filter(|frames| is_cut && frames.len() <= longest);
            let lasting = (turns_limb && self.is_snap(leap, IMPOSSIBLE)).then(|| leap - 1..leap + 1);
            glitches.extend(detour.or(cut_off).or(lasting).map(|frames| self.with_smear(frames)));
        }
        glitches
    }

    /// Whether the joint leaves a calm path for these frames and comes back to it, in a way that no limb does.
    fn is_detour(&self, &Range { start, end }: &Range<usize>) -> bool {
        if start < 2 || end + 2 > self.frames || !self.is_calm(start, start - 1) || !self.is_calm(end, end + 1) {
            return false;
        }
        let steps: Vec<Vec3> = (start..=end).filter_map(|frame| self.step(frame)).collect();
        let across = (self.way)(start - 1, end).norm() / self.smallest;
        let comes_back = 2.0 * across < steps.iter().map(Vec3::norm).sum() && across < steps.len() as f32;
        let reversals = steps.windows(2).filter(|pair| pair[0].dot(&pair[1]) < -0.5).count();
        let thrashes =
            2 * reversals > end - start && across < CALM * self.size(start).min(self.size(end)) * (end - start) as f32;
        let snaps = self.is_snap(start, SNAP) && self.is_snap(end, SNAP);
        comes_back && (thrashes || snaps || steps.iter().any(|step| step.norm() > IMPOSSIBLE))
    }

    /// A glitch with the frames beside it, if an exporter's filter has smeared it into them.
    fn with_smear(&self, Range { start, end }: Range<usize>) -> Range<usize> {
        let is_smeared = |step: usize, outer: usize| self.size(step) > 0.5 && self.is_calm(step, outer);
        let before = start > 2 && is_smeared(start - 1, start - 2);
        let after = end + 2 < self.frames && is_smeared(end + 1, end + 2);
        start - usize::from(before)..end + usize::from(after)
    }

    /// Whether this track too jumps at the edges of another's glitch.
    fn shares(&self, &Range { start, end }: &Range<usize>) -> bool {
        let jumps = |edge: usize| {
            let beside = || centroid([edge - 1, edge + 1].into_iter().filter_map(|frame| self.step(frame)));
            self.step(edge).is_none_or(|step| (step - beside()).norm() > SHARED_LEAP)
        };
        jumps(start) && jumps(end)
    }
}
