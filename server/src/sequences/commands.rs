//! Creating, editing and deleting sequences.

use std::collections::{BTreeSet, HashMap};

use millrace_protocol::{
    MAX_SEQUENCE_JOBS, MAX_SEQUENCE_MINUTES, MAX_SEQUENCE_STEPS, NewSequence, NewStep, Permission, Sequence, Subject,
};
use sea_orm::{ActiveModelTrait, ColumnTrait, IntoActiveModel, QueryFilter};

use super::entities::{member, run, sequence};
use super::{active_run, find, views};
use crate::error::{Error, Result};
use crate::store::{Tx, new_id};
use crate::{access, events, jobs, schedules, text};

pub async fn create(tx: &Tx, new: &NewSequence) -> Result<Sequence> {
    tx.take_turn().await?;
    let row =
        filled(tx, sequence::Model { id: new_id(), organization_id: tx.organization(), ..Default::default() }, new)
            .await?;
    tx.insert(row.clone().into_active_model()).await?;
    set_members(tx, &row.id, &new.steps).await?;
    access::enrol(tx, Subject::Sequence, &row.id, &tx.user()?).await?;
    events::append(tx, Subject::Sequence, &row.id, &row.name, "created").await?;
    views::get(tx, &row.id).await
}

pub async fn edit(tx: &Tx, id: &str, new: &NewSequence) -> Result<Sequence> {
    let row = filled(tx, find_idle(tx, id, "edit").await?, new).await?;
    tx.update(id, row.clone().into_active_model().reset_all()).exec(tx).await?;
    set_members(tx, id, &new.steps).await?;
    events::append(tx, Subject::Sequence, id, &row.name, "edited").await?;
    views::get(tx, id).await
}

pub async fn delete(tx: &Tx, id: &str) -> Result<()> {
    let row = find_idle(tx, id, "delete").await?;
    schedules::forget_sequence(tx, id).await?;
    set_members(tx, id, &[]).await?;
    tx.delete_all(run::Entity).filter(run::Column::SequenceId.eq(id)).exec(tx).await?;
    tx.delete(sequence::Entity, id).exec(tx).await?;
    access::forget(tx, id).await?;
    events::append(tx, Subject::Sequence, id, &row.name, "deleted").await
}

/// For a job that is about to be deleted.
pub async fn refuse_if_used(tx: &Tx, job: &str) -> Result<()> {
    let names = access::quoted_names(tx, views::with_job(tx, job).await?).await?;
    let noun = match names.len() {
        0 => return Ok(()),
        1 => "sequence",
        _ => "sequences",
    };
    Err(Error::conflict(format!("This job is in the {noun} {}. Take it out first.", text::some_of(&names))))
}

async fn find_idle(tx: &Tx, id: &str, verb: &str) -> Result<sequence::Model> {
    tx.take_turn().await?;
    let row = find(tx, id).await?;
    match active_run(tx, &row).await? {
        Some(_) => {
            Err(Error::conflict(format!("This sequence is running. Stop it, or let it end, before you {verb} it.")))
        }
        None => Ok(row),
    }
}

async fn filled(tx: &Tx, row: sequence::Model, new: &NewSequence) -> Result<sequence::Model> {
    let name = text::name("name", &new.name)?;
    new.limit_minutes.map(|minutes| text::between("limit_minutes", minutes, 1..=MAX_SEQUENCE_MINUTES)).transpose()?;
    check_steps(tx, &new.steps).await?;
    let (steps, limit_minutes) = (tx.encode(&new.steps)?, new.limit_minutes.map(i64::from));
    Ok(sequence::Model { folded_name: name.to_lowercase(), name, steps, limit_minutes, ..row })
}

async fn check_steps(tx: &Tx, steps: &[NewStep]) -> Result<()> {
    let job_count: usize = steps.iter().map(|step| step.jobs.len()).sum();
    if !(1..=MAX_SEQUENCE_STEPS).contains(&steps.len()) || job_count > MAX_SEQUENCE_JOBS {
        let message = format!("A sequence has 1 to {MAX_SEQUENCE_STEPS} steps, with {MAX_SEQUENCE_JOBS} jobs at most.");
        return Err(Error::bad_request(message).at("steps"));
    }
    let jobs = jobs::get_many(tx, access::visible(tx, job_ids(steps)).await?).await?;
    let names: HashMap<_, _> = jobs.iter().filter(|job| !job.is_draft_run()).map(|job| (&job.id, &job.name)).collect();
    for (index, step) in steps.iter().enumerate() {
        let refuse = |fault: &str| {
            Err(Error::bad_request(format!("Step {} {fault}", index + 1)).at(format!("steps[{index}].jobs")))
        };
        if step.jobs.is_empty() {
            return refuse("has no jobs. Add one, or remove the step.");
        }
        for (place, id) in step.jobs.iter().enumerate() {
            match names.get(id) {
                None => return refuse("names a job that does not exist. It may have been deleted."),
                Some(name) if step.jobs[..place].contains(id) => return refuse(&format!("has “{name}” twice.")),
                // Whoever runs the sequence lends it their rights, so its author must not add what they cannot run.
                Some(_) => access::require(tx, Subject::Job, id, Permission::Execute).await?,
            }
        }
    }
    Ok(())
}

async fn set_members(tx: &Tx, id: &str, steps: &[NewStep]) -> Result<()> {
    tx.delete_all(member::Entity).filter(member::Column::SequenceId.eq(id)).exec(tx).await?;
    for job_id in job_ids(steps) {
        let member = member::Model { sequence_id: id.to_owned(), job_id, organization_id: tx.organization() };
        tx.insert(member.into_active_model()).await?;
    }
    Ok(())
}

fn job_ids(steps: &[NewStep]) -> BTreeSet<String> {
    steps.iter().flat_map(|step| step.jobs.iter().cloned()).collect()
}
