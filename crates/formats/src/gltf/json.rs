//! The top level of a glTF file, with each element kept as text until it is needed.
//!
//! A character's own animations can take megabytes of JSON. Nothing here builds a tree of them, and writing them back
//! is a copy.

use std::borrow::Cow;
use std::fmt;
use std::sync::OnceLock;

use indexmap::IndexMap;
use retarget_core::error::{Error, Result};
use serde::de::{DeserializeOwned, MapAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::Value;
use serde_json::value::RawValue;

use super::malformed;

/// The arrays whose elements are read or changed one by one.
const LISTS: [&str; 9] =
    ["accessors", "animations", "buffers", "bufferViews", "images", "meshes", "nodes", "scenes", "skins"];

/// The members of the root object, in the file's order.
#[derive(Debug, Clone)]
pub(super) struct Json(IndexMap<String, Member>);

#[derive(Debug, Clone)]
enum Member {
    /// An array's elements, and their comma-separated text, which is cached when it is first written.
    List(Vec<Box<RawValue>>, OnceLock<Vec<u8>>),
    Other(Box<RawValue>),
}

/// An element that is being changed. The members that are left alone keep their text and order.
#[derive(Default, Deserialize, Serialize)]
pub(super) struct Object(IndexMap<String, Box<RawValue>>);

/// Elements to write after those of a list, or in their place.
#[derive(Default)]
pub(super) struct Change {
    replaces: bool,
    text: Vec<u8>,
}

pub(super) type Changes = IndexMap<&'static str, Change>;

#[derive(Deserialize)]
struct Header {
    asset: Asset,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Asset {
    version: Value,
    min_version: Option<Value>,
}

impl Json {
    pub fn parse(text: &str) -> Result<Self> {
        let json: Self = serde_json::from_str(text).map_err(|error| {
            // Version 1 has objects where version 2 has arrays, and deserves a better message than that.
            let old = serde_json::from_str(text).ok().and_then(|header: Header| header.asset.check().err());
            let place = format!("line {}, column {}", error.line(), error.column());
            old.unwrap_or_else(|| malformed(place, format!("this is not valid glTF JSON: {}", reason(&error))))
        })?;
        let asset: Option<Asset> = json.member("asset")?;
        asset.ok_or_else(|| malformed("/asset", "this JSON is not glTF: it has no asset member"))?.check()?;
        Ok(json)
    }

    /// A member of the root that is not one of the lists.
    pub fn member<T: DeserializeOwned>(&self, key: &str) -> Result<Option<T>> {
        match self.0.get(key) {
            Some(Member::Other(text)) => parse(text, || format!("/{key}")),
            _ => Ok(None),
        }
    }

    /// The elements of a list. The slice is empty if the file lacks the list.
    pub fn list(&self, list: &str) -> &[Box<RawValue>] {
        match self.0.get(list) {
            Some(Member::List(elements, _)) => elements,
            _ => &[],
        }
    }

    /// One element of a list. `referrer` is the path at which the file gave its index.
    pub fn get<T: DeserializeOwned>(&self, list: &str, index: usize, referrer: &str) -> Result<T> {
        let elements = self.list(list);
        let text = elements.get(index).ok_or_else(|| dangling(referrer, list, index, elements.len()))?;
        parse(text, || format!("/{list}/{index}"))
    }

    pub fn all<T: DeserializeOwned>(&self, list: &str) -> Result<Vec<T>> {
        (0..self.list(list).len()).map(|index| self.get(list, index, "")).collect()
    }

    pub fn set_member(&mut self, key: &str, value: Box<RawValue>) {
        self.0.insert(key.to_owned(), Member::Other(value));
    }

    pub fn set_list(&mut self, list: &str, elements: Vec<Box<RawValue>>) {
        self.0.insert(list.to_owned(), Member::List(elements, OnceLock::new()));
    }

    /// Appends an element, and returns its index.
    pub fn push(&mut self, list: &str, element: Box<RawValue>) -> usize {
        let mut elements = self.take_list(list);
        elements.push(element);
        self.set_list(list, elements);
        self.list(list).len() - 1
    }

    pub fn replace(&mut self, list: &str, index: usize, element: Box<RawValue>) {
        let mut elements = self.take_list(list);
        elements[index] = element;
        self.set_list(list, elements);
    }

    pub fn edit(&mut self, list: &str, index: usize, edit: impl FnOnce(&mut Object) -> Result<()>) -> Result<()> {
        let mut element = self.get(list, index, "")?;
        edit(&mut element)?;
        self.replace(list, index, raw(&element)?);
        Ok(())
    }

    fn take_list(&mut self, list: &str) -> Vec<Box<RawValue>> {
        match self.0.get_mut(list) {
            Some(Member::List(elements, _)) => std::mem::take(elements),
            _ => Vec::new(),
        }
    }

    /// A copy with no other members than these.
    pub fn only(&self, keys: &[&str]) -> Self {
        let kept = self.0.iter().filter(|(key, _)| keys.contains(&key.as_str()));
        Self(kept.map(|(key, member)| (key.clone(), member.clone())).collect())
    }

    /// The text of the document with some lists changed.
    pub fn write(&self, mut changes: Changes) -> Result<Vec<Cow<'_, [u8]>>> {
        let added: Vec<&str> = changes.keys().copied().filter(|&key| !self.0.contains_key(key)).collect();
        let mut parts: Vec<Cow<[u8]>> = Vec::new();
        for key in self.0.keys().map(String::as_str).chain(added) {
            let change = changes.swap_remove(key).unwrap_or_default();
            let value = match self.0.get(key) {
                Some(Member::Other(text)) => vec![text.get().as_bytes().into()],
                Some(Member::List(elements, text)) if !change.replaces => change.after(text.get_or_init(|| {
                    elements.iter().map(|element| element.get()).collect::<Vec<_>>().join(",").into_bytes()
                })),
                _ => change.after(&[]),
            };
            if !value.is_empty() {
                let opening = if parts.is_empty() { '{' } else { ',' };
                parts.push(format!("{opening}{}:", raw(&key)?).into_bytes().into());
                parts.extend(value);
            }
        }
        parts.push(b"}".into());
        Ok(parts)
    }
}

impl Change {
    pub fn replacing(elements: impl IntoIterator<Item = impl Serialize>) -> Result<Self> {
        let mut change = Self { replaces: true, text: Vec::new() };
        elements.into_iter().try_for_each(|element| change.push(&element))?;
        Ok(change)
    }

    pub fn push(&mut self, element: &impl Serialize) -> Result<()> {
        self.text.extend((!self.text.is_empty()).then_some(b','));
        serde_json::to_writer(&mut self.text, element).map_err(unwritable)
    }

    /// The parts of a JSON array: the `kept` elements, given as text, and then this change's. Returns no parts if there
    /// are no elements, since glTF forbids an empty array.
    fn after(self, kept: &[u8]) -> Vec<Cow<'_, [u8]>> {
        let comma: &[u8] = match (kept.is_empty(), self.text.is_empty()) {
            (true, true) => return Vec::new(),
            (false, false) => b",",
            _ => b"",
        };
        vec![b"[".into(), kept.into(), comma.into(), Cow::Owned(self.text), b"]".into()]
    }
}

