//! Creating, editing and deleting data SLAs.

use std::collections::{BTreeMap, BTreeSet};

use millrace_protocol::{MAX_SLA_JOBS, MAX_SLAS, NewSla, Objective, SLA_WINDOW_SECONDS, Sla, SlaMeasure, Subject};
use sea_orm::{ColumnTrait, IntoActiveModel, PaginatorTrait, QueryFilter};

use super::{Loaded, sla, views};
use crate::error::{Error, Result};
use crate::store::{Tx, new_id};
use crate::{access, events, jobs, text, topologies};

const MAX_ALERT_TEXT_CHARS: usize = 2_000;

pub async fn create(tx: &Tx, topology: &str, new: &NewSla) -> Result<Sla> {
    tx.take_turn().await?;
    let definition = checked(tx, topology, new, &[]).await?;
    if tx.find(sla::Entity).filter(sla::Column::TopologyId.eq(topology)).count(tx).await? >= MAX_SLAS {
        return Err(Error::conflict(format!(
            "A topology has at most {MAX_SLAS} data SLAs. One can watch several jobs."
        )));
    }
    let (organization_id, topology_id) = (tx.organization(), topology.to_owned());
    let row = sla::Model { id: new_id(), organization_id, topology_id, ..Default::default() };
    tx.insert(row.clone().into_active_model()).await?;
    access::enrol_under(tx, Subject::Sla, &row.id, Subject::Topology, topology).await?;
    conclude(tx, Loaded { row, definition, gauges: BTreeMap::new() }, "created").await
}

/// A new objective is measured afresh.
pub async fn edit(tx: &Tx, id: &str, new: &NewSla) -> Result<Sla> {
    tx.take_turn().await?;
    let mut sla = Loaded::find(tx, id).await?;
    let definition = checked(tx, &sla.row.topology_id, new, &sla.definition.jobs).await?;
    let goes_on = !definition.disabled && definition.objective == sla.definition.objective;
    sla.keep_gauges(tx, |job| goes_on && definition.jobs.iter().any(|kept| kept == job)).await?;
    conclude(tx, Loaded { definition, ..sla }, "edited").await
}

pub async fn delete(tx: &Tx, id: &str) -> Result<()> {
    tx.take_turn().await?;
    remove(tx, Loaded::find(tx, id).await?).await
}

/// For a topology that is about to be deleted.
pub async fn forget_topology(tx: &Tx, topology: &str) -> Result<()> {
    for sla in Loaded::of_topology(tx, topology).await? {
        remove(tx, sla).await?;
    }
    Ok(())
}

async fn remove(tx: &Tx, mut sla: Loaded) -> Result<()> {
    sla.keep_gauges(tx, |_| false).await?;
    tx.delete(sla::Entity, &sla.row.id).exec(tx).await?;
    access::forget(tx, &sla.row.id).await?;
    events::append(tx, Subject::Sla, &sla.row.id, &sla.row.label, "deleted").await
}

async fn conclude(tx: &Tx, mut sla: Loaded, action: &'static str) -> Result<Sla> {
    let NewSla { label, objective, disabled, .. } = &sla.definition;
    sla.row.next_at = (!disabled).then_some(tx.now);
    sla.save(tx).await?;
    let detail = format!("{objective}{}", if *disabled { ", disabled" } else { "" });
    events::append_detailed(tx, Subject::Sla, &sla.row.id, label, action, &detail).await?;
    views::describe(tx, sla).await
}

/// `before` are the jobs that it had. Those that the user cannot see stay, and any may have left the map since.
async fn checked(tx: &Tx, topology: &str, new: &NewSla, before: &[String]) -> Result<NewSla> {
    let (label, objective) = (text::name("label", &new.label)?, checked_objective(new.objective)?);
    let alert_text = text::within("alert_text", new.alert_text.trim(), MAX_ALERT_TEXT_CHARS)?;
    let refuse = |message: &str| Err(Error::bad_request(message).at("jobs"));
    if new.jobs.len() > MAX_SLA_JOBS {
        return refuse(&format!("A data SLA watches at most {MAX_SLA_JOBS} jobs."));
    }
    let on_map = topologies::jobs_of(tx, topology).await?;
    let existing = jobs::existing(tx, new.jobs.iter().chain(before).cloned().collect()).await?;
    let visible = access::visible(tx, existing.clone()).await?;
    if !new.jobs.iter().all(|job| visible.contains(job)) {
        return refuse("One of these jobs does not exist, or is not shared with you.");
    }
    if !new.jobs.iter().all(|job| on_map.contains(job) || before.contains(job)) {
        return refuse("One of these jobs is not on the topology's map. Add it there, and publish the topology.");
    }
    let hidden = before.iter().filter(|job| existing.contains(*job) && !visible.contains(*job));
    let jobs = Vec::from_iter(new.jobs.iter().chain(hidden).cloned().collect::<BTreeSet<_>>());
    if jobs.is_empty() {
        return refuse("Choose at least one job to watch.");
    }
    Ok(NewSla { label, jobs, objective, alert_text, disabled: new.disabled })
}

fn checked_objective(objective: Objective) -> Result<Objective> {
    text::between("window_seconds", objective.window_seconds, SLA_WINDOW_SECONDS.0..=SLA_WINDOW_SECONDS.1)?;
    let is_least = matches!(objective.measure, SlaMeasure::LeastThroughput | SlaMeasure::LeastErrorRate);
    let fault = match (objective.measure, objective.limit) {
        (SlaMeasure::Freshness, None) => return Ok(objective),
        (SlaMeasure::Freshness, Some(_)) => {
            "Freshness takes no limit. Its window is the longest time without a record."
        }
        (_, None) => "Give a limit.",
        (_, Some(limit)) if limit < 0.0 => "The limit cannot be negative.",
        (_, Some(limit)) if limit == 0.0 && is_least => "A least value of 0 can never be breached. Raise it.",
        (measure, Some(limit)) if measure.is_error_rate() && limit > 100.0 => "An error rate is from 0 to 100 percent.",
        _ => return Ok(objective),
    };
    Err(Error::bad_request(fault).at("limit"))
}
