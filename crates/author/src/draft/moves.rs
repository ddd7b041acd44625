//! Moves a draft over the floor, with all that belongs to it.

use retarget_core::anatomy::{LimbKind, Rig};
use retarget_core::data::poses::WorldClip;
use retarget_core::math::rotation::{self, about};
use retarget_core::math::signal::{runs, smoothed};
use retarget_core::math::{Quat, Rigid, UP, Vec3, horizontal, unit};
use retarget_core::retarget::transfer::Traveller;
use retarget_core::source::contact::Contact;
use retarget_core::target::TargetBody;

use super::{Draft, posing};

/// The travel is the path of the hips without the sway of this long each way, in seconds: a stride of a walk.
const SWAY: f32 = 1.0;
/// The hips' swing in a stride averages out within this long each way, in seconds.
pub(crate) const SWING: f32 = 0.5;
/// Slower travel than this has less and less of a direction, in m/s.
const AMBLE: f32 = 0.3;
/// A straight knee would snap to follow a target, so its change is smoothed over this long each way, in seconds.
const KNEE_SMOOTHING: f32 = 0.07;
/// A limb is stretched to no more than this share of its length, unless the take has it so.
const STRAIGHTEST: f32 = 0.99;
/// A smaller turn is rounding, in radians.
const UNTURNED: f32 = 1e-3;

/// Where a draft goes, on the floor of the stage.
pub struct Trajectory {
    pub places: Vec<Vec3>,
    /// The direction in each frame. It fades to nothing as the body stops.
    pub leads: Vec<Vec3>,
}

impl Draft {
    /// The point of the floor under the hips.
    pub fn place(&self, body: &TargetBody, frame: usize) -> Vec3 {
        horizontal(body.rig.bone_map.between_sockets(LimbKind::Leg, self.poses.frame(frame)))
    }

    /// The way that the body faces, over some frames.
    pub fn heading(&self, body: &TargetBody, frames: std::ops::Range<usize>) -> f32 {
        rotation::heading(
            frames.map(|frame| body.rig.bone_map.across(self.poses.frame(frame))).sum::<Vec3>().cross(&UP),
        )
    }

    /// The way that the body faces in each frame, without the swing of its strides.
    pub(crate) fn facings(&self, body: &TargetBody) -> Vec<f32> {
        body.rig.bone_map.facings(&self.poses, SWING)
    }

    /// The smoothed path of the hips over the floor.
    pub fn travel(&self, body: &TargetBody) -> Trajectory {
        let radius = self.poses.frames_in(SWAY);
        let last = self.frames() - 1;
        let places = smoothed(&(0..=last).map(|frame| self.place(body, frame)).collect::<Vec<_>>(), radius);
        let lead = |frame: usize| {
            let before = frame.saturating_sub(radius / 2);
            let after = last.min(frame + radius / 2 + 1);
            let velocity = (places[after] - places[before]) * self.poses.rate / (after - before).max(1) as f32;
            velocity / velocity.norm().max(AMBLE)
        };
        Trajectory { leads: (0..=last).map(lead).collect(), places }
    }

    pub fn traveller<'a>(&'a self, body: &'a TargetBody) -> Traveller<'a> {
        let &Self { ref poses, ref contacts, keeps_heading, .. } = self;
        Traveller { body, poses, contacts, is_loop: self.source.is_loop, keeps_heading }
    }

    /// Moves each frame by its own turn about the vertical and shift, on the stage.
    pub(crate) fn carry(&mut self, body: &TargetBody, moves: &[Rigid]) {
        let in_source = |by: Rigid| Rigid::new(by.translation / body.stride_scale(), by.rotation);
        for ((pose, performed), &by) in self.poses.iter_mut().zip(self.source.poses.iter_mut()).zip(moves) {
            pose.iter_mut().for_each(|bone| *bone = by * *bone);
            performed.iter_mut().for_each(|bone| *bone = in_source(by) * *bone);
        }
        let plain = self.solved.iter_mut().filter_map(|solved| solved.plain.as_mut());
        for (pose, &by) in plain.flat_map(WorldClip::iter_mut).zip(moves) {
            pose.iter_mut().for_each(|bone| *bone = by * *bone);
        }
        self.keeps_heading &= rotation::distance(moves[0].rotation, Quat::identity()) < UNTURNED;
        for touch in &mut self.contacts.touches {
            let places = touch.places.iter_mut().zip(&moves[touch.first_frame..]);
            places.for_each(|(place, by)| place.outwards = by.rotation * place.outwards);
        }
        for contact in &mut self.contacts.supports {
            *contact = contact.moved(in_source(moves[middle(contact)]));
        }
        for targets in self.user_constraints.iter_mut().map(|user_constraint| &mut user_constraint.targets) {
            for run in runs(targets.iter().map(|target| target.weight > 0.0)) {
                // What stood still in the world, such as a door handle, still does.
                let first = targets[run.start].place;
                let is_fixed = targets[run.clone()].iter().all(|target| target.place == first);
                for frame in run.clone() {
                    let by = moves[if is_fixed { (run.start + run.end) / 2 } else { frame }];
                    targets[frame].place = by * targets[frame].place;
                }
            }
        }
    }

    /// Moves all frames alike.
    pub fn transform(&mut self, body: &TargetBody, by: Rigid) {
        self.carry(body, &vec![by; self.frames()]);
        self.contacts.belt = by.rotation * self.contacts.belt;
        self.contacts.floor += by.translation.y.min(0.0) / body.stride_scale();
        self.paths.iter_mut().flatten().for_each(|point| *point = by.point(*point));
    }

