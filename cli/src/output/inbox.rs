//! What waits for a person, each with the commands that answer it.

use local::words::{ago, count, name};
use shared::api::CanvasInfo;
use shared::view::{Ask, InboxItem};
use shared::{Cause, Need};

use super::Sheet;
use super::goal::with_plan;
use super::task::said;

/// With `canvas`, the commands work from any folder.
pub fn items(items: &[InboxItem], canvas: Option<&str>) -> String {
    items.iter().map(|item| sheet(item, "", canvas).to_string()).collect::<Vec<_>>().join("\n\n")
}

pub fn of_canvases(items: &[(&CanvasInfo, &InboxItem)]) -> String {
    let sheets = items.iter().map(|(canvas, item)| sheet(item, &format!("{}  ", canvas.name), Some(&canvas.code)));
    sheets.map(|sheet| sheet.to_string()).collect::<Vec<_>>().join("\n\n")
}

pub fn issue_troubles(troubles: &[shared::Text]) -> impl Iterator<Item = String> {
    troubles.iter().map(|trouble| format!("GitHub issues: {}", local::terminal::one_line(trouble)))
}

fn sheet(item: &InboxItem, place: &str, canvas: Option<&str>) -> Sheet {
    let tandem = canvas.map_or("tandem".to_owned(), |code| format!("tandem --canvas {code}"));
    let (asks, commands) = question(item);
    let heading = format!("{place}{}  {}  ({})", item.subject, item.title, ago(item.since));
    let offered = if let Ask::Need { need } = &item.ask { options(need) } else { Vec::new() };
    let sheet = Sheet::new(heading).field("Asks", asks).list("Options", offered);
    with_plan(sheet, &item.plan, matches!(item.ask, Ask::Plan { .. }))
        .list("Note", item.surprises.iter().flat_map(|it| it.lines()))
        .list("Answer", commands.iter().map(|it| format!("{tandem} {it}")))
}

/// A question's options, as [`Need::read_answer`] takes them.
pub fn options(need: &Need) -> Vec<String> {
    let line =
        |(number, option)| if need.is_numbered() { format!("{number}. {option}") } else { format!("- {option}") };
    (1..).zip(&need.options).map(line).collect()
}

fn question(item: &InboxItem) -> (String, Vec<String>) {
    let id = item.subject;
    let on = |command: &str| format!("{command} {id}");
    let because = |command: &str| format!("{command} {id} --reason …");
    let settle = || format!("settle {id} FINDING --uphold|--waive");
    match &item.ask {
        Ask::Plan { proposed } => {
            let revise = format!("{}   # have it revised", because("send-back"));
            (format!("A plan of {}", count(*proposed as usize, "task")), vec![on("approve"), revise, because("reject")])
        }
        Ask::Need { need } => {
            let commands = match need.cause {
                Cause::Question if need.is_numbered() => vec![format!("answer {id} NUMBER"), format!("answer {id} …")],
                Cause::Question => vec![format!("answer {id} …")],
                Cause::Dispute => vec![on("show"), settle()],
                Cause::Rounds | Cause::RedBase => vec![on("retry"), because("waive")],
                Cause::Failures | Cause::Expiries | Cause::Refused | Cause::Locks => vec![on("retry")],
            };
            (said(&name(&need.cause), &need.detail), commands)
        }
        Ask::Accept => ("Its result waits for your acceptance".into(), vec![on("accept"), because("send-back")]),
        Ask::NoReviewer { hurdle, unknown_producer: false, untaken: Some(role) } => (
            format!("Its {} cannot start: no connected worker takes the {role} role", name(hurdle)),
            vec!["worker".into(), because("waive")],
        ),
        Ask::NoReviewer { hurdle, unknown_producer, .. } => {
            let why = if *unknown_producer { "its producer's model is unknown" } else { "no worker has another model" };
            let same_model = format!("run {} --review same-model", item.goal);
            let commands = vec!["worker --model MODEL".into(), same_model, because("waive")];
            (format!("Its {} cannot start: {why}", name(hurdle)), commands)
        }
        Ask::NoModel { role, model } => (
            format!("Its {role} waits for {model}, which no connected worker offers"),
            vec!["worker --model MODEL".into(), format!("goal --amend {id} --model {role}=MODEL")],
        ),
        Ask::NoPrice { computer, model } => (
            format!(
                "Its budget cannot be kept: {} has no price on {computer}. Set that account's `price` in config.toml \
                and start its worker again, or",
                model.as_deref().unwrap_or("the agent")
            ),
            vec!["worker --price-per-mission DOLLARS".into(), format!("goal --amend {id} --budget 0")],
        ),
        Ask::BrokenDependency { dependency, state } => (
            format!("It depends on {dependency}, which was {state}"),
            vec![format!("amend {id} --depends-on …"), on("cancel"), format!("undo {dependency}")],
        ),
        Ask::Flag { flag } => (said(&name(&flag.kind), &flag.detail), vec![format!("amend {id} …"), on("dismiss")]),
        Ask::BrokenProof { detail } => (
            detail.to_string(),
            vec![
                format!("{}   # have it fixed", because("send-back")),
                format!("{}   # accept it as superseded", because("waive")),
                format!("{}   # run it again", on("retry")),
            ],
        ),
        Ask::Findings => ("It has open findings".into(), vec![on("show"), settle(), because("waive")]),
        Ask::Budget => ("It has reached its budget".into(), vec![format!("goal --amend {id} --budget DOLLARS")]),
        Ask::WorkerTrouble { computer, message } => {
            (format!("The worker on {computer} rests, and tries again by itself. {message}"), vec!["workers".into()])
        }
        Ask::Merge => ("Its work is ready".into(), vec![on("closeout"), on("merge"), because("send-back")]),
        Ask::NothingToDo { why } => (
            why.iter()
                .fold("Nothing is left to do, and nothing to merge.".to_owned(), |all, it| format!("{all}\n{it}")),
            vec![format!("{}   # agree", on("close")), format!("{}   # say what you want", because("send-back"))],
        ),
        Ask::SchedulePaused { schedule } => (
            format!("{schedule} is paused: this run of it failed, and so did the two before"),
            vec![on("show"), format!("schedule resume {schedule}"), format!("schedule remove {schedule}")],
        ),
        Ask::Issue { news, about, text, .. } => {
            let (yes, no) = if text.is_empty() { ("   # close the goal", "   # go on") } else { ("", "") };
            let commands = vec![format!("issue let-in {id} {news}{yes}"), format!("issue dismiss {id} {news}{no}")];
            (format!("{about}\n{text}"), commands)
        }
        Ask::Rule { rule } => (
            format!("Keep this as a rule? {}", rule.text),
            vec![format!("rule accept {}", rule.id), format!("rule drop {}", rule.id)],
        ),
    }
}
