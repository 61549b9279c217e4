//! Job templates, and the history of the jobs that are attached to them.
//!
//! Every change takes the organization's turn first, so a row that is read after that can simply be written back.

mod chores;
mod commands;
mod entities;
mod following;
mod history;
mod instances;
mod naming;
mod pasted;
mod routes;
mod views;

use millrace_model::Parameters;
use millrace_protocol::{NewJob, Subject};
use sea_orm::ActiveValue::NotSet;
use sea_orm::{ActiveModelTrait, ColumnTrait, IntoActiveModel, QueryFilter, Select};

pub use chores::{prune, tend};
pub use commands::{create, delete, set_archived};
pub use following::edit_at_once;
pub use history::note_deletion;
pub use routes::routes;
pub use views::{get, list, users_of};

use crate::error::{Error, Result};
use crate::events;
use crate::store::{Tx, decode};
use entities::{instance, template};

async fn find(tx: &Tx, id: &str) -> Result<template::Model> {
    tx.get(template::Entity, id).await?.ok_or_else(|| Error::not_found("template"))
}

async fn find_to_change(tx: &Tx, id: &str) -> Result<template::Model> {
    tx.take_turn().await?;
    find(tx, id).await
}

fn attached_to(tx: &Tx, template: &str) -> Select<instance::Entity> {
    let rows = tx.find(instance::Entity).filter(instance::Column::TemplateId.eq(template));
    rows.filter(instance::Column::LeftAt.is_null())
}

/// The job's entry, if it is attached to a template.
async fn attachment(tx: &Tx, job: &str) -> Result<Option<instance::Model>> {
    tx.take_turn().await?;
    Ok(tx.get(instance::Entity, job).await?.filter(|row| row.left_at.is_none()))
}

impl template::Model {
    /// The job that it makes for an instance with these values of its own.
    fn job(&self, suffix: &str, own: &Parameters) -> Result<NewJob> {
        let mut parameters: Parameters = decode(&self.parameters)?;
        parameters.extend(own.clone());
        Ok(NewJob {
            name: naming::name(&self.name, suffix),
            pipeline: self.pipeline_id.clone(),
            version: Some(self.version_id.clone()),
            parameters,
            settings: decode(&self.settings)?,
        })
    }

    async fn save(&self, tx: &Tx, action: &'static str) -> Result<()> {
        let values = template::ActiveModel { id: NotSet, ..self.clone().into_active_model().reset_all() };
        tx.swap(tx.update(&self.id, values)).await?;
        events::append(tx, Subject::Template, &self.id, &self.name, action).await
    }
}

impl instance::Model {
    /// Takes the job's name, and its sealed values of the parameters that are the instance's `own`.
    fn mirror(&mut self, tx: &Tx, job: &millrace_protocol::Job, own: &Parameters) -> Result<()> {
        let mut sealed = job.parameters.clone();
        sealed.retain(|name, _| own.contains_key(name));
        (self.name, self.folded_name) = (job.name.clone(), job.name.to_lowercase());
        self.parameters = tx.encode(&sealed)?;
        Ok(())
    }

    async fn save(&self, tx: &Tx, action: &'static str) -> Result<()> {
        let values = instance::ActiveModel { id: NotSet, ..self.clone().into_active_model().reset_all() };
        tx.swap(tx.update(&self.id, values)).await?;
        events::signal(tx, Subject::Template, &self.template_id, action).await
    }
}

/// Says what a refusal is about, before its reason.
fn about(subject: &str, mut error: Error) -> Error {
    if let Error::Refused(_, body) = &mut error {
        body.message = format!("{subject}: {}", body.message);
    }
    error
}
