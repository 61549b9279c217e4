//! Asking what someone may do: of one thing, of many, or inside a query.

use std::collections::{BTreeSet, HashMap, HashSet};

use millrace_protocol::{Allowed, Named, Permission, Role, Subject};
use sea_orm::sea_query::{Expr, SelectStatement};
use sea_orm::{ColumnTrait, Condition, QueryFilter, QuerySelect, QueryTrait, Select};

use super::entities::{permission, thing};
use crate::error::{Error, Result};
use crate::security::Rights;
use crate::store::{IDS_PER_QUERY, Tx, decode};

const HIDDEN: &str = "(not shared with you)";

/// What is shared of a thing with a user, directly or through their groups.
pub struct Standing {
    pub subject: Subject,
    /// The subject whose roles apply.
    pub governor: Subject,
    /// None if nothing is.
    allowed: Option<Allowed>,
}

impl Standing {
    /// Whether it takes the permission, and they have the role for that.
    pub fn allows(&self, rights: &Rights, permission: Permission) -> bool {
        let is_shared = rights.is_administrator() || self.allowed.is_some_and(|allowed| allowed.includes(permission));
        is_shared && rights.has(Role::needed(self.governor, permission))
    }
}

/// Refuses the acting user what they may not do.
pub async fn require(tx: &Tx, subject: Subject, id: &str, permission: Permission) -> Result<()> {
    require_of(tx, tx.rights().await?, subject, id, permission).await
}

/// The refusal is the same for a thing that is hidden from the user and for one that does not exist.
pub async fn require_of(tx: &Tx, rights: &Rights, subject: Subject, id: &str, permission: Permission) -> Result<()> {
    if rights.is_administrator() {
        return Ok(());
    }
    let standing = standings(tx, rights, [id.to_owned()].into()).await?.remove(id);
    let Some(standing) = standing.filter(|standing| standing.subject == subject && standing.allowed.is_some()) else {
        rights.require(Role::needed(subject, permission))?;
        return Err(Error::not_found(subject.noun()));
    };
    rights.require(Role::needed(standing.governor, permission))?;
    if standing.allows(rights, permission) {
        return Ok(());
    }
    let verb = if permission == Permission::Write { "write" } else { "execute" };
    let (noun, name) = (standing.governor.noun(), &rights.name);
    Err(Error::forbidden(format!("This takes {verb} permission on the {noun}, which {name} lacks. Ask its owner.")))
}

/// By id, for those that exist.
pub async fn standings(tx: &Tx, rights: &Rights, ids: BTreeSet<String>) -> Result<HashMap<String, Standing>> {
    let things = tx.get_many(thing::Entity, ids).await?;
    let governors = Vec::from_iter(things.iter().map(|row| row.governor_id.as_str()).collect::<BTreeSet<_>>());
    let mut shared = HashMap::<_, Allowed>::new();
    for some in governors.chunks(IDS_PER_QUERY) {
        for row in held(tx, rights).filter(permission::Column::ThingId.is_in(some.to_vec())).all(tx).await? {
            let allowed = shared.entry(row.thing_id).or_default();
            *allowed = Allowed { write: allowed.write || row.can_write, execute: allowed.execute || row.can_execute };
        }
    }
    let standing = |row: thing::Model| {
        let (subject, governor) = (decode(&row.subject)?, decode(&row.governor_subject)?);
        Ok((row.id, Standing { subject, governor, allowed: shared.get(&row.governor_id).copied() }))
    };
    things.into_iter().map(standing).collect()
}

/// Those of these things that the acting user may read.
pub async fn visible(tx: &Tx, ids: BTreeSet<String>) -> Result<BTreeSet<String>> {
    let rights = tx.rights().await?;
    if rights.is_administrator() {
        return Ok(ids);
    }
    let found = standings(tx, rights, ids).await?.into_iter();
    Ok(found.filter(|(_, standing)| standing.allows(rights, Permission::Read)).map(|(id, _)| id).collect())
}

/// For a message about things that stand in the acting user's way, whose names they may not all learn.
pub async fn quoted_names(tx: &Tx, things: Vec<Named>) -> Result<Vec<String>> {
    let visible = visible(tx, things.iter().map(|thing| thing.id.clone()).collect()).await?;
    let name =
        |thing: Named| if visible.contains(&thing.id) { format!("“{}”", thing.name) } else { HIDDEN.to_owned() };
    Ok(things.into_iter().map(name).collect())
}

/// Keeps the rows whose `column` names a thing that the acting user may read. `roles` is the subject whose roles apply.
pub async fn readable(tx: &Tx, roles: Subject, column: impl ColumnTrait) -> Result<Condition> {
    let rights = tx.rights().await?;
    Ok(Condition::all().add_option(match rights.has(Role::needed(roles, Permission::Read)) {
        _ if rights.is_administrator() => None,
        true => Some(column.in_subquery(governed_by(tx, held(tx, rights)))),
        false => Some(Expr::value(false)),
    }))
}

/// The engines on which the user may have work run, unless that is all of them.
pub async fn executable(tx: &Tx, rights: &Rights) -> Result<Option<HashSet<String>>> {
    if rights.is_administrator() {
        return Ok(None);
    }
    if !rights.has(Role::EngineUser) {
        return Ok(Some(HashSet::new()));
    }
    let permitted = held(tx, rights).filter(permission::Column::CanExecute.eq(true));
    let permitted = permitted.select_only().column(permission::Column::ThingId).into_query();
    let engines = tx.find(thing::Entity).filter(thing::Column::Subject.eq(tx.encode(&Subject::Engine)?));
    let engines =
        engines.filter(thing::Column::GovernorId.in_subquery(permitted)).select_only().column(thing::Column::Id);
    Ok(Some(engines.into_tuple::<String>().all(tx).await?.into_iter().collect()))
}

fn held(tx: &Tx, rights: &Rights) -> Select<permission::Entity> {
    tx.find(permission::Entity).filter(permission::Column::PartyId.is_in(rights.parties.clone()))
}

fn governed_by(tx: &Tx, permissions: Select<permission::Entity>) -> SelectStatement {
    let governors = permissions.select_only().column(permission::Column::ThingId).into_query();
    let things = tx.find(thing::Entity).filter(thing::Column::GovernorId.in_subquery(governors));
    things.select_only().column(thing::Column::Id).into_query()
}
