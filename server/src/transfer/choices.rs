//! What a person can settle in a preview: a file's encoding, and what a table's columns mean.

use import::{ColumnRole, Columns, Options, SourceFile};
use shared::api::{ENCODING_CHOICE, ImportChoice};

/// It is offered once a file has needed it, so that a wrong choice can be changed.
pub(super) fn encoding(files: &[SourceFile], options: &Options, is_needed: bool) -> Option<ImportChoice> {
    if !is_needed && options.encoding.is_none() {
        return None;
    }
    let file = files.iter().find(|file| import::decode(file.bytes).is_err()).or(files.first())?;
    Some(ImportChoice {
        name: ENCODING_CHOICE.to_owned(),
        label: "Encoding".to_owned(),
        chosen: options.encoding.clone().unwrap_or_else(|| "utf-8".to_owned()),
        options: import::encoding_choices(file.bytes),
    })
}

/// A column is chosen by its number, since two can have one heading.
pub(super) fn columns(columns: &Columns) -> Vec<ImportChoice> {
    let number = |at: usize| format!("#{}", at + 1);
    let headings = columns.headings.iter().enumerate().map(|(at, heading)| (number(at), heading.clone()));
    let options: Vec<_> = [(String::new(), "No column".to_owned())].into_iter().chain(headings).collect();
    let choice = |(column, name, label): (ColumnRole, &str, &str)| ImportChoice {
        name: name.to_owned(),
        label: label.to_owned(),
        chosen: columns.position(column).map(number).unwrap_or_default(),
        options: options.clone(),
    };
    ColumnRole::CHOOSABLE.map(choice).into()
}

/// Each column that has a meaning, as `--column` takes it.
pub(super) fn as_flags(columns: &Columns) -> Vec<String> {
    let flag = |(column, name, _)| Some(format!("{name}={}", columns.headings[columns.position(column)?]));
    ColumnRole::CHOOSABLE.into_iter().filter_map(flag).collect()
}
