//! Which engine is in which Pod. A Pod trades its deployment's token for an engine token of its own each time that its
//! engine starts, so that to the rest of the hub it is an engine like any other.

use millrace_protocol::{CreatedToken, Engine, Enrolment, MAX_DEPLOYMENT_ENGINES, PodEngine};
use sea_orm::{ColumnTrait, IntoActiveModel, QueryFilter};

use super::entities::seat::{self, Column};
use super::find;
use super::rollout::{Engines, Rollout};
use crate::error::{Error, Result};
use crate::security::tokens;
use crate::store::{Tx, decode, sorted};
use crate::{Hub, engines, text};

/// Room for an upgrade of the largest deployment, while its Pods restart.
const MAX_SEATS: usize = 4 * MAX_DEPLOYMENT_ENGINES as usize;

pub struct Seat {
    pub row: seat::Model,
    /// None until it has registered, and once it has moved on to a newer token.
    pub engine: Option<Engine>,
}

pub async fn enrol(tx: &Tx, deployment: &str, enrolment: &Enrolment) -> Result<CreatedToken> {
    let pod = text::name("pod", &enrolment.pod)?;
    tx.take_turn().await?;
    let row = find(tx, deployment).await?;
    if decode::<Rollout>(&row.rollout)?.is_at_rest() {
        return Err(Error::forbidden("This deployment is stopped, so it takes no engines."));
    }
    if of(tx, deployment).await?.len() >= MAX_SEATS {
        return Err(Error::conflict(format!("This deployment has given out {MAX_SEATS} engine tokens already.")));
    }
    let token = tokens::create_for_pod(tx, &row.user_id, &pod).await?;
    let (id, organization_id) = (token.id.clone(), tx.organization());
    let seat = seat::Model { id, organization_id, deployment_id: row.id, pod, created_at: tx.now };
    tx.insert(seat.into_active_model()).await?;
    Ok(token)
}

/// The id of the deployment that gave out this engine token, if one did.
pub async fn deployment_of_token(tx: &Tx, token: &str) -> Result<Option<String>> {
    Ok(tx.get(seat::Entity, token).await?.map(|seat| seat.deployment_id))
}

/// Oldest first.
pub async fn of(tx: &Tx, deployment: &str) -> Result<Vec<Seat>> {
    let rows = tx.find(seat::Entity).filter(Column::DeploymentId.eq(deployment));
    let rows = sorted(rows, Column::CreatedAt, false).all(tx).await?;
    let mut holders = engines::holders_of(tx, rows.iter().map(|row| row.id.clone()).collect()).await?;
    Ok(rows.into_iter().map(|row| Seat { engine: holders.remove(&row.id), row }).collect())
}

/// Of two engines of one Pod, which has then lost its data folder, the newer counts.
pub fn engines_in(seats: &[Seat]) -> Engines {
    let entry = |seat: &Seat| {
        let Engine { id, presence, active_jobs, .. } = seat.engine.as_ref()?;
        Some((seat.row.pod.clone(), PodEngine { id: id.clone(), presence: *presence, active_jobs: *active_jobs }))
    };
    seats.iter().filter_map(entry).collect()
}

impl Seat {
    /// Removes it, with its engine's record and its token.
    pub async fn vacate(&self, tx: &Tx, hub: &Hub) -> Result<()> {
        if let Some(engine) = &self.engine {
            engines::remove(tx, hub, &engine.id).await?;
        }
        tokens::revoke(tx, &self.row.id).await?;
        tx.delete(seat::Entity, &self.row.id).exec(tx).await?;
        Ok(())
    }
}
