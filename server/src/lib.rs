//! The hub: it stores pipelines and jobs, and tells engines what to run. Records never pass through it.
//!
//! Each application is a module with its own routes, logic and tables, and reaches another only through that one's
//! functions. These take the caller's transaction, which belongs to one organization and scopes every query to it.

mod data_dir;
mod engines;
mod error;
mod events;
mod http;
mod hub;
mod jobs;
mod keys;
mod metrics;
mod organization;
mod pipelines;
mod secrets;
mod security;
mod store;
mod system;
mod text;
mod upkeep;

pub use error::StartError;
pub use hub::{Hub, HubConfig};
pub use system::{Exported, Opened, SystemEngine};
