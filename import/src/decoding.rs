//! From a file's bytes to its text. An encoding is never guessed.

use std::borrow::Cow;

use encoding_rs::{Encoding, UTF_8};

use crate::text::{one_line, printable, quoted};
use crate::{ImportError, Options, Remedy};

const NOT_TEXT: [(&[u8], &str); 6] = [
    (b"PK\x03\x04", "This is a workbook or a zip file. Save the sheet as CSV, or unpack the folder, and import that."),
    (b"\xD0\xCF\x11\xE0", "This is an Office file. Save the sheet as CSV and import that."),
    (b"SQLite format 3\0", "This is a database. For Beads, run `bd export`; for a Tandem backup, `tandem restore`."),
    (b"\x1F\x8B", "This file is compressed. Unpack it and import what it holds."),
    (b"%PDF-", "This is a PDF. Copy its tasks into a Markdown list or a CSV file."),
    (b"\xFF\xFE\0\0", "This file is UTF-32. Save it as UTF-8 and try again."),
];
/// Those that a person picks from. Any other label of the Encoding Standard can be typed.
const OFFERED: [(&str, &str); 20] = [
    ("utf-8", "Unicode"),
    ("windows-1252", "Western"),
    ("windows-1250", "Central European"),
    ("windows-1251", "Cyrillic"),
    ("windows-1253", "Greek"),
    ("windows-1254", "Turkish"),
    ("windows-1255", "Hebrew"),
    ("windows-1256", "Arabic"),
    ("windows-1257", "Baltic"),
    ("windows-1258", "Vietnamese"),
    ("windows-874", "Thai"),
    ("shift_jis", "Japanese"),
    ("gb18030", "Chinese, simplified"),
    ("big5", "Chinese, traditional"),
    ("euc-kr", "Korean"),
    ("iso-8859-2", "Central European"),
    ("koi8-r", "Cyrillic"),
    ("macintosh", "Western"),
    ("utf-16le", "Unicode"),
    ("utf-16be", "Unicode"),
];
const SAMPLE_BYTES: usize = 40;
/// How often a text may be in memory at once, as one huge description is while it is cleaned and split.
const COPIES: usize = 5;
/// What a line takes while a description is split, be its end a character or an escape.
const LINE_BYTES: usize = 48;

/// The file's text, with `\n` for every line end and no control characters but tabs.
pub fn read(bytes: &[u8], options: &Options) -> Result<String, ImportError> {
    let label = options.encoding.as_deref().unwrap_or("utf-8");
    let encoding = Encoding::for_label_no_replacement(label.as_bytes()).ok_or_else(|| {
        let label = quoted(label);
        ImportError::new(format!("{label} is no encoding. Use a name such as windows-1252, shift_jis or utf-16le."))
    })?;
    let decoded = decode_as(encoding, bytes)?;
    options.gauge.take(decoded.len() * COPIES)?;
    let text = printable(&decoded);
    options.gauge.take_for_each(&['\n', '\\'], &text, LINE_BYTES)?;
    refuse_merge_conflict(&text)?;
    Ok(text)
}

/// The characters of a file in UTF-8, or in what its byte-order mark says, exactly as they are.
pub fn decode(bytes: &[u8]) -> Result<Cow<'_, str>, ImportError> {
    decode_as(UTF_8, bytes)
}

fn decode_as<'a>(encoding: &'static Encoding, bytes: &'a [u8]) -> Result<Cow<'a, str>, ImportError> {
    if let Some((_, advice)) = NOT_TEXT.iter().find(|(magic, _)| bytes.starts_with(magic)) {
        return Err(ImportError::new(*advice));
    }
    let (text, used, is_damaged) = encoding.decode(bytes);
    // No text has a NUL, though it is valid in every encoding.
    let Some(at) = text.find(if is_damaged { char::REPLACEMENT_CHARACTER } else { '\0' }) else { return Ok(text) };
    let what = if is_damaged { "This" } else { "This has a NUL character, so it" };
    let ends = |end| text[..at].matches(end).count();
    let refusal = ImportError::at(ends('\n').max(ends('\r')) + 1, format!("{what} is not {} text.", used.name()));
    Err(if Encoding::for_bom(bytes).is_some() {
        ImportError { cause: format!("{} Correct the line, or export the file again.", refusal.cause), ..refusal }
    } else {
        refusal.with(Remedy::NameEncoding)
    })
}

/// Each encoding's label, and its name with what it makes of the first words that are not ASCII.
pub fn encoding_choices(bytes: &[u8]) -> Vec<(String, String)> {
    let first = bytes.iter().position(|byte| !byte.is_ascii()).unwrap_or(0);
    let is_edge = |byte: &u8| b"\r\n\t,;\"".contains(byte);
    let before = bytes[..first].iter().rev().take(SAMPLE_BYTES / 3).take_while(|byte| !is_edge(byte)).count();
    let sample = bytes[first - before..].split(is_edge).next().unwrap_or_default();
    let choice = |(label, name): (&str, &str)| {
        let encoding = Encoding::for_label(label.as_bytes()).unwrap_or(UTF_8);
        let words = encoding.decode(&sample[..sample.len().min(SAMPLE_BYTES)]).0;
        (label.to_owned(), format!("{name} ({label}): {}", one_line(&words)))
    };
    OFFERED.map(choice).into()
}

fn refuse_merge_conflict(text: &str) -> Result<(), ImportError> {
    match text.lines().position(|line| line.starts_with("<<<<<<< ")) {
        Some(index) if text.contains("\n>>>>>>> ") => {
            Err(ImportError::at(index + 1, "A merge conflict starts here. Resolve it and try again."))
        }
        _ => Ok(()),
    }
}
