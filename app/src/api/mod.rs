//! The typed client of the hub's and the engines' REST routes.
//!
//! Each route is a function that returns a [`Call`], which borrows nothing. Views read through a [`Remote`], write
//! through a [`Submission`], and learn from [`Live`] when to read again.

pub mod engine;
mod error;
mod http;
mod hub;
mod live;
mod remote;
mod submission;

pub use error::Error;
pub use http::session_ended;
pub use hub::{
    alerts, connections, dashboard, engines, history, home, jobs, logs, organization, people, pipelines, provisioning,
    reports, schedules, sequences, session, slas, subscriptions, system_catalog, templates, tokens, topologies,
};
pub use live::{Live, open_socket};
pub use remote::Remote;
pub use submission::Submission;

pub type Result<T> = std::result::Result<T, Error>;

/// A request, sent when it is awaited.
pub type Call<T> = futures_util::future::LocalBoxFuture<'static, Result<T>>;
