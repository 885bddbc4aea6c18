//! What a format's reader finds, before anything is resolved.

use std::collections::HashSet;
use std::fmt::Write as _;
use std::sync::Arc;

use shared::ImportedStatus;

use crate::syntax::sections::split_done_condition;
use crate::text::{one_line, paragraphs, quoted};
use crate::{Columns, Format, Gauge, ImportError, Options, words};

/// A longer field is a section of the body.
const FACT_BYTES_MAX: usize = 200;
const SKIPPED_NAMED: usize = 100;
/// What an item takes beside its text, in all its forms up to a command.
const ITEM_BYTES: usize = 1_600;
/// The same for an entry in one of its lists, with the warning that it may cause.
pub const ENTRY_BYTES: usize = 250;

/// One task in its source's terms.
#[derive(Debug, Default)]
pub struct Item {
    pub line: usize,
    /// Set only where an import has several files.
    pub file: Option<String>,
    /// What other items call this one. Unique in the import.
    pub id: Option<String>,
    /// Whether `id` will name the same task in a later version of this source. Otherwise the title does.
    pub id_lasts: bool,
    pub title: String,
    /// The title with the markup that `title` is rid of, which keys from 0.1.0 were made from.
    pub marked_up_title: Option<String>,
    pub body: String,
    pub done_when: String,
    pub files: Vec<String>,
    pub priority: Option<u8>,
    pub outcome: ImportedStatus,
    pub group: String,
    /// The headings that it stands under, where those are not its `group`.
    pub place: Option<String>,
    /// The positions in [`ParsedBacklog::notes`] of what the source says about its group, the nearest first.
    pub notes: Vec<usize>,
    /// The `id`s that the source says this item waits for.
    pub depends_on: Vec<String>,
    /// The `id`s that the format's conventions put first.
    pub follows: Vec<String>,
    pub parent: Option<String>,
    /// Fields that Tandem has no place for, kept at the end of the body.
    pub facts: Vec<String>,
}

impl Item {
    /// Takes the done condition from the body, where the source has no field for it but the author wrote one.
    pub fn find_done_condition(&mut self) {
        if self.done_when.trim().is_empty() {
            (self.body, self.done_when) = split_done_condition(&paragraphs(&self.body));
        }
    }

    /// Adds a headed part to the body.
    pub fn add_section(&mut self, heading: &str, text: &str) {
        let text = paragraphs(text);
        if !text.is_empty() {
            let _ = write!(self.body, "\n\n## {}\n\n{text}", one_line(heading));
        }
    }

    /// Keeps a field that Tandem has no place for: in the list of facts or, if it is prose, as a section.
    pub fn keep(&mut self, label: &str, value: &str) {
        let value = value.trim();
        if value.len() > FACT_BYTES_MAX || value.contains('\n') {
            self.add_section(label, value);
        } else if !value.is_empty() {
            self.facts.push(format!("{}: {}", one_line(label), one_line(value)));
        }
    }

    pub fn set_priority(&mut self, written: &str) {
        self.priority = words::priority(written);
        if self.priority.is_none() {
            self.keep("Priority", written);
        }
    }

    /// How a warning names this item.
    pub fn name(&self) -> String {
        quoted(&self.title)
    }

    fn bytes(&self) -> usize {
        let lists = [&self.files, &self.depends_on, &self.follows, &self.facts].into_iter().flatten();
        let texts = [&self.title, &self.body, &self.done_when, &self.group].into_iter().chain(lists);
        let texts = texts.chain([&self.id, &self.parent, &self.place, &self.marked_up_title].into_iter().flatten());
        let entries = self.files.len() + self.depends_on.len() + self.follows.len();
        ITEM_BYTES + entries * ENTRY_BYTES + texts.map(|text| 2 * text.len()).sum::<usize>()
    }
}

/// Everything that a reader found.
#[derive(Debug)]
pub struct ParsedBacklog {
    pub format: Format,
    /// What the source calls itself: a document's title, or a repository.
    pub title: String,
    /// The goal of items that are in no group.
    pub default_goal: String,
    pub items: Vec<Item>,
    /// Text that belongs to no task, for goals' briefs. The first concerns every goal.
    pub notes: Vec<String>,
    pub columns: Option<Columns>,
    /// Records that are not tasks, such as deleted ones and pull requests.
    pub skipped: usize,
    /// The first of those, each with the reason.
    pub skipped_names: Vec<String>,
    pub warnings: Vec<String>,
    pub gauge: Arc<Gauge>,
    unknown_words: HashSet<String>,
}

impl ParsedBacklog {
    pub fn new(format: Format, options: &Options) -> Self {
        Self {
            format,
            title: String::new(),
            default_goal: format.default_goal().to_owned(),
            items: Vec::new(),
            notes: vec![String::new()],
            columns: None,
            skipped: 0,
            skipped_names: Vec::new(),
            warnings: Vec::new(),
            gauge: options.gauge.clone(),
            unknown_words: HashSet::new(),
        }
    }

    pub fn add(&mut self, item: Item) -> Result<(), ImportError> {
        self.gauge.admit(self.items.len() + 1)?;
        self.gauge.take(item.bytes())?;
        self.gauge.count_record();
        self.items.push(item);
        Ok(())
    }

    pub fn skip(&mut self, name: &str, reason: &str) {
        self.skipped += 1;
        if self.skipped_names.len() < SKIPPED_NAMED {
            self.skipped_names.push(format!("{} is {reason}.", quoted(name)));
        }
    }

    /// The position of a note with this text, for [`Item::notes`]. Nothing if it is blank.
    pub fn note(&mut self, text: &str) -> Option<usize> {
        let text = Some(paragraphs(text)).filter(|text| !text.is_empty())?;
        // A milestone's description comes again with each of its issues.
        let known = self.notes.iter().rev().take(100).position(|note| *note == text);
        if known.is_none() {
            self.notes.push(text);
        }
        Some(self.notes.len() - 1 - known.unwrap_or(0))
    }

    /// An unknown status counts as open, with one warning: a person sees every open task before it can run.
    pub fn outcome(&mut self, status: &str) -> ImportedStatus {
        words::outcome(status).unwrap_or_else(|| {
            self.warn_of_unknown("status", status, "open");
            ImportedStatus::Open
        })
    }

    pub fn warn_of_unknown(&mut self, field: &str, word: &str, counts_as: &str) {
        let word = quoted(word);
        if self.unknown_words.insert(format!("{field} {}", word.to_lowercase())) {
            self.warnings.push(format!("The {field} {word} is not a known one, and counts as {counts_as}."));
        }
    }
}
