use super::*;

const SIX: [f32; 6] = [0.0, 1.0, 2.0, 3.0, 4.0, 5.0];

/// The form from before PyTorch 1.6: five pickles, then the storages.
fn legacy(body: &[u8]) -> Vec<u8> {
    let magic = pickled(b"\x8a\x0a\x6c\xfc\x9c\x46\xf9\x20\x6a\xa8\x50\x19");
    let keys = pickled(&join![b"]", text("0"), b"a"]);
    join![magic, pickled(b"M\xe9\x03"), pickled(b"}"), pickled(body), keys, 6u64.to_le_bytes(), floats(&SIX)]
}

fn in_plain_pickle() -> Vec<u8> {
    let storage = call("torch.storage", "_load_from_bytes", &blob(&legacy(&storage("Float"))));
    pickled(&tensor(&storage, 1, &[2], &[3]))
}

#[test]
fn tensors_share_a_storage_by_offsets_and_strides() {
    let view = |offset, shape: &[i32], strides: &[i32]| tensor(&storage("Float"), offset, shape, strides);
    let parameter = call("torch._utils", "_rebuild_parameter", &view(5, &[], &[]));
    let body = join![b"(", view(0, &[3, 2], &[1, 3]), view(2, &[2, 2], &[0, 2]), parameter, b"l"];
    for bytes in [torch_zip(&body, &floats(&SIX)), legacy(&body)] {
        assert_eq!(listing(&bytes), ["0[3, 2] [0, 3, 1, 4, 2, 5]", "1[2, 2] [2, 4, 2, 4]", "2[] [5]"]);
    }
}

#[test]
fn every_storage_type_decodes_in_either_byte_order() {
    let cases: [(&str, &[u8], &str); 9] = [
        ("Double", &2.5f64.to_le_bytes(), "2.5"),
        ("Half", &[0x00, 0x3E], "1.5"),
        ("BFloat16", &[0xC0, 0xBF], "-1.5"),
        ("Long", &(-9i64).to_le_bytes(), "-9"),
        ("Int", &70_000i32.to_le_bytes(), "70000"),
        ("Short", &(-300i16).to_le_bytes(), "-300"),
        ("Char", &[0xFF], "-1"),
        ("Byte", &[0xFF], "255"),
        ("Bool", &[1], "1"),
    ];
    for (kind, data, value) in cases {
        let body = tensor(&storage(kind), 0, &[1], &[1]);
        let reversed: Vec<u8> = data.iter().rev().copied().collect();
        let members = [("a/data.pkl", &pickled(&body)[..]), ("a/byteorder", b"big"), ("a/data/0", &reversed)];
        for bytes in [torch_zip(&body, data), zipped(CompressionMethod::Stored, &members)] {
            assert_eq!(listing(&bytes), [format!("[1] [{value}]")]);
        }
    }
}

#[test]
fn a_plain_pickle_holds_each_storage_as_a_file() {
    assert_eq!(listing(&in_plain_pickle()), ["[2] [1, 4]"]);
}

#[test]
fn a_tensor_stays_inside_its_storage() {
    assert_refused(&torch_zip(&tensor(&storage("Float"), 1, &[6], &[1]), &floats(&SIX)), "ends before");
    assert_refused(&torch_zip(&tensor(&storage("Float"), 5, &[2], &[-1]), &floats(&SIX)), "a size");
}

#[test]
fn damage_gives_an_error_or_whole_arrays() {
    assert_survives_damage(&in_plain_pickle());
}
