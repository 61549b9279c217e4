//! The hub: it stores pipelines and jobs, and tells engines what to run. Records never pass through it.
//!
//! Each application is a module with its own routes, logic and tables, and reaches another only through that one's
//! functions. These take the caller's transaction, which belongs to one organization and scopes every query to it.

mod access;
mod alerts;
mod batch;
mod connections;
mod data_dir;
mod engines;
mod error;
mod estate;
mod events;
mod http;
mod hub;
mod jobs;
mod keys;
mod logs;
mod metrics;
mod organization;
mod overview;
mod peers;
mod pipelines;
mod provisioning;
mod replays;
mod reports;
mod schedules;
mod secrets;
mod security;
mod sequences;
mod slas;
mod spreadsheet;
mod store;
mod subscriptions;
mod system;
mod templates;
mod text;
mod topologies;
mod upkeep;

pub use error::StartError;
pub use estate::{left_out_places, supply_secrets, without_stray_secrets};
pub use hub::{Hub, HubConfig};
pub use metrics::{InfluxConfig, InfluxLogin};
pub use subscriptions::OutboundConfig;
pub use system::{Exported, Opened, SystemEngine};
pub use text::{MAX_LABELS, MAX_NAME_CHARS, MAX_PROSE_CHARS};
