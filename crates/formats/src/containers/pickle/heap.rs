//! The objects of a pickle. They refer to each other by index, so sharing, cycles and depth cost nothing to hold or drop.

use std::borrow::Cow;

use indexmap::IndexMap;
use retarget_core::error::{Error, Result};

use super::global::Global;
use crate::containers::budget::{Budget, check_depth};
use crate::containers::dtype::Dtype;
use crate::containers::view::View;

/// What an object is taken to cost without its contents, in bytes: its slot, its allocations, and its measurements.
const OBJECT_BYTES: usize = 256;
/// The longest name of a global, a type or a storage, in bytes. One name may be looked up any number of times.
const MAX_NAME_BYTES: usize = 256;

#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Value {
    None,
    /// A float, an integer or a truth value. Any integer that can be a length is exact.
    Number(f64),
    Global(Global),
    Object(usize),
}

pub(super) enum Object<'a> {
    Text(Cow<'a, str>),
    /// Bytes, or a string of Python 2.
    Bytes(Cow<'a, [u8]>),
    /// A list, a tuple or a set.
    List(Vec<Value>),
    /// Keys and values in turn.
    Dict(Vec<Value>),
    Dtype(Dtype),
    /// The type and the bytes that tensors share.
    Storage(Dtype, Value),
    /// A view and its bytes.
    Array(Box<View>, Value),
    /// What stands for another value, as an array of objects does for its contents.
    Alias(Value),
    /// An array that waits for its state.
    Unbuilt(Global),
}

pub(super) struct Heap<'a, 'b> {
    pub objects: Vec<Object<'a>>,
    /// The storages that the pickle names but does not hold: the type of each, and the bytes that are to be filled in.
    pub storages: IndexMap<String, (Dtype, Value)>,
    /// The byte order of those storages.
    pub is_big_endian: bool,
    pub budget: &'b mut Budget,
}

impl<'a, 'b> Heap<'a, 'b> {
    pub fn new(budget: &'b mut Budget) -> Self {
        Self { objects: Vec::new(), storages: IndexMap::new(), is_big_endian: false, budget }
    }

    pub fn add(&mut self, object: Object<'a>) -> Result<Value> {
        self.budget.spend(OBJECT_BYTES)?;
        self.objects.push(object);
        Ok(Value::Object(self.objects.len() - 1))
    }

    pub fn object(&self, value: Value) -> Option<&Object<'a>> {
        if let Value::Object(index) = value { self.objects.get(index) } else { None }
    }

    pub fn object_mut(&mut self, value: Value) -> Result<&mut Object<'a>> {
        if let Value::Object(index) = value { Ok(&mut self.objects[index]) } else { Err(expected("an object")) }
    }

    pub fn list(&self, value: Value) -> Result<&[Value]> {
        if let Some(Object::List(items)) = self.object(value) { Ok(items) } else { Err(expected("a list")) }
    }

    /// The first items of a list, with `None` for those that it lacks.
    pub fn first<const N: usize>(&self, value: Value) -> Result<[Value; N]> {
        let items = self.list(value)?;
        Ok(std::array::from_fn(|index| items.get(index).copied().unwrap_or(Value::None)))
    }

    /// The bytes of a string of either kind.
    pub fn bytes(&self, value: Value) -> Result<&[u8]> {
        match self.object(value) {
            Some(Object::Bytes(bytes)) => Ok(bytes),
            Some(Object::Text(text)) => Ok(text.as_bytes()),
            _ => Err(expected("a string")),
        }
    }

    pub fn name(&self, value: Value) -> Result<&str> {
        let short = Some(self.bytes(value)?).filter(|bytes| bytes.len() <= MAX_NAME_BYTES);
        short.and_then(|bytes| str::from_utf8(bytes).ok()).ok_or_else(|| expected("a name"))
    }

    pub fn dtype(&self, value: Value) -> Result<Dtype> {
        if let Some(Object::Dtype(dtype)) = self.object(value) { Ok(*dtype) } else { Err(expected("a type")) }
    }

    /// A number for each dimension of an array.
    pub fn sizes(&self, value: Value) -> Result<Vec<usize>> {
        let items = self.list(value)?;
        check_depth(items.len())?;
        items.iter().map(|item| item.size()).collect()
    }
}

impl Value {
    pub fn size(self) -> Result<usize> {
        match self {
            Self::Number(number) if number >= 0.0 && number.fract() == 0.0 => Ok(number as usize),
            _ => Err(expected("a size")),
        }
    }
}

pub(super) fn expected(what: &str) -> Error {
    Error::malformed(format!("the pickle is damaged: {what} was expected")).with_help("save or download it again")
}
