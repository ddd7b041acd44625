//! The velocity of a cubic curve at each of its keys.

use super::{Ends, Spline};
use crate::math::Vec3;

/// The stretch between two keys: how long it lasts, and its mean velocity.
#[derive(Debug, Clone, Copy)]
struct Secant {
    duration: f32,
    velocity: Vec3,
}

/// The velocity at each key. `change` gives the difference from one value to the next.
pub(super) fn slopes<T: Copy>(
    spline: Spline,
    ends: Ends,
    keys: &[(f32, T)],
    change: impl Fn(T, T) -> Vec3,
) -> Vec<Vec3> {
    let secant = |pair: &[(f32, T)]| {
        let duration = pair[1].0 - pair[0].0;
        Secant { duration, velocity: change(pair[0].1, pair[1].1) / duration }
    };
    let secants: Vec<Secant> = keys.windows(2).map(secant).collect();
    let (Some(first), Some(last)) = (secants.first(), secants.last()) else { return vec![Vec3::zeros()] };
    let between = match spline {
        Spline::Cubic => return least_bending(&secants, ends),
        Spline::Bezier => without_overshoot,
        Spline::Step | Spline::Linear | Spline::CatmullRom => across,
    };
    let end = |secant: &Secant| if ends == Ends::Moving { secant.velocity } else { Vec3::zeros() };
    [end(first)]
        .into_iter()
        .chain(secants.windows(2).map(|pair| between(pair[0], pair[1])))
        .chain([end(last)])
        .collect()
}

fn across(before: Secant, after: Secant) -> Vec3 {
    (before.velocity * before.duration + after.velocity * after.duration) / (before.duration + after.duration)
}

/// A weighted harmonic mean in each coordinate, and zero where it turns back (Fritsch and Butland).
fn without_overshoot(before: Secant, after: Secant) -> Vec3 {
    let (early, late) = (before.duration + 2.0 * after.duration, 2.0 * before.duration + after.duration);
    let mean = |a: f32, b: f32| if a * b > 0.0 { (early + late) / (early / a + late / b) } else { 0.0 };
    before.velocity.zip_map(&after.velocity, mean)
}

/// Equal accelerations on both sides of each key are a tridiagonal system, with a dominant diagonal.
fn least_bending(secants: &[Secant], ends: Ends) -> Vec<Vec3> {
    // After the forward sweep, a key's slope is its `value` less `above` times the next key's.
    let mut rows: Vec<(f32, Vec3)> = Vec::with_capacity(secants.len() + 1);
    for key in 0..=secants.len() {
        let side = |secant: Option<&Secant>| {
            secant.map_or((0.0, Vec3::zeros()), |secant| (1.0 / secant.duration, secant.velocity))
        };
        let (below, arriving) = side(secants[..key].last());
        let (above, leaving) = side(secants.get(key));
        let (last_above, last_value) = rows.last().copied().unwrap_or_default();
        let pivot = 2.0 * (below + above) - below * last_above;
        let value = (arriving * below + leaving * above) * 3.0 - last_value * below;
        let is_held = ends == Ends::AtRest && (key == 0 || key == secants.len());
        rows.push(if is_held { (0.0, Vec3::zeros()) } else { (above / pivot, value / pivot) });
    }
    let mut next = Vec3::zeros();
    for (above, value) in rows.iter_mut().rev() {
        *value -= next * *above;
        next = *value;
    }
    rows.into_iter().map(|(_, slope)| slope).collect()
}
