//! Fairing: fills in the smoothest sequence of numbers, by linear least squares on its finite differences.

use super::banded::Banded;

/// Finite differences, as factors on neighbouring values.
pub const VALUE: &[f64] = &[1.0];
pub const VELOCITY: &[f64] = &[-1.0, 1.0];
pub const ACCELERATION: &[f64] = &[1.0, -2.0, 1.0];
pub const JERK: &[f64] = &[-1.0, 3.0, -3.0, 1.0];

/// A sequence of which some values are known, and the cost of the others.
pub struct Fairing<'a> {
    known: &'a [Option<f32>],
    system: Banded<f64>,
}

impl<'a> Fairing<'a> {
    pub fn new(known: &'a [Option<f32>]) -> Self {
        let mut system = Banded::default();
        system.reset(known.len(), |column| known.len().min(column + JERK.len()));
        for (index, value) in known.iter().enumerate().filter_map(|(index, value)| Some((index, (*value)?))) {
            (*system.entry(index, index), *system.value(index)) = (1.0, value.into());
        }
        Self { known, system }
    }

    /// Adds a weighted residual: a difference of the values from `first` on should be `wanted`.
    pub fn wish(&mut self, first: usize, difference: &[f64], wanted: f32, weight: f64) {
        let terms = || (first..).zip(difference.iter().copied());
        let given: f64 = terms().filter_map(|(index, factor)| Some(f64::from(self.known[index]?) * factor)).sum();
        let free = || terms().filter(|&(index, _)| self.known[index].is_none());
        for (row, factor) in free() {
            *self.system.value(row) += weight * factor * (f64::from(wanted) - given);
            for (column, other) in free().filter(|&(column, _)| column <= row) {
                *self.system.entry(row, column) += weight * factor * other;
            }
        }
    }

    /// Adds residuals that pull a difference towards zero everywhere.
    pub fn calm(&mut self, difference: &[f64], weight: f64) {
        for first in 0..(self.known.len() + 1).saturating_sub(difference.len()) {
            self.wish(first, difference, 0.0, weight);
        }
    }

    /// The values of least cost. If the residuals do not determine them, straight lines join the known ones.
    pub fn solve(mut self) -> Vec<f32> {
        if self.system.solve() {
            return self.system.values().map(|value| value as f32).collect();
        }
        super::signal::interpolated(self.known)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_least_jerk_from_rest_to_rest_is_the_quintic() {
        let known: Vec<_> =
            (0..=202).map(|index| (!(3..200).contains(&index)).then_some(f32::from(index > 100))).collect();
        let mut fairing = Fairing::new(&known);
        fairing.calm(JERK, 1.0);
        for (index, value) in fairing.solve().into_iter().enumerate().take(201).skip(1) {
            let t = (index - 1) as f32 / 200.0;
            assert!((value - t.powi(3) * (10.0 - 15.0 * t + 6.0 * t * t)).abs() < 1e-3, "{index}: {value}");
        }
    }
}
