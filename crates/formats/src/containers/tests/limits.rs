use flate2::Compression;
use flate2::write::ZlibEncoder;

use super::super::archive::{MAX_ENDS, MAX_MEMBERS};
use super::super::budget::{MAX_BYTES, MAX_DEPTH};
use super::*;

const TOO_LARGE: &str = "more than 1 GiB";
const TOO_DEEP: &str = "more than 32 deep";

/// Pairs `leaf` with itself, then that pair with itself, and so on.
fn doubled(leaf: &[u8], times: usize) -> Vec<u8> {
    pickled(&join![leaf, b"2\x86".repeat(times)])
}

/// A zip of one deflated array, whose directory declares another size.
fn declaring(size: u32) -> Vec<u8> {
    let mut bytes = zipped(CompressionMethod::Deflated, &[("a.npy", &npy("|u1", "(9999,)", &[0; 9999]))]);
    let record = memchr::memmem::rfind(&bytes, b"PK\x01\x02").unwrap();
    bytes[record + 24..][..4].copy_from_slice(&size.to_le_bytes());
    bytes
}

#[test]
fn a_zip_unpacks_to_no_more_than_it_may_declare() {
    assert_refused(&declaring(MAX_BYTES as u32 + 1), TOO_LARGE);
    assert_refused(&declaring(100), "\"a.npy\"");
}

#[test]
fn a_zip_has_a_limited_directory() {
    let holding = |bytes: Vec<u8>| zipped(CompressionMethod::Stored, &[("a.npy", &bytes)]);
    assert_refused(&holding(b"PK\x01\x02".repeat(MAX_MEMBERS)), "more than 100000 files");
    assert_refused(&holding(b"PK\x05\x06".repeat(MAX_ENDS)), "other archives");
}

#[test]
fn a_compressed_pickle_is_measured_against_what_is_left() {
    let mut zlib = ZlibEncoder::new(Vec::new(), Compression::default());
    zlib.write_all(&[0; 5000]).unwrap();
    let bytes = zlib.finish().unwrap();
    let inflate = |left: usize| {
        let mut budget = Budget::default();
        budget.spend(MAX_BYTES - left).unwrap();
        compressed::inflate(&bytes, &mut budget)
    };
    assert_eq!(inflate(5000).unwrap(), [0; 5000]);
    assert!(inflate(4999).unwrap_err().cause().contains(TOO_LARGE));
}

#[test]
fn shared_references_count_as_expanded() {
    assert_eq!(listing(&doubled(b"K\x07", 2)), ["[2, 2] [7, 7, 7, 7]"]);
    for leaf in [&b"K\x07"[..], b"N", b"]", b"}"] {
        assert_refused(&doubled(leaf, 30), TOO_LARGE);
    }
    assert_refused(&doubled(&text(&"a".repeat(1 << 16)), 15), TOO_LARGE);
    assert_refused(&doubled(&join![b"}", text(&"a".repeat(1 << 16)), b"K\x07s"], 15), TOO_LARGE);
}

#[test]
fn elements_that_take_no_room_in_the_file_count() {
    assert_refused(&torch_zip(&tensor(&storage("Float"), 0, &[1 << 14, 1 << 15], &[0, 0]), &[0; 4]), TOO_LARGE);
    assert_refused(&npy("<U0", "(100000000,)", &[]), TOO_LARGE);
    assert_refused(&npy("<f4", "(4000000000, 4000000000, 4000000000, 0)", &[]), TOO_LARGE);
}

#[test]
fn instructions_count() {
    assert_refused(&pickled(&b"N0".repeat(MAX_BYTES / 64)), TOO_LARGE);
}

#[test]
fn too_many_arrays_are_refused() {
    assert_refused(&doubled(b"}K\x00K\x07s", 20), "more than 1000000 arrays");
}

#[test]
fn nesting_is_limited() {
    let nested = |depth| pickled(&join![b"K\x07", b"\x85".repeat(depth)]);
    assert_eq!(read(&nested(MAX_DEPTH)).unwrap()[""].shape, [1; MAX_DEPTH]);
    assert_refused(&nested(MAX_DEPTH + 1), TOO_DEEP);
    assert_refused(&nested(500_000), TOO_DEEP);
    assert_refused(&pickled(b"]2a"), TOO_DEEP);
    assert_refused(&npy("|u1", &format!("({})", "1,".repeat(MAX_DEPTH + 1)), &[0]), TOO_DEEP);
    // Each link of this chain is listed before the next, so measuring it never goes deep.
    assert_refused(&pickled(&join![b"(N", b"2\x85".repeat(100_000), b"l"]), TOO_DEEP);
    let wrap = |inner: Vec<u8>, _| pickled(&call("torch.storage", "_load_from_bytes", &blob(&inner)));
    assert_refused(&(0..=MAX_DEPTH).fold(pickled(b"N"), wrap), TOO_DEEP);
}
