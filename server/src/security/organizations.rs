//! The hub's organizations, as the system administrator manages them.

use millrace_protocol::{
    CreatedOrganization, EditOrganization, Invitation, NewAdministrator, NewMember, NewOrganization, Organization,
    Previews, Role, Subject,
};
use sea_orm::{ActiveModelTrait, ConnectionTrait, EntityTrait, IntoActiveModel};

use super::entities::organization;
use super::{groups, members, sso};
use crate::error::{Error, Result};
use crate::store::{Actor, Store, Tx, decode, is_id, new_id};
use crate::{Hub, events, text};

/// By name.
pub async fn list(store: &Store) -> Result<Vec<Organization>> {
    let mut rows = organization::Entity::find().all(store.read_unscoped()).await?;
    rows.sort_by_cached_key(|row| row.name.to_lowercase());
    let domains = sso::domains(store.read_unscoped()).await?;
    rows.into_iter().map(|row| describe(row, &domains)).collect()
}

pub async fn ids(store: &Store) -> Result<Vec<String>> {
    Ok(list(store).await?.into_iter().map(|organization| organization.id).collect())
}

/// The transaction's.
pub async fn own(tx: &Tx) -> Result<Organization> {
    describe(find(tx, &tx.organization()).await?, &sso::domains(tx).await?)
}

pub async fn create(hub: &Hub, founder: &Actor, new: &NewOrganization) -> Result<CreatedOrganization> {
    let create = async |tx: &Tx| {
        let name = checked_name(tx, &new.name).await?;
        insert(tx, &name).await?;
        events::append(tx, Subject::Organization, &tx.organization(), &name, "created").await?;
        let administrator = members::invite(tx, hub, &administrator(&new.administrator)).await;
        let administrator = administrator.map_err(|error| error.at("administrator"))?;
        Ok(CreatedOrganization { organization: own(tx).await?, administrator })
    };
    hub.store.write(&visiting(founder, &new_id()), create).await
}

/// Stores the transaction's organization, with what each has from the start.
pub(super) async fn insert(tx: &Tx, name: &str) -> Result<()> {
    let (id, previews_permitted) = (tx.organization(), tx.encode(&Previews::ALL)?);
    tx.insert(organization::Model { id, name: name.to_owned(), previews_permitted }.into_active_model()).await?;
    groups::create_everyone(tx).await
}

pub async fn edit(hub: &Hub, founder: &Actor, id: &str, edit: &EditOrganization) -> Result<Organization> {
    find(hub.store.read_unscoped(), id).await?;
    let change = async |tx: &Tx| {
        tx.take_turn().await?;
        let (name, permitted) = (checked_name(tx, &edit.name).await?, edit.previews_permitted);
        let row = organization::Model { id: tx.organization(), name, previews_permitted: tx.encode(&permitted)? };
        row.clone().into_active_model().reset_all().update(tx).await?;
        let locks = [(permitted.snowflake, "Snowflake"), (permitted.other_engines, "other engines")];
        let locked = locks.into_iter().filter(|(is_permitted, _)| !is_permitted).map(|(_, engines)| engines);
        let detail = format!("Previews locked off: {}.", text::or_none(locked));
        events::append_detailed(tx, Subject::Organization, id, &row.name, "edited", &detail).await?;
        crate::organization::limit_previews(tx, permitted).await?;
        if edit.end_sso {
            sso::turn_off(tx, hub).await?;
        }
        own(tx).await
    };
    hub.store.write(&visiting(founder, id), change).await
}

/// For an organization that is locked out. It shows in that organization's audit trail.
pub async fn invite_administrator(hub: &Hub, founder: &Actor, id: &str, new: &NewAdministrator) -> Result<Invitation> {
    find(hub.store.read_unscoped(), id).await?;
    hub.store.write(&visiting(founder, id), async |tx| members::invite(tx, hub, &administrator(new)).await).await
}

/// The system administrator, at work in an organization in which they have no rights.
fn visiting(founder: &Actor, organization: &str) -> Actor {
    Actor { organization: organization.to_owned(), ..founder.clone() }
}

fn administrator(NewAdministrator { name, email }: &NewAdministrator) -> NewMember {
    let roles = [Role::OrganizationAdministrator].into();
    NewMember { name: name.clone(), email: email.clone(), roles, groups: Vec::new() }
}

async fn checked_name(tx: &Tx, given: &str) -> Result<String> {
    let (name, all) = (text::name("name", given)?, organization::Entity::find().all(tx).await?);
    if all.iter().any(|other| other.id != tx.actor.organization && other.name.to_lowercase() == name.to_lowercase()) {
        return Err(Error::conflict("There is an organization of that name already.").at("name"));
    }
    Ok(name)
}

async fn find(database: &impl ConnectionTrait, id: &str) -> Result<organization::Model> {
    let row = if is_id(id) { organization::Entity::find_by_id(id).one(database).await? } else { None };
    row.ok_or_else(|| Error::not_found("organization"))
}

fn describe(row: organization::Model, domains: &sso::Domains) -> Result<Organization> {
    let sso_domains = domains.get(&row.id).cloned().unwrap_or_default();
    Ok(Organization { id: row.id, name: row.name, previews_permitted: decode(&row.previews_permitted)?, sso_domains })
}
