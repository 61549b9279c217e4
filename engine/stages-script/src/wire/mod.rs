//! Records on their way to a worker and back, as JSON.
//!
//! A value is an array that starts with its type: `["LONG", "7"]`, `["NULL", "DATE"]`, `["LIST", item…]` or
//! `["MAP", name, value…]`. Text, booleans and INTEGERs go bare. A worker also sends bare whatever its language cannot
//! tell apart, such as a SHORT from a LONG, and the field that was at that place then settles the type.

mod read;
mod write;

pub use read::{Reader, Written};
pub use write::{WireRecord, WireValue};
