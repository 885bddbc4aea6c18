//! What several screens show of tasks and goals, and how they act on them.

pub mod access;
pub mod act;
pub mod controls;
pub mod cost;
pub mod evidence;
pub mod findings;
pub mod goal;
pub mod graph;
pub mod history;
pub mod joint;
pub mod line_comments;
pub mod links;
pub mod listing;
pub mod needs;
pub mod outbox;
pub mod patch;
pub mod plan;
pub mod proof;
pub mod remote;
pub mod rule;
pub mod stall;
pub mod surprises;
pub mod task;
pub mod trail;
pub mod words;
pub mod worker;
