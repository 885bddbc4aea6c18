//! A person's messages on their way to a running agent, and the word that they have arrived.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use tokio::sync::Notify;
use tokio::sync::mpsc::{UnboundedReceiver, UnboundedSender, unbounded_channel};

use crate::log::Log;

/// One message.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Letter {
    /// The sender's name for it, which comes back in its [`Acknowledgement`].
    pub number: u32,
    /// What the model is given.
    pub text: String,
    /// What the log shows of it.
    pub caption: String,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Acknowledgement {
    /// The agent has the launch's prompt, and the messages in it. A run that no model answers never says so.
    Briefed,
    /// The letter is in the agent's conversation. One that a run ends without taking is never acknowledged.
    Taken(u32),
    /// The agent's first words after it took a letter.
    Replied(String),
}

/// Hands each letter to the run once. Only an account that [listens](crate::Account::listens) looks in it.
#[derive(Clone)]
pub struct Mailbox {
    tray: Arc<Mutex<Tray>>,
    posted: Arc<Notify>,
    acknowledgements: UnboundedSender<Acknowledgement>,
}

#[derive(Default)]
struct Tray {
    letters: Vec<Letter>,
    is_briefed: bool,
    owes_reply: bool,
}

impl Mailbox {
    /// The acknowledgements end once every copy of the mailbox is dropped.
    pub fn open() -> (Self, UnboundedReceiver<Acknowledgement>) {
        let (acknowledgements, receiver) = unbounded_channel();
        (Self { tray: Arc::default(), posted: Arc::default(), acknowledgements }, receiver)
    }

    pub fn post(&self, letter: Letter) {
        self.tray().letters.push(letter);
        self.posted.notify_one();
    }

    /// Says, once, that the prompt has arrived.
    pub fn briefed(&self) {
        if !std::mem::replace(&mut self.tray().is_briefed, true) {
            self.acknowledgements.send(Acknowledgement::Briefed).ok();
        }
    }

    pub(crate) fn is_briefed(&self) -> bool {
        self.tray().is_briefed
    }

    /// Waits until there may be something to collect.
    pub(crate) async fn arrival(&self) {
        self.posted.notified().await;
    }

    pub(crate) fn has_letters(&self) -> bool {
        !self.tray().letters.is_empty()
    }

    pub(crate) fn collect(&self) -> Vec<Letter> {
        std::mem::take(&mut self.tray().letters)
    }

    pub(crate) fn taken(&self, letter: &Letter, log: &Log) {
        log.told(&letter.caption);
        self.tray().owes_reply = true;
        self.acknowledgements.send(Acknowledgement::Taken(letter.number)).ok();
    }

    /// Takes all that the agent says, and passes on what follows a letter.
    pub(crate) fn said(&self, words: &str, log: &Log) {
        if !words.trim().is_empty() && std::mem::take(&mut self.tray().owes_reply) {
            self.acknowledgements.send(Acknowledgement::Replied(log.redact(words.trim()))).ok();
        }
    }

    fn tray(&self) -> MutexGuard<'_, Tray> {
        self.tray.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
