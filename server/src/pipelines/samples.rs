//! What a new pipeline can start from: the bundled samples, and the current versions of pipelines marked as samples.

use millrace_model::secrets::{self, LEFT_OUT};
use millrace_model::{Pipeline, PipelineKind};
use millrace_protocol::{PipelineSummary, Sample, SampleDetail};
use sea_orm::{ColumnTrait, PaginatorTrait, QueryFilter, QueryOrder, Select};

use super::entities::pipeline;
use super::{documents, find, listed, summaries};
use crate::Hub;
use crate::error::{Error, Result};
use crate::store::{Tx, is_id};

/// Listing them reads each one's document.
const MAX_USER_SAMPLES: u64 = 200;

/// The bundled ones first.
pub async fn list(tx: &Tx, hub: &Hub) -> Result<Vec<Sample>> {
    let mut samples: Vec<_> = hub.system.samples().iter().map(|(id, document)| describe(id, document)).collect();
    for row in marked(tx).await?.order_by_asc(pipeline::Column::FoldedName).all(tx).await? {
        if let Some(version) = &row.published_id {
            samples.push(describe(&row.id, &documents::load(tx, version).await?));
        }
    }
    Ok(samples)
}

pub async fn get(tx: &Tx, hub: &Hub, id: &str) -> Result<SampleDetail> {
    let mut document = document(tx, hub, id).await?.ok_or_else(|| Error::not_found("sample"))?;
    // A bundled sample has never been sealed.
    secrets::replace(&mut document, hub.system.catalog(), |slot| {
        secrets::referenced_id(&slot.value).is_none().then(|| LEFT_OUT.to_owned())
    });
    Ok(SampleDetail { sample: describe(id, &document), document })
}

pub async fn document(tx: &Tx, hub: &Hub, id: &str) -> Result<Option<Pipeline>> {
    if !is_id(id) {
        return Ok(hub.system.samples().into_iter().find(|(own, _)| own == id).map(|(_, document)| document));
    }
    match marked(tx).await?.filter(pipeline::Column::Id.eq(id)).one(tx).await?.and_then(|row| row.published_id) {
        Some(version) => documents::load(tx, &version).await.map(Some),
        None => Ok(None),
    }
}

pub async fn mark(tx: &Tx, id: &str, is_sample: bool) -> Result<PipelineSummary> {
    let mut row = find(tx, id).await?;
    if is_sample && !row.is_sample {
        if row.kind()? == PipelineKind::Fragment {
            return Err(Error::conflict("Only a pipeline can be a sample, and this is a fragment."));
        }
        if row.published_id.is_none() {
            return Err(Error::conflict("Only a published pipeline can be a sample. Publish it first."));
        }
        if marked(tx).await?.count(tx).await? >= MAX_USER_SAMPLES {
            return Err(Error::conflict(format!("There can be {MAX_USER_SAMPLES} samples of your own. Remove one.")));
        }
    }
    row.is_sample = is_sample;
    row.save(tx, if is_sample { "marked_as_sample" } else { "unmarked_as_sample" }).await?;
    summaries::of(tx, row).await
}

/// A sample is offered to those who may read its pipeline.
async fn marked(tx: &Tx) -> Result<Select<pipeline::Entity>> {
    Ok(listed(tx).await?.filter(pipeline::Column::IsSample.eq(true)))
}

fn describe(id: &str, document: &Pipeline) -> Sample {
    Sample {
        id: id.to_owned(),
        name: document.name.clone(),
        description: document.description.clone(),
        engine_type: document.engine,
        stage_count: u32::try_from(document.stages.len()).unwrap_or(u32::MAX),
        is_system: !is_id(id),
    }
}
