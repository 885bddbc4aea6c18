//! What a browser and the server say to each other over the board's WebSocket.
//!
//! Every replica talks to the one server, so naming heads is enough to tell what is missing. A head also stands for
//! its whole history: one that the server does not know (after a restore, a redaction or a compaction) is answered
//! with the whole document, which replaces the browser's copy.

use std::collections::BTreeMap;
use std::fmt;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::{GoalId, TaskId};

/// The WebSocket subprotocol. A browser cannot set headers, so it offers `bearer.TOKEN` as a second one.
pub const PROTOCOL: &str = "tandem";
/// The close code for a credential that was revoked.
pub const CLOSE_REVOKED: u16 = 4401;
pub const FRAME_BYTES_MAX: usize = 2 << 20;
/// A few bytes of Automerge can stand for millions of operations, so these are limited too.
pub const FRAME_OPERATIONS_MAX: u64 = 100_000;

/// The key of the one text object in a text document.
pub const TEXT_KEY: &str = "text";
/// The Automerge change that makes that object. Everyone starts from these bytes, so two people who create the same
/// document offline still edit one text.
pub const GENESIS: &[u8] = b"\x85\x6f\x4a\x83\x4d\xea\xc1\xa2\x01\x25\x00\x06tandem\x01\x01\x00\x00\x00\
    \x05\x15\x06\x34\x01\x42\x02\x56\x02\x70\x02\x7f\x04text\x01\x7f\x04\x7f\x00\x7f\x00";

/// From the browser. Nothing here can write to a board document.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Up {
    /// Follow the board. Names the head of each board document that the browser has.
    Board { have: BTreeMap<String, String> },
    /// Follow a text document, from the heads that the server last confirmed.
    Open { name: String, heads: Vec<String> },
    /// Each chunk is one change to a text document that is open.
    Edit {
        name: String,
        /// The next frame goes on with this edit, which is taken whole or not at all.
        #[serde(default, skip_serializing_if = "crate::is_default")]
        more: bool,
    },
    /// Asks for a [`Down::Pong`]. A page sees nothing of the WebSocket's own pings.
    Ping,
}

/// From the server.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Down {
    /// One batch, with a chunk for each part.
    Board { parts: Vec<BoardPart>, gone: Vec<String> },
    /// Everything up to `heads` is on disk. The one chunk is what the browser lacks, or else the `whole` document.
    Text { name: String, heads: Vec<String>, whole: bool },
    /// The browser's unconfirmed edits will never be taken. The whole document follows.
    Refused { name: String, message: String },
    /// The connection works in both directions.
    Pong,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct BoardPart {
    pub name: String,
    pub head: String,
    pub whole: bool,
}

/// A key of a board document. Its value is the JSON of the view that it names. This layout is no public promise.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum BoardKey {
    Canvas,
    Inbox,
    /// Why work stands still.
    Stalls,
    /// The sums over all open goals, of which the board holds only some.
    Totals,
    /// The connected workers.
    Fleet,
    /// Only a stamp that changes with the memory, which is fetched on demand.
    Memory,
    Document(String),
    Goal(GoalId),
    Task(TaskId),
}

impl BoardKey {
    pub fn parse(key: &str) -> Option<Self> {
        match key.split_once('/').unwrap_or((key, "")) {
            ("canvas", _) => Some(Self::Canvas),
            ("inbox", _) => Some(Self::Inbox),
            ("stalls", _) => Some(Self::Stalls),
            ("totals", _) => Some(Self::Totals),
            ("fleet", _) => Some(Self::Fleet),
            ("memory", _) => Some(Self::Memory),
            ("document", name) => Some(Self::Document(name.to_owned())),
            ("goal", id) => id.parse().ok().map(Self::Goal),
            ("task", id) => id.parse().ok().map(Self::Task),
            _ => None,
        }
    }

    /// The name of the board document that holds it. Each stays small, since a change costs more in a large one.
    pub fn document(&self) -> String {
        const SHARD: u32 = 256;
        match self {
            Self::Canvas | Self::Inbox | Self::Stalls | Self::Totals | Self::Fleet | Self::Memory => {
                "canvas".to_owned()
            }
            Self::Document(_) => "documents".to_owned(),
            Self::Goal(id) => format!("goals/{}", id.0 / SHARD),
            Self::Task(id) => format!("tasks/{}", id.0 / SHARD),
        }
    }
}

impl fmt::Display for BoardKey {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Canvas => f.write_str("canvas"),
            Self::Inbox => f.write_str("inbox"),
            Self::Stalls => f.write_str("stalls"),
            Self::Totals => f.write_str("totals"),
            Self::Fleet => f.write_str("fleet"),
            Self::Memory => f.write_str("memory"),
            Self::Document(name) => write!(f, "document/{name}"),
            Self::Goal(id) => write!(f, "goal/{id}"),
            Self::Task(id) => write!(f, "task/{id}"),
        }
    }
}

/// One binary WebSocket message: a JSON header, then Automerge chunks, each after its length.
#[derive(Clone, Debug, PartialEq)]
pub struct Frame<T> {
    pub message: T,
    pub chunks: Vec<Vec<u8>>,
}

impl<T: Serialize> Frame<T> {
    pub fn bare(message: T) -> Self {
        Self { message, chunks: Vec::new() }
    }

    pub fn encode(&self) -> Vec<u8> {
        let header = serde_json::to_vec(&self.message).unwrap_or_default();
        let mut bytes = Vec::new();
        for piece in [&header].into_iter().chain(&self.chunks) {
            bytes.extend((piece.len() as u32).to_be_bytes());
            bytes.extend(piece);
        }
        bytes
    }

    pub fn decode(mut bytes: &[u8]) -> Option<Self>
    where
        T: DeserializeOwned,
    {
        let message = serde_json::from_str(str::from_utf8(next_piece(&mut bytes)?).ok()?).ok()?;
        let mut chunks = Vec::new();
        while !bytes.is_empty() {
            chunks.push(next_piece(&mut bytes)?.to_vec());
        }
        Some(Self { message, chunks })
    }
}

fn next_piece<'a>(bytes: &mut &'a [u8]) -> Option<&'a [u8]> {
    let (length, rest) = bytes.split_first_chunk()?;
    *bytes = rest;
    bytes.split_off(..u32::from_be_bytes(*length) as usize)
}

/// One edit of a text. Positions count UTF-16 units, as a browser does.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Splice {
    pub at: usize,
    pub delete: usize,
    pub insert: String,
}

impl Splice {
    /// The one edit that turns `old` into `new`. Where repeated characters leave a choice, it ends at `caret`.
    pub fn between(old: &str, new: &str, caret: usize) -> Self {
        let mut after_caret = utf16_len(new).saturating_sub(caret);
        let same = |(a, b): (char, char)| (a == b).then_some(a);
        let suffix = old.chars().rev().zip(new.chars().rev()).map_while(same).map_while(|char| {
            after_caret = after_caret.checked_sub(char.len_utf16())?;
            Some(char.len_utf8())
        });
        let suffix: usize = suffix.sum();
        let (old, new) = (&old[..old.len() - suffix], &new[..new.len() - suffix]);
        let prefix: usize = old.chars().zip(new.chars()).map_while(same).map(char::len_utf8).sum();
        Self { at: utf16_len(&old[..prefix]), delete: utf16_len(&old[prefix..]), insert: new[prefix..].to_owned() }
    }

    pub fn is_empty(&self) -> bool {
        self.delete == 0 && self.insert.is_empty()
    }
}

pub fn utf16_len(text: &str) -> usize {
    text.chars().map(char::len_utf16).sum()
}
