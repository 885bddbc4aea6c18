//! What each line of a Markdown or plain-text file is. More forgiving than a CommonMark library, which would take
//! `• task`, `-[ ] task` and a tab-indented list for prose or code.

use shared::ImportedStatus;

use super::front_matter;
use crate::ImportError;

const BULLETS: [char; 13] = ['-', '*', '+', '•', '◦', '▪', '‣', '●', '○', '·', '–', '—', '⁃'];
const WRAPPED_CHARS_MIN: usize = 60;
const BALLOTS: [(char, ImportedStatus); 9] = [
    ('☐', ImportedStatus::Open),
    ('⬜', ImportedStatus::Open),
    ('☑', ImportedStatus::Done),
    ('☒', ImportedStatus::Done),
    ('✓', ImportedStatus::Done),
    ('✔', ImportedStatus::Done),
    ('✅', ImportedStatus::Done),
    ('✘', ImportedStatus::Dropped),
    ('❌', ImportedStatus::Dropped),
];

/// A heading's level and text.
pub type Heading<'a> = (usize, &'a str);

pub struct SourceLine<'a> {
    pub number: usize,
    pub indent: usize,
    /// With its indent.
    pub written: &'a str,
    pub text: &'a str,
    pub kind: LineKind<'a>,
}

#[derive(Clone, Copy)]
pub enum LineKind<'a> {
    Heading(usize, &'a str),
    Item { boxed: bool, mark: Option<ImportedStatus>, text: &'a str },
    Code,
    Prose,
    Rule,
}

/// Splits off the front matter, unless that is a list between two rules.
pub fn split_metadata(text: &str) -> (&str, &str) {
    let is_metadata = |yaml: &str| yaml.contains(':') && !yaml.lines().any(|line| line.contains("[ ]"));
    front_matter::split(text).filter(|(yaml, _)| is_metadata(yaml)).unwrap_or(("", text))
}

/// Every line but front matter and comments.
pub fn classify(text: &str) -> Result<Vec<SourceLine<'_>>, ImportError> {
    let (_, body) = split_metadata(text);
    let first = text[..text.len() - body.len()].matches('\n').count() + 1;
    let mut lines: Vec<SourceLine> = Vec::new();
    let (mut fence, mut in_comment) = (CodeFence::default(), false);
    // Where the open fence or comment began, and whether it has hidden a list item.
    let (mut opened, mut hides_items) = (0, false);
    for (number, written) in (first..).zip(body.lines()) {
        let text = written.trim();
        let spaces = written.chars().take_while(|char| char.is_whitespace());
        let indent = spaces.fold(0, column_after);
        if fence.0.is_none() && !in_comment {
            (opened, hides_items) = (number, false);
        }
        hides_items |= list_item(text).is_some();
        if in_comment || (fence.0.is_none() && text.starts_with("<!--")) {
            in_comment = !text.contains("-->");
        } else if fence.covers(text) {
            lines.push(SourceLine {
                number,
                indent,
                written,
                text,
                kind: if number == opened { LineKind::Prose } else { LineKind::Code },
            });
        } else if is_rule(text) {
            let above = lines.last_mut().filter(|above| above.number + 1 == number && above.could_be_heading());
            if let Some(above) = above {
                above.kind = LineKind::Heading(if text.starts_with('=') { 1 } else { 2 }, above.text);
            } else {
                lines.push(SourceLine { number, indent, written, text, kind: LineKind::Rule });
            }
        } else {
            let heading = heading(written).map(|(level, text)| LineKind::Heading(level, text));
            lines.push(SourceLine {
                number,
                indent,
                written,
                text,
                kind: heading.or_else(|| list_item(text)).unwrap_or(LineKind::Prose),
            });
        }
    }
    if hides_items && (fence.0.is_some() || in_comment) {
        let what = if in_comment { "comment" } else { "code fence" };
        return Err(ImportError::at(opened, format!("A {what} opens here and hides the list below. Close it.")));
    }
    Ok(lines)
}

