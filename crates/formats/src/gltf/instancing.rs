//! `EXT_mesh_gpu_instancing`: a node that shows its mesh in many places.

use nalgebra::Quaternion;
use retarget_core::error::Result;
use retarget_core::math::{Affine, Quat, Trs};
use serde::Deserialize;

use super::accessor::Accessors;
use super::malformed;

#[derive(Deserialize)]
pub(super) struct Instancing {
    #[serde(default)]
    attributes: Attributes,
}

/// Accessors with an element for each instance.
#[derive(Default, Deserialize)]
#[serde(rename_all = "UPPERCASE")]
struct Attributes {
    translation: Option<usize>,
    rotation: Option<usize>,
    scale: Option<usize>,
}

impl Instancing {
    /// The transform of each instance relative to its node. Without any attributes, there is one instance, at the node.
    pub fn placements(&self, node: usize, accessors: &mut Accessors) -> Result<Vec<Affine>> {
        let path = format!("/nodes/{node}/extensions/EXT_mesh_gpu_instancing/attributes");
        let translations = column::<3>(self.attributes.translation, accessors, &path)?;
        let rotations = column::<4>(self.attributes.rotation, accessors, &path)?;
        let scales = column::<3>(self.attributes.scale, accessors, &path)?;
        let counts = [translations.len(), rotations.len(), scales.len()];
        let count = counts.into_iter().fold(1, usize::max);
        if counts.iter().any(|&own| own != 0 && own != count) {
            return Err(malformed(path, "they do not have the same number of instances"));
        }
        accessors.spend(count * size_of::<Affine>() / size_of::<f32>(), &path)?;
        let placement = |index: usize| {
            let rotation = rotations.get(index).and_then(|&xyzw| Quat::try_new(Quaternion::from(xyzw), 0.0));
            Affine::from(Trs {
                translation: translations.get(index).copied().unwrap_or_default().into(),
                rotation: rotation.unwrap_or_else(Quat::identity),
                scale: scales.get(index).copied().unwrap_or([1.0; 3]).into(),
            })
        };
        Ok((0..count).map(placement).collect())
    }
}

/// The elements of an attribute, of which there are none if it is left out.
fn column<const N: usize>(accessor: Option<usize>, accessors: &mut Accessors, path: &str) -> Result<Vec<[f32; N]>> {
    accessor.map_or(Ok(Vec::new()), |accessor| accessors.floats(accessor, path))
}
