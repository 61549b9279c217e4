//! History: how jobs, engines and the hubs themselves have done over time. Prometheus is answered here too.
//!
//! Reports are only added up in memory, by the [`Recorder`]. A task of its own moves the sums through a backlog to the
//! archive, which is the hub's database or InfluxDB. Whatever is stored adds to what is there, so hubs need not agree
//! on who writes what. Where counts must be exact, they come from the [`ledger`] instead.

mod archive;
mod backlog;
mod charts;
mod influx;
mod intake;
pub mod ledger;
mod own;
mod prometheus;
mod recorder;
mod relational;
mod routes;
mod series;
mod tasks;
mod tiers;

pub use influx::{InfluxConfig, InfluxLogin};
pub use own::count_request;
pub use prometheus::routes as scrape_routes;
pub use recorder::Recorder;
pub use relational::{forget as forget_engine, forget as forget_job};
pub use routes::routes;
pub use tasks::{flush, run};
