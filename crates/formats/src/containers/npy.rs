//! NumPy's `.npy`: a header in Python's syntax, then one array.
//!
//! The crates for it parse the header with a recursive grammar of all Python literals, which has no limit on nesting.
//! It has only three fields, so they are looked up here.

use retarget_core::error::{Error, Result};
use retarget_core::wording::quote;

use super::budget::{Budget, MAX_DEPTH};
use super::cursor::Cursor;
use super::dtype::{Dtype, Kind};
use super::view::View;
use super::{Array, Arrays, Values, pickle};

pub(super) const MAGIC: &[u8] = b"\x93NUMPY";
const QUOTES: [char; 2] = ['\'', '"'];

/// Adds the file's array under `key`, or the arrays in its objects below `key`.
pub(super) fn read(bytes: &[u8], key: &str, arrays: &mut Arrays, budget: &mut Budget) -> Result<()> {
    let mut cursor = Cursor(bytes.strip_prefix(MAGIC).ok_or_else(|| Error::malformed("this is not a .npy file"))?);
    let width = match cursor.take(2)?[0] {
        1 => 2,
        2 | 3 => 4,
        version => return Err(Error::unsupported(format!("version {version} of the .npy format cannot be read"))),
    };
    let view = view(&String::from_utf8_lossy(cursor.counted(width)?))?;
    if view.dtype.kind == Kind::Object {
        return pickle::read(cursor.0, key, arrays, budget);
    }
    view.check(cursor.0)?;
    budget.count(1)?;
    budget.spend(view.cost())?;
    let mut values = Values::with_capacity(view.dtype.is_text(), view.count());
    view.gather(cursor.0, &mut values)?;
    arrays.insert(key.to_owned(), Array { shape: view.shape, values });
    Ok(())
}

fn view(header: &str) -> Result<View> {
    let damaged = || Error::malformed(format!("the array's header {} is damaged", quote(header.trim())));
    let descr = field(header, "descr").ok_or_else(damaged)?;
    // The type of a record is a list, which is then quoted in the refusal.
    let spelling = descr.strip_prefix(QUOTES).and_then(|rest| rest.split(QUOTES).next()).unwrap_or(descr);
    let dtype = Dtype::parse(spelling)?;
    let order = field(header, "fortran_order").filter(|word| word.starts_with("True") || word.starts_with("False"));
    let is_by_column = order.ok_or_else(damaged)?.starts_with("True");
    View::dense(dtype, field(header, "shape").and_then(shape).ok_or_else(damaged)?, is_by_column)
}

/// The header from the value of a field on.
fn field<'a>(header: &'a str, name: &str) -> Option<&'a str> {
    Some(header.split_once(name)?.1.strip_prefix(QUOTES)?.trim_start().strip_prefix(':')?.trim_start())
}

fn shape(text: &str) -> Option<Vec<usize>> {
    let lengths = text.strip_prefix('(')?.split_once(')')?.0.trim().split_terminator(',');
    // Python 2 ends a long integer in L. One dimension too many is enough for the refusal.
    lengths.take(MAX_DEPTH + 1).map(|length| length.trim().trim_end_matches('L').parse().ok()).collect()
}
