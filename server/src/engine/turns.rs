//! Has a canvas's writer take one job after another. It has no thread of its own, so a canvas that is idle costs none.

use std::collections::VecDeque;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Mutex;

use local::locked;
use tokio::runtime::{Handle, RuntimeFlavor};

use super::CanvasHandle;
use super::writer::{Pending, Writer};
use crate::store::Store;

const GROUP_MAX: usize = 256;

type Errand = Box<dyn FnOnce(&mut Writer, &CanvasHandle) + Send>;

pub(super) enum WriterJob {
    Decide(Box<Pending>),
    /// Whatever else must come between two commits.
    Run(Errand),
}

pub(super) struct WriterQueue {
    /// Lends the threads.
    runtime: Handle,
    line: Mutex<Line>,
}

struct Line {
    jobs: VecDeque<WriterJob>,
    /// Empty while a thread has it.
    writer: Option<Writer>,
}

impl WriterQueue {
    pub fn new(store: Store, runtime: Handle) -> Self {
        Self { runtime, line: Mutex::new(Line { jobs: VecDeque::new(), writer: Some(Writer::new(store)) }) }
    }
}

impl CanvasHandle {
    pub(super) fn enqueue(&self, job: WriterJob) {
        if let Some(writer) = self.join_line(job) {
            self.hand_over(writer);
        }
    }

    /// Does the job on this thread if nothing is ahead of it. Handing it to another and back would take two wake-ups,
    /// which is a good part of a commit's time. The runtime moves this thread's other tasks elsewhere meanwhile.
    pub(super) fn enqueue_here(&self, job: WriterJob) {
        if Handle::current().runtime_flavor() == RuntimeFlavor::CurrentThread {
            return self.enqueue(job);
        }
        if let Some(writer) = self.join_line(job).and_then(|it| tokio::task::block_in_place(|| self.take_turn(it))) {
            self.hand_over(writer);
        }
    }

    /// Gives the writer if it was idle.
    fn join_line(&self, job: WriterJob) -> Option<Writer> {
        let mut line = locked(&self.0.turns.line);
        line.jobs.push_back(job);
        line.writer.take()
    }

    fn hand_over(&self, writer: Writer) {
        let (canvas, mut writer) = (self.clone(), Some(writer));
        self.0.turns.runtime.spawn_blocking(move || {
            while let Some(busy) = writer {
                writer = canvas.take_turn(busy);
            }
        });
    }

    /// Does the next job, with the commands that can share its commit. Gives the writer back if more are waiting.
    fn take_turn(&self, mut writer: Writer) -> Option<Writer> {
        let next = locked(&self.0.turns.line).jobs.pop_front();
        let work = || match next {
            Some(WriterJob::Decide(first)) => writer.commit(self, self.group_from(*first)),
            Some(WriterJob::Run(work)) => work(&mut writer, self),
            None => {}
        };
        // A panic costs its callers their answers, and not the canvas its writer.
        let _ = catch_unwind(AssertUnwindSafe(work));
        let mut line = locked(&self.0.turns.line);
        if line.jobs.is_empty() {
            line.writer = Some(writer);
            return None;
        }
        Some(writer)
    }

    /// Work that comes alongside a command can fail, and must then fail no other.
    fn group_from(&self, first: Pending) -> Vec<Pending> {
        let (mut line, mut group) = (locked(&self.0.turns.line), vec![first]);
        let can_join = |job: &mut WriterJob| matches!(job, WriterJob::Decide(next) if next.order.alongside.is_none());
        while group.len() < GROUP_MAX
            && group[0].order.alongside.is_none()
            && let Some(WriterJob::Decide(next)) = line.jobs.pop_front_if(can_join)
        {
            group.push(*next);
        }
        group
    }
}
