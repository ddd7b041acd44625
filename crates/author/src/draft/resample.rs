//! Plays a draft at other times: every op that changes its frames comes here.

use std::ops::Range;

use retarget_core::data::clip::frames_for;
use retarget_core::data::deformation::{Curve, at_moments};
use retarget_core::data::extra::Extra;
use retarget_core::data::poses::{cubic, keep, sampled};
use retarget_core::data::user_constraint::Target;
use retarget_core::error::{Error, Result};
use retarget_core::math::signal::runs;
use retarget_core::math::{Rigid, Vec3, angle_between, horizontal};
use retarget_core::retarget::transfer::STANCE;
use retarget_core::source::contact::{Contact, Contacts, Place, Touch};
use retarget_core::target::TargetBody;

use super::Draft;

/// The longest time for which a pose is held, in seconds.
const LONGEST_STILL: f32 = 600.0;

impl Draft {
    /// Keeps some of the frames; at least one.
    pub fn cut(&mut self, frames: &Range<usize>) {
        let across = |frame: usize| horizontal(self.source.rig.bone_map.across(self.source.poses.frame(frame)));
        self.keeps_heading &= angle_between(across(0), across(frames.start)) < STANCE;
        self.source.is_loop &= frames.len() == self.frames();
        self.source.poses.keep(frames);
        self.contacts = self.contacts.cut(frames);
        self.poses.keep(frames);
        self.extras.iter_mut().for_each(|extra| keep(&mut extra.changes, frames));
        self.curves.iter_mut().for_each(|curve| keep(&mut curve.changes, frames));
        self.user_constraints.iter_mut().for_each(|user_constraint| keep(&mut user_constraint.targets, frames));
    }

    /// A copy of some of the frames, without what has been said of the whole.
    pub fn part(&self, frames: &Range<usize>) -> Self {
        let source = self.source.part(frames);
        Self {
            extras: self
                .extras
                .iter()
                .map(|extra| Extra { changes: extra.changes[frames.clone()].to_vec(), ..*extra })
                .collect(),
            curves: self
                .curves
                .iter()
                .map(|curve| Curve { changes: curve.changes[frames.clone()].to_vec(), ..*curve })
                .collect(),
            user_constraints: self.user_constraints.iter().map(|user_constraint| user_constraint.cut(frames)).collect(),
            ends: self.ends.clone(),
            ..Self::new(&self.name, source, self.contacts.cut(frames), self.poses.cut(frames), Vec::new())
        }
    }

    /// Makes the clip one of its frames, for some seconds.
    pub(crate) fn freeze(&mut self, body: &TargetBody, frame: usize, duration: f32) -> Result<()> {
        if !(0.0..=LONGEST_STILL).contains(&duration) {
            let help = format!("choose from 0 to {LONGEST_STILL} seconds");
            return Err(Error::invalid(format!("a still cannot last {duration} s")).with_help(help));
        }
        let frames = frames_for(duration * self.poses.rate)?;
        self.cut(&(frame..frame + 1));
        self.pose_pins(body);
        let sources = vec![(0, Rigid::identity()); frames];
        (self.poses, self.source.poses) = (self.poses.excerpt(&sources), self.source.poses.excerpt(&sources));
        for contact in &mut self.contacts.supports {
            contact.frames = 0..frames;
            contact.stuck = true;
        }
        self.contacts.touches.iter_mut().for_each(|touch| touch.places = touch.places.repeat(frames));
        self.extras.iter_mut().for_each(|extra| extra.changes = extra.changes.repeat(frames));
        self.curves.iter_mut().for_each(|curve| curve.changes = curve.changes.repeat(frames));
        self.user_constraints.clear();
        self.contacts.belt = Vec3::zeros();
        Ok(())
    }

