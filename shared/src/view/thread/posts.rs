//! What each event says in a thread.

use std::sync::Arc;

use super::messages::{message_post, reply_post};
use crate::api::thread::{Post, PostKind};
use crate::*;

impl Canvas {
    /// Nothing for bookkeeping, and for what another event tells better.
    pub(super) fn post(&self, entry: &Entry, thread: Subject) -> Option<Post> {
        use PostKind as Kind;
        let subject = entry.event.subject()?;
        let trail = self.trail(subject).ok()?;
        let (by, none) = (author(entry, trail), Text::default());
        let post = |kind, did: &str, text: &Text| Post::new(kind, subject, entry.at, &by, did, text);
        let is_answer = |decision: &Decision| decision.kind == DecisionKind::Answered && decision.at == entry.at;
        let is_account = |message: &Message| message.of_brief && message.at == entry.at;
        Some(match &entry.event {
            // Tandem tells running agents of a new answer or brief, which a thread is to say only once.
            Event::Told { of_brief: true, .. } if subject == thread && trail.decisions.iter().any(is_answer) => {
                return None;
            }
            Event::GoalAmended { brief: Some(_), .. } if trail.messages.iter().any(is_account) => return None,
            Event::Told { message, .. } => {
                let message = trail.messages.iter().find(|it| it.id == *message)?;
                let is_for_thread = match thread {
                    Subject::Task(id) if thread != subject => {
                        self.task(id).ok()?.state.name().is_open()
                            || message.hearings.iter().any(|it| it.subject == thread)
                    }
                    _ => true,
                };
                let reader = if let Subject::Task(_) = thread { thread } else { subject };
                is_for_thread.then(|| message_post(subject, message, thread, || self.prospect(reader)))?
            }
            Event::Responded { message, lease, text, .. } => {
                let messages = trail.messages.iter().chain(&self.goal_of(subject).ok()?.trail.messages);
                let mut responses = messages.filter(|it| it.id == *message).flat_map(|it| &it.responses);
                let response = responses.find(|response| response.lease == *lease)?;
                Post { at: entry.at, text: text.clone(), ..reply_post(response) }
            }

            Event::GoalCreated { .. } => post(Kind::Decision, "set the goal", &none),
            Event::TaskProposed { .. } => post(Kind::Plan, "proposed", &none),
            Event::PlanExplained { assumptions, .. } if assumptions.is_empty() => return None,
            Event::PlanExplained { assumptions, .. } => {
                Post { points: assumptions.iter().map(Text::to_string).collect(), ..post(Kind::Plan, "assumed", &none) }
            }
            Event::Approved { rule: Some(rule), .. } => Post {
                aside: format!("By the gate rule {rule}."),
                ..post(Kind::Decision, "approved", &none).by_tandem()
            },
            Event::Approved { gate: Gate::Human, .. } => post(Kind::Decision, "approved", &none),
            Event::Approved { gate, .. } => {
                let approved = post(Kind::Decision, "approved", &none);
                let approved = if *gate == Gate::Reviewer { approved } else { approved.by_tandem() };
                Post { aside: format!("Under the {} gate.", words(gate)), ..approved }
            }
            Event::Rejected { reason, restores: true, .. } => Post {
                aside: "Only the amendment. What was approved before goes on.".to_owned(),
                ..post(Kind::Decision, "rejected", reason)
            },
            Event::Rejected { reason, .. } => post(Kind::Decision, "rejected", reason),
            Event::Amended { reason, .. } => post(Kind::Decision, "amended", reason),
            Event::Decided { decision: DecisionKind::Answered, reason, .. } => post(Kind::Answer, "answered", reason),
            Event::Decided { decision, undoes, reason, .. } => post(Kind::Decision, &ruled(*decision, *undoes), reason),

            Event::Moved { to: State::NeedsYou { need, .. }, .. } | Event::GoalStalled { need, .. } => match need.cause
            {
                Cause::Question => Post {
                    points: need.options.iter().map(Text::to_string).collect(),
                    ..post(Kind::Question, "asked", &need.detail)
                },
                cause => {
                    post(Kind::Trouble, "needs a person", &need.detail).marked(words(&cause), Some(false)).by_tandem()
                }
            },
            Event::Completed { claim, .. } => post(Kind::Result, "handed in", &claim.result),
            Event::Reviewed { judgement, .. } => review(post(Kind::Review, "reviewed", &judgement.summary), judgement),
            Event::FindingRaised { finding: raised, .. } => {
                let finding = trail.findings.iter().find(|it| it.id == raised.id).unwrap_or(raised);
                found(post(Kind::Finding, &format!("raised {}", finding.id), &finding.objection.text), finding)
            }
            Event::FindingMoved { finding, dispute: Some(dispute), .. } => Post {
                aside: dispute.receipt.map(|receipt| format!("It cites {receipt}.")).unwrap_or_default(),
                ..post(Kind::Finding, &format!("disputed {finding}"), &dispute.reason)
            },
            Event::ResidualLeft { residual, .. } => Post {
                residual: trail.residuals.iter().find(|it| it.id == *residual).cloned(),
                ..post(Kind::Result, "left a residual", &none)
            },
            Event::Noted { note, text, .. } => {
                Post::of_note(subject, &Note { kind: *note, at: entry.at, by: by.clone(), text: text.clone() })
            }
            Event::Receipted { receipt, lease, fact, .. } => Post {
                log: lease.filter(|lease| self.has_log(trail, *lease)),
                ..Post::of_receipt(subject, Receipt { id: *receipt, at: entry.at, lease: None, fact: fact.clone() })
            },

            Event::Claimed { lease: grant } if grant.worker.is_none() && grant.step == Step::Produce => {
                Post { aside: grant.model.clone().unwrap_or_default(), ..post(Kind::Mission, "claimed", &none) }
            }
            Event::Claimed { lease: grant } => {
                let started = post(Kind::Mission, &format!("started as {}", grant.step.role()?), &none);
                launched(started, grant, trail.missions.iter().find(|mission| mission.lease == grant.id))
            }
            Event::LeaseEnded { lease, ending, reason, .. } => {
                let holder = &trail.missions.iter().find(|mission| mission.lease == *lease)?.holder.name;
                let (kind, did) = match ending {
                    Ending::Finished | Ending::Question | Ending::Blocked => return None,
                    Ending::Failed => (Kind::Trouble, "failed"),
                    Ending::Expired => (Kind::Trouble, "went silent"),
                    Ending::HandedBack => (Kind::Mission, "handed the work back"),
                    Ending::Revoked => (Kind::Mission, "was stopped"),
                };
                let log = Some(*lease).filter(|lease| self.has_log(trail, *lease));
                Post { by: holder.clone(), log, ..post(kind, did, reason) }
            }

            Event::Moved { .. }
            | Event::FindingMoved { .. }
            | Event::ResidualTaken { .. }
            | Event::Cleared { .. }
            | Event::CheckAwaited { .. }
            | Event::FixWanted { .. }
            | Event::CheckDeferred { .. }
            | Event::RaceLost { .. }
            | Event::WorkSaved { .. }
            | Event::Locked { .. }
            | Event::LocksWanted { .. }
            | Event::Heard { .. }
            | Event::PlanReturned { .. }
            | Event::PlanWanted { .. }
            | Event::PlanAnswered { .. }
            | Event::PlanProposed { .. }
            | Event::GoalRetried { .. }
            | Event::BranchStarted { .. }
            | Event::IssueCommented { .. }
            | Event::SpecSeen { .. }
            | Event::CloseoutWritten { .. } => return None,
            event => Post { by: entry.actor.name.clone(), ..post(Kind::Event, &event.sentence(&entry.actor), &none) },
        })
    }

