//! The time series behind a job's chart: the totals of its latest run, about once a second, for the last minutes.

use millrace_protocol::{MetricSample, Totals};
use sea_orm::{ColumnTrait, IntoActiveModel, QueryFilter, QueryOrder, Select};

use crate::error::Result;
use crate::store::Tx;

const WINDOW_MILLIS: i64 = 10 * 60 * 1000;
/// Below the engines' pace, so that jitter drops no sample, yet long enough to take a rate over.
const MIN_GAP_MILLIS: i64 = 700;

mod sample {
    use sea_orm::entity::prelude::*;

    #[derive(Clone, Debug, DeriveEntityModel)]
    #[sea_orm(table_name = "metric_samples")]
    pub struct Model {
        #[sea_orm(primary_key, auto_increment = false)]
        pub job_id: String,
        #[sea_orm(primary_key, auto_increment = false)]
        pub at: i64,
        pub organization_id: String,
        pub input: i64,
        pub output: i64,
        pub error: i64,
    }

    crate::store::without_relations!();
}

/// Adds a sample, unless one was taken a moment ago. The last of a run is always added.
pub async fn record(tx: &Tx, job: &str, totals: Totals, is_last: bool) -> Result<()> {
    let at = match of_job(tx, job).order_by_desc(sample::Column::At).one(tx).await? {
        Some(previous) if !is_last && tx.now - previous.at < MIN_GAP_MILLIS => return Ok(()),
        Some(previous) => tx.now.max(previous.at + 1),
        None => tx.now,
    };
    let [input, output, error] = [totals.input, totals.output, totals.error].map(u64::cast_signed);
    let sample = sample::Model { job_id: job.to_owned(), at, organization_id: tx.organization(), input, output, error };
    tx.insert(sample.into_active_model()).await?;
    delete_before(tx, job, at - WINDOW_MILLIS).await
}

/// Oldest first.
pub async fn samples(tx: &Tx, job: &str) -> Result<Vec<MetricSample>> {
    let describe = |sample: sample::Model| {
        let [input, output, error] = [sample.input, sample.output, sample.error].map(i64::cast_unsigned);
        MetricSample { at: sample.at, records: Totals { input, output, error } }
    };
    Ok(of_job(tx, job).order_by_asc(sample::Column::At).all(tx).await?.into_iter().map(describe).collect())
}

pub async fn clear(tx: &Tx, job: &str) -> Result<()> {
    delete_before(tx, job, i64::MAX).await
}

fn of_job(tx: &Tx, job: &str) -> Select<sample::Entity> {
    tx.find(sample::Entity).filter(sample::Column::JobId.eq(job))
}

async fn delete_before(tx: &Tx, job: &str, time: i64) -> Result<()> {
    let older = sample::Column::At.lt(time);
    tx.delete_all(sample::Entity).filter(sample::Column::JobId.eq(job)).filter(older).exec(tx).await?;
    Ok(())
}
