//! Who may put a secret to use. A reference is no secret, so knowing one must not be enough.

use std::collections::BTreeSet;

use millrace_protocol::{Permission, Subject};
use sea_orm::{ColumnTrait, QueryFilter, QuerySelect};

use super::entities::{hold, secret};
use crate::access;
use crate::error::Result;
use crate::security::Rights;
use crate::store::Tx;

pub const UNKNOWN: &str = "This hub does not have the secret that this refers to, or not for you. Enter it again.";

/// Of the secrets with these ids, those that the user typed, or that are in a pipeline that they may read, in a
/// connection that they may change, or in a job or a template that they may change or run.
pub async fn usable(tx: &Tx, rights: &Rights, ids: BTreeSet<String>) -> Result<Vec<secret::Model>> {
    let mut usable = Vec::new();
    for row in tx.get_many(secret::Entity, ids).await? {
        if rights.is_administrator() || rights.parties.contains(&row.typed_by) || is_shared(tx, rights, &row).await? {
            usable.push(row);
        }
    }
    Ok(usable)
}

async fn is_shared(tx: &Tx, rights: &Rights, secret: &secret::Model) -> Result<bool> {
    let holds = tx.find(hold::Entity).filter(hold::Column::SecretId.eq(&secret.id));
    let things = holds.select_only().column(hold::Column::ThingId).distinct().into_tuple::<String>().all(tx).await?;
    Ok(access::standings(tx, rights, things.into_iter().collect()).await?.values().any(|thing| match thing.subject {
        Subject::Pipeline => thing.allows(rights, Permission::Read),
        Subject::Connection => thing.allows(rights, Permission::Write),
        _ => thing.allows(rights, Permission::Write) || thing.allows(rights, Permission::Execute),
    }))
}
