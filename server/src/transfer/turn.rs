//! Imports and exports are held in memory whole, so they go one at a time. Whoever waits can ask how far theirs is.

use std::sync::{Arc, Mutex};

use import::Gauge;
use local::locked;
use local::words::count;
use shared::api::ImportProgress;

use crate::App;

#[derive(Default)]
pub(super) struct ImportQueue {
    running: tokio::sync::Mutex<()>,
    /// The ticket of the import that has the turn, and what it is doing.
    shown: Mutex<Option<(String, ImportStep)>>,
}

pub(super) enum ImportStep {
    Receiving { bytes: usize, of: usize },
    Reading(Arc<Gauge>),
    Adding { tasks: usize, canvas: String },
    Restoring,
}

pub(super) struct ImportTurn<'a> {
    turns: &'a ImportQueue,
    ticket: Option<String>,
    _running: tokio::sync::MutexGuard<'a, ()>,
}

impl ImportQueue {
    pub async fn take(&self, ticket: Option<String>) -> ImportTurn<'_> {
        ImportTurn { turns: self, ticket, _running: self.running.lock().await }
    }

    pub fn progress(&self, app: &App, ticket: &str) -> ImportProgress {
        let shown = locked(&self.shown);
        let (step, (done, of)) = match shown.as_ref().filter(|(running, _)| running == ticket).map(|(_, step)| step) {
            None => ("Waiting for the server".to_owned(), (0, 0)),
            Some(ImportStep::Receiving { bytes, of }) => ("Sending".to_owned(), (*bytes, *of)),
            Some(ImportStep::Reading(gauge)) => ("Reading".to_owned(), gauge.progress()),
            Some(ImportStep::Adding { tasks, canvas }) => (
                format!("Adding {}", count(*tasks, "task")),
                app.store.staging(|code| code == canvas).unwrap_or_default(),
            ),
            Some(ImportStep::Restoring) => match app.store.staging(|code| app.engine.canvas(code).is_err()) {
                Some(written) => ("Restoring".to_owned(), written),
                None => ("Checking the export's record".to_owned(), (0, 0)),
            },
        };
        ImportProgress { step, percent: (done.min(of) * 100).checked_div(of).map(|percent| percent as u8) }
    }
}

impl ImportTurn<'_> {
    pub fn show(&self, step: ImportStep) {
        *locked(&self.turns.shown) = self.ticket.clone().map(|ticket| (ticket, step));
    }
}

impl Drop for ImportTurn<'_> {
    fn drop(&mut self) {
        *locked(&self.turns.shown) = None;
    }
}
