//! Text as it is stored, compared and quoted.

use std::borrow::Cow;

use unicode_normalization::UnicodeNormalization;

/// Drops colour codes, control characters and stray byte-order marks, and ends every line with `\n`.
pub fn printable(text: &str) -> String {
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
