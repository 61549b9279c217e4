//! Set-based pipelines, which become SQL for Spark, Snowflake or PostgreSQL.
//!
//! Each stage adds to a relational plan, which is written out in the back end's dialect. The back end tells the columns
//! of each stage as it is planned, so that an error falls on the stage that brought it about.

mod backend;
mod compile;
mod dialect;
mod engine;
mod fault;
mod inspect;
mod plan;
mod planner;
mod round;
mod settings;
mod stage;
mod stages;
mod stream;
mod text;

use std::sync::Arc;

use millrace_model::EngineType;
use millrace_stage::{Entry, Registry, SetEngine};

/// The stages of one type of set-based engine, in the order in which its stage library lists them.
pub fn stages(engine_type: EngineType) -> Vec<Entry> {
    stages::of(engine_type).into_iter().map(|known| known.entry).collect()
}

pub fn engine(engine_type: EngineType) -> Arc<dyn SetEngine> {
    Arc::new(engine::SqlEngine::new(engine_type))
}

pub fn registry(engine_type: EngineType) -> Registry {
    Registry::new(stages(engine_type)).compiled_by(engine(engine_type))
}
