//! Walking and running in a straight line.
//!
//! As in gait analysis, a leg's phase runs from 0 at its heel strike to 1 at the next. A stance foot rolls over
//! its footprint. A swinging leg follows joint angles, which cannot overreach, and these take their values and
//! speeds at both ends from the stance.

use std::array;
use std::f64::consts::PI;

use super::GRAVITY;
use super::limbs::{Foot, FreeArm};
use super::pose::Pose;
use super::skeleton::{HIP_FROM_HIPS, SHIN, THIGH};
use crate::curve::{Key, cyclic, ramp, spline, wave};
use crate::space::{Rotation, SIDES, Side, Vector, pitch, roll, vector, yaw};

/// The hip-to-ankle line ahead of the vertical, knee flexion, foot pitch and toe lift; then the ankle's X.
type LegChannels = [f64; 5];

pub struct Gait {
    cycle_seconds: f64,
    stride: f64,
    /// The left leg's phase in the first frame.
    first_phase: f64,
    hips_height: fn(&Gait, f64) -> f64,
    stance: Stance,
    /// A phase, and the four angles of [`LegChannels`] at it.
    swing: &'static [(f64, [f64; 4])],
    trunk: Trunk,
    /// From the phase of the leg on the same side.
    arm: fn(f64) -> FreeArm,
}

struct Stance {
    /// How far the footprint lies ahead of the hips at heel strike.
    lead: f64,
    half_width: f64,
    toe_out: f64,
    strike_pitch: f64,
    toe_off_pitch: f64,
    // The phases of the stance's events.
    foot_flat: f64,
    heel_rise: f64,
    ball_rise: f64,
    toe_off: f64,
}

/// The forward lean, and the amplitudes of what swings once a cycle.
struct Trunk {
    lean: f64,
    sway: f64,
    list: f64,
    pelvis_turn: f64,
    chest_turn: f64,
}

pub const WALK: Gait = Gait {
    cycle_seconds: 1.1,
    stride: 136.0,
    first_phase: 0.25,
    hips_height: vaulting_height,
    stance: Stance {
        lead: 31.5,
        half_width: 7.0,
        toe_out: 6.0,
        strike_pitch: -20.0,
        toe_off_pitch: 57.0,
        foot_flat: 0.13,
        heel_rise: 0.25,
        ball_rise: 0.55,
        toe_off: 0.62,
    },
    swing: &[(0.73, [-12.0, 65.5, 47.0, 17.0]), (0.86, [11.0, 40.0, 6.0, 6.0]), (0.96, [20.5, 10.0, -17.0, 4.0])],
    trunk: Trunk { lean: 3.0, sway: 2.0, list: 3.5, pelvis_turn: 5.0, chest_turn: 4.0 },
    arm: |phase| FreeArm {
        forward: -3.0 + 16.0 * wave(0.5, phase),
        elbow: 26.0 + 12.0 * wave(0.57, phase),
        wrist: 5.0 * wave(0.68, phase),
        ..FreeArm::HANGING
    },
};

pub const RUN: Gait = Gait {
    cycle_seconds: 0.7,
    stride: 210.0,
    first_phase: 0.1,
    hips_height: bouncing_height,
    stance: Stance {
        lead: 23.0,
        half_width: 6.0,
        toe_out: 4.0,
        strike_pitch: -12.0,
        toe_off_pitch: 62.0,
        foot_flat: 0.09,
        heel_rise: 0.1,
        ball_rise: 0.29,
        toe_off: 0.36,
    },
    swing: &[(0.5, [-40.0, 62.0, 93.0, 6.0]), (0.68, [-19.0, 100.0, 73.0, 3.0]), (0.88, [16.0, 54.0, 9.0, 4.0])],
    trunk: Trunk { lean: 9.0, sway: 1.0, list: 4.0, pelvis_turn: 5.0, chest_turn: 11.0 },
    arm: |phase| FreeArm {
        forward: -10.0 + 32.0 * wave(0.41, phase),
        outward: 13.0,
        inward: 20.0,
        elbow: 88.0 + 14.0 * wave(0.47, phase),
        wrist: 5.0 * wave(0.56, phase),
        curl: 2.5,
    },
};

/// Knee flexion while a walking leg carries the body: it gives under the load, then nearly straightens.
const WALKING_KNEE: [Key; 4] = [(0.0, 7.0), (0.12, 17.0), (0.24, 13.0), (0.37, 8.0)];

/// The height that gives the stance knee its flexion. A nearly straight knee turns millimetres into degrees, so
/// a bob chosen for itself would make it pop.
fn vaulting_height(gait: &Gait, phase: f64) -> f64 {
    let heights = WALKING_KNEE.map(|(phase, knee)| {
        let ankle = gait.stance_foot(Side::Left, phase).ankle;
        let hip = gait.ground_track(phase) + gait.pelvis(phase) * HIP_FROM_HIPS;
        (phase, ankle.y - hip.y + (leg_length(knee).powi(2) - (ankle - hip).xz().norm_squared()).sqrt())
    });
    cyclic(&heights, 0.5, phase)
}

/// A mass that falls freely, except while the ground pushes on it with half a sine wave.
fn bouncing_height(gait: &Gait, phase: f64) -> f64 {
    const HEIGHT_AT_STRIKE: f64 = 93.4;
    let step = gait.cycle_seconds / 2.0;
    let contact = gait.stance.toe_off * gait.cycle_seconds;
    let time = phase.rem_euclid(0.5) * gait.cycle_seconds;
    let pushing = time.min(contact);

    let falling = -GRAVITY * time * (step - contact + time) / 2.0;
    let pushed = GRAVITY * step / 2.0 * (2.0 * time - pushing - contact / PI * (PI * pushing / contact).sin());
    HEIGHT_AT_STRIKE + falling + pushed
}

