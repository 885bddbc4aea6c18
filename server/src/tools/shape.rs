//! The shapes of tool arguments. One description gives both the schema that models are shown, which is kept plain
//! enough for every client, and a generous reading of what they really send.

use serde::de::DeserializeOwned;
use serde_json::{Map, Value, json};
use shared::{Refusal, limits, misread};

use super::spelling::{expand_braces, keep_spelling, key_of, split_list};

#[derive(Clone, Copy)]
pub enum Shape {
    Text,
    Whole {
        max: u64,
    },
    /// A number that is cut down to `max` instead of being refused.
    Capped {
        max: u64,
    },
    Flag,
    Choice(&'static [&'static str]),
    List(&'static Shape),
    /// A list of ids or paths, which may also come as one string with commas between.
    Names,
    Object(&'static [Field]),
}

#[derive(Clone, Copy)]
pub struct Field {
    name: &'static str,
    shape: Shape,
    required: bool,
    about: &'static str,
}

pub const fn required(name: &'static str, shape: Shape) -> Field {
    Field { name, shape, required: true, about: "" }
}

pub const fn optional(name: &'static str, shape: Shape) -> Field {
    Field { name, shape, required: false, about: "" }
}

impl Field {
    pub const fn about(self, about: &'static str) -> Self {
        Self { about, ..self }
    }

    pub fn name(&self) -> &'static str {
        self.name
    }
}

pub fn object_schema<'a>(fields: impl Iterator<Item = &'a Field>) -> Map<String, Value> {
    let (mut properties, mut names) = (Map::new(), Vec::new());
    for field in fields {
        let mut schema = field.shape.schema();
        if !field.about.is_empty() {
            schema["description"] = field.about.into();
        }
        properties.insert(field.name.into(), schema);
        names.extend(field.required.then_some(field.name));
    }
    let required = (!names.is_empty()).then(|| ("required".to_owned(), names.into()));
    [("type".to_owned(), "object".into()), ("properties".to_owned(), properties.into())]
        .into_iter()
        .chain(required)
        .collect()
}

impl Shape {
    fn schema(self) -> Value {
        match self {
            Self::Text => json!({ "type": "string" }),
            Self::Whole { .. } | Self::Capped { .. } => json!({ "type": "integer" }),
            Self::Flag => json!({ "type": "boolean" }),
            Self::Choice(choices) => json!({ "type": "string", "enum": choices }),
            Self::List(item) => json!({ "type": "array", "items": item.schema() }),
            Self::Names => Self::List(&Self::Text).schema(),
            Self::Object(fields) => object_schema(fields.iter()).into(),
        }
    }

    fn coerce(self, value: Value, path: &str) -> Result<Value, Refusal> {
        let wrong = |wanted: &str| Refusal::invalid(format!("`{path}` must be {wanted}. Correct it and call again."));
        let word = || value.as_str().map_or_else(|| value.to_string(), |text| text.trim().to_lowercase());
        let number = || word().parse::<f64>().ok().filter(|number| *number >= 0.0);
        match self {
            Self::Text => as_text(value).map(Value::from).ok_or_else(|| wrong("a string")),
            Self::Whole { max } => {
                let whole = number().filter(|number| number.fract() == 0.0 && *number <= max as f64);
                whole
                    .map(|whole| (whole as u64).into())
                    .ok_or_else(|| wrong(&format!("a whole number from 0 to {max}")))
            }
            Self::Capped { max } => number()
                .map(|number| (number.ceil() as u64).min(max).into())
                .ok_or_else(|| wrong("a number, 0 or more")),
            Self::Flag => match word().as_str() {
                "true" | "yes" | "1" => Ok(true.into()),
                "false" | "no" | "0" => Ok(false.into()),
                _ => Err(wrong("true or false")),
            },
            Self::Choice(choices) => {
                let letters = |word: &str| word.replace(['-', '_', ' '], "");
                let chosen = choices.iter().find(|choice| letters(choice) == letters(&word()));
                chosen.map(|&choice| choice.into()).ok_or_else(|| wrong(&format!("one of {}", choices.join(", "))))
            }
            Self::List(item) => {
                let items = as_list(value).into_iter().enumerate().filter(|(_, value)| !is_absent(value));
                items.map(|(index, value)| item.coerce(value, &format!("{path}[{index}]"))).collect()
            }
            Self::Names => names(value, path),
            Self::Object(fields) => match (unquoted(value), fields) {
                (Value::Object(object), _) => Ok(coerce_fields(fields.iter(), object, &format!("{path}."))?.into()),
                // An object with one required field may be sent as just that.
                (Value::String(text), [first, rest @ ..]) if rest.iter().all(|field| !field.required) => {
                    Ok(json!({ first.name: text }))
                }
                _ => Err(wrong(&format!(
                    "an object with {}",
                    fields.iter().map(Field::name).collect::<Vec<_>>().join(", ")
                ))),
            },
        }
    }
}

