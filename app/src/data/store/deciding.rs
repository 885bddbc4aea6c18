//! How screens send decisions, and see those that the server does not have yet.

use std::sync::Arc;
use std::time::Duration;

use leptos::prelude::*;
use shared::{Command, DecisionKind, Ruling, StateName, Subject, TaskId};

use super::Store;
use crate::data::courier::{self, Sent};
use crate::data::decision::Decision;
use crate::data::http::{Error, Reply};
use crate::data::outbox;
use crate::data::socket::Connection;
use crate::data::views::Unsent;

/// How long the tab that made a decision has to send it, before any other does.
const OTHER_TAB_TIME: Duration = Duration::from_secs(2);

/// Sends what waits and shows it on the board, for as long as the caller lives.
pub fn follow_outbox(store: Store) {
    Effect::new(move || match store.connection() {
        Connection::Live => courier::flush(),
        Connection::Offline => courier::stop_waiting(),
        Connection::Connecting => {}
    });
    // They may be another tab's, which has been closed.
    let has_unsent = Memo::new(move |_| store.connection() == Connection::Live && !outbox::unsent().is_empty());
    Effect::new(move || {
        let later = has_unsent.get().then(|| set_timeout_with_handle(courier::flush, OTHER_TAB_TIME).ok());
        on_cleanup(move || later.flatten().iter().for_each(TimeoutHandle::clear));
    });
    Effect::new(move || store.live().views.expect(store.expected()));
}

impl Store {
    /// Starts at once. If the future is dropped or gives [`Sent::Queued`], a refusal shows in the outbox instead.
    ///
    /// An undo of a decision that is still queued withdraws it, so that the server never acts on it.
    pub fn send(self, command: Command) -> impl Future<Output = Result<Sent, Error>> {
        let decision = untrack(|| self.withdraw_undone(Decision::new(self.code(), &self.live().views, &command)));
        let sent = decision.map(|decision| self.submit(decision));
        async move {
            match sent {
                Some(sent) => sent.await,
                None => Ok(Sent::Done(Reply { summary: Some("Undone".to_owned()), ..Reply::default() })),
            }
        }
    }

    /// Sends [`Self::again`]'s result in place of the refused decision.
    pub fn resend(self, refused: &Decision, renewed: Decision) {
        outbox::keep(Decision { id: refused.id.clone(), ..renewed });
        courier::flush();
    }

    fn submit(self, decision: Decision) -> impl Future<Output = Result<Sent, Error>> {
        courier::submit(decision, untrack(|| self.connection()) == Connection::Offline)
    }

    /// The same decision about what the board shows now, if that is still there to decide.
    pub fn again(self, decision: &Decision) -> Option<Decision> {
        decision.again(&self.live().views)
    }

    /// The gate can only refuse it, since one of its tasks has ended.
    pub fn is_moot(self, decision: &Decision) -> bool {
        let restores = decision.kind() == "undo" && decision.command["decision"] == "cancelled";
        let has_ended = |id: &TaskId| {
            self.task(*id).is_some_and(|task| matches!(task.state, StateName::Done | StateName::Cancelled))
        };
        (decision.is_at_gate() || decision.is_amendment()) && !restores && decision.tasks.iter().any(has_ended)
    }

    /// This canvas's decisions that wait for the server, the oldest first.
    pub fn queued(self) -> Vec<Arc<Decision>> {
        self.unsent().into_iter().filter(|decision| courier::is_queued(decision)).collect()
    }

    /// A queued ruling or answer has dealt with it, so its other choices are moot.
    pub fn is_answered(self, subject: Subject) -> bool {
        let shows = |it: &Decision| {
            it.is_at_gate() || it.is_amendment() || ["pause", "resume", "tell", "rule_on_issue"].contains(&it.kind())
        };
        self.queued().iter().any(|decision| !shows(decision) && decision.concerns().contains(&subject))
    }

    /// Takes back a decision on each task. Offline it binds to all that is shown, and otherwise to the revision
    /// alone, so that it still wins against an agent that claims the task in the same moment.
    pub fn undo(self, ids: Vec<Subject>, decision: Option<DecisionKind>) -> Command {
        let seen = |subject: &Subject| {
            let Subject::Task(id) = *subject else { return None };
            let task = self.task(id)?;
            let binds_whole = self.connection() == Connection::Offline;
            Some(Ruling {
                shown: Some(if binds_whole { &task.digest } else { &task.revision }.clone()),
                ..Ruling::on(id)
            })
        };
        Command::Undo { seen: untrack(|| ids.iter().filter_map(seen).collect()), ids, decision }
    }

    fn unsent(self) -> Vec<Arc<Decision>> {
        outbox::unsent().into_iter().filter(|decision| decision.canvas == self.live().code).collect()
    }

    /// A form that is being sent must not see its own change arrive as somebody else's.
    fn expected(self) -> Unsent {
        let mut expected = Unsent::new();
        for decision in self.unsent().iter().filter(|decision| decision.is_at_gate() || courier::is_queued(decision)) {
            let command = Arc::new(decision.command.clone());
            decision.concerns().into_iter().for_each(|id| expected.entry(id).or_default().push(command.clone()));
        }
        expected
    }

    /// Withdraws the queued decisions that an undo names, and returns what is left of it to send.
    fn withdraw_undone(self, mut decision: Decision) -> Option<Decision> {
        if decision.kind() != "undo" {
            return Some(decision);
        }
        let kind: Option<DecisionKind> = serde_json::from_value(decision.command["decision"].clone()).ok();
        let withdrawn: Vec<_> = decision.tasks.iter().copied().filter(|task| self.withdraw(*task, kind)).collect();
        decision.leave_out(&withdrawn);
        (!decision.subjects().is_empty()).then_some(decision)
    }

    /// Whether that leaves nothing for the server to undo. Without a `kind`, it is the last decision.
    fn withdraw(self, task: TaskId, kind: Option<DecisionKind>) -> bool {
        let queued = self.queued().into_iter().rev().filter(|it| it.stands_for(task) && !it.is_message());
        let mut named: Vec<_> = queued.take_while(|decision| decision.kind() != "undo").collect();
        let Some(kind) = kind.or_else(|| named.first()?.undone_as()) else { return false };
        named.retain(|decision| decision.undone_as() == Some(kind));
        // A rejection's reason travels as a second rejection, also when the server has the first.
        let is_rejection = kind == DecisionKind::Rejected;
        named.truncate(if is_rejection { usize::MAX } else { 1 });
        if named.is_empty() {
            return false;
        }
        named.iter().for_each(|decision| courier::withdraw(&decision.id, Some(task)));
        self.live().views.expect(self.expected());
        !is_rejection || self.task(task).is_some_and(|task| task.state != StateName::Rejected)
    }
}
