//! Takes values out of the TOML, and finds every key that nobody asked for.
//!
//! serde's own errors quote the value and stop at the first, so it only converts single values here.

use std::ops::Range;

use serde::de::{DeserializeOwned, IntoDeserializer};
use toml_edit::{Document, Item, Table, TableLike};

use super::ConfigError;
use super::file::line_at;
use crate::words::{closest, joined};

const TOP: &str = "at the top, before any [table]";

#[derive(Default)]
pub struct ConfigReader {
    text: String,
    /// Every key that was asked for.
    known: Vec<Known>,
    strays: Vec<Stray>,
    problems: Problems,
    /// What is wrong in each `[[table]]` at the top, in order.
    entries: Vec<(Problems, Vec<Stray>)>,
}

/// Each with its line.
pub type Problems = Vec<(usize, String)>;

#[derive(PartialEq)]
struct Known {
    place: String,
    key: &'static str,
}

/// A key that its table does not have.
struct Stray {
    line: usize,
    place: String,
    key: String,
}

/// One table of the file. A value that is wrong is noted, and read as if it were missing.
pub struct Section<'a> {
    reader: &'a mut ConfigReader,
    /// Nothing if the file lacks it. It is read all the same, so that its keys are known.
    table: Option<&'a dyn TableLike>,
    /// Where its keys are, in words.
    place: String,
    line: usize,
}

impl ConfigReader {
    /// The problems that concern one `[[table]]` alone come with the value, and do not spoil the file.
    pub fn read<T>(document: &Document<&str>, read: fn(&mut Section) -> T) -> Result<(T, Vec<Problems>), ConfigError> {
        let mut reader = Self { text: document.raw().into(), ..Self::default() };
        let value =
            Section { reader: &mut reader, table: Some(document.as_table()), place: TOP.into(), line: 1 }.read(read);
        let mut entries = Vec::new();
        for (mut problems, strays) in std::mem::take(&mut reader.entries) {
            let (others, own): (Vec<_>, Vec<_>) = strays.into_iter().partition(|stray| reader.is_for_all(stray));
            problems.extend(own.iter().map(|stray| (stray.line, reader.explain(stray))));
            reader.strays.extend(others);
            entries.push(problems);
        }
        let strays: Vec<_> = reader.strays.iter().map(|stray| (stray.line, reader.explain(stray))).collect();
        reader.problems.extend(strays);
        if reader.problems.is_empty() { Ok((value, entries)) } else { Err(ConfigError::of(reader.problems)) }
    }

    /// Whether it means a setting of the whole computer, such as a cap, which nothing may run without.
    fn is_for_all(&self, stray: &Stray) -> bool {
        let meant = closest(&stray.key, self.known.iter().map(|known| known.key));
        meant.is_some_and(|meant| self.known.iter().all(|known| known.key != meant || !known.place.contains("[[")))
    }

    fn explain(&self, Stray { place, key, .. }: &Stray) -> String {
        let (here, elsewhere): (Vec<_>, Vec<_>) = self.known.iter().partition(|known| known.place == *place);
        let places_of = |key: &str| {
            let places = elsewhere.iter().filter(|known| known.key == key).map(|known| known.place.as_str());
            places.collect::<Vec<_>>().join(" or ")
        };
        if !places_of(key).is_empty() {
            return format!("`{key}` belongs {}. Move it there.", places_of(key));
        }
        if serde_json::json!(shared::Settings::default()).get(key).is_some() {
            return format!("`{key}` is a canvas's setting. Remove it here, and run `tandem config set {key} VALUE`.");
        }
        let keys = |known: &[&Known]| known.iter().map(|known| known.key).collect::<Vec<_>>();
        if let Some(meant) = closest(key, keys(&here)) {
            return format!("there is no `{key}`. Did you mean `{meant}`?");
        }
        if let Some(meant) = closest(key, keys(&elsewhere)) {
            return format!("there is no `{key}`. Did you mean `{meant}`, {}?", places_of(meant));
        }
        let unknown = if is_words(key) { format!("there is no `{key}`") } else { "its key is unknown".into() };
        if ["key", "token", "secret"].iter().any(|end| key.to_lowercase().ends_with(end)) {
            return format!(
                "{unknown}. Keep an API key out of this file, and give its account `key_env` or `key_file`."
            );
        }
        format!("{unknown}. The keys {place} are: {}.", joined(keys(&here)))
    }

    fn line_of(&self, span: Option<Range<usize>>) -> Option<usize> {
        span.map(|span| line_at(self.text.as_bytes(), span.start))
    }
}

/// Whether it reads like a setting's name, as opposed to a secret that was pasted before an equals sign.
fn is_words(key: &str) -> bool {
    let is_word = |word: &str| word.len() <= 12 && word.chars().all(|letter| letter.is_ascii_alphabetic());
    key.len() <= 30 && key.split('_').all(is_word)
}

