//! JSON objects that know their line, with fields read generously: an id may be a number, a list may be null.

use std::fmt;

use serde::de::{Deserialize, Deserializer, MapAccess, Visitor};
use serde_json::Value;
use serde_json::value::RawValue;

use crate::text::{LineNumbers, folded, quoted};
use crate::words::is_among;
use crate::{Gauge, ImportError};

/// What a field or an element takes once it is parsed.
const VALUE_BYTES: usize = 160;
/// Fields that a tool keeps for itself, and in which no person wrote anything.
const BOOKKEEPING: &str = "id nodeid databaseid contenthash sourcerepo color avatarurl gravatarid authorassociation \
    reactions reactiongroups created updated createdat updatedat closedat startedat lastmodified";

/// Whether the text opens as JSON, and not as `[ ] a task` or `[a link]`.
pub fn starts(text: &str) -> bool {
    let mut marks = text.chars().filter(|char| !char.is_whitespace()).skip_while(|char| *char == '[');
    marks.next() == Some('{') && marks.next() == Some('"')
}

/// The objects of a file, be they alone, one a line, in an array or in pages of arrays.
pub fn records<'a>(text: &'a str, lines: &'a LineNumbers<'a>, gauge: &Gauge) -> Result<Vec<Object<'a>>, ImportError> {
    gauge.take_for_each(&[',', '{', '['], text, VALUE_BYTES)?;
    let mut values = Vec::new();
    for value in serde_json::Deserializer::from_str(text).into_iter::<&RawValue>() {
        values.extend(elements(value.map_err(|error| syntax_error(&error))?).into_iter().flat_map(elements));
    }
    values.into_iter().map(|value| Object::new(value, lines)).collect()
}

fn syntax_error(error: &serde_json::Error) -> ImportError {
    if error.is_eof() {
        return ImportError::at(error.line(), "The JSON ends early, so the file may be cut off. Export it again.");
    }
    let message = error.to_string();
    let cause = message.split(" at line ").next().unwrap_or_default();
    let cause = format!("This is not valid JSON: {cause} at column {}. Fix it, or export again.", error.column());
    ImportError::at(error.line(), cause)
}

/// An array's elements. Null has none, and anything else is its own only element.
fn elements(value: &RawValue) -> Vec<&RawValue> {
    match value.get() {
        "null" => Vec::new(),
        array if array.starts_with('[') => serde_json::from_str(array).unwrap_or_default(),
        _ => vec![value],
    }
}

/// Fields are asked for by their [`folded`] name, so `stateReason` and `state_reason` are both `statereason`.
#[derive(Clone)]
pub struct Object<'a> {
    pub line: usize,
    fields: Vec<Field<'a>>,
    lines: &'a LineNumbers<'a>,
}

#[derive(Clone)]
struct Field<'a> {
    written: String,
    name: String,
    value: &'a RawValue,
}

impl<'a> Object<'a> {
    fn new(value: &'a RawValue, lines: &'a LineNumbers<'a>) -> Result<Self, ImportError> {
        let line = lines.of(value.get());
        let expected = |_| ImportError::at(line, format!("Expected an object in braces, not {}.", quoted(value.get())));
        let Fields(fields) = serde_json::from_str(value.get()).map_err(expected)?;
        Ok(Self { line, fields, lines })
    }

