//! A mission's log as steps: what its agent read, ran, changed and said.

use local::terminal::clean;
use shared::{LogStep, LogStepKind};

const LABEL_WIDTH: usize = 10;

/// A stored line as a step. What a check printed is none.
pub fn line(raw: &str) -> Option<String> {
    let LogStep { kind, text } = LogStep::of(raw);
    (kind != LogStepKind::Output).then(|| labelled(kind.label(), &text))
}

pub fn labelled(label: &str, text: &str) -> String {
    format!("{label:>LABEL_WIDTH$}  {}", clean(text))
}
