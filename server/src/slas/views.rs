//! Data SLAs as users and other modules see them.

use std::collections::BTreeSet;

use millrace_protocol::{Job, Named, NewSla, Sla, SlaJob, SlaState};

use super::Loaded;
use crate::error::Result;
use crate::store::Tx;
use crate::{access, jobs, topologies};

/// Oldest first.
pub async fn list(tx: &Tx, topology: &str) -> Result<Vec<Sla>> {
    topologies::name(tx, topology).await?;
    let mut all = Vec::new();
    for sla in Loaded::of_topology(tx, topology).await? {
        all.push(describe(tx, sla).await?);
    }
    Ok(all)
}

pub async fn get(tx: &Tx, id: &str) -> Result<Sla> {
    describe(tx, Loaded::find(tx, id).await?).await
}

pub async fn name(tx: &Tx, id: &str) -> Result<String> {
    Ok(Loaded::find(tx, id).await?.row.label)
}

/// The ids of the topology's jobs for which an SLA's alert stands.
pub async fn breached_jobs(tx: &Tx, topology: &str) -> Result<BTreeSet<String>> {
    let gauges = Loaded::of_topology(tx, topology).await?.into_iter().flat_map(|sla| sla.gauges);
    Ok(gauges.filter(|(_, gauge)| gauge.has_alert()).map(|(job, _)| job).collect())
}

pub(super) async fn describe(tx: &Tx, Loaded { row, definition, gauges }: Loaded) -> Result<Sla> {
    let NewSla { label, jobs, objective, alert_text, disabled } = definition;
    let (existing, on_map) =
        (jobs::existing(tx, jobs.into_iter().collect()).await?, topologies::jobs_of(tx, &row.topology_id).await?);
    let mut jobs = jobs::get_many(tx, access::visible(tx, existing.clone()).await?).await?;
    jobs.sort_by_cached_key(|job| job.name.to_lowercase());
    let watched = |Job { id, name, status, .. }| {
        let is_due = !disabled && on_map.contains(&id) && !(objective.only_while_active && status.is_inactive());
        let (gauge, ungauged) = (gauges.get(&id), if is_due { SlaState::Measuring } else { SlaState::Unwatched });
        let (state, value) = gauge.map_or((ungauged, None), |gauge| (gauge.state(), gauge.value));
        SlaJob { job: Named { id, name }, state, value }
    };
    let hidden_jobs = existing.len().saturating_sub(jobs.len()) as u32;
    let jobs = jobs.into_iter().map(watched).collect();
    Ok(Sla { id: row.id, topology: row.topology_id, label, objective, alert_text, disabled, jobs, hidden_jobs })
}
