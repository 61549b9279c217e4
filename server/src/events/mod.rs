//! The record of what happened. Every module appends to it in the transaction that makes the change, and every hub
//! on the database follows it to update browsers and engines. The events that have a user are the audit trail.

mod audit;
mod feed;
mod followers;
mod live;

use millrace_protocol::Subject;
use sea_orm::ActiveValue::NotSet;
use sea_orm::{ColumnTrait, Condition, IntoActiveModel, QueryFilter};

pub use feed::Feed;
pub use followers::{Follower, Topic};

use crate::error::Result;
use crate::http::Routes;
use crate::security::organizations;
use crate::store::{Actor, DAY_MILLIS, Origin, Store, Tx};
use crate::{organization, text};

/// For the events of no user, which have done their work once every hub has seen them.
const KEPT_MILLIS: i64 = DAY_MILLIS;

mod event {
    use sea_orm::entity::prelude::*;

    #[derive(Clone, Debug, Default, DeriveEntityModel)]
    #[sea_orm(table_name = "events")]
    pub struct Model {
        #[sea_orm(primary_key)]
        pub id: i64,
        pub organization_id: String,
        /// A [`millrace_protocol::Subject`], as JSON.
        pub subject: String,
        pub subject_id: String,
        pub action: String,
        pub at: i64,
        /// None when the hub or an engine acted. All that follows is then blank.
        pub user_id: Option<String>,
        /// The thing's, at the time.
        pub name: String,
        pub detail: String,
        pub token: Option<String>,
        pub address: Option<String>,
        /// All that a search looks at, in lower case.
        pub folded: String,
    }

    crate::store::without_relations!();
}

pub fn routes() -> Routes {
    live::routes().merge(audit::routes())
}

/// Records what was done to the thing with this id and name.
pub async fn append(tx: &Tx, subject: Subject, id: &str, name: &str, action: &'static str) -> Result<()> {
    append_detailed(tx, subject, id, name, action, "").await
}

/// `detail` is for the audit trail, so it must hold no secret.
pub async fn append_detailed(
    tx: &Tx,
    subject: Subject,
    id: &str,
    name: &str,
    action: &'static str,
    detail: &str,
) -> Result<()> {
    let Some(user) = &tx.actor.user else { return signal(tx, subject, id, action).await };
    let (Origin { token, address, .. }, detail) = (tx.actor.origin.clone(), text::tamed(detail));
    // The page shows an action as words.
    let words = action.replace('_', " ");
    let searched =
        [name, action, &words, &detail, token.as_deref().unwrap_or_default(), address.as_deref().unwrap_or_default()];
    let folded = searched.join("\n").to_lowercase();
    let (user_id, name) = (Some(user.clone()), name.to_owned());
    let bare = bare(tx, subject, id, action)?;
    insert(tx, event::Model { user_id, name, detail, token, address, folded, ..bare }).await
}

/// Wakes those who follow the thing, about something that is no user's doing.
pub async fn signal(tx: &Tx, subject: Subject, id: &str, action: &'static str) -> Result<()> {
    insert(tx, bare(tx, subject, id, action)?).await
}

pub async fn prune(store: &Store, now: i64) -> Result<()> {
    for id in organizations::ids(store).await? {
        let prune = async |tx: &Tx| {
            let audited = i64::from(organization::settings(tx).await?.audit_days_kept) * DAY_MILLIS;
            let is_spent =
                Condition::any().add(event::Column::UserId.is_null()).add(event::Column::At.lt(now - audited));
            let old = tx.delete_all(event::Entity).filter(event::Column::At.lt(now - KEPT_MILLIS));
            old.filter(is_spent).exec(tx).await?;
            Ok(())
        };
        store.write(&Actor::system(&id), prune).await?;
    }
    Ok(())
}

fn bare(tx: &Tx, subject: Subject, id: &str, action: &str) -> Result<event::Model> {
    Ok(event::Model {
        organization_id: tx.organization(),
        subject: tx.encode(&subject)?,
        subject_id: id.to_owned(),
        action: action.to_owned(),
        at: tx.now,
        ..Default::default()
    })
}

async fn insert(tx: &Tx, row: event::Model) -> Result<()> {
    tx.announce();
    tx.insert(event::ActiveModel { id: NotSet, ..row.into_active_model() }).await
}
