//! SQL as text: how each database spells it, and how names and values go into it and stay names and values.

mod dialect;
mod guard;
pub mod lexer;

pub use dialect::{Dialect, is_numeral};
pub use guard::confine;
