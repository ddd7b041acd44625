//! Reads an [`Item`] of a TOML file as any type that serde knows. Every mistake still names its line and the nearest
//! valid choice.

use std::fmt::{self, Display};

use retarget_core::error::Error;
use retarget_core::wording::{nearest, quote};
use serde::de::{self, DeserializeSeed, Expected, IntoDeserializer, Unexpected, Visitor};
use serde::forward_to_deserialize_any;
use toml::de::DeValue;

use crate::toml::{Item, number};

/// An [`Error`] that serde can make.
#[derive(Debug)]
pub struct Mistake(pub Error);

/// The keys of a table, as something to deserialise.
pub fn table<'de>(items: Vec<Item<'_>>) -> impl de::Deserializer<'de, Error = Mistake> {
    de::value::MapAccessDeserializer::new(Entries { items: items.into_iter(), current: None })
}

impl Mistake {
    fn at(self, item: &Item) -> Self {
        Self(self.0.at(item.line()))
    }

    fn none_of(word: &str, what: &str, choices: &[&str]) -> Self {
        let help = match nearest(word, choices) {
            Some(nearest) => format!("the nearest is {nearest}; all are {}", choices.join(", ")),
            None if choices.is_empty() => "remove it".to_owned(),
            None => format!("the choices are {}", choices.join(", ")),
        };
        Self(Error::invalid(format!("{} is not {what}", quote(word))).with_help(help))
    }

    fn wanted(found: impl Display, expected: &dyn Expected) -> Self {
        let expected = match expected.to_string() {
            name if name == "f32" || name == "f64" => "a number, without quotes or a unit".to_owned(),
            name if name == "usize" || name == "u32" => "a whole number, from 0".to_owned(),
            name if name == "a sequence" => "a list in square brackets".to_owned(),
            name if name.starts_with("struct ") => "a table in curly brackets".to_owned(),
            words => words,
        };
        Self(Error::invalid(format!("{found} does not fit here")).with_help(format!("write {expected}")))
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
        match found {
            Unexpected::Str(text) => Self::wanted(format!("the text {}", quote(text)), expected),
            Unexpected::Float(number) => Self::wanted(format!("the number {number}"), expected),
            Unexpected::Signed(number) => Self::wanted(format!("the number {number}"), expected),
            Unexpected::Seq => Self::wanted("a list", expected),
            Unexpected::Map => Self::wanted("a table", expected),
            other => Self::wanted(other, expected),
        }
    }

    fn invalid_value(found: Unexpected, expected: &dyn Expected) -> Self {
        Self::invalid_type(found, expected)
    }

    fn invalid_length(length: usize, expected: &dyn Expected) -> Self {
        Self::wanted(format!("a list of {length}"), expected)
    }

    fn unknown_variant(word: &str, choices: &'static [&'static str]) -> Self {
        Self::none_of(word, "a choice here", choices)
    }

    fn unknown_field(key: &str, keys: &'static [&'static str]) -> Self {
        Self::none_of(key, "a key of this table", keys)
    }

    fn missing_field(key: &'static str) -> Self {
        Self(Error::invalid(format!("this table has no {key}")).with_help(format!("add {key} = ...")))
    }
}

impl<'de> de::Deserializer<'de> for Item<'_> {
    type Error = Mistake;

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Mistake> {
        // Such a number would be infinite as an `f32`.
        let usable = number(self.value).filter(|number| number.abs() <= f32::MAX.into());
        let read = match (self.value, usable) {
            (DeValue::Integer(_), Some(whole)) => visitor.visit_i64(whole as i64),
            (_, Some(number)) => visitor.visit_f64(number),
            (DeValue::String(text), _) => visitor.visit_str(text),
            (DeValue::Boolean(flag), _) => visitor.visit_bool(*flag),
            (DeValue::Array(_), _) => {
                de::value::SeqDeserializer::new(self.elements().into_iter()).deserialize_any(visitor)
            }
            (DeValue::Table(_), _) => table(self.items().map_err(Mistake)?).deserialize_any(visitor),
            _ => Err(Mistake(self.error(format!("{} is no usable number", self.key), "write a finite one"))),
        };
        read.map_err(|mistake| mistake.at(&self))
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Mistake> {
        visitor.visit_some(self)
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(self, _: &'static str, visitor: V) -> Result<V::Value, Mistake> {
        visitor.visit_newtype_struct(self)
    }

    fn deserialize_enum<V: Visitor<'de>>(
        self,
        name: &'static str,
        choices: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Mistake> {
        let read = match self.value {
            DeValue::Table(_) => table(self.items().map_err(Mistake)?).deserialize_enum(name, choices, visitor),
            _ => visitor.visit_enum(self.text().map_err(Mistake)?.into_deserializer()),
        };
        read.map_err(|mistake| mistake.at(&self))
    }

    forward_to_deserialize_any! {
        bool i8 i16 i32 i64 i128 u8 u16 u32 u64 u128 f32 f64 char str string bytes byte_buf unit unit_struct seq tuple
        tuple_struct map struct identifier ignored_any
    }
}

impl IntoDeserializer<'_, Mistake> for Item<'_> {
    type Deserializer = Self;

    fn into_deserializer(self) -> Self {
        self
    }
}

struct Entries<'a> {
    items: std::vec::IntoIter<Item<'a>>,
    current: Option<Item<'a>>,
}

impl<'de> de::MapAccess<'de> for Entries<'_> {
    type Error = Mistake;

    fn next_key_seed<K: DeserializeSeed<'de>>(&mut self, seed: K) -> Result<Option<K::Value>, Mistake> {
        self.current = self.items.next();
        let key = |item: Item| seed.deserialize(item.key.into_deserializer()).map_err(|fault: Mistake| fault.at(&item));
        self.current.map(key).transpose()
    }

    fn next_value_seed<V: DeserializeSeed<'de>>(&mut self, seed: V) -> Result<V::Value, Mistake> {
        let item = self.current.take().ok_or_else(|| <Mistake as de::Error>::custom("a value has no key"))?;
        seed.deserialize(item).map_err(|mistake| mistake.at(&item))
    }
}
