use std::fmt;

use crate::Columns;

/// Why nothing was imported, and where to look.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub struct ImportError {
    pub file: Option<String>,
    pub line: Option<usize>,
    /// What is wrong and, unless there is a remedy, what to do about it.
    pub cause: String,
    pub remedy: Option<Remedy>,
}

/// What a person can do that a terminal and the board offer in different ways.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Remedy {
    NameEncoding,
    /// With the table's columns, as far as they were made out.
    ChooseColumns(Box<Columns>),
    Split,
}

impl ImportError {
    pub(crate) fn new(cause: impl Into<String>) -> Self {
        Self { file: None, line: None, cause: cause.into(), remedy: None }
    }

    pub(crate) fn at(line: usize, cause: impl Into<String>) -> Self {
        Self { line: Some(line), ..Self::new(cause) }
    }

    pub(crate) fn too_large(cause: impl Into<String>) -> Self {
        Self::new(cause).with(Remedy::Split)
    }

    pub fn out_of_memory() -> Self {
        Self::too_large("This needs more memory than the server may use, so nothing was imported.")
    }

    pub(crate) fn with(self, remedy: Remedy) -> Self {
        Self { remedy: Some(remedy), ..self }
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
        f.write_str(&self.cause)?;
        f.write_str(match self.remedy {
            Some(Remedy::NameEncoding) => {
                " Save the file as UTF-8, or name its encoding, as in `--encoding windows-1252`."
            }
            Some(Remedy::ChooseColumns(_)) => {
                " Choose a column by its name or its number, as in `--column title=NAME` or `--column status=#3`."
            }
            Some(Remedy::Split) => " Split it into parts.",
            None => "",
        })
    }
}
