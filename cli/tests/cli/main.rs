//! The binary as its users run it: real processes, on loopback, in a folder of their own.

mod bad_input;
mod bounds;
mod connectors;
#[path = "../desk/mod.rs"]
mod desk;
mod engine_api;
mod failures;
mod fleet;
mod https;
mod layers;
mod local;
mod metrics;
mod operating;
mod planted;
mod reference;
mod replay;
mod repository;
mod scheduler;
#[path = "../../src/stages.rs"]
mod stages;

use desk::*;

const SAMPLE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/samples/orders.yaml");
