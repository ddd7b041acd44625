//! Holds a target body's planted feet, and keeps it out of the floor, one frame at a time and with no delay.

use std::sync::Arc;

use retarget_core::anatomy::{Limb, LimbKind, Part, Rig};
use retarget_core::math::{Rigid, UP, Vec3, angle_between};
use retarget_core::source::contact::Footing;
use retarget_core::target::TargetBody;

use super::sole::Sole;
use super::stance::{RIGID, Stance, Strut};

/// How firmly a free foot near the floor is brought to the performer's height, in rad/s.
const GUIDING: f32 = 40.0;
/// How firmly a planted foot is held, in rad/s. It grows with a high power of the grip, so that it sets in gently.
const GRIPPING: f32 = 800.0;
const GRIP_POWER: i32 = 4;
/// A foot in the air counts for this much in where the pelvis belongs, and a planted one for 1 more.
const FREE_FOOT: f32 = 0.05;
/// Skin moves with more bones than the foot, so the legs are posed again while a sole misses by this, in metres.
const CLOSE_ENOUGH: f32 = 2e-4;
const MOST_PASSES: usize = 3;
/// A pass corrects no more than this, in metres. More is no small error, and would grow.
const MOST_SLIP: f32 = 0.05;
/// A shorter foot is as slow to turn as one of this length, in metres.
const SHORTEST_FOOT: f32 = 0.1;
/// The first frame is solved as if it had been held for this long, in seconds.
const START: f32 = 0.1;

pub struct Lock {
    body: Arc<TargetBody>,
    soles: [Sole; 2],
    /// The stance of the last frame; none at the start.
    stance: Option<Stance>,
    plain: Vec<Rigid>,
}

impl Lock {
    pub fn new(body: &Arc<TargetBody>) -> Self {
        Self { body: body.clone(), soles: [0, 1].map(|leg| Sole::new(body, leg)), stance: None, plain: Vec::new() }
    }

    /// Corrects a plain transfer that comes `step` seconds after the last.
    pub fn hold(&mut self, footings: [Footing; 2], step: f32, pose: &mut [Rigid]) {
        let is_start = self.stance.is_none();
        let before = self.stance.unwrap_or_default();
        let step = if is_start { START } else { step };
        let mut goals = [0, 1].map(|leg| {
            self.soles[leg].level(footings[leg], step, pose);
            self.soles[leg].raise_heel(before.heel(leg), pose);
            self.soles[leg].goal(footings[leg], before.shift(), step, pose)
        });
        let moves = [0, 1].map(|leg| goals[leg].place - self.soles[leg].plain());
        let mut struts = [0, 1].map(|leg| {
            let grip = if self.soles[leg].leg.lower.is_some() { footings[leg].grip } else { 0.0 };
            let stiffness = GUIDING * goals[leg].nearness + GRIPPING * grip.powi(GRIP_POWER);
            strut(&self.soles[leg], pose, moves[leg], stiffness)
        });
        // With the pelvis over its feet as the performer's is, the legs need no correction.
        let weights = footings.map(|footing| FREE_FOOT + footing.grip);
        let home = (moves[0] * weights[0] + moves[1] * weights[1]) / (weights[0] + weights[1]);

        pose.clone_into(&mut self.plain);
        let mut lift = self.depth_of_body(pose);
        for _ in 0..MOST_PASSES {
            let stance = before.next(&struts, home, lift, step);
            self.stance = Some(if is_start { stance.stilled() } else { stance });
            let reaches = [0, 1].map(|leg| before.reach(&stance, leg, &struts[leg]));
            pose.copy_from_slice(&self.plain);
            pose[self.body.rig.bone_map.hips].translation += stance.shift();
            for (leg, sole) in self.soles.iter().enumerate() {
                reach(&self.body.rig, pose, &sole.leg, reaches[leg]);
                sole.raise_heel(stance.heel(leg), pose);
            }
            self.body.rig.connect(pose);

            let depth = self.depth_of_body(pose);
            let mut is_done = depth < CLOSE_ENOUGH;
            lift = stance.shift().y + depth;
            for (leg, (strut, goal)) in struts.iter_mut().zip(&mut goals).enumerate() {
                let place = self.soles[leg].show(pose);
                if place.y < -CLOSE_ENOUGH && strut.stiffness < RIGID && strut.bend.is_some() {
                    strut.stiffness = RIGID;
                    goal.place.y = 0.0;
                    is_done = false;
                }
                // The sole misses by more than the ankle does where the lever is inexact, or the skin bends.
                let slip = goal.place - place - (before.span(&stance, leg, strut) - reaches[leg]);
                strut.span += slip.cap_magnitude(MOST_SLIP);
                is_done &= slip.norm() < CLOSE_ENOUGH;
            }
            if is_done {
                break;
            }
        }
        self.lift_hands(pose);
    }

    /// How far the knees, the seat or the back are in the floor, or a leg that cannot bend; negative above it.
    fn depth_of_body(&self, pose: &[Rigid]) -> f32 {
        let of_leg = |leg: usize| if self.soles[leg].leg.lower.is_some() { Part::Middle(leg) } else { Part::End(leg) };
        let parts = [of_leg(0), of_leg(1), Part::Seat, Part::Back];
        parts.into_iter().map(|part| self.depth(part, pose)).fold(f32::MIN, f32::max)
    }

    fn depth(&self, part: Part, pose: &[Rigid]) -> f32 {
        let patch = self.body.surface.of_part.get(&part).map(|&patch| &self.body.surface.patches[patch]);
        patch.map_or(f32::MIN, |patch| patch.margin - patch.lowest(pose, UP))
    }

    fn lift_hands(&self, pose: &mut [Rigid]) {
        let arms = self.body.rig.bone_map.limbs.iter().enumerate().filter(|(_, limb)| limb.kind == LimbKind::Arm);
        for (index, arm) in arms {
            let depth = self.depth(Part::End(index), pose);
            if depth > 0.0 {
                let span = arm.tip_in(pose) + UP * depth - pose[arm.upper].translation;
                reach(&self.body.rig, pose, arm, span);
            }
        }
    }
}

fn strut(sole: &Sole, pose: &[Rigid], moved: Vec3, stiffness: f32) -> Strut {
    let [socket, knee, ankle] = sole.leg.points_in(pose);
    let thigh = knee - socket;
    let shin = ankle - knee;
    let bend = sole.leg.lower.map(|_| angle_between(thigh, shin));
    Strut {
        lengths: [thigh.norm(), shin.norm()],
        foot: sole.ball.norm().max(SHORTEST_FOOT),
        bend,
        span: ankle + moved - socket,
        lever: sole.lever(pose),
        stiffness,
    }
}

/// Brings a limb's tip to `span` from its socket. The foot or the hand keeps its orientation.
fn reach(rig: &Rig, pose: &mut [Rigid], limb: &Limb, span: Vec3) {
    let rotation = pose[limb.last()].rotation;
    rig.reach(pose, limb, limb.chain_in(pose).bend_for(span.norm()), span);
    if let Some(end) = limb.end {
        rig.orient(pose, end, rotation);
    }
}
