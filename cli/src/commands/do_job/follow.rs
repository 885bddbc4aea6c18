//! Staying with a job until it ends, needs a person who is not here, or is left.

use std::time::{Duration, Instant};

use anyhow::Result;
use client::{CanvasClient, PATIENCE, UNREACHABLE};
use local::Failure;
use local::terminal::{note, one_line, prompt, say};
use shared::api::fleet::{WorkerState, WorkerView};
use shared::view::{Ask, Stall, StallKind};
use shared::{Command, GoalId, Reply};

use super::keyboard::Keyboard;
use super::narrator::Narrator;
use super::question::{JobAnswer, JobQuestion};
use super::sight::JobSight;
use super::start;
use crate::Context;
use crate::commands::merge::FIXES_MAX;
use crate::output::{self, evidence, steps};

/// How long a job may lie unheld before its workers are blamed. They take a moment to connect after any start.
const WORKER_GRACE: Duration = Duration::from_secs(4);
/// Workers come and go off the record, so a job that nobody holds is looked at this often.
const UNHELD_SECONDS: u32 = 2;
const HELD_SECONDS: u32 = 50;
const SERVER_PAUSE: Duration = Duration::from_millis(200);

pub enum JobEnding {
    /// `is_as_asked`: it was ended from this terminal, or before it came.
    Over {
        sight: Box<JobSight>,
        is_as_asked: bool,
    },
    NeedsPerson(Box<JobSight>, String),
    Left,
    Interrupted,
}

pub struct Follower<'a> {
    context: &'a Context,
    /// For what the person does, which starts a server like any other command.
    canvas: &'a CanvasClient,
    watched: CanvasClient,
    goal: GoalId,
    keyboard: Keyboard,
    narrator: Narrator,
    /// How often `--yes` may still merge. Each further time follows a fix for a clash with the base.
    merges_left: u8,
    /// What is on the screen.
    asked: Option<JobQuestion>,
    wants_words: bool,
    was_ended_here: bool,
    unheld_since: Option<(u64, Instant)>,
    /// The last reason for a wait that was told.
    waits_for: String,
}

impl<'a> Follower<'a> {
    pub fn new(context: &'a Context, canvas: &'a CanvasClient, goal: GoalId, keyboard: Keyboard, yes: bool) -> Self {
        // Following never starts a server, or `tandem stop` would stop nothing.
        let watched = CanvasClient { client: canvas.client.clone().without_starting(), code: canvas.code.clone() };
        Self {
            context,
            canvas,
            narrator: Narrator::new(watched.clone(), goal, context.json),
            watched,
            goal,
            keyboard,
            merges_left: if yes { 1 + FIXES_MAX } else { 0 },
            asked: None,
            wants_words: false,
            was_ended_here: false,
            unheld_since: None,
            waits_for: String::new(),
        }
    }

    pub async fn follow(&mut self, is_new: bool) -> Result<JobEnding> {
        self.greet(is_new).await?;
        let mut away_since = None;
        loop {
            match self.turn(&mut away_since).await {
                Ok(Some(ending)) => return Ok(ending),
                Ok(None) => {}
                Err(error) if Failure::is(&error, UNREACHABLE) => {
                    if away_since.is_none() {
                        self.narrator.say("Tandem does not answer. Waiting for it to come back…");
                    }
                    if away_since.get_or_insert_with(Instant::now).elapsed() > PATIENCE {
                        return Err(Failure::new(Failure::of(&error).message).code(UNREACHABLE).into());
                    }
                    tokio::time::sleep(SERVER_PAUSE).await;
                }
                Err(error) => return Err(error),
            }
        }
    }

    async fn greet(&mut self, is_new: bool) -> Result<()> {
        let (seq, sight) = (self.watched.view().await?.seq, JobSight::of(&self.watched, self.goal).await?);
        self.narrator.say(format!("{}  {}", self.goal, one_line(&sight.goal.title)));
        self.was_ended_here = sight.is_over();
        if self.keyboard.is_there() && !sight.is_over() && (is_new || sight.items.is_empty()) {
            note("Type a line to tell the agent something. Ctrl-C leaves the job running.");
        }
        if !is_new {
            let mut holds = sight.tasks.iter().filter_map(|task| task.hold.as_ref());
            self.narrator.join(seq, holds.next());
        }
        Ok(())
    }

