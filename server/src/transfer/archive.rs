//! A whole canvas as JSON lines: a header, the record byte for byte, the documents, the goals and tasks, and an end.

use std::ops::ControlFlow;
use std::sync::Arc;

use import::ImportError;
use serde::{Deserialize, Serialize};
use serde_json::json;
use serde_json::value::RawValue;
use shared::record::{Sealed, StoredText};
use shared::{Canvas, Goal, Refusal, StateName, Task};

use crate::documents::Portable;
use crate::engine::RecordReplay;
use crate::store::{EventRow, Scanned, StoreView};
use crate::{ApiError, ApiResult};

const VERSION: u32 = 1;

#[derive(Serialize, Deserialize)]
struct Header {
    tandem_export: u32,
    code: String,
}

/// Any line after the header. Those of goals and tasks are for other tools: the record alone makes the state.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
struct Line {
    #[serde(skip_serializing_if = "Option::is_none")]
    event: Option<Box<RawValue>>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    texts: Vec<StoredText>,
    #[serde(skip_serializing_if = "String::is_empty")]
    hash: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    document: Option<Portable>,
    #[serde(skip_serializing_if = "Option::is_none")]
    end: Option<Totals>,
}

#[derive(PartialEq, Serialize, Deserialize)]
struct Totals {
    events: u64,
    documents: usize,
}

/// An export that has been checked from end to end.
pub(super) struct Archive {
    pub code: String,
    pub events: Vec<EventRow>,
    pub documents: Vec<Portable>,
    pub state: Canvas,
}

pub(super) fn write(reader: &StoreView, code: &str, published: &Canvas) -> ApiResult<Vec<u8>> {
    let mut out = Vec::new();
    push(&mut out, &Header { tandem_export: VERSION, code: code.to_owned() })?;
    // The documents are as new as this read, so the state catches up with it too.
    let mut state = published.clone();
    let mut add = |seq, Sealed { body, hash, texts }| -> ApiResult<()> {
        if seq > state.seq {
            shared::apply(&mut state, &shared::record::open(&body, &texts).map_err(ApiError::internal)?);
        }
        let event = Some(RawValue::from_string(body)?);
        push(&mut out, &Line { event, texts, hash: hex::encode(hash), ..Line::default() })
    };
    let until_failure = |seq, sealed| add(seq, sealed).map_or_else(ControlFlow::Break, ControlFlow::Continue);
    match reader.scan(code, 0, until_failure)? {
        Scanned::ToTheEnd => {}
        Scanned::Stopped(error) => return Err(error),
        Scanned::Unreadable(problem) => {
            let message = format!("The record cannot be read: {problem}. Run `tandem verify`.");
            return Err(ApiError::new(shared::Code::Unavailable, message));
        }
    }

    let documents = Portable::all(reader, code)?;
    let end = Some(Totals { events: reader.head(code)?, documents: documents.len() });
    documents.iter().try_for_each(|document| push(&mut out, &json!({"document": document})))?;
    state.goals.scan().try_for_each(|goal| push(&mut out, &json!({"goal": goal})))?;
    state.tasks.scan().try_for_each(|task| push(&mut out, &json!({"task": task})))?;
    push(&mut out, &Line { end, ..Line::default() })?;
    Ok(out)
}

/// A warning, if open goals have commits that are on no base. An export names commits, and holds none.
pub(super) fn unmerged_commits(state: &Canvas) -> Option<String> {
    let is_dropped = |task: &Task| matches!(task.state.name(), StateName::Cancelled | StateName::Rejected);
    let has_commits = |goal: &&Arc<Goal>| {
        let merged = goal.found_on_base.as_ref().map(|landing| &landing.commit);
        goal.branch.as_ref().is_some_and(|branch| branch.head != branch.start && merged != Some(&branch.head))
            || state.tasks_of(goal.id).any(|task| task.work.is_some() && task.landed.is_none() && !is_dropped(task))
    };
    let goals: Vec<_> = state
        .open_goals()
        .filter(has_commits)
        .map(|goal| format!("{} \"{}\"", goal.id, goal.title.excerpt(60)))
        .collect();
    (!goals.is_empty()).then(|| {
        let goals = goals.join(", ");
        format!("This export leaves out the unmerged commits of {goals}. Merge first, or use `tandem backup`, which has them.")
    })
}

fn push(out: &mut Vec<u8>, line: &impl Serialize) -> ApiResult<()> {
    serde_json::to_writer(&mut *out, line)?;
    out.push(b'\n');
    Ok(())
}

pub(super) fn read(bytes: &[u8]) -> Result<Archive, Refusal> {
    let text = import::decode(bytes).map_err(|error| {
        Refusal::invalid(ImportError { remedy: None, ..error }.to_string() + " Save the export as UTF-8.")
    })?;
    let mut lines = (1..).zip(text.lines()).filter(|(_, line)| !line.trim().is_empty());
    let code = read_header(lines.next().unwrap_or_default().1)?;
    let (mut replay, mut events, mut documents, mut end) = (RecordReplay::default(), Vec::new(), Vec::new(), None);
    for (number, line) in lines {
        let broken = |problem: &str| {
            Refusal::invalid(format!("Line {number} of the export was changed or damaged: {problem}. Export it again."))
        };
        let line: Line = serde_json::from_str(line).map_err(|_| broken("it is not a whole line of an export"))?;
        if let Some(body) = line.event {
            let mut sealed = Sealed { body: body.get().to_owned(), hash: [0; 32], texts: line.texts };
            hex::decode_to_slice(&line.hash, &mut sealed.hash).map_err(|_| broken("it has no hash"))?;
            let entry = replay.take(&sealed).map_err(|problem| broken(&problem))?;
            events.push(EventRow::new(&entry, sealed).map_err(|error| broken(&error.to_string()))?);
        }
        if let Some(document) = line.document {
            document.check().map_err(|error| broken(&error.to_string()))?;
            documents.push(document);
        }
        end = line.end;
    }
    if events.is_empty() || end != Some(Totals { events: events.len() as u64, documents: documents.len() }) {
        return Err(Refusal::invalid("The export is cut short, or has lost lines. Export it again."));
    }
    let state = replay.finish().map_err(|problem| Refusal::invalid(format!("The export was changed: {problem}.")))?;
    Ok(Archive { code, events, documents, state })
}

fn read_header(line: &str) -> Result<String, Refusal> {
    let is_code = |code: &str| code.len() == 8 && code.bytes().all(|it| it.is_ascii_uppercase() || it.is_ascii_digit());
    match serde_json::from_str(line) {
        Ok(Header { tandem_export, .. }) if tandem_export > VERSION => {
            Err(Refusal::invalid("A newer Tandem wrote this export. Upgrade this one, then import it."))
        }
        Ok(Header { code, .. }) if is_code(&code) => Ok(code),
        _ => Err(Refusal::invalid("Line 1 is not the header that `tandem export` writes. Export it again.")),
    }
}
