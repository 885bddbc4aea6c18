//! Search over tasks, messages, memory and documents. The index catches up when someone searches, so a claim never pays for it.

mod routes;

use std::sync::Arc;

pub(crate) use routes::routes;
use rusqlite::Connection;
use shared::api::{Search, SearchHit, SearchKind, SearchResults};
use shared::{Canvas, GoalId, Message, Refusal, Subject, Task, TaskId, Text, limits};

use crate::engine::{CanvasHandle, PerCanvas};
use crate::store::{Store, blobs, events, search as index};
use crate::{ApiResult, App};

const PAGE: usize = 20;
const TITLE_CHARS: usize = 200;
const SNIPPET_CHARS: usize = 240;
/// Where the last indexed event's number is kept.
const PROGRESS: (&str, &str) = ("search", "seq");

#[derive(Default)]
pub struct Indexes(PerCanvas<Indexed>);

/// The last event indexed. Held while the index is brought up to date.
#[derive(Default)]
struct Indexed(tokio::sync::Mutex<Option<u64>>);

pub async fn search(app: &App, indexes: &Indexes, canvas: &CanvasHandle, search: Search) -> ApiResult<SearchResults> {
    let query = search.query.clone().unwrap_or_default();
    limits::fits("query", &query, limits::TITLE_BYTES)?;
    let bad_cursor = |_| Refusal::invalid("`cursor` is not one that a search returned. Leave it out to start over.");
    let skip = search.cursor.as_deref().map_or(Ok(0), str::parse::<u32>).map_err(bad_cursor)? as usize;
    let state = canvas.state();
    search.goal.map(|goal| state.goal(goal)).transpose()?;

    let mut results = match index::expression(&query) {
        Some(expression) => {
            let (state, code) = (catch_up(app, indexes, canvas).await?, canvas.code().to_owned());
            app.store.read(move |db| matches(db, &code, &state, &search, &expression, skip)).await?
        }
        None if query.trim().is_empty() => newest(&state, &search).skip(skip).take(PAGE + 1).collect(),
        None => Vec::new(),
    };
    let cursor = (results.len() > PAGE).then(|| (skip + PAGE).to_string());
    results.truncate(PAGE);
    Ok(SearchResults { results, cursor })
}

fn wants_tasks(search: &Search) -> bool {
    search.kind.is_none_or(|kind| kind == SearchKind::Task)
}

/// A state or a goal narrows a search to tasks.
fn wants_page(search: &Search, kind: SearchKind) -> bool {
    search.kind.map_or(search.state.is_none() && search.goal.is_none(), |wanted| wanted == kind)
}

fn task_hit(task: &Task, snippet: &Text) -> SearchHit {
    let title = task.spec.title.excerpt(TITLE_CHARS).to_string();
    let hit = page_hit(SearchKind::Task, &task.id.to_string(), snippet);
    SearchHit { title, state: Some(task.state.name()), goal: Some(task.goal), ..hit }
}

fn page_hit(kind: SearchKind, key: &str, snippet: &Text) -> SearchHit {
    let snippet = snippet.excerpt(SNIPPET_CHARS).to_string();
    SearchHit { kind, id: key.to_owned(), title: key.to_owned(), snippet, state: None, goal: None }
}

fn newest<'a>(state: &'a Canvas, search: &'a Search) -> impl Iterator<Item = SearchHit> + 'a {
    let tasks = state.task_ids(search.state, search.goal).rev().take_while(|_| wants_tasks(search));
    let tasks = tasks.map(|id| &state.tasks[&id]);
    let memory = state.memory.values().filter(|_| wants_page(search, SearchKind::Memory));
    let documents = state.documents.keys().filter(|_| wants_page(search, SearchKind::Document));
    (tasks.map(|task| task_hit(task, &task.spec.done_when)))
        .chain(memory.map(|memory| page_hit(SearchKind::Memory, &memory.key, &memory.text)))
        .chain(documents.map(|name| page_hit(SearchKind::Document, name, &Text::default())))
}

fn matches(
    db: &Connection,
    code: &str,
    state: &Canvas,
    search: &Search,
    expression: &str,
    skip: usize,
) -> ApiResult<Vec<SearchHit>> {
    let task = |found: &index::Match| {
        state.tasks.get(&found.key.parse::<TaskId>().ok().filter(|_| found.kind == SearchKind::Task)?)
    };
    let wanted = |found: &index::Match| match found.kind {
        SearchKind::Task => {
            let is_wanted = |id: TaskId| state.is_among(id, search.state, search.goal);
            wants_tasks(search) && found.key.parse().is_ok_and(is_wanted)
        }
        SearchKind::Goal => {
            search.kind.is_none_or(|kind| kind == SearchKind::Goal)
                && search.state.is_none()
                && search.goal.is_none_or(|goal| goal.to_string() == found.key)
        }
        kind => wants_page(search, kind),
    };
    let hit = |found: index::Match| {
        let snippet = index::snippet(db, expression, found.row)?.into();
        if let (SearchKind::Goal, Ok(id)) = (found.kind, found.key.parse::<GoalId>()) {
            let title = state.title_of(id.into()).excerpt(TITLE_CHARS).to_string();
            return Ok(SearchHit { title, goal: Some(id), ..page_hit(found.kind, &found.key, &snippet) });
        }
        Ok(task(&found).map_or_else(|| page_hit(found.kind, &found.key, &snippet), |task| task_hit(task, &snippet)))
    };
    index::find(db, code, expression, wanted, (skip, PAGE + 1))?.into_iter().map(hit).collect()
}

