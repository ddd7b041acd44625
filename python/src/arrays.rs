//! Arrays cross as the bytes of their numbers, so the module is tied to no version of NumPy.

use std::mem::MaybeUninit;

use bytemuck::Pod;
use pyo3::prelude::*;

/// Copies bytes into rows. Bytes that fill no row are left out.
pub fn rows<Row: Pod>(bytes: &[u8]) -> Vec<Row> {
    bytes.chunks_exact(size_of::<Row>()).map(bytemuck::pod_read_unaligned).collect()
}

/// Copies rows into a NumPy array of bytes.
pub fn buffer<'py>(py: Python<'py>, rows: &[impl Pod]) -> PyResult<Bound<'py, PyAny>> {
    filled(py, size_of_val(rows), |bytes| {
        copy(rows, bytes);
        Ok(())
    })
}

/// Makes a NumPy array of bytes, all of which `fill` must write. If it is too large, that is a `MemoryError`.
///
/// A `bytearray` would need no `unsafe`, but clearing it first costs a tenth as much as skinning into it.
pub fn filled<'py>(
    py: Python<'py>,
    length: usize,
    fill: impl FnOnce(&mut [MaybeUninit<u8>]) -> PyResult<()>,
) -> PyResult<Bound<'py, PyAny>> {
    let array = py.import("numpy")?.call_method1("empty", (length, "uint8"))?;
    let address: usize = array.getattr("__array_interface__")?.get_item("data")?.get_item(0)?.extract()?;
    // SAFETY: NumPy has just allocated `length` bytes there, and never gives a null address. `array` keeps them alive,
    // and nothing else refers to it until it is returned.
    fill(unsafe { std::slice::from_raw_parts_mut(std::ptr::with_exposed_provenance_mut(address), length) })?;
    Ok(array)
}

pub fn copy(rows: &[impl Pod], bytes: &mut [MaybeUninit<u8>]) {
    for (slot, &byte) in bytes.iter_mut().zip(bytemuck::cast_slice(rows)) {
        slot.write(byte);
    }
}
