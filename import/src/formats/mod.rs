//! One reader for each format.

pub mod backlog_md;
pub mod beads;
pub mod github;
pub mod spec_kit;
pub mod table;
pub mod task_master;
pub mod todo;
