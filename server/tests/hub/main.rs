//! The hub from outside: its real router on a loopback port, a real database, and scripted engines.
//!
//! Most tests run once on each database, so run them under `scripts/services`.

mod draft_runs;
mod engines;
mod exchange;
mod fragments;
mod harness;
mod http;
mod jobs;
mod lists;
mod organizations;
mod pipelines;
mod secrets;
mod security;
mod startup;
mod trash;
mod versions;
