//! Two drafts as one: at the same time, or one after the other.

use std::ops::Range;

use retarget_core::anatomy::{Part, Rig};
use retarget_core::data::extra::Extra;
use retarget_core::data::poses::WorldClip;
use retarget_core::data::user_constraint::{Target, UserConstraint};
use retarget_core::math::Rigid;
use retarget_core::math::signal::{runs, widened};
use retarget_core::source::contact::{Contact, Contacts, Place, Touch};
use retarget_core::target::TargetBody;

use super::Draft;

/// When two drafts disagree on a contact, its edge counts from no farther than this, in seconds.
const FARTHEST_EDGE: f32 = 0.25;
/// A frame in the air counts this many times as much as one on the ground. A mixed foot rises as soon as either of its
/// two does, and if it were held down for long it would leave with a kick.
const AIRBORNE: f32 = 2.0;
/// Contacts that meet are one if their heights differ by less than this, in metres.
const SAME_HEIGHT: f32 = 0.02;
/// A touch that fades out opens by this gap, in metres. Skin that touches is held whatever its weight.
const PARTED: f32 = 0.05;

/// A share for each bone of the target body, and for each of the source motion.
pub struct Mask {
    pub body: Vec<f32>,
    pub source: Vec<f32>,
}

impl Mask {
    pub fn whole(draft: &Draft, body: &TargetBody) -> Self {
        Self { body: vec![1.0; body.rig.bones.len()], source: vec![1.0; draft.source.rig.bones.len()] }
    }
}

impl Draft {
    /// Takes the bones of a mask, in each frame, some of the way to another draft with the same frames and rigs.
    pub(crate) fn mix(&mut self, body: &TargetBody, other: &Self, mask: &Mask, amount: impl Fn(usize) -> f32) {
        let mix = |rig: &Rig, poses: &mut WorldClip, others: &WorldClip, shares: &[f32]| {
            for (frame, pose) in poses.iter_mut().enumerate().filter(|&(frame, _)| amount(frame) > 0.0) {
                rig.blend(pose, others.frame(frame), &|bone| shares[bone] * amount(frame));
            }
        };
        mix(&body.rig, &mut self.poses, &other.poses, &mask.body);
        mix(&self.source.rig, &mut self.source.poses, &other.source.poses, &mask.source);

        let bone_map = &body.rig.bone_map;
        let frames = self.frames();
        let of_limb = |limb: usize| mask.body[bone_map.limbs[limb].upper];
        let mut supports = Vec::new();
        for part in bone_map.parts() {
            let share = if let Part::End(limb) | Part::Middle(limb) = part { of_limb(limb) } else { mask.body[0] };
            let farthest = self.poses.frames_in(FARTHEST_EDGE) as f32;
            let [ours, theirs] = [&self.contacts, &other.contacts].map(|all| depths(all, part, frames, farthest));
            supports.extend(mixed_supports(&ours, &theirs, |frame| share * amount(frame)));
        }
        self.contacts.supports = supports;
        self.contacts.allow(&other.contacts);

        // What each of the two asks of a bone counts as far as it has that bone.
        let mut touches = other.contacts.touches.clone();
        let mut user_constraints = other.user_constraints.clone();
        for (touches, user_constraints, is_ours) in [
            (&mut self.contacts.touches, &mut self.user_constraints, true),
            (&mut touches, &mut user_constraints, false),
        ] {
            let kept = |share: f32, frame: usize| (f32::from(is_ours) - share * amount(frame)).abs();
            *touches =
                touches.iter().flat_map(|touch| faded(touch, |frame| kept(of_limb(touch.limb), frame))).collect();
            for user_constraint in user_constraints {
                let share = mask.body[user_constraint.bone];
                let targets = user_constraint.targets.iter_mut().enumerate();
                targets.for_each(|(frame, target)| target.weight *= kept(share, frame));
            }
        }
        self.contacts.touches.extend(touches);
        self.user_constraints.extend(user_constraints);
        self.poses.stretches |= other.poses.stretches;
        self.mix_curves(other, mask.body[0], &amount);
        self.add_extras_of(other);
        for Extra { joint, changes, .. } in &mut self.extras {
            let theirs = other.extras.iter().find(|extra| extra.joint == *joint);
            let share = if theirs.is_some() { 1.0 } else { mask.body[0] };
            for (frame, change) in changes.iter_mut().enumerate() {
                let wanted = theirs.map_or(Rigid::identity(), |extra| extra.changes[frame]);
                *change = change.blend(wanted, share * amount(frame));
            }
        }
    }