    fn get(&self, name: &str) -> Option<&'a RawValue> {
        self.fields.iter().rfind(|field| field.name == name).map(|field| field.value).filter(|raw| raw.get() != "null")
    }

    pub fn has(&self, name: &str) -> bool {
        self.get(name).is_some()
    }

    /// Whether the field is there at all, if only as null.
    pub fn names(&self, name: &str) -> bool {
        self.fields.iter().any(|field| field.name == name)
    }

    /// The object that a field holds, if it holds one.
    pub fn child(&self, name: &str) -> Option<Self> {
        Self::new(self.get(name)?, self.lines).ok()
    }

    /// Each field with text or a figure that is not `taken`, under its name as written.
    pub fn rest<'s>(&'s self, taken: &'s [&str]) -> impl Iterator<Item = (&'s str, String)> {
        let is_left = |field: &&Field| !taken.contains(&field.name.as_str()) && !is_among(&field.name, BOOKKEEPING);
        let text = |raw: &str| match serde_json::from_str(raw) {
            Ok(Value::Number(figure)) if raw != "0" => figure.to_string(),
            Ok(value) => words_in(&value),
            Err(_) => raw.to_owned(),
        };
        let rest =
            self.fields.iter().filter(is_left).map(move |field| (field.written.as_str(), text(field.value.get())));
        rest.filter(|(_, text)| !text.trim().is_empty())
    }

    /// The same, one field to a paragraph.
    pub fn rest_as_text(&self, taken: &[&str]) -> String {
        self.rest(taken).map(|(name, text)| format!("{name}: {text}\n\n")).collect()
    }

    pub fn has_array(&self, name: &str) -> bool {
        self.get(name).is_some_and(|value| value.get().starts_with('['))
    }

    /// A string, number or boolean as text, and a list of them as lines. Empty if the field is missing.
    pub fn text(&self, name: &str) -> Result<String, ImportError> {
        Ok(self.texts(name, &[])?.join("\n"))
    }

    /// A list's entries as text. An entry that is an object is represented by the first of `labels` that it has.
    pub fn texts(&self, name: &str, labels: &[&str]) -> Result<Vec<String>, ImportError> {
        let text_of = |entry| match entry {
            JsonEntry::Text(text) => Ok(text),
            JsonEntry::Object(object) => match labels.iter().find(|label| object.has(label)) {
                Some(label) => object.text(label),
                None => Err(ImportError::at(object.line, format!("The field `{name}` should hold text."))),
            },
        };
        self.entries(name)?.into_iter().map(text_of).collect()
    }

    /// A list of comments, each after the name of its author.
    pub fn comments(&self, name: &str) -> Result<String, ImportError> {
        let comment = |entry| match entry {
            JsonEntry::Text(text) => Ok(text),
            JsonEntry::Object(comment) => {
                let said = ["text", "body"].into_iter().find(|field| comment.has(field));
                let Some(said) = said else { return Ok(comment.rest_as_text(&[])) };
                let author = comment.texts("author", &["login", "name"]).unwrap_or_default().concat();
                Ok(format!("{author}{}{}", if author.is_empty() { "" } else { ": " }, comment.text(said)?))
            }
        };
        // GitHub's REST API gives only their number.
        let listed =
            if self.text(name).is_ok_and(|it| it.parse::<u64>().is_ok()) { Vec::new() } else { self.entries(name)? };
        Ok(listed.into_iter().map(comment).collect::<Result<Vec<_>, ImportError>>()?.join("\n\n"))
    }

    /// The objects in a list, or the one object that the field holds.
    pub fn objects(&self, name: &str) -> Result<Vec<Self>, ImportError> {
        self.get(name).into_iter().flat_map(elements).map(|value| Self::new(value, self.lines)).collect()
    }

    pub fn entries(&self, name: &str) -> Result<Vec<JsonEntry<'a>>, ImportError> {
        let entry = |value: &'a RawValue| match value.get() {
            object if object.starts_with('{') => Self::new(value, self.lines).map(JsonEntry::Object),
            string if string.starts_with('"') => serde_json::from_str(string).map(JsonEntry::Text).map_err(|_| {
                ImportError::at(
                    self.lines.of(string),
                    format!("The field `{name}` has a broken \\u escape. Remove it."),
                )
            }),
            other => Ok(JsonEntry::Text(other.to_owned())),
        };
        self.get(name).into_iter().flat_map(elements).filter(|value| value.get() != "null").map(entry).collect()
    }

    /// Each field that holds an object, with its name as written.
    pub fn children(&self) -> impl Iterator<Item = (&str, Self)> {
        self.fields.iter().filter_map(|field| Some((field.written.as_str(), Self::new(field.value, self.lines).ok()?)))
    }
}

/// The strings in a value, however deep.
fn words_in(value: &Value) -> String {
    let parts: Vec<String> = match value {
        Value::String(text) if !text.starts_with("https://api.github.com/") => return text.clone(),
        Value::Array(entries) => entries.iter().map(words_in).collect(),
        Value::Object(person) if person.contains_key("login") => return words_in(&person["login"]),
        Value::Object(fields) => {
            let written = fields.iter().filter(|(name, _)| !is_among(&folded(name), BOOKKEEPING));
            let texts = written.map(|(name, value)| (name, words_in(value))).filter(|(_, text)| !text.is_empty());
            texts.map(|(name, text)| format!("{name}: {text}")).collect()
        }
        _ => Vec::new(),
    };
    let parts: Vec<String> = parts.into_iter().filter(|part| !part.is_empty()).collect();
    parts.join(if parts.iter().any(|part| part.contains(' ')) { "\n" } else { ", " })
}

pub enum JsonEntry<'a> {
    Text(String),
    Object(Object<'a>),
}

/// An object's fields in their order, with the values left unparsed so that their place in the text is known.
struct Fields<'a>(Vec<Field<'a>>);

impl<'a> Deserialize<'a> for Fields<'a> {
    fn deserialize<D: Deserializer<'a>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(Self(Vec::new()))
    }
}

impl<'a> Visitor<'a> for Fields<'a> {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<M: MapAccess<'a>>(mut self, mut map: M) -> Result<Self, M::Error> {
        while let Some((written, value)) = map.next_entry::<String, &RawValue>()? {
            self.0.push(Field { name: folded(&written), written, value });
        }
        Ok(self)
    }
}
