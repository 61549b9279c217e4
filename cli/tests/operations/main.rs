//! Operating an estate with the real binary: hubs, engines and agents as processes, beside real services.

mod chain;
mod provisioning;
mod reports;
mod subscriptions;
mod topologies;
