//! The tree of named records that an FBX file is, and its bytes.

use std::io::Cursor;

use fbxcel::low::FbxVersion;
pub(super) use fbxcel::low::v7400::AttributeValue as Value;
use fbxcel::writer::v7400::binary::{self, FbxFooter};
use nalgebra::Vector3;
use retarget_core::error::{Error, Result};

/// Autodesk's SDK reads an empty scene unless these three go together.
const CREATION_TIME: &str = "1970-01-01 10:00:00:000";
const FILE_ID: u128 = 0x28b3_2aeb_b624_ccc2_bfc8_b02a_a92b_fcf1;
const FOOTER_ID: u128 = 0xfabc_ab09_d0c8_d466_b176_fb83_1cf7_267e;

#[derive(Debug, Clone)]
pub(super) struct Record {
    pub name: &'static str,
    values: Vec<Value>,
    children: Vec<Record>,
}

impl Record {
    pub fn new(name: &'static str, values: impl IntoIterator<Item = Value>) -> Self {
        Self { name, values: values.into_iter().collect(), children: Vec::new() }
    }

    pub fn leaf(name: &'static str, value: impl Into<Value>) -> Self {
        Self::new(name, [value.into()])
    }

    pub fn group(name: &'static str, children: impl IntoIterator<Item = Self>) -> Self {
        Self::new(name, []).with(children)
    }

    pub fn with(mut self, children: impl IntoIterator<Item = Self>) -> Self {
        self.children.extend(children);
        self
    }

    /// An entry of `Properties70`. Its flags are `A` if it can be animated, `+` if it is, and `U` if it is a user's.
    pub fn property(
        name: &str,
        [kind, label]: [&str; 2],
        flags: &str,
        values: impl IntoIterator<Item = Value>,
    ) -> Self {
        Self::new("P", [name, kind, label, flags].map(Value::from).into_iter().chain(values))
    }

    pub fn integer(name: &str, value: i32) -> Self {
        Self::property(name, ["int", "Integer"], "", [value.into()])
    }

    pub fn choice(name: &str, value: i32) -> Self {
        Self::property(name, ["enum", ""], "", [value.into()])
    }

    pub fn number(name: &str, value: f64) -> Self {
        Self::property(name, ["double", "Number"], "", [value.into()])
    }

    pub fn time(name: &str, ticks: i64) -> Self {
        Self::property(name, ["KTime", "Time"], "", [ticks.into()])
    }

    pub fn vector(name: &str, kind: [&str; 2], flags: &str, value: Vector3<f64>) -> Self {
        Self::property(name, kind, flags, value.iter().map(|&part| part.into()))
    }
}

/// A binary file of version 7.4, with these sections after the `header`. Each is a name and its records.
pub(super) fn encode(header: Record, creator: &str, sections: &[(&str, Vec<&Record>)]) -> Result<Vec<u8>> {
    let file = || {
        let mut writer = binary::Writer::new(Cursor::new(Vec::new()), FbxVersion::V7_4)?;
        let id = Record::leaf("FileId", Value::Binary(FILE_ID.to_be_bytes().to_vec()));
        for record in [header, id, Record::leaf("CreationTime", CREATION_TIME), Record::leaf("Creator", creator)] {
            write(&record, &mut writer)?;
        }
        for (name, records) in sections {
            writer.new_node(name)?;
            records.iter().try_for_each(|record| write(record, &mut writer))?;
            writer.close_node()?;
        }
        writer.finalize(&FbxFooter { unknown1: Some(&FOOTER_ID.to_be_bytes()), ..Default::default() })
    };
    // In memory, only the format's own limits can fail.
    file().map(Cursor::into_inner).map_err(|_| {
        Error::unsupported("an FBX file holds at most 4 GiB")
            .with_help("give a folder as the output, with --format fbx")
    })
}

fn write(record: &Record, writer: &mut binary::Writer<Cursor<Vec<u8>>>) -> binary::Result<()> {
    let mut values = writer.new_node(record.name)?;
    for value in &record.values {
        match value {
            Value::Bool(value) => values.append_bool(*value),
            Value::I16(value) => values.append_i16(*value),
            Value::I32(value) => values.append_i32(*value),
            Value::I64(value) => values.append_i64(*value),
            Value::F32(value) => values.append_f32(*value),
            Value::F64(value) => values.append_f64(*value),
            Value::ArrBool(list) => values.append_arr_bool_from_iter(None, list.iter().copied()),
            Value::ArrI32(list) => values.append_arr_i32_from_iter(None, list.iter().copied()),
            Value::ArrI64(list) => values.append_arr_i64_from_iter(None, list.iter().copied()),
            Value::ArrF32(list) => values.append_arr_f32_from_iter(None, list.iter().copied()),
            Value::ArrF64(list) => values.append_arr_f64_from_iter(None, list.iter().copied()),
            Value::Binary(bytes) => values.append_binary_direct(bytes),
            Value::String(text) => values.append_string_direct(text),
        }?;
    }
    record.children.iter().try_for_each(|child| write(child, writer))?;
    writer.close_node()
}
