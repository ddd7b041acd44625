//! Hands an [`Item`] to serde.

use std::fmt::{self, Display};

use retarget_core::error::{Error, Result};
use retarget_core::wording::quote;
use serde::de::value::{MapAccessDeserializer, MapDeserializer, SeqDeserializer};
use serde::de::{self, DeserializeOwned, Deserializer, Expected, IntoDeserializer, Unexpected, Visitor};

use super::{Item, Value};

/// An [`Error`] that serde can make.
#[derive(Debug)]
pub struct Mistake(Error);

impl Item {
    /// The value as any type that serde knows.
    pub fn read<T: DeserializeOwned>(&self) -> Result<T> {
        T::deserialize(self.clone()).map_err(|Mistake(error)| error)
    }

    fn with(&self, value: Value) -> Self {
        Self { key: self.key.clone(), line: self.line.clone(), value }
    }

    /// Moves the entries with these keys out of a table.
    fn take(&mut self, keys: &[&str]) -> Vec<Self> {
        let Value::Table(entries) = &mut self.value else { return Vec::new() };
        entries.extract_if(.., |entry| keys.contains(&&*entry.key)).collect()
    }

    /// Pairs each of a struct's `fields` with its item in this table, and fills in the special `$` fields.
    fn fields(&mut self, fields: &[&str]) -> Result<Vec<(String, Self)>> {
        let (special, keys): (Vec<&str>, Vec<&str>) = fields.iter().partition(|field| field.starts_with('$'));
        // A list of plain values stands for the fields in their order, as in `keys = [[0, 0], [1, 2]]`.
        if let Value::List(values) = &self.value
            && special.is_empty()
            && (1..=keys.len()).contains(&values.len())
            && values.iter().all(|value| value.entries().is_err())
        {
            return Ok(keys.iter().map(|&key| key.to_owned()).zip(values.clone()).collect());
        }
        let mut found = keyed(self.take(&keys));
        if !keys.is_empty()
            && let Some(stranger) = self.entries()?.first()
            && !special.iter().any(|&field| field == "$rest" || field == "$entries")
        {
            return Err(stranger.unknown(&format!("a key of {}", self.key), &keys));
        }
        for field in special {
            let item = match field {
                "$key" => self.with(Value::Text(self.key.clone())),
                "$line" => self.with(Value::Text(self.line.clone())),
                "$entries" => self.with(Value::List(self.entries()?.to_vec())),
                _ => self.clone(),
            };
            found.push((field.to_owned(), item));
        }
        Ok(found)
    }

    /// The variant of an enum, and what it holds.
    fn variant(mut self, name: &str, words: &[&str]) -> Result<Vec<(String, Self)>> {
        let Some(tag) = name.strip_prefix('$') else { return Ok(vec![(words[self.choice(words)?].into(), self)]) };
        let help = || format!("add {tag} = one of {}", words.join(", "));
        let found = self.take(&[tag]).pop();
        let found = found.ok_or_else(|| self.error(format!("this {} has no {tag}", self.key), help()))?;
        self.key = words[found.choice(words)?].to_owned();
        Ok(vec![(self.key.clone(), self)])
    }
}

fn keyed(entries: Vec<Item>) -> Vec<(String, Item)> {
    entries.into_iter().map(|entry| (entry.key.clone(), entry)).collect()
}

impl<'de> Deserializer<'de> for Item {
    type Error = Mistake;

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Mistake> {
        let read = match self.value.clone() {
            Value::Flag(flag) => visitor.visit_bool(flag),
            Value::Integer(number) => visitor.visit_i64(number),
            Value::Float(number) => visitor.visit_f64(number),
            Value::Text(text) => visitor.visit_str(&text),
            Value::List(values) => SeqDeserializer::new(values.into_iter()).deserialize_any(visitor),
            Value::Table(entries) => visitor.visit_map(MapDeserializer::new(keyed(entries).into_iter())),
            Value::Other(_) => visitor.visit_unit(),
        };
        read.map_err(|Mistake(error)| Mistake(self.blame(error)))
    }

