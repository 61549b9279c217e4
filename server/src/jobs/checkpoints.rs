//! Where each job has got to. A stored checkpoint only ever moves forward, until its origin is reset.

use millrace_protocol::Subject;
use millrace_protocol::link::{Checkpoint, CheckpointPosition};
use sea_orm::{ActiveModelTrait, ColumnTrait, IntoActiveModel, QueryFilter, QuerySelect};

use super::entities::checkpoint::{self, Column};
use super::entities::job;
use crate::error::Result;
use crate::events;
use crate::store::{Tx, decode};

pub async fn load(tx: &Tx, job: &job::Model) -> Result<Option<Checkpoint>> {
    let Some(row) = tx.get(checkpoint::Entity, &job.id).await? else { return Ok(None) };
    let position = CheckpointPosition { generation: row.generation, epoch: row.epoch, sequence: row.sequence };
    Ok(Some(Checkpoint { position, body: decode(&row.body)? }))
}

/// Whether the job could have produced this checkpoint since its origin was last reset.
pub fn belongs(job: &job::Model, checkpoint: &Checkpoint) -> bool {
    checkpoint.position.generation == job.generation && checkpoint.position.epoch <= job.epoch
}

/// Stores the checkpoint if it is ahead of the stored one.
pub async fn advance(tx: &Tx, job: &job::Model, offered: &Checkpoint) -> Result<()> {
    let CheckpointPosition { generation, epoch, sequence } = offered.position;
    let stored = tx.find(checkpoint::Entity).filter(Column::Id.eq(&job.id)).select_only();
    let stored = stored.columns([Column::Generation, Column::Epoch, Column::Sequence]).into_tuple().one(tx).await?;
    let stored = stored.map(|(generation, epoch, sequence)| CheckpointPosition { generation, epoch, sequence });
    if stored >= Some(offered.position) {
        return Ok(());
    }
    let body = match tx.encode(&offered.body) {
        Ok(body) => body,
        // The engine keeps its own copy, and the rest of its report must still count.
        Err(error) => {
            tracing::warn!(%error, job = job.id, "cannot store a checkpoint");
            return Ok(());
        }
    };
    let row =
        checkpoint::Model { id: job.id.clone(), organization_id: tx.organization(), generation, epoch, sequence, body };
    let row = row.into_active_model().reset_all();
    if stored.is_some() { tx.swap(tx.update(&job.id, row)).await } else { tx.insert(row).await }
}

/// Saves the job with a higher generation, which outranks any checkpoint that an engine still has.
pub async fn reset(tx: &Tx, job: &mut job::Model) -> Result<()> {
    job.generation += 1;
    job.home_engine_id = None;
    job.save(tx).await?;
    delete(tx, job).await?;
    events::append(tx, Subject::Job, &job.id, "origin_reset").await
}

pub async fn delete(tx: &Tx, job: &job::Model) -> Result<()> {
    tx.delete(checkpoint::Entity, &job.id).exec(tx).await?;
    Ok(())
}
