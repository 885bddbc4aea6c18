use client::Access;
use local::terminal::{one_line, say, say_json};
use local::words;
use shared::api::{EventFilter, EventPage};
use shared::{Entry, Subject};

use crate::Context;

/// Print the record, oldest first
///
/// With --json, each event is one line with `seq`, `at`, `actor` and `kind`.
#[derive(clap::Args)]
pub struct Args {
    /// Only this task, or this goal and its tasks
    id: Option<Subject>,
    /// Keep printing events as they happen
    #[arg(long, short)]
    follow: bool,
    /// Only the last N
    #[arg(long, short = 'n', value_name = "N", value_parser = clap::value_parser!(u16).range(1..=1_000), conflicts_with = "after")]
    last: Option<u16>,
    /// Only events after this `seq`
    #[arg(long, value_name = "SEQ")]
    after: Option<u64>,
    /// Only these kinds, separated by commas
    #[arg(long)]
    kind: Option<String>,
    /// Only what this person or agent did
    #[arg(long, value_name = "NAME")]
    actor: Option<String>,
}

pub async fn run(args: Args, context: &Context) -> anyhow::Result<()> {
    let mut canvas = context.canvas(Access::Agent).await?;
    // A follower must not bring back a server that was stopped.
    canvas.client = canvas.client.without_starting();
    let Args { id: subject, follow, last, after, kind, actor } = args;
    let mut filter = EventFilter { subject, after, kind, actor, limit: Some(1_000), ..EventFilter::default() };
    if let Some(last) = last {
        let newest = EventFilter { newest_first: true, limit: Some(last.into()), ..filter.clone() };
        let page: EventPage = canvas.query("/events", &newest).await?;
        filter.after = Some(page.events.last().map_or(page.seq, |oldest| oldest.seq - 1));
    }
    loop {
        let page: EventPage = canvas.query("/events", &filter).await?;
        page.events.iter().try_for_each(|entry| print(entry, context.json))?;
        if !page.more && !follow {
            return Ok(());
        }
        let printed = page.events.last().map(|entry| entry.seq);
        filter.after = filter.after.max(printed).max(Some(page.seq).filter(|_| !page.more));
        (filter.epoch, filter.wait) = (Some(page.epoch), follow.then_some(50));
    }
}

fn print(entry: &Entry, as_json: bool) -> anyhow::Result<()> {
    if as_json {
        return say_json(entry);
    }
    // An agent picks its own name, and cannot pick whose it is.
    let verified = entry.actor.person.as_ref().filter(|_| entry.actor.account.is_some());
    let whose = verified.map(|person| format!(" (for {person})")).unwrap_or_default();
    let sentence = one_line(&format!("{}{whose} {}", entry.actor.name, entry.event.sentence(&entry.actor)));
    say(format!("{:>6}  {}  {sentence}", entry.seq, words::date_time(entry.at)));
    Ok(())
}
