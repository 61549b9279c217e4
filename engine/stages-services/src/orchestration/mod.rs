//! Start Jobs, as an origin and as a processor.
//!
//! A hub cannot be told to start a job "unless you have". So each stage first stores a [plan](plan::Plan), with how
//! many runs each job has had, and then starts only those jobs that have had no more. That is safe to repeat.

mod connection;
mod hub;
mod journal;
mod order;
mod origin;
mod plan;
mod processor;
mod report;
mod task;

pub use origin::StartJobsOrigin;
pub use processor::StartJobs;

const LIBRARY: &str = "orchestration";
