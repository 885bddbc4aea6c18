//! The keys that imported tasks and goals keep. They are stored where no text can be blanked, so they quote none.
//!
//! A task's is `FORMAT:ID TITLE PLACE NUMBER NAME.PATH.TITLE.SERIAL`, where the last part describes its source. One
//! from 0.1.0 names no source, and is `FORMAT:ID` or `FORMAT:TITLE@GOAL.REPEAT`.

use std::borrow::Cow;

use sha2::{Digest, Sha256};

use crate::Format;

/// Stands for a name, in any case.
pub fn digest(name: &str) -> String {
    hex::encode(&Sha256::digest(name.to_lowercase())[..10])
}

/// The start of a [`digest`], as a number.
pub fn mark(name: &str) -> u64 {
    Sha256::digest(name.to_lowercase())[..8].iter().fold(0, |mark, byte| mark << 8 | u64::from(*byte))
}

/// An id as a key has it.
pub fn id(written: &str) -> Cow<'_, str> {
    let is_plain = written.len() <= 40 && written.chars().all(|char| char.is_ascii_graphic() && char != '@');
    if is_plain { written.into() } else { digest(written).into() }
}

/// What a format's keys start with. A list can turn out to be Kiro's as it grows, and stays the same source.
pub fn prefix(format: Format) -> &'static str {
    if format == Format::Kiro { Format::Todo } else { format }.name()
}

/// What a source went by when a task came from it. Zero is for a part that was not known.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Label {
    pub name: u32,
    pub path: u32,
    pub title: u32,
}

pub struct TaskKey<'a> {
    pub prefix: &'a str,
    /// Empty if only its title names the task.
    pub id: &'a str,
    pub title: Option<u64>,
    pub place: u64,
    pub label: Label,
    /// Tells its source from the canvas's others.
    pub serial: Option<usize>,
}

impl<'a> TaskKey<'a> {
    pub fn parse(key: &'a str) -> Option<Self> {
        let (prefix, rest) = key.split_once(':')?;
        let number = |hex: &str| u64::from_str_radix(hex.get(..16).unwrap_or(hex), 16).ok();
        let bare = Self { prefix, id: "", title: None, place: 0, label: Label::default(), serial: None };
        match rest.split([' ', '@']).collect::<Vec<_>>()[..] {
            [id] => Some(Self { id, ..bare }),
            [title, goal] => Some(Self { title: Some(number(title)?), place: number(goal)?, ..bare }),
            [id, title, place, _, source] => {
                let mut parts = source.split('.').map(|hex| u32::from_str_radix(hex, 16).ok());
                let label = Label { name: parts.next()??, path: parts.next()??, title: parts.next()?? };
                let serial = Some(parts.next()?? as usize);
                Some(Self { prefix, id, title: Some(number(title)?), place: number(place)?, label, serial })
            }
            _ => None,
        }
    }

    /// `number` is one that no other key has.
    pub fn write(&self, number: usize) -> String {
        let Self { prefix, id, title, place, label: Label { name, path, title: heading }, serial } = self;
        let (title, serial) = (title.unwrap_or(0), serial.unwrap_or(0));
        format!("{prefix}:{id} {title:x} {place:x} {number:x} {name:x}.{path:x}.{heading:x}.{serial:x}")
    }
}

/// A goal's key without its source.
pub fn goal_stem(format: Format, title: &str) -> String {
    format!("{}:{}", prefix(format), digest(title))
}

pub fn goal(stem: &str, serial: Option<usize>) -> String {
    serial.map_or_else(|| stem.to_owned(), |serial| format!("{stem} {serial:x}"))
}
