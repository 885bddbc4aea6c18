//! Adds what is new of another tool's backlog to a canvas.

use std::sync::Arc;

use import::{Backlog, BacklogTask, Gauge, ImportError, Options, Recognition, Remedy, SourceFile};
use shared::api::{CommandRequest, ImportReport, ImportRequest, ImportedGroup};
use shared::{Canvas, Command, ImportedGoal, ImportedStatus, ImportedTask, Refusal, TaskId};

use super::choices;
use super::turn::{ImportStep, ImportTurn};
use crate::access::Caller;
use crate::commands::Commands;
use crate::engine::CanvasHandle;
use crate::{ApiResult, App};

const GOALS_SHOWN: usize = 50;
const TITLES_SHOWN: usize = 5;
const TITLE_CHARS: usize = 160;
const LINES_SHOWN: usize = 100;
/// The most that storing takes for a task or a goal beside its text, with its events and its place on the board.
const STORED_BYTES: usize = 6_000;
/// The same for a file or a dependency of a task.
const STORED_ENTRY_BYTES: usize = 300;
const STORED_TEXT_COPIES: usize = 4;

pub(super) async fn import(
    app: &App,
    commands: &Commands,
    turn: &ImportTurn<'_>,
    (canvas, caller): (&CanvasHandle, &Caller),
    request: ImportRequest,
    bytes: Vec<u8>,
) -> ApiResult<ImportReport> {
    let (state, dry_run, room) = (canvas.state(), request.dry_run, super::room());
    let gauge = Arc::new(Gauge::within(room, room / STORED_BYTES));
    turn.show(ImportStep::Reading(gauge.clone()));
    let (report, goals) = tokio::task::spawn_blocking(move || plan(&state, &request, &bytes, gauge)).await??;
    if bytes_to_store(&goals) > super::room() {
        return Err(refusal(&ImportError::out_of_memory()).into());
    }
    if !dry_run && !goals.is_empty() {
        turn.show(ImportStep::Adding { tasks: report.new, canvas: canvas.code().to_owned() });
        let sent = CommandRequest { command: Command::Import { goals }, request: None, agent: None };
        commands.submit(app, canvas, caller, sent).await?;
    }
    Ok(ImportReport { code: canvas.code().to_owned(), dry_run, ..report })
}

pub(super) fn refusal(error: &ImportError) -> Refusal {
    let message = error.to_string();
    if error.remedy == Some(Remedy::Split) { Refusal::too_large(message) } else { Refusal::invalid(message) }
}

fn bytes_to_store(goals: &[ImportedGoal]) -> usize {
    let of_task = |ImportedTask { draft, .. }: &ImportedTask| {
        let texts =
            [&*draft.title, &draft.body, &draft.done_when].into_iter().chain(draft.files.iter().map(String::as_str));
        let entries = draft.files.len() + draft.depends_on.len();
        STORED_BYTES + entries * STORED_ENTRY_BYTES + texts.map(str::len).sum::<usize>() * STORED_TEXT_COPIES
    };
    let of_goal = |goal: &ImportedGoal| STORED_BYTES + goal.brief.len() * STORED_TEXT_COPIES;
    goals.iter().map(|goal| of_goal(goal) + goal.tasks.iter().map(of_task).sum::<usize>()).sum()
}

fn plan(
    canvas: &Canvas,
    request: &ImportRequest,
    bytes: &[u8],
    gauge: Arc<Gauge>,
) -> Result<(ImportReport, Vec<ImportedGoal>), Refusal> {
    let columns = request.columns.parse().map_err(|error| refusal(&error))?;
    let options = Options { path: request.path.clone(), encoding: request.encoding.clone(), columns, gauge };
    let listing = listing(request, bytes)?;
    let files: Vec<_> = listing.iter().map(|(name, bytes)| SourceFile { name, bytes }).collect();
    let mut backlog = match import::read(&files, &options) {
        Ok(backlog) => backlog,
        Err(error) if request.offer_choices => return Ok((open_question(error, &files, &options)?, Vec::new())),
        Err(error) => return Err(refusal(&error)),
    };
    for task in &mut backlog.tasks {
        if let Some(id) = exported_from(canvas, task) {
            (task.key, task.recognition) = (id.to_string(), Recognition::Known);
        }
    }
    let source = (request.name.as_str(), request.path.as_deref());
    backlog.identify(source, canvas.import_keys(), |key| title_of(canvas, canvas.imported(key)?));
    let goals = backlog.goals(canvas.open_goals().filter_map(|goal| goal.source.as_deref()));
    let mut report = describe(canvas, &backlog, &goals);
    if request.offer_choices {
        report.choices.extend(choices::encoding(&files, &options, false));
        report.choices.extend(backlog.columns.iter().flat_map(choices::columns));
    }
    Ok((report, goals))
}

