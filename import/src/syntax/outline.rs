//! The headings and list items of a Markdown or plain-text file. More forgiving than CommonMark, which would take
//! `• task`, `-[ ] task` and a tab-indented list for prose or code.

use std::rc::Rc;

use super::front_matter;
use crate::{ImportError, Outcome};

const BULLETS: [char; 13] = ['-', '*', '+', '•', '◦', '▪', '‣', '●', '○', '·', '–', '—', '⁃'];
const WRAPPED_CHARS_MIN: usize = 60;
const BALLOTS: [(char, Outcome); 9] = [
    ('☐', Outcome::Open),
    ('⬜', Outcome::Open),
    ('☑', Outcome::Done),
    ('☒', Outcome::Done),
    ('✓', Outcome::Done),
    ('✔', Outcome::Done),
    ('✅', Outcome::Done),
    ('✘', Outcome::Dropped),
    ('❌', Outcome::Dropped),
];

/// A heading's level and text.
type Heading<'a> = (usize, &'a str);

pub struct Outline<'a> {
    /// The file's only top-level heading.
    pub title: Option<&'a str>,
    /// The tasks: every checkbox or, in a file with none, every list item.
    pub entries: Vec<Entry<'a>>,
    /// The list items that are neither a task nor part of one, for want of a checkbox.
    pub unboxed: Vec<&'a str>,
}

pub struct Entry<'a> {
    pub line: usize,
    indent: usize,
    /// The headings above it, outermost first.
    pub headings: Rc<[Heading<'a>]>,
    /// What its checkbox or tick says.
    pub mark: Option<Outcome>,
    pub text: &'a str,
    /// The rest of `text`, where an editor wrapped it.
    pub wrapped: String,
    /// The lines beneath it that are no tasks themselves.
    pub details: String,
    /// The position of the entry that it is nested in.
    pub parent: Option<usize>,
}

impl<'a> Outline<'a> {
    pub fn parse(text: &'a str) -> Result<Self, ImportError> {
        let lines = classify(text)?;
        let has_boxes = lines.iter().any(|line| matches!(line.kind, Kind::Item { boxed: true, .. }));
        let mut entries: Vec<Entry> = Vec::new();
        let mut headings: Rc<[Heading]> = Rc::new([]);
        let (mut enclosing, mut unboxed) = (Vec::<usize>::new(), Vec::new());
        // The last line of the latest entry's text.
        let mut sentence: Option<&Line> = None;
        for line in &lines {
            if let Some(entry) = entries.last_mut()
                && sentence.take().is_some_and(|above| above.wraps_into(line))
            {
                entry.wrapped.extend([" ", line.text]);
                sentence = Some(line);
                continue;
            }
            if !line.text.is_empty() && !matches!(line.kind, Kind::Code) {
                while enclosing.pop_if(|at| entries[*at].indent >= line.indent).is_some() {}
            }
            match line.kind {
                Kind::Heading(level, text) => {
                    headings =
                        headings.iter().copied().filter(|above| above.0 < level).chain([(level, text)]).collect();
                    enclosing.clear();
                }
                Kind::Item { boxed, mark, text } if (boxed || !has_boxes) && !text.is_empty() => {
                    let (parent, headings, details) = (enclosing.last().copied(), headings.clone(), String::new());
                    enclosing.push(entries.len());
                    sentence = Some(line);
                    entries.push(Entry {
                        line: line.number,
                        indent: line.indent,
                        headings,
                        mark,
                        text,
                        wrapped: String::new(),
                        details,
                        parent,
                    });
                }
                _ => {
                    if let Some(at) = enclosing.last() {
                        entries[*at].add_detail(line);
                    } else if let Kind::Item { text, .. } = line.kind
                        && !text.is_empty()
                    {
                        unboxed.push(text);
                    }
                }
            }
        }
        let mut titles = lines.iter().filter_map(|line| match line.kind {
            Kind::Heading(1, text) => Some(text),
            _ => None,
        });
        Ok(Self { title: titles.next().filter(|_| titles.next().is_none()), entries, unboxed })
    }
}

impl Entry<'_> {
    fn add_detail(&mut self, line: &Line) {
        let depth = line.indent.saturating_sub(self.indent + 2).min(40);
        self.details.extend([" ".repeat(depth).as_str(), line.text, "\n"]);
    }

    /// The headings above it, without the file's title.
    pub fn sections(&self, outline: &Outline) -> impl Iterator<Item = &str> {
        let has_title = outline.title.is_some();
        self.headings.iter().filter(move |(level, _)| *level > 1 || !has_title).map(|(_, text)| *text)
    }
}

struct Line<'a> {
    number: usize,
    indent: usize,
    text: &'a str,
    kind: Kind<'a>,
}

