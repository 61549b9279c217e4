//! Browser sessions, kept in the database so that they outlive a restart and hold on every hub.

use millrace_protocol::Subject;
use sea_orm::ActiveValue::Set;
use sea_orm::{ColumnTrait, EntityTrait, IntoActiveModel, QueryFilter};
use serde_json::Value;
use time::{Duration, OffsetDateTime};
use tower_sessions::cookie::SameSite;
use tower_sessions::session::{Id, Record};
use tower_sessions::{Expiry, Session, SessionManagerLayer, SessionStore, session_store};

use super::entities::session;
use crate::error::{Error, Result};
use crate::store::{Actor, Store, Tx, decode};
use crate::{Hub, events, keys};

const LIFETIME: Duration = Duration::days(14);
const ORGANIZATION: &str = "organization";
const USER: &str = "user";

pub fn layer(hub: &Hub) -> SessionManagerLayer<Sessions> {
    // Cookies take no notice of ports, so two hubs on one host need different names.
    let name = format!("millrace-{}", &keys::hash(&hub.founder.organization)[..8]);
    SessionManagerLayer::new(Sessions(hub.store.clone()))
        .with_name(name)
        .with_http_only(true)
        .with_same_site(SameSite::Strict)
        .with_secure(hub.origins[0].starts_with("https:"))
        .with_expiry(Expiry::OnInactivity(LIFETIME))
}

/// Signs the user in, under a new id, so that a cookie planted beforehand is worth nothing.
pub async fn begin(session: &Session, actor: &Actor) -> Result<()> {
    session.cycle_id().await?;
    session.insert(ORGANIZATION, &actor.organization).await?;
    Ok(session.insert(USER, &actor.user).await?)
}

pub async fn actor(session: &Session) -> Result<Option<Actor>> {
    Ok(actor_of(session.get_value(ORGANIZATION).await?.as_ref(), session.get_value(USER).await?.as_ref()))
}

pub async fn is_live(tx: &Tx, id: &Id) -> Result<bool> {
    let row = tx.find(session::Entity).filter(session::Column::Id.eq(row_id(id))).one(tx).await?;
    Ok(row.is_some_and(|row| row.expires_at > tx.now))
}

pub async fn end_all(tx: &Tx, user: &str) -> Result<()> {
    tx.delete_all(session::Entity).filter(session::Column::UserId.eq(user)).exec(tx).await?;
    Ok(())
}

pub async fn prune(store: &Store, now: i64) -> Result<()> {
    session::Entity::delete_many().filter(session::Column::ExpiresAt.lt(now)).exec(store.write_unscoped()).await?;
    Ok(())
}

fn actor_of(organization: Option<&Value>, user: Option<&Value>) -> Option<Actor> {
    Some(Actor::user(organization?.as_str()?, user?.as_str()?))
}

fn row_id(id: &Id) -> String {
    keys::hash(&id.to_string())
}

/// The store that tower-sessions calls. It holds sessions of signed-in users only.
#[derive(Debug, Clone)]
pub struct Sessions(Store);

impl Sessions {
    async fn put(&self, record: &Record, is_new: bool) -> Result<()> {
        let actor = actor_of(record.data.get(ORGANIZATION), record.data.get(USER));
        let actor = actor.ok_or_else(|| Error::internal("a session has no user"))?;
        let put = async |tx: &Tx| {
            let (id, user_id, data) = (row_id(&record.id), tx.user()?, tx.encode(&record.data)?);
            let expires_at = record.expiry_date.unix_timestamp() * 1000;
            if is_new {
                let row = session::Model { id, organization_id: tx.organization(), user_id, data, expires_at };
                tx.insert(row.into_active_model()).await?;
                return events::append(tx, Subject::User, &tx.user()?, "signed_in").await;
            }
            // A session that has ended meanwhile is not brought back.
            let values = session::ActiveModel { data: Set(data), expires_at: Set(expires_at), ..Default::default() };
            tx.update(&id, values).exec(tx).await?;
            Ok(())
        };
        self.0.write(&actor, put).await
    }

    async fn row(&self, id: &Id) -> Result<Option<session::Model>> {
        Ok(session::Entity::find_by_id(row_id(id)).one(self.0.read_unscoped()).await?)
    }

    async fn record(&self, id: &Id) -> Result<Option<Record>> {
        let Some(row) = self.row(id).await? else { return Ok(None) };
        let expiry_date = OffsetDateTime::from_unix_timestamp(row.expires_at / 1000).map_err(Error::internal)?;
        let record = Record { id: *id, data: decode(&row.data)?, expiry_date };
        Ok((expiry_date > OffsetDateTime::now_utc()).then_some(record))
    }

    async fn remove(&self, id: &Id) -> Result<()> {
        let Some(row) = self.row(id).await? else { return Ok(()) };
        let remove = async |tx: &Tx| {
            tx.delete(session::Entity, &row.id).exec(tx).await?;
            events::append(tx, Subject::User, &row.user_id, "signed_out").await
        };
        self.0.write(&Actor::user(&row.organization_id, &row.user_id), remove).await
    }
}

#[async_trait::async_trait]
impl SessionStore for Sessions {
    async fn create(&self, record: &mut Record) -> session_store::Result<()> {
        Ok(self.put(record, true).await?)
    }

    async fn save(&self, record: &Record) -> session_store::Result<()> {
        Ok(self.put(record, false).await?)
    }

    async fn load(&self, id: &Id) -> session_store::Result<Option<Record>> {
        Ok(self.record(id).await?)
    }

    async fn delete(&self, id: &Id) -> session_store::Result<()> {
        Ok(self.remove(id).await?)
    }
}

impl From<Error> for session_store::Error {
    fn from(error: Error) -> Self {
        Self::Backend(error.to_string())
    }
}

impl From<tower_sessions::session::Error> for Error {
    fn from(error: tower_sessions::session::Error) -> Self {
        Self::internal(error)
    }
}
