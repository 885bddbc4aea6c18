use client::Access;
use jiff::{Span, ZonedDateTime};
use local::terminal::one_line;
use local::words::{count, date_time, name};
use shared::api::{CanvasDigest, Since};
use shared::view::{Condition, Digest, Standing};
use shared::{GoalId, Text, Timestamp};

use crate::Context;
use crate::everywhere::{self, OnCanvas};
use crate::output::{Sheet, inbox};

/// Say what landed while you were away, what is stuck and what deserves a look
#[derive(clap::Args)]
pub struct Args {
    /// How far back, such as 8h or 3d, or a date such as 2026-05-01
    #[arg(long, value_name = "WHEN", default_value = "24h", value_parser = moment)]
    since: Timestamp,
    /// For every canvas of this home [default: outside a repository]
    #[arg(long)]
    all: bool,
}

pub async fn run(args: Args, context: &Context) -> anyhow::Result<()> {
    let since = format!("Since {}", date_time(args.since));
    if !context.means_all(args.all, Access::Agent).await? {
        let digest = context.canvas(Access::Agent).await?.digest(args.since).await?;
        return context.print(&digest, || describe(&since, &digest, context.code.as_deref()));
    }
    let all =
        context.ask_everywhere::<Vec<CanvasDigest>>("/digest", &Since { since: Some(args.since) }).await?.concat();
    let json: Vec<_> = all.iter().map(|it| OnCanvas::new(&it.canvas, &it.digest)).collect();
    context.print(&json, || describe_all(&since, &all))
}

fn describe_all(since: &str, all: &[CanvasDigest]) -> String {
    let sum = |of: &dyn Fn(&Digest) -> usize| all.iter().map(|it| of(&it.digest)).sum::<usize>();
    let (done, cost) = (sum(&|it| it.done), all.iter().map(|it| it.digest.cost).sum::<shared::Cost>());
    let tally = format!("{}: {}", count(done, "task"), Standing::tally(|standing| sum(&|it| it.with(standing))));
    let (quiet, eventful): (Vec<_>, Vec<_>) = all.iter().partition(|it| it.digest.is_quiet());
    let whole = Sheet::new(format!("{since}, on every canvas"))
        .field("Done", if done == 0 { "nothing" } else { &tally })
        .field("Cost", if shared::is_default(&cost) { String::new() } else { cost.to_string() })
        .field("For you", count(sum(&|it| it.stuck.len()), "thing"))
        .list("All quiet", quiet.iter().map(|it| everywhere::name(&it.canvas)));
    let each = eventful.iter().map(|it| describe(&everywhere::name(&it.canvas), &it.digest, Some(&it.canvas.code)));
    std::iter::once(whole.to_string()).chain(each).collect::<Vec<_>>().join("\n\n")
}

fn moment(text: &str) -> Result<Timestamp, &'static str> {
    let now = ZonedDateTime::now();
    let back = || Some(now.checked_sub(text.parse::<Span>().ok()?.abs()).ok()?.timestamp());
    let local = || {
        Some(text.parse::<jiff::civil::DateTime>().ok()?.to_zoned_datetime(now.time_zone().clone()).ok()?.timestamp())
    };
    let moment = text.parse::<jiff::Timestamp>().ok().or_else(back).or_else(local);
    moment.map(|moment| Timestamp(moment.as_millisecond())).ok_or("write it like 8h, 3d or 2026-05-01")
}

fn describe(heading: &str, digest: &Digest, canvas: Option<&str>) -> String {
    let task = |it: &Condition| format!("{} {} ({})", it.task, one_line(&it.title), name(&it.standing));
    let goal = |(id, title): &(GoalId, Text)| format!("{id} {title}");
    let done = format!("{}: {}", count(digest.done, "task"), Standing::tally(|standing| digest.with(standing)));
    let looks = digest.worth_a_look.iter();
    let sheet = Sheet::new(heading)
        .field("Done", if digest.done == 0 { "nothing" } else { &done })
        .list("Landed", digest.landed.iter().map(task))
        .list("Not merged", digest.unmerged.iter().map(task))
        .list("Merged", digest.merged_goals.iter().map(goal))
        .list("Dropped", digest.dropped_goals.iter().map(goal))
        .list("No worker", digest.unattended_goals.iter().map(goal))
        .list("Worth a look", looks.map(|look| format!("{} {}\n{}", look.task, look.title, look.reasons.join(" "))))
        .field("Cost", if shared::is_default(&digest.cost) { String::new() } else { digest.cost.to_string() });
    match digest.stuck.is_empty() {
        true if !digest.unattended_goals.is_empty() => {
            format!("{sheet}\n\nWork waits for a worker. `tandem status` says why.")
        }
        true => format!("{sheet}\n\nNothing waits for you."),
        false => format!("{sheet}\n\nWaiting for you:\n\n{}", inbox::items(&digest.stuck, canvas)),
    }
}
