//! CSV or TSV with a title column, as a spreadsheet, a tracker or `tandem export` writes it.

mod header;

use std::collections::HashMap;

use shared::ImportedStatus::{self, Done, Dropped, Open};

use self::header::Header;
use crate::item::{ENTRY_BYTES, Item, ParsedBacklog};
use crate::syntax::rows::{Row, Rows};
use crate::syntax::sections::list;
use crate::text::{folded, one_line, quoted};
use crate::{ColumnRole, Format, ImportError, Options, Remedy, words};

/// A spreadsheet runs a cell that starts with one of these, unless an apostrophe comes first.
pub const FORMULA_STARTS: [char; 8] = ['=', '+', '-', '@', '＝', '＋', '－', '＠'];

/// Whether a file whose name says nothing is a table.
pub fn has_clear_header(text: &str, options: &Options) -> Result<bool, ImportError> {
    let header = Header::find(text, options)?;
    Ok(header.is_some_and(|header| header.has(ColumnRole::Title) && header.known() > 1 && header.separator != '|'))
}

pub fn read(text: &str, file_stem: &str, options: &Options) -> Result<ParsedBacklog, ImportError> {
    let Some(mut header) = Header::find(text, options)? else {
        let broken = Rows::new(text, ',').find_map(Result::err);
        return Err(broken.unwrap_or_else(|| ImportError::new("The file is empty. Export it again.")));
    };
    header.settle(&options.columns)?;
    let mut reading = ParsedBacklog::new(Format::Table, options);
    file_stem.clone_into(&mut reading.default_goal);
    options.gauge.expect(text.matches('\n').count());
    let mut ids = HashMap::new();
    for row in Rows::new(text, header.separator) {
        let row = row?;
        if row.line < header.row.line && !row.cells[0].starts_with("sep=") {
            reading.notes[0].extend([row.cells.join(" ").trim(), "\n"]);
        } else if row.line <= header.row.line {
            continue;
        } else if row.cells == header.row.cells {
            reading.skip(&format!("Line {}", row.line), "the header again");
        } else if is_total(&row) {
            reading.skip(&row.cells.join(" "), "a row of totals");
        } else {
            let mut cells = Cells { header: &header, row: &row, is_read: vec![false; row.cells.len()] };
            let item = cells.item(&mut reading)?;
            let number = Some(cells.peek(ColumnRole::IssueNumber)).filter(|number| !number.is_empty());
            ids.extend(number.map(reference).zip(item.id.clone()));
            reading.add(item)?;
        }
    }
    link_by_title(&mut reading.items, ids);
    let statuses = [
        ColumnRole::Status,
        ColumnRole::StatusCategory,
        ColumnRole::Resolution,
        ColumnRole::Resolved,
        ColumnRole::Ticked,
    ];
    if !statuses.into_iter().any(|column| header.has(column)) && options.columns.of(ColumnRole::Status).is_none() {
        let advice = "If there is one, choose it in the preview or with `--column status=NAME`.";
        reading.warnings.push(format!("No status column was found, so every task counts as open. {advice}"));
    }
    reading.columns = Some(header.columns);
    Ok(reading)
}

fn is_total(row: &Row) -> bool {
    let is_figure = |cell: &String| !cell.contains(char::is_alphabetic);
    matches!(&row.cells[..], [label, figures @ ..]
        if folded(label) == "total" && !figures.is_empty() && figures.iter().all(is_figure))
}

/// A row's cells by meaning. Those that were not read are kept in the task's body.
struct Cells<'a> {
    header: &'a Header,
    row: &'a Row,
    is_read: Vec<bool>,
}

