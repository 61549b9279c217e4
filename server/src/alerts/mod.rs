//! Alerts: those of pipelines' rules, of data SLAs, and the built-in ones, in one list.
//!
//! Each has a [cause](Cause), and a cause has one alert at a time, however often it comes back. Alerts change only in
//! the organization's turn, so that no two hubs raise the same one.

mod acknowledging;
mod built_in;
mod entities;
mod ledger;
mod reported;
mod routes;
mod settings;
mod views;

pub use built_in::round;
pub use ledger::{Cause, prune, raise, resolve};
pub use reported::Informant;
pub use routes::routes;
pub use views::open_but_for;
