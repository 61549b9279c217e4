//! Making jobs from a template.

use axum::http::StatusCode;
use millrace_model::Parameters;
use millrace_protocol::{Job, JobAction, MAX_NEW_INSTANCES, NewInstances, Suffix};
use sea_orm::IntoActiveModel;

use super::entities::{instance, template};
use super::{about, find_to_change, naming};
use crate::Hub;
use crate::error::{Error, Result};
use crate::jobs::{self, Plan};
use crate::store::{Actor, Tx, decode};

/// They are created together, and then started one by one, so that no transaction holds up the engines for long.
pub async fn launch(hub: &Hub, actor: &Actor, id: &str, request: &NewInstances) -> Result<Vec<Job>> {
    let mut created = hub.store.write(actor, async |tx| create(tx, hub, id, request).await).await?;
    if request.start {
        for job in &mut created {
            let id = job.id.clone();
            match hub.store.write(actor, async |tx| jobs::act(tx, hub, &id, JobAction::Start).await).await {
                Ok(started) => *job = started,
                // Someone has deleted it already.
                Err(Error::Refused(StatusCode::NOT_FOUND, _)) => {}
                Err(error @ Error::Refused(..)) => return Err(about("They were created, but not all started", error)),
                Err(error) => return Err(error),
            }
        }
    }
    Ok(created)
}

pub fn check_count(rows: usize) -> Result<()> {
    if (1..=MAX_NEW_INSTANCES).contains(&rows) {
        return Ok(());
    }
    let message = format!("Give 1 to {MAX_NEW_INSTANCES} rows at a time, one for each instance.");
    Err(Error::bad_request(message).at("rows"))
}

/// The parameters that a template's instances may set.
pub struct Dynamic {
    names: Vec<String>,
    fixed: Vec<String>,
}

impl Dynamic {
    pub async fn of(tx: &Tx, template: &template::Model) -> Result<Self> {
        let plan = Plan::of_version(tx, &template.pipeline_id, Some(&template.version_id)).await?;
        let fixed: Vec<String> = decode(&template.static_parameters)?;
        Ok(Self { names: plan.document.parameters.into_keys().filter(|name| !fixed.contains(name)).collect(), fixed })
    }

    pub fn check(&self, name: &String) -> Result<()> {
        let message = match self.names.as_slice() {
            names if names.contains(name) => return Ok(()),
            _ if self.fixed.contains(name) => format!("{name} is static, so only the template sets it."),
            [] => format!("There is no parameter named `{name}`. This template has no dynamic one."),
            names => format!("There is no parameter named `{name}`. The dynamic ones are {}.", names.join(", ")),
        };
        Err(Error::bad_request(message).at(format!("parameters.{name}")))
    }
}

/// Names the row that a refusal is about: from 1 for people, and from 0 in the field.
pub fn in_row(at: usize, error: Error) -> Error {
    let parameter = match &error {
        Error::Refused(_, body) => body.field.as_deref().and_then(|field| field.strip_prefix("parameters")),
        _ => None,
    };
    let field = format!("rows[{at}]{}", parameter.unwrap_or_default());
    about(&format!("Row {}", at + 1), error).at(field)
}

async fn create(tx: &Tx, hub: &Hub, id: &str, request: &NewInstances) -> Result<Vec<Job>> {
    check_count(request.rows.len())?;
    if request.delete_when_done && !request.attached {
        let message = "Only an attached instance can be deleted when done, as the template keeps its history.";
        return Err(Error::bad_request(message).at("delete_when_done"));
    }
    let mut template = find_to_change(tx, id).await?;
    if template.is_archived {
        return Err(Error::conflict("This template is archived. Restore it to create instances."));
    }
    let dynamic = Dynamic::of(tx, &template).await?;
    if let Suffix::Parameter(name) = &request.suffix {
        dynamic.check(name).map_err(|error| error.at("suffix"))?;
    }
    for (at, own) in request.rows.iter().enumerate() {
        own.keys().try_for_each(|name| dynamic.check(name)).map_err(|error| in_row(at, error))?;
    }
    let mut created: Vec<Job> = Vec::new();
    for at in 0..request.rows.len() {
        let job = create_one(tx, hub, &mut template, request, at).await.map_err(|error| in_row(at, error))?;
        if let Some(twin) = created.iter().position(|earlier| earlier.name == job.name) {
            let message = format!("It would have the same name as row {}. Choose another suffix.", twin + 1);
            return Err(in_row(at, Error::bad_request(message)));
        }
        created.push(job);
    }
    template.save(tx, "instances_created").await?;
    Ok(created)
}

async fn create_one(
    tx: &Tx,
    hub: &Hub,
    template: &mut template::Model,
    request: &NewInstances,
    at: usize,
) -> Result<Job> {
    let own = &request.rows[at];
    let suffix = match &request.suffix {
        Suffix::Counter => {
            template.counter += 1;
            template.counter.to_string()
        }
        Suffix::TimeStamp => naming::time_stamp(tx.now, (request.rows.len() > 1).then_some(at + 1))?,
        Suffix::Parameter(name) => naming::from_value(name, &sealed_values(tx, hub, template, own).await?[name])?,
    };
    let new = template.job(&suffix, own)?;
    if !request.attached {
        return jobs::create(tx, hub, &new).await;
    }
    let job = jobs::create_attached(tx, hub, &new, &template.id).await?;
    let mut row = instance::Model {
        id: job.id.clone(),
        organization_id: tx.organization(),
        template_id: template.id.clone(),
        suffix,
        delete_when_done: request.delete_when_done,
        created_at: tx.now,
        ..Default::default()
    };
    row.mirror(tx, &job, own)?;
    tx.insert(row.into_active_model()).await?;
    Ok(job)
}

/// Only sealing tells which values are secrets.
async fn sealed_values(tx: &Tx, hub: &Hub, template: &template::Model, own: &Parameters) -> Result<Parameters> {
    let plan = Plan::of_version(tx, &template.pipeline_id, Some(&template.version_id)).await?;
    Ok(plan.with_values(tx, hub, &template.job("", own)?.parameters).await?.filled().parameters)
}
