//! Arrays cross as the bytes of their numbers, so the module depends on no version of NumPy.

use bytemuck::Pod;
use pyo3::prelude::*;
use pyo3::types::PyByteArray;

/// Copies bytes into rows. Bytes that fill no row are left out.
pub fn rows<Row: Pod>(bytes: &[u8]) -> Vec<Row> {
    bytes.chunks_exact(size_of::<Row>()).map(bytemuck::pod_read_unaligned).collect()
}

/// Copies rows into memory that Python owns. If there is too little, that is a `MemoryError`.
pub fn buffer<'py>(py: Python<'py>, rows: &[impl Pod]) -> PyResult<Bound<'py, PyByteArray>> {
    let bytes = bytemuck::cast_slice(rows);
    PyByteArray::new_with(py, bytes.len(), |buffer| {
        buffer.copy_from_slice(bytes);
        Ok(())
    })
}
