//! Reads a record back, trusting nothing that its hashes do not vouch for.

use std::collections::HashMap;
use std::ops::ControlFlow;

use rusqlite::Connection;
use shared::api::{Damage, Verification};
use shared::record::{self, GENESIS, Hash, Sealed};
use shared::{Canvas, Entry, Event};

use super::CanvasHandle;
use crate::store::{Store, events, snapshots};
use crate::{ApiResult, App};

/// A state, as far as its record could be trusted.
#[derive(Default)]
pub(super) struct Loaded {
    pub canvas: Canvas,
    pub hash: Hash,
    pub snapshot_seq: u64,
    pub damage: Option<Damage>,
}

/// Checks events one after another.
#[derive(Default)]
struct Chain {
    seq: u64,
    hash: Hash,
    /// Blanked texts that no `Redacted` event has yet accounted for, and where they are.
    blanked: HashMap<String, u64>,
}

impl Chain {
    fn after(seq: u64, hash: Hash) -> Self {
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
    fn follow(&mut self, db: &Connection, code: &str, mut take: impl FnMut(Entry) -> bool) -> Option<Damage> {
        let scanned = events::scan(db, code, self.seq, |seq, sealed| match self.check(seq, &sealed).map(&mut take) {
            Ok(true) => ControlFlow::Continue(()),
            Ok(false) => ControlFlow::Break(None),
            Err(problem) => ControlFlow::Break(Some(problem)),
        });
        let problem = match (scanned, events::head(db, code)) {
            (Ok(Some(problem)), _) => problem?,
            (Err(error), _) => format!("it cannot be read: {error}"),
            (_, Err(error)) => error.to_string(),
            (_, Ok(head)) if head > self.seq => "it is missing".into(),
            (_, Ok(head)) if head < self.seq => {
                return Some(Damage { seq: head + 1, problem: "the server never committed it".into() });
            }
            _ => {
                let problem = "one of its texts was blanked without a redaction".into();
                return self.blanked.values().min().map(|&seq| Damage { seq, problem });
            }
        };
        Some(Damage { seq: self.seq + 1, problem })
    }
}

/// Checks and applies a record that is not in the store, from its first event on.
#[derive(Default)]
pub(crate) struct Replay {
    chain: Chain,
    canvas: Canvas,
}

impl Replay {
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
pub(super) fn load(store: &Store, code: &str) -> ApiResult<Loaded> {
    store.read_blocking(|db| {
        let fits = |(canvas, hash): &(Canvas, Hash)| events::hash_at(db, code, canvas.seq) == Ok(Some(*hash));
        if let Some((canvas, hash)) = snapshots::load(store, code).filter(fits) {
            let (loaded, redacted) = replay(db, code, canvas, hash);
            if !redacted {
                return Ok(loaded);
            }
        }
        snapshots::discard(store, code)?;
        Ok(replay(db, code, Canvas::default(), GENESIS).0)
    })
}

/// Also says whether it passed a redaction.
fn replay(db: &Connection, code: &str, mut canvas: Canvas, hash: Hash) -> (Loaded, bool) {
    let (snapshot_seq, mut redacted) = (canvas.seq, false);
    let mut chain = Chain::after(canvas.seq, hash);
    let damage = chain.follow(db, code, |entry| {
        redacted |= matches!(entry.event, Event::Redacted { .. });
        shared::apply(&mut canvas, &entry);
        true
    });
    (Loaded { canvas, hash: chain.hash, snapshot_seq, damage }, redacted)
}

/// Checks every hash, replays the whole record and compares the result with the live state. Damage makes the canvas
/// read-only.
pub async fn verify(app: &App, canvas: &CanvasHandle) -> ApiResult<Verification> {
    let (live, code, store) = (canvas.state(), canvas.code().to_owned(), app.store.clone());
    let check = move |db: &Connection| {
        let (mut chain, mut replayed) = (Chain::after(0, GENESIS), Canvas::default());
        let mut redacted_since = false;
        let damage = chain.follow(db, &code, |entry| {
            if entry.seq <= live.seq {
                shared::apply(&mut replayed, &entry);
            } else {
                redacted_since |= matches!(entry.event, Event::Redacted { .. });
            }
            true
        });
        let at = |seq, problem: String| Damage { seq, problem };
        let damage = damage
            .or_else(|| (chain.seq < live.seq).then(|| at(chain.seq + 1, "it is missing".into())))
            .or_else(|| {
                let problem = "replaying up to it gives another state than the server's; restart the server";
                (replayed != *live && !redacted_since).then(|| at(live.seq, problem.into()))
            });
        let damage = match damage {
            None => {
                store.structural_damage()?.map(|found| at(chain.seq, format!("the file around it is damaged: {found}")))
            }
            damage => damage,
        };
        let events = damage.as_ref().map_or(chain.seq, |damage| damage.seq.saturating_sub(1));
        Ok(Verification { ok: damage.is_none(), events, hash: hex::encode(chain.hash), damage })
    };
    let verification = app.store.read(check).await?;
    if let Some(damage) = &verification.damage {
        condemn(app, canvas, damage.clone());
    }
    Ok(verification)
}

/// Checks, in the background, the events that the start skipped thanks to a snapshot.
pub async fn audit(app: App, canvas: CanvasHandle) {
    if canvas.0.unchecked == 0 {
        return;
    }
    let (code, stopping) = (canvas.code().to_owned(), app.stopping.clone());
    let check = move |db: &Connection| Ok(Chain::after(0, GENESIS).follow(db, &code, |_| !stopping.is_cancelled()));
    if let Ok(Some(damage)) = app.store.read(check).await {
        condemn(&app, &canvas, damage);
    }
}

fn condemn(app: &App, canvas: &CanvasHandle, damage: Damage) {
    let code = canvas.code();
    tracing::error!("canvas {code} is damaged at event {}: {}. It is now read-only.", damage.seq, damage.problem);
    let _ = canvas.0.damage.set(damage);
    // The next start then reads the record itself, and finds the same.
    let _ = snapshots::discard(&app.store, code);
}
