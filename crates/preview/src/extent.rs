//! How much room a character takes.

use retarget_core::data::model::Model;
use retarget_core::math::{Affine, Vec3};

/// The interval from the least of some values to the greatest.
#[derive(Debug, Clone, Copy)]
pub struct Span {
    pub low: f32,
    pub high: f32,
}

impl Span {
    /// The span of the finite values; an empty one at zero if there are none.
    pub fn of(values: impl IntoIterator<Item = f32>) -> Self {
        let spans = values.into_iter().filter(|value| value.is_finite()).map(|value| (value, value));
        let (low, high) = spans.reduce(|a, b| (a.0.min(b.0), a.1.max(b.1))).unwrap_or_default();
        Self { low, high }
    }

    pub fn length(self) -> f32 {
        self.high - self.low
    }

    pub fn middle(self) -> f32 {
        (self.low + self.high) / 2.0
    }
}

/// Evenly chosen vertices in the world, about `most` of them; or the bones of a model without meshes.
pub fn bodily_points(model: &Model, world: &[Affine], most: usize) -> Vec<Vec3> {
    if model.meshes.is_empty() {
        return bones(model).map(|bone| world[bone].translation).collect();
    }
    let step = model.meshes.iter().map(|mesh| mesh.positions.len()).sum::<usize>() / most + 1;
    let points = model.meshes.iter().flat_map(|mesh| {
        let palette = mesh.palette(world);
        (0..mesh.positions.len()).step_by(step).map(move |index| mesh.vertex(index, &palette))
    });
    points.collect()
}

/// The joints that a skin lists, or all of them if there is no skin.
pub(crate) fn bones(model: &Model) -> impl Iterator<Item = usize> {
    let has_skin = model.nodes.iter().any(|node| node.is_bone);
    (0..model.nodes.len()).filter(move |&joint| model.nodes[joint].is_bone || !has_skin)
}
