use flate2::Compression;
use flate2::write::{GzEncoder, ZlibEncoder};

use super::*;

const OLDEST: &[u8] = b"(dp0\nS'a\\xe9\\n'\np1\n(lp2\nF1.5\naI01\naL-7L\nasV\\u8170\xe9\ng2\nsI4\nNs.";

#[test]
fn the_oldest_protocol_is_text() {
    assert_eq!(listing(OLDEST), ["aé\n[3] [1.5, 1, -7]", "腰é[3] [1.5, 1, -7]"]);
}

#[test]
fn the_newest_protocol_has_frames_and_buffers() {
    let array = |rest: &[u8]| {
        let function = join![text("numpy._core.numeric"), b"\x8c\x0b_frombuffer\x94\x93"];
        let buffer = join![b"\x96", 6u64.to_le_bytes(), [1, 2, 3, 4, 5, 6]];
        join![b"\x80\x05\x95", [0; 8], function, b"(", buffer, dtype("|u1"), sizes(&[2, 3]), rest, b"tR."]
    };
    assert_eq!(listing(&array(&text("C"))), ["[2, 3] [1, 2, 3, 4, 5, 6]"]);
    assert_eq!(listing(&array(&text("F"))), ["[2, 3] [1, 3, 5, 2, 4, 6]"]);
    assert_eq!(listing(&array(&join![text("K"), sizes(&[1, 0])])), ["[3, 2] [1, 4, 2, 5, 3, 6]"]);
}

#[test]
fn an_array_may_spell_its_bytes_in_three_ways() {
    let encoded = call("_codecs", "encode", &join![text("\u{1}ÿ"), text("latin1")]);
    for data in [blob(b"\x01\xff"), b"U\x02\x01\xff".to_vec(), encoded] {
        assert_eq!(listing(&pickled(&ndarray(">i2", &[1], &data))), ["[1] [511]"]);
    }
}

#[test]
fn regular_lists_become_one_array_and_others_stay_apart() {
    let row = |values: &[f32]| ndarray("<f4", &[values.len() as i32], &blob(&floats(values)));
    let list = |items: &[u8]| listing(&pickled(&join![b"(", items, b"l"]));
    assert_eq!(list(&join![sizes(&[1, -2]), row(&[3.0, f32::NAN])]), ["[2, 2] [1, -2, 3, NaN]"]);
    assert_eq!(list(&join![row(&[1.0]), b"N", row(&[2.0, 3.0])]), ["0[1] [1]", "2[2] [2, 3]"]);
    assert_eq!(list(&join![text("walk"), b"U\x03run"]), ["[2] walk|run"]);
    assert_eq!(list(&join![text("walk"), b"G", 0.5f64.to_be_bytes()]), ["0[] walk", "1[] [0.5]"]);
    assert_eq!(list(b""), ["[0] []"]);
    assert_eq!(listing(&pickled(&ndarray("|O8", &[2, 2], &sizes(&[1, 2, 3, 4])))), ["[2, 2] [1, 2, 3, 4]"]);
}

fn tracks() -> Vec<u8> {
    let person = call("numpy._core.multiarray", "scalar", &join![dtype("<i8"), blob(&7i64.to_le_bytes())]);
    let track =
        call("collections", "OrderedDict", &join![b"]", text("pose"), ndarray("|u1", &[2], &blob(&[1, 2])), b"\x86a"]);
    pickled(&join![call("collections", "defaultdict", b"cbuiltins\nlist\n"), person, b"]", track, b"as"])
}

#[test]
fn nested_keys_are_joined() {
    assert_eq!(listing(&tracks()), ["7/0/pose[2] [1, 2]"]);
}

fn joblib() -> Vec<u8> {
    let wrapper = |spelling, more: &[u8]| {
        let fields = join![text("shape"), sizes(&[2]), text("order"), text("C"), text("dtype"), dtype(spelling), more];
        join![b"cjoblib.numpy_pickle\nNumpyArrayWrapper\n)\x81}(", fields, b"ub"]
    };
    let old = join![text("old"), wrapper("|u1", b""), [1, 2]];
    let padded =
        join![text("new"), wrapper("|u1", &join![text("numpy_array_alignment_bytes"), b"K\x10"]), [1, 255, 3, 4]];
    let objects = join![text("objects"), wrapper("|O8", b""), pickled(&ndarray("|O8", &[2], &sizes(&[5, 6])))];
    pickled(&join![b"}(", old, padded, objects, b"u"])
}

#[test]
fn joblib_puts_arrays_in_the_stream_and_may_compress_it() {
    let mut zlib = ZlibEncoder::new(Vec::new(), Compression::default());
    zlib.write_all(&joblib()).unwrap();
    let mut gzip = GzEncoder::new(Vec::new(), Compression::default());
    gzip.write_all(&joblib()).unwrap();
    for bytes in [joblib(), zlib.finish().unwrap(), gzip.finish().unwrap()] {
        assert!(is_container(&bytes));
        assert_eq!(listing(&bytes), ["old[2] [1, 2]", "new[2] [3, 4]", "objects[2] [5, 6]"]);
    }
    assert!(!is_container(b"x^2 is text") && !is_container(b"HIERARCHY"));
}

#[test]
fn any_other_global_is_refused_by_name() {
    let by_line = pickled(&call("os", "system", &text("true")));
    let by_stack = pickled(&join![text("os"), text("system"), b"\x93"]);
    let in_npy = npy("|O", "()", &by_line);
    let in_zip = zipped(CompressionMethod::Deflated, &[("poses.npy", &in_npy)]);
    for bytes in [by_line, by_stack, in_npy, in_zip, b"(ios\nsystem\n.".to_vec(), torch_zip(b"cos\nsystem\n", b"")] {
        assert_refused(&bytes, "asks for \"os.system\"");
        assert_refused(&bytes, "help: save plain arrays");
    }
    assert_refused(&pickled(b"cbuiltins\neval\n"), "\"builtins.eval\"");
    assert_refused(&pickled(b"cnumpy\nload\n"), "\"numpy.load\"");
    assert_refused(&pickled(b"\x82\x01"), "outside itself");
}

#[test]
fn damage_gives_an_error_or_whole_arrays() {
    for bytes in [OLDEST, &tracks(), &joblib()] {
        assert_survives_damage(bytes);
    }
}