impl Gait {
    pub fn pose(&self, time: f64) -> Pose {
        let phase = self.first_phase + time / self.cycle_seconds;
        let Trunk { lean, list, chest_turn, .. } = self.trunk;
        // The chest turns with the arms, against the pelvis; the head keeps little of either.
        let turn = chest_turn * wave(-0.03, phase);
        let nod = wave(0.2, 2.0 * phase);
        let chest = yaw(turn) * roll(-0.3 * list * wave(0.2, phase)) * pitch(lean + 0.8 * nod);
        let head = yaw(0.15 * turn) * pitch(2.0 + 0.4 * nod);

        let mut pose = Pose::new(self.hips(phase), self.pelvis(phase), chest, head);
        for side in SIDES {
            let leg_phase = phase - delay(side);
            let strides = vector(0.0, 0.0, self.stride * leg_phase.floor());
            pose.place_foot(side, self.foot(side, leg_phase.rem_euclid(1.0)).moved(strides));
            pose.shrug(side, -4.0, 3.0 * wave(0.48, leg_phase));
            pose.place_hand(side, (self.arm)(leg_phase).hand(&pose, side));
        }
        pose
    }

    /// The point on the floor under the hips.
    fn ground_track(&self, phase: f64) -> Vector {
        let sway = self.trunk.sway * wave(self.stance.toe_off / 2.0, phase);
        vector(sway, 0.0, self.stride * (phase - self.first_phase))
    }

    fn hips(&self, phase: f64) -> Vector {
        self.ground_track(phase) + Vector::y() * (self.hips_height)(self, phase)
    }

    /// The pelvis turns after the leading leg and drops on the side that has just left the floor.
    fn pelvis(&self, phase: f64) -> Rotation {
        let Trunk { lean, list, pelvis_turn, .. } = self.trunk;
        yaw(-pelvis_turn * wave(0.0, phase)) * roll(list * wave(0.16, phase)) * pitch(lean)
    }

    fn hip(&self, side: Side, leg_phase: f64) -> Vector {
        let phase = leg_phase + delay(side);
        self.hips(phase) + self.pelvis(phase) * side.vector(HIP_FROM_HIPS)
    }

    /// A foot during its first cycle.
    fn foot(&self, side: Side, phase: f64) -> Foot {
        if phase <= self.stance.toe_off { self.stance_foot(side, phase) } else { self.swing_foot(side, phase) }
    }

    fn stance_foot(&self, side: Side, phase: f64) -> Foot {
        /// The heel leaves slowly and ends in a flick.
        const HEEL_RISE_POWER: f64 = 3.3;
        const TOE_PITCH_AT_TOE_OFF: f64 = 22.0;
        let stance = &self.stance;
        let landing = stance.strike_pitch * ramp(stance.foot_flat, 0.0, phase).powi(2);
        let leaving = stance.toe_off_pitch * ramp(stance.heel_rise, stance.toe_off, phase).powf(HEEL_RISE_POWER);
        let toes = TOE_PITCH_AT_TOE_OFF * ramp(stance.ball_rise, stance.toe_off, phase).powi(2);
        let footprint = self.ground_track(delay(side)).z + stance.lead;
        Foot::flat(side, stance.half_width, footprint, stance.toe_out).rolled(landing + leaving, toes)
    }

    fn stance_channels(&self, side: Side, phase: f64) -> LegChannels {
        let foot = self.stance_foot(side, phase);
        let leg = foot.ankle - self.hip(side, phase);
        let knee = knee_flexion(leg.norm());
        let ahead = leg.z.atan2(-leg.y).to_degrees();
        [ahead, knee, foot.pitch, foot.pitch - foot.toe_pitch, foot.ankle.x]
    }

    fn swing_foot(&self, side: Side, phase: f64) -> Foot {
        const STEP: f64 = 1e-4;
        /// The knee and the ankle give way because of the impact, so they have little of that speed before it.
        const SPEED_BEFORE_STRIKE: LegChannels = [1.0, 0.3, 0.3, 1.0, 1.0];
        let toe_off = self.stance.toe_off;
        let [before, leaving, landing, after] =
            [toe_off - STEP, toe_off, 0.0, STEP].map(|phase| self.stance_channels(side, phase));
        let [ahead, knee, pitch, toe_lift, x] = array::from_fn(|n| {
            let mut keys = vec![(toe_off, leaving[n])];
            keys.extend(self.swing.iter().filter_map(|(phase, angles)| Some((*phase, *angles.get(n)?))));
            keys.push((1.0, landing[n]));
            let changes = [leaving[n] - before[n], SPEED_BEFORE_STRIKE[n] * (after[n] - landing[n])];
            spline(&keys, changes.map(|change| change / STEP), phase)
        });

        let hip = self.hip(side, phase);
        let length = (leg_length(knee).powi(2) - (x - hip.x).powi(2)).sqrt();
        let (sin, cos) = ahead.to_radians().sin_cos();
        let ankle = vector(x, hip.y - length * cos, hip.z + length * sin);
        Foot { ankle, heading: side.sign() * self.stance.toe_out, pitch, toe_pitch: pitch - toe_lift }
    }
}

/// How far a leg's phase is behind the left one's.
fn delay(side: Side) -> f64 {
    side.pick(0.0, 0.5)
}

/// From hip to ankle.
fn leg_length(knee_flexion: f64) -> f64 {
    (THIGH * THIGH + SHIN * SHIN + 2.0 * THIGH * SHIN * knee_flexion.to_radians().cos()).sqrt()
}

fn knee_flexion(leg_length: f64) -> f64 {
    ((leg_length * leg_length - THIGH * THIGH - SHIN * SHIN) / (2.0 * THIGH * SHIN)).acos().to_degrees()
}
