//! Keeps a reading within the memory that it was given, and says how far it has come.

use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use shared::limits;

use crate::ImportError;

/// No backlog within the limits needs this much, but one heading that is repeated in every task could.
const BYTES_MAX: usize = 2 << 30;

/// Memory is counted before it is taken, by upper bounds, and is never counted as given back.
#[derive(Debug)]
pub struct Gauge {
    bytes_left: AtomicUsize,
    tasks_max: usize,
    records_read: AtomicUsize,
    records_expected: AtomicUsize,
}

impl Default for Gauge {
    fn default() -> Self {
        Self::within(usize::MAX, usize::MAX)
    }
}

impl Gauge {
    /// `tasks_max` is as many as there is room to store. Reading more would only use up memory that a process keeps.
    pub fn within(bytes: usize, tasks_max: usize) -> Self {
        Self { bytes_left: bytes.min(BYTES_MAX).into(), tasks_max, records_read: 0.into(), records_expected: 0.into() }
    }

    pub(crate) fn admit(&self, tasks: usize) -> Result<(), ImportError> {
        if tasks > limits::IMPORT_TASKS {
            return Err(ImportError::too_large(format!("An import holds {} tasks at most.", limits::IMPORT_TASKS)));
        }
        if tasks > self.tasks_max { Err(ImportError::out_of_memory()) } else { Ok(()) }
    }

    /// The records that were read, and about how many there are.
    pub fn progress(&self) -> (usize, usize) {
        (self.records_read.load(Relaxed), self.records_expected.load(Relaxed))
    }

    pub(crate) fn expect(&self, records: usize) {
        self.records_expected.fetch_add(records, Relaxed);
    }

    pub(crate) fn count_record(&self) {
        self.records_read.fetch_add(1, Relaxed);
    }

    pub(crate) fn take(&self, bytes: usize) -> Result<(), ImportError> {
        let left = self.bytes_left.load(Relaxed).checked_sub(bytes).ok_or_else(ImportError::out_of_memory)?;
        self.bytes_left.store(left, Relaxed);
        Ok(())
    }

    /// Takes `bytes` for each of the `marks` in a text.
    pub(crate) fn take_for_each(&self, marks: &[char], text: &str, bytes: usize) -> Result<(), ImportError> {
        self.take(marks.iter().map(|mark| text.matches(*mark).count()).sum::<usize>().saturating_mul(bytes))
    }
}
