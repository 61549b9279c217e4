//! Secrets, sealed and kept apart from the documents that refer to them.

mod entities;
mod rotation;
mod routes;
mod usable;
mod vault;

use sea_orm::sea_query::Query;
use sea_orm::{ColumnTrait, EntityTrait, QueryFilter};

pub use rotation::open_keys;
pub use routes::routes;
pub use vault::Vault;

use crate::error::Result;
use crate::store::{DAY_MILLIS, Store};
use entities::{hold, secret};

/// In the address of a secret that the hub keeps for its own use, and gives to no engine.
pub const NEVER_LENT: &str = "never lent";

/// How long a secret that nothing refers to is kept, so that undo and the clipboard can bring its reference back.
const GRACE_MILLIS: i64 = 7 * DAY_MILLIS;

pub async fn prune(store: &Store, now: i64) -> Result<()> {
    let held = Query::select().column(hold::Column::SecretId).from(hold::Entity).to_owned();
    secret::Entity::delete_many()
        .filter(secret::Column::TouchedAt.lt(now - GRACE_MILLIS))
        .filter(secret::Column::Id.not_in_subquery(held))
        .exec(store.write_unscoped())
        .await?;
    Ok(())
}