impl<'a> Section<'a> {
    pub fn line(&self) -> usize {
        self.line
    }

    /// `expected` ends the sentence "`key` must be …".
    pub fn get<T: DeserializeOwned>(&mut self, key: &'static str, expected: &str) -> Option<T> {
        self.get_if(key, expected, |_| true)
    }

    pub fn get_if<T: DeserializeOwned>(
        &mut self,
        key: &'static str,
        expected: &str,
        is_valid: impl Fn(&T) -> bool,
    ) -> Option<T> {
        let (line, item) = self.item(key)?;
        let value = item.clone().into_value().ok().and_then(|value| T::deserialize(value.into_deserializer()).ok());
        let value = value.filter(is_valid);
        if value.is_none() {
            self.reader.problems.push((line, format!("`{key}` must be {expected}.")));
        }
        value
    }

    pub fn require(&mut self, keys: &[&str]) {
        let Some(table) = self.table else { return };
        for key in keys.iter().filter(|key| !table.contains_key(key)) {
            self.reader.problems.push((self.line, format!("`{key}` is missing {}.", self.place)));
        }
    }

    pub fn require_any(&mut self, keys: &[&str], problem: &str) {
        if self.table.is_some_and(|table| !keys.iter().any(|key| table.contains_key(key))) {
            self.reader.problems.push((self.line, problem.to_owned()));
        }
    }

    pub fn table<T>(&mut self, key: &'static str, read: fn(&mut Section) -> T) -> Option<T> {
        let (place, form) = match self.place == TOP {
            true => (format!("under [{key}]"), format!("[{key}] on a line of its own")),
            false => (format!("in `{key}` {}", self.place), format!("{key} = {{ … }}")),
        };
        let found = self.item(key);
        let (line, table) = found.map_or((self.line, None), |(line, item)| (line, item.as_table_like()));
        if found.is_some() && table.is_none() {
            self.reader.problems.push((line, format!("`{key}` must be one table. Write {form}.")));
        }
        let value = Section { reader: self.reader, table, place, line }.read(read);
        table.map(|_| value)
    }

    /// Each `[[key]]`, in order.
    pub fn tables<T>(&mut self, key: &'static str, read: fn(&mut Section) -> T) -> Vec<T> {
        let within = self.place.strip_prefix("under [").and_then(|rest| rest.strip_suffix(']'));
        let header = within.map_or_else(|| format!("[[{key}]]"), |table| format!("[[{table}.{key}]]"));
        let place = format!("under {header}");
        Section { reader: self.reader, table: None, place: place.clone(), line: self.line }.read(read);
        let Some((line, item)) = self.item(key) else { return Vec::new() };
        let Some(tables) = list_of_tables(item) else {
            self.reader.problems.push((line, format!("begin each of the `{key}` with {header}, in two brackets.")));
            return Vec::new();
        };
        let read = |(span, table)| {
            let line = self.reader.line_of(span).unwrap_or(line);
            let (problems, strays) = (self.reader.problems.len(), self.reader.strays.len());
            let value = Section { reader: self.reader, table: Some(table), place: place.clone(), line }.read(read);
            if self.place == TOP {
                let own = (self.reader.problems.split_off(problems), self.reader.strays.split_off(strays));
                self.reader.entries.push(own);
            }
            value
        };
        tables.into_iter().map(read).collect()
    }

    fn read<T>(mut self, read: fn(&mut Section) -> T) -> T {
        let value = read(&mut self);
        for (key, _) in self.table.into_iter().flat_map(|table| table.iter()) {
            if !self.reader.known.iter().any(|known| known.place == self.place && known.key == key) {
                let stray = Stray { line: self.line_of(key), place: self.place.clone(), key: key.into() };
                self.reader.strays.push(stray);
            }
        }
        value
    }

    fn item(&mut self, key: &'static str) -> Option<(usize, &'a Item)> {
        let known = Known { place: self.place.clone(), key };
        if !self.reader.known.contains(&known) {
            self.reader.known.push(known);
        }
        Some((self.line_of(key), self.table?.get(key)?))
    }

    fn line_of(&self, key: &str) -> usize {
        self.reader.line_of(self.table.and_then(|table| table.key(key)?.span())).unwrap_or(self.line)
    }
}

type Placed<'a> = (Option<Range<usize>>, &'a dyn TableLike);

/// TOML has two ways to write one.
fn list_of_tables(item: &Item) -> Option<Vec<Placed<'_>>> {
    match item.as_array_of_tables() {
        Some(tables) => Some(tables.iter().map(|table| (Table::span(table), table as _)).collect()),
        None => item.as_array()?.iter().map(|value| Some((value.span(), value.as_inline_table()? as _))).collect(),
    }
}
