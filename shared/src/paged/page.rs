//! A run of entries that is kept outside memory.

use std::any::Any;
use std::sync::{Arc, Mutex, PoisonError, Weak};
use std::{fmt, io};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

/// Where pages are kept. What was written never changes.
pub trait Shelf: Any + Send + Sync {
    /// Gives the offset at which the page can be read.
    fn write(&self, page: &[u8]) -> io::Result<u64>;
    fn read(&self, offset: u64, bytes: usize) -> io::Result<Vec<u8>>;
    /// Keeps a page that was just read alive for a while, since later states will want it too.
    fn keep_at_hand(&self, page: Arc<dyn Any + Send + Sync>);
    /// Hears that a page is lost, so that the state can be made anew from the record.
    fn give_up(&self, why: &io::Error);
    /// A page is closed once it has this many bytes, if more are to come than it could take in.
    fn page_bytes(&self) -> usize;
}

/// What a read unwinds with when its page is lost. Every rule and view reads, and none of them could go on without it.
#[derive(Debug)]
pub struct UnreadablePage;

impl fmt::Display for UnreadablePage {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("The server's cache of finished work is damaged, and is being made anew. Try again in a moment.")
    }
}

pub trait Storable: Clone + PartialEq + Serialize + DeserializeOwned + Send + Sync + 'static {}

impl<T: Clone + PartialEq + Serialize + DeserializeOwned + Send + Sync + 'static> Storable for T {}

pub(super) type Entries<K, V> = Arc<Vec<(K, V)>>;

#[derive(Serialize, Deserialize)]
#[serde(bound = "K: Storable")]
pub(super) struct ShelvedPage<K, V> {
    pub first: K,
    pub last: K,
    pub len: usize,
    offset: u64,
    pub bytes: usize,
    pub checksum: u64,
    /// For as long as any state has it in memory, all share that.
    #[serde(skip)]
    in_memory: Mutex<Weak<Vec<(K, V)>>>,
}

impl<K: Storable, V: Storable> ShelvedPage<K, V> {
    /// The last may be up to twice the size of the others, so that adding to a page never splits a sliver off.
    pub fn write_all(mut entries: &[(K, V)], shelf: &dyn Shelf) -> io::Result<Vec<Arc<Self>>> {
        let (mut pages, size) = (Vec::new(), shelf.page_bytes());
        // The entries that are on no page yet, each after a comma, and where each ends.
        let (mut json, mut ends) = (Vec::new(), Vec::new());
        while !entries.is_empty() {
            while let Some(entry) = entries.get(ends.len()).filter(|_| json.len() <= 2 * size) {
                json.push(b',');
                serde_json::to_writer(&mut json, entry)?;
                ends.push(json.len());
            }
            let len = if json.len() <= 2 * size { ends.len() } else { ends.partition_point(|&end| end < size) + 1 };
            let end = ends[len - 1];
            let page = [&b"["[..], &json[1..end], &b"]"[..]].concat();
            pages.push(Arc::new(Self {
                first: entries[0].0.clone(),
                last: entries[len - 1].0.clone(),
                len,
                offset: shelf.write(&page)?,
                bytes: page.len(),
                checksum: checksum(&page),
                in_memory: Mutex::default(),
            }));
            (entries, json) = (&entries[len..], json.split_off(end));
            ends = ends[len..].iter().map(|later| later - end).collect();
        }
        Ok(pages)
    }

    pub fn copy(&self, from: &dyn Shelf, to: &dyn Shelf) -> io::Result<Arc<Self>> {
        let offset = to.write(&or_unwind(self.json(from), from))?;
        let (first, last) = (self.first.clone(), self.last.clone());
        Ok(Arc::new(Self { first, last, offset, in_memory: Mutex::default(), ..*self }))
    }

    /// For one look.
    pub fn read(&self, shelf: &dyn Shelf) -> Entries<K, V> {
        let known = self.in_memory.lock().unwrap_or_else(PoisonError::into_inner).upgrade();
        known.unwrap_or_else(|| {
            Arc::new(or_unwind(self.json(shelf).and_then(|json| Ok(serde_json::from_slice(&json)?)), shelf))
        })
    }

    pub fn read_for_long(&self, shelf: &dyn Shelf) -> Entries<K, V> {
        let entries = self.read(shelf);
        let mut in_memory = self.in_memory.lock().unwrap_or_else(PoisonError::into_inner);
        if in_memory.strong_count() == 0 {
            *in_memory = Arc::downgrade(&entries);
            shelf.keep_at_hand(entries.clone());
        }
        entries
    }

    fn json(&self, shelf: &dyn Shelf) -> io::Result<Vec<u8>> {
        let json = shelf.read(self.offset, self.bytes)?;
        (checksum(&json) == self.checksum).then_some(json).ok_or_else(|| io::Error::other("a page was altered"))
    }
}

fn or_unwind<T>(read: io::Result<T>, shelf: &dyn Shelf) -> T {
    read.unwrap_or_else(|error| {
        shelf.give_up(&error);
        std::panic::resume_unwind(Box::new(UnreadablePage))
    })
}

fn checksum(json: &[u8]) -> u64 {
    Sha256::digest(json).iter().take(8).fold(0, |sum, &byte| (sum << 8) | u64::from(byte))
}
