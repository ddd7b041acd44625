//! Finds what is near a place on the floor, in a time that does not grow with how much is far from it.

use std::collections::HashMap;

use retarget_core::math::Vec3;

/// Points by their square cells. Only cells with a point in them are stored, so the floor has no edge.
pub(super) struct Grid {
    /// The side of a cell.
    reach: f32,
    cells: HashMap<[i32; 2], Vec<(usize, Vec3)>>,
}

impl Grid {
    pub fn new(reach: f32, points: impl IntoIterator<Item = Vec3>) -> Self {
        let mut grid = Self { reach, cells: HashMap::new() };
        points.into_iter().enumerate().for_each(|(index, point)| grid.insert(index, point));
        grid
    }

    pub fn insert(&mut self, index: usize, point: Vec3) {
        self.cells.entry(self.cell(point)).or_default().push((index, point));
    }

    /// The points within its reach of a place, always in the same order.
    pub fn near(&self, place: Vec3) -> impl Iterator<Item = usize> {
        let [x, z] = self.cell(place);
        let around =
            (-1..=1).flat_map(move |right| (-1..=1).map(move |on| [x.wrapping_add(right), z.wrapping_add(on)]));
        let points = around.filter_map(|cell| self.cells.get(&cell)).flatten();
        points.filter(move |(_, point)| (point - place).norm() < self.reach).map(|&(index, _)| index)
    }

    fn cell(&self, point: Vec3) -> [i32; 2] {
        [point.x, point.z].map(|along| (along / self.reach).floor() as i32)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_finds_what_a_search_of_all_points_finds() {
        let mut random = fastrand::Rng::with_seed(1);
        let points: Vec<Vec3> =
            (0..400).map(|_| Vec3::new(random.f32() - 0.5, 0.0, random.f32() - 0.5) * 20.0).collect();
        let grid = Grid::new(1.7, points.iter().copied());
        for &place in &points {
            let mut found: Vec<usize> = grid.near(place).collect();
            found.sort_unstable();
            assert_eq!(found, (0..400).filter(|&other| (points[other] - place).norm() < 1.7).collect::<Vec<_>>());
        }
    }
}
