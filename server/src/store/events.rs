//! The record: events under their chained hashes, and the free text beside them.

use std::ops::ControlFlow;

use shared::api::EventFilter;
use shared::record::{self, Hash, Sealed};
use shared::{Entry, Subject, Timestamp};

use super::backend::Tables;
use super::{Answer, AnswerRow, Blanking, DocumentSave, Store, StoreView, WholeDocument};
use crate::{ApiError, ApiResult};

/// A page ends early once it holds this much.
const PAGE_BYTES: usize = 4 << 20;
/// How many events [`Store::events_of_kind`] looks through in one read.
const STRETCH: u64 = 10_000;
const NAME_LETTERS_MAX: usize = 1_000;

/// A sealed event, ready to be inserted.
pub struct EventRow {
    pub seq: u64,
    pub(super) subject: Option<String>,
    pub(super) body: String,
    pub(super) texts: Option<String>,
    pub hash: Hash,
}

impl EventRow {
    pub fn new(entry: &Entry, Sealed { body, hash, texts }: Sealed) -> serde_json::Result<Self> {
        let subject = entry.event.subject().map(|subject| subject.to_string());
        let texts = (!texts.is_empty()).then(|| serde_json::to_string(&texts)).transpose()?;
        Ok(Self { seq: entry.seq, subject, body, texts, hash })
    }

    pub(super) fn bytes(&self) -> usize {
        self.body.len() + self.texts.as_ref().map_or(0, String::len)
    }
}

/// What is stored in the same transaction as a command's events.
pub enum Alongside {
    Document(Box<DocumentSave>),
    Blanking(Blanking),
}

impl Alongside {
    pub(super) fn write(&self, tables: &dyn Tables, canvas: &str) -> ApiResult<()> {
        match self {
            Self::Document(save) => save.write(tables),
            Self::Blanking(blanking) => blanking.write(tables, canvas),
        }
    }
}

/// How a walk along a record ended. A database that cannot be reached is an error instead, and says nothing of it.
#[derive(Debug, PartialEq)]
pub enum Scanned<B = ()> {
    ToTheEnd,
    Stopped(B),
    /// The next event is damaged in this way.
    Unreadable(String),
}

/// Which events are wanted: those after `after` and before `before` that pass each of the tests that are given.
pub(super) struct Selection<'a> {
    pub after: i64,
    pub before: i64,
    pub subjects: Option<&'a [Subject]>,
    /// Of an event or of a ruling.
    pub kinds: Option<Vec<&'a str>>,
    /// The name of an actor or of the person behind it, in any case.
    pub actor: Option<String>,
    pub since: Option<Timestamp>,
    pub newest_first: bool,
    /// No more than these will be asked for.
    pub count: usize,
}

pub(super) type VisitEvent<'a> = &'a mut dyn FnMut(u64, Sealed) -> ControlFlow<()>;

pub(super) trait EventRows {
    /// Every canvas's code, oldest first.
    fn canvases(&self) -> ApiResult<Vec<String>>;
    fn head(&self, canvas: &str) -> ApiResult<u64>;
    fn hash_at(&self, canvas: &str, seq: u64) -> ApiResult<Option<Hash>>;
    fn scan(&self, canvas: &str, after: u64, visit: VisitEvent) -> ApiResult<Scanned>;
    fn select_events(&self, canvas: &str, selection: &Selection, visit: VisitEvent) -> ApiResult<()>;
    /// The events whose stored bytes contain this, in their texts or in their body.
    fn events_containing(&self, canvas: &str, json: &str) -> ApiResult<Vec<(u64, Sealed)>>;
    fn texts(&self, canvas: &str, seq: u64) -> ApiResult<Option<String>>;
    /// The one change that a stored event allows.
    fn set_texts(&self, canvas: &str, seq: u64, json: &str) -> ApiResult<()>;
    fn subjects_between(&self, canvas: &str, after: u64, until: u64) -> ApiResult<Vec<String>>;
}

impl Store {
    /// Adds events to a canvas's record, with the answers to their requests. It is all or nothing.
    pub fn append(
        &self,
        canvas: &str,
        events: &[EventRow],
        answers: &[AnswerRow],
        alongside: Option<&Alongside>,
    ) -> ApiResult<()> {
        self.0.backend.append(canvas, events, answers, alongside)
    }

    /// The same for what one request came to, unless that request has an answer already. Then it gives that answer.
    pub fn append_once(&self, canvas: &str, events: &[EventRow], answer: &AnswerRow) -> ApiResult<Option<Answer>> {
        if self.0.backend.append_if_new(canvas, events, answer)? {
            return Ok(None);
        }
        match self.first_answer(answer.key)? {
            None => self.append(canvas, events, std::slice::from_ref(answer), None).map(|()| None),
            first => Ok(first),
        }
    }

    /// Stores a canvas that is new here, whole or not at all.
    pub fn adopt(&self, canvas: &str, events: &[EventRow], documents: &[WholeDocument]) -> ApiResult<()> {
        self.0.backend.adopt(canvas, events, documents)
    }

    /// How many events are written, and of how many, of a large append to a canvas that `wanted` picks.
    pub fn staging(&self, wanted: impl Fn(&str) -> bool) -> Option<(usize, usize)> {
        self.0.backend.staging(&wanted)
    }

    /// Deletes what a canvas's interrupted append left.
    pub fn discard_staged(&self, canvas: &str) -> ApiResult<()> {
        self.0.backend.discard_staged(Some(canvas))
    }

