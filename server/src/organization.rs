//! An organization's settings.

use axum::extract::State;
use millrace_protocol::{OrganizationSettings, Subject};
use sea_orm::ActiveValue::Set;
use utoipa_axum::routes;

use crate::error::Result;
use crate::http::{Json, Routes};
use crate::security::Caller;
use crate::store::{Tx, decode};
use crate::{Hub, events, text};

const MAX_RUNS_KEPT: u32 = 1000;
const MAX_RUN_DAYS_KEPT: u32 = 3650;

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
async fn get_settings(caller: Caller, State(hub): State<Hub>) -> Result<Json<OrganizationSettings>> {
    settings(&hub.store.read(&caller.actor).await?).await.map(Json)
}

/// Replaces the settings of the caller's organization. One that is left out gets its default.
#[utoipa::path(put, path = "/organization/settings", tag = "organization", responses((status = OK, body = OrganizationSettings)))]
async fn set_settings(
    caller: Caller,
    State(hub): State<Hub>,
    Json(settings): Json<OrganizationSettings>,
) -> Result<Json<OrganizationSettings>> {
    text::between("runs_kept", settings.runs_kept, 1..=MAX_RUNS_KEPT)?;
    text::between("run_days_kept", settings.run_days_kept, 1..=MAX_RUN_DAYS_KEPT)?;
    let store = async |tx: &Tx| {
        let id = tx.organization();
        tx.delete(row::Entity, &id).exec(tx).await?;
        let body = Set(tx.encode(&settings)?);
        tx.insert(row::ActiveModel { id: Set(id.clone()), organization_id: Set(id.clone()), body }).await?;
        events::append(tx, Subject::Organization, &id, "configured").await
    };
    hub.store.write(&caller.actor, store).await?;
    Ok(Json(settings))
}
