//! All that is particular to PostgreSQL. Values travel as text both ways, so that every type has a way through.

mod cursor;
mod decode;
mod encode;
mod session;
mod sql;
mod table;

pub use crate::Login;
pub use cursor::{Cursor, Row};
pub use session::{Failure, Session};
pub use sql::{Quoting, quoted_name};
pub use table::{Operation, Shape, Table, readable_tables};
