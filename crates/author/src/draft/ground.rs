//! The height of a mesh that can be walked on.

use std::collections::{BTreeMap, HashMap};
use std::path::Path;

use retarget_core::error::{Error, Result};
use retarget_core::math::{Vec3, best_by};
use retarget_formats::files::Files;
use retarget_formats::gltf::{self, Document};
use retarget_formats::{obj, text};

use super::Context;

/// The side of a cell of the grid that finds triangles, in metres.
const CELL: f32 = 0.5;
/// Ground is at most this far above the last, in metres. What is higher is a roof, if there is anything below it.
const HIGHEST_STEP: f32 = 0.6;
/// A point this far outside a triangle, as a share of its size, is on its edge.
const EDGE: f32 = 1e-4;
/// Triangles within about this of one height are one surface, in metres.
const LEVEL: f32 = 0.05;
/// The knots of a net are this far apart, in metres, and it has this many to each side of a trail.
const NET_MESH: f32 = 0.2;
const NET_REACH: i32 = 3;

/// Triangles on the stage.
pub struct Ground {
    pub triangles: Vec<[Vec3; 3]>,
    /// Those that may lie over each cell. A cell is filled when it is first asked for, so a whole level costs little.
    cells: HashMap<[i32; 2], Vec<usize>>,
}

impl Ground {
    /// Reads an OBJ or a glTF file, which is in the character's world.
    pub fn open(path: &Path, context: &Context) -> Result<Self> {
        let stage = &context.body.stage;
        let mut triangles = triangles(path, context.files).map_err(|error| error.in_file(path))?;
        if triangles.is_empty() {
            return Err(Error::invalid("it has no triangles to walk on").in_file(path).with_help("export a mesh"));
        }
        triangles.iter_mut().flatten().for_each(|corner| *corner = stage.point(*corner));
        Ok(Self { triangles, cells: HashMap::new() })
    }

    /// The height under a point, for someone who comes from ground of the point's own height. None beside the mesh.
    pub fn height(&mut self, point: Vec3) -> Option<f32> {
        let cell = [point.x, point.z].map(|along| (along / CELL).floor() as i32);
        let is_over = |corners: &[Vec3; 3]| {
            [0, 2].into_iter().zip(cell).all(|(axis, cell)| {
                corners.iter().any(|corner| corner[axis] >= cell as f32 * CELL)
                    && corners.iter().any(|corner| corner[axis] <= (cell as f32 + 1.0) * CELL)
            })
        };
        let all = 0..self.triangles.len();
        let near = self.cells.entry(cell).or_insert_with(|| all.filter(|&at| is_over(&self.triangles[at])).collect());
        let heights = near.iter().filter_map(|&at| height_in(self.triangles[at], point));
        best_by(heights, |&height| if height <= point.y + HIGHEST_STEP { height } else { -1e4 - height })
    }

    /// The middle of the largest level surface above the floor, such as a chair's seat.
    pub fn widest_top(&self) -> Option<Vec3> {
        let mut levels: BTreeMap<i32, (f32, Vec3)> = BTreeMap::new();
        for &[a, b, c] in &self.triangles {
            let (area, middle) = ((b - a).cross(&(c - a)).y.abs(), (a + b + c) / 3.0);
            let level = levels.entry((middle.y / LEVEL).round() as i32).or_default();
            *level = (level.0 + area, level.1 + middle * area);
        }
        let (area, sum) = best_by(levels.range(1..).map(|(_, level)| *level), |level| level.0)?;
        (area > 0.0).then(|| sum / area)
    }

    /// The lines of a net that is laid on the ground along a trail, for previews.
    pub fn net(&mut self, trail: &[Vec3]) -> Vec<Vec<Vec3>> {
        let mut knots = BTreeMap::new();
        for point in trail {
            let [x, z] = [point.x, point.z].map(|along| (along / NET_MESH).round() as i32);
            for knot in (-NET_REACH..=NET_REACH).flat_map(|i| (-NET_REACH..=NET_REACH).map(move |k| [x + i, z + k])) {
                let place = Vec3::new(knot[0] as f32 * NET_MESH, point.y, knot[1] as f32 * NET_MESH);
                knots.entry(knot).or_insert_with(|| Some(Vec3::new(place.x, self.height(place)?, place.z)));
            }
        }
        let at = |knot: [i32; 2]| knots.get(&knot).copied().flatten();
        let line = |(&[x, z], [i, k]): (&[i32; 2], [i32; 2])| {
            let points = (0..).map_while(|step| at([x + step * i, z + step * k]));
            at([x - i, z - k]).is_none().then(|| points.collect::<Vec<_>>()).filter(|line| line.len() > 1)
        };
        knots.keys().flat_map(|knot| [(knot, [1, 0]), (knot, [0, 1])]).filter_map(line).collect()
    }
}

fn triangles(path: &Path, files: &dyn Files) -> Result<Vec<[Vec3; 3]>> {
    if path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("obj")) {
        return obj::triangles(&text::decode(&files.read(path)?));
    }
    let model = Document::without_images(gltf::read_file(path, files)?, path, files)?.scenery()?;
    let world = model.rest_world();
    let mut triangles = Vec::new();
    for mesh in &model.meshes {
        let palette = mesh.palette(&world);
        triangles.extend(mesh.triangles.iter().map(|corners| corners.map(|at| mesh.vertex(at as usize, &palette))));
    }
    Ok(triangles)
}

fn height_in([a, b, c]: [Vec3; 3], point: Vec3) -> Option<f32> {
    let area = |p: Vec3, q: Vec3| (p - point).cross(&(q - point)).y;
    let areas = Vec3::new(area(b, c), area(c, a), area(a, b));
    // A wall has no area seen from above, and so no shares.
    let shares = areas / areas.sum();
    shares.iter().all(|share| (-EDGE..=1.0 + 2.0 * EDGE).contains(share)).then(|| shares.dot(&Vec3::new(a.y, b.y, c.y)))
}