    /// Looks at the job, and then waits for it to change or for a line.
    async fn turn(&mut self, away_since: &mut Option<Instant>) -> Result<Option<JobEnding>> {
        let seq = self.narrator.catch_up().await?;
        if away_since.take().is_some() {
            self.narrator.say("Tandem is back.");
            self.unheld_since = None;
            self.prompt();
        }
        let sight = JobSight::of(&self.watched, self.goal).await?;
        let question = self.question(&sight).await?;
        // Its parts were read one after another, and belong together only if nothing happened meanwhile.
        let told = self.narrator.last_told();
        self.narrator.catch_up().await?;
        if self.narrator.last_told() != told {
            return Ok(None);
        }
        if sight.is_over() {
            return Ok(Some(JobEnding::Over { sight: Box::new(sight), is_as_asked: self.was_ended_here }));
        }
        if question != self.asked {
            if let Some(question) = &question {
                self.show(question, &sight).await?;
            }
            (self.asked, self.wants_words) = (question, false);
            if let Some(merge) = self.asked.as_ref().and_then(JobQuestion::merge).filter(|_| self.merges_left > 0) {
                self.merges_left -= 1;
                return self.act(merge).await;
            }
            if let Some(question) = self.asked.as_ref().filter(|_| !self.keyboard.is_there()) {
                let ready = || format!("It is ready, and `tandem merge {}` merges it.", self.goal);
                let what = if question.is_merge { ready() } else { question.about.clone() };
                return Ok(Some(JobEnding::NeedsPerson(Box::new(sight), what)));
            }
            self.prompt();
        }
        let is_up_to_workers = !sight.is_held() && !sight.items.iter().any(|item| !rests_on_workers(&item.ask));
        tokio::select! {
            news = self.narrator.await_news(seq, if is_up_to_workers { UNHELD_SECONDS } else { HELD_SECONDS }) => news.map(|()| None),
            line = self.keyboard.line() => match line {
                Some(line) => self.take(&line, &sight).await,
                None => Ok(Some(JobEnding::Left)),
            },
        }
    }

    async fn question(&mut self, sight: &JobSight) -> Result<Option<JobQuestion>> {
        if let Some(item) = sight.items.iter().find(|item| !rests_on_workers(&item.ask)) {
            return Ok(Some(JobQuestion::of(sight, item)));
        }
        let told = self.narrator.last_told();
        self.unheld_since.take_if(|(seq, _)| *seq != told);
        if sight.is_held() || sight.is_over() {
            self.waits_for.clear();
            return Ok(None);
        }
        if self.unheld_since.get_or_insert_with(|| (told, Instant::now())).1.elapsed() < WORKER_GRACE {
            return Ok(None);
        }
        let workers: Vec<WorkerView> = self.watched.get("/workers").await?;
        if sight.goal.counts.open() > 0 && workers.iter().all(|worker| worker.status.accounts.is_empty()) {
            if let Err(error) = worker::ensure_background(&self.context.home, self.canvas, worker::Duty::Agents).await {
                let Failure { message, hint, .. } = Failure::of(&error);
                return Ok(Some(JobQuestion::of_stall(sight, format!("{message} {}", hint.unwrap_or_default()))));
            }
            self.wait_for("It waits for the background worker to connect.".to_owned());
            return Ok(None);
        }
        let stall = self.watched.stalls().await?.into_iter().find(|stall| stall.goal == self.goal);
        // A reviewer that is capped, rests or needs a login is not missing, so that is no reason to waive.
        let is_delayed = stall.as_ref().is_some_and(|stall| stall.kind == StallKind::Unattended);
        if let Some(item) = sight.items.iter().find(|item| !is_delayed || !matches!(item.ask, Ask::NoReviewer { .. })) {
            return Ok(Some(JobQuestion::of(sight, item)));
        }
        let why = self.why_it_waits(sight, stall);
        let is_stuck = |worker: &WorkerView| matches!(worker.state, WorkerState::Stopped | WorkerState::Capped);
        if sight.goal.counts.open() > 0 && workers.iter().all(is_stuck) {
            return Ok(Some(JobQuestion::of_stall(sight, why)));
        }
        if sight.goal.paused.is_some() || sight.is_empty_handed() {
            return Ok(Some(JobQuestion::of_stall(sight, why)));
        }
        self.wait_for(why);
        Ok(None)
    }

