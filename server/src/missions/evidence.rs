//! A mission's model asks for a command, its worker runs it, and the model gets a receipt that it can cite.

use std::time::Duration;

use axum::Json;
use serde_json::{Value, json};
use shared::api::missions::{EvidenceAnswer, EvidenceRequest, Watched};
use shared::{Actor, Command, Fact, LeaseId, ReceiptId, Refusal, Reply, Rights, Run, Step, limits};
use tokio::sync::watch;

use super::Missions;
use crate::ApiResult;
use crate::access::Caller;
use crate::engine::{CanvasHandle, Order};
use crate::http::{JsonBody, Param, Room};

/// Agent CLIs give up on a tool that stays silent for much longer.
const WAIT: Duration = Duration::from_secs(20);
const OPEN_REQUESTS_MAX: usize = 8;

/// A canvas's requests that no model has collected yet.
#[derive(Default)]
pub(super) struct Desk(watch::Sender<Vec<Ticket>>);

pub(super) struct Ticket {
    request: EvidenceRequest,
    answer: Option<Result<(ReceiptId, Run), Refusal>>,
}

impl Desk {
    pub fn changes(&self) -> watch::Receiver<Vec<Ticket>> {
        self.0.subscribe()
    }

    /// What a mission's worker has not been given yet.
    pub fn requests(&self, mission: &Watched) -> Vec<EvidenceRequest> {
        let tickets = self.0.borrow();
        let requests = tickets.iter().filter(|ticket| ticket.answer.is_none()).map(|ticket| &ticket.request);
        requests
            .filter(|request| request.lease == mission.lease && request.number > mission.evidence_seen)
            .cloned()
            .collect()
    }

    /// The number of the request for this command, which is made unless it stands already.
    fn ask(&self, canvas: &CanvasHandle, lease: LeaseId, command: &str) -> Result<u64, Refusal> {
        let (state, mut asked) = (canvas.state(), Ok(0));
        self.0.send_modify(|tickets| {
            tickets.retain(|ticket| state.leases.contains_key(&ticket.request.lease));
            let own: Vec<_> =
                tickets.iter().map(|ticket| &ticket.request).filter(|request| request.lease == lease).collect();
            asked = match own.iter().find(|request| request.command == command) {
                Some(request) => Ok(request.number),
                None if own.len() >= OPEN_REQUESTS_MAX => {
                    Err(Refusal::conflict("Too many commands are waiting. Ask for one of them again to collect it."))
                }
                None => {
                    // From the clock, so that numbers keep rising across a restart of the server.
                    let now = u64::try_from(jiff::Timestamp::now().as_microsecond()).unwrap_or(0);
                    let number = own.iter().map(|request| request.number + 1).fold(now, u64::max);
                    tickets.push(Ticket {
                        request: EvidenceRequest { lease, number, command: command.into() },
                        answer: None,
                    });
                    Ok(number)
                }
            };
        });
        asked
    }
}

/// The `evidence_run` tool.
pub async fn run(missions: &Missions, canvas: &CanvasHandle, actor: &Actor, command: &str) -> ApiResult<Value> {
    let state = canvas.state();
    let lease = if let Rights::Mission(lease) = actor.rights { state.leases.get(&lease) } else { None };
    let Some(grant) =
        lease.map(|lease| &lease.grant).filter(|grant| !matches!(grant.step, Step::Plan | Step::JudgePlan))
    else {
        return Err(Refusal::forbidden("Only a mission on approved work can have a command run.").into());
    };
    limits::given("command", command, limits::TEXT_BYTES)?;
    let desk = missions.desks.of(canvas);
    let number = desk.ask(canvas, grant.id, command)?;
    let is_it = |ticket: &Ticket| ticket.request.lease == grant.id && ticket.request.number == number;

    let mut changes = desk.changes();
    let answered = changes.wait_for(|tickets| tickets.iter().any(|ticket| is_it(ticket) && ticket.answer.is_some()));
    tokio::time::timeout(WAIT, answered).await.map(drop).ok();
    let mut answer = None;
    desk.0.send_modify(|tickets| {
        answer = tickets
            .extract_if(.., |ticket| is_it(ticket) && ticket.answer.is_some())
            .next()
            .and_then(|ticket| ticket.answer);
    });
    Ok(match answer.transpose()? {
        Some((receipt, run)) => {
            let mut answer =
                json!({"receipt": receipt, "exit_code": run.exit_code, "commit": run.commit, "output": run.output});
            if let Some(origin) = run.reused {
                answer["reused"] = format!("It had passed on the same files, and did not run again: {origin}.").into();
            }
            answer
        }
        None => {
            json!({"running": true, "message": "It is still running. Call again with the same command to wait for it."})
        }
    })
}

pub(super) async fn answer(
    Room(missions): Room<Missions>,
    canvas: CanvasHandle,
    caller: Caller,
    Param(lease): Param<LeaseId>,
    JsonBody(EvidenceAnswer { number, run }): JsonBody<EvidenceAnswer>,
) -> ApiResult<Json<Reply>> {
    let holder = super::held(&canvas.state(), &caller, lease)?.holder.clone();
    let order = Order::new(
        Actor::clone(&holder),
        Command::PostReceipt { lease, fact: Fact::Evidence(run.clone()), rider: None },
    );
    let posted = canvas.order(Order { request: Some(format!("evidence-{lease}-{number}")), ..order }).await;
    let posted = posted.map(|answered| answered.reply);
    let answer = match &posted {
        Ok(Reply::Receipted { receipt }) => Ok((*receipt, run)),
        Ok(_) => Err(Refusal::conflict("No receipt was made. Ask again.")),
        Err(error) => Err(error.0.clone()),
    };
    missions.desks.of(&canvas).0.send_modify(|tickets| {
        if let Some(ticket) =
            tickets.iter_mut().find(|ticket| ticket.request.lease == lease && ticket.request.number == number)
        {
            ticket.answer = Some(answer);
        }
    });
    posted.map(Json)
}
