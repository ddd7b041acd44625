//! Pickles that are compressed as a whole, with zlib or gzip, as `joblib.dump` can do.

use std::io::{self, Read};

use flate2::bufread::{GzDecoder, ZlibDecoder};
use retarget_core::error::{Error, Result};

use super::budget::Budget;
use super::pickle;

/// This many bytes hold a name, the tables of a first block, and the start of its data.
const HEAD_BYTES: usize = 1024;

/// Whether some bytes inflate to the start of a pickle.
pub(super) fn is_pickle(bytes: &[u8]) -> bool {
    let mut start = [0; 2];
    decoder(&bytes[..bytes.len().min(HEAD_BYTES)]).read_exact(&mut start).is_ok() && pickle::is_pickle(&start)
}

pub(super) fn inflate(bytes: &[u8], budget: &mut Budget) -> Result<Vec<u8>> {
    let damaged = |error: io::Error| {
        Error::malformed(format!("the compressed pickle cannot be read: {error}"))
            .with_help("save or download it again")
    };
    // The size is stored nowhere, so a first pass measures it and keeps nothing.
    let size = io::copy(&mut decoder(bytes).take(budget.left() as u64 + 1), &mut io::sink()).map_err(damaged)? as usize;
    budget.spend(size)?;
    let mut inflated = vec![0; size];
    decoder(bytes).read_exact(&mut inflated).map_err(damaged)?;
    Ok(inflated)
}

fn decoder(bytes: &[u8]) -> Box<dyn Read + '_> {
    if bytes.starts_with(b"\x1f\x8b") { Box::new(GzDecoder::new(bytes)) } else { Box::new(ZlibDecoder::new(bytes)) }
}
