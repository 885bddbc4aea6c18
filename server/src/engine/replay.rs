//! Reads a record back, trusting nothing that its hashes do not vouch for.

use std::collections::HashMap;
use std::ops::ControlFlow;
use std::panic::{AssertUnwindSafe, catch_unwind};

use shared::api::Damage;
use shared::record::{self, GENESIS, Hash, Sealed};
use shared::{Canvas, Entry, Event};

use crate::ApiResult;
use crate::store::{Scanned, Store, StoreView, snapshots};

/// A state, as far as its record could be trusted.
#[derive(Default)]
pub(super) struct LoadedCanvas {
    pub canvas: Canvas,
    pub hash: Hash,
    pub snapshot_seq: u64,
    pub damage: Option<Damage>,
}

/// Checks events one after another.
#[derive(Default)]
pub(super) struct Chain {
    pub seq: u64,
    pub hash: Hash,
    /// Blanked texts that no `Redacted` event has yet accounted for, and where they are.
    blanked: HashMap<String, u64>,
}

impl Chain {
    pub fn after(seq: u64, hash: Hash) -> Self {
        Self { seq, hash, blanked: HashMap::new() }
    }

    fn check(&mut self, seq: u64, sealed: &Sealed) -> Result<Entry, String> {
        if seq != self.seq + 1 {
            return Err("it is missing".into());
        }
        if record::chain(&self.hash, &sealed.body) != sealed.hash {
            return Err("it does not match its hash".into());
        }
        for stored in &sealed.texts {
            if stored.is_blanked() {
                self.blanked.insert(stored.hash.clone(), seq);
            } else if !stored.matches_hash() {
                return Err("one of its texts does not match its hash".into());
            }
        }
        let entry = record::open(&sealed.body, &sealed.texts).map_err(|error| error.to_string())?;
        if entry.seq != seq {
            return Err(format!("it calls itself event {}", entry.seq));
        }
        if let Event::Redacted { texts } = &entry.event {
            texts.iter().for_each(|hash| _ = self.blanked.remove(hash));
        }
        (self.seq, self.hash) = (seq, sealed.hash);
        Ok(entry)
    }

    /// Hands each good event to `take`, up to the end or the first damage. `take` may stop it early.
    pub fn follow(
        &mut self,
        reader: &StoreView,
        code: &str,
        mut take: impl FnMut(Entry) -> bool,
    ) -> ApiResult<Option<Damage>> {
        let scanned = reader.scan(code, self.seq, |seq, sealed| match self.check(seq, &sealed).map(&mut take) {
            Ok(true) => ControlFlow::Continue(()),
            Ok(false) => ControlFlow::Break(None),
            Err(problem) => ControlFlow::Break(Some(problem)),
        })?;
        let next = |problem| Damage { seq: self.seq + 1, problem };
        Ok(match scanned {
            Scanned::Stopped(problem) => problem.map(next),
            Scanned::Unreadable(problem) => Some(next(format!("it cannot be read: {problem}"))),
            Scanned::ToTheEnd => match reader.head(code)? {
                head if head > self.seq => Some(next("it is missing".into())),
                head if head < self.seq => {
                    Some(Damage { seq: head + 1, problem: "the server never committed it".into() })
                }
                _ => {
                    let problem = "one of its texts was blanked without a redaction".into();
                    self.blanked.values().min().map(|&seq| Damage { seq, problem })
                }
            },
        })
    }
}

/// Checks and applies a record that is not in the store, from its first event on.
#[derive(Default)]
pub(crate) struct RecordReplay {
    chain: Chain,
    canvas: Canvas,
}

impl RecordReplay {
    pub fn take(&mut self, sealed: &Sealed) -> Result<Entry, String> {
        self.chain.check(self.chain.seq + 1, sealed).inspect(|entry| shared::apply(&mut self.canvas, entry))
    }

    pub fn finish(self) -> Result<Canvas, String> {
        match self.chain.blanked.values().min() {
            Some(seq) => Err(format!("a text of event {seq} was blanked without a redaction")),
            None => Ok(self.canvas),
        }
    }
}

/// From the snapshot, if it belongs to this record and nothing was blanked after it, or else from the start.
pub(super) fn load(store: &Store, code: &str) -> ApiResult<LoadedCanvas> {
    let reader = store.reader()?;
    let fits = |(canvas, hash): &(Canvas, Hash)| reader.hash_at(code, canvas.seq) == Ok(Some(*hash));
    let from_snapshot =
        || snapshots::load(store, code).filter(fits).map(|(canvas, hash)| replay(&reader, code, canvas, hash));
    // The events after it may touch a page that cannot be read.
    if let Some((loaded, false)) = catch_unwind(AssertUnwindSafe(from_snapshot)).ok().flatten().transpose()? {
        return Ok(loaded);
    }
    snapshots::discard(store, code)?;
    Ok(replay(&reader, code, Canvas::default(), GENESIS)?.0)
}

/// A state with all that was committed since, and the hash of that. Nothing if it meets damage or a redaction.
pub(super) fn catch_up(store: &Store, code: &str, canvas: Canvas, hash: Hash) -> ApiResult<Option<(Canvas, Hash)>> {
    let (loaded, redacted) = replay(&store.reader()?, code, canvas, hash)?;
    Ok((loaded.damage.is_none() && !redacted).then_some((loaded.canvas, loaded.hash)))
}

/// Also says whether it passed a redaction.
fn replay(reader: &StoreView, code: &str, mut canvas: Canvas, hash: Hash) -> ApiResult<(LoadedCanvas, bool)> {
    let (snapshot_seq, mut redacted) = (canvas.seq, false);
    let mut chain = Chain::after(canvas.seq, hash);
    let damage = chain.follow(reader, code, |entry| {
        redacted |= matches!(entry.event, Event::Redacted { .. });
        shared::apply(&mut canvas, &entry);
        true
    })?;
    Ok((LoadedCanvas { canvas, hash: chain.hash, snapshot_seq, damage }, redacted))
}
