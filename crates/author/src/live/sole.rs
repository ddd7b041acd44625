//! Where one sole belongs in this frame, given where it was shown in the last.

use std::sync::Arc;

use retarget_core::anatomy::{Limb, Part};
use retarget_core::math::patch::{POINTS, Patch};
use retarget_core::math::rotation::{about, twist};
use retarget_core::math::signal::smoothstep;
use retarget_core::math::{FORWARD, LEFT, Quat, Rigid, UP, Vec3, horizontal};
use retarget_core::retarget::constrain::{MOST_SWIVEL, PIVOT, SOLE_TILT, excess_tilt, laid_toes};
use retarget_core::source::contact::Footing;
use retarget_core::target::TargetBody;

/// Points within this of the lowest share the load, in metres, so that it moves smoothly as a sole rolls.
const SOFTNESS: f32 = 0.012;
/// A free foot makes up for having been held over about this much of its travel, in leg lengths.
const CATCH_UP: f32 = 0.3;
/// A free foot keeps this share of the pelvis's shift. With none a stride would be lopsided, and with all the
/// character would wander ever farther from its performer.
const WITH_PELVIS: f32 = 0.7;
/// A foot that is held this far from the performer's is dragged along, in leg lengths.
const LEASH: f32 = 0.25;
/// A gripping sole settles on the floor, and a free one at the performer's height, in about this long, in seconds.
const SETTLING: f32 = 0.025;
const RISING: f32 = 0.08;
/// A sole takes the performer's height below the first of these, and is left to its leg above the second, in metres.
const NEAR_FLOOR: (f32, f32) = (0.05, 0.13);
/// A sole is laid flat, and let go again, in about this long, in seconds.
const LEVELLING: f32 = 0.15;
/// A foot's turning about the vertical is averaged over about this long, in seconds.
const PIVOT_WINDOW: f32 = 0.05;
/// A heel leaves the floor as its foot points down by between these sines.
const HEEL_UP: (f32, f32) = (0.03, 0.25);

type Points = [Vec3; POINTS];

pub(super) struct Sole {
    pub leg: Limb,
    patch: Patch,
    body: Arc<TargetBody>,
    /// Its points before they are held, and as they were last shown; none at the start.
    plain: Points,
    shown: Option<Points>,
    /// How much each point bears. The shares sum to one.
    loads: [f32; POINTS],
    /// The height that it is to have near the floor, and the performer's.
    height: f32,
    performed: f32,
    /// How far it is laid flat, from 0 to 1.
    flatness: f32,
    /// The foot's rotation as it came, how fast that turns about the vertical, and how far it has crept.
    rotation: Option<Quat>,
    spin: f32,
    swivel: f32,
    /// The rotations of the foot and the toes without that creep, and laid flat.
    levelled: [Quat; 2],
    /// The ball of the foot, in the foot's frame.
    pub ball: Vec3,
}

/// What is asked of a sole.
#[derive(Debug, Clone, Copy)]
pub(super) struct SoleTarget {
    /// X and Z are those of the point that bears the load, and Y is the height of the lowest point.
    pub place: Vec3,
    /// From 0 for a foot high in the air to 1 for one at the floor.
    pub nearness: f32,
}

/// The share of the way that something goes in a `step` towards what it reaches in about `time`.
fn share(step: f32, time: f32) -> f32 {
    1.0 - (-step / time).exp()
}

impl Sole {
    pub fn new(body: &Arc<TargetBody>, limb: usize) -> Self {
        Self {
            leg: body.rig.bone_map.limbs[limb].clone(),
            patch: body.surface.patches[body.surface.of_part[&Part::End(limb)]].clone(),
            body: body.clone(),
            plain: [Vec3::zeros(); POINTS],
            shown: None,
            loads: [0.0; POINTS],
            height: 0.0,
            performed: 0.0,
            flatness: 0.0,
            rotation: None,
            spin: 0.0,
            swivel: 0.0,
            levelled: [Quat::identity(); 2],
            ball: body.ball(limb),
        }
    }

    /// Lays a planted foot flat where it nearly is, and takes out its creep about the vertical.
    pub fn level(&mut self, footing: Footing, step: f32, pose: &[Rigid]) {
        let Some(foot) = self.leg.end else { return };
        let rotation = pose[foot].rotation;
        let settling = share(step, LEVELLING);
        let turn = self.rotation.replace(rotation).map_or(0.0, |before| twist(rotation * before.inverse(), UP));
        self.spin += (turn / step - self.spin) * share(step, PIVOT_WINDOW);
        self.swivel += turn * footing.grip * smoothstep(PIVOT.1, PIVOT.0, self.spin.abs());
        self.swivel = self.swivel.clamp(-MOST_SWIVEL, MOST_SWIVEL) * (1.0 - (1.0 - footing.grip) * settling);
        self.flatness += (footing.grip - self.flatness) * settling;

        let turn =
            about(UP, -self.swivel) * Quat::from_scaled_axis(-excess_tilt(rotation, UP, SOLE_TILT) * self.flatness);
        self.levelled = [turn * rotation, turn * pose[self.leg.toes.unwrap_or(foot)].rotation];
    }