    /// Puts the clip on a floor that moves at this velocity in the source's space. At zero, a cycle in place travels.
    pub fn ride(&mut self, body: &TargetBody, belt: Vec3) {
        let step = (belt - self.contacts.belt) * body.stride_scale() / self.poses.rate;
        if step != Vec3::zeros() {
            let moves: Vec<Rigid> = (0..self.frames()).map(|frame| Rigid::shift(step * frame as f32)).collect();
            self.carry(body, &moves);
            self.contacts.belt = belt;
        }
    }

    /// Moves the body by `moves`, and each foot to where `step` puts it, given its limb, the frame and where it was.
    ///
    /// This only comes near: the solve makes the footprints exact, and lowers the hips where a leg is too short.
    pub(crate) fn restep(&mut self, body: &TargetBody, moves: &[Rigid], step: impl Fn(usize, usize, Rigid) -> Rigid) {
        let limbs = &body.rig.bone_map.limbs;
        let changes = |index: usize| {
            let change = |(frame, pose): (usize, &[Rigid])| {
                let foot = Rigid::new(limbs[index].tip_in(pose), pose[limbs[index].last()].rotation);
                let carried = moves[frame] * foot;
                let wanted = step(index, frame, foot);
                Rigid::new(wanted.translation - carried.translation, wanted.rotation * carried.rotation.inverse())
            };
            (index, self.poses.iter().enumerate().map(change).collect::<Vec<_>>())
        };
        let legs: Vec<_> = (0..limbs.len()).filter(|&limb| limbs[limb].kind == LimbKind::Leg).map(changes).collect();
        self.carry(body, moves);
        legs.iter().for_each(|(limb, changes)| self.move_tip(body, *limb, changes));
    }

    /// Adds a share to the travel of each frame, and to how far each foot is ahead of the hips.
    pub(crate) fn stretch(&mut self, body: &TargetBody, gain: impl Fn(usize) -> f32) {
        let leads = self.travel(body).leads;
        let places: Vec<Vec3> = (0..self.frames()).map(|frame| self.place(body, frame)).collect();
        let extra = |frame: usize, offset: Vec3| leads[frame] * (offset.dot(&leads[frame]) * gain(frame));
        let mut moves = vec![Rigid::identity()];
        for frame in 1..places.len() {
            moves.push(Rigid::shift(moves[frame - 1].translation + extra(frame, places[frame] - places[frame - 1])));
        }
        self.restep(body, &moves, |_, frame, foot| {
            Rigid::shift(extra(frame, horizontal(foot.translation) - places[frame])) * moves[frame] * foot
        });
    }

    /// Changes each pose of the body and of its performer alike, while their feet stay. A creature is left as it is.
    pub(crate) fn posture(&mut self, body: &TargetBody, change: impl Fn(&Rig, usize, &mut [Rigid])) {
        let both = [(&body.rig, &mut self.poses), (&self.source.rig, &mut self.source.poses)];
        for (rig, poses) in both.into_iter().filter(|(rig, _)| !rig.bone_map.is_creature()) {
            for (frame, pose) in poses.iter_mut().enumerate() {
                let before = pose.to_vec();
                change(rig, frame, pose);
                if pose[0] != before[0] {
                    posing::keep_feet(rig, pose, &before);
                }
            }
        }
    }

    /// Shifts an ankle or a wrist by each frame's translation, and turns its foot or hand by the rotation.
    pub(crate) fn move_tip(&mut self, body: &TargetBody, limb: usize, changes: &[Rigid]) {
        follow(&body.rig, &mut self.poses, limb, changes, 1.0);
        follow(&self.source.rig, &mut self.source.poses, limb, changes, 1.0 / body.stride_scale());
    }
}

/// The frame half way through a contact.
pub fn middle(contact: &Contact) -> usize {
    (contact.frames.start + contact.frames.end) / 2
}

/// Applies each frame's change to a limb's tip by IK. `scale` converts the stage's lengths to the rig's.
fn follow(rig: &Rig, poses: &mut WorldClip, limb: usize, changes: &[Rigid], scale: f32) {
    let Some(limb) = rig.bone_map.limbs.get(limb) else { return };
    let bend = |(pose, change): (&[Rigid], &Rigid)| {
        // A creature's leg has more joints than a knee. The solve bends them.
        if rig.bone_map.is_creature() {
            return 0.0;
        }
        let chain = limb.chain_in(pose);
        let wanted = chain.upper + chain.lower + change.translation * scale;
        chain.bend_for(wanted.norm().min(chain.span().max(STRAIGHTEST * chain.length())))
    };
    let bends = smoothed(&poses.iter().zip(changes).map(bend).collect::<Vec<_>>(), poses.frames_in(KNEE_SMOOTHING));
    for ((pose, change), bend) in poses.iter_mut().zip(changes).zip(bends) {
        let [socket, _, tip] = limb.points_in(pose);
        let turned = change.rotation * pose[limb.last()].rotation;
        // The whole leg shares the foot's turn about the vertical, or the ankle would twist.
        rig.turn(pose, limb.upper, about(unit(socket - tip), rotation::twist(change.rotation, UP)));
        rig.reach(pose, limb, bend, tip + change.translation * scale - socket);
        if let Some(end) = limb.end {
            rig.orient(pose, end, turned);
        }
    }
}
