//! What the stages that reach other systems share: waiting, retrying, TLS and HTTP.

pub mod http;
mod retry;
mod tls;
mod waiting;

pub use retry::Backoff;
pub use tls::{ClientTls, ServerTls, pem_with_line_breaks};
pub use waiting::{Abandoned, Waiter, reactor, spawn};
