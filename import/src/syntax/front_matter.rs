//! The flat YAML between `---` lines. Real task files hold invalid YAML, such as `assignee: @ana`, which a YAML
//! library would refuse.

use crate::text::folded;
use crate::words::is_among;

/// Splits a text into its front matter and the rest.
pub fn split(text: &str) -> Option<(&str, &str)> {
    let (opening, rest) = text.trim_start().split_once('\n')?;
    let mut length = 0;
    for line in rest.split_inclusive('\n').take_while(|_| opening.trim_end() == "---") {
        if line.trim_end() == "---" {
            return Some((&rest[..length], &rest[length + line.len()..]));
        }
        length += line.len();
    }
    None
}

/// Top-level keys, each with the rest of its line and the lines that continue it. They are asked for [`folded`].
pub struct Fields<'a>(Vec<(&'a str, Vec<&'a str>)>);

impl<'a> Fields<'a> {
    pub fn parse(yaml: &'a str) -> Self {
        let mut fields: Vec<(&str, Vec<&str>)> = Vec::new();
        for line in yaml.lines().filter(|line| !line.trim().is_empty() && !line.starts_with('#')) {
            match (line.split_once(':').filter(|_| line.starts_with(char::is_alphabetic)), fields.last_mut()) {
                (Some((key, value)), _) => fields.push((key, vec![value.trim()])),
                (None, Some((_, lines))) => lines.push(line.trim()),
                (None, None) => {}
            }
        }
        Self(fields)
    }

    pub fn lines(&self, key: &str) -> &[&'a str] {
        self.0.iter().find(|(name, _)| folded(name) == key).map_or(&[], |(_, lines)| lines)
    }

    /// Each field that is not `taken`, under its name as written.
    pub fn rest(&self, taken: &str) -> impl Iterator<Item = (&'a str, String)> {
        let text = |lines: &[&str]| match lines {
            ["[]"] => String::new(),
            ["", entries @ ..] => {
                entries.iter().map(|line| scalar(line.trim_start_matches("- "))).collect::<Vec<_>>().join(", ")
            }
            lines => block_or_scalar(lines),
        };
        self.0
            .iter()
            .filter(move |(name, _)| !is_among(&folded(name), taken))
            .map(move |(name, lines)| (*name, text(lines)))
    }

    /// Empty if the key is missing.
    pub fn text(&self, key: &str) -> String {
        block_or_scalar(self.lines(key))
    }

    pub fn list(&self, key: &str) -> Vec<String> {
        let entries: Vec<String> = match self.lines(key) {
            [first, block @ ..] if scalar(first).is_empty() && block.iter().any(|line| line.starts_with('-')) => {
                block.iter().filter_map(|line| line.strip_prefix('-')).map(scalar).collect()
            }
            lines => {
                let joined = lines.join(" ");
                let flow = joined.trim().strip_prefix('[').and_then(|flow| Some(flow.rsplit_once(']')?.0));
                flow.unwrap_or(&joined).split(',').map(scalar).collect()
            }
        };
        entries.into_iter().filter(|entry| !entry.is_empty()).collect()
    }
}

fn block_or_scalar(lines: &[&str]) -> String {
    match lines {
        [">" | ">-" | ">+" | "|" | "|-" | "|+", block @ ..] => block.join(" "),
        lines => scalar(&lines.join(" ")),
    }
}

fn scalar(text: &str) -> String {
    let text = text.trim();
    let inside = |quote: char| {
        let (inside, after) = text.strip_prefix(quote)?.rsplit_once(quote)?;
        (after.is_empty() || after.trim_start().starts_with('#')).then_some(inside)
    };
    if let Some(inside) = inside('\'') {
        inside.replace("''", "'")
    } else if let Some(inside) = inside('"') {
        unescape(inside)
    } else if matches!(text, "null" | "~") || text.starts_with("# ") {
        String::new()
    } else {
        // Strictly ` #12` opens a comment too, but in a title it means an issue.
        text.split(" # ").next().unwrap_or_default().trim_end().to_owned()
    }
}

fn unescape(text: &str) -> String {
    let mut plain = String::new();
    let mut chars = text.chars();
    while let Some(char) = chars.next() {
        let escape = if char == '\\' { chars.next() } else { None };
        let mut code = |digits| {
            let hex: String = chars.by_ref().take(digits).collect();
            u32::from_str_radix(&hex, 16).ok().and_then(char::from_u32).unwrap_or(char::REPLACEMENT_CHARACTER)
        };
        match escape {
            None => plain.push(char),
            Some('x') => plain.push(code(2)),
            Some('u') => plain.push(code(4)),
            Some('U') => plain.push(code(8)),
            Some('n' | 't' | '_') => plain.push(' '),
            Some(literal @ ('"' | '\\' | '/')) => plain.push(literal),
            Some(other) => plain.extend(['\\', other]),
        }
    }
    plain
}
