//! Symmetric positive definite systems with a narrow band, solved in time linear in their size.
//!
//! The band is cut into square tiles, a vector wide, so that all of the work is on whole, aligned vectors. A *panel*
//! is the tiles of eight columns, from the diagonal down.

use fearless_simd::prelude::*;

use super::lanes::{LANES, Lanes, Real, vectorised};

/// A square block of the matrix, stored column by column.
type Tile<T> = [Lanes<T>; LANES];

/// The lower band of a symmetric matrix, and a right-hand side. Columns may differ in height.
#[derive(Debug, Default)]
pub(crate) struct Banded<T> {
    /// Where each panel's tiles start, and then where the last one's end.
    starts: Vec<usize>,
    /// The columns of all tiles.
    columns: Vec<Lanes<T>>,
    values: Vec<Lanes<T>>,
    size: usize,
}

impl<T: Real> Banded<T> {
    /// Makes this all zeros, in its old memory. `end` gives one past a column's last row, and never falls.
    pub fn reset(&mut self, size: usize, end: impl Fn(usize) -> usize) {
        let panels = size.div_ceil(LANES);
        self.lay_out((1..=panels).map(|count| end((count * LANES).min(size) - 1).div_ceil(LANES)));
        self.columns.resize(self.starts[panels] * LANES, Lanes::default());
        (size..panels * LANES).for_each(|padding| *self.entry(padding, padding) = T::from(1f32));
        self.size = size;
    }

    /// Sets the shape of the band by one past the last tile of each panel, which never falls. No panel can be used
    /// until it is [opened](Self::open).
    pub fn lay_out(&mut self, ends: impl Iterator<Item = usize>) {
        self.starts.clear();
        self.starts.push(0);
        for (panel, end) in ends.enumerate() {
            self.starts.push(self.starts[panel] + end - panel);
        }
        let panels = self.starts.len() - 1;
        self.columns.clear();
        self.columns.reserve(self.starts[panels] * LANES);
        self.values.clear();
        self.values.resize(panels, Lanes::default());
        self.size = panels * LANES;
    }

    /// Zeros the next panel. Doing that just before its use keeps a long band's work in the cache.
    #[inline(always)]
    pub fn open(&mut self, panel: usize) {
        self.columns.resize(self.starts[panel + 1] * LANES, Lanes::default());
    }

    /// Sets the diagonal of the tile in a panel that is level with a `later` one, or with itself.
    #[inline(always)]
    pub fn set_diagonal(&mut self, later: usize, panel: usize, entries: [T; LANES]) {
        let tile = &mut self.columns.as_chunks_mut::<LANES>().0[self.starts[panel] + later - panel];
        for lane in 0..LANES {
            tile[lane].0[lane] = entries[lane];
        }
    }

    /// Adds a few roundings to the diagonal, so that rounding never makes the matrix indefinite.
    pub fn harden(&mut self) {
        const ROUNDINGS: f32 = 8.0;
        for &start in &self.starts[..self.values.len()] {
            for (lane, column) in self.columns.as_chunks_mut::<LANES>().0[start].iter_mut().enumerate() {
                column.0[lane] += column.0[lane] * T::from(ROUNDINGS * T::EPSILON);
            }
        }
    }

    /// An entry on or below the diagonal.
    #[inline]
    pub fn entry(&mut self, row: usize, column: usize) -> &mut T {
        let panel = column / LANES;
        &mut self.columns[(self.starts[panel] + row / LANES - panel) * LANES + column % LANES].0[row % LANES]
    }

    /// An entry of the right-hand side, or after [`solve`](Self::solve) of the solution.
    #[inline]
    pub fn value(&mut self, row: usize) -> &mut T {
        &mut self.values[row / LANES].0[row % LANES]
    }

    pub fn values(&self) -> impl Iterator<Item = T> {
        self.values.iter().flat_map(|lanes| lanes.0).take(self.size)
    }

    /// A panel's part of the right-hand side.
    #[inline(always)]
    pub fn panel(&mut self, panel: usize) -> &mut Lanes<T> {
        &mut self.values[panel]
    }

