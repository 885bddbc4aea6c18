//! Delimited rows. The `csv` crate never fails on a quote: an unclosed one swallows the rows below it, and a stray one
//! vanishes. So each cell is compared with the text that it was read from.

use std::io::Cursor;

use csv::{Position, Reader, ReaderBuilder, StringRecord};

use crate::ImportError;

/// As many as a spreadsheet has.
const CELLS_MAX: usize = 16_384;

pub struct Row {
    pub line: usize,
    /// Trimmed, and without the empty ones at the end.
    pub cells: Vec<String>,
}

/// The rows that are not empty. An error ends them.
pub struct Rows<'a> {
    text: &'a str,
    reader: Reader<Cursor<&'a str>>,
    separator: char,
    /// The text from the next cell on, and the line on which that starts.
    rest: &'a str,
    line: usize,
}

impl<'a> Rows<'a> {
    /// `separator` is ASCII.
    pub fn new(text: &'a str, separator: char) -> Self {
        let mut builder = ReaderBuilder::new();
        let reader =
            builder.delimiter(separator as u8).has_headers(false).flexible(true).from_reader(Cursor::new(text));
        Self { text, reader, separator, rest: text, line: 1 }
    }

    fn row(&mut self) -> Result<Row, ImportError> {
        self.advance(self.rest.len() - self.rest.trim_start_matches('\n').len());
        let mut row = Row { line: self.line, cells: Vec::new() };
        'record: loop {
            for field in &self.record()? {
                if row.cells.len() == CELLS_MAX {
                    return Err(ImportError::at(
                        row.line,
                        format!("A row holds {CELLS_MAX} cells at most. Remove some."),
                    ));
                }
                // The crate takes `a, "b, c"` for three cells, so it starts again at the quote.
                let spaces = self.rest.len() - self.rest.trim_start_matches(' ').len();
                if spaces > 0 && self.rest[spaces..].starts_with('"') {
                    self.advance(spaces);
                    continue 'record;
                }
                row.cells.push(self.cell(field)?.trim().to_owned());
            }
            while row.cells.pop_if(|cell| cell.is_empty()).is_some() {}
            return Ok(row);
        }
    }

    /// The fields from the next cell to the end of its row.
    fn record(&mut self) -> Result<StringRecord, ImportError> {
        let (mut start, mut record) = (Position::new(), StringRecord::new());
        start.set_byte((self.text.len() - self.rest.len()) as u64);
        let read = self.reader.seek(start).and_then(|()| self.reader.read_record(&mut record));
        read.map(|_| record).map_err(|error| ImportError::at(self.line, format!("This is not CSV: {error}.")))
    }

    /// What a field really says. Moves past it and the separator or line end after it.
    fn cell<'f>(&mut self, field: &'f str) -> Result<&'f str, ImportError>
    where
        'a: 'f,
    {
        let (ends, rest) = ([self.separator, '\n'], self.rest);
        let (mut cell, mut length) = (field, field.len());
        if let Some(opened) = rest.strip_prefix('"') {
            let escaped = field.replace('"', "\"\"");
            let inside = opened.bytes().zip(escaped.bytes()).take_while(|(written, read)| written == read).count();
            let is_closed = opened.as_bytes().get(inside) == Some(&b'"');
            if is_closed && escaped[inside..].trim_start_matches(' ').is_empty() {
                length = escaped.len() + 2;
            } else if is_closed && !opened[..inside].contains(ends) {
                // `"Fast" mode` is plain text that happens to start with a quote.
                length = rest.find(ends).unwrap_or(rest.len());
                cell = &rest[..length];
            } else {
                return Err(ImportError::at(self.line, "A quote opens here and never closes. Add the closing quote."));
            }
        }
        self.advance(rest.len().min(length + 1));
        Ok(cell)
    }

    fn advance(&mut self, bytes: usize) {
        let (passed, rest) = self.rest.split_at(bytes);
        self.line += passed.matches('\n').count();
        self.rest = rest;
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
