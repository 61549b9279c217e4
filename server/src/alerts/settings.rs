//! The limits of an organization's built-in alerts.

use millrace_protocol::{AlertSettings, Subject};
use sea_orm::IntoActiveModel;

use super::entities::settings;
use crate::error::Result;
use crate::store::{Tx, decode};
use crate::{events, text};

pub async fn get(tx: &Tx) -> Result<AlertSettings> {
    tx.get(settings::Entity, &tx.organization())
        .await?
        .map_or_else(|| Ok(AlertSettings::default()), |row| decode(&row.body))
}

pub async fn set(tx: &Tx, new: AlertSettings) -> Result<AlertSettings> {
    let (least, most) = AlertSettings::SECONDS;
    for (field, limit, range) in [
        ("silent_engine_seconds", new.silent_engine_seconds, least..=most),
        ("stalled_job_seconds", new.stalled_job_seconds, least..=most),
        ("engine_memory_percent", new.engine_memory_percent, 1..=100),
    ] {
        limit.map(|limit| text::between(field, limit, range)).transpose()?;
    }
    tx.take_turn().await?;
    let (id, body) = (tx.organization(), tx.encode(&new)?);
    events::append_detailed(tx, Subject::Organization, &id, "Built-in alerts", "configured", &body).await?;
    tx.delete(settings::Entity, &id).exec(tx).await?;
    tx.insert(settings::Model { id: id.clone(), organization_id: id, body }.into_active_model()).await?;
    Ok(new)
}
