//! What subscribers, and those whom a pipeline names, are told of a job. Of a draft run they are told nothing.

use millrace_protocol::{EventKind, JobStatus};
use serde_json::json;

use super::Loaded;
use crate::error::Result;
use crate::jobs::course::Note;
use crate::jobs::entities::job;
use crate::jobs::{Plan, runs};
use crate::store::{Tx, decode};
use crate::subscriptions::{self, Happening, Running};

/// Tells of the states that its instances have gone through, and of its failovers' end.
pub(super) async fn tell_of_notes(tx: &Tx, job: &mut Loaded, notes: &[Note]) -> Result<()> {
    if !job.row.has_published_run() {
        return Ok(());
    }
    for note in notes {
        if note.action == "failovers_exhausted" {
            let own = vec![("ERROR_MESSAGE", note.message.clone())];
            publish(tx, &job.row, EventKind::FailoverExhausted, own).await?;
        }
        let Some(instance) = note.instance else { continue };
        let from = job.course.states.get(&instance).cloned().unwrap_or_default();
        let Some(to) = state_after(note.action, &from).filter(|to| *to != from) else { continue };
        job.course.states.insert(instance, to.to_owned());
        let engine = job.course.slots.iter().find(|slot| slot.number == instance).and_then(|slot| slot.engine.as_ref());
        let own = vec![
            ("FROM_STATUS", from),
            ("TO_STATUS", to.to_owned()),
            ("INSTANCE", instance.to_string()),
            ("ENGINE_NAME", engine.map(|engine| engine.name.clone()).unwrap_or_default()),
            ("MESSAGE", note.message.clone()),
        ];
        publish(tx, &job.row, EventKind::PipelineStatusChanged, own).await?;
        notify(tx, &job.row, to, &note.message).await?;
    }
    Ok(())
}

pub(super) async fn tell_of_status(tx: &Tx, job: &Loaded, before: &job::Model) -> Result<()> {
    if before.status == job.row.status || !job.row.has_published_run() {
        return Ok(());
    }
    let (from, to) = (decode::<JobStatus>(&before.status)?, job.course.status);
    let word = |status| json!(status).as_str().unwrap_or_default().to_owned();
    let colour = |status: JobStatus, has_problem| match has_problem {
        true => "RED".to_owned(),
        false => if status.is_inactive() { "GRAY" } else { "GREEN" }.to_owned(),
    };
    let own = vec![
        ("FROM_STATUS", word(from)),
        ("TO_STATUS", word(to)),
        ("FROM_COLOR", colour(from, before.has_problem)),
        ("TO_COLOR", colour(to, job.row.has_problem)),
        ("ERROR_MESSAGE", job.course.problem().map(|problem| problem.message).unwrap_or_default()),
    ];
    publish(tx, &job.row, EventKind::JobStatusChanged, own).await
}

fn state_after(action: &str, from: &str) -> Option<&'static str> {
    Some(match action {
        "placed" => "STARTING",
        "running" => "RUNNING",
        "retrying" => "RETRY",
        "instance_stopped" => "STOPPED",
        "instance_finished" => "FINISHED",
        "instance_failed" => "RUN_ERROR",
        "failed_over" | "abandoned" if from != "RUN_ERROR" => "DISCONNECTED",
        _ => return None,
    })
}

async fn notify(tx: &Tx, row: &job::Model, state: &str, message: &str) -> Result<()> {
    if runs::document(tx, row).await?.notifications.is_empty() {
        return Ok(());
    }
    let document = Plan::of_run(tx, row).await?.filled();
    subscriptions::notify(tx, &Running { id: row.id.clone(), name: row.name.clone(), document }, state, message).await
}

async fn publish(tx: &Tx, row: &job::Model, kind: EventKind, mut values: Vec<(&'static str, String)>) -> Result<()> {
    if !subscriptions::is_wanted(tx, kind).await? {
        return Ok(());
    }
    values.extend([
        ("JOB_ID", row.id.clone()),
        ("JOB_NAME", row.name.clone()),
        ("PIPELINE_ID", row.pipeline_id.clone()),
        ("PIPELINE_NAME", runs::document(tx, row).await?.name),
    ]);
    subscriptions::publish(tx, Happening { kind, about: &[&row.id], values }).await
}
