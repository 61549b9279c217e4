//! Making a report. Reading a year of counts takes time, so it is done outside the turn for which leases wait.

use std::collections::BTreeSet;

use millrace_protocol::{
    DeliveryReport, EventKind, GenerateReport, Named, RecordCounts, ReportHeading, ReportScope, Subject,
};
use sea_orm::ActiveValue::Set;

use super::definitions::target_of;
use super::entities::definition;
use super::period::{Anchor, Calendar, Span};
use super::tally::Tally;
use super::{find, mailing, stored};
use crate::error::Result;
use crate::metrics::ledger;
use crate::store::{Actor, Tx, decode};
use crate::subscriptions::{self, Happening};
use crate::{Hub, access, events, jobs, topologies};

/// What a report is made for.
pub struct Occasion {
    pub anchor: Anchor,
    /// A time at which the turn was taken. Counts are stored in the turn, so all that came before are there to read.
    pub settled_at: i64,
    pub schedule: Option<String>,
}

pub async fn generate(hub: &Hub, actor: &Actor, id: &str, wish: &GenerateReport) -> Result<DeliveryReport> {
    let now = hub.store.write(actor, async |tx| tx.take_turn().await).await?;
    let occasion = Occasion { anchor: Anchor::Now(now), settled_at: now, schedule: None };
    let report = compose(&hub.store.read(actor).await?, id, occasion).await?;
    hub.store.write(actor, async |tx| keep(tx, hub, report.clone(), wish.mail).await).await
}

/// What the report would cover, or why the acting user cannot have it.
pub async fn frame(tx: &Tx, row: &definition::Model, anchor: Anchor) -> Result<(Named, Span, String)> {
    let (target, calendar) = (target_of(tx, row).await?, Calendar::new(&row.time_zone)?);
    let span = calendar.span(&decode(&row.period)?, anchor)?;
    calendar.check_known(span, tx.now)?;
    Ok((target, span, format!("{} to {}", calendar.local(span.from)?, calendar.local(span.to)?)))
}

/// It takes a consistent view. The report has no number until it is kept.
pub async fn compose(tx: &Tx, id: &str, occasion: Occasion) -> Result<DeliveryReport> {
    let row = find(tx, id).await?;
    let ((target, span, period), scope) = (frame(tx, &row, occasion.anchor).await?, decode(&row.scope)?);
    let named = match scope {
        ReportScope::Job => BTreeSet::from([target.id.clone()]),
        ReportScope::Topology => BTreeSet::from_iter(topologies::jobs_of(tx, &target.id).await?),
    };
    let all = jobs::existing(tx, named.clone()).await?;
    let readable = access::visible(tx, all.clone()).await?;
    let jobs_left_out = (all.len() - readable.len()) as u32;
    let mut tally = Tally::new(span);
    for job in jobs::get_many(tx, readable).await? {
        let live = jobs::metrics(tx, &job.id).await?.instances;
        let account = ledger::account(tx, &job.id, &live, span.from, span.to).await?;
        tally.add(Named { id: job.id, name: job.name }, &account);
    }
    Ok(tally.into_report(ReportHeading {
        definition: Named { id: row.id, name: row.name },
        number: 0,
        scope,
        target,
        from: span.from,
        to: span.to,
        time_zone: row.time_zone,
        period,
        is_partial: span.to > occasion.settled_at,
        generated_at: tx.now,
        generated_for: Named { id: tx.user()?, name: tx.rights().await?.name.clone() },
        schedule: occasion.schedule,
        records: RecordCounts::default(),
        jobs_left_out,
        jobs_deleted: (named.len() - all.len()) as u32,
        mail_problem: None,
    }))
}

/// Numbers, stores and announces it.
pub async fn keep(tx: &Tx, hub: &Hub, mut report: DeliveryReport, is_mailed: bool) -> Result<DeliveryReport> {
    tx.take_turn().await?;
    let row = find(tx, &report.heading.definition.id).await?;
    let number = row.report_count + 1;
    report.heading.number = number;
    tx.swap(tx.update(&row.id, definition::ActiveModel { report_count: Set(number), ..Default::default() })).await?;
    let detail = format!("Report {number}, of {}", report.heading.period);
    events::append_detailed(tx, Subject::Report, &row.id, &row.name, "generated", &detail).await?;
    if is_mailed {
        report.heading.mail_problem = tx.attempt(mailing::to_recipients(tx, hub, &row, &report)).await?.err();
    }
    stored::add(tx, &report).await?;
    publish(tx, &report).await?;
    Ok(report)
}

async fn publish(tx: &Tx, report: &DeliveryReport) -> Result<()> {
    let (heading, sources) = (&report.heading, stored::sources(report));
    let calendar = Calendar::new(&heading.time_zone)?;
    let values = vec![
        ("REPORT_ID", heading.definition.id.clone()),
        ("REPORT_NAME", heading.definition.name.clone()),
        ("REPORT_URL_PATH", heading.path()),
        ("PERIOD_START", calendar.exact(heading.from)?),
        ("PERIOD_END", calendar.exact(heading.to)?),
        ("INPUT_RECORDS", heading.records.input.to_string()),
        ("OUTPUT_RECORDS", heading.records.output.to_string()),
        ("ERROR_RECORDS", heading.records.error.to_string()),
    ];
    let about: Vec<_> = [&heading.definition.id].into_iter().chain(&sources).map(String::as_str).collect();
    subscriptions::publish(tx, Happening { kind: EventKind::ReportGenerated, about: &about, values }).await
}
