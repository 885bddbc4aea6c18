//! Each metric, and what it is read from. A label is a canvas's code or one of a few fixed words, but for its name.

use std::fmt;
use std::sync::Arc;

use prometheus_client::collector::Collector;
use prometheus_client::encoding::{DescriptorEncoder, EncodeMetric, MetricEncoder, NoLabelSet};
use prometheus_client::metrics::MetricType;
use prometheus_client::metrics::counter::ConstCounter;
use prometheus_client::metrics::gauge::ConstGauge;
use shared::api::fleet::WorkerState;
use shared::view::StallKind;
use shared::{Canvas, Ending, Spending, StateName, Stays, Timestamp, json_name};

use crate::engine::{CanvasHandle, CommitTimes};

const WAITS: [StateName; 5] =
    [StateName::Proposed, StateName::Approved, StateName::InReview, StateName::Merging, StateName::NeedsYou];
const WORKER_STATES: [WorkerState; 5] =
    [WorkerState::Idle, WorkerState::Working, WorkerState::Resting, WorkerState::Capped, WorkerState::Stopped];

#[derive(Debug)]
pub struct Scrape {
    pub active_since: Timestamp,
    pub canvases: Vec<CanvasReading>,
}

/// One canvas at one moment.
#[derive(Debug)]
pub struct CanvasReading {
    code: String,
    now: Timestamp,
    state: Arc<Canvas>,
    spending: Spending,
    /// Since when each item has waited.
    inbox: Vec<Timestamp>,
    unattended: usize,
    workers: Vec<WorkerState>,
    is_damaged: bool,
    commits: CommitTimes,
}

impl CanvasReading {
    pub fn of(canvas: &CanvasHandle) -> Self {
        let (state, workers) = (canvas.state(), canvas.fleet().workers());
        let inbox = state.inbox(&canvas.fleet().capacities());
        Self {
            code: canvas.code().to_owned(),
            now: canvas.calendar().now(),
            spending: state.spending_in_all(),
            inbox: inbox.iter().filter(|item| item.is_counted()).map(|item| item.since).collect(),
            unattended: state.stalls(&workers).iter().filter(|stall| stall.kind == StallKind::Unattended).count(),
            workers: workers.iter().map(|worker| worker.state).collect(),
            is_damaged: canvas.info().damage.is_some(),
            commits: canvas.commit_times().clone(),
            state,
        }
    }

    fn longest_wait(&self, since: impl Iterator<Item = Timestamp>) -> u64 {
        since.min().map_or(0, |since| self.now.seconds_since(since))
    }
}

impl Collector for Scrape {
    fn encode(&self, mut encoder: DescriptorEncoder) -> fmt::Result {
        let help = "When this server became the active one.";
        let mut metric = encoder.encode_descriptor("active_since_seconds", help, None, MetricType::Gauge)?;
        metric.encode_family(&[("version", local::VERSION)])?.encode_gauge(&(self.active_since.0 as f64 / 1e3))?;

        let mut out = Families { encoder, canvases: &self.canvases };
        out.write("canvas_info", "A canvas's name.", |it| [(Some(("name", it.state.name.to_string())), gauge(1))])?;
        out.each("canvas_damaged", "1 if its record is damaged, and so read-only.", |it| {
            gauge(u64::from(it.is_damaged))
        })?;
        out.queue()?;
        out.missions()?;
        out.each("events", "Events on the record.", |it| ConstCounter::new(it.state.seq))?;
        out.each("commit_seconds", "How long the database took to commit.", |it| it.commits.seconds.clone())?;
        out.each("commit_failures", "Commits that failed.", |it| it.commits.failures.clone())
    }
}