    /// Goes on with another draft of the same rigs, whose first frame takes the place of this one's last.
    pub fn join(&mut self, mut next: Self) {
        let seam = self.frames() - 1;
        let frames = self.frames() - 1 + next.frames();
        self.contacts.allow(&next.contacts);
        self.join_curves(&next);
        self.add_extras_of(&next);
        for extra in &mut self.extras {
            extra.changes.truncate(seam);
            extra.changes.extend_from_slice(next.changes(extra.joint));
        }
        for user_constraint in &mut self.user_constraints {
            user_constraint.targets.resize(frames, Target::IDLE);
        }
        for mut user_constraint in next.user_constraints {
            let is_twin = |own: &&mut UserConstraint| {
                (own.kind, own.bone, own.point, &own.label)
                    == (user_constraint.kind, user_constraint.bone, user_constraint.point, &user_constraint.label)
                    && own.targets[seam + 1..].iter().all(|target| target.weight == 0.0)
            };
            if let Some(twin) = self.user_constraints.iter_mut().find(is_twin) {
                twin.targets[seam..].copy_from_slice(&user_constraint.targets);
            } else {
                user_constraint.targets.splice(..0, vec![Target::IDLE; seam]);
                self.user_constraints.push(user_constraint);
            }
        }
        self.poses.join(&next.poses);
        self.source.poses.join(&next.source.poses);

        let supports = &mut self.contacts.supports;
        let later = |span: &Range<usize>| span.start + seam..span.end + seam;
        for contact in next.contacts.supports {
            let frames = later(&contact.frames);
            let at_seam = supports.iter_mut().find(|own| own.part == contact.part && own.frames.end > frames.start);
            match at_seam {
                Some(own) if goes_on(own, &contact) => own.frames.end = frames.end,
                Some(own) => {
                    own.frames.end = seam;
                    supports.push(Contact { frames, ..contact });
                }
                None => supports.push(Contact { frames, ..contact }),
            }
        }
        supports.retain(|contact| !contact.frames.is_empty());
        supports.sort_by_key(|contact| (contact.part, contact.frames.start));
        self.contacts.touches = self.contacts.cut(&(0..seam)).touches;
        next.contacts.touches.iter_mut().for_each(|touch| touch.first_frame += seam);
        self.contacts.touches.extend(next.contacts.touches);
        self.paths.extend(next.paths);
    }
}

/// What is left of a touch that counts by a share in each frame.
fn faded(touch: &Touch, share: impl Fn(usize) -> f32) -> Vec<Touch> {
    let place = |(place, share): (&Place, f32)| Place {
        weight: place.weight * share,
        gap: place.gap + PARTED * (1.0 - share),
        ..*place
    };
    let places: Vec<Place> = touch.places.iter().zip(touch.frames().map(&share)).map(place).collect();
    let parts = runs(touch.frames().map(|frame| share(frame) > 0.0)).into_iter();
    let firm = parts.filter(|part| places[part.clone()].iter().any(|place| place.weight > 0.5));
    firm.map(|part| Touch { first_frame: touch.first_frame + part.start, places: places[part].to_vec(), ..*touch })
        .collect()
}

fn goes_on(first: &Contact, next: &Contact) -> bool {
    first.stuck == next.stuck && (first.height - next.height).abs() < SAME_HEIGHT
}

/// In each frame, how many frames deep a part is in a contact, or below zero how far from one; and that contact.
fn depths(contacts: &Contacts, part: Part, frames: usize, farthest: f32) -> Vec<(f32, Option<&Contact>)> {
    let mut depths = vec![(-farthest - 1.0, None); frames];
    for contact in contacts.supports.iter().filter(|contact| contact.part == part) {
        // The clip's own ends are no edges.
        let start = if contact.frames.start == 0 { f32::MIN } else { contact.frames.start as f32 - 0.5 };
        let end = if contact.frames.end == frames { f32::MAX } else { contact.frames.end as f32 - 0.5 };
        for frame in widened(&contact.frames, farthest as usize, frames) {
            let depth = (frame as f32 - start).min(end - frame as f32).min(farthest + 1.0);
            if depth > depths[frame].0 {
                depths[frame] = (depth, Some(contact));
            }
        }
    }
    depths
}

/// Mixing depths moves the edges of matching contacts, so a step between a walk and a run has a stance between theirs.
fn mixed_supports(
    ours: &[(f32, Option<&Contact>)],
    theirs: &[(f32, Option<&Contact>)],
    amount: impl Fn(usize) -> f32,
) -> Vec<Contact> {
    let weighed = |depth: f32| depth.min(depth * AIRBORNE);
    let is_down =
        |frame: usize| weighed(ours[frame].0) * (1.0 - amount(frame)) + weighed(theirs[frame].0) * amount(frame) > 0.0;
    let mut supports = Vec::<Contact>::new();
    for frame in runs((0..ours.len()).map(is_down)).into_iter().flatten() {
        let (near, far) = if amount(frame) < 0.5 { (ours, theirs) } else { (theirs, ours) };
        let Some(contact) = near[frame].1.or(far[frame].1) else { continue };
        match supports.last_mut() {
            Some(last) if last.frames.end == frame && goes_on(last, contact) => last.frames.end += 1,
            _ => supports.push(Contact { frames: frame..frame + 1, ..*contact }),
        }
    }
    supports
}