impl Asset {
    fn check(&self) -> Result<()> {
        let text = |version: &Value| version.to_string().trim_matches('"').to_owned();
        let (key, version) = match &self.min_version {
            _ if text(&self.version).split('.').next() != Some("2") => ("version", &self.version),
            Some(least) if text(least).parse().is_ok_and(|least: f32| least > 2.0) => ("minVersion", least),
            _ => return Ok(()),
        };
        let error = Error::unsupported(format!("glTF version {version} is unsupported"));
        Err(error.at(format!("/asset/{key}")).with_help("export the character as glTF 2.0"))
    }
}

impl Object {
    pub fn get<T: DeserializeOwned>(&self, key: &str) -> Option<T> {
        parse(self.0.get(key)?, String::new).ok()
    }

    pub fn set(&mut self, key: &str, value: impl Serialize) -> Result<()> {
        self.0.insert(key.to_owned(), raw(&value)?);
        Ok(())
    }

    /// Removes every member but those with these keys.
    pub fn keep(&mut self, keys: &[&str]) {
        self.0.retain(|key, _| keys.contains(&key.as_str()));
    }

    /// Removes a member, and says whether it was there.
    pub fn remove(&mut self, key: &str) -> bool {
        self.0.shift_remove(key).is_some()
    }
}

