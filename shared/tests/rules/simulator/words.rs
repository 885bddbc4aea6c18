//! Promise 7: a person's words arrive. The books follow what each lease was handed, whatever the record says of that.

use std::collections::HashSet;

use serde_json::json;
use tandem_shared::view::MissionView;
use tandem_shared::*;

use super::World;
use crate::board::owner;

type Kept = Result<(), &'static str>;

fn keep(holds: bool, promise: &'static str) -> Kept {
    holds.then_some(()).ok_or(promise)
}

struct Sent {
    id: MessageId,
    to: Subject,
    text: Text,
}

#[derive(Default)]
pub struct Words {
    sent: Vec<Sent>,
    grants: Vec<Grant>,
    /// What a model or its worker was handed.
    handed: HashSet<(LeaseId, MessageId)>,
    /// What has reached a model.
    seen: HashSet<(LeaseId, MessageId)>,
}

impl Words {
    pub fn check(&mut self, before: &Canvas, actor: &Actor, command: &Command, decided: &Decided) -> Kept {
        self.follow_answer(before, actor, command, decided)?;
        decided.events.iter().try_for_each(|entry| self.follow(before, command, entry, &decided.canvas))
    }

    fn follow_answer(&mut self, before: &Canvas, actor: &Actor, command: &Command, decided: &Decided) -> Kept {
        match (command, &decided.answer) {
            (Command::Tell { id, text }, Ok(Reply::Told { message, .. })) => {
                self.sent.push(Sent { id: *message, to: *id, text: text.clone() });
                let is_same = |task: &std::sync::Arc<Task>| {
                    let now = &decided.canvas.tasks[&task.id];
                    (&now.revision, &now.work, now.trail.attempts.rounds)
                        == (&task.revision, &task.work, task.trail.attempts.rounds)
                };
                keep(actor.rights.decides(), "only a person sends a message")?;
                keep(before.tasks.values().all(is_same), "a message changes no revision, work or round")
            }
            (Command::Tell { id, .. }, _) => {
                keep(!actor.rights.decides() || before.trail(*id).is_err(), "a person's message is kept")
            }
            (Command::Listen { lease, .. }, Ok(Reply::Messages { messages })) => {
                self.hand(*lease, messages, actor.rights != Rights::Worker)
            }
            (Command::ConfirmMessages { lease, messages }, Ok(_)) => {
                self.handed.extend(messages.iter().map(|id| (*lease, *id)));
                self.seen.extend(messages.iter().map(|id| (*lease, *id)));
                Ok(())
            }
            (Command::Complete { .. } | Command::SubmitReview { .. } | Command::Propose(_), Err(refusal)) => {
                let lease = match (actor.rights, command) {
                    (Rights::Mission(lease), _) => Some(lease),
                    (_, Command::Complete { lease, .. } | Command::SubmitReview { lease, .. }) => *lease,
                    _ => None,
                };
                let quoted = self.sent.iter().filter(|sent| refusal.message.contains(&*sent.text));
                let quoted: Vec<MessageId> = quoted.map(|sent| sent.id).collect();
                lease.map_or(Ok(()), |lease| self.hand(lease, &quoted, true))
            }
            _ => Ok(()),
        }
    }

    fn hand(&mut self, lease: LeaseId, messages: &[MessageId], to_model: bool) -> Kept {
        self.seen.extend(messages.iter().filter(|_| to_model).map(|id| (lease, *id)));
        keep(messages.iter().all(|id| self.handed.insert((lease, *id))), "no message is delivered twice")
    }

