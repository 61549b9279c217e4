//! The job runner. Users say what they want, engines report what is, and steering closes the gap.
//!
//! Whatever changes a job, its run or its checkpoint first swaps the job's row, so changes to one job take turns.

mod assignments;
mod checkpoints;
mod commands;
mod entities;
mod phase;
mod placement;
mod reports;
mod routes;
mod runs;
mod steering;
mod views;

use sea_orm::ActiveValue::Set;
use sea_orm::{ColumnTrait, QueryFilter, QueryOrder};

pub use assignments::{Duty, assignments, document_of_run, duties};
pub use reports::store_reports;
pub use routes::routes;
pub use steering::{steer_all, steer_held_by};
pub use views::{count_by_engine, get, some_using};

use crate::error::{Error, Result};
use crate::store::Tx;
use entities::job;
use phase::Signal;

async fn find(tx: &Tx, id: &str) -> Result<job::Model> {
    tx.get(job::Entity, id).await?.ok_or_else(|| Error::not_found("job"))
}

async fn held_by(tx: &Tx, engine: &str) -> Result<Vec<job::Model>> {
    Ok(tx.find(job::Entity).filter(job::Column::EngineId.eq(engine)).order_by_asc(job::Column::Id).all(tx).await?)
}

impl job::Model {
    /// Moves to the next phase, and tells whether that is another. The caller then saves.
    fn signal(&mut self, signal: Signal, now: i64) -> Result<bool> {
        let next = self.phase.after(signal).map_err(Error::conflict)?;
        if next.status() != self.phase.status() {
            self.status_since = now;
        }
        Ok(std::mem::replace(&mut self.phase, next) != next)
    }

    fn is_retrying(&self) -> bool {
        self.problem.as_ref().is_some_and(|problem| problem.starts_with(millrace_protocol::Job::RETRYING))
    }

    /// Writes all that can change, provided that nothing else has since the row was read.
    async fn save(&mut self, tx: &Tx) -> Result<()> {
        let values = job::ActiveModel {
            revision: Set(self.revision + 1),
            phase: Set(self.phase),
            status_since: Set(self.status_since),
            problem: Set(self.problem.clone()),
            run_id: Set(self.run_id.clone()),
            run_count: Set(self.run_count),
            engine_id: Set(self.engine_id.clone()),
            home_engine_id: Set(self.home_engine_id.clone()),
            generation: Set(self.generation),
            epoch: Set(self.epoch),
            ..Default::default()
        };
        tx.swap(tx.update(&self.id, values).filter(job::Column::Revision.eq(self.revision))).await?;
        self.revision += 1;
        Ok(())
    }
}
