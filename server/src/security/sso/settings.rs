//! An organization's identity provider, as its administrators set it.

use std::collections::{BTreeSet, HashMap};

use millrace_model::secrets::Address;
use millrace_protocol::{NewSso, SSO_RETURN_PATH, Sso, SsoSettings, Subject};
use sea_orm::{ColumnTrait, ConnectionTrait, EntityTrait, IntoActiveModel, QueryFilter, QueryOrder};

use super::entities::{domain, provider};
use super::provider::Provider;
use crate::error::{Error, Result};
use crate::security::entities::group;
use crate::security::organizations;
use crate::store::{Actor, Store, Tx, decode};
use crate::{Hub, events, text};

const MAX_MAPPINGS: usize = 500;

/// The settings, and the client secret if there is one.
pub async fn load(tx: &Tx, hub: &Hub) -> Result<Option<(SsoSettings, Option<String>)>> {
    let Some((settings, secret_id)) = stored(tx).await? else { return Ok(None) };
    let Some(id) = secret_id else { return Ok(Some((settings, None))) };
    let secret = hub.vault.reveal(tx, &id, &address(&settings)).await?;
    Ok(Some((settings, Some(secret))))
}

pub async fn get(tx: &Tx, hub: &Hub) -> Result<Sso> {
    let (settings, secret_id) = stored(tx).await?.unzip();
    Ok(Sso { settings, has_client_secret: secret_id.flatten().is_some(), redirect_uri: redirect_uri(hub) })
}

pub fn redirect_uri(hub: &Hub) -> String {
    format!("{}{SSO_RETURN_PATH}", hub.origins[0])
}

/// It is stored only if the provider answers.
pub async fn set(hub: &Hub, actor: &Actor, new: &NewSso) -> Result<Sso> {
    let settings = checked(&new.settings)?;
    Provider::discover(hub, &settings, None).await.map_err(|error| error.at("issuer"))?;
    let store = async |tx: &Tx| {
        tx.take_turn().await?;
        let groups: BTreeSet<_> = settings.groups.iter().map(|mapping| mapping.group.clone()).collect();
        if tx.get_many(group::Entity, groups.clone()).await?.iter().filter(|row| !row.is_everyone).count()
            < groups.len()
        {
            return Err(Error::not_found("group").at("groups"));
        }
        let secret_id = secret_for(tx, hub, &settings, new.client_secret.as_deref()).await?;
        clear(tx).await?;
        for name in &settings.domains {
            if domain::Entity::find_by_id(name).one(tx).await?.is_some() {
                return Err(
                    Error::conflict(format!("{name} is taken. The system administrator can free it.")).at("domains")
                );
            }
            tx.insert(domain::Model { domain: name.clone(), organization_id: tx.organization() }.into_active_model())
                .await?;
        }
        let (id, encoded) = (tx.organization(), tx.encode(&settings)?);
        tx.insert(
            provider::Model { organization_id: id.clone(), id, settings: encoded.clone(), secret_id }
                .into_active_model(),
        )
        .await?;
        announce(tx, "sso_configured", &encoded).await?;
        get(tx, hub).await
    };
    hub.store.write(actor, store).await
}

pub async fn turn_off(tx: &Tx, hub: &Hub) -> Result<Sso> {
    tx.take_turn().await?;
    if stored(tx).await?.is_some() {
        clear(tx).await?;
        hub.vault.release(tx, &tx.organization()).await?;
        announce(tx, "sso_turned_off", "").await?;
    }
    get(tx, hub).await
}

/// By organization.
pub type Domains = HashMap<String, Vec<String>>;

pub async fn domains(database: &impl ConnectionTrait) -> Result<Domains> {
    let mut domains = Domains::new();
    for row in domain::Entity::find().order_by_asc(domain::Column::Domain).all(database).await? {
        domains.entry(row.organization_id).or_default().push(row.domain);
    }
    Ok(domains)
}

pub async fn maps_group(tx: &Tx, group: &str) -> Result<bool> {
    Ok(stored(tx).await?.is_some_and(|(settings, _)| settings.groups.iter().any(|mapping| mapping.group == group)))
}

