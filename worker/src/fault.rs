//! Whose fault a failure is. One of the computer's rests its worker, and never counts against a task.

use std::collections::HashMap;
use std::path::Path;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use local::find_program;
use local::terminal::one_line;
use shared::{Step, Subject, Timestamp, Trouble};

use crate::workspace::can_write;

/// Each rest in a row is twice as long, so a passing fault costs little and a lasting one wastes few missions.
const REST_SECONDS_FIRST: i64 = 2;
const REST_SECONDS_MAX: i64 = 300;
/// A trouble is shown until the step succeeds, or has not failed for this long after a rest.
const SHOWN_SECONDS: i64 = 600;
const MESSAGE_BYTES_MAX: usize = 1_000;
const DISK_FULL: [&str; 3] = ["No space left on device", "ENOSPC", "Disk quota exceeded"];

/// A failure of this computer or this worker.
#[derive(Debug, thiserror::Error)]
#[error("{message}")]
pub struct Fault {
    message: String,
    /// The account whose agent could not be started, if that is what failed.
    pub account: Option<String>,
}

impl Fault {
    pub fn new(message: impl Into<String>) -> Self {
        Self { message: message.into(), account: None }
    }

    pub fn of_account(account: String, message: String) -> Self {
        Self { message, account: Some(account) }
    }

    /// Fails if the folder cannot be written. A tool that met a full disk has often removed what it wrote, so its
    /// complaint is checked against more room.
    pub fn of_disk(folder: &Path, complaint: &str) -> Result<(), Self> {
        let bytes = if DISK_FULL.iter().any(|words| complaint.contains(words)) { 128 << 20 } else { 1 << 20 };
        can_write(folder, bytes).map_err(|error| Self::new(format!("{} cannot be written: {error}.", folder.display())))
    }

    /// Fails if a shell says in `output` that it lacks a program, and this computer does. With a `command`, only one
    /// that it names counts, since the work may be why another is missed.
    pub fn of_missing_program(output: &str, command: Option<&str>) -> Result<(), Self> {
        let is_named = |name: &str| {
            command.is_none_or(|line| line.split(|it: char| " \t\n;&|()".contains(it)).any(|word| word == name))
        };
        let missing = output.lines().filter_map(program_missed_in);
        let mut missing = missing.filter(|name| !name.contains('/') && is_named(name) && find_program(name).is_none());
        missing.next().map_or(Ok(()), |name| {
            Err(Self::new(format!("`{name}` is not on this worker's PATH. Install it, start the worker where it is, or have `setup` install it.")))
        })
    }
}

/// The program that a shell, `env`, `make` or git says in this line that it cannot find.
fn program_missed_in(line: &str) -> Option<&str> {
    let before = |ending: &str| line.trim_end().strip_suffix(ending);
    let by_shell =
        || before(": not found").or_else(|| before(": command not found"))?.rsplit_once(": ").map(|(_, name)| name);
    let by_others = || {
        let (teller, name) = before(": No such file or directory")?.rsplit_once(' ')?;
        let is_a_starter = teller.ends_with("env:") || teller.starts_with("make") || teller.ends_with("cannot run");
        is_a_starter.then(|| name.trim_matches(['\'', '‘', '’']))
    };
    by_shell().or_else(by_others).filter(|name| !name.contains(' '))
}

/// A worker's trouble, if it has one, with the step that met it and how long its last rest was.
#[derive(Default)]
pub struct Fitness {
    state: Mutex<Option<(Trouble, Option<Step>, i64)>>,
    /// The steps that it handed back, and whether it has since done such a step for another subject.
    handed_back: Mutex<HashMap<(Subject, Step), bool>>,
}

impl Fitness {
    pub fn failed(&self, step: Option<Step>, message: &str) {
        let (now, mut state) = (local::now(), self.current());
        // The slots that were at work beside the first to fail add nothing to its rest.
        let (since, seconds) = match &*state {
            Some((trouble, _, seconds)) if trouble.until > now => (trouble.since, *seconds),
            Some((trouble, _, seconds)) => (trouble.since, (seconds * 2).min(REST_SECONDS_MAX)),
            None => (now, REST_SECONDS_FIRST),
        };
        let message = one_line(message);
        let message = message[..message.floor_char_boundary(MESSAGE_BYTES_MAX)].to_owned();
        *state = Some((Trouble { message, since, until: now.plus_seconds(seconds) }, step, seconds));
    }

    /// A worker that lacks its agent can still merge, so only the step that failed shows that it is well again.
    pub fn succeeded(&self, subject: Subject, step: Step) {
        let mut handed_back = self.handed_back.lock().unwrap_or_else(PoisonError::into_inner);
        handed_back.remove(&(subject, step));
        handed_back.iter_mut().filter(|((_, earlier), _)| *earlier == step).for_each(|(_, is_alone)| *is_alone = true);
        self.current().take_if(|(_, failed, _)| failed.is_none_or(|failed| failed == step));
    }

    /// Notes a fault. One that meets the same subject again, after others went well, is that subject's own after all.
    pub fn is_computers(&self, subject: Subject, step: Step) -> bool {
        !*self.handed_back.lock().unwrap_or_else(PoisonError::into_inner).entry((subject, step)).or_default()
    }

    pub fn trouble(&self) -> Option<Trouble> {
        self.current().as_ref().map(|(trouble, ..)| trouble.clone())
    }

    pub fn is_resting(&self) -> bool {
        self.trouble().is_some_and(|trouble| trouble.until > local::now())
    }

    /// How long until it changes by itself.
    pub fn lasts(&self) -> Option<Duration> {
        let (until, Timestamp(now)) = (self.trouble()?.until, local::now());
        let change = if until.0 > now { until } else { until.plus_seconds(SHOWN_SECONDS) };
        Some(Duration::from_millis(u64::try_from(change.0 - now).unwrap_or(0) + 1))
    }

    fn current(&self) -> MutexGuard<'_, Option<(Trouble, Option<Step>, i64)>> {
        let mut state = self.state.lock().unwrap_or_else(PoisonError::into_inner);
        state.take_if(|(trouble, ..)| trouble.until.plus_seconds(SHOWN_SECONDS) <= local::now());
        state
    }
}
