//! A job's progress: its events, and between them the steps of the model that is at work.

use anyhow::Result;
use client::CanvasClient;
use local::terminal::{note, one_line};
use shared::api::missions::{LogLines, LogQuery};
use shared::api::{EventFilter, EventPage};
use shared::view::Hold;
use shared::{Ending, Event, Fact, GoalId, Grant, LeaseId, ReviewVerdict, Step};

use crate::output::steps;

const REASON_CHARS_MAX: usize = 300;

pub struct Narrator {
    canvas: CanvasClient,
    goal: GoalId,
    is_silent: bool,
    /// The last event that was told.
    seq: u64,
    /// The mission whose log is followed, and its next line.
    log: Option<(LeaseId, u64)>,
}

impl Narrator {
    pub fn new(canvas: CanvasClient, goal: GoalId, is_silent: bool) -> Self {
        Self { canvas, goal, is_silent, seq: 0, log: None }
    }

    /// Passes over what is past, but for the mission that is running.
    pub fn join(&mut self, seq: u64, hold: Option<&Hold>) {
        self.seq = seq;
        if let Some(Hold { step, model, mission: Some(lease), .. }) = hold {
            self.begin(*lease, *step, model.as_deref());
        }
    }

    pub fn last_told(&self) -> u64 {
        self.seq
    }

    pub fn say(&self, text: impl std::fmt::Display) {
        if !self.is_silent {
            note(text);
        }
    }

    /// Tells what has happened since, and gives the number of the record's last event.
    pub async fn catch_up(&mut self) -> Result<u64> {
        loop {
            let page: EventPage = self.canvas.query("/events", &self.filter(self.seq, None)).await?;
            for entry in &page.events {
                self.tell(&entry.event).await?;
                self.seq = entry.seq;
            }
            if !page.more {
                return Ok(page.seq);
            }
        }
    }

    /// Follows the log until the job has an event after `seq`, or for this long.
    pub async fn await_news(&mut self, seq: u64, seconds: u32) -> Result<()> {
        let (canvas, filter) = (self.canvas.clone(), self.filter(seq, Some(seconds)));
        let log = async {
            self.follow_log().await?;
            std::future::pending().await
        };
        tokio::select! {
            page = canvas.query::<EventPage>("/events", &filter) => page.map(drop),
            failed = log => failed,
        }
    }

    fn filter(&self, after: u64, wait: Option<u32>) -> EventFilter {
        EventFilter { subject: Some(self.goal.into()), after: Some(after), wait, ..EventFilter::default() }
    }

    /// Until its mission has ended.
    async fn follow_log(&mut self) -> Result<()> {
        while let Some((lease, from)) = self.log {
            let more: LogLines = self.canvas.query(&format!("/missions/{lease}/log"), &LogQuery { from }).await?;
            more.lines.iter().filter_map(|line| steps::line(line)).for_each(|step| self.say(step));
            self.log = more.live.then_some((lease, from + more.lines.len() as u64));
        }
        Ok(())
    }

    fn begin(&mut self, lease: LeaseId, step: Step, model: Option<&str>) {
        let doing = match step {
            Step::Produce => "Working",
            Step::Check => "Checking",
            Step::Review | Step::JudgePlan => "Reviewing",
            Step::Secure => "Reviewing its security",
            Step::Integrate => "Putting it on the job's branch",
            Step::Prove => "Running its proof again",
            Step::Audit | Step::Assess => "Judging the whole",
            Step::Trial => "Trying the base",
            Step::Deliver => "Bringing in the base and checking the result",
            _ => "Going on",
        };
        self.say(format!("{doing}{}…", model.map(|model| format!(", with {}", one_line(model))).unwrap_or_default()));
        if step.role().is_some() && !self.is_silent {
            self.log = Some((lease, 0));
        }
    }

    async fn tell(&mut self, event: &Event) -> Result<()> {
        let (label, text) = match event {
            Event::Claimed { lease: Grant { id, step, model, .. } } => {
                self.begin(*id, *step, model.as_deref());
                return Ok(());
            }
            Event::LeaseEnded { lease, ending, reason, .. } => {
                if self.log.is_some_and(|(followed, _)| followed == *lease) {
                    self.follow_log().await?;
                }
                if matches!(ending, Ending::Finished | Ending::Question) {
                    return Ok(());
                }
                ("stopped", reason.excerpt(REASON_CHARS_MAX).to_string())
            }
            Event::Receipted { fact: fact @ (Fact::Check(_) | Fact::Setup(_) | Fact::Proof(_)), .. } => {
                ("saw", fact.to_string())
            }
            Event::Reviewed { judgement, .. } => {
                let label = if judgement.verdict == ReviewVerdict::Pass { "passed" } else { "objected" };
                (label, format!("{}: {}", judgement.judge(), judgement.summary.excerpt(REASON_CHARS_MAX)))
            }
            Event::FindingRaised { finding, .. } => ("found", finding.objection.text.to_string()),
            Event::Heard { .. } => ("delivered", "your message".to_owned()),
            Event::Responded { text, .. } => ("replied", text.to_string()),
            _ => return Ok(()),
        };
        self.say(steps::labelled(label, &one_line(&text)));
        Ok(())
    }
}