    fn has_log(&self, trail: &Trail, lease: LeaseId) -> bool {
        self.leases.get(&lease).is_some_and(|lease| lease.grant.worker.is_some())
            || trail.missions.iter().any(|mission| mission.lease == lease && mission.worker.is_some())
    }
}

fn words(value: &impl serde::Serialize) -> String {
    json_name(value).replace('_', " ")
}

/// A worker hands in its model's report as the mission ends, and the words are the model's.
fn author(entry: &Entry, trail: &Trail) -> Arc<str> {
    let ended = |mission: &&PastMission| mission.until == entry.at && mission.holder.is(&entry.actor);
    let is_report = entry.actor.rights == Rights::Worker && !matches!(entry.event, Event::Claimed { .. });
    match trail.missions.iter().rfind(ended).filter(|_| is_report).and_then(|mission| mission.step.role()) {
        Some(role) => format!("{role} on {}", entry.actor.name).into(),
        None => entry.actor.name.clone(),
    }
}

fn ruled(decision: DecisionKind, undoes: Option<DecisionKind>) -> String {
    use DecisionKind::*;
    let did = match decision {
        Undone => return format!("undid the {}", undoes.map_or("last decision", DecisionKind::noun)),
        Retried => "asked for another try",
        ProofAccepted => "accepted the proof",
        Upheld => "upheld a finding",
        TakenOver => "took over",
        Dismissed => "dismissed a flag",
        Merge => "asked for the merge",
        other => return words(&other),
    };
    did.to_owned()
}

