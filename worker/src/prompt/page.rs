//! Markdown in which empty parts leave no trace and quoted text cannot pose as the mission's own.

use std::fmt::Display;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

pub(super) struct Page {
    text: String,
    /// Written once something follows it.
    heading: Option<String>,
    /// Each section's heading, and where in the text it begins. The instructions have no heading.
    starts: Vec<(String, usize)>,
}

impl Page {
    pub fn starting_with(instructions: &str) -> Self {
        Self { text: instructions.trim_end().to_owned(), heading: None, starts: vec![(String::new(), 0)] }
    }

    pub fn heading(&mut self, heading: impl Display) -> &mut Self {
        self.heading = Some(heading.to_string());
        self
    }

    pub fn paragraph(&mut self, text: &str) -> &mut Self {
        if !text.trim().is_empty() {
            if let Some(heading) = self.heading.take() {
                self.starts.push((heading.clone(), self.text.len()));
                self.text.extend(["\n\n# ", &heading]);
            }
            self.text.extend(["\n\n", text.trim_end()]);
        }
        self
    }

    pub fn field(&mut self, label: &str, text: &str) -> &mut Self {
        if text.trim().is_empty() { self } else { self.paragraph(&format!("{label}: {text}")) }
    }

    pub fn list(&mut self, lead: &str, items: impl IntoIterator<Item = impl Display>) -> &mut Self {
        let items: Vec<String> = items.into_iter().map(|item| format!("- {item}")).collect();
        if items.is_empty() { self } else { self.paragraph(lead).paragraph(&items.join("\n")) }
    }

    /// Text that an agent or a command wrote, in a fence that it cannot close.
    pub fn quote(&mut self, lead: &str, text: &str) -> &mut Self {
        if text.trim().is_empty() {
            return self;
        }
        let longest = text.split(|letter| letter != '`').map(str::len).max().unwrap_or(0);
        let fence = "`".repeat(longest.max(2) + 1);
        self.paragraph(lead).paragraph(&format!("{fence}\n{}\n{fence}", text.trim_end()))
    }

    /// The text of each section, with its heading.
    pub fn sections(&self) -> impl Iterator<Item = &str> {
        let ends = self.starts.iter().skip(1).map(|(_, start)| *start).chain([self.text.len()]);
        self.starts.iter().zip(ends).map(|((_, start), end)| self.text[*start..end].trim_start())
    }

    /// Each section's heading and hash. A release that hashes otherwise only gives a session its sections again.
    pub fn marks(&self) -> Vec<(String, u64)> {
        let hashes = self.sections().map(|text| BuildHasherDefault::<DefaultHasher>::default().hash_one(text));
        self.starts.iter().map(|(heading, _)| heading.clone()).zip(hashes).collect()
    }

    pub fn into_text(self) -> String {
        // No program can be given a NUL in an argument. An escape that is left is a file's own, and must show.
        self.text.replace('\0', "").replace('\u{1b}', "␛") + "\n"
    }
}

/// The start of a long text, followed by where to find the rest.
pub(super) fn opening(text: &str, bytes: usize, rest: &str) -> String {
    match text.len() > bytes {
        true => format!("{}\n[Cut here. {rest}]", &text[..text.floor_char_boundary(bytes)]),
        false => text.to_owned(),
    }
}