fn is_absent(value: &Value) -> bool {
    value.is_null() || value.as_str().is_some_and(|text| text.trim().is_empty())
}

/// A list of lines counts as a text.
fn as_text(value: Value) -> Option<String> {
    match value {
        Value::String(text) => Some(text),
        Value::Number(_) | Value::Bool(_) => Some(value.to_string()),
        Value::Array(lines) => Some(lines.into_iter().map(as_text).collect::<Option<Vec<_>>>()?.join("\n")),
        Value::Null | Value::Object(_) => None,
    }
}

fn names(value: Value, path: &str) -> Result<Value, Refusal> {
    let list = match unquoted(value) {
        Value::String(text) => limits::fits(path, &text, limits::TEXT_BYTES).map(|()| split_list(&text).into())?,
        list => list,
    };
    let (list, mut names) = (Shape::List(&Shape::Text).coerce(list, path)?, Vec::new());
    for name in list.as_array().into_iter().flatten().filter_map(Value::as_str) {
        limits::fits(path, name, limits::PATH_BYTES)?;
        names.extend(expand_braces(name));
        limits::few(path, names.len(), limits::LIST_ITEMS)?;
    }
    Ok(names.into())
}

fn as_list(value: Value) -> Vec<Value> {
    match unquoted(value) {
        Value::Array(items) => items,
        one => vec![one],
    }
}

/// Some clients send a list or an object as a string of JSON.
fn unquoted(value: Value) -> Value {
    let json = value.as_str().filter(|text| text.trim_start().starts_with(['[', '{']));
    let json = json.filter(|json| crate::http::is_modest(json.as_bytes()));
    json.and_then(|json| serde_json::from_slice(&keep_spelling(json.as_bytes())).ok()).unwrap_or(value)
}

/// Keeps the known fields, each in its shape.
fn coerce_fields<'a>(
    fields: impl Iterator<Item = &'a Field>,
    mut sent: Map<String, Value>,
    prefix: &str,
) -> Result<Map<String, Value>, Refusal> {
    let mut kept = Map::new();
    for Field { name, shape, required, .. } in fields {
        let value = key_of(&sent, name).cloned().and_then(|key| sent.swap_remove(&key));
        // A blank text or list means something: it clears a field.
        let is_blank =
            |value: &Value| is_absent(value) && !matches!(shape, Shape::Text | Shape::List(_) | Shape::Names);
        match value.filter(|value| !is_blank(value)) {
            Some(value) => _ = kept.insert((*name).to_owned(), shape.coerce(value, &format!("{prefix}{name}"))?),
            None if *required => {
                return Err(Refusal::invalid(format!("`{prefix}{name}` is missing. Add it and call again.")));
            }
            None => {}
        }
    }
    Ok(kept)
}

/// A call's arguments, in their shapes.
pub struct Arguments(Value);

impl Arguments {
    pub fn read<'a>(fields: impl Iterator<Item = &'a Field>, sent: Map<String, Value>) -> Result<Self, Refusal> {
        coerce_fields(fields, sent, "").map(|kept| Self(kept.into()))
    }

    /// One argument. A blank one counts as left out.
    pub fn get<T: DeserializeOwned>(&self, name: &str) -> Result<Option<T>, Refusal> {
        let value = self.0.get(name).filter(|value| !is_absent(value));
        value
            .map(T::deserialize)
            .transpose()
            .map_err(|error| Refusal::invalid(format!("`{name}`: {}.", misread(error))))
    }

    /// One argument that must be there, even if blank.
    pub fn need<T: DeserializeOwned>(&self, name: &str) -> Result<T, Refusal> {
        T::deserialize(&self.0[name]).map_err(|error| Refusal::invalid(format!("`{name}`: {}.", misread(error))))
    }

    /// All of them, as the fields of one type.
    pub fn all<T: DeserializeOwned>(&self) -> Result<T, Refusal> {
        T::deserialize(&self.0).map_err(|error| Refusal::invalid(format!("{}.", misread(error))))
    }
}
