//! The record of what happened. Every module appends to it in the transaction that makes the change, and every hub
//! on the database follows it to update browsers and engines.

mod feed;
mod followers;
mod live;

use millrace_protocol::Subject;
use sea_orm::ActiveValue::{NotSet, Set};
use sea_orm::{ColumnTrait, EntityTrait, QueryFilter};

pub use feed::Feed;
pub use followers::{Follower, Topic};
pub use live::routes;

use crate::error::Result;
use crate::store::{DAY_MILLIS, Store, Tx};

const KEPT_MILLIS: i64 = 90 * DAY_MILLIS;

mod event {
    use sea_orm::entity::prelude::*;

    #[derive(Clone, Debug, DeriveEntityModel)]
    #[sea_orm(table_name = "events")]
    pub struct Model {
        #[sea_orm(primary_key)]
        pub id: i64,
        pub organization_id: String,
        /// A [`millrace_protocol::Subject`], as JSON.
        pub subject: String,
        pub subject_id: String,
        pub action: String,
        /// None when the hub or an engine acted.
        pub user_id: Option<String>,
        pub at: i64,
    }

    crate::store::without_relations!();
}

pub async fn append(tx: &Tx, subject: Subject, id: &str, action: &'static str) -> Result<()> {
    tx.announce();
    tx.insert(event::ActiveModel {
        id: NotSet,
        organization_id: Set(tx.organization()),
        subject: Set(tx.encode(&subject)?),
        subject_id: Set(id.to_owned()),
        action: Set(action.to_owned()),
        user_id: Set(tx.actor.user.clone()),
        at: Set(tx.now),
    })
    .await
}

pub async fn prune(store: &Store, now: i64) -> Result<()> {
    event::Entity::delete_many().filter(event::Column::At.lt(now - KEPT_MILLIS)).exec(store.write_unscoped()).await?;
    Ok(())
}