    /// Makes each new frame from one of these `moments`, in old frames. They lie in the clip, and never fall.
    pub(crate) fn resample(&mut self, body: &TargetBody, moments: &[f32]) {
        self.source.poses = sampled(&self.source.poses, moments);
        if self.poses.stretches {
            self.poses.iter_mut().for_each(|pose| body.rig.to_local(pose));
            self.poses = sampled(&self.poses, moments);
            self.poses.iter_mut().for_each(|pose| body.rig.to_world(pose));
        } else {
            self.poses = sampled(&self.poses, moments);
            self.poses.iter_mut().for_each(|pose| body.rig.connect(pose));
        }
        self.curves.iter_mut().for_each(|curve| curve.changes = at_moments(&curve.changes, moments));
        self.contacts = contacts_at(&self.contacts, moments);
        for extra in &mut self.extras {
            let last = extra.changes.len() - 1;
            extra.changes = moments.iter().map(|&moment| cubic(moment, last, |frame| extra.changes[frame])).collect();
        }
        self.user_constraints
            .iter_mut()
            .for_each(|user_constraint| user_constraint.targets = targets_at(&user_constraint.targets, moments));

        // A belt has one speed. Where the clip now plays faster than on average, the body gains on it.
        let belt = self.contacts.belt * body.stride_scale() / self.poses.rate;
        let first = moments[0];
        if belt.norm() > 0.0 && moments.len() > 1 {
            let pace = (moments[moments.len() - 1] - first) / (moments.len() - 1) as f32;
            let gain = |(frame, moment): (usize, &f32)| belt * (frame as f32 * pace - (moment - first));
            let moves: Vec<Rigid> = moments.iter().enumerate().map(gain).map(Rigid::shift).collect();
            self.carry(body, &moves);
            self.contacts.belt *= pace;
        }
    }
}

/// The new frames that show some old ones. Those that fall between two new frames get the nearer, so none is lost.
fn frames_at(frames: &Range<usize>, moments: &[f32]) -> Option<Range<usize>> {
    let first = frames.start as f32;
    let last = (frames.end - 1) as f32;
    let (mut start, mut end) = (moments.partition_point(|&at| at < first), moments.partition_point(|&at| at <= last));
    // A neighbour counts if it is within half a frame, both an old and a new one.
    let is_near = |outer: usize, inner: usize, edge: f32| {
        let gap = (moments[outer] - edge).abs();
        gap < 0.5 && moments.get(inner).is_none_or(|inner| gap < (inner - edge).abs())
    };
    let inside = start..end;
    start -= usize::from(start > 0 && is_near(start - 1, start, first));
    end += usize::from(end < moments.len() && end > 0 && is_near(end, end - 1, last));
    if start < end {
        return Some(start..end);
    }
    let nearer = || inside.start - usize::from(first - moments[inside.start - 1] < moments[inside.start] - last);
    (inside.start > 0 && inside.start < moments.len()).then(nearer).map(|frame| frame..frame + 1)
}

fn contacts_at(contacts: &Contacts, moments: &[f32]) -> Contacts {
    let support = |contact: &Contact| Some(Contact { frames: frames_at(&contact.frames, moments)?, ..*contact });
    let touch = |touch: &Touch| {
        let frames = frames_at(&touch.frames(), moments)?;
        let last = touch.places.len() - 1;
        let place = |moment: &f32| {
            let index = (moment - touch.first_frame as f32).clamp(0.0, last as f32);
            let from = touch.places[index as usize];
            let to = touch.places[index.ceil() as usize];
            let t = index.fract();
            let mix = |from: f32, to: f32| from + (to - from) * t;
            let along = mix(from.along, to.along);
            let gap = mix(from.gap, to.gap);
            let weight = mix(from.weight, to.weight);
            Place { along, outwards: from.outwards.lerp(&to.outwards, t), gap, weight }
        };
        Some(Touch { first_frame: frames.start, places: moments[frames].iter().map(place).collect(), ..*touch })
    };
    Contacts {
        supports: contacts.supports.iter().filter_map(support).collect(),
        touches: contacts.touches.iter().filter_map(touch).collect(),
        ..*contacts
    }
}

fn targets_at(targets: &[Target], moments: &[f32]) -> Vec<Target> {
    let mut new = vec![Target::IDLE; moments.len()];
    for run in runs(targets.iter().map(|target| target.weight > 0.0)) {
        let held = &targets[run.clone()];
        let last = run.len() - 1;
        for frame in frames_at(&run, moments).unwrap_or_default() {
            let index = (moments[frame] - run.start as f32).clamp(0.0, last as f32);
            let place = cubic(index, last, |index| held[index].place);
            let [from, to] = [index.floor(), index.ceil()].map(|index| held[index as usize].weight);
            new[frame] = Target { place, weight: from + (to - from) * index.fract() };
        }
    }
    new
}
