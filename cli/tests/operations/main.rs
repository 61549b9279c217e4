//! Operating an estate with the real binary: hubs, engines and agents as processes, beside real services.

mod alerts;
mod chain;
#[path = "../desk/mod.rs"]
mod desk;
mod provisioning;
mod reports;
mod subscriptions;
mod topologies;
