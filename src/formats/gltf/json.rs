//! The top level of a glTF file, with each element kept as text until it is needed.
//!
//! A character's own animations can take megabytes of JSON. Nothing here builds a tree of them, and writing them back
//! is a copy.

use std::borrow::Cow;
use std::fmt;

use indexmap::IndexMap;
use serde::de::{DeserializeOwned, MapAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::value::RawValue;

use super::malformed;
use crate::error::{Error, Result};

/// The arrays whose elements are read or changed one by one.
const LISTS: [&str; 9] =
    ["accessors", "animations", "buffers", "bufferViews", "images", "meshes", "nodes", "scenes", "skins"];

/// The members of the root object, in the file's order.
#[derive(Debug, Clone)]
pub(super) struct Json(IndexMap<String, Member>);

#[derive(Debug, Clone)]
enum Member {
    List(Vec<Box<RawValue>>),
    Other(Box<RawValue>),
}

/// An element that is being changed. The members that are left alone keep their text and order.
#[derive(Default, Deserialize, Serialize)]
pub(super) struct Object(IndexMap<String, Box<RawValue>>);

/// Lists to write in the place of the document's own.
pub(super) type Changes<'a> = IndexMap<&'a str, Vec<Cow<'a, RawValue>>>;

#[derive(Deserialize)]
struct Header {
    asset: Asset,
}

#[derive(Deserialize)]
struct Asset {
    version: serde_json::Value,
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

    /// The elements of a list, which are none if the file lacks it.
    pub fn list(&self, list: &str) -> &[Box<RawValue>] {
        match self.0.get(list) {
            Some(Member::List(elements)) => elements,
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

    pub fn set_list(&mut self, list: &str, elements: Vec<Box<RawValue>>) {
        self.0.insert(list.to_owned(), Member::List(elements));
    }

    /// The text of the document with some lists changed.
    pub fn write(&self, changes: &Changes) -> Result<Vec<u8>> {
        #[derive(Serialize)]
        #[serde(untagged)]
        enum Written<'a> {
            Kept(&'a [Box<RawValue>]),
            Changed(&'a [Cow<'a, RawValue>]),
            Other(&'a RawValue),
        }
        let mut members: IndexMap<&str, Written> = IndexMap::new();
        members.extend(self.0.iter().map(|(key, member)| match member {
            Member::List(elements) => (key.as_str(), Written::Kept(elements)),
            Member::Other(text) => (key.as_str(), Written::Other(text)),
        }));
        // glTF forbids empty arrays.
        let changes = changes.iter().filter(|(_, elements)| !elements.is_empty());
        members.extend(changes.map(|(&key, elements)| (key, Written::Changed(elements))));
        serde_json::to_vec(&members).map_err(unwritable)
    }
}

impl Asset {
    fn check(&self) -> Result<()> {
        let version = self.version.to_string();
        if version.trim_matches('"').split('.').next() == Some("2") {
            return Ok(());
        }
        let error = Error::unsupported(format!("glTF version {version} is unsupported"));
        Err(error.at("/asset/version").with_help("export the character as glTF 2.0"))
    }
}

impl Object {
    pub fn get<T: DeserializeOwned>(&self, key: &str) -> Option<T> {
        serde_json::from_str(self.0.get(key)?.get()).ok()
    }

    pub fn set(&mut self, key: &str, value: impl Serialize) -> Result<()> {
        self.0.insert(key.to_owned(), raw(&value)?);
        Ok(())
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
    // Tracking the path is slow, so it is done on a second run, for failures only.
    serde_json::from_str(text.get()).or_else(|_| {
        serde_path_to_error::deserialize(&mut serde_json::Deserializer::from_str(text.get())).map_err(|error| {
            let steps = error.path().iter().map(|step| format!("/{}", step.to_string().trim_matches(['[', ']'])));
            malformed(path() + &steps.collect::<String>(), reason(error.inner()))
        })
    })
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
            self.0
                .insert(key, if is_list { Member::List(map.next_value()?) } else { Member::Other(map.next_value()?) });
        }
        Ok(self)
    }
}
