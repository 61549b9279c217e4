//! Which link may speak for an engine.

use std::collections::{BTreeSet, HashMap};

use sea_orm::{ColumnTrait, FromQueryResult, QueryFilter, QuerySelect};

use super::engine::{self, Column, Presence};
use crate::error::Result;
use crate::security::tokens;
use crate::store::Tx;

const REMOVED: &str = "This engine was removed from the hub. Start it with a new token to register it again.";
const REPLACED: &str =
    "This engine has connected again from elsewhere. Give each engine a data folder and a token of its own.";
const REVOKED: &str = "This engine's token was revoked. Start it with a new one.";

/// One link's claim to speak for an engine.
#[derive(Clone)]
pub struct Lease {
    pub engine: String,
    pub connection: String,
}

/// Why a link may not speak for its engine.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Denial {
    /// Another link has said hello, and no more. That may be a twin, or an attempt of this very engine's that was held
    /// up on its way, so the verdict waits until that link has reported or gone.
    Contested,
    /// The engine must connect again, to learn what it still holds.
    Lapsed,
    /// Trying again will not help.
    Refused(&'static str),
}

/// As much of an engine's row as it takes to judge a lease.
#[derive(FromQueryResult)]
struct Holder {
    id: String,
    token_id: String,
    connection_id: String,
    presence: Presence,
    has_reported: bool,
}

/// For each lease, the presence of its engine if it holds. It takes two statements.
pub async fn judge(tx: &Tx, leases: &[&Lease]) -> Result<Vec<Result<Presence, Denial>>> {
    let holders = tx
        .find(engine::Entity)
        .filter(Column::Id.is_in(leases.iter().map(|lease| lease.engine.as_str())))
        .select_only()
        .columns([Column::Id, Column::TokenId, Column::ConnectionId, Column::Presence, Column::HasReported])
        .into_model::<Holder>();
    let holders: HashMap<_, _> = holders.all(tx).await?.into_iter().map(|holder| (holder.id.clone(), holder)).collect();
    let tokens = tokens::existing(tx, holders.values().map(|holder| holder.token_id.clone()).collect()).await?;
    Ok(leases.iter().map(|lease| lease.standing(holders.get(&lease.engine), &tokens)).collect())
}

impl Lease {
    pub async fn denial(&self, tx: &Tx) -> Result<Option<Denial>> {
        Ok(judge(tx, &[self]).await?.into_iter().find_map(Result::err))
    }

    fn standing(&self, holder: Option<&Holder>, tokens: &BTreeSet<String>) -> Result<Presence, Denial> {
        let holder = holder.ok_or(Denial::Refused(REMOVED))?;
        if !tokens.contains(&holder.token_id) {
            return Err(Denial::Refused(REVOKED));
        }
        match (holder.connection_id == self.connection, holder.presence) {
            (_, Presence::Lost) | (false, Presence::Away) => Err(Denial::Lapsed),
            (true, presence) => Ok(presence),
            (false, Presence::Online) if holder.has_reported => Err(Denial::Refused(REPLACED)),
            (false, Presence::Online) => Err(Denial::Contested),
        }
    }
}
