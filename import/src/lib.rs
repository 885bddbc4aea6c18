//! Reads other tools' backlogs into Tandem's terms. No I/O: bytes come in, a [`Backlog`] goes out.
//!
//! [`read`] decodes the bytes (`decoding`), recognises the format (`detect`), has its reader (`formats`) list the
//! items, and resolves what they say of each other (`links`). A file is read whole or refused with the line and the
//! cause. [`Backlog::identify`] then finds the tasks that were imported before, and [`Backlog::goals`] gives the rest.

mod backlog;
mod columns;
mod decoding;
mod detect;
mod error;
mod formats;
mod gauge;
mod goals;
mod identity;
mod item;
mod languages;
mod links;
mod syntax;
mod text;
mod words;

use std::sync::Arc;

pub use backlog::{Backlog, BacklogTask, Format};
pub use columns::{ColumnChoices, ColumnRole, Columns};
pub use decoding::{decode, encoding_choices};
pub use error::{ImportError, Remedy};
pub use formats::table::FORMULA_STARTS;
pub use gauge::Gauge;
pub use identity::Recognition;
use shared::api::IMPORT_BYTES;

/// One file of an import.
#[derive(Debug, Clone, Copy)]
pub struct SourceFile<'a> {
    /// Its name or, in a folder, its path there with `/` between the parts.
    pub name: &'a str,
    pub bytes: &'a [u8],
}

/// What is known of an import beside its bytes.
#[derive(Debug, Clone, Default)]
pub struct Options {
    /// Where the file or the folder is kept. A browser and a pipe do not say.
    pub path: Option<String>,
    /// The label of the encoding of files that have no byte-order mark. Otherwise they are UTF-8.
    pub encoding: Option<String>,
    pub columns: ColumnChoices,
    pub gauge: Arc<Gauge>,
}

/// Reads one file of any supported format, or the files of a Backlog.md folder.
pub fn read(files: &[SourceFile], options: &Options) -> Result<Backlog, ImportError> {
    if files.iter().map(|file| file.bytes.len()).sum::<usize>() > IMPORT_BYTES {
        return Err(ImportError::too_large(format!("An import holds {} MB at most.", IMPORT_BYTES >> 20)));
    }
    let backlog = match files {
        [file] => detect::read_file(file, options).and_then(Backlog::assemble).map_err(|it| it.in_file(file.name)),
        _ => formats::backlog_md::read(files, options).and_then(Backlog::assemble),
    }?;
    if backlog.columns.is_none() && !options.columns.is_empty() {
        return Err(ImportError::new("This is no CSV or TSV file, so it has no columns. Leave out `--column`."));
    }
    Ok(backlog)
}
