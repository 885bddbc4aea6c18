//! `tandem` alone: where things stand, and what to do next. It starts and makes nothing.

use client::{CanvasClient, Client, daemon};
use local::terminal::one_line;
use local::words::{count, counts};
use serde::Serialize;
use shared::Cause;
use shared::api::{CanvasInbox, JointInbox, ServerInfo};
use shared::view::{Ask, InboxItem};

use crate::output::{stall, task};
use crate::{Context, everywhere, running_server};

const LISTED_MAX: usize = 5;
const DO: (&str, &str) = ("tandem do 'TEXT'", "have an agent do one job, from words to merged");
const GOAL: (&str, &str) = ("tandem goal 'TEXT'", "have larger work planned first");
const DEMO: (&str, &str) = ("tandem demo", "watch scripted agents work on a sample");

#[derive(Clone, Copy, PartialEq, PartialOrd, Eq, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
enum Situation {
    New,
    Stopped,
    Outdated,
    NoCanvas,
    Idle,
    Working,
    Stalled,
    NeedsYou,
}

#[derive(Serialize)]
struct Bearings {
    state: Situation,
    /// This repository's.
    canvas: Option<String>,
    lines: Vec<String>,
    next: Vec<Suggestion>,
}

#[derive(Serialize)]
struct Suggestion {
    command: String,
    does: &'static str,
}

pub async fn show(context: &Context) -> anyhow::Result<()> {
    let found = running_server::ask(context, async |client: Client| look(context, client).await).await?;
    let mut bearings = found.unwrap_or_else(|| without_server(context));
    bearings.suggest(("tandem --help", "list the everyday commands"));
    context.print(&bearings, || {
        let width = bearings.next.iter().map(|it| it.command.len()).max().unwrap_or_default();
        let next: Vec<_> = bearings.next.iter().map(|it| format!("  {:width$}  {}", it.command, it.does)).collect();
        format!("{}\n\n{}", bearings.lines.join("\n"), next.join("\n"))
    })
}

fn without_server(context: &Context) -> Bearings {
    if !context.home.has_record() {
        let mut bearings = Bearings::new(Situation::New, "Tandem has not been used on this computer yet.");
        bearings.begin(context);
        return bearings;
    }
    let mut bearings = Bearings::new(Situation::Stopped, "Tandem is not running, so no work goes on.");
    bearings.suggest(("tandem inbox --all", "start it, and see what waits for you"));
    bearings.suggest(("tandem start --workers 1", "start it with a worker, and open the board"));
    if context.repository.is_some() {
        bearings.suggest(DO);
    }
    bearings
}

async fn look(context: &Context, client: Client) -> anyhow::Result<Bearings> {
    if let Some(ServerInfo { version, .. }) = context.home.running_server().filter(|_| client.is_local())
        && daemon::is_older(&version)
    {
        let mut bearings = Bearings::new(Situation::Outdated, &format!("An older Tandem, {version}, is running."));
        bearings.suggest(("tandem stop && tandem start", "start this one in its place"));
        return Ok(bearings);
    }
    let mut others = client.get::<JointInbox>("/inbox").await?.canvases;
    let code = match (&context.code, &others[..]) {
        (Some(code), _) => Some(code.clone()),
        (None, [only]) if !client.is_local() => Some(only.canvas.code.clone()),
        (None, _) => context.bound_canvas(&client).await?.map(|canvas| canvas.code),
    };
    others.retain(|other| Some(&other.canvas.code) != code.as_ref());
    let mut bearings = match (code, &context.repository) {
        (Some(code), _) => {
            let here = CanvasClient { client, code };
            let (canvas, items, stalls, view) =
                tokio::try_join!(here.get(""), here.inbox(), here.stalls(), here.view())?;
            of_canvas(
                &CanvasInbox { canvas, items, stalls, working: view.working, issue_troubles: view.issue_troubles },
                context.code.as_deref(),
            )
        }
        (None, None) if !others.is_empty() => return Ok(of_all(&others)),
        (None, repository) => {
            let lack = if repository.is_some() { "this repository has no canvas" } else { "it has no canvas" };
            let mut bearings = Bearings::new(Situation::NoCanvas, &format!("Tandem is running, and {lack} yet."));
            bearings.begin(context);
            bearings
        }
    };
    let elsewhere: usize = others.iter().map(|other| asks(other).count()).sum();
    if elsewhere > 0 {
        bearings.lines.push(format!("On other canvases: {} for you.", count(elsewhere, "thing")));
        bearings.suggest(("tandem inbox --all", "see what waits on every canvas"));
    }
    Ok(bearings)
}

