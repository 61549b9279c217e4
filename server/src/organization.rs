//! An organization's settings.

use axum::extract::State;
use millrace_protocol::{MAX_SESSION_HOURS, OrganizationSettings, Previews, Subject};
use sea_orm::ActiveValue::Set;
use serde_json::{Map, Value, json};
use utoipa_axum::routes;

use crate::access::may;
use crate::error::{Error, Result};
use crate::http::{Json, Routes};
use crate::security::{Caller, organizations, sessions};
use crate::store::{Tx, decode};
use crate::{Hub, events, text};

const MAX_RUNS_KEPT: u32 = 1000;
const MAX_DAYS_KEPT: u32 = 3650;
const MIN_IDLE_MINUTES: u32 = 5;

mod row {
    use sea_orm::entity::prelude::*;

    /// An organization has none until a setting is first changed.
    #[derive(Clone, Debug, DeriveEntityModel)]
    #[sea_orm(table_name = "organization_settings")]
    pub struct Model {
        /// The organization's.
        #[sea_orm(primary_key, auto_increment = false)]
        pub id: String,
        pub organization_id: String,
        /// [`millrace_protocol::OrganizationSettings`], as JSON.
        pub body: String,
    }

    crate::store::without_relations!();
}

pub fn routes() -> Routes {
    Routes::new().routes(routes!(get_settings, set_settings))
}

pub async fn settings(tx: &Tx) -> Result<OrganizationSettings> {
    tx.get(row::Entity, &tx.organization()).await?.map_or_else(|| Ok(Default::default()), |row| decode(&row.body))
}

/// Gives the settings of the caller's organization.
#[utoipa::path(get, path = "/organization/settings", tag = "organization", responses((status = OK, body = OrganizationSettings)))]
async fn get_settings(caller: Caller<may::Enter>, State(hub): State<Hub>) -> Result<Json<OrganizationSettings>> {
    settings(&hub.store.read(&caller.actor).await?).await.map(Json)
}

/// Changes the settings of the caller's organization. One that is left out keeps its value.
#[utoipa::path(
    put, path = "/organization/settings", tag = "organization", request_body = OrganizationSettings,
    responses((status = OK, body = OrganizationSettings))
)]
async fn set_settings(
    caller: Caller<may::Administer>,
    State(hub): State<Hub>,
    Json(given): Json<Map<String, Value>>,
) -> Result<Json<OrganizationSettings>> {
    let change = async |tx: &Tx| {
        tx.take_turn().await?;
        let settings = with_changes(&settings(tx).await?, &given)?;
        replace(tx, &settings).await.map(|()| settings)
    };
    hub.store.write(&caller.actor, change).await.map(Json)
}

fn with_changes(old: &OrganizationSettings, given: &Map<String, Value>) -> Result<OrganizationSettings> {
    let mut settings = old.clone();
    for (name, value) in given {
        let mut merged = json!(settings);
        merged[name] = value.clone();
        settings = serde_json::from_value(merged).map_err(|error| Error::bad_request(format!("{error}.")).at(name))?;
    }
    text::between("session_hours", settings.session_hours, 1..=MAX_SESSION_HOURS)?;
    text::between("session_idle_minutes", settings.session_idle_minutes, MIN_IDLE_MINUTES..=MAX_SESSION_HOURS * 60)?;
    text::between("runs_kept", settings.runs_kept, 1..=MAX_RUNS_KEPT)?;
    text::between("run_days_kept", settings.run_days_kept, 1..=MAX_DAYS_KEPT)?;
    text::between("audit_days_kept", settings.audit_days_kept, 1..=MAX_DAYS_KEPT)?;
    Ok(settings)
}

/// Turns off the previews that are no longer permitted. They stay off if they are permitted again.
pub async fn limit_previews(tx: &Tx, permitted: Previews) -> Result<()> {
    let settings = settings(tx).await?;
    replace(tx, &OrganizationSettings { preview: settings.preview.within(permitted), ..settings }).await
}

async fn replace(tx: &Tx, new: &OrganizationSettings) -> Result<()> {
    tx.take_turn().await?;
    let (organization, old) = (organizations::own(tx).await?, settings(tx).await?);
    if new.preview.within(organization.previews_permitted) != new.preview {
        return Err(Error::forbidden("The system administrator has locked that preview off.").at("preview"));
    }
    if *new == old {
        return Ok(());
    }
    let (id, body) = (&organization.id, Set(tx.encode(new)?));
    tx.delete(row::Entity, id).exec(tx).await?;
    tx.insert(row::ActiveModel { id: Set(id.clone()), organization_id: Set(id.clone()), body }).await?;
    sessions::retime(tx, new).await?;
    events::append_detailed(tx, Subject::Organization, id, &organization.name, "configured", &changes(&old, new)).await
}

fn changes(old: &OrganizationSettings, new: &OrganizationSettings) -> String {
    let (old, new) = (json!(old), json!(new));
    let changed = new.as_object().into_iter().flatten().filter(|(name, value)| old[name] != **value);
    changed.map(|(name, value)| format!("{name}: {} to {value}.", old[name])).collect::<Vec<_>>().join(" ")
}
