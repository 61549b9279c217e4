//! A small client for the protocol that Snowflake's drivers speak. Its calls block, for as long as a `Waiter` allows.

mod arrow;
mod cipher;
mod error;
mod jwt;
mod login;
mod rows;
mod session;
pub mod sql;
mod table;
mod transport;
mod upload;
mod values;

pub use error::Error;
pub use login::{Credential, Login};
pub use rows::{Row, Rows};
pub use session::Session;
pub use table::TableColumn;
pub(crate) use values::hex;
pub use values::{Column, Kind};
