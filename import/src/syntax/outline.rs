//! The tasks of a Markdown or plain-text file, each under its headings and its parent, and the text around them.

use shared::ImportedStatus;

use super::lines::{Heading, LineKind, SourceLine, classify, split_metadata};
use crate::{Gauge, ImportError};

/// What a line takes once it is classified, and may be an entry or a section.
const LINE_BYTES: usize = 200;

pub struct Outline<'a> {
    /// The file's only top-level heading.
    pub title: Option<&'a str>,
    /// The tasks: every checkbox or, in a file with none, every list item.
    pub entries: Vec<OutlineEntry<'a>>,
    /// The part before any heading, and then one for each heading.
    pub sections: Vec<OutlineSection<'a>>,
    /// The list items that may be meant as tasks, but lack the checkbox that the others have.
    pub unboxed: Vec<&'a str>,
    /// The checkboxes in a blockquote. They may be someone else's words, so they are no tasks.
    pub in_quotes: Vec<&'a str>,
}

#[derive(Default)]
pub struct OutlineSection<'a> {
    pub heading: Heading<'a>,
    parent: usize,
    /// Whether it or a section within it has a task.
    pub has_tasks: bool,
    /// Its lines that belong to no task.
    pub text: String,
}

pub struct OutlineEntry<'a> {
    pub line: usize,
    indent: usize,
    written: &'a str,
    /// Its position in [`Outline::sections`].
    pub section: usize,
    /// What its checkbox or tick says.
    pub mark: Option<ImportedStatus>,
    pub text: &'a str,
    /// The rest of `text`, where an editor wrapped it.
    pub wrapped: String,
    /// The lines beneath it that are no tasks themselves, indented or not, up to the next task, heading or rule.
    pub details: String,
    /// The position of the entry that it is nested in.
    pub parent: Option<usize>,
}

/// Where the lines that come next belong.
#[derive(Default)]
struct Cursor {
    /// The entries that an indented line can be within, outermost first.
    enclosing: Vec<usize>,
    /// The entry that a line with no indent is about.
    step: Option<usize>,
    /// Prose has followed that entry, so that a list goes on from the prose and not from the entry.
    is_in_prose: bool,
    /// The indent that is taken off. A block of code keeps that of its fence, so that its own stays.
    margin: usize,
}

