//! A goal's timeline, with a letter for each part of each row.

use local::terminal::one_line;
use shared::view::{Activity, Timeline, TimelineRow};

const COLUMNS: u64 = 72;

pub fn chart(timeline: &Timeline) -> String {
    let rows: String = timeline.rows.iter().filter(|it| !it.totals.is_empty()).map(row).collect();
    format!("{}: {}{rows}", timeline.goal, timeline.notes.join("\n"))
}

fn row(row: &TimelineRow) -> String {
    let bar: String = row.in_equal_parts(COLUMNS).into_iter().map(|(activity, _)| letter(activity)).collect();
    let totals: String = row.totals.iter().map(|it| format!("\n  {}  {}", letter(it.activity), it.words)).collect();
    format!("\n\n{}\n  {bar}{totals}", one_line(&row.name))
}

/// Work is in capitals.
fn letter(activity: Activity) -> char {
    match activity {
        Activity::Model => 'M',
        Activity::Check => 'C',
        Activity::Untaken => 'w',
        Activity::Lock => 'l',
        Activity::Train => 't',
        Activity::Person => 'p',
        Activity::Dependency => 'e',
        Activity::Idle => '.',
    }
}
