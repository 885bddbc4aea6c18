//! Work that no worker will take, each with the command that puts that right.

use local::terminal::one_line;
use local::words::{count, date_time, optional};
use serde::Serialize;
use shared::view::{Stall, TaskView};

/// A task's JSON, with why it stands still.
#[derive(Serialize)]
pub struct Explained<'a> {
    #[serde(flatten)]
    task: &'a TaskView,
    #[serde(skip_serializing_if = "Option::is_none")]
    stall: Option<Stall>,
}

pub fn explained<'a>(task: &'a TaskView, stalls: &[Stall]) -> Explained<'a> {
    let own = |stall: &Stall| Stall { all_ready: false, subjects: vec![task.id.into()], ..stall.clone() };
    Explained { task, stall: of(task, stalls).map(own) }
}

pub fn of<'a>(task: &TaskView, stalls: &'a [Stall]) -> Option<&'a Stall> {
    stalls.iter().find(|stall| stall.holds_up(task))
}

/// Two lines for each reason. With `canvas`, the command works from any folder.
pub fn lines<'a>(stalls: impl IntoIterator<Item = &'a Stall>, canvas: Option<&str>) -> String {
    let mut reasons: Vec<(&Stall, usize)> = Vec::new();
    for stall in stalls {
        match reasons.iter_mut().find(|(first, _)| first.why == stall.why) {
            Some((_, others)) => *others += 1,
            None => reasons.push((stall, 0)),
        }
    }
    let describe = |(stall, others): (&Stall, usize)| {
        let until = optional(stall.until.map(|until| format!(" It is tried again at {}.", date_time(until))));
        let others = optional((others > 0).then(|| format!(" The same goes for {}.", count(others, "other goal"))));
        let fix = canvas.map_or_else(|| stall.fix.clone(), |code| stall.fix_on(code));
        format!("{}{until}{others}\n  Next: {fix}", one_line(&stall.to_string()))
    };
    reasons.into_iter().map(describe).collect::<Vec<_>>().join("\n")
}

/// The same as a paragraph to append, or nothing.
pub fn after<'a>(stalls: impl IntoIterator<Item = &'a Stall>, canvas: Option<&str>) -> String {
    let lines = lines(stalls, canvas);
    if lines.is_empty() { lines } else { format!("\n\n{lines}") }
}