    /// A panel's part of the solution.
    #[inline(always)]
    pub fn solved(&self, panel: usize) -> [T; LANES] {
        self.values[panel].0
    }

    /// Adds the equation `row · x = value` to a least-squares problem. The row is given by panels, in rising order.
    #[inline(always)]
    pub fn add_equation<'a, S: Simd>(
        &mut self,
        simd: S,
        row: impl Iterator<Item = (usize, &'a Lanes<T>)> + Clone,
        value: T,
        weight: T,
    ) {
        let tiles = self.columns.as_chunks_mut::<LANES>().0;
        for (panel, entries) in row.clone() {
            let weighted = entries.load(simd) * weight;
            let sum = weighted.mul_add(value, self.values[panel].load(simd));
            self.values[panel].store(sum);
            for (earlier, factors) in row.clone().take_while(|&(earlier, _)| earlier <= panel) {
                for (column, &factor) in tiles[self.starts[earlier] + panel - earlier].iter_mut().zip(&factors.0) {
                    column.store(weighted.mul_add(factor, column.load(simd)));
                }
            }
        }
    }

    /// Replaces the values with the solution, and the matrix with its factors. False if it is not positive definite.
    pub fn solve(&mut self) -> bool {
        vectorised!(simd => self.eliminate(simd) && {
            self.substitute(simd);
            true
        })
    }

    /// Factors the matrix as LDLᵀ, which needs no roots, and keeps LD with the inverse of D on the diagonal.
    #[inline(always)]
    fn eliminate<S: Simd>(&mut self, simd: S) -> bool {
        for (panel, bounds) in self.starts.windows(2).enumerate() {
            let (own, later) = self.columns.as_chunks_mut::<LANES>().0.split_at_mut(bounds[1]);
            let [diagonal, below @ ..] = &mut own[bounds[0]..] else { return false };
            let [solved, values @ ..] = &mut self.values[panel..] else { return false };
            let Some((lower, inverses)) = factor_tile(simd, diagonal, solved) else { return false };

            for (index, value) in (0..below.len()).zip(values) {
                let mut columns = load(simd, &below[index]);
                let mut rest = value.load(simd);
                for pivot in 0..LANES {
                    below[index][pivot].store(columns[pivot]);
                    for other in pivot + 1..LANES {
                        columns[other] = (-columns[pivot]).mul_add(lower[pivot].0[other], columns[other]);
                    }
                    rest = (-columns[pivot]).mul_add(solved.0[pivot], rest);
                    columns[pivot] *= -inverses[pivot];
                }
                value.store(rest);
                // The band's edge cuts through the last tiles, and often leaves their first half empty.
                let half = columns[0].abs().max(columns[1].abs()).max(columns[2].abs().max(columns[3].abs()));
                let is_half_empty = half.simd_eq(T::default()).all_true();
                for (above, factors) in below[..=index].iter().enumerate() {
                    let tile = &mut later[self.starts[panel + 1 + above] - bounds[1] + index - above];
                    if is_half_empty {
                        add_product::<S, T, { LANES / 2 }>(simd, tile, &columns, factors);
                    } else {
                        add_product::<S, T, 0>(simd, tile, &columns, factors);
                    }
                }
            }
        }
        true
    }

    #[inline(always)]
    fn substitute<S: Simd>(&mut self, simd: S) {
        for (panel, bounds) in self.starts.windows(2).enumerate().rev() {
            let [diagonal, below @ ..] = &self.columns.as_chunks::<LANES>().0[bounds[0]..bounds[1]] else { continue };
            let [solved, known @ ..] = &mut self.values[panel..] else { continue };
            let mut sums = load(simd, &Tile::<T>::default());
            for (tile, known) in below.iter().zip(known) {
                for pivot in 0..LANES {
                    sums[pivot] = tile[pivot].load(simd).mul_add(known.load(simd), sums[pivot]);
                }
            }
            for pivot in (0..LANES).rev() {
                let mut sum = sums[pivot].reduce_sum();
                for other in (pivot + 1..LANES).rev() {
                    sum += diagonal[pivot].0[other] * solved.0[other];
                }
                solved.0[pivot] -= sum * diagonal[pivot].0[pivot];
            }
        }
    }
}

