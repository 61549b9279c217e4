//! Listing, configuring and removing engines.

use std::collections::{BTreeSet, HashMap, HashSet};

use millrace_protocol::{Engine, EngineSettings, Subject};
use sea_orm::ActiveValue::Set;
use sea_orm::sea_query::{Expr, ExprTrait};
use sea_orm::{ColumnTrait, EntityTrait, QueryFilter, QueryOrder, QuerySelect};

use super::engine;
use crate::error::{Error, Result};
use crate::security::tokens;
use crate::store::{Store, Tx, decode};
use crate::{Hub, access, events, jobs, logs, metrics, pipelines, text};

/// Engines that were cut off together are all back within this long of the first.
const RETURNING_MILLIS: i64 = 5_000;

/// All of the organization's engines, oldest first.
pub async fn fleet(tx: &Tx) -> Result<Vec<Engine>> {
    tx.find(engine::Entity).order_by_asc(engine::Column::Id).all(tx).await?.into_iter().map(describe).collect()
}

/// Those that the acting user may read, oldest first.
pub async fn list(tx: &Tx) -> Result<Vec<Engine>> {
    let rows = tx.find(engine::Entity).filter(access::readable(tx, Subject::Engine, engine::Column::Id).await?);
    rows.order_by_asc(engine::Column::Id).all(tx).await?.into_iter().map(describe).collect()
}

/// The ids of the engines that were lost until a moment ago.
pub async fn just_back(tx: &Tx) -> Result<HashSet<String>> {
    let rows = tx.find(engine::Entity).filter(engine::Column::ReturnedAt.gt(tx.now - RETURNING_MILLIS));
    Ok(rows.select_only().column(engine::Column::Id).into_tuple::<String>().all(tx).await?.into_iter().collect())
}

pub async fn get(tx: &Tx, id: &str) -> Result<Engine> {
    describe(find(tx, id).await?)
}

/// Those that exist.
pub async fn get_many(tx: &Tx, ids: BTreeSet<String>) -> Result<Vec<Engine>> {
    tx.get_many(engine::Entity, ids).await?.into_iter().map(describe).collect()
}

/// The engines that have registered with these tokens, by token.
pub async fn holders_of(tx: &Tx, tokens: Vec<String>) -> Result<HashMap<String, Engine>> {
    let rows = tx.find(engine::Entity).filter(engine::Column::TokenId.is_in(tokens)).all(tx).await?;
    rows.into_iter().map(|row| Ok((row.token_id.clone(), describe(row)?))).collect()
}

/// Notes that the engine, unless it was removed, holds this many instances more.
pub async fn add_load(tx: &Tx, id: &str, instances: i64) -> Result<()> {
    let update = tx.update(id, <engine::ActiveModel as Default>::default());
    update.col_expr(engine::Column::ActiveJobs, Expr::col(engine::Column::ActiveJobs).add(instances)).exec(tx).await?;
    Ok(())
}

pub async fn id_for_token(tx: &Tx, token: &str) -> Result<String> {
    let row = with_token(tx, token).await?;
    Ok(row.ok_or_else(|| Error::forbidden("No engine has registered with this token. Open the link first."))?.id)
}

/// Where browsers reach the engines of all organizations: a page is served before its user is known.
pub async fn origins(store: &Store) -> Result<Vec<String>> {
    let urls = engine::Entity::find().select_only().column(engine::Column::PublicUrl).distinct();
    Ok(urls.order_by_asc(engine::Column::PublicUrl).into_tuple().all(store.read_unscoped()).await?)
}

pub async fn configure(tx: &Tx, hub: &Hub, id: &str, settings: &EngineSettings) -> Result<Engine> {
    configure_all(tx, hub, &[(id.to_owned(), settings.clone())]).await?;
    get(tx, id).await
}

/// Jobs respond once all have their settings, so that none moves to an engine that is about to be drained too.
pub async fn configure_all(tx: &Tx, hub: &Hub, engines: &[(String, EngineSettings)]) -> Result<()> {
    let mut changed = Vec::new();
    for (id, settings) in engines {
        let settings = tx.encode(&checked(settings)?)?;
        tx.take_turn().await?;
        let row = find(tx, id).await?;
        if row.settings != settings {
            let name = describe(row)?.profile.name;
            events::append_detailed(tx, Subject::Engine, id, &name, "configured", &settings).await?;
            tx.swap(tx.update(id, engine::ActiveModel { settings: Set(settings), ..Default::default() })).await?;
            changed.push(id.as_str());
        }
    }
    if changed.is_empty() { Ok(()) } else { jobs::steer_held_by(tx, hub, &changed).await }
}

/// Removes the engine with its token, and gives up any runs that it held.
pub async fn remove(tx: &Tx, hub: &Hub, id: &str) -> Result<()> {
    tx.take_turn().await?;
    let row = find(tx, id).await?;
    if row.presence == engine::Presence::Online && row.active_jobs > 0 {
        return Err(Error::conflict("This engine is running jobs. Drain it or stop them before you remove it."));
    }
    tx.delete(engine::Entity, id).exec(tx).await?;
    tokens::revoke(tx, &row.token_id).await?;
    pipelines::forget_engine(tx, id).await?;
    metrics::forget_engine(tx, id).await?;
    logs::forget_engine(tx, id).await?;
    access::forget(tx, id).await?;
    events::append(tx, Subject::Engine, id, &describe(row)?.profile.name, "removed").await?;
    jobs::steer_held_by(tx, hub, &[id]).await
}

pub(super) async fn with_token(tx: &Tx, token: &str) -> Result<Option<engine::Model>> {
    Ok(tx.find(engine::Entity).filter(engine::Column::TokenId.eq(token)).one(tx).await?)
}

pub(super) async fn find(tx: &Tx, id: &str) -> Result<engine::Model> {
    tx.get(engine::Entity, id).await?.ok_or_else(|| Error::not_found("engine"))
}

fn describe(row: engine::Model) -> Result<Engine> {
    Ok(Engine {
        profile: decode(&row.profile)?,
        settings: decode(&row.settings)?,
        presence: row.presence.into(),
        last_seen_at: row.last_seen_at,
        active_jobs: row.active_jobs.try_into().map_err(Error::internal)?,
        vitals: row.vitals.as_deref().map(decode).transpose()?,
        id: row.id,
    })
}

fn checked(settings: &EngineSettings) -> Result<EngineSettings> {
    if settings.max_jobs == Some(0) {
        let message = "The limit on jobs must be at least 1. To keep all jobs off an engine, drain it.";
        return Err(Error::bad_request(message).at("max_jobs"));
    }
    for (field, limit) in
        [("max_cpu_percent", settings.max_cpu_percent), ("max_memory_percent", settings.max_memory_percent)]
    {
        limit.map(|percent| text::between(field, percent, 1..=100)).transpose()?;
    }
    Ok(EngineSettings { labels: text::labels("labels", &settings.labels)?, ..settings.clone() })
}
