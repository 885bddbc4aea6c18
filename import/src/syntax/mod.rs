//! The notations that several formats share. Each keeps line numbers, and forgives what people really type.

pub mod front_matter;
pub mod json;
pub mod lines;
pub mod outline;
pub mod rows;
pub mod sections;
