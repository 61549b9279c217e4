//! The pipeline document, stage definitions, expression syntax and implicit validation.
//!
//! This crate does no IO and knows no particular stage, so the browser, the hub and the engine all run it.

pub mod assist;
mod clipboard;
pub mod connection;
mod definition;
mod description;
pub mod diff;
mod document;
mod edit;
pub mod expression;
mod fragment;
mod graph;
mod layout;
mod library;
pub mod merge;
pub mod notifications;
pub mod path;
mod place;
mod portable;
mod previewed;
mod rule;
pub mod secrets;
pub mod testing;
mod text;
mod validate;
mod verdict;

pub use clipboard::*;
pub use definition::*;
pub use description::*;
pub use document::*;
pub use edit::*;
pub use fragment::*;
pub use graph::Graph;
pub use layout::*;
pub use library::CustomType;
pub use place::*;
pub use portable::Portable;
pub use previewed::Previewed;
pub use rule::*;
pub use text::*;
pub use validate::*;
pub use verdict::*;

/// Hubs and engines keep a file of this name in their data folders, which closes those to any engine's pipelines.
pub const PRIVATE_MARK: &str = "millrace.private";
