//! How an [`Entry`] is stored: JSON under a chained hash, with its free text beside it under salted hashes.

use std::cell::RefCell;
use std::collections::HashMap;

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use crate::{Entry, Text};

/// The version of the stored JSON that this release writes, and the newest that it reads.
pub const FORMAT: u32 = 1;
/// What a blanked text reads as.
pub const REDACTED: &str = "[redacted]";
/// The hash before a canvas's first event.
pub const GENESIS: Hash = [0; 32];

pub type Hash = [u8; 32];

/// An entry as it is stored.
#[derive(Debug, Clone, PartialEq)]
pub struct Sealed {
    /// JSON in which each text is replaced by its hash.
    pub body: String,
    /// [`chain`] of the previous hash and `body`.
    pub hash: Hash,
    pub texts: Vec<StoredText>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct StoredText {
    pub hash: String,
    /// Empty once blanked, so that the text cannot be guessed from its hash.
    pub salt: String,
    pub text: String,
}

impl StoredText {
    pub fn blank(&mut self) {
        self.salt.clear();
        self.text = REDACTED.to_owned();
    }

    /// A blanked text is in order only if a later `Redacted` event names its hash.
    pub fn is_blanked(&self) -> bool {
        self.salt.is_empty() && self.text == REDACTED
    }

    pub fn matches_hash(&self) -> bool {
        self.hash == text_hash(&self.salt, &self.text)
    }
}

#[derive(Debug, thiserror::Error)]
pub enum Unreadable {
    #[error("it is in format {0}, which a newer Tandem wrote")]
    Newer(u32),
    #[error("it is not a whole event: {0}")]
    Broken(#[from] serde_json::Error),
}

#[derive(Serialize, Deserialize)]
struct Body<E> {
    format: u32,
    /// The id of the request that caused it.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    cause: String,
    entry: E,
}

/// Where texts go to or come from while an entry is sealed or opened. Serde passes no context of its own.
enum Beside {
    Nowhere,
    Sealing { seed: [u8; 16], seq: u64, texts: Vec<StoredText> },
    Opening(HashMap<String, Text>),
}

thread_local!(static BESIDE: RefCell<Beside> = const { RefCell::new(Beside::Nowhere) });

pub fn chain(previous: &Hash, body: &str) -> Hash {
    Sha256::new().chain_update(previous).chain_update(body).finalize().into()
}

/// `seed` is random and never stored; the salts come from it. One seed may serve many entries of a canvas.
pub fn seal(entry: &Entry, cause: &str, previous: &Hash, seed: [u8; 16]) -> Result<Sealed, serde_json::Error> {
    BESIDE.set(Beside::Sealing { seed, seq: entry.seq, texts: Vec::new() });
    let body = serde_json::to_string(&Body { format: FORMAT, cause: cause.to_owned(), entry });
    let texts = match BESIDE.replace(Beside::Nowhere) {
        Beside::Sealing { texts, .. } => texts,
        _ => Vec::new(),
    };
    body.map(|body| Sealed { hash: chain(previous, &body), body, texts })
}

/// Reads a stored entry. It checks no hash: see [`chain`] and [`StoredText::matches_hash`].
pub fn open(body: &str, texts: &[StoredText]) -> Result<Entry, Unreadable> {
    BESIDE
        .set(Beside::Opening(texts.iter().map(|stored| (stored.hash.clone(), stored.text.as_str().into())).collect()));
    let read = serde_json::from_str::<Body<Entry>>(body);
    BESIDE.set(Beside::Nowhere);
    let format = match &read {
        Ok(body) => body.format,
        Err(_) => serde_json::from_str::<Body<serde::de::IgnoredAny>>(body).map_or(FORMAT, |body| body.format),
    };
    if format > FORMAT {
        return Err(Unreadable::Newer(format));
    }
    Ok(read?.entry)
}

fn text_hash(salt: &str, text: &str) -> String {
    hex::encode(&Sha256::new().chain_update(salt).chain_update([0]).chain_update(text).finalize()[..16])
}

/// While sealing, keeps a text beside the entry and gives the hash that stands for it.
pub(crate) fn set_aside(text: &str) -> Option<String> {
    BESIDE.with_borrow_mut(|beside| match beside {
        Beside::Sealing { seed, seq, texts } if !text.is_empty() => {
            let place = [seq.to_le_bytes(), (texts.len() as u64).to_le_bytes()].concat();
            let salt = hex::encode(&Sha256::new().chain_update(seed).chain_update(place).finalize()[..12]);
            let hash = text_hash(&salt, text);
            texts.push(StoredText { hash: hash.clone(), salt, text: text.to_owned() });
            Some(hash)
        }
        _ => None,
    })
}

/// While opening, gives the text that a hash stands for. Otherwise the string is the text.
pub(crate) fn bring_back(written: &str) -> Result<Text, &'static str> {
    BESIDE.with_borrow(|beside| match beside {
        Beside::Opening(texts) if !written.is_empty() => {
            texts.get(written).cloned().ok_or("one of its texts is missing")
        }
        _ => Ok(written.into()),
    })
}