fn review(post: Post, judgement: &Judgement) -> Post {
    let criterion = |it: &Criterion| format!("{} ({}): {}", it.criterion, it.outcome(), it.evidence);
    let commit = judgement.commit.as_deref().map(|commit| format!("at {}", commit.get(..8).unwrap_or(commit)));
    let post = Post {
        points: judgement.criteria.iter().map(criterion).collect(),
        aside: dotted([(judgement.model.is_some() || judgement.same_model).then(|| judgement.judge()), commit]),
        ..post
    };
    match judgement.verdict {
        ReviewVerdict::Pass => post.marked("pass", Some(true)),
        ReviewVerdict::Changes => post.marked("changes", Some(false)),
    }
}

fn found(post: Post, finding: &Finding) -> Post {
    let Objection { severity, file, line, .. } = &finding.objection;
    let place = file.as_ref().map(|file| line.map_or_else(|| file.to_string(), |line| format!("{file}:{line}")));
    let good = (finding.status != FindingStatus::Waived).then(|| !finding.status.is_open());
    Post { aside: dotted([severity.as_ref().map(Text::to_string), place]), ..post.marked(words(&finding.status), good) }
}

/// A mission, and once it has ended, what it took.
fn launched(post: Post, grant: &Grant, ended: Option<&PastMission>) -> Post {
    let took = ended.map(|mission| match mission.until.seconds_since(mission.since) {
        seconds @ ..120 => format!("{seconds} s"),
        seconds => format!("{} min", seconds / 60),
    });
    let aside = dotted([
        ended.map_or(&grant.model, |mission| &mission.model).clone(),
        took,
        ended.filter(|mission| !is_default(&mission.cost)).map(|mission| format!("cost {}", mission.cost)),
        grant.sandbox.filter(|sandbox| *sandbox != Confinement::None).map(|sandbox| format!("in {sandbox}")),
    ]);
    let post = Post { aside, log: grant.worker.as_ref().map(|_| grant.id), ..post };
    match (grant.sandbox, ended) {
        (Some(Confinement::None), _) => post.marked("no sandbox", Some(false)),
        (_, None) => post.marked("running", None),
        _ => post,
    }
}

fn dotted<const N: usize>(parts: [Option<String>; N]) -> String {
    parts.into_iter().flatten().collect::<Vec<_>>().join(" · ")
}