    /// Poses the levelled foot with its heel raised by an angle, and with its toes on the floor.
    pub fn raise_heel(&self, angle: f32, pose: &mut [Rigid]) {
        let Some(foot) = self.leg.end else { return };
        let [rotation, toes_rotation] = self.levelled.map(|rotation| rotation * about(LEFT, angle));
        pose[foot].rotation = rotation;
        if let Some(toes) = self.leg.toes {
            let laid = laid_toes(rotation, toes_rotation, UP, self.flatness);
            pose[toes] = Rigid::new(pose[foot].point(self.body.rig.bones[toes].offset), laid);
        }
    }

    /// How the ankle moves as the heel rises about the ball. A heel that is down stays there.
    pub fn lever(&self, pose: &[Rigid]) -> Vec3 {
        let pitch = -(self.levelled[0] * FORWARD).y;
        let lever = |foot: usize| pose[foot].rotation * self.ball.cross(&LEFT);
        self.leg.end.map_or(Vec3::zeros(), lever) * smoothstep(HEEL_UP.0, HEEL_UP.1, pitch)
    }

    /// The point that bears moves as it does in the plain `pose`, less the grip. So a heel rolls and a ball pivots.
    ///
    /// `shift` is that of the pelvis.
    pub fn goal(&mut self, footing: Footing, shift: Vec3, step: f32, pose: &[Rigid]) -> SoleTarget {
        let plain = self.points(pose);
        let grip = footing.grip;
        let leg = self.body.rig.leg_length();
        let before = if self.shown.is_some() { self.plain } else { plain };
        let heights: [f32; POINTS] = std::array::from_fn(|point| (plain[point].y + before[point].y) / 2.0);
        let least = heights.into_iter().fold(f32::MAX, f32::min);
        self.loads = heights.map(|height| (1.0 - (height - least) / SOFTNESS).max(0.0).powi(3));
        let total: f32 = self.loads.iter().sum();
        self.loads.iter_mut().for_each(|load| *load /= total);
        self.plain = plain;

        let (now, before) = (self.place(&plain), self.place(&before));
        let slip = horizontal(now - before);
        let held = self.shown.map_or(Vec3::zeros(), |shown| horizontal(self.place(&shown) - before)) - slip * grip;
        // A foot catches up only while it moves, where that cannot be seen.
        let home = horizontal(shift) * WITH_PELVIS;
        let behind = (held - home) * (1.0 - share((1.0 - grip) * slip.norm(), CATCH_UP * leg));
        let held = home + behind.cap_magnitude(LEASH * leg);

        let performed = footing.height.max(0.0) * self.body.stride_scale();
        self.height += (1.0 - grip) * (performed - std::mem::replace(&mut self.performed, performed));
        self.height += (1.0 - grip) * (performed - self.height) * share(step, RISING);
        self.height = self.height.max(0.0) * (1.0 - grip * share(step, SETTLING));
        let nearness = smoothstep(NEAR_FLOOR.1, NEAR_FLOOR.0, footing.height);
        let height = (now.y + (self.height - now.y) * nearness).max(0.0);
        SoleTarget { place: horizontal(now + held) + UP * height, nearness }
    }

    /// Where it is before it is held, in the terms of a [`SoleTarget`].
    pub fn plain(&self) -> Vec3 {
        self.place(&self.plain)
    }

    /// Where the sole is in a pose, which it remembers as the one that is shown.
    pub fn show(&mut self, pose: &[Rigid]) -> Vec3 {
        let points = self.points(pose);
        self.shown = Some(points);
        self.place(&points)
    }

    fn points(&self, pose: &[Rigid]) -> Points {
        let places = self.patch.places(pose);
        std::array::from_fn(|point| places[point % places.len()] - UP * self.patch.margin)
    }

    fn place(&self, points: &Points) -> Vec3 {
        // Sums from the first point keep their digits far from the origin.
        let bearing: Vec3 = points.iter().zip(self.loads).map(|(point, load)| (point - points[0]) * load).sum();
        horizontal(points[0] + bearing) + UP * points.iter().map(|point| point.y).fold(f32::MAX, f32::min)
    }
}
