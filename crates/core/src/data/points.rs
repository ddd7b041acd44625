//! Motion as bare points: joints or markers, with no rotations.

use crate::math::Vec3;

/// The paths of some points, in any one unit and with any axis up.
#[derive(Debug, Clone, PartialEq)]
pub struct Points {
    pub names: Vec<String>,
    /// For each point, its place in every frame. It is NaN where the point was not seen.
    pub paths: Vec<Vec<Vec3>>,
    /// Frames a second.
    pub rate: f64,
}

impl Points {
    pub fn frames(&self) -> usize {
        self.paths.first().map_or(0, Vec::len)
    }
}
