//! Where history is kept.

use axum::http::StatusCode;

use super::backlog::Batch;
use super::influx::Influx;
use super::relational;
use super::series::{Sums, Topic};
use super::tiers::{self, Plan, Tier};
use crate::Hub;
use crate::error::{Error, Result};
use crate::store::Actor;

pub enum Archive {
    Relational,
    Influx(Box<Influx>),
}

/// Why a batch was not stored, in words that any user may see.
pub struct Fault {
    pub message: String,
    /// It is the batch that is wrong, so sending it again would only hold up the rest.
    pub is_final: bool,
}

/// The series of one subject, over the time of a plan.
pub struct Wanted<'a> {
    pub actor: &'a Actor,
    pub subject: &'a str,
    pub topics: &'a [&'static Topic],
    pub plan: &'a Plan,
}

/// Several may fall in one step of a plan.
pub struct Row {
    pub topic: String,
    pub part: String,
    pub at: i64,
    pub sums: Sums,
}

impl Archive {
    pub fn tiers(&self) -> &'static [Tier] {
        match self {
            Self::Relational => tiers::RELATIONAL,
            Self::Influx(_) => tiers::INFLUX,
        }
    }

    pub async fn write(&self, hub: &Hub, batch: &Batch) -> Result<(), Fault> {
        match self {
            Self::Influx(influx) => influx.write(batch).await,
            Self::Relational => relational::write(hub, batch).await.map_err(|error| {
                tracing::debug!(%error, "the database took no history");
                Fault { message: "The hub's database is not taking history.".to_owned(), is_final: false }
            }),
        }
    }

    pub async fn read(&self, hub: &Hub, wanted: &Wanted<'_>) -> Result<Vec<Row>> {
        match self {
            Self::Relational => relational::read(&hub.store.read(wanted.actor).await?, wanted).await,
            Self::Influx(influx) => influx.read(wanted).await.map_err(|fault| {
                let message = format!("History cannot be read. {} Jobs are not affected.", fault.message);
                Error::refused(StatusCode::SERVICE_UNAVAILABLE, "history_unavailable", message)
            }),
        }
    }
}