/// Whether any organization has it.
pub async fn is_offered(store: &Store) -> Result<bool> {
    Ok(provider::Entity::find().one(store.read_unscoped()).await?.is_some())
}

pub async fn organization_of(store: &Store, email: &str) -> Result<Option<String>> {
    let row =
        domain::Entity::find().filter(domain::Column::Domain.eq(domain_of(email))).one(store.read_unscoped()).await?;
    Ok(row.map(|row| row.organization_id))
}

pub fn domain_of(email: &str) -> &str {
    email.rsplit('@').next().unwrap_or_default()
}

/// Of the acting user. Administrators keep their passwords, for when the provider is down.
pub async fn check_password_allowed(tx: &Tx) -> Result<()> {
    let is_required = stored(tx).await?.is_some_and(|(settings, _)| settings.is_required);
    let rights = tx.rights().await?;
    if is_required && !rights.is_administrator() && !rights.is_system_administrator {
        return Err(Error::unauthorized("Your organization does not use passwords here. Use single sign-on."));
    }
    Ok(())
}

async fn stored(tx: &Tx) -> Result<Option<(SsoSettings, Option<String>)>> {
    let row = tx.get(provider::Entity, &tx.organization()).await?;
    row.map(|row| Ok((decode(&row.settings)?, row.secret_id))).transpose()
}

async fn secret_for(tx: &Tx, hub: &Hub, settings: &SsoSettings, given: Option<&str>) -> Result<Option<String>> {
    match (given, stored(tx).await?) {
        (Some(""), _) => hub.vault.release(tx, &tx.organization()).await.map(|()| None),
        (Some(secret), _) => hub.vault.keep(tx, &tx.organization(), &address(settings), secret).await.map(Some),
        (None, Some((before, Some(_)))) if before.issuer != settings.issuer => {
            Err(Error::bad_request("The secret was saved for another issuer. Enter it again.").at("client_secret"))
        }
        (None, before) => Ok(before.and_then(|(_, secret_id)| secret_id)),
    }
}

fn address(settings: &SsoSettings) -> Address {
    Address::from([("issuer".to_owned(), settings.issuer.clone())])
}

async fn clear(tx: &Tx) -> Result<()> {
    tx.delete_all(provider::Entity).exec(tx).await?;
    tx.delete_all(domain::Entity).exec(tx).await?;
    Ok(())
}

async fn announce(tx: &Tx, action: &'static str, detail: &str) -> Result<()> {
    let own = organizations::own(tx).await?;
    events::append_detailed(tx, Subject::Organization, &own.id, &own.name, action, detail).await
}

fn checked(given: &SsoSettings) -> Result<SsoSettings> {
    let domains: Vec<_> = given.domains.iter().map(|name| name.trim().trim_start_matches('@').to_lowercase()).collect();
    let is_domain =
        |name: &String| name.contains('.') && name.chars().all(|it| it.is_alphanumeric() || ".-".contains(it));
    if domains.is_empty() || !domains.iter().all(is_domain) {
        return Err(Error::bad_request("List the domains of your users' addresses, as in example.com.").at("domains"));
    }
    if given.groups.len() > MAX_MAPPINGS {
        return Err(Error::bad_request(format!("There can be {MAX_MAPPINGS} mappings of groups.")).at("groups"));
    }
    let mut groups = given.groups.clone();
    for mapping in &mut groups {
        mapping.claimed = text::name("provider's group", &mapping.claimed).map_err(|error| error.at("groups"))?;
    }
    Ok(SsoSettings {
        issuer: text::name("issuer", &given.issuer)?,
        client_id: text::name("client id", &given.client_id).map_err(|error| error.at("client_id"))?,
        domains: text::labels("domains", &domains)?,
        scopes: text::labels("scopes", &given.scopes)?,
        groups_claim: text::name("claim", &given.groups_claim).map_err(|error| error.at("groups_claim"))?,
        groups,
        ..given.clone()
    })
}
