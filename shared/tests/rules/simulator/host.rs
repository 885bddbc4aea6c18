//! The server as the rules see it: a record, a snapshot, answers by request id and deadlines that a crash forgets.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use tandem_shared::record::{self, Sealed};
use tandem_shared::*;

use super::promises::Promises;
use crate::shelving::{answers_of, new_shelf};

const TERM_MS: i64 = 120_000;

pub struct Host {
    pub canvas: Canvas,
    pub promises: Promises,
    clock: Timestamp,
    uptime_ms: i64,
    deadlines: BTreeMap<LeaseId, i64>,
    record: Vec<Sealed>,
    snapshot: String,
    shelf: Arc<dyn Shelf>,
    answers: HashMap<u64, Result<Reply, Refusal>>,
}

impl Host {
    pub fn new(seed: u64) -> Self {
        let canvas = Canvas::default();
        let mut host = Self {
            snapshot: serde_json::to_string(&canvas).unwrap(),
            shelf: new_shelf(),
            canvas,
            promises: Promises::new(seed),
            clock: Timestamp(1_800_000_000_000),
            uptime_ms: 0,
            deadlines: BTreeMap::new(),
            record: vec![],
            answers: HashMap::new(),
        };
        host.observe(Observation::Created {
            name: "Shop".into(),
            repository: Some("/repo".into()),
            remote: None,
            sample: false,
        });
        host
    }

    pub fn handle(&mut self, request: u64, actor: &Actor, command: Command) -> Result<Reply, Refusal> {
        if let Some(first) = self.answers.get(&request) {
            return first.clone();
        }
        let answer = self.commit(actor, command);
        self.answers.insert(request, answer.clone());
        answer
    }

    pub fn commit(&mut self, actor: &Actor, command: Command) -> Result<Reply, Refusal> {
        let decided = decide(&self.canvas, actor, command.clone(), self.clock);
        self.promises.check(&self.canvas, actor, &command, &decided);
        for entry in &decided.events {
            let previous = self.record.last().map_or(record::GENESIS, |sealed| sealed.hash);
            self.record.push(record::seal(entry, "", &previous, [1; 16]).unwrap());
        }
        self.canvas = decided.canvas;
        decided.answer
    }

    pub fn observe(&mut self, observation: Observation) {
        // What the server saw may be out of date by now, which is a refusal and no fault.
        let _ = self.commit(&Actor::server(), Command::Observe(observation));
    }

    pub fn heartbeat(&mut self, lease: LeaseId) {
        self.deadlines.insert(lease, self.uptime_ms + TERM_MS);
    }

    pub fn tick(&mut self, ms: i64) {
        self.uptime_ms += ms;
        self.clock.0 += ms;
        for &lease in self.canvas.leases.clone().keys() {
            if *self.deadlines.entry(lease).or_insert(self.uptime_ms + TERM_MS) <= self.uptime_ms {
                self.observe(Observation::Expired { lease });
            }
        }
    }

    pub fn jump_clock(&mut self, ms: i64) {
        self.clock.0 += ms;
    }

    pub fn sleep(&mut self) {
        self.jump_clock(8 * 3_600_000);
        self.deadlines.clear();
    }

    /// Now and then onto another shelf, as when the server makes room.
    pub fn take_snapshot(&mut self) {
        if self.canvas.seq.is_multiple_of(3) {
            self.shelf = new_shelf();
        }
        self.canvas = self.canvas.shelved(&self.shelf).unwrap();
        self.snapshot = serde_json::to_string(&self.canvas).unwrap();
    }

    pub fn crash(&mut self) {
        let recovered = self.replay(serde_json::from_str::<ClosedCanvas>(&self.snapshot).unwrap().open(&self.shelf));
        self.promises.hold(recovered == self.canvas, "nothing acknowledged is lost in a crash");
        self.canvas = recovered;
        self.deadlines.clear();
    }

    pub fn restore(&mut self) {
        self.crash();
        self.observe(Observation::Restored { epoch: self.canvas.epoch + 1 });
    }

    pub fn verify(&self) {
        let replayed = self.replay(Canvas::default());
        self.promises.hold(replayed == self.canvas, "state is the record");
        self.promises.hold(answers_of(&replayed) == answers_of(&self.canvas), "shelving changes no answer");
    }

    fn replay(&self, mut canvas: Canvas) -> Canvas {
        for sealed in &self.record[canvas.seq as usize..] {
            apply(&mut canvas, &record::open(&sealed.body, &sealed.texts).unwrap());
        }
        canvas
    }
}
