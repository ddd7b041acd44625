//! Builds the buffer of a new GLB, with its views and accessors.

use retarget_core::error::Result;
use serde_json::{Value, json};

use super::accessor::{FLOAT, UNSIGNED_INT, type_name};
use super::container::{self, ALIGNMENT};

const ARRAY_BUFFER: u32 = 34962;
const ELEMENT_ARRAY_BUFFER: u32 = 34963;

/// Each method adds some data, and returns the index of its accessor.
#[derive(Default)]
pub(crate) struct Builder {
    bytes: Vec<u8>,
    views: Vec<Value>,
    accessors: Vec<Value>,
}

impl Builder {
    /// An attribute of vertices.
    pub fn floats<const N: usize>(&mut self, elements: &[[f32; N]]) -> usize {
        self.floats_for(elements, Some(ARRAY_BUFFER))
    }

    pub fn positions(&mut self, positions: &[[f32; 3]]) -> usize {
        let accessor = self.floats(positions);
        self.bound(accessor, positions)
    }

    pub fn indices(&mut self, triangles: &[[u32; 3]]) -> usize {
        let corners = triangles.as_flattened();
        let view = self.view(corners.iter().flat_map(|corner| corner.to_le_bytes()), Some(ELEMENT_ARRAY_BUFFER));
        self.accessor(view, UNSIGNED_INT, 1, corners.len())
    }

    /// Returns the index of a view.
    pub fn image(&mut self, bytes: &[u8]) -> usize {
        self.view(bytes.iter().copied(), None)
    }

    /// The file, whose `root` gets these lists too.
    pub fn into_glb<'a>(
        self,
        mut root: Value,
        lists: impl IntoIterator<Item = (&'a str, Vec<Value>)>,
    ) -> Result<Vec<u8>> {
        let buffers = (!self.bytes.is_empty()).then(|| json!({ "byteLength": self.bytes.len() }));
        let own =
            [("buffers", buffers.into_iter().collect()), ("accessors", self.accessors), ("bufferViews", self.views)];
        // glTF forbids empty arrays.
        for (key, list) in lists.into_iter().chain(own).filter(|(_, list)| !list.is_empty()) {
            root[key] = list.into();
        }
        Ok(container::glb(vec![root.to_string().into_bytes().into()], vec![self.bytes.into()])?.concat())
    }

    fn floats_for<const N: usize>(&mut self, elements: &[[f32; N]], target: Option<u32>) -> usize {
        let view = self.view(elements.as_flattened().iter().flat_map(|value| value.to_le_bytes()), target);
        self.accessor(view, FLOAT, N, elements.len())
    }

    fn bound<const N: usize>(&mut self, accessor: usize, elements: &[[f32; N]]) -> usize {
        for (key, pick) in [("min", f32::min as fn(f32, f32) -> f32), ("max", f32::max)] {
            let bound = |axis: usize| elements.iter().map(|element| element[axis]).reduce(pick);
            self.accessors[accessor][key] = json!((0..N).map(bound).collect::<Vec<_>>());
        }
        accessor
    }

    fn accessor(&mut self, view: usize, component_type: u32, components: usize, count: usize) -> usize {
        let kind = type_name(components);
        self.accessors
            .push(json!({ "bufferView": view, "componentType": component_type, "type": kind, "count": count }));
        self.accessors.len() - 1
    }

    fn view(&mut self, bytes: impl Iterator<Item = u8>, target: Option<u32>) -> usize {
        let start = self.bytes.len();
        self.bytes.extend(bytes);
        let mut view = json!({ "buffer": 0, "byteOffset": start, "byteLength": self.bytes.len() - start });
        if let Some(target) = target {
            view["target"] = target.into();
        }
        self.bytes.resize(self.bytes.len().next_multiple_of(ALIGNMENT), 0);
        self.views.push(view);
        self.views.len() - 1
    }
}

#[cfg(feature = "fbx")]
impl Builder {
    pub fn joints(&mut self, joints: &[[u16; 4]]) -> usize {
        let view = self.view(joints.as_flattened().iter().flat_map(|joint| joint.to_le_bytes()), Some(ARRAY_BUFFER));
        self.accessor(view, super::accessor::UNSIGNED_SHORT, 4, joints.len())
    }

    /// The values of keys, or matrices.
    pub fn values<const N: usize>(&mut self, elements: &[[f32; N]]) -> usize {
        self.floats_for(elements, None)
    }

    pub fn times(&mut self, times: &[[f32; 1]]) -> usize {
        let accessor = self.values(times);
        self.bound(accessor, times)
    }

    /// Refuses to go on if so many more bytes would make too large a file.
    pub fn make_room(&self, bytes: usize) -> Result<()> {
        container::check_size(self.bytes.len().saturating_add(bytes) as u64)
    }

    pub fn len(&self) -> usize {
        self.bytes.len()
    }
}
