//! Moves a draft over the floor, with all that belongs to it.

use retarget_core::anatomy::{Limb, LimbKind, Part, Rig};
use retarget_core::data::poses::WorldClip;
use retarget_core::math::rotation::{self, about, arc};
use retarget_core::math::signal::{bridged, interpolated, runs, smoothed};
use retarget_core::math::{Quat, Rigid, UP, Vec3, horizontal, unit};
use retarget_core::source::contact::Contact;
use retarget_core::target::TargetBody;

use super::Draft;

/// The travel is the path of the hips without the sway of this long each way, in seconds: a stride of a walk.
const SWAY: f32 = 1.0;
/// Slower travel than this has less and less of a direction, in m/s.
const AMBLE: f32 = 0.3;
/// A straight knee would snap to follow a target, so its change is smoothed over this long each way, in seconds.
const KNEE_SMOOTHING: f32 = 0.07;
/// A limb is stretched to no more than this share of its length, unless the take has it so.
const STRAIGHTEST: f32 = 0.99;

/// Where a draft goes, on the floor of the stage.
pub struct Travel {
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

    pub fn travel(&self, body: &TargetBody) -> Travel {
        let radius = self.poses.frames_in(SWAY);
        let last = self.frames() - 1;
        let places = smoothed(&(0..=last).map(|frame| self.place(body, frame)).collect::<Vec<_>>(), radius);
        let lead = |frame: usize| {
            let before = frame.saturating_sub(radius / 2);
            let after = last.min(frame + radius / 2 + 1);
            let velocity = (places[after] - places[before]) * self.poses.rate / (after - before).max(1) as f32;
            velocity / velocity.norm().max(AMBLE)
        };
        Travel { leads: (0..=last).map(lead).collect(), places }
    }

    /// Moves each frame by its own turn about the vertical and shift, on the stage.
    pub(crate) fn carry(&mut self, body: &TargetBody, moves: &[Rigid]) {
        let in_source = |by: Rigid| Rigid::new(by.translation / body.stride_scale(), by.rotation);
        for ((pose, performed), &by) in self.poses.iter_mut().zip(self.source.poses.iter_mut()).zip(moves) {
            pose.iter_mut().for_each(|bone| *bone = by * *bone);
            performed.iter_mut().for_each(|bone| *bone = in_source(by) * *bone);
        }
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

    /// Puts the clip on a floor that moves at this velocity, in the source motion. At zero, a cycle in place travels.
    pub(crate) fn ride(&mut self, body: &TargetBody, belt: Vec3) {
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

    /// Moves the body by `moves`. Each footprint takes the move of the middle of its stance, and the swings make up
    /// for that.
    pub(crate) fn steer(&mut self, body: &TargetBody, moves: &[Rigid]) {
        let of_limb = |(index, limb): (usize, &Limb)| {
            let own = self.contacts.supports.iter().filter(|contact| contact.part == Part::End(index));
            let mut known = vec![None; moves.len()];
            for stance in bridged(own.map(|contact| contact.frames.clone()), 0) {
                let held = moves[(stance.start + stance.end) / 2];
                for frame in stance {
                    // As the clip sees it, so that it turns with the body during the swing.
                    let tip = limb.tip_in(self.poses.frame(frame));
                    let change = moves[frame].inverse() * held;
                    known[frame] = Some((change.point(tip) - tip).push(rotation::twist(change.rotation, UP)));
                }
            }
            [0, 2, 3].map(|part| interpolated(&known.iter().map(|all| all.map(|all| all[part])).collect::<Vec<_>>()))
        };
        let changes: Vec<[Vec<f32>; 3]> = body.rig.bone_map.limbs.iter().enumerate().map(of_limb).collect();
        self.restep(body, moves, |limb, frame, foot| {
            let [x, z, turn] = changes[limb].each_ref().map(|values| values[frame]);
            moves[frame] * Rigid::new(foot.translation + Vec3::new(x, 0.0, z), about(UP, turn) * foot.rotation)
        });
    }

    /// Shifts an ankle or a wrist by each frame's translation, and turns its foot or hand by the rotation.
    pub(crate) fn move_tip(&mut self, body: &TargetBody, limb: usize, changes: &[Rigid]) {
        follow(&body.rig, &mut self.poses, limb, changes, 1.0);
        follow(&self.source.rig, &mut self.source.poses, limb, changes, 1.0 / body.stride_scale());
    }
}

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
