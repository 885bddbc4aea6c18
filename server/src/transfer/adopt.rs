//! Takes in a whole canvas from its export, under its own code.

use std::path::Path;

use local::RemoteAddress;
use local::words::count;
use shared::api::{ImportReport, ImportRequest};
use shared::{Actor, Canvas, Command, Observation, Refusal, StateName};
use tokio::runtime::Handle;

use super::archive::{self, Archive};
use crate::engine::CanvasHandle;
use crate::store::EventRow;
use crate::{ApiResult, App};

/// Where the canvas will be bound.
struct Binding {
    repository: Option<String>,
    /// It stays bound to the remote that its record names.
    keeps_remote: bool,
    /// An empty canvas of that repository, such as a first `tandem start` makes, which gives way.
    displaced: Option<CanvasHandle>,
}

/// Its caller holds the imports' turn until it ends, so the retry of someone who hung up finds the canvas there.
pub(super) async fn import(app: &App, owner: Actor, request: ImportRequest, bytes: Vec<u8>) -> ApiResult<ImportReport> {
    let app = app.clone();
    // On a thread of its own, which a large export keeps busy, and which goes on if the caller hangs up.
    tokio::task::spawn_blocking(move || {
        let archive = archive::read(&bytes)?;
        drop(bytes);
        let mut report = ImportReport { dry_run: request.dry_run, ..describe(&archive) };
        if app.engine.canvas(&archive.code).is_ok() {
            return refuse_unless_contained(&app, &archive).map(|()| report);
        }
        report.new = report.tasks;
        let (tasks, documents) = (count(report.tasks, "task"), count(archive.documents.len(), "document"));
        report.restores = Some(format!("{tasks} and {documents}"));
        report.warnings.extend(archive::unmerged_commits(&archive.state));
        let binding = bind(&app, &archive, request.repository, &mut report.warnings);
        report.warnings.extend(commands(&archive.state));
        report.warnings.extend(archive.state.settings.issue_label.as_ref().map(|label| {
            format!("Its `issue_label` was {label:?}, and arrives unset. Set it to take GitHub's issues and comment on them here.")
        }));
        if !request.dry_run {
            store(&app, owner, archive, binding)?;
            app.adopt_canvas(&report.code)?;
        }
        Ok(report)
    })
    .await?
}

fn describe(Archive { code, state, .. }: &Archive) -> ImportReport {
    let (tasks, open, done) = (
        state.tasks.len(),
        state.tasks.values().filter(|task| task.state.name().is_open()).count(),
        state.tasks_in(StateName::Done).count(),
    );
    ImportReport {
        format: "tandem".to_owned(),
        code: code.clone(),
        tasks,
        open,
        done,
        dropped: tasks - open - done,
        dependencies: state.tasks.values().map(|task| task.spec.depends_on.len()).sum(),
        ..ImportReport::default()
    }
}

/// An earlier export of a canvas that is here has nothing to add, and must undo nothing.
fn refuse_unless_contained(app: &App, Archive { code, events, state, .. }: &Archive) -> ApiResult<()> {
    let conflict = format!(
        "The canvas {code} is already here, and this export has events that it lacks. Two records cannot be merged: \
         import it into an empty TANDEM_HOME."
    );
    let here = app.store.reader()?.hash_at(code, state.seq)?;
    if here == events.last().map(|last| last.hash) { Ok(()) } else { Err(Refusal::conflict(conflict).into()) }
}

fn bind(app: &App, archive: &Archive, wanted: Option<String>, warnings: &mut Vec<String>) -> Binding {
    let recorded = archive.state.repository.as_deref().filter(|path| Path::new(path).is_dir());
    let repository = wanted.or(recorded.map(str::to_owned));
    let is_clean = |text: &&str| RemoteAddress::parse(text).ok().filter(|address| address.as_str() == *text);
    let remote = archive.state.remote.as_deref().filter(|_| repository.is_none()).as_ref().and_then(is_clean);
    let present = repository.as_deref().and_then(|path| app.engine.bound_to(path));
    let present = present.or_else(|| app.engine.bound_to_remote(remote.as_ref()?));
    let is_empty = |state: &Canvas| state.goals.is_empty() && state.documents.is_empty() && state.memory.is_empty();
    match present {
        Some(present) if !is_empty(&present.state()) => {
            let (code, other) = (&archive.code, present.code());
            warnings.push(format!("The repository keeps its canvas {other}. Reach this one with `--canvas {code}`."));
            Binding { repository: None, keeps_remote: false, displaced: None }
        }
        displaced => {
            let warning =
                |remote| format!("It stays bound to {remote}, and delivers there with this host's credentials.");
            warnings.extend(remote.as_ref().map(warning));
            Binding { repository, keeps_remote: remote.is_some(), displaced }
        }
    }
}

/// An export may be someone else's, and brings commands that workers will run.
fn commands(state: &Canvas) -> Option<String> {
    let has_commands = state.settings.setup.is_some() || state.settings.check.is_some();
    (has_commands || state.active_goals().any(|goal| goal.running)).then(|| {
        "It keeps its approvals, and its settings, whose commands workers run. `tandem config` shows them.".to_owned()
    })
}

fn store(app: &App, owner: Actor, archive: Archive, binding: Binding) -> ApiResult<()> {
    let Binding { repository, keeps_remote, displaced } = binding;
    let Archive { code, events: mut record, documents, state } = archive;
    // Nothing is added to the record unless it must be, so that an export of the copy equals the original.
    let restored = (!state.leases.is_empty()).then(super::backup::restored);
    let is_moved = repository.as_deref() != state.repository.as_deref() || state.remote.is_some() && !keeps_remote;
    let bound = is_moved.then_some(Observation::Bound { repository });
    let observed = restored.into_iter().chain(bound).map(|it| (Actor::server(), Command::Observe(it)));
    // Comments would go out under the login of someone who never turned them on, and to whatever repository is bound.
    let unset = Command::Configure { key: "issue_label".to_owned(), value: serde_json::Value::Null };
    let unset = state.settings.issue_label.is_some().then_some((owner, unset));
    let mut state = state;
    for (actor, command) in observed.chain(unset) {
        let decided = shared::decide(&state, &actor, command, local::now());
        decided.answer?;
        state = decided.canvas;
        for entry in decided.events {
            let previous = record.last().map_or(shared::record::GENESIS, |last| last.hash);
            let sealed = shared::record::seal(&entry, "", &previous, local::random())?;
            record.push(EventRow::new(&entry, sealed)?);
        }
    }
    if let Some(displaced) = displaced {
        Handle::current().block_on(displaced.observe(Observation::Bound { repository: None }))?;
    }
    let documents = documents.into_iter().map(|document| document.into_whole(&code));
    app.store.adopt(&code, &record, &documents.collect::<ApiResult<Vec<_>>>()?)
}
