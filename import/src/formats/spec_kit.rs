//! spec-kit's tasks.md: `- [ ] T011 [P] [US1] Add the page in src/page.rs (depends on T010)`, under phase headings.

use shared::{ImportedStatus, limits};

use super::todo;
use crate::item::{Item, ParsedBacklog};
use crate::syntax::outline::Outline;
use crate::text::{folded, one_line};
use crate::{Format, ImportError, Options};

/// A later phase waits for this many of an earlier one's last open tasks, so that links do not grow as a square.
const PHASE_LINKS_MAX: usize = 20;
/// The widest `T001-T008` that is read as a range.
const RANGE_MAX: u32 = 100;

pub fn recognises(outline: &Outline) -> bool {
    let numbered = outline.entries.iter().filter(|entry| entry.mark.is_some() && split_number(entry.text).is_some());
    numbered.count() * 2 >= outline.entries.iter().filter(|entry| entry.parent.is_none()).count()
}

pub fn read(outline: &Outline, options: &Options) -> Result<ParsedBacklog, ImportError> {
    let title = one_line(outline.title.unwrap_or_default());
    let feature = title.split_once(':').filter(|(label, _)| folded(label) == "tasks").map_or(&*title, |(_, name)| name);
    let feature = feature.trim();
    // Every feature counts from T001.
    let id = |number: &str| format!("{} {number}", feature.to_lowercase()).trim().to_owned();
    let mut reading = todo::begin(Format::SpecKit, outline, options);
    let mut phases = Phases::default();
    for (position, entry) in outline.entries.iter().enumerate() {
        let mut item = todo::item(outline, entry);
        let written = item.title.clone();
        let numbered = split_number(&written);
        item.id = Some(numbered.as_ref().map_or_else(|| position.to_string(), |(number, _)| id(number)));
        item.id_lasts = numbered.is_some();
        if let Some((number, rest)) = numbered {
            let (labels, title) = split_labels(rest);
            item.title = title.to_owned();
            item.keep("spec-kit", &format!("{number} {labels}"));
        }
        item.parent = entry.parent.and_then(|parent| reading.items[parent].id.clone());
        item.depends_on = stated_dependencies(&format!("{written}\n{}", item.body)).iter().map(|it| id(it)).collect();
        item.files = named_files(&item.title);
        let phase = entry.sections(outline).find(|name| folded(name).starts_with("phase"));
        let phase = phase.or_else(|| entry.sections(outline).next()).unwrap_or_default();
        item.group = [feature, phase].into_iter().filter(|part| !part.is_empty()).collect::<Vec<_>>().join(" / ");
        phases.place(&mut item, phase);
        reading.add(item)?;
    }
    Ok(reading)
}

/// Setup comes first, and the foundational phase blocks all that follow it.
#[derive(Default)]
struct Phases {
    current: String,
    /// The open tasks of the current phase, if it blocks later ones.
    blocking: Vec<String>,
    /// What the current phase waits for.
    barrier: Vec<String>,
}

impl Phases {
    fn place(&mut self, item: &mut Item, phase: &str) {
        if phase != self.current {
            phase.clone_into(&mut self.current);
            if !self.blocking.is_empty() {
                self.barrier = self.blocking.split_off(self.blocking.len().saturating_sub(PHASE_LINKS_MAX));
                self.blocking.clear();
            }
        }
        item.follows.clone_from(&self.barrier);
        let name = folded(phase.split_once(':').map_or(phase, |(_, name)| name));
        if item.outcome == ImportedStatus::Open && (name.starts_with("setup") || name.starts_with("foundation")) {
            self.blocking.extend(item.id.clone());
        }
    }
}

/// `t7`, `T007` and `T007a` as `T007` and `T007a`.
fn task_number(word: &str) -> Option<String> {
    let rest = word.strip_prefix(['T', 't'])?;
    let (digits, suffix) = rest.split_at(rest.find(|char: char| !char.is_ascii_digit()).unwrap_or(rest.len()));
    let number: u32 = digits.parse().ok()?;
    (suffix.len() <= 3).then(|| format!("T{number:03}{}", suffix.to_lowercase()))
}

fn split_number(text: &str) -> Option<(String, &str)> {
    let (word, rest) = text.split_once(char::is_whitespace)?;
    Some((task_number(word.trim_matches(['*', '~', '[', ']', ':', '.', '`']))?, rest.trim_start()))
}

/// Splits off the leading `[P] [US1]`.
fn split_labels(text: &str) -> (&str, &str) {
    let mut title = text;
    while let Some((label, rest)) = title.strip_prefix('[').and_then(|rest| rest.split_once(']'))
        && label.len() <= 12
        && !rest.starts_with('(')
        && !rest.trim().is_empty()
    {
        title = rest.trim_start();
    }
    (&text[..text.len() - title.len()], title)
}

/// The task numbers after "depends on", be they `T001, T002 and T004` or `T001-T003`.
fn stated_dependencies(text: &str) -> Vec<String> {
    let text = text.to_lowercase();
    let mut numbers = Vec::new();
    for clause in text.split("depends on").skip(1) {
        let words = clause.split(|char: char| char.is_whitespace() || ",:&+*`".contains(char));
        for word in words.filter(|word| !matches!(*word, "" | "and")) {
            let bare = word.trim_end_matches([')', '.', ';', ']']);
            let listed = match bare.split_once(['-', '–']) {
                Some((first, last)) => range(first, last),
                None => task_number(bare).map(|number| vec![number]),
            };
            let goes_on = listed.is_some() && bare == word;
            numbers.extend(listed.into_iter().flatten());
            if numbers.len() > limits::LIST_ITEMS {
                return numbers;
            }
            if !goes_on {
                break;
            }
        }
    }
    numbers
}

fn range(first: &str, last: &str) -> Option<Vec<String>> {
    let (first, last): (u32, u32) =
        (first.strip_prefix('t')?.parse().ok()?, last.trim_start_matches('t').parse().ok()?);
    (last.checked_sub(first)? <= RANGE_MAX).then(|| (first..=last).map(|number| format!("T{number:03}")).collect())
}

/// The words that are plainly paths in the repository. `a/b` alone may be prose, and `Node.js` a name.
fn named_files(title: &str) -> Vec<String> {
    let mut files = Vec::new();
    let mut previous = "";
    for word in title.split_whitespace() {
        let path = word.trim_start_matches(['`', '(', '"']).trim_end_matches(['`', ')', '"', ',', '.', ';', ':']);
        let extension = path.rsplit('/').next().and_then(|name| name.rsplit_once('.')).map(|(_, extension)| extension);
        let is_file =
            extension.is_some_and(|it| it.len() <= 6 && it.starts_with(|char: char| char.is_ascii_lowercase()));
        let is_named = matches!(previous, "in" | "to" | "at") && !path.starts_with(char::is_uppercase);
        let is_path = if path.contains('/') { is_file || path.ends_with('/') } else { is_file && is_named };
        let is_plain = path.chars().all(|char| char.is_alphanumeric() || "/._-[]@+".contains(char));
        if is_path && is_plain && !path.starts_with('/') && !path.contains("..") && !files.iter().any(|it| it == path) {
            files.push(path.to_owned());
        }
        previous = word;
    }
    files
}
