//! Delimited rows. CSV libraries take an unclosed quote to swallow the rest of the file, and `a, "b, c"` for three
//! cells. Either would lose tasks in silence.

use crate::ImportError;

pub struct Row {
    pub line: usize,
    /// Trimmed, and without the empty ones at the end.
    pub cells: Vec<String>,
}

/// The rows that are not empty. An error ends them.
pub struct Rows<'a> {
    rest: &'a str,
    separator: char,
    line: usize,
}

impl<'a> Rows<'a> {
    pub fn new(text: &'a str, separator: char) -> Self {
        Self { rest: text, separator, line: 1 }
    }

    fn row(&mut self) -> Result<Row, ImportError> {
        let mut row = Row { line: self.line, cells: vec![self.cell()?] };
        while let Some(rest) = self.rest.strip_prefix(self.separator) {
            self.rest = rest;
            row.cells.push(self.cell()?);
        }
        self.rest = self.rest.strip_prefix('\n').unwrap_or(self.rest);
        self.line += 1;
        while row.cells.pop_if(|cell| cell.is_empty()).is_some() {}
        Ok(row)
    }

    /// Reads up to the next separator or line end that is outside quotes.
    fn cell(&mut self) -> Result<String, ImportError> {
        let ends = [self.separator, '\n'];
        if let Some(opened) = self.rest.trim_start_matches(' ').strip_prefix('"') {
            let unclosed = || ImportError::at(self.line, "A quote opens here and never closes. Add the closing quote.");
            let (inside, after) = split_at_closing_quote(opened).ok_or_else(unclosed)?;
            let after = after.trim_start_matches(' ');
            if after.is_empty() || after.starts_with(ends) {
                self.rest = after;
                self.line += inside.matches('\n').count();
                return Ok(inside.replace("\"\"", "\"").trim().to_owned());
            }
            // `"Fast" mode` is plain text that happens to start with a quote, unless the quote ran past the cell.
            if inside.contains(ends) {
                return Err(unclosed());
            }
        }
        let (cell, rest) = self.rest.split_at(self.rest.find(ends).unwrap_or(self.rest.len()));
        self.rest = rest;
        Ok(cell.trim().to_owned())
    }
}

fn split_at_closing_quote(text: &str) -> Option<(&str, &str)> {
    let mut from = 0;
    loop {
        let quote = from + text[from..].find('"')?;
        if !text[quote + 1..].starts_with('"') {
            return Some((&text[..quote], &text[quote + 1..]));
        }
        from = quote + 2;
    }
}

impl Iterator for Rows<'_> {
    type Item = Result<Row, ImportError>;

    fn next(&mut self) -> Option<Self::Item> {
        while !self.rest.is_empty() {
            match self.row() {
                Ok(row) if row.cells.is_empty() => {}
                Ok(row) => return Some(Ok(row)),
                Err(error) => {
                    self.rest = "";
                    return Some(Err(error));
                }
            }
        }
        None
    }
}
