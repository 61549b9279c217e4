//! The provisioning agent.
