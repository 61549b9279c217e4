//! Acknowledging alerts. The link of a rule's engine hears of it by the event, and passes it on.

use std::collections::BTreeMap;

use millrace_protocol::{AcknowledgeAlerts, AcknowledgedAlerts, AlertEntry, AlertState, Permission, Subject};
use sea_orm::ActiveValue::Set;
use sea_orm::{ColumnTrait, QueryFilter};

use super::entities::alert::{self, Column};
use super::ledger::one_of;
use super::views;
use crate::error::{Error, Result};
use crate::store::{IDS_PER_QUERY, Tx};
use crate::{access, events, text};

pub async fn one(tx: &Tx, id: &str) -> Result<AlertEntry> {
    tx.take_turn().await?;
    let alert = views::get(tx, id).await?;
    access::require(tx, alert.kind.subject(), &alert.about.id, Permission::Execute).await?;
    many(tx, &AcknowledgeAlerts::Ids(vec![alert.id])).await?;
    views::get(tx, id).await
}

pub async fn many(tx: &Tx, which: &AcknowledgeAlerts) -> Result<AcknowledgedAlerts> {
    tx.take_turn().await?;
    let chosen = match which {
        AcknowledgeAlerts::Matching(query) => views::matching(tx, query).await?,
        AcknowledgeAlerts::Ids(ids) if ids.len() > IDS_PER_QUERY => {
            let message = format!("Name at most {IDS_PER_QUERY} alerts, or acknowledge all that match a filter.");
            return Err(Error::bad_request(message).at("ids"));
        }
        AcknowledgeAlerts::Ids(ids) => {
            views::readable(tx).await?.filter(Column::Id.is_in(ids.iter().map(|id| text::tamed(id))))
        }
    };
    let open = chosen.filter(one_of(Column::State, [AlertState::Open])).all(tx).await?;
    let theirs = views::in_their_care(tx, &open).await?;
    let (permitted, others): (Vec<_>, Vec<_>) = open.iter().partition(|row| theirs.contains(&row.about_id));

    let values = alert::ActiveModel {
        state: Set(tx.encode(&AlertState::Acknowledged)?),
        acknowledged_at: Set(Some(tx.now)),
        acknowledged_by: Set(Some(tx.user()?)),
        changed_at: Set(tx.now),
        ..Default::default()
    };
    for some in permitted.chunks(IDS_PER_QUERY) {
        tx.update_all(values.clone()).filter(Column::Id.is_in(some.iter().map(|row| &row.id))).exec(tx).await?;
    }
    let mut titles = BTreeMap::<_, Vec<_>>::new();
    for row in &permitted {
        titles.entry((&row.about_id, &row.about_name)).or_default().push(row.title.clone());
    }
    for ((about, name), titles) in titles {
        events::append_detailed(tx, Subject::Alert, about, name, "acknowledged", &text::some_of(&titles)).await?;
    }
    Ok(AcknowledgedAlerts { acknowledged: permitted.len() as u64, not_permitted: others.len() as u64 })
}