    fn deserialize_bool<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Mistake> {
        let Value::Flag(flag) = self.value else {
            let cause = format!("{} is neither true nor false", self.key);
            return Err(Mistake(self.error(cause, "write one of them, without quotes")));
        };
        visitor.visit_bool(flag)
    }

    fn deserialize_u32<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Mistake> {
        match self.number(0.0..=u32::MAX.into(), "") {
            Ok(number) if number.fract() == 0.0 => visitor.visit_u32(number as u32),
            _ => Err(Mistake(self.wrong_number(&format!("a whole number from 0 to {}", u32::MAX)))),
        }
    }

    fn deserialize_f32<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Mistake> {
        self.deserialize_f64(visitor)
    }

    fn deserialize_f64<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Mistake> {
        visitor.visit_f64(self.number(f64::MIN..=f64::MAX, "a finite number").map_err(Mistake)?)
    }

    fn deserialize_string<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Mistake> {
        visitor.visit_str(if let Value::Text(text) = &self.value { text } else { self.text().map_err(Mistake)? })
    }

    fn deserialize_unit<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Mistake> {
        visitor.visit_unit()
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Mistake> {
        visitor.visit_some(self)
    }

    fn deserialize_seq<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Mistake> {
        let values = if let Value::List(values) = self.value { values } else { vec![self] };
        visitor.visit_seq(SeqDeserializer::new(values.into_iter()))
    }

    /// A newtype is a sequence of one value here, by which its visitor can tell this format from others.
    fn deserialize_newtype_struct<V: Visitor<'de>>(self, _: &str, visitor: V) -> Result<V::Value, Mistake> {
        visitor.visit_seq(SeqDeserializer::new(vec![self].into_iter()))
    }

    fn deserialize_struct<V: Visitor<'de>>(mut self, _: &str, keys: &[&str], visitor: V) -> Result<V::Value, Mistake> {
        let help = (&visitor as &dyn Expected).to_string();
        let read = visitor.visit_map(MapDeserializer::new(self.fields(keys).map_err(Mistake)?.into_iter()));
        // Only the error for a missing key has no line yet. Serde's own `expecting` is of no help.
        read.map_err(|Mistake(error)| match error.place() {
            None if !help.starts_with("struct ") => Mistake(self.blame(error.with_help(help))),
            _ => Mistake(self.blame(error)),
        })
    }

    fn deserialize_enum<V: Visitor<'de>>(self, name: &str, words: &[&str], visitor: V) -> Result<V::Value, Mistake> {
        let variant = self.variant(name, words).map_err(Mistake)?;
        visitor.visit_enum(MapAccessDeserializer::new(MapDeserializer::new(variant.into_iter())))
    }

    serde::forward_to_deserialize_any! {
        i8 i16 i32 i64 u8 u16 u64 char str bytes byte_buf unit_struct tuple tuple_struct map identifier ignored_any
    }
}

impl IntoDeserializer<'_, Mistake> for Item {
    type Deserializer = Self;

    fn into_deserializer(self) -> Self {
        self
    }
}

impl Display for Mistake {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

impl std::error::Error for Mistake {}

impl de::Error for Mistake {
    fn custom<T: Display>(cause: T) -> Self {
        Self(Error::invalid(cause.to_string()))
    }

    fn invalid_type(found: Unexpected, expected: &dyn Expected) -> Self {
        let found = match found {
            Unexpected::Str(text) => format!("the text {}", quote(text)),
            Unexpected::Other(words) => words.to_owned(),
            _ => "this value".to_owned(),
        };
        Self(Error::invalid(format!("{found} does not fit here")).with_help(format!("write {expected}")))
    }

    fn invalid_value(found: Unexpected, expected: &dyn Expected) -> Self {
        Self::invalid_type(found, expected)
    }

    fn invalid_length(length: usize, expected: &dyn Expected) -> Self {
        Self::invalid_type(Unexpected::Other(&format!("a list of {length}")), expected)
    }

    fn missing_field(key: &'static str) -> Self {
        Self(Error::invalid(format!("this table has no {key}")).with_help(format!("add {key} = ...")))
    }
}
