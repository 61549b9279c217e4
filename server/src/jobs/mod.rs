//! The job runner. Users say what they want, engines report what is, and steering closes the gap.
//!
//! Whatever changes a job, its run or its checkpoint first swaps the job's row, so changes to one job take turns.

mod assignments;
mod checkpoints;
mod commands;
mod draft_runs;
mod entities;
mod phase;
mod placement;
mod plan;
mod reports;
mod routes;
mod runs;
mod steering;
mod views;

use sea_orm::ActiveValue::Set;
use sea_orm::{ColumnTrait, QueryFilter, QueryOrder};

pub use assignments::{Duty, assignments, document_of_run, duties};
pub use draft_runs::remove_draft_run;
pub use reports::store_reports;
pub use routes::routes;
pub use steering::{steer_all, steer_held_by};
pub use views::{count_by_engine, dependents, get};

use crate::error::{Error, Result};
use crate::store::{Tx, new_id};
use entities::job;
use phase::{Phase, Signal};

async fn find(tx: &Tx, id: &str) -> Result<job::Model> {
    tx.get(job::Entity, id).await?.ok_or_else(|| Error::not_found("job"))
}

async fn held_by(tx: &Tx, engine: &str) -> Result<Vec<job::Model>> {
    Ok(tx.find(job::Entity).filter(job::Column::EngineId.eq(engine)).order_by_asc(job::Column::Id).all(tx).await?)
}

impl job::Model {
    /// An inactive job that has never run. The caller says what it is to run, and inserts it.
    fn new(tx: &Tx, pipeline: &str) -> Self {
        Self {
            id: new_id(),
            organization_id: tx.organization(),
            name: String::new(),
            folded_name: String::new(),
            pipeline_id: pipeline.to_owned(),
            version_id: None,
            draft_of: None,
            labels: "[]".to_owned(),
            libraries: "[]".to_owned(),
            parameters: "{}".to_owned(),
            created_at: tx.now,
            revision: 0,
            phase: Phase::Inactive,
            status_since: tx.now,
            problem: None,
            run_id: None,
            run_count: 0,
            engine_id: None,
            last_engine: None,
            home_engine_id: None,
            generation: 0,
            epoch: 0,
        }
    }

    fn set_name(&mut self, name: String) {
        (self.folded_name, self.name) = (name.to_lowercase(), name);
    }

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
            name: Set(self.name.clone()),
            folded_name: Set(self.folded_name.clone()),
            version_id: Set(self.version_id.clone()),
            libraries: Set(self.libraries.clone()),
            parameters: Set(self.parameters.clone()),
            phase: Set(self.phase),
            status_since: Set(self.status_since),
            problem: Set(self.problem.clone()),
            run_id: Set(self.run_id.clone()),
            run_count: Set(self.run_count),
            engine_id: Set(self.engine_id.clone()),
            last_engine: Set(self.last_engine.clone()),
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