#[derive(Clone, Copy)]
enum Kind<'a> {
    Heading(usize, &'a str),
    Item { boxed: bool, mark: Option<Outcome>, text: &'a str },
    Code,
    Prose,
}

/// Every line but front matter, comments and rules.
fn classify(text: &str) -> Result<Vec<Line<'_>>, ImportError> {
    let is_metadata = |yaml: &str| yaml.contains(':') && !yaml.lines().any(|line| line.contains("[ ]"));
    let body = front_matter::split(text).filter(|(yaml, _)| is_metadata(yaml)).map_or(text, |(_, body)| body);
    let first = text[..text.len() - body.len()].matches('\n').count() + 1;
    let mut lines: Vec<Line> = Vec::new();
    let (mut fence, mut in_comment) = (Fence::default(), false);
    // Where the open fence or comment began, and whether it has hidden a list item.
    let (mut opened, mut hides_items) = (0, false);
    for (number, written) in (first..).zip(body.lines()) {
        let text = written.trim();
        let spaces = written.chars().take_while(|char| char.is_whitespace());
        let indent = spaces.fold(0, |column, char| if char == '\t' { column / 4 * 4 + 4 } else { column + 1 });
        if fence.0.is_none() && !in_comment {
            (opened, hides_items) = (number, false);
        }
        hides_items |= list_item(text).is_some();
        if in_comment || (fence.0.is_none() && text.starts_with("<!--")) {
            in_comment = !text.contains("-->");
        } else if fence.covers(text) {
            lines.push(Line { number, indent, text, kind: if number == opened { Kind::Prose } else { Kind::Code } });
        } else if is_rule(text) {
            let above = lines.last_mut().filter(|above| above.number + 1 == number && above.could_be_heading());
            if let Some(above) = above {
                above.kind = Kind::Heading(if text.starts_with('=') { 1 } else { 2 }, above.text);
            }
        } else {
            let heading = heading(written).map(|(level, text)| Kind::Heading(level, text));
            lines.push(Line { number, indent, text, kind: heading.or_else(|| list_item(text)).unwrap_or(Kind::Prose) });
        }
    }
    if hides_items && (fence.0.is_some() || in_comment) {
        let what = if in_comment { "comment" } else { "code fence" };
        return Err(ImportError::at(opened, format!("A {what} opens here and hides the list below. Close it.")));
    }
    Ok(lines)
}

impl Line<'_> {
    /// A long line that stops in mid-sentence goes on in the next. Under a short one, the next is a remark.
    fn wraps_into(&self, next: &Line) -> bool {
        let is_cut = self.text.chars().count() >= WRAPPED_CHARS_MIN && !self.text.ends_with(['.', ':', '!', '?']);
        let goes_on = next.text.starts_with(char::is_lowercase) && !next.text.contains(": ");
        is_cut && goes_on && next.number == self.number + 1 && matches!(next.kind, Kind::Prose)
    }

    fn could_be_heading(&self) -> bool {
        matches!(self.kind, Kind::Prose) && self.indent == 0 && !self.text.is_empty()
    }
}

/// Follows code fences from line to line.
#[derive(Default)]
pub struct Fence(Option<(char, usize)>);

impl Fence {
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

fn is_rule(text: &str) -> bool {
    let only = |mark: char| text.chars().all(|char| char == mark || char == ' ') && text.matches(mark).count() >= 3;
    ['-', '=', '*', '_'].into_iter().any(only)
}

fn list_item(text: &str) -> Option<Kind<'_>> {
    let after_number = text.trim_start_matches(|char: char| char.is_ascii_digit());
    let after_marker = match text.len() - after_number.len() {
        0 => text.strip_prefix(BULLETS),
        _ => after_number.strip_prefix(['.', ')']),
    };
    let content = after_marker.unwrap_or(text).trim_start();
    if let Some((mark, text)) = checkbox(content) {
        return Some(Kind::Item { boxed: true, mark: Some(mark), text });
    }
    if let Some((ballot, mark)) = BALLOTS.iter().find(|(ballot, _)| content.starts_with(*ballot)) {
        let text = content[ballot.len_utf8()..].trim_start_matches('\u{fe0f}').trim_start();
        // A tick alone also decorates prose, so it does not make the file's other items non-tasks.
        return Some(Kind::Item { boxed: matches!(ballot, '☐' | '☑' | '☒'), mark: Some(*mark), text });
    }
    let is_item = after_marker?.starts_with(char::is_whitespace) || text.starts_with('•');
    is_item.then_some(Kind::Item { boxed: false, mark: None, text: content })
}

fn checkbox(content: &str) -> Option<(Outcome, &str)> {
    let (inside, text) = content.strip_prefix('[')?.split_once(']')?;
    let mark = match inside.trim() {
        "" | "/" | ">" | "!" | "?" | "." => Outcome::Open,
        "x" | "X" | "✓" | "✔" | "✔️" | "✅" | "×" | "х" | "Х" | "*" => Outcome::Done,
        "~" | "-" => Outcome::Dropped,
        _ => return None,
    };
    // `[x](…)` is a link, and `[x]: …` defines one.
    (!text.starts_with(['(', ':'])).then(|| (mark, text.trim_start()))
}
