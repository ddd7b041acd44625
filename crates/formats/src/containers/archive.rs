//! Zips: NumPy's, with a `.npy` file for each array, and PyTorch's, with a pickle and a file for each storage.

use std::io::{Cursor, Read};

use memchr::memmem;
use retarget_core::error::{Error, Result};
use retarget_core::wording::quote;
use zip::ZipArchive;
use zip::result::ZipError;

use super::budget::{Budget, SMALLER_HELP};
use super::{Arrays, npy, pickle};

/// The most files in a zip. PyTorch writes one for each tensor, and some programs save a few tensors for each frame.
pub(super) const MAX_MEMBERS: usize = 100_000;
/// The most records that claim to end the zip. There should be one, and each false one costs a search of the file.
pub(super) const MAX_ENDS: usize = 16;

const MEMBER_MARK: &[u8] = b"PK\x01\x02";
const END_MARK: &[u8] = b"PK\x05\x06";

type Zip<'a> = ZipArchive<Cursor<&'a [u8]>>;

pub(super) fn is_zip(head: &[u8]) -> bool {
    head.starts_with(b"PK\x03\x04") || head.starts_with(END_MARK)
}

pub(super) fn read(bytes: &[u8], arrays: &mut Arrays, budget: &mut Budget) -> Result<()> {
    let mut zip = open(bytes)?;
    // The archiver of macOS adds a namesake of each file, which holds only its attributes.
    let names: Vec<String> =
        zip.file_names().flatten().filter(|name| !name.starts_with("__MACOSX/")).map(String::from).collect();
    if !names.iter().any(|name| name.ends_with(".npy")) {
        let no_arrays =
            || Error::unsupported("this is a compressed archive with no arrays in it").with_help("unpack it first");
        let folder = names.iter().find_map(|name| name.strip_suffix("/data.pkl")).ok_or_else(no_arrays)?;
        return read_torch(&mut zip, folder, arrays, budget);
    }
    for name in &names {
        if let Some(key) = name.strip_suffix(".npy") {
            let bytes = member(&mut zip, name, budget)?;
            npy::read(&bytes, key, arrays, budget).map_err(|error| error.moved_to(quote(name)))?;
        }
    }
    Ok(())
}

fn read_torch(zip: &mut Zip, folder: &str, arrays: &mut Arrays, budget: &mut Budget) -> Result<()> {
    let order = format!("{folder}/byteorder");
    let is_big_endian = zip.index_for_name(&order).is_some() && member(zip, &order, budget)?.starts_with(b"big");
    let bytes = member(zip, &format!("{folder}/data.pkl"), budget)?;
    let storage = |key: &str, budget: &mut Budget| member(zip, &format!("{folder}/data/{key}"), budget);
    pickle::read_with_storages(&bytes, is_big_endian, storage, arrays, budget)
}

fn open(bytes: &[u8]) -> Result<Zip<'_>> {
    // Opening reads the whole directory, so its records are counted first, by their marks.
    if memmem::find_iter(bytes, MEMBER_MARK).nth(MAX_MEMBERS).is_some() {
        return Err(Error::unsupported(format!("the zip holds more than {MAX_MEMBERS} files")).with_help(SMALLER_HELP));
    }
    if memmem::find_iter(bytes, END_MARK).nth(MAX_ENDS).is_some() {
        return Err(Error::unsupported("this is an archive of other archives").with_help("unpack it first"));
    }
    ZipArchive::new(Cursor::new(bytes)).map_err(unreadable)
}

/// Unpacks one file, to no more than the size that it declares.
fn member(zip: &mut Zip, name: &str, budget: &mut Budget) -> Result<Vec<u8>> {
    let mut unpack = || {
        let file = zip.by_name(name).map_err(unreadable)?;
        let size = file.size();
        // Files may overlap, so the work of reading one counts even if little comes of it.
        budget.spend(size.max(file.compressed_size()).try_into().unwrap_or(usize::MAX))?;
        let mut bytes = Vec::new();
        // Reading on to the end is what verifies the checksum.
        file.take(size + 1).read_to_end(&mut bytes).map_err(|error| unreadable(error.into()))?;
        if bytes.len() as u64 != size {
            return Err(Error::malformed("the file in the zip does not have the size that it declares"));
        }
        Ok(bytes)
    };
    unpack().map_err(|error| error.at(quote(name)))
}

fn unreadable(error: ZipError) -> Error {
    let cause = format!("the zip cannot be read: {error}");
    match error {
        ZipError::UnsupportedArchive(_) | ZipError::CompressionMethodNotSupported(_) => {
            Error::unsupported(cause).with_help("save it with numpy.savez or numpy.savez_compressed")
        }
        _ => Error::malformed(cause).with_help("save or download it again"),
    }
}
