//! Showing, replacing and discarding where a job has got to. A higher generation outranks whatever an engine still has.

use millrace_protocol::{InstanceOffset, Subject};
use sea_orm::ActiveValue::Set;
use sea_orm::sea_query::{Expr, ExprTrait};
use sea_orm::{ColumnTrait, QueryFilter, UpdateMany};
use serde_json::Value;

use super::entities::instance::{self, Column};
use super::instances;
use super::loaded::Loaded;
use super::plan::Plan;
use crate::error::{Error, Result};
use crate::store::Tx;
use crate::{Hub, events, text};

/// Of the instances that have one.
pub async fn offsets(tx: &Tx, hub: &Hub, id: &str) -> Result<Vec<InstanceOffset>> {
    let job = Loaded::find(tx, id).await?;
    shown(hub, &instances::first(tx, id, job.settings.instance_count).await?)
}

pub async fn upload_offset(tx: &Tx, hub: &Hub, id: &str, instance: u32, offset: &Value) -> Result<()> {
    let (job, _) = Loaded::in_turn(tx, id).await?;
    job.course.check_inactive().map_err(Error::conflict)?;
    if job.row.draft_of.is_some() {
        return Err(Error::conflict("A draft run takes no offset. Create a job for a version."));
    }
    text::between("instance", instance, 1..=job.settings.instance_count)?;
    let document = Plan::of_job(tx, &job.row).await?.filled();
    let body =
        hub.system.checkpoint_from(&document, offset).map_err(|reason| Error::bad_request(reason).at("offset"))?;
    instances::provide(tx, id, instance).await?;
    tx.swap(replace(tx, id, Some(tx.encode(&body)?)).filter(Column::Number.eq(i64::from(instance)))).await?;
    events::append(tx, Subject::Job, id, &job.row.name, "offset_uploaded").await
}

/// The caller then saves.
pub(super) async fn reset(tx: &Tx, job: &mut Loaded) -> Result<()> {
    job.course.check_inactive().map_err(Error::conflict)?;
    job.course.forget_homes();
    replace(tx, &job.row.id, None).exec(tx).await?;
    events::append(tx, Subject::Job, &job.row.id, &job.row.name, "origin_reset").await
}

pub(super) fn shown(hub: &Hub, rows: &[instance::Model]) -> Result<Vec<InstanceOffset>> {
    let mut offsets = Vec::new();
    for row in rows {
        let offset = row.read_checkpoint()?.map(|checkpoint| hub.system.offset_in(&checkpoint.body));
        let offset = offset.filter(|offset| !offset.is_null());
        offsets.extend(offset.map(|offset| InstanceOffset { instance: row.instance(), offset }));
    }
    Ok(offsets)
}

fn replace(tx: &Tx, job: &str, body: Option<String>) -> UpdateMany<instance::Entity> {
    let values = instance::ActiveModel {
        checkpoint: Set(body),
        checkpoint_epoch: Set(0),
        checkpoint_sequence: Set(0),
        ..Default::default()
    };
    instances::update_all(tx, job, values).col_expr(Column::Generation, Expr::col(Column::Generation).add(1_i64))
}
