//! Search over tasks, messages, memory and documents. The index catches up when someone searches, so a claim never pays for it.

mod routes;

use std::sync::Arc;

pub(crate) use routes::routes;
use shared::api::{Search, SearchHit, SearchKind, SearchResults};
use shared::{Canvas, GoalId, Message, Refusal, Subject, Task, TaskId, Text, limits};

use crate::engine::{CanvasHandle, PerCanvas};
use crate::store::{Found, SearchItem, SearchQuery, Store, StoreView};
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

    let mut results = match SearchQuery::of(&query) {
        Some(words) => {
            let (state, code) = (catch_up(app, indexes, canvas).await?, canvas.code().to_owned());
            app.store.read(move |store| matches(&store.reader()?, &code, &state, &search, &words, skip)).await?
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
    reader: &StoreView,
    code: &str,
    state: &Canvas,
    search: &Search,
    words: &SearchQuery,
    skip: usize,
) -> ApiResult<Vec<SearchHit>> {
    let task =
        |found: &Found| state.tasks.get(&found.key.parse::<TaskId>().ok().filter(|_| found.kind == SearchKind::Task)?);
    let wanted = |found: &Found| match found.kind {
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
    let hit = |(found, snippet): (Found, String)| {
        let snippet = snippet.into();
        if let (SearchKind::Goal, Ok(id)) = (found.kind, found.key.parse::<GoalId>()) {
            let title = state.title_of(id.into()).excerpt(TITLE_CHARS).to_string();
            return SearchHit { title, goal: Some(id), ..page_hit(found.kind, &found.key, &snippet) };
        }
        task(&found).map_or_else(|| page_hit(found.kind, &found.key, &snippet), |task| task_hit(task, &snippet))
    };
    Ok(reader.search(code, words, wanted, (skip, PAGE + 1))?.into_iter().map(hit).collect())
}

/// Indexes what has changed, and returns the state that the index now reflects.
pub(crate) async fn catch_up(app: &App, indexes: &Indexes, canvas: &CanvasHandle) -> ApiResult<Arc<Canvas>> {
    let indexed = indexes.0.of(canvas);
    let mut indexed = indexed.0.lock().await;
    let state = canvas.state();
    if *indexed == Some(state.seq) {
        return Ok(state);
    }
    let after = app.store.blob_json(canvas.code(), PROGRESS.0, PROGRESS.1).await?.unwrap_or(0);
    let (code, current) = (canvas.code().to_owned(), state.clone());
    app.store.run(move |store| index(store, &code, &current, after)).await?;
    app.store.put_blob_json(canvas.code(), PROGRESS.0, PROGRESS.1, &state.seq).await?;
    *indexed = Some(state.seq);
    Ok(state)
}

/// Indexes everything again, after a redaction.
pub(crate) async fn rebuild(app: &App, indexes: &Indexes, canvas: &CanvasHandle) -> ApiResult<()> {
    {
        let indexed = indexes.0.of(canvas);
        let mut indexed = indexed.0.lock().await;
        app.store.remove_blob(canvas.code(), PROGRESS.0, PROGRESS.1).await?;
        *indexed = None;
    }
    catch_up(app, indexes, canvas).await.map(drop)
}

fn index(store: &Store, code: &str, state: &Canvas, after: u64) -> ApiResult<()> {
    // Each through a copy of its own, or all finished work would be in memory by the end.
    let item = |subject| match subject {
        Subject::Task(id) => task_item(&state.clone(), id),
        Subject::Goal(id) => goal_item(&state.clone(), id),
    };
    store.index(code, store.subjects_between(code, after, state.seq)?.into_iter().filter_map(item))?;
    store.unindex(code, SearchKind::Memory, |key| !state.memory.contains_key(key))?;
    let memory = state.memory.values().map(|memory| {
        let parts: Vec<&str> =
            [&*memory.text].into_iter().chain(memory.files.iter().map(|path| path.as_str())).collect();
        let key = memory.key.to_string();
        SearchItem { kind: SearchKind::Memory, title: key.clone(), key, body: parts.join("\n") }
    });
    store.index(code, memory)
}

fn task_item(state: &Canvas, id: TaskId) -> Option<SearchItem> {
    let task = state.tasks.get(&id)?;
    let (spec, key) = (&task.spec, id.to_string());
    let result = task.result();
    let texts = [&spec.done_when, &spec.body, &result].into_iter();
    let texts = texts.chain(task.verdict.iter().map(|verdict| &verdict.reason));
    let texts = texts.chain(task.trail.messages.iter().flat_map(Message::words));
    let texts = texts.chain(task.trail.notes.iter().map(|note| &note.text)).map(|text| &**text);
    let body: Vec<&str> = texts.chain(task.locks().map(|path| path.as_str())).filter(|it| !it.is_empty()).collect();
    Some(SearchItem { kind: SearchKind::Task, title: format!("{key} {}", spec.title), key, body: body.join("\n") })
}

/// A goal is found by its messages.
fn goal_item(state: &Canvas, id: GoalId) -> Option<SearchItem> {
    let messages = state.goals.get(&id).into_iter().flat_map(|goal| &goal.trail.messages);
    let body: Vec<&str> =
        messages.filter(|message| !message.of_brief).flat_map(Message::words).map(|text| &**text).collect();
    let item =
        || SearchItem { kind: SearchKind::Goal, key: id.to_string(), title: String::new(), body: body.join("\n") };
    (!body.is_empty()).then(item)
}
