//! A template's instances and their runs, which are kept when an instance is detached or deleted.

use std::collections::HashMap;

use millrace_protocol::{Attachment, Job, ListQuery, Page, Run, TemplateInstance};
use sea_orm::{ColumnTrait, QueryFilter};

use super::entities::instance::{self, Column};
use super::{attachment, find};
use crate::error::{Error, Result};
use crate::store::{Tx, decode, page_of, sorted};
use crate::{Hub, jobs};

/// Newest first.
pub async fn list(tx: &Tx, template: &str, query: &ListQuery) -> Result<Page<TemplateInstance>> {
    let rows = tx.find(instance::Entity).filter(Column::TemplateId.eq(find(tx, template).await?.id));
    let Page { items, total } = page_of(tx, sorted(rows, Column::CreatedAt, true), Column::FoldedName, query).await?;
    let attached = items.iter().filter(|row| row.left_at.is_none()).map(|row| row.id.clone()).collect();
    let mut jobs: HashMap<_, _> =
        jobs::get_many(tx, attached).await?.into_iter().map(|job| (job.id.clone(), job)).collect();
    let mut described = Vec::new();
    for row in items {
        described.push(TemplateInstance {
            job: jobs.remove(&row.id),
            last_run: kept_runs(tx, &row).await?.and_then(|runs| runs.into_iter().next()),
            standing: match (row.left_at, row.is_deleted) {
                (None, _) => Attachment::Attached,
                (Some(_), false) => Attachment::Detached,
                (Some(_), true) => Attachment::Deleted,
            },
            parameters: decode(&row.parameters)?,
            id: row.id,
            name: row.name,
            delete_when_done: row.delete_when_done,
            created_at: row.created_at,
            note: row.note,
        });
    }
    Ok(Page { items: described, total })
}

/// Those that the job had while it was attached, newest first.
pub async fn runs(tx: &Tx, template: &str, job: &str) -> Result<Vec<Run>> {
    let row = tx.get(instance::Entity, job).await?.filter(|row| row.template_id == template);
    match kept_runs(tx, &row.ok_or_else(|| Error::not_found("instance of this template"))?).await? {
        Some(runs) => Ok(runs),
        None => jobs::runs(tx, job).await,
    }
}

/// Makes it a job like any other. One that is not attached is left as it is.
pub async fn detach(tx: &Tx, hub: &Hub, job: &str) -> Result<Job> {
    match attachment(tx, job).await? {
        Some(row) => {
            close(tx, row).await?.save(tx, "instance_detached").await?;
            jobs::detach(tx, hub, job).await
        }
        None => jobs::get(tx, job).await,
    }
}

/// Comes before any job is deleted, while its runs can still be read.
pub async fn note_deletion(tx: &Tx, job: &str) -> Result<()> {
    let Some(row) = tx.get(instance::Entity, job).await? else { return Ok(()) };
    let row = match kept_runs(tx, &row).await? {
        Some(runs) => instance::Model { runs: Some(tx.encode(&runs)?), ..row },
        None => close(tx, row).await?,
    };
    instance::Model { is_deleted: true, ..row }.save(tx, "instance_deleted").await
}

/// Says on an attached instance why something was not done to it.
pub async fn annotate(tx: &Tx, job: &str, note: &str) -> Result<()> {
    match attachment(tx, job).await?.filter(|row| row.note.as_deref() != Some(note)) {
        Some(row) => instance::Model { note: Some(note.to_owned()), ..row }.save(tx, "instance_noted").await,
        None => Ok(()),
    }
}

async fn close(tx: &Tx, row: instance::Model) -> Result<instance::Model> {
    let runs = Some(tx.encode(&jobs::runs(tx, &row.id).await?)?);
    Ok(instance::Model { left_at: Some(tx.now), runs, is_behind: false, note: None, ..row })
}

/// None while it is attached. A run that was going when it was detached is followed for as long as the job keeps it.
async fn kept_runs(tx: &Tx, row: &instance::Model) -> Result<Option<Vec<Run>>> {
    let Some(mut runs) = row.runs.as_deref().map(decode::<Vec<Run>>).transpose()? else { return Ok(None) };
    if let Some(open) = runs.first().filter(|run| run.outcome.is_none() && !row.is_deleted) {
        match jobs::run(tx, &row.id, open.number).await? {
            Some(run) => runs[0] = run,
            None => drop(runs.remove(0)),
        }
    }
    Ok(Some(runs))
}
