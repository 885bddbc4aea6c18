//! One worker's slots, shared among its canvases. A free slot goes to the canvas that holds the fewest and, among
//! equals, to the one that has waited longest.

use std::collections::BTreeMap;
use std::sync::Arc;

use tokio::sync::watch;

#[derive(Clone)]
pub struct Turns(Arc<watch::Sender<Line>>);

#[derive(Default)]
struct Line {
    free: u16,
    /// By canvas.
    held: BTreeMap<String, u16>,
    waiting: Vec<String>,
    given: u64,
}

/// A canvas's place in the line, until it is dropped. A canvas has one at most.
pub struct SlotTicket {
    turns: Turns,
    canvas: String,
}

/// Leave to run one mission, until it is dropped.
pub struct SlotTurn {
    turns: Turns,
    canvas: String,
}

impl Line {
    fn is_next(&self, canvas: &str) -> bool {
        let next = self.waiting.iter().min_by_key(|canvas| self.held.get(*canvas).copied().unwrap_or(0));
        self.free > 0 && next.is_some_and(|next| next == canvas)
    }
}

impl Turns {
    pub fn new(slots: u16) -> Self {
        Self(Arc::new(watch::Sender::new(Line { free: slots, ..Line::default() })))
    }

    pub fn line_up(&self, canvas: &str) -> SlotTicket {
        self.0.send_modify(|line| line.waiting.push(canvas.to_owned()));
        SlotTicket { turns: self.clone(), canvas: canvas.to_owned() }
    }

    pub fn are_wanted(&self) -> bool {
        !self.0.borrow().waiting.is_empty()
    }

    /// How many turns there have been.
    pub fn given(&self) -> u64 {
        self.0.borrow().given
    }

    pub async fn changed(&self) {
        self.0.subscribe().changed().await.ok();
    }
}

impl SlotTicket {
    pub fn take_turn(&self) -> Option<SlotTurn> {
        let is_taken = self.turns.0.send_if_modified(|line| {
            let is_next = line.is_next(&self.canvas);
            if is_next {
                (line.free, line.given) = (line.free - 1, line.given + 1);
                *line.held.entry(self.canvas.clone()).or_default() += 1;
            }
            is_next
        });
        is_taken.then(|| SlotTurn { turns: self.turns.clone(), canvas: self.canvas.clone() })
    }

    pub async fn is_called(&self) {
        self.turns.0.subscribe().wait_for(|line| line.is_next(&self.canvas)).await.ok();
    }
}

impl Drop for SlotTicket {
    fn drop(&mut self) {
        self.turns.0.send_modify(|line| line.waiting.retain(|canvas| *canvas != self.canvas));
    }
}

impl Drop for SlotTurn {
    fn drop(&mut self) {
        self.turns.0.send_modify(|line| {
            line.free += 1;
            line.held.entry(self.canvas.clone()).and_modify(|held| *held -= 1);
        });
    }
}
