//! Creating, changing, archiving and deleting templates.

use millrace_model::Parameters;
use millrace_protocol::{NewTemplate, Subject, Template};
use sea_orm::ActiveValue::Set;
use sea_orm::{ColumnTrait, IntoActiveModel, PaginatorTrait, QueryFilter};

use super::entities::{instance, template};
use super::{attached_to, find_to_change, views};
use crate::error::{Error, Result};
use crate::jobs::{self, Plan};
use crate::store::{Tx, new_id};
use crate::{Hub, access, events, pipelines, text};

pub async fn create(tx: &Tx, hub: &Hub, new: &NewTemplate) -> Result<Template> {
    tx.take_turn().await?;
    let mut row = template::Model {
        id: new_id(),
        organization_id: tx.organization(),
        pipeline_id: new.pipeline.clone(),
        updated_at: tx.now,
        updated_by: tx.user()?,
        ..Default::default()
    };
    define(tx, hub, &mut row, new, new.version.as_deref()).await?;
    tx.insert(row.clone().into_active_model()).await?;
    access::enrol(tx, Subject::Template, &row.id, &row.updated_by).await?;
    events::append(tx, Subject::Template, &row.id, &row.name, "created").await?;
    views::get(tx, &row.id).await
}

/// Changes the template alone, and tells whether that is a change.
pub async fn redefine(tx: &Tx, hub: &Hub, id: &str, new: &NewTemplate) -> Result<bool> {
    let before = find_to_change(tx, id).await?;
    if new.pipeline != before.pipeline_id {
        return Err(Error::bad_request("A template keeps its pipeline. Create another template.").at("pipeline"));
    }
    let mut row = before.clone();
    define(tx, hub, &mut row, new, Some(new.version.as_ref().unwrap_or(&before.version_id))).await?;
    if row == before {
        return Ok(false);
    }
    (row.updated_at, row.updated_by) = (tx.now, tx.user()?);
    row.save(tx, "edited").await.map(|()| true)
}

/// Changes the template, and leaves its attached instances with that to follow.
pub async fn edit(tx: &Tx, hub: &Hub, id: &str, new: &NewTemplate) -> Result<()> {
    if redefine(tx, hub, id, new).await? {
        let behind = tx.update_all(instance::ActiveModel { is_behind: Set(true), ..Default::default() });
        behind.filter(instance::Column::TemplateId.eq(id)).filter(instance::Column::LeftAt.is_null()).exec(tx).await?;
    }
    Ok(())
}

pub async fn set_archived(tx: &Tx, id: &str, is_archived: bool) -> Result<Template> {
    let row = find_to_change(tx, id).await?;
    if row.is_archived != is_archived {
        template::Model { is_archived, ..row }.save(tx, if is_archived { "archived" } else { "restored" }).await?;
    }
    views::get(tx, id).await
}

pub async fn delete(tx: &Tx, hub: &Hub, id: &str) -> Result<()> {
    let row = find_to_change(tx, id).await?;
    let attached = match attached_to(tx, id).count(tx).await? {
        0 => None,
        1 => Some("An instance is attached to this template. Delete or detach it".to_owned()),
        count => Some(format!("{count} instances are attached to this template. Delete or detach them")),
    };
    if let Some(attached) = attached {
        return Err(Error::conflict(format!("{attached}, or archive the template.")));
    }
    tx.delete_all(instance::Entity).filter(instance::Column::TemplateId.eq(id)).exec(tx).await?;
    hub.vault.release(tx, id).await?;
    tx.delete(template::Entity, id).exec(tx).await?;
    access::forget(tx, id).await?;
    events::append(tx, Subject::Template, id, &row.name, "deleted").await
}

/// Checks the definition as that of a job, and puts it in the row. The caller then saves.
async fn define(tx: &Tx, hub: &Hub, row: &mut template::Model, new: &NewTemplate, version: Option<&str>) -> Result<()> {
    row.name = text::name("name", &new.name)?;
    row.folded_name = row.name.to_lowercase();
    pipelines::claim(tx, &row.pipeline_id).await?;
    let plan = Plan::of_version(tx, &row.pipeline_id, version).await?.with_values(tx, hub, &new.parameters).await?;
    row.settings = tx.encode(&jobs::checked_settings(&new.settings, plan.document.engine)?)?;
    row.static_parameters = tx.encode(&in_declared_order(&new.static_parameters, &plan.document.parameters)?)?;
    row.parameters = tx.encode(&plan.overrides)?;
    row.version_id.clone_from(&plan.version.id);
    hub.vault.hold(tx, &row.id, &row.id, &plan.filled()).await
}

fn in_declared_order<'a>(names: &[String], declared: &'a Parameters) -> Result<Vec<&'a String>> {
    if let Some(unknown) = names.iter().find(|name| !declared.contains_key(*name)) {
        let message = format!("The pipeline has no parameter named `{unknown}` to make static.");
        return Err(Error::bad_request(message).at("static_parameters"));
    }
    Ok(declared.keys().filter(|name| names.contains(name)).collect())
}