    fn concerning<'a>(&'a self, canvas: &Canvas, subject: Subject) -> impl Iterator<Item = &'a Sent> + use<'a> {
        let goal = Subject::from(canvas.goal_of(subject).unwrap().id);
        self.sent.iter().filter(move |sent| sent.to == subject || sent.to == goal)
    }

    fn follow(&mut self, before: &Canvas, command: &Command, entry: &Entry, after: &Canvas) -> Kept {
        match &entry.event {
            Event::Claimed { lease } if lease.step.role().is_some() => {
                self.grants.push(lease.clone());
                let said = after.mission_view(&after.leases[&lease.id]).unwrap().said;
                let is_there = |sent: &Sent| said.iter().any(|remark| remark.text == sent.text);
                keep(self.concerning(after, lease.subject).all(is_there), "a later mission is given every message")
            }
            Event::Heard { lease, messages, .. } => {
                let claimed = self.sent.iter().filter(|sent| messages.contains(&sent.id));
                keep(
                    claimed.into_iter().all(|sent| self.seen.contains(&(*lease, sent.id))),
                    "delivered means delivered",
                )
            }
            Event::Reviewed { subject, judgement } if judgement.step != Step::Frame => self.saw_all(before, *subject),
            Event::PlanAnswered { goal } if matches!(command, Command::FinishMission { .. }) => {
                self.saw_all(before, (*goal).into())
            }
            // An undo, and the end of a goal, put back work that was accepted before.
            Event::Moved { task, to: State::Done }
                if !matches!(command, Command::Undo { .. })
                    && before.tasks.get(task).is_some_and(|it| !it.reverting) =>
            {
                let workers = || {
                    let on_task = self.grants.iter().filter(|grant| grant.subject == Subject::Task(*task));
                    on_task.filter(|grant| matches!(grant.step, Step::Produce | Step::Review))
                };
                let is_seen = |sent: &Sent| workers().any(|grant| self.seen.contains(&(grant.id, sent.id)));
                keep(self.concerning(after, (*task).into()).all(is_seen), "no work is accepted over an unseen message")
            }
            _ => Ok(()),
        }
    }

    fn saw_all(&self, before: &Canvas, subject: Subject) -> Kept {
        let lease = before.lease_on(subject).unwrap().grant.id;
        let is_seen = |sent: &Sent| self.seen.contains(&(lease, sent.id));
        keep(self.concerning(before, subject).all(is_seen), "a verdict or a plan has seen every message")
    }
}

impl World {
    /// Mostly to work that is under way, where a message races with a mission's end.
    pub(super) fn person_tells(&mut self) {
        let held: Vec<Subject> = self.canvas().leases.values().map(|lease| lease.grant.subject).collect();
        let any = self.any_task().into();
        let subject = self.dice.pick(held).filter(|_| !self.dice.one_in(4)).unwrap_or(any);
        let goal = self.canvas().goal_of(subject).map_or(GoalId(1), |goal| goal.id);
        match self.dice.below(8) {
            0 => {
                let brief = json!({ "intent": format!("Build {}", self.dice.roll()) });
                self.send(&owner(), json!({ "kind": "amend_goal", "id": goal, "brief": brief }));
            }
            1 => self.tell(goal.into()),
            _ => self.tell(subject),
        }
    }

    /// Never retried under a new id, which would be a second message with the same words.
    pub(super) fn tell(&mut self, id: Subject) {
        let text = format!("Mind <{}>", self.dice.roll()).into();
        let _ = self.host.commit(&owner(), Command::Tell { id, text });
    }

    /// A mission reads its input, and may hear more from its worker or in a reply. The worker may fail to pass it on.
    pub(super) fn mission_listens(&mut self, worker: &Actor, model: &Actor, mission: &MissionView) {
        let lease = mission.lease;
        let confirm = |messages| Command::ConfirmMessages { lease, messages };
        if !mission.message_ids().is_empty() {
            self.send_command(worker, confirm(mission.message_ids()));
        }
        if self.dice.one_in(2) {
            return;
        }
        let is_live = self.dice.one_in(2);
        let taken = self.send_command(if is_live { worker } else { model }, Command::Listen { lease, through: None });
        if let Some(Ok(Reply::Messages { messages })) = taken
            && !messages.is_empty()
            && !self.dice.one_in(4)
        {
            if is_live {
                // A tool's reply comes before the worker has passed them on.
                self.send_command(model, Command::Listen { lease, through: None });
                self.send_command(worker, confirm(messages));
            }
            self.send_command(model, Command::Respond { lease, text: "Will do".into() });
        }
    }
}
