//! Files of named arrays, as NumPy, Python and PyTorch save them.
//!
//! [`read`] gives [`Arrays`], and knows nothing of what they mean. An `archive` holds `npy` files or a `pickle`, and
//! each of those describes its arrays as a `View` of bytes with a `Dtype`. All of them draw on one `Budget`.

mod archive;
mod budget;
mod compressed;
mod cursor;
mod dtype;
mod npy;
mod pickle;
#[cfg(test)]
mod tests;
mod view;

use retarget_core::error::Result;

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

/// Whether a file starts as a `.npy` file, a zip, or a pickle of protocol 2 or later does. The pickle may be compressed.
pub fn is_container(head: &[u8]) -> bool {
    head.starts_with(npy::MAGIC) || archive::is_zip(head) || pickle::is_pickle(head) || compressed::is_pickle(head)
}

/// Reads all the arrays of a file, whose kind is told by its content. What has no signature is taken for a pickle
/// of protocol 0 or 1. A pickle is only read as data, and is refused if it asks for more than arrays and containers.
pub fn read(bytes: &[u8]) -> Result<Arrays> {
    let mut arrays = Arrays::new();
    let budget = &mut Budget::default();
    if bytes.starts_with(npy::MAGIC) {
        npy::read(bytes, "", &mut arrays, budget)?;
    } else if archive::is_zip(bytes) {
        archive::read(bytes, &mut arrays, budget)?;
    } else if compressed::is_pickle(bytes) {
        pickle::read(&compressed::inflate(bytes, budget)?, "", &mut arrays, budget)?;
    } else {
        pickle::read(bytes, "", &mut arrays, budget)?;
    }
    Ok(arrays)
}
