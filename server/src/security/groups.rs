//! Groups, which give their members roles and can be shared with. Changes to them take the organization's turn.

use std::collections::BTreeSet;

use millrace_protocol::{Group, Named, NewGroup, Role, Roles, Subject};
use sea_orm::{ActiveModelTrait, ColumnTrait, Condition, IntoActiveModel, QueryFilter, QuerySelect, QueryTrait};

use super::entities::{group, membership, user};
use super::users;
use crate::error::{Error, Result};
use crate::store::{Tx, decode, new_id};
use crate::{access, events, text};

const EVERYONE: &str = "Everyone";

/// For a new organization.
pub async fn create_everyone(tx: &Tx) -> Result<()> {
    let (name, roles) = (EVERYONE.to_owned(), tx.encode(&Roles::new())?);
    let row = group::Model { id: new_id(), organization_id: tx.organization(), name, roles, is_everyone: true };
    tx.insert(row.into_active_model()).await
}

/// Everyone, and then the others by name.
pub async fn list(tx: &Tx) -> Result<Vec<Group>> {
    let mut rows = tx.find(group::Entity).all(tx).await?;
    rows.sort_by_cached_key(|row| (!row.is_everyone, row.name.to_lowercase()));
    describe(tx, rows).await
}

pub async fn create(tx: &Tx, new: &NewGroup) -> Result<Group> {
    tx.take_turn().await?;
    let row = group::Model { id: new_id(), organization_id: tx.organization(), ..Default::default() };
    let row = filled(tx, row, new).await?;
    tx.insert(row.clone().into_active_model()).await?;
    conclude(tx, row, &new.members, "created").await
}

pub async fn edit(tx: &Tx, id: &str, new: &NewGroup) -> Result<Group> {
    let row = find_to_change(tx, id).await?;
    if row.is_everyone && (new.name.trim() != EVERYONE || !new.members.is_empty()) {
        return Err(Error::conflict("Everyone has every user as a member. Only its roles can be changed."));
    }
    let row = filled(tx, row, new).await?;
    tx.update(id, row.clone().into_active_model().reset_all()).exec(tx).await?;
    conclude(tx, row, &new.members, "edited").await
}

/// What was shared with it is so no longer.
pub async fn delete(tx: &Tx, id: &str) -> Result<()> {
    let row = find_to_change(tx, id).await?;
    if row.is_everyone {
        return Err(Error::conflict("Everyone is built in, and cannot be deleted."));
    }
    if super::sso::maps_group(tx, id).await? {
        return Err(Error::conflict("Single sign-on maps a group to this one. Remove that in My Organization first."));
    }
    tx.delete_all(membership::Entity).filter(membership::Column::GroupId.eq(id)).exec(tx).await?;
    tx.delete(group::Entity, id).exec(tx).await?;
    access::forget_party(tx, id).await?;
    check_administered(tx).await?;
    events::append(tx, Subject::Group, id, &row.name, "deleted").await
}

pub(super) async fn set_groups_of(tx: &Tx, user: &str, groups: &[String]) -> Result<()> {
    let wanted: BTreeSet<_> = groups.iter().cloned().collect();
    let found = tx.get_many(group::Entity, wanted.clone()).await?;
    if found.len() < wanted.len() {
        return Err(Error::not_found("group").at("groups"));
    }
    tx.delete_all(membership::Entity).filter(membership::Column::UserId.eq(user)).exec(tx).await?;
    for group in found.iter().filter(|group| !group.is_everyone) {
        join(tx, user, &group.id).await?;
    }
    Ok(())
}

/// Follows any change that could leave the organization with nobody to manage it.
pub(super) async fn check_administered(tx: &Tx) -> Result<()> {
    let role = tx.encode(&Role::OrganizationAdministrator)?;
    let groups = tx.find(group::Entity).filter(group::Column::Roles.contains(&role)).all(tx).await?;
    if groups.iter().any(|group| group.is_everyone) {
        return Ok(());
    }
    let members = membership::Column::GroupId.is_in(groups.into_iter().map(|group| group.id));
    let members = tx.find(membership::Entity).filter(members).select_only().column(membership::Column::UserId);
    let has_role = Condition::any()
        .add(user::Column::Roles.contains(&role))
        .add(user::Column::Id.in_subquery(members.into_query()));
    match tx.find(user::Entity).filter(user::Column::IsActive.eq(true)).filter(has_role).one(tx).await? {
        Some(_) => Ok(()),
        None => Err(Error::conflict("That would leave no Organization Administrator. Give someone the role first.")),
    }
}

pub(super) fn role_names(roles: &Roles) -> String {
    text::or_none(roles.iter().map(|role| role.label()))
}

pub(super) fn names(named: &[Named]) -> String {
    text::or_none(named.iter().map(|each| each.name.as_str()))
}

async fn find_to_change(tx: &Tx, id: &str) -> Result<group::Model> {
    tx.take_turn().await?;
    tx.get(group::Entity, id).await?.ok_or_else(|| Error::not_found("group"))
}

async fn filled(tx: &Tx, row: group::Model, new: &NewGroup) -> Result<group::Model> {
    let name = text::name("name", &new.name)?;
    let is_namesake = |other: &group::Model| other.id != row.id && other.name.to_lowercase() == name.to_lowercase();
    if tx.find(group::Entity).all(tx).await?.iter().any(is_namesake) {
        return Err(Error::conflict("There is a group of that name already.").at("name"));
    }
    Ok(group::Model { name, roles: tx.encode(&new.roles)?, ..row })
}

/// Gives a stored group its members, and records what it now is.
async fn conclude(tx: &Tx, row: group::Model, members: &[String], action: &'static str) -> Result<Group> {
    let members: BTreeSet<_> = members.iter().cloned().collect();
    if tx.existing(user::Entity, members.clone()).await? != members {
        return Err(Error::not_found("user").at("members"));
    }
    tx.delete_all(membership::Entity).filter(membership::Column::GroupId.eq(&row.id)).exec(tx).await?;
    for user in &members {
        join(tx, user, &row.id).await?;
    }
    check_administered(tx).await?;
    let group = describe(tx, vec![row]).await?.remove(0);
    let detail = format!("Roles: {}. Members: {}.", role_names(&group.roles), names(&group.members));
    events::append_detailed(tx, Subject::Group, &group.id, &group.name, action, &detail).await?;
    Ok(group)
}

pub(super) async fn join(tx: &Tx, user: &str, group: &str) -> Result<()> {
    let (user_id, group_id) = (user.to_owned(), group.to_owned());
    tx.insert(membership::Model { user_id, group_id, organization_id: tx.organization() }.into_active_model()).await
}

async fn describe(tx: &Tx, rows: Vec<group::Model>) -> Result<Vec<Group>> {
    let memberships = tx.find(membership::Entity).all(tx).await?;
    let names = users::names(tx, memberships.iter().map(|row| row.user_id.clone()).collect()).await?;
    let describe = |row: group::Model| {
        let ids = memberships.iter().filter(|membership| membership.group_id == row.id).map(|each| &each.user_id);
        let mut members: Vec<_> =
            ids.filter_map(|id| Some(Named { id: id.clone(), name: names.get(id)?.clone() })).collect();
        members.sort_by_cached_key(|member| member.name.to_lowercase());
        Ok(Group { id: row.id, name: row.name, roles: decode(&row.roles)?, is_everyone: row.is_everyone, members })
    };
    rows.into_iter().map(describe).collect()
}
