//! The pipeline document, stage definitions, expression syntax and implicit validation.
//!
//! This crate does no IO and knows no particular stage, so the browser, the hub and the engine all run it.

mod definition;
mod document;
mod edit;
pub mod expression;
mod graph;
mod layout;
pub mod path;
pub mod secrets;
mod text;
mod validate;
mod verdict;

pub use definition::*;
pub use document::*;
pub use edit::LinkRefusal;
pub use graph::Graph;
pub use layout::{LINK_BEND, STAGE_HEIGHT, STAGE_WIDTH};
pub use text::DocumentError;
pub use validate::validate;
pub use verdict::*;