    /// The same for every canvas, also one that never got to exist.
    pub fn discard_all_staged(&self) -> ApiResult<()> {
        self.0.backend.discard_staged(None)
    }

    /// Every canvas's code, oldest first.
    pub fn canvases(&self) -> ApiResult<Vec<String>> {
        self.look(|tables| tables.canvases())
    }

    pub async fn hash_at(&self, canvas: &str, seq: u64) -> ApiResult<Option<Hash>> {
        let canvas = canvas.to_owned();
        self.read(move |store| store.look(|tables| tables.hash_at(&canvas, seq))).await
    }

    /// As [`StoreView::events`].
    pub async fn events(
        &self,
        canvas: &str,
        filter: EventFilter,
        subjects: Option<Vec<Subject>>,
        limit: usize,
    ) -> ApiResult<(Vec<Entry>, bool)> {
        let canvas = canvas.to_owned();
        self.read(move |store| store.look(|tables| page(tables, &canvas, &filter, subjects.as_deref(), limit))).await
    }

    /// The events of one kind in a stretch of `(after, until]`, and where that stretch ended.
    pub fn events_of_kind(&self, canvas: &str, kind: &str, after: u64, until: u64) -> ApiResult<(Vec<Entry>, u64)> {
        let end = until.min(after + STRETCH);
        let filter =
            EventFilter { kind: Some(kind.into()), after: Some(after), before: Some(end + 1), ..Default::default() };
        let (entries, has_more) = self.look(|tables| page(tables, canvas, &filter, None, usize::MAX))?;
        let end = entries.last().filter(|_| has_more).map_or(end, |last| last.seq);
        Ok((entries, end))
    }

    /// The tasks and goals that the events in `(after, until]` are about.
    pub fn subjects_between(&self, canvas: &str, after: u64, until: u64) -> ApiResult<Vec<Subject>> {
        let names = self.look(|tables| tables.subjects_between(canvas, after, until))?;
        Ok(names.iter().filter_map(|name| name.parse().ok()).collect())
    }
}

impl StoreView<'_> {
    /// The number of the last event that was committed.
    pub fn head(&self, canvas: &str) -> ApiResult<u64> {
        self.0.tables().head(canvas)
    }

    pub fn hash_at(&self, canvas: &str, seq: u64) -> ApiResult<Option<Hash>> {
        self.0.tables().hash_at(canvas, seq)
    }

    /// Hands over each stored event after `after`, in order and unchecked, until `visit` has had enough.
    pub fn scan<B>(
        &self,
        canvas: &str,
        after: u64,
        mut visit: impl FnMut(u64, Sealed) -> ControlFlow<B>,
    ) -> ApiResult<Scanned<B>> {
        let mut reason = None;
        let mut visit = |seq, sealed| visit(seq, sealed).map_break(|given| reason = Some(given));
        Ok(match self.0.tables().scan(canvas, after, &mut visit)? {
            Scanned::Unreadable(problem) => Scanned::Unreadable(problem),
            _ => reason.map_or(Scanned::ToTheEnd, Scanned::Stopped),
        })
    }

    /// Up to `limit` matching events, and whether there are more. `subjects` stands for the filter's own.
    pub fn events(
        &self,
        canvas: &str,
        filter: &EventFilter,
        subjects: Option<&[Subject]>,
        limit: usize,
    ) -> ApiResult<(Vec<Entry>, bool)> {
        page(self.0.tables(), canvas, filter, subjects, limit)
    }
}

fn page(
    tables: &dyn Tables,
    canvas: &str,
    filter: &EventFilter,
    subjects: Option<&[Subject]>,
    limit: usize,
) -> ApiResult<(Vec<Entry>, bool)> {
    let number = |seq: u64| i64::try_from(seq).unwrap_or(i64::MAX);
    let selection = Selection {
        after: filter.after.map_or(0, number),
        before: filter.before.map_or(i64::MAX, number),
        subjects,
        kinds: filter.kind.as_ref().map(|kinds| kinds.split(',').map(str::trim).collect()),
        actor: filter.actor.as_ref().map(|name| name.trim().chars().take(NAME_LETTERS_MAX).collect()),
        since: filter.since,
        newest_first: filter.newest_first,
        count: limit.saturating_add(1),
    };
    let (mut stored, mut bytes, mut has_more) = (Vec::new(), 0, false);
    tables.select_events(canvas, &selection, &mut |seq, sealed| {
        has_more = stored.len() >= limit || bytes > PAGE_BYTES;
        if has_more {
            return ControlFlow::Break(());
        }
        bytes += sealed.body.len() + sealed.texts.iter().map(|stored| stored.text.len()).sum::<usize>();
        stored.push((seq, sealed));
        ControlFlow::Continue(())
    })?;
    let open = |(seq, sealed): (u64, Sealed)| {
        let unreadable = |error| ApiError::internal(format!("event {seq} cannot be read, as {error}"));
        record::open(&sealed.body, &sealed.texts).map_err(unreadable)
    };
    Ok((stored.into_iter().map(open).collect::<Result<_, _>>()?, has_more))
}

/// A text as it appears inside a JSON string.
pub(super) fn as_in_json(text: &str) -> serde_json::Result<String> {
    serde_json::to_string(text).map(|quoted| quoted[1..quoted.len() - 1].to_owned())
}
