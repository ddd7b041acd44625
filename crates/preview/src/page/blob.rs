//! Packs arrays of numbers into one run of little-endian bytes.
//!
//! Each array is described as `[type, offset, length]`. One that is quantised over its own range adds the lowest value
//! and the step of each component. `web/show.js` reads them back.

use std::collections::HashMap;

use serde_json::{Value, json};

/// The arrays so far. Equal ones, such as the key times of a clip's channels, are stored once.
#[derive(Default)]
pub(super) struct Blob {
    bytes: Vec<u8>,
    offsets: HashMap<Vec<u8>, usize>,
}

impl Blob {
    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    pub fn floats(&mut self, values: impl IntoIterator<Item = f32>) -> Value {
        self.array("f32", values.into_iter().map(f32::to_le_bytes))
    }

    /// Whole numbers, in the narrowest type that holds them all.
    pub fn integers(&mut self, values: &[u32]) -> Value {
        match values.iter().max().copied().unwrap_or(0) {
            0..=0xff => self.array("u8", values.iter().map(|&value| [value as u8])),
            0x100..=0xffff => self.array("u16", values.iter().map(|&value| (value as u16).to_le_bytes())),
            _ => self.array("u32", values.iter().map(|value| value.to_le_bytes())),
        }
    }

    /// Values from 0 to 1, in a byte each.
    pub fn shares(&mut self, values: impl IntoIterator<Item = f32>) -> Value {
        self.array("u8", values.into_iter().map(|value| [(value * 255.0).round() as u8]))
    }

    /// The components of unit vectors, in a byte each.
    pub fn directions(&mut self, values: impl IntoIterator<Item = f32>) -> Value {
        self.array("i8", values.into_iter().map(|value| ((value * 127.0).round() as i8).to_le_bytes()))
    }

    /// The components of unit quaternions, in two bytes each.
    pub fn turns(&mut self, values: impl IntoIterator<Item = f32>) -> Value {
        self.array("i16", values.into_iter().map(|value| ((value * 32767.0).round() as i16).to_le_bytes()))
    }

    /// Points in two bytes a component, over their bounding box.
    pub fn points<const N: usize>(&mut self, points: &[[f32; N]]) -> Value {
        let along = |axis: usize| points.iter().map(move |point| point[axis]).filter(|value| value.is_finite());
        let low: [f32; N] = std::array::from_fn(|axis| along(axis).reduce(f32::min).unwrap_or(0.0));
        let step: [f32; N] = std::array::from_fn(|axis| (along(axis).fold(low[axis], f32::max) - low[axis]) / 65535.0);
        let steps = points.iter().flat_map(|point| (0..N).map(|axis| (point[axis] - low[axis]) / step[axis]));
        let array = self.array("u16", steps.map(|steps| (steps.round() as u16).to_le_bytes()));
        json!([array[0], array[1], array[2], low.as_slice(), step.as_slice()])
    }

    pub fn file(&mut self, bytes: &[u8]) -> Value {
        json!(["u8", self.store(bytes.to_vec()), bytes.len()])
    }

    fn array<const SIZE: usize>(&mut self, kind: &str, values: impl Iterator<Item = [u8; SIZE]>) -> Value {
        let bytes: Vec<u8> = values.flatten().collect();
        let length = bytes.len() / SIZE;
        json!([kind, self.store(bytes), length])
    }

    fn store(&mut self, bytes: Vec<u8>) -> usize {
        *self.offsets.entry(bytes).or_insert_with_key(|bytes| {
            // A typed array starts at a multiple of its element's size.
            let offset = self.bytes.len().next_multiple_of(4);
            self.bytes.resize(offset, 0);
            self.bytes.extend_from_slice(bytes);
            offset
        })
    }
}
