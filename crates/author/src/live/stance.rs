//! Shares what the feet ask for between the pelvis, the knees and the heels.
//!
//! A walker's leg is nearly straight, where a few millimetres of length are many degrees of knee: inverse kinematics
//! alone would make it snap. So the pelvis's shift, a knee's added bend and a heel's added rise all have inertia. A
//! leg's length ties them together, and whichever can meet it with less acceleration does.

use nalgebra::{SMatrix, SVector};
use retarget_core::math::{UP, Vec3, horizontal, unit};

/// How quickly the pelvis follows the feet, and a knee or a heel returns to the performer's, in rad/s.
const PELVIS_RESPONSE: f32 = 10.0;
const KNEE_RESPONSE: f32 = 16.0;
const HEEL_RESPONSE: f32 = 10.0;
/// A radian of knee is as costly as this many metres of the pelvis's rise, and one of heel as this many lengths of the
/// foot, and a metre of sway as this many.
const KNEE_COST: f32 = 0.08;
const HEEL_COST: f32 = 0.55;
const SWAY_COST: f32 = 1.0;
/// A straighter knee is taken to shorten its leg as one with this bend does, in radians; or it could never start to.
const SLIGHT_BEND: f32 = 0.1;
/// No knee is folded farther than this, and no heel raised or lowered by more, in radians.
const MOST_BEND: f32 = 2.7;
const MOST_HEEL: f32 = 0.6;
/// A leg within this of its full length is straight, in metres.
const CLOSE: f32 = 1e-4;
/// A leg that is spread farther than this sine does not stand.
const WIDEST_STRIDE: f32 = 0.8;
/// The stiffness of what must hold, in rad/s.
pub(super) const RIGID: f32 = 1500.0;
const ITERATIONS: usize = 4;

/// The pelvis's shift, then the bend that is added to each knee, then how far each heel is raised.
type Values = SVector<f32, 7>;
const KNEES: usize = 3;
const HEELS: usize = 5;

/// A leg as it is, and what is asked of it.
#[derive(Debug, Clone, Copy)]
pub(super) struct Strut {
    /// The lengths of the thigh and the shin.
    pub lengths: [f32; 2],
    /// The length from the ankle to the ball.
    pub foot: f32,
    /// The flexion of the knee, in radians; none if the leg has no knee.
    pub bend: Option<f32>,
    /// The vector from the socket to where the ankle should be, and its change as the heel rises by a radian.
    pub span: Vec3,
    pub lever: Vec3,
    /// How firmly the span is held, in rad/s.
    pub stiffness: f32,
}

impl Strut {
    /// The length from the socket to the ankle with this much more bend, and how that changes with the bend.
    fn length(&self, added: f32) -> (f32, f32) {
        let ([thigh, shin], Some(bend)) = (self.lengths, self.bend) else { return (self.lengths.iter().sum(), 0.0) };
        let length = (thigh * thigh + shin * shin + 2.0 * thigh * shin * (bend + added).cos()).max(1e-6).sqrt();
        (length, -thigh * shin * (bend + added).clamp(SLIGHT_BEND, MOST_BEND).sin() / length)
    }

    fn allowed(&self, added: f32) -> f32 {
        self.bend.map_or(0.0, |bend| added.clamp(-bend, (MOST_BEND - bend).max(0.0)))
    }
}

#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Stance {
    values: Values,
    velocities: Values,
}

impl Stance {
    pub fn shift(&self) -> Vec3 {
        self.values.xyz()
    }

    /// How far a leg's heel is raised, in radians.
    pub fn heel(&self, leg: usize) -> f32 {
        self.values[HEELS + leg]
    }

    /// The vector from a leg's socket to its ankle in the `next` stance, which is as long as its knee lets it be.
    pub fn reach(&self, next: &Self, index: usize, leg: &Strut) -> Vec3 {
        let span = self.span(next, index, leg);
        let (length, _) = leg.length(next.values[KNEES + index]);
        // A leg without a knee must miss, and does so in height, which shows less than a slide.
        let level = horizontal(span);
        if leg.bend.is_none() && span.y < 0.0 && level.norm() < WIDEST_STRIDE * length {
            return level - UP * (length * length - level.norm_squared()).sqrt();
        }
        unit(span) * length
    }

    /// The vector from a leg's socket to where its ankle is asked to be in the `next` stance.
    pub fn span(&self, next: &Self, index: usize, leg: &Strut) -> Vec3 {
        leg.span + leg.lever * (next.heel(index) - self.heel(index)) - next.shift()
    }

    /// This stance with no velocity.
    pub fn stilled(self) -> Self {
        Self { velocities: Values::zeros(), ..self }
    }

    /// The stance `step` seconds on. The pelvis is drawn to the shift `home`, and rises by at least `lift`.
    pub fn next(&self, legs: &[Strut; 2], home: Vec3, lift: f32, step: f32) -> Self {
        // One implicit step of critically damped springs: where each value would go, and how hard it is to deflect.
        let each = |pelvis: Vec3, knee, heel| Values::from([pelvis.x, pelvis.y, pelvis.z, knee, knee, heel, heel]);
        let response = each(Vec3::repeat(PELVIS_RESPONSE), KNEE_RESPONSE, HEEL_RESPONSE) * step;
        let damping = response.map(|response| (1.0 + response).powi(2));
        let pull = (each(home, 0.0, 0.0) - self.values).component_mul(&response).component_mul(&response);
        let free = self.values + (self.velocities * step + pull).component_div(&damping);
        let costs = each(Vec3::new(SWAY_COST, 1.0, SWAY_COST), KNEE_COST, HEEL_COST * legs[0].foot);
        let inertia = damping.component_mul(&costs).component_mul(&costs);

        let mut values = free;
        let mut is_lifted = false;
        for _ in 0..ITERATIONS {
            let mut matrix = SMatrix::from_diagonal(&inertia);
            let mut force = inertia.component_mul(&(free - values));
            let mut tie = |gradient: Values, error: f32, stiffness: f32| {
                let weighted = gradient * (stiffness * step).powi(2);
                matrix += weighted * gradient.transpose();
                force -= weighted * error;
            };
            for (index, leg) in legs.iter().enumerate() {
                let added = leg.allowed(values[KNEES + index]);
                let span = self.span(&Self { values, ..*self }, index, leg);
                let (length, slope) = leg.length(added);
                let mut gradient = each(-unit(span), 0.0, 0.0);
                // A straight knee has no more length to give.
                let is_spent = span.norm() >= length - CLOSE && leg.bend.is_some_and(|bend| bend + added <= 0.0);
                gradient[KNEES + index] = if is_spent { 0.0 } else { -slope };
                gradient[HEELS + index] = unit(span).dot(&leg.lever);
                let beyond = gradient[KNEES + index] * (values[KNEES + index] - added);
                tie(gradient, span.norm() - length + beyond, leg.stiffness);
            }
            is_lifted |= values[1] < lift;
            if is_lifted {
                tie(Values::y(), values[1] - lift, RIGID);
            }
            values += matrix.cholesky().map_or(Values::zeros(), |factor| factor.solve(&force));
        }
        for (index, leg) in legs.iter().enumerate() {
            values[KNEES + index] = leg.allowed(values[KNEES + index]);
            values[HEELS + index] = values[HEELS + index].clamp(-MOST_HEEL, MOST_HEEL);
        }
        Self { values, velocities: (values - self.values) / step }
    }
}
