//! A file's lines, in blocks. The browser lays out only the blocks near the screen, and only those get their colours,
//! so that typing stays quick in a long diff.

use std::ops::Range;
use std::sync::Arc;

use leptos::either::Either;
use leptos::prelude::*;
use shared::api::git::{Diff, DiffLine, Syntax};

use super::comments::{CommentField, Commenting};
use crate::components::line_comments::CommentedLine;

const BLOCK_LINES: usize = 100;
const LINE_PIXELS: usize = 24;
/// These are coloured at once, also where a browser does not tell what is near the screen.
const FIRST_LINES: usize = 300;

/// Where some lines are in a diff.
#[derive(Clone, PartialEq, Eq, Hash)]
struct LineRun {
    file: usize,
    hunk: usize,
    lines: Range<usize>,
}

impl LineRun {
    fn of<'a>(&self, diff: &'a Diff) -> Option<&'a [DiffLine]> {
        diff.files.get(self.file)?.hunks.get(self.hunk)?.lines.get(self.lines.clone())
    }
}

#[component]
pub fn Hunks(diff: Arc<Diff>, index: usize, marked: Memo<Option<Arc<Diff>>>, commenting: Commenting) -> impl IntoView {
    let hunks = diff.files[index].hunks.iter().enumerate().map(|(at, hunk)| {
        let blocks = (0..hunk.lines.len()).step_by(BLOCK_LINES).map(|start| {
            let run = LineRun { file: index, hunk: at, lines: start..hunk.lines.len().min(start + BLOCK_LINES) };
            view! { <LineBlock diff=diff.clone() run marked commenting /> }
        });
        view! { <p class="hunk">{hunk.header.clone()}</p>{blocks.collect_view()} }
    });
    hunks.collect_view()
}

#[derive(Clone, PartialEq, Eq, Hash)]
enum BlockPart {
    Lines(LineRun),
    Comment(CommentedLine),
}

#[component]
fn LineBlock(diff: Arc<Diff>, run: LineRun, marked: Memo<Option<Arc<Diff>>>, commenting: Commenting) -> impl IntoView {
    let height = format!("auto {}px", run.lines.len() * LINE_PIXELS);
    let was_near = RwSignal::new(run.lines.start < FIRST_LINES);
    let moved = move |event: web_sys::Event| {
        let is_near = js_sys::Reflect::get(&event, &"skipped".into()).is_ok_and(|skipped| skipped.is_falsy());
        if is_near && !was_near.get_untracked() {
            was_near.set(true);
        }
    };
    let diff = StoredValue::new(diff);
    let parts = move || {
        let commented = commenting.comments.lines.get();
        cut_at_comments(&diff.read_value(), &run, &commented)
    };
    let part = move |part| match part {
        BlockPart::Lines(run) => Either::Left(move || {
            let (plain, marked) = (diff.get_value(), was_near.get().then(|| marked.get()).flatten());
            let marked = marked.as_ref().and_then(|marked| run.of(marked)).unwrap_or_default();
            let commenting = commenting.allowed.get().then_some(commenting);
            let rows = run.of(&plain).unwrap_or_default().iter().enumerate().map(|(at, line)| {
                // The diff may have changed between the two requests.
                let marked = marked.get(at).filter(|marked| marked.text == line.text);
                row(&plain.files[run.file].path, line, marked.map_or(&[], |marked| &marked.syntax), commenting)
            });
            rows.collect_view()
        }),
        BlockPart::Comment(line) => Either::Right(view! { <CommentField commenting line /> }),
    };
    view! {
        <div class="diff-block" style:contain-intrinsic-block-size=height on:contentvisibilityautostatechange=moved>
            <For each=parts key=BlockPart::clone children=part />
        </div>
    }
}

fn cut_at_comments(diff: &Diff, run: &LineRun, commented: &[CommentedLine]) -> Vec<BlockPart> {
    let path = &diff.files[run.file].path;
    let (mut parts, mut start) = (Vec::new(), run.lines.start);
    for (line, end) in run.of(diff).unwrap_or_default().iter().zip(run.lines.start + 1..) {
        let comment = commented.iter().find(|comment| comment.is(path, line));
        if comment.is_some() || end == run.lines.end {
            parts.push(BlockPart::Lines(LineRun { lines: start..end, ..*run }));
            parts.extend(comment.cloned().map(BlockPart::Comment));
            start = end;
        }
    }
    parts
}

/// Nothing in a row is reactive, since there may be tens of thousands.
fn row(
    path: &str,
    line: &DiffLine,
    syntax: &[(usize, Syntax)],
    commenting: Option<Commenting>,
) -> impl IntoView + use<> {
    let (class, sign) = match (line.old, line.new) {
        (None, Some(_)) => ("diff-line plus", "+ "),
        (Some(_), None) => ("diff-line minus", "− "),
        _ => ("diff-line", "  "),
    };
    let number = line.new.or(line.old).unwrap_or(0);
    let number = match commenting {
        Some(commenting) => {
            let line = CommentedLine::new(path, line);
            let label = format!("Comment on {}", line.place);
            let begin = move |_| commenting.begin(line.clone());
            Either::Left(view! { <button class="number" aria-label=label on:click=begin>{number}</button> })
        }
        None => Either::Right(view! { <span class="number">{number}</span> }),
    };
    let mut rest = line.text.as_str();
    let stretches = syntax.iter().map_while(|(length, kind)| {
        let text;
        (text, rest) = rest.split_at_checked(*length)?;
        Some(view! { <span class=class_of(*kind)>{text.to_owned()}</span> })
    });
    let stretches = stretches.collect_view();
    view! { <div class=class>{number}<code>{sign}{stretches}{(!rest.is_empty()).then(|| rest.to_owned())}</code></div> }
}

fn class_of(kind: Syntax) -> &'static str {
    match kind {
        Syntax::Plain => "",
        Syntax::Comment => "syntax-comment",
        Syntax::String => "syntax-string",
        Syntax::Constant => "syntax-constant",
        Syntax::Keyword => "syntax-keyword",
        Syntax::Name => "syntax-name",
    }
}