    fn why_it_waits(&self, sight: &JobSight, stall: Option<Stall>) -> String {
        let id = self.goal;
        match (stall, sight.tasks.iter().find_map(|task| task.waiting_on.first())) {
            _ if sight.goal.paused.is_some() => "It is paused.".to_owned(),
            (Some(stall), _) => output::stall::lines([&stall], None),
            (None, Some(waiting)) => format!("It {waiting}."),
            (None, None) if sight.goal.delivery.is_some() => "Delivering…".to_owned(),
            (None, None) if sight.is_empty_handed() => {
                format!("It has nothing to merge. `tandem show {id}` says why.")
            }
            (None, None) => "It waits for a worker to have a free slot.".to_owned(),
        }
    }

    fn wait_for(&mut self, why: String) {
        if self.waits_for != why {
            self.narrator.say(&why);
            self.waits_for = why;
        }
    }

    async fn show(&self, question: &JobQuestion, sight: &JobSight) -> Result<()> {
        if question.is_merge && !self.context.json {
            note("");
            crate::patch::print(&self.watched, self.goal.into()).await?;
            say(format!("\n{}", evidence::sheets(&self.watched.closeout(self.goal).await?, &sight.tasks)));
            note("");
        } else if self.keyboard.is_there() {
            note(format!("\n{}", question.about));
        }
        Ok(())
    }

    fn prompt(&self) {
        match &self.asked {
            Some(_) if self.wants_words => prompt("What should change?"),
            Some(question) => prompt(&question.prompt()),
            None => {}
        }
    }

    async fn take(&mut self, line: &str, sight: &JobSight) -> Result<Option<JobEnding>> {
        let answer = match &self.asked {
            None if line.is_empty() => return Ok(None),
            None => return self.tell(line, sight).await.map(|()| None),
            Some(question) if std::mem::take(&mut self.wants_words) => question.in_words(line),
            Some(question) => question.read(line),
        };
        match answer {
            Some(answer) => return self.act(answer).await,
            // It may have been begun as a message, just before the question came.
            None if line.contains(' ') => self.tell(line, sight).await?,
            None => {}
        }
        self.prompt();
        Ok(None)
    }

    async fn tell(&mut self, line: &str, sight: &JobSight) -> Result<()> {
        match self.canvas.command(Command::Tell { id: sight.addressee(), text: line.into() }).await {
            Ok(Reply::Told { prospect, .. }) => note(steps::labelled("sent", &prospect)),
            Ok(_) => {}
            Err(error) => note(format!("That was not sent. {error:#}")),
        }
        Ok(())
    }

    async fn act(&mut self, answer: JobAnswer) -> Result<Option<JobEnding>> {
        let done = match answer {
            JobAnswer::Leave => return Ok(Some(JobEnding::Left)),
            JobAnswer::Change => {
                self.wants_words = true;
                Ok(())
            }
            JobAnswer::Try => {
                crate::trying::run(self.context, self.canvas, self.goal.into(), &[], true).await.map(drop)
            }
            JobAnswer::RestartWorker => self.restart_worker().await,
            JobAnswer::Send(command) => self.send(*command).await,
        };
        match done {
            Err(error) if self.keyboard.is_there() || Failure::is(&error, "task_changed") => {
                self.narrator.say(format!("{error:#}"));
            }
            done => done?,
        }
        self.prompt();
        Ok(None)
    }

    async fn send(&mut self, command: Command) -> Result<()> {
        let ends_it = matches!(command, Command::Cancel(_) | Command::Close(_));
        if !ends_it {
            // Without a worker the job says what it waits for.
            let _ = start::ensure_worker(self.context, self.canvas).await;
        }
        self.canvas.command(command).await?;
        (self.asked, self.was_ended_here) = (None, ends_it);
        Ok(())
    }

    async fn restart_worker(&mut self) -> Result<()> {
        start::ensure_worker(self.context, self.canvas).await?;
        (self.asked, self.unheld_since) = (None, None);
        Ok(())
    }
}

/// These are in the inbox for as long as certain workers are not connected.
fn rests_on_workers(ask: &Ask) -> bool {
    matches!(ask, Ask::NoReviewer { .. } | Ask::NoModel { .. } | Ask::NoPrice { .. } | Ask::WorkerTrouble { .. })
}