/// A label besides `canvas`.
type OwnLabel = Option<(&'static str, String)>;

struct Families<'a, 'e> {
    encoder: DescriptorEncoder<'e>,
    canvases: &'a [CanvasReading],
}

impl Families<'_, '_> {
    fn queue(&mut self) -> fmt::Result {
        self.each("queue_depth", "Tasks that could be claimed now.", |it| gauge(it.state.ready().count()))?;
        self.write("tasks", "Tasks in each state.", |it| {
            StateName::ALL.map(|state| (label("state", state), gauge(it.state.counts().in_state(state))))
        })?;
        self.write("task_wait_seconds", "How long tasks were in a state that they have left.", |it| {
            WAITS.map(|state| (label("state", state), StayHistogram(it.state.totals.stays(state).clone())))
        })?;
        self.write("task_longest_wait_seconds", "The longest that a task has been in its present state.", |it| {
            let longest = |state| it.longest_wait(it.state.tasks_in(state).map(|task| task.since));
            WAITS.map(|state| (label("state", state), gauge(longest(state))))
        })?;
        self.each("inbox_items", "What waits for a person.", |it| gauge(it.inbox.len()))?;
        self.each("inbox_longest_wait_seconds", "The age of the oldest of those.", |it| {
            gauge(it.longest_wait(it.inbox.iter().copied()))
        })?;
        self.each("stalls", "Work that no connected worker will take, and that is in no inbox.", |it| {
            gauge(it.unattended)
        })
    }

    fn missions(&mut self) -> fmt::Result {
        self.write("workers", "Connected workers.", |it| {
            let count = |state| it.workers.iter().filter(|worker| **worker == state).count();
            WORKER_STATES.map(|state| (label("state", state), gauge(count(state))))
        })?;
        self.each("missions_running", "Missions and claims that are held now.", |it| gauge(it.state.leases.len()))?;
        self.write("mission_endings", "Missions and claims that have ended.", |it| {
            Ending::ALL.map(|ending| (label("ending", ending), ConstCounter::new(it.state.totals.endings(ending))))
        })?;
        // No counter, since a provider's own figure can be under the estimate that it replaces.
        self.each("spend_dollars", "US dollars spent in all, with estimates.", |it| {
            ConstGauge::new(it.spending.micros as f64 / 1e6)
        })?;
        self.write("spend_tokens", "Tokens spent in all.", |it| {
            [("input", it.spending.input_tokens), ("output", it.spending.output_tokens)]
                .map(|(kind, tokens)| (label("kind", kind), gauge(tokens)))
        })?;
        self.each("spend_unknown_missions", "Missions that spent more than is known.", |it| gauge(it.spending.unknown))
    }

    /// A family with one metric for each canvas.
    fn each<M: EncodeMetric>(&mut self, name: &str, help: &str, read: impl Fn(&CanvasReading) -> M) -> fmt::Result {
        self.write(name, help, |canvas| [(None, read(canvas))])
    }

    fn write<M: EncodeMetric, const N: usize>(
        &mut self,
        name: &str,
        help: &str,
        read: impl Fn(&CanvasReading) -> [(OwnLabel, M); N],
    ) -> fmt::Result {
        let of_canvas = |canvas| read(canvas).map(|(label, metric)| (canvas, label, metric));
        let metrics: Vec<(&CanvasReading, _, _)> = self.canvases.iter().flat_map(of_canvas).collect();
        let Some((_, _, first)) = metrics.first() else { return Ok(()) };
        let mut family = self.encoder.encode_descriptor(name, help, None, first.metric_type())?;
        for (canvas, label, metric) in metrics {
            let labels: Vec<_> = [("canvas", canvas.code.clone())].into_iter().chain(label).collect();
            metric.encode(family.encode_family(&labels)?)?;
        }
        Ok(())
    }
}

fn label(name: &'static str, word: impl serde::Serialize) -> OwnLabel {
    Some((name, json_name(&word)))
}

fn gauge(count: impl TryInto<i64>) -> ConstGauge<i64> {
    ConstGauge::new(count.try_into().unwrap_or(i64::MAX))
}

struct StayHistogram(Stays);

impl EncodeMetric for StayHistogram {
    fn encode(&self, mut encoder: MetricEncoder) -> fmt::Result {
        let Stays { counts, sum_ms } = self.0;
        let bounds = Stays::BOUNDS_SECONDS.map(f64::from).into_iter().chain([f64::INFINITY]);
        let buckets: Vec<_> = bounds.zip(counts).collect();
        encoder.encode_histogram::<NoLabelSet>(sum_ms as f64 / 1e3, counts.iter().sum(), &buckets, None)
    }

    fn metric_type(&self) -> MetricType {
        MetricType::Histogram
    }
}
