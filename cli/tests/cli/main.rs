//! The binary as its users run it: real processes, on loopback, in a folder of their own.

mod bad_input;
mod bounds;
mod connectors;
mod daily;
#[path = "../desk/mod.rs"]
mod desk;
mod diffs;
mod engine_api;
mod failures;
mod fleet;
mod git;
mod home;
mod https;
mod layers;
mod local;
mod login;
mod metrics;
mod migrate;
mod operating;
mod placed_errors;
mod planted;
mod reference;
mod replay;
mod repository;
mod scheduler;
#[path = "../../src/stages.rs"]
mod stages;
mod testing;

use desk::*;

const SAMPLE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/samples/orders.yaml");