/// Indexes what has changed, and returns the state that the index now reflects.
pub(crate) async fn catch_up(app: &App, indexes: &Indexes, canvas: &CanvasHandle) -> ApiResult<Arc<Canvas>> {
    let indexed = indexes.0.of(canvas);
    let mut indexed = indexed.0.lock().await;
    let state = canvas.state();
    if *indexed == Some(state.seq) {
        return Ok(state);
    }
    let (store, code, current) = (app.store.clone(), canvas.code().to_owned(), state.clone());
    tokio::task::spawn_blocking(move || {
        let subjects = store.read_blocking(|db| {
            let after = blobs::get_json(db, &code, PROGRESS.0, PROGRESS.1)?.unwrap_or(0);
            events::subjects_between(db, &code, after, current.seq)
        })?;
        // Each through a copy of its own, or all finished work would be in memory by the end.
        store.write_each(subjects, |db, subject| match subject {
            Subject::Task(id) => index_task(db, &code, &Canvas::clone(&current), id),
            Subject::Goal(id) => index_goal(db, &code, &Canvas::clone(&current), id),
        })?;
        index_memory(&store, &code, &current)?;
        store.write_blocking(|db| blobs::put_json(db, &code, PROGRESS.0, PROGRESS.1, &current.seq))
    })
    .await??;
    *indexed = Some(state.seq);
    Ok(state)
}

/// Indexes everything again and drops every trace of what was there, after a redaction.
pub(crate) async fn rebuild(app: &App, indexes: &Indexes, canvas: &CanvasHandle) -> ApiResult<()> {
    {
        let (indexed, code) = (indexes.0.of(canvas), canvas.code().to_owned());
        let mut indexed = indexed.0.lock().await;
        app.store.write(move |db| blobs::remove(db, &code, PROGRESS.0, PROGRESS.1)).await?;
        *indexed = None;
    }
    catch_up(app, indexes, canvas).await?;
    app.store.run(Store::rebuild_search).await
}

fn index_task(db: &Connection, code: &str, state: &Canvas, id: TaskId) -> ApiResult<()> {
    let Some(task) = state.tasks.get(&id) else { return Ok(()) };
    let (spec, key) = (&task.spec, id.to_string());
    let result = task.result();
    let texts = [&spec.done_when, &spec.body, &result].into_iter();
    let texts = texts.chain(task.verdict.iter().map(|verdict| &verdict.reason));
    let texts = texts.chain(task.trail.messages.iter().flat_map(Message::words));
    let texts = texts.chain(task.trail.notes.iter().map(|note| &note.text)).map(|text| &**text);
    let body: Vec<&str> = texts.chain(task.locks().map(|path| path.as_str())).filter(|it| !it.is_empty()).collect();
    index::put(db, code, SearchKind::Task, &key, &format!("{key} {}", spec.title), &body.join("\n"))
}

/// A goal is found by its messages.
fn index_goal(db: &Connection, code: &str, state: &Canvas, id: GoalId) -> ApiResult<()> {
    let messages = state.goals.get(&id).into_iter().flat_map(|goal| &goal.trail.messages);
    let body: Vec<&str> =
        messages.filter(|message| !message.of_brief).flat_map(Message::words).map(|text| &**text).collect();
    if body.is_empty() { Ok(()) } else { index::put(db, code, SearchKind::Goal, &id.to_string(), "", &body.join("\n")) }
}

fn index_memory(store: &Store, code: &str, state: &Canvas) -> ApiResult<()> {
    let indexed = store.read_blocking(|db| index::keys(db, code, SearchKind::Memory))?;
    let forgotten = indexed.iter().filter(|key| !state.memory.contains_key(*key));
    store.write_each(forgotten, |db, key| index::remove(db, code, SearchKind::Memory, key))?;
    store.write_each(state.memory.values(), |db, memory| {
        let parts: Vec<&str> =
            [&*memory.text].into_iter().chain(memory.files.iter().map(|path| path.as_str())).collect();
        index::put(db, code, SearchKind::Memory, &memory.key, &memory.key, &parts.join("\n"))
    })
}