/// Each file's name and bytes.
fn listing<'a>(request: &ImportRequest, bytes: &'a [u8]) -> Result<Vec<(String, &'a [u8])>, Refusal> {
    if !request.folder {
        return Ok(vec![(request.name.clone(), bytes)]);
    }
    let malformed = || Refusal::invalid("A folder is a line of `[path, length]` pairs, then exactly those bytes.");
    let (listing, mut rest) = bytes.split_at(bytes.iter().position(|byte| *byte == b'\n').ok_or_else(malformed)? + 1);
    let listing: Vec<(String, usize)> = serde_json::from_slice(listing).map_err(|_| malformed())?;
    let files: Option<Vec<_>> =
        listing.into_iter().map(|(name, length)| Some((name, rest.split_off(..length)?))).collect();
    files.filter(|_| rest.is_empty()).ok_or_else(malformed)
}

/// A reading that failed, with the choices that could mend it. If there are none, it is refused.
fn open_question(error: ImportError, files: &[SourceFile], options: &Options) -> Result<ImportReport, Refusal> {
    let mut offered = Vec::from_iter(choices::encoding(files, options, error.remedy == Some(Remedy::NameEncoding)));
    let advice = match &error.remedy {
        Some(Remedy::NameEncoding) => " Choose the encoding in which its words look right.",
        Some(Remedy::ChooseColumns(columns)) => {
            offered.extend(choices::columns(columns));
            " Choose what the columns hold."
        }
        None if !offered.is_empty() => "",
        _ => return Err(refusal(&error)),
    };
    let problem = Some(format!("{}{advice}", ImportError { remedy: None, ..error }));
    Ok(ImportReport { problem, choices: offered, ..ImportReport::default() })
}

fn title_of(canvas: &Canvas, id: TaskId) -> Option<String> {
    Some(canvas.tasks.get(&id)?.spec.title.to_string())
}

/// The task that a row or an item is, where it comes from this canvas's own CSV or Markdown export.
fn exported_from(canvas: &Canvas, task: &BacklogTask) -> Option<TaskId> {
    let id = task.id.as_deref().filter(|id| id.starts_with("tdm-"))?.parse().ok()?;
    title_of(canvas, id)?.split_whitespace().eq(task.title.split_whitespace()).then_some(id)
}

fn describe(canvas: &Canvas, backlog: &Backlog, goals: &[ImportedGoal]) -> ImportReport {
    let id = |task: &BacklogTask| canvas.imported(&task.key).map_or_else(|| task.key.clone(), |id| id.to_string());
    let those = |recognition| backlog.tasks.iter().filter(move |task| task.recognition == recognition);
    let warning = |recognition, what: &str, name: &dyn Fn(&BacklogTask) -> String| {
        let first = name(those(recognition).next()?);
        let others = Some(those(recognition).count() - 1).filter(|count| *count > 0);
        Some(format!("{what}: {first}{}.", others.map(|count| format!(" and {count} more")).unwrap_or_default()))
    };
    let doubts = [
        warning(Recognition::Retitled, "Imported before under the same id but another title, and left unchanged", &id),
        warning(Recognition::Namesake, "New, though another source gave a task of the same title", &BacklogTask::name),
    ];
    let mut warnings: Vec<_> = doubts.into_iter().flatten().collect();
    let more = (warnings.len() + backlog.warnings.len()).saturating_sub(LINES_SHOWN - 1);
    warnings.extend(backlog.warnings.iter().take(LINES_SHOWN - 1 - warnings.len()).cloned());
    warnings.extend((more > 0).then(|| format!("There are {more} more warnings.")));
    let known = those(Recognition::Retitled).chain(those(Recognition::Known));
    let known = known.map(|task| format!("{} is here already, as {}.", task.name(), id(task)));
    let new = || goals.iter().flat_map(|goal| &goal.tasks);
    ImportReport {
        format: backlog.format.name().to_owned(),
        tasks: backlog.tasks.len(),
        open: backlog.count(ImportedStatus::Open),
        done: backlog.count(ImportedStatus::Done),
        dropped: backlog.count(ImportedStatus::Dropped),
        dependencies: backlog.dependencies,
        skipped: backlog.skipped,
        new: new().count(),
        without_done_when: new().filter(|task| is_open(task) && task.draft.done_when.is_blank()).count(),
        goals: goals.iter().take(GOALS_SHOWN).map(group).collect(),
        warnings,
        not_added: known.take(LINES_SHOWN).chain(backlog.skipped_names.iter().cloned()).collect(),
        columns: backlog.columns.iter().flat_map(choices::as_flags).collect(),
        ..ImportReport::default()
    }
}

fn is_open(task: &ImportedTask) -> bool {
    task.status == ImportedStatus::Open
}

fn group(goal: &ImportedGoal) -> ImportedGroup {
    let open_first =
        goal.tasks.iter().filter(|task| is_open(task)).chain(goal.tasks.iter().filter(|task| !is_open(task)));
    let sample = open_first.take(TITLES_SHOWN).map(|task| task.draft.title.excerpt(TITLE_CHARS).to_string()).collect();
    ImportedGroup { title: goal.title.excerpt(TITLE_CHARS).to_string(), tasks: goal.tasks.len(), sample }
}
