//! Python's pickles, read as data. Nothing is ever run or imported.
//!
//! The `machine` follows each `instruction` and fills a `heap`. Of the names that a pickle asks for, only a `global` on
//! a short list is known, and `construct` imitates it. `flatten` then turns the objects into arrays.
//!
//! The crates for pickles build trees that are copied and dropped by recursion, put no limit on what shared references
//! expand to, or do not know NumPy's arrays. So the machine is written here.

mod construct;
mod flatten;
mod global;
mod heap;
mod instruction;
mod machine;

use retarget_core::error::Result;

use self::heap::{Heap, Object};
use super::Arrays;
use super::budget::Budget;
use super::cursor::Cursor;

/// Whether bytes start as a pickle of protocol 2 or later does. The earlier ones have no signature.
pub(super) fn is_pickle(head: &[u8]) -> bool {
    matches!(head, [0x80, 2..=5, ..])
}

/// Adds the arrays of a pickle below `key`.
pub(super) fn read(bytes: &[u8], key: &str, arrays: &mut Arrays, budget: &mut Budget) -> Result<()> {
    let mut heap = Heap::new(budget);
    let root = machine::load(&mut Cursor(bytes), &mut heap, 0)?;
    flatten::flatten(&mut heap, root, key, arrays)
}

/// Adds the arrays of the pickle in a PyTorch zip. `storage` gives the bytes that are stored under a key.
pub(super) fn read_with_storages(
    bytes: &[u8],
    is_big_endian: bool,
    mut storage: impl FnMut(&str, &mut Budget) -> Result<Vec<u8>>,
    arrays: &mut Arrays,
    budget: &mut Budget,
) -> Result<()> {
    let mut heap = Heap::new(budget);
    heap.is_big_endian = is_big_endian;
    let root = machine::load(&mut Cursor(bytes), &mut heap, 0)?;
    for (key, (_, data)) in std::mem::take(&mut heap.storages) {
        *heap.object_mut(data)? = Object::Bytes(storage(&key, heap.budget)?.into());
    }
    flatten::flatten(&mut heap, root, "", arrays)
}
