//! Raising and resolving. Callers have the organization's turn.

use std::collections::HashMap;

use millrace_protocol::{ALERT_DAYS_KEPT, AlertKind, AlertState, EventKind, Named, Subject};
use sea_orm::sea_query::Expr;
use sea_orm::{ActiveModelTrait, ColumnTrait, Condition, EntityTrait, IntoActiveModel, QueryFilter, QueryOrder};
use serde::Serialize;
use serde_json::json;

use super::entities::alert::{self, Column};
use crate::error::Result;
use crate::store::{DAY_MILLIS, IDS_PER_QUERY, Tx, new_id};
use crate::subscriptions::{self, Happening};
use crate::{Hub, events, keys, text};

/// A built-in alert whose cause is back within this long opens again, and nobody is notified anew.
const RELAPSE_MILLIS: i64 = 10 * 60_000;

/// What an alert is about, and what it says.
#[derive(Debug, Clone)]
pub struct Cause {
    pub kind: AlertKind,
    pub about: Named,
    /// The id of a further job that it names, which a reader must be allowed to read too.
    pub job: Option<String>,
    pub engine: Option<String>,
    pub rule: Option<String>,
    pub title: String,
    pub text: String,
}

impl Cause {
    pub fn new(kind: AlertKind, about: Named, text: String) -> Self {
        Self { kind, about, job: None, engine: None, rule: None, title: kind.label().to_owned(), text }
    }

    pub(super) fn source(&self) -> String {
        keys::hash(&json!([self.kind, self.about.id, self.job, self.engine, self.rule]).to_string())
    }
}

/// What would make the alerts of some states match those states.
#[derive(Default)]
pub(super) struct Amendments {
    new: Vec<Cause>,
    over: Vec<alert::Model>,
}

impl Amendments {
    /// `causes` are all that hold now, of those for which `standing` has the alerts.
    pub fn between(standing: Vec<alert::Model>, mut causes: Vec<Cause>) -> Self {
        let mut over: HashMap<_, _> = standing.into_iter().map(|row| (row.source.clone(), row)).collect();
        causes.retain(|cause| over.remove(&cause.source()).is_none());
        Self { new: causes, over: over.into_values().collect() }
    }

    pub fn is_empty(&self) -> bool {
        self.new.is_empty() && self.over.is_empty()
    }

    pub async fn make(self, tx: &Tx) -> Result<()> {
        for cause in &self.new {
            raise(tx, cause).await?;
        }
        for row in self.over {
            close(tx, row).await?;
        }
        Ok(())
    }
}

/// Says that a state has begun.
pub async fn raise(tx: &Tx, cause: &Cause) -> Result<()> {
    // A data SLA has a guard of its own against flapping.
    let is_relapse = |ended: i64| cause.kind != AlertKind::Sla && tx.now - ended < RELAPSE_MILLIS;
    match latest(tx, &[cause]).await?.pop().flatten() {
        Some(row) if row.resolved_at.is_none() => Ok(()),
        Some(row) if row.resolved_at.is_some_and(is_relapse) => write(tx, Some(row), cause, 0).await.map(drop),
        _ => announce(tx, &write(tx, None, cause, 0).await?, cause.kind).await,
    }
}

/// Says that a state has ended.
pub async fn resolve(tx: &Tx, cause: &Cause) -> Result<()> {
    match latest(tx, &[cause]).await?.pop().flatten().filter(|row| row.resolved_at.is_none()) {
        Some(row) => close(tx, row).await,
        None => Ok(()),
    }
}

/// Says that something has happened. `before` is the [`latest`] alert of its cause, which it adds to while that is open.
pub(super) async fn note(tx: &Tx, before: Option<alert::Model>, cause: &Cause, mark: i64) -> Result<()> {
    let open = before.filter(|row| row.acknowledged_at.is_none());
    announce(tx, &write(tx, open, cause, mark).await?, cause.kind).await
}

/// The newest alert of each cause.
pub(super) async fn latest(tx: &Tx, causes: &[&Cause]) -> Result<Vec<Option<alert::Model>>> {
    let (sources, mut newest): (Vec<_>, HashMap<_, _>) =
        (causes.iter().map(|cause| cause.source()).collect(), [].into());
    for some in sources.chunks(IDS_PER_QUERY) {
        let rows = tx.find(alert::Entity).filter(Column::Source.is_in(some)).order_by_asc(Column::RaisedAt);
        newest.extend(rows.order_by_asc(Column::Id).all(tx).await?.into_iter().map(|row| (row.source.clone(), row)));
    }
    Ok(sources.iter().map(|source| newest.get(source).cloned()).collect())
}

