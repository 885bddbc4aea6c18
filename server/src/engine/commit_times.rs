use std::time::Instant;

use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::histogram::Histogram;

/// How the store has answered a canvas's writer, since this server became active. Clones share their figures.
#[derive(Debug, Clone)]
pub struct CommitTimes {
    pub seconds: Histogram,
    pub failures: Counter,
}

impl Default for CommitTimes {
    fn default() -> Self {
        let bounds = [0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.1, 0.25, 1.0, 5.0];
        Self { seconds: Histogram::new(bounds), failures: Counter::default() }
    }
}

impl CommitTimes {
    pub(super) fn time<T, E>(&self, commit: impl FnOnce() -> Result<T, E>) -> Result<T, E> {
        let began = Instant::now();
        let outcome = commit();
        self.seconds.observe(began.elapsed().as_secs_f64());
        outcome.inspect_err(|_| _ = self.failures.inc())
    }
}
