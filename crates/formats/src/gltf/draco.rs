//! Primitives that are compressed with Draco.

use std::collections::BTreeMap;

use retarget_core::error::Result;
use serde::Deserialize;

/// Where a primitive's compressed data is.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Extension {
    pub buffer_view: usize,
    /// Draco's number for each of glTF's attributes.
    pub attributes: BTreeMap<String, u32>,
}

/// A decoded primitive.
pub(super) struct Geometry {
    /// The indices of the vertices, three for each triangle.
    pub corners: Vec<u32>,
    /// For each of the extension's attributes, in order: how many components a vertex has, and the stored values.
    pub attributes: Vec<(usize, Vec<f32>)>,
}

impl Extension {
    /// Decodes a primitive; none if it would hold more than `most_numbers`, which is known before memory is taken for
    /// them.
    #[cfg(feature = "draco")]
    pub fn decode(&self, bytes: &[u8], most_numbers: usize, path: &str) -> Result<Option<Geometry>> {
        use draco_core::{DecodeLimits, DecoderBuffer, ErrorKind, Mesh, MeshDecoder};

        use super::malformed;

        let most = most_numbers as u64;
        let limits = DecodeLimits::default().with_max_points(most / 3).with_max_faces(most / 3);
        let limits = limits.with_max_decoded_bytes(most * size_of::<f32>() as u64);
        let mut mesh = Mesh::new();
        match MeshDecoder::new().decode(&mut DecoderBuffer::new(bytes).with_limits(limits), &mut mesh) {
            Ok(_) => {}
            Err(error) if matches!(error.kind(), ErrorKind::LimitExceeded) => return Ok(None),
            Err(error) => return Err(malformed(path, format!("the Draco data is damaged: {error}"))),
        }

        let mut numbers = 0;
        let mut attributes = Vec::new();
        for (name, &id) in &self.attributes {
            let missing = || malformed(path, format!("the Draco data lacks the attribute {name:?}"));
            let attribute = mesh.attribute_by_unique_id(id).ok_or_else(missing)?;
            let components = usize::from(attribute.num_components());
            numbers += mesh.num_points() * components;
            if numbers > most_numbers {
                return Ok(None);
            }
            attributes.push((components, attribute.read_f32s(mesh.num_points(), components)));
        }
        Ok(Some(Geometry { corners: mesh.faces().iter().flatten().map(|point| point.0).collect(), attributes }))
    }

    #[cfg(not(feature = "draco"))]
    pub fn decode(&self, _: &[u8], _: usize, path: &str) -> Result<Option<Geometry>> {
        Err(crate::not_built("draco").at(path))
    }
}
