use std::fmt;

/// Why nothing was imported, and where to look.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub struct ImportError {
    pub file: Option<String>,
    pub line: Option<usize>,
    /// What is wrong and what to do about it.
    pub cause: String,
}

impl ImportError {
    pub(crate) fn new(cause: impl Into<String>) -> Self {
        Self { file: None, line: None, cause: cause.into() }
    }

    pub(crate) fn at(line: usize, cause: impl Into<String>) -> Self {
        Self { line: Some(line), ..Self::new(cause) }
    }

    pub(crate) fn in_file(mut self, name: &str) -> Self {
        self.file.get_or_insert_with(|| crate::text::one_line(name));
        self
    }
}

impl fmt::Display for ImportError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (&self.file, self.line) {
            (Some(file), Some(line)) => write!(f, "{file}, line {line}: ")?,
            (Some(file), None) => write!(f, "{file}: ")?,
            (None, Some(line)) => write!(f, "Line {line}: ")?,
            (None, None) => {}
        }
        f.write_str(&self.cause)
    }
}
