//! Reports a mission's outcome to the server, and tells the log and the terminal what became of it.

use local::Failure;
use local::terminal::{note, one_line};
use local::words::{joined, short_commit, tail};
use shared::{Command, Ending, LeaseId, Outcome, Reply, Trace, limits};

use super::link::Link;
use super::log::MissionLog;

/// Gives the outcome back if the server took it.
pub async fn finish(
    link: &Link,
    log: &MissionLog,
    lease: LeaseId,
    name: &str,
    mut outcome: Outcome,
    trace: Trace,
) -> Option<Outcome> {
    if let Outcome::Failed { reason } | Outcome::HandedBack { reason } = &mut outcome {
        *reason = tail(&log.redact(reason), limits::OUTPUT_BYTES).into();
    }
    log.say(&describe(&outcome));
    log.flush(link, lease).await;
    let report = |outcome| link.command(Command::FinishMission { lease, outcome, trace: trace.clone() });
    let error = match report(outcome.clone()).await {
        Ok(reply) => {
            let (ruling, needs_you) = match reply {
                Reply::Ended { ending, needs_you } => (overruled(&outcome, ending), needs_you),
                _ => (None, false),
            };
            if let Some(ruling) = ruling {
                log.say(ruling);
                log.flush(link, lease).await;
            }
            note(format!("{name}: {}", ruling.map_or_else(|| one_line(&describe(&outcome)), String::from)));
            if needs_you {
                note(format!("{name}: it needs a person. See `tandem inbox`."));
            }
            return Some(outcome);
        }
        Err(error) => error,
    };
    note(format!("{name}: {}", one_line(&format!("{error:#}"))));
    // An outcome that the rules refuse must not leave the lease to run out.
    if Failure::is(&error, "task_changed") {
        report(Outcome::HandedBack { reason: format!("{error:#}").into() }).await.ok();
    } else if !Failure::is(&error, "lease_lost") {
        report(failed(&error)).await.ok();
    }
    None
}

pub fn failed(error: &anyhow::Error) -> Outcome {
    Outcome::Failed { reason: format!("{error:#}").into() }
}

fn describe(outcome: &Outcome) -> String {
    match outcome {
        Outcome::Finished { work: Some(work), .. } => format!("finished with commit {}", short_commit(&work.commit)),
        Outcome::Finished { .. } => "finished".into(),
        Outcome::Merged { to, .. } => format!("merged as {}", short_commit(to)),
        Outcome::BatchMerged { merges } => {
            let head = merges.last().map_or("", |merge| &merge.to);
            format!("merged {} as {}", joined(merges.iter().map(|merge| &merge.task)), short_commit(head))
        }
        Outcome::BatchRed { tasks, receipt } => format!("a check failed on {} together ({receipt})", joined(tasks)),
        Outcome::Clash { receipt, rival } => format!("a check fails together with {rival} ({receipt})"),
        Outcome::Conflict { files, .. } => format!("conflict in {}", files.join(", ")),
        Outcome::Red { receipt, on_base: true, .. } => format!("a check fails without this work too ({receipt})"),
        Outcome::Red { receipt, .. } => format!("a check failed ({receipt})"),
        Outcome::Failed { reason } => format!("failed. {reason}"),
        Outcome::HandedBack { reason } => format!("handed back. {reason}"),
    }
}

/// What to say instead, where the rules did not take a clean end for a finished mission.
fn overruled(outcome: &Outcome, ending: Ending) -> Option<&'static str> {
    match ending {
        _ if !matches!(outcome, Outcome::Finished { .. } | Outcome::Merged { .. } | Outcome::BatchMerged { .. }) => {
            None
        }
        Ending::Failed => Some("failed, as it left no result that counts"),
        Ending::HandedBack => Some("handed back, to be done again"),
        Ending::Question => Some("asked a question"),
        _ => None,
    }
}
