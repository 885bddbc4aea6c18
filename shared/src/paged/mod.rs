//! A persistent ordered map, part of which may lie on a [`Shelf`] and is read when it is asked for.
//!
//! Where an entry lies changes no answer. A page that cannot be read [unwinds](UnreadablePage).

mod merged;
mod page;

use std::borrow::Borrow;
use std::collections::HashSet;
use std::ops::{Index, RangeInclusive};
use std::sync::{Arc, OnceLock};
use std::{fmt, io};

use imbl::OrdMap;
use imbl::ordmap::DiffItem;
use merged::merged;
use page::{Entries, ShelvedPage};
pub use page::{Shelf, Storable, UnreadablePage};
use serde::{Deserialize, Serialize};

/// Each entry is either held or on exactly one page. Pages are never changed: a change takes one back into memory.
pub struct Paged<K, V> {
    held: OrdMap<K, V>,
    /// In order. Their ranges of keys do not overlap, but held keys may lie within them.
    pages: Arc<Vec<Arc<ShelvedPage<K, V>>>>,
    shelf: Option<Arc<dyn Shelf>>,
    /// The pages that this copy has lent entries of. They leave memory with it.
    pinned: OnceLock<Pins<K, V>>,
}

/// A place for each page.
type Pins<K, V> = Box<[OnceLock<Entries<K, V>>]>;

pub(crate) type PagedSet<K> = Paged<K, ()>;

impl<K: Storable + Ord, V: Storable> Paged<K, V> {
    pub fn len(&self) -> usize {
        self.held.len() + self.pages.iter().map(|page| page.len).sum::<usize>()
    }

    pub fn is_empty(&self) -> bool {
        self.held.is_empty() && self.pages.is_empty()
    }

    pub fn get<Q: Ord + ?Sized>(&self, key: &Q) -> Option<&V>
    where
        K: Borrow<Q>,
    {
        self.held.get(key).or_else(|| self.find_shelved(key).map(|(_, value)| value))
    }

    pub fn contains_key(&self, key: &K) -> bool {
        self.get(key).is_some()
    }

    pub fn iter(&self) -> impl DoubleEndedIterator<Item = (&K, &V)> {
        let shelved = (0..self.pages.len()).flat_map(|place| self.pin(place));
        merged(self.held.iter(), shelved.map(|(key, value)| (key, value)))
    }

    pub fn keys(&self) -> impl DoubleEndedIterator<Item = &K> {
        self.iter().map(|(key, _)| key)
    }

    pub fn values(&self) -> impl DoubleEndedIterator<Item = &V> {
        self.iter().map(|(_, value)| value)
    }

    /// As [`Self::values`], but it keeps nothing in memory that it has passed.
    pub fn scan(&self) -> impl Iterator<Item = V> {
        self.scan_pages(|_| true).map(|(_, value)| value)
    }

    /// The keys that only one of the two has, or whose values differ.
    pub fn changed_since(&self, old: &Self) -> Vec<K> {
        if Arc::ptr_eq(&self.pages, &old.pages) {
            return changed_keys(&old.held, &self.held);
        }
        let checksums = |map: &Self| map.pages.iter().map(|page| page.checksum).collect::<HashSet<_>>();
        let common = &checksums(self) & &checksums(old);
        let [mut ours, mut theirs] =
            [self, old].map(|map| map.scan_pages(|page| !common.contains(&page.checksum)).peekable());
        let mut changed = Vec::new();
        loop {
            let next = [ours.peek(), theirs.peek()].into_iter().flatten().map(|(key, _)| key).min().cloned();
            let Some(next) = next else { return changed };
            if ours.next_if(|(key, _)| *key == next) != theirs.next_if(|(key, _)| *key == next) {
                changed.push(next);
            }
        }
    }

    pub(crate) fn keys_in(&self, range: RangeInclusive<K>) -> impl DoubleEndedIterator<Item = &K> {
        let held = self.held.range::<_, K>(range.clone());
        let (first, last) = range.into_inner();
        let from = self.pages.partition_point(|page| page.last < first);
        let shelved = (from..self.pages.partition_point(|page| page.first <= last)).flat_map(move |place| {
            let entries = self.pin(place);
            &entries[entries.partition_point(|(key, _)| *key < first)..entries.partition_point(|(key, _)| *key <= last)]
        });
        merged(held, shelved.map(|(key, value)| (key, value))).map(|(key, _)| key)
    }

    pub(crate) fn get_mut(&mut self, key: &K) -> Option<&mut V> {
        self.hold(key);
        self.held.get_mut(key)
    }

    pub(crate) fn insert(&mut self, key: K, value: V) {
        self.hold(&key);
        self.held.insert(key, value);
    }

    pub(crate) fn remove(&mut self, key: &K) {
        self.hold(key);
        if self.held.contains_key(key) {
            self.held.remove(key);
        }
    }

    /// Takes the page with this key, if there is one, back into memory.
    pub(crate) fn hold(&mut self, key: &K) {
        if !self.pages.is_empty()
            && !self.held.contains_key(key)
            && let Some((place, _)) = self.find_shelved(key)
        {
            let entries = self.pin(place).to_vec();
            self.held.extend(entries);
            Arc::make_mut(&mut self.pages).remove(place);
            self.pinned.take();
        }
    }