impl<'a> Outline<'a> {
    pub fn parse(text: &'a str, gauge: &Gauge) -> Result<Self, ImportError> {
        gauge.take_for_each(&['\n'], text, LINE_BYTES)?;
        let lines = classify(text)?;
        let has_boxes = lines.iter().any(|line| matches!(line.kind, LineKind::Item { boxed: true, .. }));
        let task_in = |line: &SourceLine<'a>| match line.kind {
            LineKind::Item { boxed, mark, text } if (boxed || !has_boxes) && !text.is_empty() => Some((mark, text)),
            _ => None,
        };
        gauge.admit(lines.iter().filter_map(task_in).count())?;
        let mut titles = lines.iter().filter_map(|line| match line.kind {
            LineKind::Heading(1, text) => Some(text),
            _ => None,
        });
        let mut outline = Self {
            title: titles.next().filter(|_| titles.next().is_none()),
            entries: Vec::new(),
            sections: vec![OutlineSection {
                has_tasks: true,
                text: format!("{}\n", split_metadata(text).0),
                ..OutlineSection::default()
            }],
            unboxed: Vec::new(),
            in_quotes: lines.iter().filter_map(SourceLine::quoted_checkbox).collect(),
        };
        let mut cursor = Cursor::default();
        // The last line of the latest entry's text.
        let mut sentence: Option<&SourceLine> = None;
        for (at, line) in lines.iter().enumerate() {
            if let Some(entry) = outline.entries.last_mut()
                && sentence.take().is_some_and(|above| above.wraps_into(line))
            {
                entry.wrapped.extend([" ", line.text]);
                sentence = Some(line);
                continue;
            }
            if !line.text.is_empty() && !matches!(line.kind, LineKind::Code | LineKind::Rule) {
                while cursor.enclosing.pop_if(|at| outline.entries[*at].indent >= line.indent).is_some() {}
            }
            if let LineKind::Heading(level, text) = line.kind {
                outline.open_section((level, text));
                cursor = Cursor::default();
            } else if let Some((mark, text)) = task_in(line) {
                outline.add_entry(line, mark, text, &mut cursor);
                sentence = Some(line);
            } else if matches!(line.kind, LineKind::Rule) {
                cursor.step = None;
                outline.sections.last_mut().into_iter().for_each(|section| section.text.push('\n'));
            } else {
                let next = || lines[at + 1..].iter().find(|next| !next.text.is_empty());
                if is_label(line) && cursor.enclosing.is_empty() && next().and_then(task_in).is_some() {
                    cursor.step = None;
                }
                outline.add_text(line, &mut cursor);
            }
        }
        Ok(outline)
    }

    fn open_section(&mut self, heading: Heading<'a>) {
        let parent = self.lineage(self.sections.len() - 1).find(|above| self.sections[*above].heading.0 < heading.0);
        self.sections.push(OutlineSection { heading, parent: parent.unwrap_or(0), ..OutlineSection::default() });
    }

    fn add_entry(&mut self, line: &SourceLine<'a>, mark: Option<ImportedStatus>, text: &'a str, cursor: &mut Cursor) {
        let (section, parent) = (self.sections.len() - 1, cursor.enclosing.last().copied());
        for above in self.lineage(section).collect::<Vec<_>>() {
            self.sections[above].has_tasks = true;
        }
        cursor.enclosing.push(self.entries.len());
        (cursor.step, cursor.is_in_prose) = (Some(self.entries.len()), false);
        let (wrapped, details) = Default::default();
        let SourceLine { number, indent, written, .. } = *line;
        self.entries.push(OutlineEntry {
            line: number,
            indent,
            written,
            section,
            mark,
            text,
            wrapped,
            details,
            parent,
        });
    }

    fn add_text(&mut self, line: &SourceLine<'a>, cursor: &mut Cursor) {
        let within = cursor.enclosing.last().copied();
        match line.kind {
            LineKind::Item { text: "", .. } if within.is_none() => return,
            LineKind::Item { text, .. } if within.is_none() && !(cursor.is_in_prose && cursor.step.is_some()) => {
                self.unboxed.push(text);
            }
            LineKind::Prose if within.is_none() && !line.text.is_empty() => cursor.is_in_prose = true,
            _ => {}
        }
        if !matches!(line.kind, LineKind::Code) {
            cursor.margin = within.map_or(0, |at| line.indent.min(self.entries[at].indent + 2));
        }
        let last = self.sections.len() - 1;
        let text = match within.or(cursor.step) {
            Some(at) => &mut self.entries[at].details,
            None => &mut self.sections[last].text,
        };
        text.extend([line.outdented(cursor.margin).trim_end(), "\n"]);
    }

    /// A section and those around it, innermost first, up to the one that has no heading.
    fn lineage(&self, section: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(Some(section), |at| Some(self.sections[*at].parent)).take_while(|at| *at > 0)
    }

    /// The positions of the sections that an entry is in, innermost first.
    pub fn sections_above(&self, entry: &OutlineEntry) -> impl Iterator<Item = usize> {
        self.lineage(entry.section)
    }

    /// For each section, the text that concerns its tasks: its own, and that of sections within it that have none.
    pub fn notes(&self) -> Vec<String> {
        let mut notes = vec![String::new(); self.sections.len()];
        for (at, OutlineSection { heading: (level, heading), text, .. }) in self.sections.iter().enumerate() {
            let owner = self.lineage(at).find(|above| self.sections[*above].has_tasks).unwrap_or(0);
            if owner != at && !text.trim().is_empty() {
                notes[owner].extend([&"#".repeat(*level), " ", heading, "\n\n"]);
            }
            if !text.trim().is_empty() {
                notes[owner].extend([text.trim_matches('\n'), "\n\n"]);
            }
        }
        notes
    }
}

/// Whether a line reads as the start of what follows it, such as `Later:` or `**Backend**`.
fn is_label(line: &SourceLine) -> bool {
    let is_bold = line.text.starts_with("**") && line.text.ends_with("**");
    matches!(line.kind, LineKind::Prose) && (line.text.ends_with(':') || (is_bold && !line.text.contains(": ")))
}

impl OutlineEntry<'_> {
    /// What its checkbox holds, if it has one in brackets.
    pub fn tick(&self) -> Option<&str> {
        let before = self.written.trim_end().strip_suffix(self.text)?;
        Some(before.split_once('[')?.1.split_once(']')?.0.trim())
    }

    /// The headings above it, outermost first, without the file's title.
    pub fn sections<'a>(&self, outline: &Outline<'a>) -> impl Iterator<Item = &'a str> + use<'a> {
        let headings = outline.sections_above(self).map(|at| outline.sections[at].heading);
        let headings: Vec<_> = headings.filter(|(level, _)| *level > 1 || outline.title.is_none()).collect();
        headings.into_iter().rev().map(|(_, text)| text)
    }
}
