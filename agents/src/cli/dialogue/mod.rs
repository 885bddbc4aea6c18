//! What Tandem says to a CLI that keeps listening on its stdin: the mission, then a person's messages.
//!
//! A [`Dialogue`] is one protocol's half of that, with no I/O. How the run went is for `stream` to judge.

mod acp;
mod claude;
mod codex;

use serde_json::Value;
use tokio::sync::mpsc::{UnboundedReceiver, UnboundedSender, unbounded_channel};

pub(super) use self::acp::{AcpDialogue, AcpMission};
pub(super) use self::claude::ClaudeDialogue;
pub(super) use self::codex::{CodexDialogue, STEER};
use crate::log::Log;
use crate::{Letter, Mailbox, RunEnd};

pub(super) trait Dialogue: Send {
    /// Begins or resumes the session, and gives it the mission.
    fn open(&mut self) -> Vec<Cue>;
    /// Takes an event of the CLI's output.
    fn hear(&mut self, event: &Value) -> Vec<Cue>;
    fn tell(&mut self, letter: Letter) -> Vec<Cue>;

    /// Whether a turn is over, and what comes next depends on whether the mission has its report.
    fn awaits_report(&self) -> bool {
        false
    }

    fn after_report(&mut self, _has_reported: bool) -> Vec<Cue> {
        Vec::new()
    }
}

/// What a dialogue wants done.
#[derive(Debug, PartialEq)]
pub(super) enum Cue {
    Send(Value),
    /// The CLI says that the letter is in its conversation.
    Taken(Letter),
    /// The agent's own words, and not a subagent's.
    Said(String),
    /// Ends the input, upon which the CLI exits.
    HangUp,
    /// The same, for an agent that cannot do what its account asks.
    GiveUp(RunEnd),
}

/// Carries out a dialogue's cues.
pub(super) struct Intercom<'a> {
    dialogue: Box<dyn Dialogue>,
    input: Option<UnboundedSender<String>>,
    mailbox: &'a Mailbox,
    log: &'a Log,
    /// Why the dialogue was given up.
    pub given_up: Option<RunEnd>,
}

impl<'a> Intercom<'a> {
    /// Comes with the lines for the CLI's stdin.
    pub fn open(dialogue: Box<dyn Dialogue>, mailbox: &'a Mailbox, log: &'a Log) -> (Self, UnboundedReceiver<String>) {
        let (input, lines) = unbounded_channel();
        let mut intercom = Self { dialogue, input: Some(input), mailbox, log, given_up: None };
        let cues = intercom.dialogue.open();
        intercom.follow(cues);
        (intercom, lines)
    }

    pub fn hear(&mut self, line: &str) {
        let Ok(event) = serde_json::from_str(line) else { return };
        let cues = self.dialogue.hear(&event);
        self.follow(cues);
    }

    pub fn has_hung_up(&self) -> bool {
        self.input.is_none()
    }

    pub fn awaits_report(&self) -> bool {
        self.dialogue.awaits_report()
    }

    pub fn go_on(&mut self, has_reported: bool) {
        let cues = self.dialogue.after_report(has_reported);
        self.follow(cues);
    }

    /// Passes on the letters that wait, unless it is too late.
    pub fn deliver(&mut self) {
        if self.input.is_some() {
            for letter in self.mailbox.collect() {
                let cues = self.dialogue.tell(letter);
                self.follow(cues);
            }
        }
    }

    fn follow(&mut self, cues: Vec<Cue>) {
        for cue in cues {
            match cue {
                Cue::Send(message) => drop(self.input.as_ref().map(|input| input.send(format!("{message}\n")))),
                Cue::Taken(letter) => self.mailbox.taken(&letter, self.log),
                Cue::Said(words) => self.mailbox.said(&words, self.log),
                Cue::HangUp => self.input = None,
                Cue::GiveUp(ending) => (self.input, self.given_up) = (None, Some(ending)),
            }
        }
    }
}
