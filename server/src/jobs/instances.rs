//! The rows of a job's instances, which hold their counts and checkpoints.

use std::collections::HashMap;

use millrace_protocol::link::{Checkpoint, CheckpointPosition};
use millrace_protocol::{Counts, InstanceCounts, Totals};
use sea_orm::ActiveValue::Set;
use sea_orm::{
    ColumnTrait, FromQueryResult, IntoActiveModel, QueryFilter, QueryOrder, QuerySelect, Select, UpdateMany,
};

use super::entities::instance::{self, Column};
use crate::error::Result;
use crate::store::{Tx, decode};

/// Well within every database's limit on a statement's parameters.
pub const ROWS_PER_STATEMENT: usize = 500;

/// A row without its long texts.
#[derive(FromQueryResult)]
pub struct Brief {
    pub job_id: String,
    pub number: i64,
    pub duty: Option<String>,
    pub given_at: Option<i64>,
    pub generation: i64,
    checkpoint_epoch: i64,
    checkpoint_sequence: i64,
    input: i64,
    output: i64,
    error: i64,
    pub reported_at: Option<i64>,
}

impl Brief {
    /// The rows in which the column has one of these values.
    pub async fn with(tx: &Tx, column: Column, values: &[&str]) -> Result<Vec<Self>> {
        use Column::*;
        let mut rows = Vec::new();
        for values in values.chunks(ROWS_PER_STATEMENT) {
            let found = tx.find(instance::Entity).filter(column.is_in(values.iter().copied())).select_only();
            let found = found.columns([JobId, Number, Duty, GivenAt, Generation, CheckpointEpoch, CheckpointSequence]);
            rows.extend(found.columns([Input, Output, Error, ReportedAt]).into_model::<Self>().all(tx).await?);
        }
        Ok(rows)
    }

    /// By job and instance.
    pub async fn of_jobs(tx: &Tx, jobs: &[&str]) -> Result<HashMap<(String, u32), Self>> {
        let rows = Self::with(tx, Column::JobId, jobs).await?.into_iter();
        Ok(rows.map(|row| ((row.job_id.clone(), row.instance()), row)).collect())
    }

    pub fn instance(&self) -> u32 {
        narrow(self.number)
    }

    pub fn totals(&self) -> Totals {
        let [input, output, error] = [self.input, self.output, self.error].map(i64::cast_unsigned);
        Totals { input, output, error }
    }

    /// That of its checkpoint or, with none, one that comes before any that an engine makes.
    pub fn position(&self) -> CheckpointPosition {
        CheckpointPosition {
            generation: self.generation,
            epoch: self.checkpoint_epoch,
            sequence: self.checkpoint_sequence,
        }
    }
}

impl instance::Model {
    pub fn instance(&self) -> u32 {
        narrow(self.number)
    }

    pub fn read_checkpoint(&self) -> Result<Option<Checkpoint>> {
        let (generation, epoch, sequence) = (self.generation, self.checkpoint_epoch, self.checkpoint_sequence);
        let position = CheckpointPosition { generation, epoch, sequence };
        self.checkpoint.as_deref().map(|body| Ok(Checkpoint { position, body: decode(body)? })).transpose()
    }

    pub fn read_counts(&self) -> Result<InstanceCounts> {
        Ok(InstanceCounts { instance: self.instance(), reported_at: self.reported_at, counts: decode(&self.counts)? })
    }
}

/// Those of the first `count` instances that have a row, in order.
pub async fn first(tx: &Tx, job: &str, count: u32) -> Result<Vec<instance::Model>> {
    Ok(of_job(tx, job).filter(Column::Number.lte(i64::from(count))).order_by_asc(Column::Number).all(tx).await?)
}

/// Adds the rows that are missing. A job's rows are numbered without a gap.
pub async fn provide(tx: &Tx, job: &str, count: u32) -> Result<()> {
    let present: Vec<i64> = of_job(tx, job).select_only().column(Column::Number).into_tuple().all(tx).await?;
    for number in (1..=i64::from(count)).skip(present.len()) {
        let (job_id, organization_id, counts) = (job.to_owned(), tx.organization(), tx.encode(&Counts::default())?);
        let row = instance::Model { job_id, number, organization_id, counts, ..Default::default() };
        tx.insert(row.into_active_model()).await?;
    }
    Ok(())
}

pub async fn clear_counts(tx: &Tx, job: &str) -> Result<()> {
    let values = instance::ActiveModel {
        counts: Set(tx.encode(&Counts::default())?),
        input: Set(0),
        output: Set(0),
        error: Set(0),
        reported_at: Set(None),
        ..Default::default()
    };
    update_all(tx, job, values).exec(tx).await?;
    Ok(())
}

pub async fn update(tx: &Tx, job: &str, number: u32, values: instance::ActiveModel) -> Result<()> {
    tx.swap(update_all(tx, job, values).filter(Column::Number.eq(i64::from(number)))).await
}

pub fn update_all(tx: &Tx, job: &str, values: instance::ActiveModel) -> UpdateMany<instance::Entity> {
    tx.update_all(values).filter(Column::JobId.eq(job))
}

pub async fn delete_all(tx: &Tx, job: &str) -> Result<()> {
    tx.delete_all(instance::Entity).filter(Column::JobId.eq(job)).exec(tx).await?;
    Ok(())
}

fn of_job(tx: &Tx, job: &str) -> Select<instance::Entity> {
    tx.find(instance::Entity).filter(Column::JobId.eq(job))
}

fn narrow(number: i64) -> u32 {
    u32::try_from(number).unwrap_or(u32::MAX)
}
