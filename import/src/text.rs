//! From bytes as people save them to clean text.

use std::borrow::Cow;

use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE, WINDOWS_1252};
use unicode_normalization::UnicodeNormalization;

use crate::ImportError;

const SAVE_AS_UTF_8: &str = "Save the file as UTF-8 and try again.";
const NOT_TEXT: [(&[u8], &str); 6] = [
    (b"PK\x03\x04", "This is a workbook or a zip file. Save the sheet as CSV, or unpack the folder, and import that."),
    (b"\xD0\xCF\x11\xE0", "This is an Office file. Save the sheet as CSV and import that."),
    (b"SQLite format 3\0", "This is a database. For Beads, run `bd export`; for a Tandem backup, `tandem restore`."),
    (b"\x1F\x8B", "This file is compressed. Unpack it and import what it holds."),
    (b"%PDF-", "This is a PDF. Copy its tasks into a Markdown list or a CSV file."),
    (b"\xFF\xFE\0\0", "This file is UTF-32. Save it as UTF-8 and try again."),
];

/// The file's text, with `\n` for every line end and no control characters but tabs.
pub fn read(bytes: &[u8]) -> Result<String, ImportError> {
    let text = printable(&decode(bytes)?);
    refuse_merge_conflict(&text)?;
    Ok(text)
}

/// The characters of a file in UTF-8, UTF-16 or Windows-1252, exactly as they are.
pub fn decode(bytes: &[u8]) -> Result<Cow<'_, str>, ImportError> {
    if let Some((_, advice)) = NOT_TEXT.iter().find(|(magic, _)| bytes.starts_with(magic)) {
        return Err(ImportError::new(*advice));
    }
    match Encoding::for_bom(bytes).or_else(|| Some((unmarked_utf_16(bytes)?, 0))) {
        Some((encoding, mark)) => decode_as(encoding, &bytes[mark..]),
        None => std::str::from_utf8(bytes).map(Cow::Borrowed).or_else(|_| decode_legacy(bytes)),
    }
}

/// Mostly Latin text in UTF-16 has a zero in every other byte.
fn unmarked_utf_16(bytes: &[u8]) -> Option<&'static Encoding> {
    let head = &bytes[..bytes.len().min(4096)];
    let zeros = |offset| head.iter().skip(offset).step_by(2).filter(|byte| **byte == 0).count();
    [(1, UTF_16LE), (0, UTF_16BE)].into_iter().find(|(at, _)| zeros(*at) * 5 > head.len()).map(|(_, found)| found)
}

fn decode_as<'a>(encoding: &'static Encoding, bytes: &'a [u8]) -> Result<Cow<'a, str>, ImportError> {
    let (text, damaged) = encoding.decode_without_bom_handling(bytes);
    if !damaged {
        return Ok(text);
    }
    let line = text.lines().position(|line| line.contains(char::REPLACEMENT_CHARACTER)).unwrap_or(0) + 1;
    Err(ImportError::at(line, format!("The text is {}, but this line is not. {SAVE_AS_UTF_8}", encoding.name())))
}

/// Any bytes decode as Windows-1252, so first rule out what would come out as nonsense.
fn decode_legacy(bytes: &[u8]) -> Result<Cow<'_, str>, ImportError> {
    // Western text has an accent here and there. Cyrillic and Asian code pages give whole words of high bytes.
    let is_foreign = |line: &[u8]| {
        std::str::from_utf8(line).is_err() && line.windows(5).any(|run| run.iter().all(|byte| *byte >= 0xA1))
    };
    let lines = || bytes.split(|byte| *byte == b'\n');
    if let Some(index) = lines().position(is_foreign) {
        let cause = format!("This is not UTF-8, UTF-16 or Windows-1252 text. {SAVE_AS_UTF_8}");
        return Err(ImportError::at(index + 1, cause));
    }
    let partly_utf_8 = lines().any(|line| !line.is_ascii() && std::str::from_utf8(line).is_ok());
    decode_as(if partly_utf_8 { UTF_8 } else { WINDOWS_1252 }, bytes)
}

fn refuse_merge_conflict(text: &str) -> Result<(), ImportError> {
    match text.lines().position(|line| line.starts_with("<<<<<<< ")) {
        Some(index) if text.contains("\n>>>>>>> ") => {
            Err(ImportError::at(index + 1, "A merge conflict starts here. Resolve it and try again."))
        }
        _ => Ok(()),
    }
}

/// Drops colour codes, control characters and stray byte-order marks, and ends every line with `\n`.
fn printable(text: &str) -> String {
    let mut clean = String::with_capacity(text.len());
    let mut chars = text.chars().peekable();
    while let Some(char) = chars.next() {
        match char {
            '\x1b' if chars.next_if_eq(&'[').is_some() => {
                while chars.next_if(|next| matches!(next, '0'..='?')).is_some() {}
                chars.next_if(char::is_ascii_alphabetic);
            }
            '\r' if chars.peek() == Some(&'\n') => {}
            '\r' | '\n' => clean.push('\n'),
            '\t' => clean.push('\t'),
            '\u{feff}' => {}
            _ if char.is_control() => {}
            _ => clean.push(char),
        }
    }
    clean
}

/// Prose as it is stored: printable, composed and trimmed.
pub fn paragraphs(text: &str) -> String {
    let text = printable(text);
    if text.is_ascii() { text.trim().to_owned() } else { text.trim().nfc().collect() }
}

/// A title or a name as it is stored.
pub fn one_line(text: &str) -> String {
    paragraphs(text).split_whitespace().collect::<Vec<_>>().join(" ")
}

/// Only the letters and digits, in lower case, so that `Won't Do`, `wont_do` and `WontDo` are one word.
pub fn folded(text: &str) -> String {
    let keep = |char: &char| char.is_alphanumeric();
    if text.is_ascii() {
        return text.chars().filter(keep).map(|char| char.to_ascii_lowercase()).collect();
    }
    text.nfkd().filter(keep).flat_map(char::to_lowercase).collect()
}

/// Someone's text as a message quotes it.
pub fn quoted(text: &str) -> String {
    format!("\"{}\"", shortened(&one_line(text), 60))
}

/// At most `bytes_max` bytes of the text, ending in an ellipsis if some is missing.
pub fn shortened(text: &str, bytes_max: usize) -> Cow<'_, str> {
    if text.len() <= bytes_max {
        return Cow::Borrowed(text);
    }
    let end = text.floor_char_boundary(bytes_max.saturating_sub('…'.len_utf8()));
    Cow::Owned(format!("{}…", text[..end].trim_end()))
}

/// Turns a position in a text into a line number.
pub struct LineNumbers<'a> {
    text: &'a str,
    ends: Vec<usize>,
}

impl<'a> LineNumbers<'a> {
    pub fn new(text: &'a str) -> Self {
        Self { text, ends: text.match_indices('\n').map(|(at, _)| at).collect() }
    }

    /// The line on which `part`, a slice of the text, starts.
    pub fn of(&self, part: &str) -> usize {
        let offset = part.as_ptr().addr().saturating_sub(self.text.as_ptr().addr());
        self.ends.partition_point(|end| *end < offset) + 1
    }
}