impl<'a> SourceLine<'a> {
    /// The text of the checkbox that this line has behind its `>`.
    pub fn quoted_checkbox(&self) -> Option<&'a str> {
        let inside = self.text.strip_prefix('>').filter(|_| matches!(self.kind, LineKind::Prose))?;
        match list_item(inside.trim_start_matches(['>', ' ', '\t']))? {
            LineKind::Item { boxed: true, text, .. } if !text.is_empty() => Some(text),
            _ => None,
        }
    }

    /// A long line that stops in mid-sentence goes on in the next. Under a short one, the next is a remark.
    pub fn wraps_into(&self, next: &SourceLine) -> bool {
        let is_cut = self.text.chars().count() >= WRAPPED_CHARS_MIN && !self.text.ends_with(['.', ':', '!', '?']);
        let goes_on = next.text.starts_with(char::is_lowercase) && !next.text.contains(": ");
        is_cut && goes_on && next.number == self.number + 1 && matches!(next.kind, LineKind::Prose)
    }

    /// The line with up to `columns` of its indent taken off.
    pub fn outdented(&self, columns: usize) -> &'a str {
        let (mut rest, mut column) = (self.written, 0);
        while let Some(space) = rest.chars().next().filter(|char| char.is_whitespace() && column < columns) {
            column = column_after(column, space);
            rest = &rest[space.len_utf8()..];
        }
        rest
    }

    fn could_be_heading(&self) -> bool {
        matches!(self.kind, LineKind::Prose) && self.indent == 0 && !self.text.is_empty()
    }
}

/// Follows code fences from line to line.
#[derive(Default)]
pub struct CodeFence(Option<(char, usize)>);

impl CodeFence {
    /// Whether the next line is code, or a fence around code.
    pub fn covers(&mut self, line: &str) -> bool {
        let line = line.trim();
        let Some(mark) = line.chars().next().filter(|mark| matches!(mark, '`' | '~')) else { return self.0.is_some() };
        let rest = line.trim_start_matches(mark);
        let length = line.len() - rest.len();
        match self.0 {
            Some((opener, least)) if opener == mark && length >= least && rest.is_empty() => self.0 = None,
            Some(_) => {}
            None if length >= 3 && !rest.contains(mark) => self.0 = Some((mark, length)),
            None => return false,
        }
        true
    }
}

pub fn heading(line: &str) -> Option<Heading<'_>> {
    let marked = line.trim_start_matches(' ');
    let text = marked.trim_start_matches('#');
    let level = marked.len() - text.len();
    // `##Cart` is meant as a heading, but `#ui` is a tag.
    let is_heading = (1..=6).contains(&level) && (level > 1 || text.starts_with(char::is_whitespace));
    let unclosed = Some(text.trim_end().trim_end_matches('#')).filter(|rest| rest.ends_with(' ')).unwrap_or(text);
    (is_heading && line.len() - marked.len() < 4).then(|| (level, unclosed.trim()))
}

fn column_after(column: usize, space: char) -> usize {
    if space == '\t' { column / 4 * 4 + 4 } else { column + 1 }
}

fn is_rule(text: &str) -> bool {
    let only = |mark: char| text.chars().all(|char| char == mark || char == ' ') && text.matches(mark).count() >= 3;
    ['-', '=', '*', '_'].into_iter().any(only)
}

fn list_item(text: &str) -> Option<LineKind<'_>> {
    let after_number = text.trim_start_matches(|char: char| char.is_ascii_digit());
    let after_marker = match text.len() - after_number.len() {
        0 => text.strip_prefix(BULLETS),
        _ => after_number.strip_prefix(['.', ')']),
    };
    let content = after_marker.unwrap_or(text).trim_start();
    if let Some((mark, text)) = checkbox(content) {
        return Some(LineKind::Item { boxed: true, mark: Some(mark), text });
    }
    if let Some((ballot, mark)) = BALLOTS.iter().find(|(ballot, _)| content.starts_with(*ballot)) {
        let text = content[ballot.len_utf8()..].trim_start_matches('\u{fe0f}').trim_start();
        // A tick alone also decorates prose, so it does not make the file's other items non-tasks.
        return Some(LineKind::Item { boxed: matches!(ballot, '☐' | '☑' | '☒'), mark: Some(*mark), text });
    }
    let is_item = after_marker?.starts_with(char::is_whitespace) || text.starts_with('•');
    is_item.then_some(LineKind::Item { boxed: false, mark: None, text: content })
}

fn checkbox(content: &str) -> Option<(ImportedStatus, &str)> {
    let (inside, text) = content.strip_prefix('[')?.split_once(']')?;
    let mark = match inside.trim() {
        "" | "/" | ">" | "!" | "?" | "." => ImportedStatus::Open,
        "x" | "X" | "✓" | "✔" | "✔️" | "✅" | "×" | "х" | "Х" | "*" => ImportedStatus::Done,
        "~" | "-" => ImportedStatus::Dropped,
        _ => return None,
    };
    // `[x](…)` is a link, and `[x]: …` defines one.
    (!text.starts_with(['(', ':'])).then(|| (mark, text.trim_start()))
}
