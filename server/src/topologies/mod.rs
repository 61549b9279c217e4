//! Topologies: versioned maps of jobs and the systems between them.
//!
//! The system engine tells what each job reads and writes ([`survey`]), [`places`] says which of those meet, and
//! [`map`] draws the result. Only the hub changes a map, one edit at a time, so it can hold what a viewer may not learn.

mod commands;
mod editing;
mod entities;
mod estate;
mod map;
mod operating;
mod places;
mod routes;
mod sight;
mod survey;
mod versions;
mod views;

use sea_orm::{ColumnTrait, QueryFilter};

pub use routes::routes;
pub use survey::ends_in;

use crate::error::{Error, Result};
use crate::store::Tx;
use entities::{member, topology};

pub async fn name(tx: &Tx, id: &str) -> Result<String> {
    Ok(find(tx, id).await?.name)
}

/// The ids of the jobs on its latest version, or on its draft if it has none. It checks no permission, and some of
/// them may have been deleted.
pub async fn jobs_of(tx: &Tx, id: &str) -> Result<Vec<String>> {
    let members = tx.find(member::Entity).filter(member::Column::TopologyId.eq(find(tx, id).await?.id));
    let mut jobs: Vec<_> = members.all(tx).await?.into_iter().map(|member| member.job_id).collect();
    jobs.sort();
    Ok(jobs)
}

async fn find(tx: &Tx, id: &str) -> Result<topology::Model> {
    tx.get(topology::Entity, id).await?.ok_or_else(|| Error::not_found("topology"))
}
