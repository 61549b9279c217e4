//! Feeding the gauges, and raising and resolving their alerts.

use std::collections::BTreeSet;

use millrace_protocol::{AlertKind, EventKind, Job, Named, NewSla, Subject, Totals};
use sea_orm::{ColumnTrait, EntityTrait, QueryFilter, QuerySelect};

use super::gauge::{self, Gauge, Turn};
use super::{Loaded, sla};
use crate::alerts::{self, Cause};
use crate::error::Result;
use crate::store::{Actor, Tx};
use crate::subscriptions::{self, Happening};
use crate::{Hub, engines, events, jobs, topologies};

pub async fn round(hub: &Hub) -> Result<()> {
    let now = hub.store.now().await?;
    // Until engines have had the time to report after the hub's own outage, their jobs would seem idle.
    if now - hub.peers.watching_since(now) < engines::AWAY_MILLIS {
        return Ok(());
    }
    let due = sla::Entity::find().filter(sla::Column::NextAt.lte(now)).select_only();
    let due = due.columns([sla::Column::OrganizationId, sla::Column::Id]).into_tuple::<(String, String)>();
    for (organization, id) in due.all(hub.store.read_unscoped()).await? {
        if let Err(error) = hub.store.write(&Actor::system(&organization), async |tx| measure(tx, &id).await).await {
            tracing::error!(%error, sla = id, "cannot measure a data SLA");
        }
    }
    Ok(())
}

async fn measure(tx: &Tx, id: &str) -> Result<()> {
    // Another hub may have been quicker, or the SLA may have been deleted.
    let Some(row) = tx.get(sla::Entity, id).await?.filter(|row| row.next_at.is_some_and(|at| at <= tx.now)) else {
        return Ok(());
    };
    let mut sla = Loaded::from_row(row)?;
    let (objective, jobs) = (sla.definition.objective, sla.watched_jobs(tx).await?);
    let states = |sla: &Loaded| sla.gauges.iter().map(|(job, gauge)| (job.clone(), gauge.state())).collect::<Vec<_>>();
    let states_before = states(&sla);
    sla.keep_gauges(tx, |id| jobs.iter().any(|job| job.id == id)).await?;
    for job in &jobs {
        let gauge =
            sla.gauges.entry(job.id.clone()).or_insert_with(|| Gauge::begin(tx.now, job.run_count, job.records));
        let added = catch_up(tx, gauge, job).await?;
        if let Some(turn) = gauge.observe(&objective, tx.now, added) {
            let value = gauge.value;
            sla.announce(tx, &Named { id: job.id.clone(), name: job.name.clone() }, turn, value).await?;
        }
    }
    if states(&sla) != states_before {
        events::signal(tx, Subject::Sla, id, "measured").await?;
    }
    sla.row.next_at = Some(tx.now + gauge::pause_millis(&objective));
    sla.save(tx).await
}

/// What the job has done since the gauge last looked, in runs that have ended meanwhile too.
async fn catch_up(tx: &Tx, gauge: &mut Gauge, job: &Job) -> Result<Totals> {
    let mut total = job.records;
    if job.run_count != gauge.run {
        let ended = jobs::runs(tx, &job.id).await?.into_iter();
        total =
            total + ended.filter(|run| (gauge.run..job.run_count).contains(&run.number)).map(|run| run.records).sum();
    }
    let added = total.since(gauge.counts);
    (gauge.run, gauge.counts) = (job.run_count, job.records);
    Ok(added)
}

impl Loaded {
    async fn watched_jobs(&self, tx: &Tx) -> Result<Vec<Job>> {
        let mut ids: BTreeSet<_> = topologies::jobs_of(tx, &self.row.topology_id).await?.into_iter().collect();
        ids.retain(|id| self.definition.jobs.contains(id));
        let mut jobs = jobs::get_many(tx, ids).await?;
        jobs.retain(|job| !(self.definition.objective.only_while_active && job.status.is_inactive()));
        Ok(jobs)
    }

    /// Drops the other gauges, and resolves their alerts.
    pub(super) async fn keep_gauges(&mut self, tx: &Tx, is_kept: impl Fn(&str) -> bool) -> Result<()> {
        let dropped: Vec<_> = self.gauges.extract_if(.., |job, _| !is_kept(job)).collect();
        for (id, _) in dropped.into_iter().filter(|(_, gauge)| gauge.has_alert()) {
            let name = jobs::get_many(tx, [id.clone()].into()).await?.pop().map(|job| job.name);
            let text = name.as_ref().map_or_else(
                || "Its job was deleted.".to_owned(),
                |name| format!("The job “{name}” is no longer watched."),
            );
            self.tell(tx, &Named { id, name: name.unwrap_or_default() }, Turn::Recovery, text, None).await?;
        }
        Ok(())
    }

    async fn announce(&self, tx: &Tx, job: &Named, turn: Turn, value: Option<f64>) -> Result<()> {
        let (NewSla { objective, alert_text, .. }, name) = (&self.definition, &job.name);
        let text = match (turn, value) {
            (Turn::Breach, Some(value)) => {
                let stop = if alert_text.ends_with(char::is_alphanumeric) { "." } else { "" };
                let measured = objective.measure.in_words(value);
                format!("{alert_text}{stop} The job “{name}” had {measured}, and is to have {objective}.")
            }
            (_, Some(_)) => format!("The job “{name}” has {objective} again."),
            (_, None) => format!("The job “{name}” has read nothing lately, and so has no error rate."),
        };
        self.tell(tx, job, turn, text.trim().to_owned(), value).await
    }

    async fn tell(&self, tx: &Tx, job: &Named, turn: Turn, text: String, value: Option<f64>) -> Result<()> {
        tx.take_turn().await?;
        let (id, topology, label) = (&self.row.id, &self.row.topology_id, &self.definition.label);
        let about = Named { id: topology.clone(), name: topologies::name(tx, topology).await? };
        let values = vec![
            ("SLA_ID", id.clone()),
            ("SLA_LABEL", label.clone()),
            ("TOPOLOGY_ID", topology.clone()),
            ("TOPOLOGY_NAME", about.name.clone()),
            ("JOB_ID", job.id.clone()),
            ("JOB_NAME", job.name.clone()),
            ("ALERT_TEXT", text.clone()),
            ("ALERT_VALUE", value.map(|value| ((value * 1e6).round() / 1e6).to_string()).unwrap_or_default()),
        ];
        let (rule, title) = (Some(id.clone()), label.clone());
        let cause = Cause { job: Some(job.id.clone()), rule, title, ..Cause::new(AlertKind::Sla, about, text) };
        let kind = match turn {
            Turn::Breach => alerts::raise(tx, &cause).await.map(|()| EventKind::SlaTriggered)?,
            Turn::Recovery => alerts::resolve(tx, &cause).await.map(|()| EventKind::SlaResolved)?,
        };
        subscriptions::publish(tx, Happening { kind, about: &[topology, &job.id], values }).await
    }
}