/// A value as JSON text.
pub(super) fn raw(value: &impl Serialize) -> Result<Box<RawValue>> {
    serde_json::value::to_raw_value(value).map_err(unwritable)
}

/// The error for an index beyond the end of a list.
pub(super) fn dangling(referrer: &str, list: &str, index: usize, length: usize) -> Error {
    malformed(referrer, format!("it refers to /{list}/{index}, but there are only {length}"))
}

/// Parses one element, found at `path`.
pub(super) fn parse<T: DeserializeOwned>(text: &RawValue, path: impl FnOnce() -> String) -> Result<T> {
    // Both attempts parse a `str`, so that each type's parser is compiled once.
    serde_json::from_str(text.get()).or_else(|_| {
        let text = tidied(text.get());
        serde_json::from_str(&text).map_err(|error| malformed(path() + &pointer_to(&error, &text), reason(&error)))
    })
}

/// JSON with its whole numbers written as integers, and only the last of any members that share a name.
fn tidied(text: &str) -> String {
    serde_json::from_str(text).map_or_else(|_| text.to_owned(), |value| with_integers(value).to_string())
}

/// The path within `text` of the innermost value at which a parser stopped, such as `/translation/1`.
fn pointer_to(error: &serde_json::Error, text: &str) -> String {
    let lines_before = text.split_inclusive('\n').take(error.line().saturating_sub(1));
    let stop = text.as_ptr().wrapping_add(lines_before.map(str::len).sum::<usize>() + error.column());
    let is_at_stop = |value: &RawValue| {
        let bytes = value.get().as_bytes().as_ptr_range();
        (bytes.start..=bytes.end).contains(&stop)
    };
    let mut pointer = String::new();
    let mut parent = text;
    while let Some((step, child)) = children(parent).into_iter().find(|(_, child)| is_at_stop(child)) {
        pointer = format!("{pointer}/{step}");
        parent = child.get();
    }
    pointer
}

/// The members of an object by name, or the elements of an array by index, as slices of its text.
fn children(text: &str) -> IndexMap<String, &RawValue> {
    match serde_json::from_str::<Vec<&RawValue>>(text) {
        Ok(elements) => elements.into_iter().enumerate().map(|(index, value)| (index.to_string(), value)).collect(),
        Err(_) => serde_json::from_str(text).unwrap_or_default(),
    }
}

/// An index or a count. glTF allows one to be written as `2.0` or `1e2`.
pub(super) fn whole(value: &Value) -> Option<usize> {
    value
        .as_f64()
        .filter(|number| number.fract() == 0.0 && (0.0..=u32::MAX.into()).contains(number))
        .map(|number| number as usize)
}

fn with_integers(value: Value) -> Value {
    match value {
        Value::Array(elements) => elements.into_iter().map(with_integers).collect(),
        Value::Object(members) => members.into_iter().map(|(name, member)| (name, with_integers(member))).collect(),
        other => whole(&other).map_or(other, Value::from),
    }
}

/// A parser's message without its line and column.
fn reason(error: &serde_json::Error) -> String {
    let message = error.to_string();
    message.rsplit_once(" at line ").map_or(message.as_str(), |(reason, _)| reason).to_owned()
}

fn unwritable(error: serde_json::Error) -> Error {
    Error::invalid(format!("cannot write the JSON: {error}"))
}

impl<'de> Deserialize<'de> for Json {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(Self(IndexMap::new()))
    }
}

impl<'de> Visitor<'de> for Json {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a glTF object")
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut map: A) -> Result<Self, A::Error> {
        while let Some(key) = map.next_key::<String>()? {
            let is_list = LISTS.contains(&key.as_str());
            let member = if is_list {
                Member::List(map.next_value()?, OnceLock::new())
            } else {
                Member::Other(map.next_value()?)
            };
            self.0.insert(key, member);
        }
        Ok(self)
    }
}
