//! A worker for every canvas of a server: a loop for each, on one set of slots and accounts.

use std::collections::HashSet;
use std::time::{Duration, Instant};

use anyhow::Result;
use client::{CanvasClient, Client};
use futures::StreamExt;
use futures::stream::FuturesUnordered;
use local::Home;
use local::terminal::{note, one_line};
use shared::api::CanvasInfo;
use tokio_util::sync::CancellationToken;

use super::link::{Link, await_canvases};
use super::options::Settled;
use super::pull::Worker;
use super::turns::Turns;
use super::workshop::Workshop;

/// After a canvas has refused its worker. Each pause in a row is twice as long.
const PAUSE_FIRST: Duration = Duration::from_secs(2);
const PAUSE_MAX: Duration = Duration::from_secs(300);

pub(super) struct AllCanvases<'a> {
    pub home: &'a Home,
    pub client: Client,
    pub settled: Settled,
    pub turns: Turns,
    pub shutdown: CancellationToken,
}

impl AllCanvases<'_> {
    /// Serves the canvases that there are and each one that is made, until it is told to stop.
    pub async fn serve(&self) -> Result<()> {
        let (mut known, mut seen, mut loops) = (0, HashSet::new(), FuturesUnordered::new());
        let ended = loop {
            let listed = tokio::select! {
                listed = await_canvases(&self.client, self.home, Some(known)) => listed,
                Some(()) = loops.next() => continue,
                () = self.shutdown.cancelled() => break Ok(()),
            };
            let listed = match listed {
                Ok(listed) => listed,
                Err(error) => break Err(error),
            };
            known = listed.len();
            let new = listed.into_iter().filter(|canvas| seen.insert(canvas.code.clone()));
            loops.extend(new.filter(is_served).map(|canvas| self.keep_serving(canvas)));
        };
        self.shutdown.cancel();
        loops.count().await;
        ended
    }

    /// Serves them until none has anything to come. One that fails is left out, and fails the whole at the end.
    pub async fn drain(&self) -> Result<()> {
        let mut failures: Vec<(String, anyhow::Error)> = Vec::new();
        loop {
            let listing = await_canvases(&self.client, self.home, None);
            let Some(listed) = self.shutdown.run_until_cancelled(listing).await else { return Ok(()) };
            let (mut canvases, given) = (listed?, self.turns.given());
            canvases.retain(|canvas| is_served(canvas) && failures.iter().all(|(code, _)| *code != canvas.code));
            let pulls = canvases.iter().map(|canvas| self.worker(canvas).pull(true, self.shutdown.clone()));
            for (canvas, pulled) in canvases.iter().zip(futures::future::join_all(pulls).await) {
                failures.extend(pulled.err().map(|error| (canvas.code.clone(), error.context(name(canvas)))));
            }
            // While one canvas was at work, another may have been given something.
            if self.turns.given() == given {
                let last = failures.pop();
                failures.iter().for_each(|(_, error)| note(format!("{error:#}")));
                return last.map_or(Ok(()), |(_, error)| Err(error));
            }
        }
    }

    async fn keep_serving(&self, canvas: CanvasInfo) {
        note(format!("Working on {}.", name(&canvas)));
        let mut pause = PAUSE_FIRST;
        loop {
            let began = Instant::now();
            let Err(error) = self.worker(&canvas).pull(false, self.shutdown.clone()).await else { return };
            if began.elapsed() > PAUSE_MAX {
                pause = PAUSE_FIRST;
            }
            note(format!("{} is left for {} s: {}", name(&canvas), pause.as_secs(), one_line(&format!("{error:#}"))));
            if self.shutdown.run_until_cancelled(tokio::time::sleep(pause)).await.is_none() {
                return;
            }
            pause = (pause * 2).min(PAUSE_MAX);
        }
    }

    fn worker(&self, canvas: &CanvasInfo) -> Worker {
        let Settled { allowance, roster, sandbox, .. } = &self.settled;
        let link = Link::new(CanvasClient { client: self.client.clone(), code: canvas.code.clone() }, self.home);
        let mut workshop = Workshop::new(self.home, link, allowance.clone(), roster.clone(), sandbox.clone());
        workshop.label = format!("{}: ", one_line(&canvas.name));
        Worker::among(workshop, self.turns.clone())
    }
}

/// No model is paid to work on a sample, and a damaged record takes no changes.
fn is_served(canvas: &CanvasInfo) -> bool {
    !canvas.sample && canvas.damage.is_none()
}

fn name(canvas: &CanvasInfo) -> String {
    format!("{} ({})", one_line(&canvas.name), canvas.code)
}
