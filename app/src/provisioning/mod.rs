//! Deployments of engines on Kubernetes, and the agents that run them.

mod agent_token;
mod agents;
mod controls;
mod form;
mod list;
mod page;

use leptos::prelude::*;
pub use list::DeploymentsPage;
use millrace_protocol::{Agent, Subject};
pub use page::DeploymentPage;

use crate::api::{self, Live, Remote};

const LIST_PATH: &str = "/deployments";

fn deployment_path(id: &str) -> String {
    format!("{LIST_PATH}/{id}")
}

/// The agents, kept current.
fn use_agents() -> Remote<Vec<Agent>> {
    let live = Live::expect();
    Remote::new(move || {
        live.track(Subject::Agent);
        api::provisioning::agents()
    })
}

/// The browser has checked that it is whole, but lets it be written as 1e2.
fn number(field: RwSignal<String>) -> Option<u32> {
    field.read().parse::<f64>().ok().map(|number| number as u32)
}
