//! The path of the centre of mass through a jump: a spacetime problem, after Witkin and Kass.
//!
//! In the air it is a parabola. On the ground around that, it is the path that needs the least force beyond the take's
//! own, where the floor can only push and the knees only bend so far. The crouch and the landing follow from that.

use std::ops::RangeInclusive;

use retarget_core::math::fairing::{ACCELERATION, Fairing, JERK, VALUE};
use retarget_core::math::{UP, Vec3};

/// A muscle takes about this long to change its force, in seconds.
const RESPONSE: f32 = 0.035;
/// On the ground the body falls with at most this share of gravity, so the feet keep some grip.
const MOST_DROP: f32 = 0.85;
/// A bound that was crossed is held with this weight, beside that of the acceleration, and all are looked at this often.
const BOUND: f64 = 100.0;
const ROUNDS: usize = 12;
/// The frames at each end that stay as they are, so that the path joins the take smoothly.
pub(super) const NEIGHBOURS: usize = 3;

pub(super) struct Jump<'a> {
    /// The centre of mass in the take, in each frame.
    pub centres: &'a [Vec3],
    pub rate: f32,
    /// The last frame on the ground, and the first that is again.
    pub flight: RangeInclusive<usize>,
    /// How far the centre is displaced in those two.
    pub edges: [Vec3; 2],
    /// How far all that follows is displaced.
    pub landing: Vec3,
    pub gravity: f32,
    /// The deepest crouch.
    pub depth: f32,
}

impl Jump<'_> {
    /// The displacement of the centre in each frame.
    pub fn displacements(&self) -> Vec<Vec3> {
        let (off, on) = self.flight.clone().into_inner();
        let count = self.centres.len();
        let (start, end) = (self.centres[off] + self.edges[0], self.centres[on] + self.edges[1]);
        let known = |frame: usize| {
            if self.flight.contains(&frame) {
                let (since, until) = ((frame - off) as f32 / self.rate, (on - frame) as f32 / self.rate);
                let line = start.lerp(&end, since / (since + until));
                return Some(line + UP * (self.gravity / 2.0 * since * until) - self.centres[frame]);
            }
            // Too near an end of the clip, the push has begun before it or goes on after it.
            let is_before = frame < NEIGHBOURS && off >= 2 * NEIGHBOURS;
            let is_after = frame + NEIGHBOURS >= count && on + 2 * NEIGHBOURS < count;
            (is_before || is_after).then(|| self.ground(frame))
        };
        let [x, y, z] = [0, 1, 2].map(|axis| {
            let known: Vec<Option<f32>> = (0..count).map(|frame| known(frame).map(|known| known[axis])).collect();
            if axis == 1 { self.heights(&known) } else { self.effort(&known).solve() }
        });
        (0..count).map(|frame| Vec3::new(x[frame], y[frame], z[frame])).collect()
    }

    fn ground(&self, frame: usize) -> Vec3 {
        if frame < *self.flight.end() { Vec3::zeros() } else { self.landing }
    }

    fn effort<'a>(&self, known: &'a [Option<f32>]) -> Fairing<'a> {
        let mut fairing = Fairing::new(known);
        fairing.calm(ACCELERATION, 1.0);
        fairing.calm(JERK, f64::from(RESPONSE * self.rate).powi(2));
        fairing
    }

    /// In each round, the bounds that are crossed worst are held from then on.
    fn heights(&self, known: &[Option<f32>]) -> Vec<f32> {
        let bend = |values: [f32; 3]| values[0] - 2.0 * values[1] + values[2];
        let free: Vec<usize> = (1..known.len() - 1).filter(|&frame| known[frame].is_none()).collect();
        let lowest = |frame: usize| self.ground(frame).y - self.depth;
        let fastest = |frame: usize| {
            -MOST_DROP * self.gravity / self.rate.powi(2) - bend([0, 1, 2].map(|step| self.centres[frame + step - 1].y))
        };
        let mut bounds = Vec::new();
        let mut heights = Vec::new();
        for _ in 0..ROUNDS {
            let mut fairing = self.effort(known);
            bounds.iter().for_each(|&(first, difference, wanted)| fairing.wish(first, difference, wanted, BOUND));
            heights = fairing.solve();
            let held = bounds.len();
            for &frame in &free {
                let around = [0, 1, 2].map(|step| heights[frame + step - 1]);
                let too_low = (around[1] < lowest(frame) && around[1] <= around[0].min(around[2]))
                    .then(|| (frame, VALUE, lowest(frame)));
                let too_fast = (bend(around) < fastest(frame)).then(|| (frame - 1, ACCELERATION, fastest(frame)));
                for bound in too_low.into_iter().chain(too_fast) {
                    bounds.extend((!bounds.contains(&bound)).then_some(bound));
                }
            }
            if bounds.len() == held {
                break;
            }
        }
        heights
    }
}
