//! Provisioning over HTTP.

mod agents;
mod cluster;
mod deployments;

pub use cluster::{agent_routes, pod_routes};

use crate::http::Routes;

pub fn routes() -> Routes {
    agents::routes().merge(deployments::routes())
}
