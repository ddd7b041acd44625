//! Symmetric positive definite systems with a narrow band, solved in time linear in their size.

use multiversion::multiversion;

/// Rows of a column that are updated together: enough to keep the vector units busy.
const LANES: usize = 12;

/// The lower band of a symmetric matrix, column by column. Columns may differ in height.
#[derive(Debug, Default)]
pub(crate) struct Banded {
    /// For each column, one past its last row; never falling.
    ends: Vec<usize>,
    stride: usize,
    entries: Vec<f64>,
}

impl Banded {
    /// Makes this a zero matrix whose columns end before the given rows. It keeps its memory.
    pub fn reset(&mut self, ends: impl IntoIterator<Item = usize>) {
        self.ends.clear();
        self.ends.extend(ends);
        // The zeros after each column let whole lanes be read past its end.
        self.stride = self.ends.iter().enumerate().map(|(column, end)| end - column).max().unwrap_or(0) + LANES;
        self.entries.clear();
        self.entries.resize(self.ends.len() * self.stride, 0.0);
    }

    /// A column from its diagonal entry down.
    #[inline]
    pub fn column_mut(&mut self, column: usize) -> &mut [f64] {
        &mut self.entries[column * self.stride..][..self.stride]
    }

    /// Adds `weight` times the product of a row with itself. The row's entries start at column `first`.
    pub fn add_outer_product(&mut self, first: usize, row: &mut Vec<f64>, weight: f64) {
        // Padded, so that whole vectors can be added; a column has room for that.
        let length = row.len();
        row.extend([0.0; 3]);
        add_outer_product(&mut self.entries[first * self.stride..], self.stride, row, weight);
        row.truncate(length);
    }

    /// Replaces `values` with the solution, and the matrix with its factors. False if it is not positive definite.
    pub fn solve(&mut self, values: &mut [f64]) -> bool {
        factor_and_solve(&self.ends, self.stride, &mut self.entries, values)
    }
}

#[multiversion(targets("x86_64+avx2"))]
fn add_outer_product(entries: &mut [f64], stride: usize, row: &[f64], weight: f64) {
    for (index, column) in
        entries.chunks_exact_mut(stride).take(row.len()).enumerate().filter(|(index, _)| row[*index] != 0.0)
    {
        let factor = weight * row[index];
        for (entries, values) in column.as_chunks_mut::<4>().0.iter_mut().zip(row[index..].as_chunks::<4>().0) {
            (0..4).for_each(|lane| entries[lane] += factor * values[lane]);
        }
    }
}

/// Cholesky by columns, with the forward substitution folded in while each column is still in the cache.
#[multiversion(targets("x86_64+avx2"))]
fn factor_and_solve(ends: &[usize], stride: usize, entries: &mut [f64], values: &mut [f64]) -> bool {
    let mut first = 0;
    for (index, &end) in ends.iter().enumerate() {
        let (done, rest) = entries.split_at_mut(index * stride);
        let column = &mut rest[..stride];
        while ends[first] <= index {
            first += 1;
        }
        let mut reaching = first;
        for top in (0..end - index).step_by(LANES) {
            while reaching < index && ends[reaching] <= index + top {
                reaching += 1;
            }
            let mut sums = [0.0; LANES];
            for earlier in reaching..index {
                let at = earlier * stride + index - earlier;
                let (factor, lanes) = (done[at], &done[at + top..at + top + LANES]);
                sums.iter_mut().zip(lanes).for_each(|(sum, entry)| *sum += factor * entry);
            }
            column[top..top + LANES].iter_mut().zip(sums).for_each(|(entry, sum)| *entry -= sum);
        }
        if column[0].is_nan() || column[0] <= 0.0 {
            return false;
        }
        let inverse = 1.0 / column[0].sqrt();
        let solved = values[index] * inverse;
        (column[0], values[index]) = (inverse, solved);
        for (entry, value) in column[1..].iter_mut().zip(&mut values[index + 1..end]) {
            *entry *= inverse;
            *value -= *entry * solved;
        }
    }
    for (index, &end) in ends.iter().enumerate().rev() {
        let column = &entries[index * stride..][..end - index];
        let ((entries, last_entries), (known, last_known)) =
            (column[1..].as_chunks::<4>(), values[index + 1..end].as_chunks::<4>());
        let mut sums = [last_entries.iter().zip(last_known).map(|(entry, value)| entry * value).sum(), 0.0, 0.0, 0.0];
        for (entries, known) in entries.iter().zip(known) {
            sums = std::array::from_fn(|lane| sums[lane] + entries[lane] * known[lane]);
        }
        values[index] = (values[index] - sums.iter().sum::<f64>()) * column[0];
    }
    true
}

#[cfg(test)]
mod tests {
    use nalgebra::{DMatrix, DVector};

    use super::*;

    #[test]
    fn agrees_with_dense_cholesky_on_uneven_bands() {
        let mut random = fastrand::Rng::with_seed(1);
        for size in [1, 2, 17, 90] {
            let ends = (0..size).scan(0, |end, column| {
                *end = (column + random.usize(1..40)).clamp(*end, size);
                Some(*end)
            });
            let (ends, mut banded, mut dense) =
                (ends.collect::<Vec<_>>(), Banded::default(), DMatrix::zeros(size, size));
            banded.reset(ends.iter().copied());
            for (column, &end) in ends.iter().enumerate() {
                for row in column..end {
                    let entry = if row == column { 50.0 } else { random.f64() - 0.5 };
                    (banded.column_mut(column)[row - column], dense[(row, column)], dense[(column, row)]) =
                        (entry, entry, entry);
                }
            }
            let mut values = DVector::from_fn(size, |_, _| random.f64());
            let wanted = dense.cholesky().unwrap().solve(&values);
            assert!(banded.solve(values.as_mut_slice()));
            assert!((values - wanted).amax() < 1e-12);
        }
    }

    #[test]
    fn an_indefinite_matrix_is_refused() {
        let mut banded = Banded::default();
        banded.reset([2, 2]);
        banded.column_mut(0)[..2].copy_from_slice(&[1.0, 2.0]);
        banded.column_mut(1)[0] = 1.0;
        assert!(!banded.solve(&mut [1.0, 1.0]));
    }
}