fn of_canvas(inbox: &CanvasInbox, named: Option<&str>) -> Bearings {
    let mut bearings = Bearings::new(situation(inbox), &summary(inbox));
    bearings.canvas = Some(inbox.canvas.code.clone());
    let asked = asks(inbox).map(|item| format!("  {}  {}  (waits for you)", item.subject, one_line(&item.title)));
    let held = inbox.working.iter().map(|it| format!("  {}  {}  ({})", it.subject, it.title, task::holder(&it.hold)));
    bearings
        .lines
        .extend(asked.take(LISTED_MAX).chain(held.take(LISTED_MAX).map(|line| format!("  {}", one_line(line.trim())))));
    bearings.lines.extend(stall::lines(&inbox.stalls, named).lines().map(String::from));
    bearings.lines.extend(crate::output::inbox::issue_troubles(&inbox.issue_troubles).take(LISTED_MAX));

    let tandem = named.map_or("tandem".to_owned(), |code| format!("tandem --canvas {code}"));
    if let Some(first) = asks(inbox).next() {
        for (command, does) in answers(first) {
            bearings.suggest((&format!("{tandem} {command} {}", first.subject), does));
        }
        bearings.suggest((&format!("{tandem} inbox"), "read what waits for you, and how to answer"));
    }
    match inbox.working.iter().find(|it| it.hold.mission.is_some()) {
        Some(it) => {
            bearings.suggest((&format!("{tandem} mission {}", it.subject), "follow it live"));
            bearings.suggest((&format!("{tandem} tell {} 'TEXT'", it.subject), "send its agent a message"));
        }
        None if bearings.state == Situation::Idle && named.is_none() => {
            [DO, GOAL].into_iter().for_each(|it| bearings.suggest(it))
        }
        None => bearings.suggest((&format!("{tandem} list"), "list the tasks")),
    }
    bearings.suggest((&format!("{tandem} open"), "open the board"));
    bearings
}

fn of_all(canvases: &[CanvasInbox]) -> Bearings {
    let state = canvases.iter().map(situation).max().unwrap_or(Situation::Idle);
    let mut bearings =
        Bearings { state, canvas: None, lines: canvases.iter().map(summary).collect(), next: Vec::new() };
    if state == Situation::NeedsYou {
        bearings.suggest(("tandem inbox", "read what waits for you, and how to answer"));
    }
    if canvases.iter().any(|inbox| !inbox.stalls.is_empty()) {
        bearings.suggest(("tandem status", "see why work stands still"));
    }
    bearings.suggest(("tandem digest", "see what landed in the last day"));
    bearings.suggest((DO.0, "in a repository: have an agent do one job"));
    bearings
}

fn asks(inbox: &CanvasInbox) -> impl Iterator<Item = &InboxItem> {
    inbox.items.iter().filter(|item| item.is_counted())
}

/// The usual way to deal with an item. The inbox has the other ways, and those of rarer items.
fn answers(item: &InboxItem) -> &'static [(&'static str, &'static str)] {
    match &item.ask {
        Ask::Plan { .. } => &[("approve", "read its plan, and say yes or no")],
        Ask::Need { need } if need.cause == Cause::Question => &[("answer", "read its question, and answer")],
        Ask::Accept => &[("diff", "read its result"), ("accept", "accept that")],
        Ask::Merge => &[("diff", "read its result"), ("merge", "merge that")],
        _ => &[],
    }
}

fn situation(inbox: &CanvasInbox) -> Situation {
    match inbox.working[..] {
        _ if asks(inbox).next().is_some() => Situation::NeedsYou,
        [] if !inbox.stalls.is_empty() => Situation::Stalled,
        [] if inbox.canvas.counts.open() == 0 => Situation::Idle,
        _ => Situation::Working,
    }
}

fn summary(inbox: &CanvasInbox) -> String {
    let now = match (situation(inbox), asks(inbox).count()) {
        _ if inbox.canvas.damage.is_some() => "its record is damaged; run `tandem verify`".to_owned(),
        (_, 1) => "1 thing waits for you".to_owned(),
        (_, many @ 2..) => format!("{many} things wait for you"),
        (Situation::Working, _) => "work is under way, and nothing waits for you".to_owned(),
        (Situation::Stalled, _) => "work stands still".to_owned(),
        _ => "nothing is running, and nothing waits for you".to_owned(),
    };
    let tasks = if shared::is_default(&inbox.canvas.counts) {
        String::new()
    } else {
        format!(" Tasks: {}.", counts(inbox.canvas.counts))
    };
    format!("{}: {now}.{tasks}", everywhere::name(&inbox.canvas))
}

impl Bearings {
    fn new(state: Situation, line: &str) -> Self {
        Self { state, canvas: None, lines: vec![line.to_owned()], next: Vec::new() }
    }

    fn suggest(&mut self, (command, does): (&str, &'static str)) {
        self.next.push(Suggestion { command: command.to_owned(), does });
    }

    /// The first steps.
    fn begin(&mut self, context: &Context) {
        if context.repository.is_none() {
            self.lines.push("This folder is in no git repository. Go to your project, and there:".into());
        }
        [DO, ("tandem start", "make this repository's canvas, and open its board"), DEMO]
            .into_iter()
            .for_each(|it| self.suggest(it));
    }
}
