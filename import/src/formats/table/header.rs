//! Finds a table's separator and its header, and what each column means.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use crate::syntax::rows::{Row, Rows};
use crate::text::{folded, one_line, quoted};
use crate::{ColumnChoices, ColumnRole, Columns, ImportError, Options, Remedy, words};

/// How far down a header may be, under a title and export details.
const HEADER_ROW_MAX: usize = 20;
/// A tie goes to the first. One column is best read with tabs, which leaves commas in the titles.
const SEPARATORS: [char; 4] = ['\t', ',', ';', '|'];
/// What the `csv` crate takes for each cell of a row.
const CELL_BYTES: usize = 16;
const HEADINGS_NAMED: usize = 30;

pub struct Header {
    pub separator: char,
    pub row: Row,
    pub columns: Columns,
}

impl Header {
    /// Of the first rows, under any separator, the one with a title that names the most known columns.
    pub fn find(text: &str, options: &Options) -> Result<Option<Self>, ImportError> {
        options.gauge.take_for_each(&SEPARATORS, text, CELL_BYTES)?;
        let candidates = SEPARATORS.into_iter().flat_map(|separator| {
            let mut widest = 0;
            Rows::new(text, separator).take(HEADER_ROW_MAX).flatten().filter_map(move |row| {
                let (filled, header) =
                    (row.cells.iter().filter(|cell| !cell.is_empty()).count(), Self::new(separator, row));
                let is_first_so_wide = filled > widest;
                widest = widest.max(filled);
                let named = options
                    .columns
                    .0
                    .iter()
                    .filter(|(_, name)| !name.starts_with('#') && header.named(name).next().is_some())
                    .count();
                let (has_title, known) = (header.has(ColumnRole::Title), header.known());
                // Under a header in an unknown language, a row may well say "Task" and "Done".
                let is_likely = is_first_so_wide || named > 0 || (has_title && known * 2 >= filled);
                is_likely.then_some(((named, has_title, known, header.row.cells.len()), header))
            })
        });
        Ok(candidates.min_by_key(|(score, _)| Reverse(*score)).map(|(_, header)| header))
    }

    fn new(separator: char, row: Row) -> Self {
        // Under the wrong separator, `title,` would fold into a lone title column.
        let whole = row.cells.iter().enumerate().filter(|(_, cell)| !cell.contains(SEPARATORS));
        let mut ranked = BTreeSet::new();
        for (at, heading) in whole {
            ranked.extend(words::meanings(heading).into_iter().map(|(column, rank)| (column, rank, at)));
        }
        let meanings = ranked.into_iter().map(|(column, _, at)| (column, at)).collect();
        Self { separator, row, columns: Columns { headings: Vec::new(), meanings } }
    }

    pub fn has(&self, column: ColumnRole) -> bool {
        self.columns.position(column).is_some()
    }

    /// How many meanings its headings have between them.
    pub fn known(&self) -> usize {
        ColumnRole::CHOOSABLE.iter().filter(|(column, ..)| self.has(*column)).count()
    }

    /// The positions of the columns with this heading.
    fn named(&self, name: &str) -> impl Iterator<Item = usize> {
        let name = folded(name);
        (0..self.row.cells.len()).filter(move |at| !name.is_empty() && folded(&self.row.cells[*at]) == name)
    }

    /// Puts a person's choices in place of what the headings suggest, and refuses what is still unclear.
    pub fn settle(&mut self, choices: &ColumnChoices) -> Result<(), ImportError> {
        let heading = |(at, cell): (usize, &String)| match one_line(cell) {
            name if name.is_empty() => format!("Column {}", at + 1),
            name => name,
        };
        self.columns.headings = self.row.cells.iter().enumerate().map(heading).collect();
        let mut chosen = Vec::new();
        for (column, name) in choices.0.iter().filter(|(_, name)| !name.is_empty()) {
            let number = name.strip_prefix('#').and_then(|number| number.parse::<usize>().ok()?.checked_sub(1));
            let positions: Vec<usize> = match number {
                Some(at) => self.row.cells.get(at).map(|_| at).into_iter().collect(),
                None => self.named(name).collect(),
            };
            if positions.is_empty() {
                return Err(self.unclear(format!("There is no column {} among {}.", quoted(name), self.listed())));
            }
            chosen.extend(positions.into_iter().map(|at| (*column, at)));
        }
        let is_free = |(column, at): &(ColumnRole, usize)| {
            choices.of(*column).is_none()
                && (*column == ColumnRole::IssueNumber || chosen.iter().all(|(_, it)| it != at))
        };
        self.columns.meanings.retain(is_free);
        self.columns.meanings.extend(chosen);
        if !self.has(ColumnRole::Title) {
            return Err(self.unclear(format!("No title column among {}.", self.listed())));
        }
        for column in [ColumnRole::Title, ColumnRole::Status] {
            let names: Vec<_> = self.columns.positions(column).take(2).map(|at| &self.row.cells[at]).collect();
            if let [first, second] = names[..]
                && folded(first) == folded(second)
            {
                return Err(self.unclear(format!("Two columns are {}.", quoted(first))));
            }
        }
        Ok(())
    }

    fn listed(&self) -> String {
        let headings = &self.columns.headings;
        let named: Vec<_> = headings.iter().take(HEADINGS_NAMED).map(|name| quoted(name)).collect();
        named.join(", ") + if headings.len() > HEADINGS_NAMED { " and more" } else { "" }
    }

    fn unclear(&self, cause: String) -> ImportError {
        ImportError::at(self.row.line, cause).with(Remedy::ChooseColumns(Box::new(self.columns.clone())))
    }
}