impl<'a> Cells<'a> {
    fn at(&self, at: usize) -> &'a str {
        let cell = self.row.cells.get(at).map_or("", String::as_str);
        // An export puts an apostrophe before what a spreadsheet would run as a formula.
        cell.strip_prefix('\'').filter(|rest| rest.starts_with(FORMULA_STARTS)).unwrap_or(cell)
    }

    /// The position of the best-named column of this meaning or, for some meanings, of the first that is filled.
    fn position(&self, column: ColumnRole) -> Option<usize> {
        let has_stand_ins =
            matches!(column, ColumnRole::Goal | ColumnRole::Parent | ColumnRole::DoneWhen | ColumnRole::Priority);
        self.header.columns.positions(column).find(|at| !has_stand_ins || !self.at(*at).is_empty())
    }

    fn peek(&self, column: ColumnRole) -> &'a str {
        self.position(column).map_or("", |at| self.at(at))
    }

    fn read(&mut self, column: ColumnRole) -> &'a str {
        self.position(column).map_or("", |at| self.read_at(at))
    }

    fn read_at(&mut self, at: usize) -> &'a str {
        if let Some(is_read) = self.is_read.get_mut(at) {
            *is_read = true;
        }
        self.at(at)
    }

    /// What a column says as a status, if that is a known word.
    fn read_outcome(&mut self, column: ColumnRole) -> Option<ImportedStatus> {
        let outcome = Some(self.peek(column)).filter(|word| !word.is_empty()).and_then(words::outcome)?;
        self.read(column);
        Some(outcome)
    }

    fn item(&mut self, reading: &mut ParsedBacklog) -> Result<Item, ImportError> {
        let (header, line) = (self.header, self.row.line);
        let (found, expected) = (self.row.cells.len(), header.row.cells.len());
        if found > expected {
            let separator = header.separator;
            let cause =
                format!("This row has {found} cells and the header {expected}. Quote text that holds {separator:?}.");
            return Err(ImportError::at(line, cause));
        }
        let id = Some(reference(self.peek(ColumnRole::Id))).filter(|id| !id.is_empty());
        // Jira gives each link a column of its own.
        let links = header.columns.positions(ColumnRole::DependsOn).map(|at| self.read_at(at));
        let links = links.filter(|cell| !cell.is_empty()).collect::<Vec<_>>().join("\n");
        let files = self.read(ColumnRole::Files);
        for listed in [links.as_str(), files] {
            reading.gauge.take_for_each(&[',', ';', ' ', '\t', '\n'], listed, ENTRY_BYTES)?;
        }
        let mut item = Item {
            line,
            // `SHOP-12` is a tracker's key. A bare `12` is a row number, which sorting the sheet changes.
            id_lasts: id.as_ref().is_some_and(|id| id.starts_with(char::is_alphabetic) && id.contains('-')),
            id,
            title: self.read(ColumnRole::Title).to_owned(),
            body: self.read(ColumnRole::Body).to_owned(),
            done_when: self.read(ColumnRole::DoneWhen).to_owned(),
            files: list(files).into_iter().map(str::to_owned).collect(),
            outcome: self.outcome(reading)?,
            group: self.read(ColumnRole::Goal).to_owned(),
            depends_on: vec![links],
            parent: Some(self.read(ColumnRole::Parent).to_owned()).filter(|parent| !parent.is_empty()),
            ..Item::default()
        };
        item.find_done_condition();
        item.set_priority(self.read(ColumnRole::Priority));
        for at in (0..found).filter(|at| !self.is_read[*at]) {
            item.keep(&header.columns.headings[at], self.at(at));
        }
        Ok(item)
    }

    /// A team names its own statuses, so where one is not known, the other columns say whether it is over.
    fn outcome(&mut self, reading: &mut ParsedBacklog) -> Result<ImportedStatus, ImportError> {
        let (status, category) = (self.read_outcome(ColumnRole::Status), self.read_outcome(ColumnRole::StatusCategory));
        let (written, resolution) = (self.peek(ColumnRole::Status), self.read_outcome(ColumnRole::Resolution));
        let is_resolved =
            [ColumnRole::Resolved, ColumnRole::Ticked].into_iter().any(|column| is_date(self.peek(column)));
        let outcome = match (status, category) {
            (Some(Open), Some(Done)) => Done,
            (Some(outcome), _) | (None, Some(outcome)) => outcome,
            _ if is_resolved || matches!(resolution, Some(Done | Dropped)) => Done,
            _ if written.is_empty() => self.ticked()?,
            _ => reading.outcome(written),
        };
        let unknown = Some(self.peek(ColumnRole::Resolution)).filter(|word| !word.is_empty() && resolution.is_none());
        // Elsewhere than in Jira, a resolution is free text.
        if let Some(word) = unknown.filter(|_| outcome == Done && self.header.has(ColumnRole::IssueNumber)) {
            reading.warn_of_unknown("resolution", word, "done");
        }
        Ok(if outcome == Done && resolution == Some(Dropped) { Dropped } else { outcome })
    }

    fn ticked(&mut self) -> Result<ImportedStatus, ImportError> {
        let ticked = self.read(ColumnRole::Ticked);
        match words::yes_or_no(ticked) {
            Some(is_done) => Ok(if is_done { Done } else { Open }),
            None if matches!(ticked, "-" | "☐" | "[ ]") || ticked.ends_with('%') => Ok(Open),
            None => words::outcome(ticked).ok_or_else(|| {
                let cause = format!("Does {} mean done? Write yes or no.", quoted(ticked));
                ImportError::at(self.row.line, cause).with(Remedy::ChooseColumns(Box::new(self.header.columns.clone())))
            }),
        }
    }
}

fn is_date(cell: &str) -> bool {
    cell.matches(char::is_numeric).count() >= 4 && !cell.ends_with('%')
}

fn reference(written: &str) -> String {
    one_line(written).trim_start_matches('#').trim_end_matches(".0").to_lowercase()
}

/// Splits each dependency cell into ids. A row may be named by its title, and ids may be parted by spaces.
/// `ids` starts with any other names that rows have.
fn link_by_title(items: &mut [Item], mut ids: HashMap<String, String>) {
    for item in items.iter_mut() {
        item.id.get_or_insert_with(|| format!("line {}", item.line));
    }
    for name in [|item: &Item| item.id.clone(), |item: &Item| Some(reference(&item.title))] {
        for item in items.iter() {
            ids.entry(name(item).unwrap_or_default()).or_insert_with(|| item.id.clone().unwrap_or_default());
        }
    }
    let known = |written: &str| ids.get(&reference(written)).cloned();
    let resolve = |entry: &str| {
        let whole = known(entry).map(|id| vec![id]);
        whole.or_else(|| entry.split_whitespace().map(known).collect()).unwrap_or_else(|| vec![entry.to_owned()])
    };
    for item in items {
        let cell = item.depends_on.concat();
        let whole = known(&cell).filter(|_| !cell.is_empty());
        item.depends_on = whole.map_or_else(|| list(&cell).into_iter().flat_map(resolve).collect(), |id| vec![id]);
        let parent = item.parent.take();
        item.parent = parent.as_deref().and_then(known);
        if item.parent.is_none() {
            item.keep("Parent", &parent.unwrap_or_default());
        }
    }
}
