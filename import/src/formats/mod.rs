//! One reader for each format.

pub mod backlog_md;
pub mod beads;
pub mod cursor;
pub mod exported;
pub mod github;
pub mod github_project;
pub mod kiro;
pub mod spec_kit;
pub mod table;
pub mod task_master;
pub mod todo;
