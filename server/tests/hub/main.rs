//! The hub from outside: its real router on a loopback port, a real database, and scripted engines.
//!
//! Most tests run once on each database, so run them under `scripts/services`.

mod access;
mod alerts;
mod batch;
mod connections;
mod draft_runs;
mod engines;
mod estate;
mod exchange;
mod fragments;
mod harness;
mod history;
mod http;
mod hubs;
mod jobs;
mod lists;
mod logs;
mod organizations;
mod overview;
mod pipelines;
mod provisioning;
mod replays;
mod reports;
mod scheduler;
mod secrets;
mod security;
mod sets;
mod slas;
mod startup;
mod subscriptions;
mod templates;
mod testing;
mod topologies;
mod trash;
mod versions;
