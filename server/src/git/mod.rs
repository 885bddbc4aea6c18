//! Git hosting: a bare repository for each canvas, kept in step with the record.

mod program;

pub use program::{Git, GitError};
