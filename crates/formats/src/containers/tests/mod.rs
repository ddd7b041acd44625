//! Builds files piece by piece, as Python would write them.

mod limits;
mod numpy;
mod pickles;
mod torch;

use std::io::{Cursor, Write};

use zip::CompressionMethod;
use zip::write::SimpleFileOptions;

use super::*;
use crate::damage;

/// Joins pieces of bytes of any kind.
macro_rules! join {
    ($($piece:expr),* $(,)?) => { [$(&$piece[..]),*].concat() };
}
use join;

fn floats(values: &[f32]) -> Vec<u8> {
    values.iter().flat_map(|value| value.to_le_bytes()).collect()
}

fn npy_with(descr: &str, order: &str, shape: &str, data: &[u8]) -> Vec<u8> {
    let header = format!("{{'descr': '{descr}', 'fortran_order': {order}, 'shape': {shape}, }}\n");
    join![b"\x93NUMPY\x01\x00", (header.len() as u16).to_le_bytes(), header.as_bytes(), data]
}

fn npy(descr: &str, shape: &str, data: &[u8]) -> Vec<u8> {
    npy_with(descr, "False", shape, data)
}

fn zipped(method: CompressionMethod, members: &[(&str, &[u8])]) -> Vec<u8> {
    let mut zip = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (name, bytes) in members {
        zip.start_file(*name, SimpleFileOptions::default().compression_method(method)).unwrap();
        zip.write_all(bytes).unwrap();
    }
    zip.finish().unwrap().into_inner()
}

fn pickled(body: &[u8]) -> Vec<u8> {
    join![b"\x80\x02", body, b"."]
}

fn text(text: &str) -> Vec<u8> {
    join![b"X", (text.len() as u32).to_le_bytes(), text.as_bytes()]
}

fn blob(bytes: &[u8]) -> Vec<u8> {
    join![b"B", (bytes.len() as u32).to_le_bytes(), bytes]
}

fn sizes(sizes: &[i32]) -> Vec<u8> {
    join![b"(", sizes.iter().flat_map(|size| join![b"J", size.to_le_bytes()]).collect::<Vec<_>>(), b"t"]
}

fn call(module: &str, name: &str, arguments: &[u8]) -> Vec<u8> {
    join![format!("c{module}\n{name}\n(").as_bytes(), arguments, b"tR"]
}

fn dtype(spelling: &str) -> Vec<u8> {
    let (order, code) = spelling.split_at(1);
    join![call("numpy", "dtype", &join![text(code), b"\x89\x88"]), b"(K\x03", text(order), b"NNNtb"]
}

fn ndarray(spelling: &str, shape: &[i32], data: &[u8]) -> Vec<u8> {
    let empty = call("numpy.core.multiarray", "_reconstruct", b"cnumpy\nndarray\nK\x00\x85U\x01b");
    join![empty, b"(K\x01", sizes(shape), dtype(spelling), b"\x89", data, b"tb"]
}

fn storage(kind: &str) -> Vec<u8> {
    join![b"(", text("storage"), format!("ctorch\n{kind}Storage\n").as_bytes(), text("0"), text("cpu"), b"K\x06tQ"]
}

fn tensor(storage: &[u8], offset: u8, shape: &[i32], strides: &[i32]) -> Vec<u8> {
    let hooks = call("collections", "OrderedDict", b"");
    call(
        "torch._utils",
        "_rebuild_tensor_v2",
        &join![storage, [b'K', offset], sizes(shape), sizes(strides), b"\x89", hooks],
    )
}

fn torch_zip(body: &[u8], data: &[u8]) -> Vec<u8> {
    zipped(CompressionMethod::Stored, &[("take/data.pkl", &pickled(body)), ("take/data/0", data)])
}

/// Each array of a file as its key, shape and values.
fn listing(bytes: &[u8]) -> Vec<String> {
    let line = |(key, Array { shape, values })| match values {
        Values::Numbers(numbers) => format!("{key}{shape:?} {numbers:?}").replace(".0", ""),
        Values::Texts(texts) => format!("{key}{shape:?} {}", texts.join("|")),
    };
    read(bytes).unwrap().into_iter().map(line).collect()
}

#[track_caller]
fn assert_refused(bytes: &[u8], told: &str) {
    let error = read(bytes).map(|arrays| arrays.len()).unwrap_err();
    assert!(error.to_string().contains(told), "{error}");
}

/// Asserts that damaged copies of a sound file give an error, or arrays that fill their shapes.
fn assert_survives_damage(bytes: &[u8]) {
    assert!(!read(bytes).unwrap().is_empty());
    for arrays in damage::variants(bytes).filter_map(|bytes| read(&bytes).ok()) {
        for Array { shape, values } in arrays.into_values() {
            let count = match values {
                Values::Numbers(numbers) => numbers.len(),
                Values::Texts(texts) => texts.len(),
            };
            assert_eq!(count, shape.iter().product::<usize>());
        }
    }
}
