use super::*;

#[test]
fn every_type_decodes_in_either_byte_order() {
    let cases: [(&str, &[u8], &str); 12] = [
        ("f2", &[0x00, 0xC1], "-2.5"),
        ("f2", &[0x01, 0x00], "5.9604645e-8"),
        ("f2", &[0x00, 0x7C], "inf"),
        ("f2", &[0x00, 0x7E], "NaN"),
        ("f4", &f32::NAN.to_le_bytes(), "NaN"),
        ("f4", &1.5f32.to_le_bytes(), "1.5"),
        ("f8", &0.25f64.to_le_bytes(), "0.25"),
        ("i1", &[0xFE], "-2"),
        ("i4", &(-70_000i32).to_le_bytes(), "-70000"),
        ("i8", &(-3i64).to_le_bytes(), "-3"),
        ("u2", &[0xFE, 0xFF], "65534"),
        ("b1", &[1], "1"),
    ];
    for (code, bytes, value) in cases {
        let reversed: Vec<u8> = bytes.iter().rev().copied().collect();
        assert_eq!(listing(&npy(&format!("<{code}"), "()", bytes)), [format!("[] [{value}]")]);
        assert_eq!(listing(&npy(&format!(">{code}"), "()", &reversed)), [format!("[] [{value}]")]);
    }
}

#[test]
fn strings_lose_their_padding() {
    assert_eq!(listing(&npy("|S3", "(2,)", b"hip\xe9\0\0")), ["[2] hip|é"]);
    assert_eq!(listing(&npy(">U2", "(1L,)", b"\0\0\x81\x70\0\0\0\0")), ["[1] 腰"]);
}

#[test]
fn columns_become_rows() {
    let bytes = npy_with("|u1", "True", "(2, 3, 2)", &[0, 6, 2, 8, 4, 10, 1, 7, 3, 9, 5, 11]);
    assert_eq!(listing(&bytes), ["[2, 3, 2] [0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11]"]);
    assert_eq!(listing(&npy("<f8", "(4, 0)", &[])), ["[4, 0] []"]);
}

#[test]
fn later_versions_have_a_longer_length() {
    let first = npy("|u1", "(1,)", &[7]);
    for version in [2, 3] {
        assert_eq!(listing(&join![first[..6], [version, 0], first[8..10], [0, 0], first[10..]]), ["[1] [7]"]);
    }
}

fn archive(method: CompressionMethod) -> Vec<u8> {
    let objects = pickled(&ndarray("|O8", &[], &join![b"]}", text("rate"), b"K\x1esa"]));
    let poses = npy("<f4", "(1, 2)", &floats(&[1.0, 2.0]));
    let info = npy("|O", "()", &objects);
    zipped(method, &[("poses.npy", &poses), ("__MACOSX/._poses.npy", b"?"), ("notes.txt", b"?"), ("info.npy", &info)])
}

#[test]
fn a_zip_gives_its_arrays_and_those_in_its_objects() {
    for bytes in [CompressionMethod::Stored, CompressionMethod::Deflated].map(archive) {
        assert!(is_container(&bytes[..8]));
        assert_eq!(listing(&bytes), ["poses[1, 2] [1, 2]", "info/rate[] [30]"]);
    }
}

#[test]
fn refusals_name_their_cause() {
    assert_refused(&npy("<c8", "()", &[0; 8]), "\"<c8\"");
    assert_refused(&npy("<f4", "(2,)", &[0; 7]), "ends before");
    assert_refused(&npy("<f4", "(-1,)", &[]), "header");
    assert_refused(&zipped(CompressionMethod::Stored, &[("walk.bvh", b"HIERARCHY")]), "unpack it first");
    assert_refused(&zipped(CompressionMethod::Stored, &[("poses.npy", b"?")]), "\"poses.npy\": this is not");
    let mut flipped = archive(CompressionMethod::Stored);
    let at = memchr::memmem::find(&flipped, &floats(&[1.0, 2.0])).unwrap();
    flipped[at] ^= 1;
    assert_refused(&flipped, "checksum");
}

#[test]
fn damage_gives_an_error_or_whole_arrays() {
    assert_survives_damage(&npy_with("<i2", "True", "(2, 3)", &[1; 12]));
    assert_survives_damage(&archive(CompressionMethod::Stored));
}
