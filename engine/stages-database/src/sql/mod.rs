//! SQL as text: how each database spells it, and how names and values go into it and stay names and values.

mod dialect;
mod guard;
pub mod lexer;
mod place;
mod template;

pub use dialect::{Dialect, is_numeral, number};
pub use guard::{check_fragment, confine};
pub use place::{HOLE, Place};
pub use template::{SqlTemplate, Statement};
