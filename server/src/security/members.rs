//! Inviting, editing and deactivating users. None is ever deleted, so that what they did keeps its name.

use std::collections::HashMap;

use millrace_protocol::{
    INVITATION_DAYS, Invitation, ListQuery, Member, MemberStatus, Named, NewMember, Page, RESET_DAYS, Subject,
};
use sea_orm::ActiveValue::Set;
use sea_orm::{ColumnTrait, IntoActiveModel, QueryFilter};

use super::entities::user::{self, Column};
use super::entities::{group, membership};
use super::{groups, links, sessions, tokens, users};
use crate::error::{Error, Result};
use crate::store::{Tx, decode, new_id, page_of, sorted};
use crate::{Hub, events, text};

/// By name. A search also looks at email addresses.
pub async fn list(tx: &Tx, query: &ListQuery) -> Result<Page<Member>> {
    let rows = sorted(tx.find(user::Entity), Column::Folded, false);
    let Page { items, total } = page_of(tx, rows, Column::Folded, query).await?;
    Ok(Page { items: describe(tx, items).await?, total })
}

pub async fn get(tx: &Tx, id: &str) -> Result<Member> {
    Ok(describe(tx, vec![find(tx, id).await?]).await?.remove(0))
}

pub async fn invite(tx: &Tx, hub: &Hub, new: &NewMember) -> Result<Invitation> {
    tx.take_turn().await?;
    let blank = user::Model { id: new_id(), organization_id: tx.organization(), is_active: true, ..Default::default() };
    let row = filled(tx, blank, new).await?;
    tx.insert(row.clone().into_active_model()).await?;
    groups::set_groups_of(tx, &row.id, &new.groups).await?;
    let (link, expires_at) = links::open(tx, hub, &row.id, INVITATION_DAYS).await?;
    Ok(Invitation { user: announce(tx, &row.id, "invited").await?, link, expires_at })
}

pub async fn edit(tx: &Tx, id: &str, new: &NewMember) -> Result<Member> {
    let user::Model { name, email, folded, roles, .. } = filled(tx, find_to_change(tx, id).await?, new).await?;
    let (name, email, folded, roles) = (Set(name), Set(email), Set(folded), Set(roles));
    tx.swap(tx.update(id, user::ActiveModel { name, email, folded, roles, ..Default::default() })).await?;
    groups::set_groups_of(tx, id, &new.groups).await?;
    groups::check_administered(tx).await?;
    announce(tx, id, "edited").await
}

/// Deactivating ends their sessions and revokes their API tokens. What they own stays theirs.
pub async fn set_active(tx: &Tx, id: &str, is_active: bool) -> Result<Member> {
    let row = find_to_change(tx, id).await?;
    if row.is_active == is_active {
        return get(tx, id).await;
    }
    if !is_active && (row.is_system_administrator || tx.user()? == id) {
        return Err(Error::conflict("You cannot deactivate yourself, or the system administrator."));
    }
    tx.swap(tx.update(id, user::ActiveModel { is_active: Set(is_active), ..Default::default() })).await?;
    if !is_active {
        groups::check_administered(tx).await?;
        sessions::end_all(tx, id).await?;
        tokens::revoke_api_tokens_of(tx, id).await?;
    }
    let action = if is_active { "activated" } else { "deactivated" };
    events::append(tx, Subject::User, id, &row.name, action).await?;
    get(tx, id).await
}

/// Their password and sessions end at once.
pub async fn reset_password(tx: &Tx, hub: &Hub, id: &str) -> Result<Invitation> {
    let row = find_to_change(tx, id).await?;
    if !row.is_active {
        return Err(Error::conflict("This user is deactivated. Activate them first."));
    }
    if row.email.is_none() {
        return Err(Error::conflict("This hub is not set up yet. Open the link that it printed as it started."));
    }
    let days = if row.signed_in_at.is_some() { RESET_DAYS } else { INVITATION_DAYS };
    let (link, expires_at) = links::open(tx, hub, id, days).await?;
    sessions::end_all(tx, id).await?;
    events::append(tx, Subject::User, id, &row.name, "password_reset").await?;
    Ok(Invitation { user: get(tx, id).await?, link, expires_at })
}

async fn find(tx: &Tx, id: &str) -> Result<user::Model> {
    tx.get(user::Entity, id).await?.ok_or_else(|| Error::not_found("user"))
}

/// Whoever could change the system administrator's address or password could become them.
pub(super) async fn find_to_change(tx: &Tx, id: &str) -> Result<user::Model> {
    tx.take_turn().await?;
    let row = find(tx, id).await?;
    if row.is_system_administrator && !tx.rights().await?.is_system_administrator {
        return Err(Error::forbidden("Only the system administrator may change the system administrator."));
    }
    Ok(row)
}

async fn filled(tx: &Tx, row: user::Model, new: &NewMember) -> Result<user::Model> {
    let (name, email) = (text::name("name", &new.name)?, users::normalise_email(&new.email)?);
    users::check_email_is_free(tx, &email, &row.id).await?;
    let (folded, roles) = (users::folded(&name, &email), tx.encode(&new.roles)?);
    Ok(user::Model { name, email: Some(email), folded, roles, ..row })
}

/// Records the change with what the user now is.
async fn announce(tx: &Tx, id: &str, action: &'static str) -> Result<Member> {
    let member = get(tx, id).await?;
    let (roles, joined) = (groups::role_names(&member.roles), groups::names(&member.groups));
    let detail = format!("Email: {}. Roles: {roles}. Groups: {joined}.", member.email);
    events::append_detailed(tx, Subject::User, id, &member.name, action, &detail).await?;
    Ok(member)
}

async fn describe(tx: &Tx, rows: Vec<user::Model>) -> Result<Vec<Member>> {
    let are_theirs = membership::Column::UserId.is_in(rows.iter().map(|row| row.id.as_str()));
    let memberships = tx.find(membership::Entity).filter(are_theirs).all(tx).await?;
    let groups = tx.get_many(group::Entity, memberships.iter().map(|row| row.group_id.clone()).collect()).await?;
    let names: HashMap<_, _> = groups.into_iter().map(|group| (group.id, group.name)).collect();
    let describe = |row: user::Model| {
        let joined = memberships.iter().filter(|membership| membership.user_id == row.id).map(|each| &each.group_id);
        let mut groups: Vec<_> =
            joined.filter_map(|id| Some(Named { id: id.clone(), name: names.get(id)?.clone() })).collect();
        groups.sort_by_cached_key(|group| group.name.to_lowercase());
        Ok(Member {
            status: match (row.is_active, row.link_nonce) {
                (false, _) => MemberStatus::Deactivated,
                (true, Some(_)) => MemberStatus::Invited,
                (true, None) => MemberStatus::Active,
            },
            id: row.id,
            name: row.name,
            email: row.email.unwrap_or_default(),
            roles: decode(&row.roles)?,
            groups,
            is_system_administrator: row.is_system_administrator,
            signed_in_at: row.signed_in_at,
        })
    };
    rows.into_iter().map(describe).collect()
}
