//! Users and groups as anyone in the organization may see them, in order to share with them.

use std::collections::{BTreeSet, HashMap};

use millrace_protocol::{ListQuery, Page, Party};
use sea_orm::{ColumnTrait, QueryFilter};

use super::entities::{group, user};
use crate::error::Result;
use crate::store::{Tx, page_in};

/// Groups and then active users, each by name. A search also looks at email addresses.
pub async fn search(tx: &Tx, query: &ListQuery) -> Result<Page<Party>> {
    let users = tx.find(user::Entity).filter(user::Column::IsActive.eq(true)).all(tx).await?;
    let mut all = parties_of(tx.find(group::Entity).all(tx).await?, users);
    let search = query.search.as_deref().unwrap_or_default().trim().to_lowercase();
    all.retain(|party| party.email.iter().chain([&party.name]).any(|text| text.to_lowercase().contains(&search)));
    all.sort_by_cached_key(|party| (!party.is_group, party.name.to_lowercase()));
    Ok(page_in(all, |party| &party.name, &ListQuery { search: None, ..query.clone() }))
}

/// Those that exist, by id.
pub async fn parties(tx: &Tx, ids: BTreeSet<String>) -> Result<HashMap<String, Party>> {
    let found = parties_of(tx.get_many(group::Entity, ids.clone()).await?, tx.get_many(user::Entity, ids).await?);
    Ok(found.into_iter().map(|party| (party.id.clone(), party)).collect())
}

fn parties_of(groups: Vec<group::Model>, users: Vec<user::Model>) -> Vec<Party> {
    let group =
        |group::Model { id, name, is_everyone, .. }| Party { id, name, email: None, is_group: true, is_everyone };
    let user = |user::Model { id, name, email, .. }| Party { id, name, email, is_group: false, is_everyone: false };
    groups.into_iter().map(group).chain(users.into_iter().map(user)).collect()
}