    /// Moves the held entries that are `cold` to the shelf, and with them any pages that are on another.
    pub(crate) fn shelve(&mut self, shelf: &Arc<dyn Shelf>, is_cold: impl Fn(&K, &V) -> bool) -> io::Result<()> {
        let cold = self.held.iter().filter(|(key, value)| is_cold(key, value));
        let cold: Vec<(K, V)> = cold.map(|(key, value)| (key.clone(), value.clone())).collect();
        let (mut rest, mut pages) = (&cold[..], Vec::new());
        for (place, page) in self.pages.iter().enumerate() {
            let next = self.pages.get(place + 1);
            let joining;
            (joining, rest) = rest.split_at(rest.partition_point(|(key, _)| next.is_none_or(|next| *key < next.first)));
            if !joining.is_empty() {
                let mut entries = [&page.read(self.on_shelf())[..], joining].concat();
                entries.sort_by(|(one, _), (other, _)| one.cmp(other));
                pages.extend(ShelvedPage::write_all(&entries, &**shelf)?);
            } else if self.shelf.as_ref().is_some_and(|own| Arc::ptr_eq(own, shelf)) {
                pages.push(page.clone());
            } else {
                pages.push(page.copy(self.on_shelf(), &**shelf)?);
            }
        }
        pages.extend(ShelvedPage::write_all(rest, &**shelf)?);
        for (key, _) in &cold {
            self.held.remove(key);
        }
        (self.pages, self.shelf, self.pinned) = (Arc::new(pages), Some(shelf.clone()), OnceLock::new());
        Ok(())
    }

    pub(crate) fn shelf(&self) -> Option<&Arc<dyn Shelf>> {
        self.shelf.as_ref()
    }

    fn on_shelf(&self) -> &dyn Shelf {
        self.shelf.as_deref().expect("a snapshot with pages is opened with their shelf")
    }

    fn find_shelved<Q: Ord + ?Sized>(&self, key: &Q) -> Option<(usize, &V)>
    where
        K: Borrow<Q>,
    {
        let place = self.pages.partition_point(|page| Borrow::<Q>::borrow(&page.last) < key);
        self.pages.get(place).filter(|page| Borrow::<Q>::borrow(&page.first) <= key)?;
        let entries = self.pin(place);
        let found = entries.binary_search_by(|(other, _)| Borrow::<Q>::borrow(other).cmp(key)).ok()?;
        Some((place, &entries[found].1))
    }

    fn pin(&self, place: usize) -> &[(K, V)] {
        let pinned = self.pinned.get_or_init(|| self.pages.iter().map(|_| OnceLock::new()).collect());
        pinned[place].get_or_init(|| self.pages[place].read_for_long(self.on_shelf()))
    }

    fn scan_pages(&self, wanted: impl Fn(&ShelvedPage<K, V>) -> bool) -> impl Iterator<Item = (K, V)> {
        let pages = self.pages.iter().filter(move |page| wanted(page));
        let shelved = pages.flat_map(|page| Arc::unwrap_or_clone(page.read(self.on_shelf())));
        merged(self.held.iter().map(|(key, value)| (key.clone(), value.clone())), shelved)
    }
}

/// What is the same for maps of any kind.
pub(crate) trait AnyPaged {
    /// Says where the pages of a map that was just read from a snapshot are.
    fn open(&mut self, shelf: &Arc<dyn Shelf>);
    fn shelve_all(&mut self, shelf: &Arc<dyn Shelf>) -> io::Result<()>;
    fn shelved_bytes(&self) -> u64;
}

impl<K: Storable + Ord, V: Storable> AnyPaged for Paged<K, V> {
    fn open(&mut self, shelf: &Arc<dyn Shelf>) {
        self.shelf = Some(shelf.clone());
    }

    fn shelve_all(&mut self, shelf: &Arc<dyn Shelf>) -> io::Result<()> {
        self.shelve(shelf, |_, _| true)
    }

    fn shelved_bytes(&self) -> u64 {
        self.pages.iter().map(|page| page.bytes as u64).sum()
    }
}

pub(crate) fn changed_keys<K: Ord + Clone, V: PartialEq>(old: &OrdMap<K, V>, new: &OrdMap<K, V>) -> Vec<K> {
    let key = |item| match item {
        DiffItem::Add(key, _) | DiffItem::Remove(key, _) | DiffItem::Update { new: (key, _), .. } => key,
    };
    old.diff(new).map(key).cloned().collect()
}

impl<K, V> Default for Paged<K, V> {
    fn default() -> Self {
        Self { held: OrdMap::new(), pages: Arc::default(), shelf: None, pinned: OnceLock::new() }
    }
}

impl<K: Clone, V: Clone> Clone for Paged<K, V> {
    fn clone(&self) -> Self {
        Self { held: self.held.clone(), pages: self.pages.clone(), shelf: self.shelf.clone(), pinned: OnceLock::new() }
    }
}

impl<K: Storable + Ord, V: Storable> PartialEq for Paged<K, V> {
    fn eq(&self, other: &Self) -> bool {
        self.changed_since(other).is_empty()
    }
}

impl<K: Storable + Ord + fmt::Debug, V: Storable + fmt::Debug> fmt::Debug for Paged<K, V> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_map().entries(self.iter()).finish()
    }
}

impl<K: Storable + Ord, V: Storable> Index<&K> for Paged<K, V> {
    type Output = V;

    fn index(&self, key: &K) -> &V {
        self.get(key).expect("the key is in the map")
    }
}

/// The places of its pages, and the entries that are held.
impl<K: Storable + Ord, V: Storable> Serialize for Paged<K, V> {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        (&self.pages, self.held.iter().collect::<Vec<_>>()).serialize(serializer)
    }
}

impl<'de, K: Storable + Ord, V: Storable> Deserialize<'de> for Paged<K, V> {
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let (pages, held): (_, Vec<(K, V)>) = Deserialize::deserialize(deserializer)?;
        Ok(Self { held: held.into_iter().collect(), pages, ..Self::default() })
    }
}