/// Those of these kinds that are not resolved, and meet the condition.
pub(super) async fn standing(tx: &Tx, kinds: &[AlertKind], condition: Condition) -> Result<Vec<alert::Model>> {
    let is_standing = one_of(Column::State, [AlertState::Open, AlertState::Acknowledged]);
    let rows = tx.find(alert::Entity).filter(is_standing).filter(one_of(Column::Kind, kinds));
    Ok(rows.filter(condition).all(tx).await?)
}

pub(super) async fn close(tx: &Tx, row: alert::Model) -> Result<()> {
    save(tx, &alert::Model { resolved_at: Some(tx.now), ..row }, true, "resolved").await
}

pub(super) fn one_of(column: Column, values: impl IntoIterator<Item: Serialize>) -> Expr {
    column.is_in(values.into_iter().map(|value| json!(value).to_string()))
}

pub async fn prune(hub: &Hub, now: i64) -> Result<()> {
    let happenings = AlertKind::ALL.into_iter().filter(|kind| !kind.resolves());
    let is_over = Condition::any().add(Column::ResolvedAt.is_not_null()).add(one_of(Column::Kind, happenings));
    let old = alert::Entity::delete_many().filter(Column::ChangedAt.lt(now - ALERT_DAYS_KEPT * DAY_MILLIS));
    old.filter(is_over).exec(hub.store.write_unscoped()).await?;
    Ok(())
}

/// Adds to the alert `before`, or else makes a new one.
async fn write(tx: &Tx, before: Option<alert::Model>, cause: &Cause, mark: i64) -> Result<alert::Model> {
    let exists = before.is_some();
    let before = before.unwrap_or_else(|| alert::Model { id: new_id(), ..Default::default() });
    let (title, text) = (text::tamed_within(&cause.title, text::MAX_NAME_CHARS), text::tamed(&cause.text));
    let row = alert::Model {
        organization_id: tx.organization(),
        kind: tx.encode(&cause.kind)?,
        source: cause.source(),
        about_id: cause.about.id.clone(),
        about_name: cause.about.name.clone(),
        job_id: cause.job.clone(),
        engine_id: cause.engine.clone(),
        rule: cause.rule.as_deref().map(text::tamed),
        folded: [title.as_str(), &text, &cause.about.name].join("\n").to_lowercase(),
        title,
        text,
        mark,
        times: before.times + 1,
        raised_at: tx.now,
        resolved_at: None,
        ..before
    };
    save(tx, &row, exists, "raised").await?;
    Ok(row)
}

async fn save(tx: &Tx, row: &alert::Model, exists: bool, action: &'static str) -> Result<()> {
    let state = match (row.resolved_at, row.acknowledged_at) {
        (Some(_), _) => AlertState::Resolved,
        (None, Some(_)) => AlertState::Acknowledged,
        (None, None) => AlertState::Open,
    };
    let values = alert::Model { state: tx.encode(&state)?, changed_at: tx.now, ..row.clone() }.into_active_model();
    match exists {
        true => tx.update(&row.id, values.reset_all()).exec(tx).await.map(drop)?,
        false => tx.insert(values).await?,
    }
    events::signal(tx, Subject::Alert, &row.about_id, action).await
}

async fn announce(tx: &Tx, row: &alert::Model, kind: AlertKind) -> Result<()> {
    let about: Vec<_> = [row.about_id.as_str()].into_iter().chain(row.job_id.as_deref()).collect();
    let values = vec![
        ("ALERT_ID", row.id.clone()),
        ("ALERT_KIND", json!(kind).as_str().unwrap_or_default().to_uppercase()),
        ("ALERT_TITLE", row.title.clone()),
        ("ALERT_TEXT", row.text.clone()),
        ("ABOUT_ID", row.about_id.clone()),
        ("ABOUT_NAME", row.about_name.clone()),
    ];
    subscriptions::publish(tx, Happening { kind: EventKind::AlertRaised, about: &about, values }).await
}
