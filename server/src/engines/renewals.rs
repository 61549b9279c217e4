//! Storing engines' reports, which renew their leases. While no state changes, the number of statements does not
//! depend on how many engines and jobs there are.

use millrace_protocol::Vitals;
use millrace_protocol::link::Report;
use sea_orm::ActiveValue::Set;
use sea_orm::sea_query::{CaseStatement, Expr};
use sea_orm::{ColumnTrait, Condition, QueryFilter};

use super::engine::{self, Column, Presence};
use super::intake::Entry;
use super::leases::{self, Denial, Lease};
use super::presence::Changes;
use crate::error::Result;
use crate::store::{Actor, Tx};
use crate::{Hub, jobs};

pub struct Renewal {
    pub organization: String,
    pub lease: Lease,
    pub report: Report,
    /// Whether a run has changed its state, which somebody may be waiting for.
    pub has_news: bool,
}

/// What the engine should hold now that its report is stored, or why that was not stored.
pub type Receipt = Result<Vec<jobs::Duty>, Denial>;

#[async_trait::async_trait]
impl Entry for Renewal {
    type Receipt = Receipt;
    const MAX_BATCH: usize = 250;

    fn organization(&self) -> &str {
        &self.organization
    }

    fn is_urgent(&self) -> bool {
        self.has_news || self.report.is_last
    }

    async fn commit(hub: &Hub, actor: &Actor, batch: &[Self]) -> Result<Vec<Receipt>> {
        let (standings, mut stored) = hub.store.write_first(actor, async |tx| store(tx, hub, batch).await).await?;
        hub.history.note_jobs(&actor.organization, &stored.advances);
        let receipt = |(renewal, standing): (&Self, Result<Presence, Denial>)| {
            standing?;
            if let Some(vitals) = renewal.vitals() {
                hub.history.note_engine(&actor.organization, &renewal.lease.engine, &vitals, renewal.report.runs.len());
            }
            Ok(stored.duties.remove(&renewal.lease.engine).unwrap_or_default())
        };
        Ok(batch.iter().zip(standings).map(receipt).collect())
    }
}

impl Renewal {
    fn vitals(&self) -> Option<Vitals> {
        self.report.vitals.map(|vitals| Vitals { cpu_percent: vitals.cpu_percent.clamp(0.0, 100.0), ..vitals })
    }
}

async fn store(tx: &Tx, hub: &Hub, batch: &[Renewal]) -> Result<(Vec<Result<Presence, Denial>>, jobs::Stored)> {
    tx.take_turn().await?;
    let leases: Vec<_> = batch.iter().map(|renewal| &renewal.lease).collect();
    let standings = leases::judge(tx, &leases).await?;
    let (mut accepted, mut returns, mut farewells) = (Vec::new(), Changes::default(), Changes::default());
    for (renewal, standing) in batch.iter().zip(&standings) {
        if *standing == Ok(Presence::Away) && !renewal.report.is_last {
            returns.set_presence(tx, &renewal.lease.engine, Presence::Online, Condition::all()).await?;
        }
        accepted.extend(standing.is_ok().then_some(renewal));
    }
    renew(tx, &accepted).await?;
    returns.follow_up(tx, hub).await?;
    let reports: Vec<_> = accepted.iter().map(|each| (each.lease.engine.as_str(), &each.report.runs[..])).collect();
    let stored = jobs::store_reports(tx, hub, &reports).await?;
    // After its last checkpoints, from which its successors start.
    for renewal in &accepted {
        if renewal.report.is_last {
            farewells.set_presence(tx, &renewal.lease.engine, Presence::Lost, Condition::all()).await?;
        }
    }
    farewells.follow_up(tx, hub).await?;
    Ok((standings, stored))
}

async fn renew(tx: &Tx, renewals: &[&Renewal]) -> Result<()> {
    let values = engine::ActiveModel { last_seen_at: Set(tx.now), has_reported: Set(true), ..Default::default() };
    let ids: Vec<_> = renewals.iter().map(|renewal| renewal.lease.engine.as_str()).collect();
    let mut update = tx.update_all(values).filter(Column::Id.is_in(ids));
    let mut by_engine: Option<CaseStatement> = None;
    for renewal in renewals {
        if let Some(vitals) = renewal.vitals() {
            let is_its_row = Column::Id.eq(&renewal.lease.engine);
            by_engine = Some(by_engine.unwrap_or_default().case(is_its_row, tx.encode(&vitals)?));
        }
    }
    if let Some(by_engine) = by_engine {
        update = update.col_expr(Column::Vitals, by_engine.finally(Expr::col(Column::Vitals)).into());
    }
    update.exec(tx).await?;
    Ok(())
}
