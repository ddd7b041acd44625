//! Files of named arrays, as NumPy, Python and PyTorch save them.
//!
//! [`read`] gives [`Arrays`], and knows nothing of what they mean. An `archive` holds `npy` files or a `pickle`, and
//! each of those describes its arrays as a `View` of bytes with a `Dtype`. All of them draw on one `Budget`.

mod archive;
mod budget;
mod cursor;
mod dtype;
mod npy;
mod view;

use retarget_core::error::{Error, Result};

use self::budget::Budget;

/// An array of any number of dimensions.
#[derive(Debug, Clone, PartialEq)]
pub struct Array {
    /// The length of each dimension. A scalar has none.
    pub shape: Vec<usize>,
    pub values: Values,
}

/// The elements of an [`Array`], in row-major order.
#[derive(Debug, Clone, PartialEq)]
pub enum Values {
    Numbers(Vec<f32>),
    Texts(Vec<String>),
}

/// The arrays of a file, in its order. Nested keys and list indices are joined by `/`, as in `0/poses`. An array that is
/// the whole file has the empty key.
pub type Arrays = indexmap::IndexMap<String, Array>;

/// Whether a file starts as a `.npy` file, a zip, or a pickle of protocol 2 or later does.
pub fn is_container(head: &[u8]) -> bool {
    head.starts_with(npy::MAGIC) || archive::is_zip(head) || matches!(head, [0x80, 2..=5, ..])
}

/// Reads all the arrays of a file, whose kind is told by its content.
pub fn read(bytes: &[u8]) -> Result<Arrays> {
    let mut arrays = Arrays::new();
    let budget = &mut Budget::default();
    if bytes.starts_with(npy::MAGIC) {
        npy::read(bytes, "", &mut arrays, budget)?;
    } else if archive::is_zip(bytes) {
        archive::read(bytes, &mut arrays, budget)?;
    } else {
        return Err(Error::unsupported("this is neither a .npy nor a .npz file"));
    }
    Ok(arrays)
}
