//! The pipeline store. Each pipeline has one working copy, which may be in any state, and valid, immutable versions.

mod documents;
mod drafts;
mod entities;
mod import;
mod routes;
mod summaries;
pub mod versions;

pub use drafts::forget_engine;
pub use routes::routes;

use crate::error::{Error, Result};
use crate::store::Tx;
use entities::pipeline;

async fn find(tx: &Tx, id: &str) -> Result<pipeline::Model> {
    tx.get(pipeline::Entity, id).await?.ok_or_else(|| Error::not_found("pipeline"))
}
