//! The alerts that engines tell of: those of rules, and runs that are stuck in a batch.

use std::collections::HashMap;

use millrace_protocol::link::{RuleAlert, Stall, Troubles};
use millrace_protocol::{AlertKind, Named, span_in_words};
use sea_orm::{ColumnTrait, Condition};

use super::entities::alert::{self, Column};
use super::ledger::{self, Amendments, Cause};
use super::settings;
use crate::error::Result;
use crate::store::{Actor, Tx};
use crate::{Hub, jobs, subscriptions};

/// Keeps the hub's alerts in step with what the engine on one link last said.
pub struct Informant {
    engine: String,
    troubles: Troubles,
    is_due: bool,
}

/// How the engine's word differs from what is stored.
#[derive(Default)]
struct News<'a> {
    /// Each with the latest alert of its cause.
    raised: Vec<(&'a RuleAlert, Cause, Option<alert::Model>)>,
    acknowledged: Vec<RuleAlert>,
    stalls: Amendments,
}

impl Informant {
    pub fn new(engine: &str) -> Self {
        Self { engine: engine.to_owned(), troubles: Troubles::default(), is_due: false }
    }

    pub fn hear(&mut self, troubles: Troubles) {
        (self.troubles, self.is_due) = (troubles, true);
    }

    /// An alert of one of the engine's jobs has changed, and may have been acknowledged.
    pub fn look_again(&mut self) {
        self.is_due |= !self.troubles.alerts.is_empty();
    }

    /// Stores what is new, and gives the alerts that the engine is to take down. After a failure it is still due.
    pub async fn settle(&mut self, hub: &Hub, actor: &Actor) -> Result<Vec<RuleAlert>> {
        if !self.is_due {
            return Ok(Vec::new());
        }
        let News { raised, acknowledged, stalls } = self.news(&hub.store.read(actor).await?).await?;
        if !(raised.is_empty() && stalls.is_empty()) {
            // The engine's next renewal waits for this.
            hub.store.write_first(actor, async |tx| self.store(tx).await).await?;
        }
        self.is_due = false;
        Ok(acknowledged)
    }

    async fn store(&self, tx: &Tx) -> Result<()> {
        tx.take_turn().await?;
        let News { raised, stalls, .. } = self.news(tx).await?;
        for (alert, cause, before) in raised {
            ledger::note(tx, before, &cause, alert.raised_at).await?;
            subscriptions::notify_rule(tx, &alert.job, &alert.rule, &cause.text).await?;
        }
        stalls.make(tx).await
    }

    async fn news(&self, tx: &Tx) -> Result<News<'_>> {
        let (jobs, mut news) = (self.own_jobs(tx).await?, News::default());
        let alerts = self.troubles.alerts.iter();
        let alerts: Vec<_> =
            alerts.filter_map(|alert| Some((alert, self.of_rule(jobs.get(&alert.job)?, alert)))).collect();
        let latest = ledger::latest(tx, &alerts.iter().map(|(_, cause)| cause).collect::<Vec<_>>()).await?;
        for ((alert, cause), before) in alerts.into_iter().zip(latest) {
            match before.as_ref().filter(|row| row.mark == alert.raised_at) {
                Some(same) => news.acknowledged.extend(same.acknowledged_at.map(|_| alert.clone())),
                None => news.raised.push((alert, cause, before)),
            }
        }

        let limit = settings::get(tx).await?.stalled_job_seconds.map_or(u64::MAX, u64::from);
        let overdue = self.troubles.stalls.iter().filter(|stall| stall.seconds >= limit);
        let stalls = overdue.filter_map(|stall| Some(self.of_stall(jobs.get(&stall.job)?, stall))).collect();
        let is_its_own = Condition::all().add(Column::EngineId.eq(&self.engine));
        news.stalls = Amendments::between(ledger::standing(tx, &[AlertKind::StalledJob], is_its_own).await?, stalls);
        Ok(news)
    }

    /// Those that it speaks of and has held. A test run's alerts are its author's business alone.
    async fn own_jobs(&self, tx: &Tx) -> Result<HashMap<String, Named>> {
        let Troubles { alerts, stalls } = &self.troubles;
        let ids = alerts.iter().map(|alert| alert.job.clone()).chain(stalls.iter().map(|stall| stall.job.clone()));
        let mut jobs = jobs::get_many(tx, ids.collect()).await?;
        jobs.retain(|job| !job.is_draft_run() && job.past_engines.iter().any(|engine| engine.id == self.engine));
        Ok(jobs.into_iter().map(|job| (job.id.clone(), Named { id: job.id, name: job.name })).collect())
    }

    fn of_rule(&self, job: &Named, alert: &RuleAlert) -> Cause {
        let (engine, rule, title) = (Some(self.engine.clone()), Some(alert.rule.clone()), alert.label.clone());
        Cause { engine, rule, title, ..Cause::new(alert.kind.into(), job.clone(), alert.summary.clone()) }
    }

    fn of_stall(&self, job: &Named, stall: &Stall) -> Cause {
        let span = span_in_words(stall.seconds);
        let text = format!(
            "It has read records, and finished no batch for over {span}. A stage may be waiting for another system."
        );
        Cause { engine: Some(self.engine.clone()), ..Cause::new(AlertKind::StalledJob, job.clone(), text) }
    }
}
