//! Makes [`Item`]s of JSON.

use retarget_core::error::{Error, Result};
use serde::de::IgnoredAny;
use serde_json::Value as Json;

use super::{Item, Value};

pub(super) fn parse(text: &str, key: &str) -> Result<Item> {
    let json =
        serde_json::from_str(text).map_err(|error| Error::malformed(format!("this is not valid JSON: {error}")))?;
    Ok(item(key, String::new(), json))
}

fn item(key: &str, path: String, json: Json) -> Item {
    let element = |(index, json)| item(key, format!("{path}[{index}]"), json);
    let dot = if path.is_empty() { "" } else { "." };
    let entry = |(key, json): (String, Json)| item(&key, format!("{path}{dot}{key}"), json);
    let value = match json {
        Json::Null => None,
        Json::Bool(flag) => Some(Value::Flag(flag)),
        Json::Number(number) => number.as_i64().map(Value::Integer).or_else(|| super::float(&number.to_string())),
        Json::String(text) => Some(Value::Text(text)),
        Json::Array(values) => Some(Value::List(values.into_iter().enumerate().map(element).collect())),
        Json::Object(entries) => Some(Value::Table(entries.into_iter().map(entry).collect())),
    };
    Item { key: key.to_owned(), line: path, value: value.unwrap_or(Value::Other(IgnoredAny)) }
}