/// Adds one tile times the transpose of another, whose columns before `FIRST` count as zero.
#[inline(always)]
fn add_product<S: Simd, T: Real, const FIRST: usize>(
    simd: S,
    tile: &mut Tile<T>,
    left: &[T::Vector<S>; LANES],
    right: &Tile<T>,
) {
    let mut sums = load(simd, tile);
    for pivot in FIRST..LANES {
        for (sum, &factor) in sums.iter_mut().zip(&right[pivot].0) {
            *sum = left[pivot].mul_add(factor, *sum);
        }
    }
    for (column, sum) in tile.iter_mut().zip(sums) {
        column.store(sum);
    }
}

/// Eliminates within a tile on the diagonal, and in its values. Returns its L, and the inverse of its D.
#[inline(always)]
fn factor_tile<S: Simd, T: Real>(simd: S, tile: &mut Tile<T>, values: &mut Lanes<T>) -> Option<(Tile<T>, [T; LANES])> {
    let mut columns = load(simd, tile);
    let mut rest = values.load(simd);
    let mut lower = Tile::default();
    let mut inverses = [T::default(); LANES];
    let mut is_definite = true;
    for pivot in 0..LANES {
        let column = columns[pivot];
        let value = rest[pivot];
        is_definite &= column[pivot] > T::default();
        inverses[pivot] = T::from(1f32) / column[pivot];
        let scaled = column * inverses[pivot];
        for other in pivot + 1..LANES {
            columns[other] = (-scaled).mul_add(column[other], columns[other]);
        }
        rest = (-scaled).mul_add(value, rest);
        lower[pivot].store(scaled);
        tile[pivot].store(column);
        (tile[pivot].0[pivot], values.0[pivot]) = (inverses[pivot], value * inverses[pivot]);
    }
    is_definite.then_some((lower, inverses))
}

#[inline(always)]
fn load<S: Simd, T: Real>(simd: S, tile: &Tile<T>) -> [T::Vector<S>; LANES] {
    let mut columns = [tile[0].load(simd); LANES];
    for pivot in 1..LANES {
        columns[pivot] = tile[pivot].load(simd);
    }
    columns
}

#[cfg(test)]
mod tests {
    use nalgebra::{DMatrix, DVector};

    use super::*;

    fn agrees_with_dense_cholesky<T: Real>(tolerance: f64) {
        let mut random = fastrand::Rng::with_seed(1);
        for size in [1, 2, 8, 17, 90] {
            let ends = (0..size).scan(0, |end, column| {
                *end = (column + random.usize(1..40)).clamp(*end, size);
                Some(*end)
            });
            let ends = ends.collect::<Vec<_>>();
            let mut banded = Banded::<T>::default();
            let mut dense = DMatrix::zeros(size, size);
            banded.reset(size, |column| ends[column]);
            let values = DVector::from_fn(size, |_, _| f64::from(random.f32()));
            for (column, &end) in ends.iter().enumerate() {
                for row in column..end {
                    let entry = if row == column { 50.0 } else { random.f32() - 0.5 };
                    (*banded.entry(row, column), dense[(row, column)], dense[(column, row)]) =
                        (T::from(entry), entry.into(), entry.into());
                }
                *banded.value(column) = T::from(values[column] as f32);
            }
            let wanted = dense.cholesky().unwrap().solve(&values);
            assert!(banded.solve());
            assert!((DVector::from_iterator(size, banded.values().map(T::into)) - wanted).amax() < tolerance);
        }
    }

    #[test]
    fn both_precisions_agree_with_dense_cholesky_on_uneven_bands() {
        agrees_with_dense_cholesky::<f64>(1e-12);
        agrees_with_dense_cholesky::<f32>(1e-7);
    }

    #[test]
    fn an_indefinite_matrix_is_refused() {
        let mut banded = Banded::<f32>::default();
        banded.reset(2, |_| 2);
        (*banded.entry(0, 0), *banded.entry(1, 0), *banded.entry(1, 1)) = (1.0, 2.0, 1.0);
        assert!(!banded.solve());
    }
}
