//! Browser sessions, kept in the database so that they outlive a restart and hold on every hub.

use millrace_protocol::{MAX_SESSION_HOURS, Named, OpenSession, OrganizationSettings, Subject, User};
use sea_orm::ActiveValue::Set;
use sea_orm::sea_query::{Expr, ExprTrait};
use sea_orm::{ColumnTrait, EntityTrait, IntoActiveModel, QueryFilter, QueryOrder, Select};
use serde::{Deserialize, Serialize};
use time::{Duration, OffsetDateTime};
use tower_sessions::cookie::SameSite;
use tower_sessions::session::{Id, Record};
use tower_sessions::{Expiry, Session, SessionManagerLayer, SessionStore, session_store};

use super::entities::session::{self, Column};
use super::entities::user;
use super::users;
use crate::error::{Error, Result};
use crate::store::{Actor, Origin, Store, Tx, decode, new_id};
use crate::{Hub, events, keys, organization};

const HOLDER: &str = "holder";
/// A session's use is noted this often at most.
const TOUCH_MILLIS: i64 = 60_000;

/// All that a session holds.
#[derive(Serialize, Deserialize)]
struct Holder {
    organization: String,
    user: String,
    address: Option<String>,
    browser: Option<String>,
}

/// Cookies take no notice of ports, so two hubs on one host need different names.
pub(super) fn cookie_name(hub: &Hub) -> String {
    format!("millrace-{}", &keys::hash(&hub.founder.organization)[..8])
}

pub fn layer(hub: &Hub) -> SessionManagerLayer<Sessions> {
    SessionManagerLayer::new(Sessions(hub.store.clone()))
        .with_name(cookie_name(hub))
        .with_http_only(true)
        .with_same_site(SameSite::Strict)
        .with_secure(hub.is_secure())
        .with_expiry(Expiry::OnInactivity(Duration::hours(MAX_SESSION_HOURS.into())))
}

/// Signs the user in, under a new id, so that a cookie planted beforehand is worth nothing.
pub(super) async fn welcome(hub: &Hub, session: &Session, actor: &Actor) -> Result<User> {
    let Actor { organization, user, origin: Origin { address, browser, .. } } = actor.clone();
    let user = user.ok_or_else(|| Error::internal("the hub cannot sign in"))?;
    session.cycle_id().await?;
    session.insert(HOLDER, Holder { organization, user, address, browser }).await?;
    users::current(&hub.store.read(actor).await?).await
}

pub(super) async fn actor(session: &Session) -> Result<Option<Actor>> {
    Ok(session.get::<Holder>(HOLDER).await?.map(|holder| Actor::user(&holder.organization, &holder.user)))
}

pub(super) async fn is_live(tx: &Tx, id: &Id) -> Result<bool> {
    let row = tx.find(session::Entity).filter(Column::Hash.eq(hash(id))).one(tx).await?;
    Ok(row.is_some_and(|row| row.is_live(tx.now)))
}

/// The last used first.
pub(super) async fn list(tx: &Tx, current: Option<&Id>) -> Result<Vec<OpenSession>> {
    let mut rows = visible(tx).await?.order_by_desc(Column::LastSeenAt).all(tx).await?;
    rows.retain(|row| row.is_live(tx.now));
    let names = users::names(tx, rows.iter().map(|row| row.user_id.clone()).collect()).await?;
    let describe = |row: session::Model| {
        let Holder { address, browser, .. } = decode(&row.holder)?;
        Ok(OpenSession {
            is_current: current.is_some_and(|id| hash(id) == row.hash),
            id: row.id,
            user: Named { name: names.get(&row.user_id).cloned().unwrap_or_default(), id: row.user_id },
            started_at: row.started_at,
            last_seen_at: row.last_seen_at,
            address,
            browser,
        })
    };
    rows.into_iter().map(describe).collect()
}

/// Ends one of the sessions that [`list`] shows.
pub(super) async fn end(tx: &Tx, id: &str) -> Result<()> {
    let (row, rights) = (tx.get(session::Entity, id).await?, tx.rights().await?);
    let row = row.filter(|row| rights.is_administrator() || tx.actor.user.as_ref() == Some(&row.user_id));
    remove(tx, &row.ok_or_else(|| Error::not_found("session"))?, "session_ended").await
}

/// The caller records why, which closes their sockets.
pub(super) async fn end_all(tx: &Tx, user: &str) -> Result<()> {
    end_all_but(tx, user, None).await
}

pub(super) async fn end_all_but(tx: &Tx, user: &str, kept: Option<&Id>) -> Result<()> {
    let others = Column::Hash.ne(kept.map(hash).unwrap_or_default());
    tx.delete_all(session::Entity).filter(Column::UserId.eq(user)).filter(others).exec(tx).await?;
    Ok(())
}

/// Applies an organization's new time-outs to its open sessions.
pub async fn retime(tx: &Tx, settings: &OrganizationSettings) -> Result<()> {
    let (lifetime, idle_millis) = limits(settings);
    let open =
        Column::ExpiresAt.gt(tx.now).and(Expr::col(Column::LastSeenAt).add(Expr::col(Column::IdleMillis)).gt(tx.now));
    let update = tx.update_all(session::ActiveModel { idle_millis: Set(idle_millis), ..Default::default() });
    update.col_expr(Column::ExpiresAt, Expr::col(Column::StartedAt).add(lifetime)).filter(open).exec(tx).await?;
    Ok(())
}

pub async fn prune(store: &Store, now: i64) -> Result<()> {
    session::Entity::delete_many().filter(Column::ExpiresAt.lt(now)).exec(store.write_unscoped()).await?;
    Ok(())
}

async fn visible(tx: &Tx) -> Result<Select<session::Entity>> {
    let all = tx.find(session::Entity);
    Ok(if tx.rights().await?.is_administrator() { all } else { all.filter(Column::UserId.eq(tx.user()?)) })
}

async fn remove(tx: &Tx, row: &session::Model, action: &'static str) -> Result<()> {
    tx.delete(session::Entity, &row.id).exec(tx).await?;
    events::append(tx, Subject::User, &row.user_id, &users::name(tx, &row.user_id).await?, action).await
}

/// How long a session lasts in all, and unused.
fn limits(settings: &OrganizationSettings) -> (i64, i64) {
    (i64::from(settings.session_hours) * 3_600_000, i64::from(settings.session_idle_minutes) * 60_000)
}

fn hash(id: &Id) -> String {
    keys::hash(&id.to_string())
}

impl session::Model {
    fn is_live(&self, now: i64) -> bool {
        now < self.expires_at && now < self.last_seen_at + self.idle_millis
    }
}

/// The store that tower-sessions calls. It holds sessions of signed-in users only, which never change.
#[derive(Debug, Clone)]
pub struct Sessions(Store);

impl Sessions {
    async fn insert(&self, record: &Record) -> Result<()> {
        let holder = record.data.get(HOLDER).ok_or_else(|| Error::internal("a session has no user"))?;
        let Holder { organization, user, address, .. } = Holder::deserialize(holder).map_err(Error::internal)?;
        let insert = async |tx: &Tx| {
            let (lifetime, idle_millis) = limits(&organization::settings(tx).await?);
            let row = session::Model {
                id: new_id(),
                organization_id: tx.organization(),
                hash: hash(&record.id),
                user_id: tx.user()?,
                holder: tx.encode(holder)?,
                started_at: tx.now,
                last_seen_at: tx.now,
                idle_millis,
                expires_at: tx.now + lifetime,
            };
            tx.insert(row.into_active_model()).await?;
            tx.swap(tx.update(&user, user::ActiveModel { signed_in_at: Set(Some(tx.now)), ..Default::default() }))
                .await?;
            events::append(tx, Subject::User, &user, &users::name(tx, &user).await?, "signed_in").await
        };
        let origin = Origin { address, ..Origin::default() };
        self.0.write(&Actor { origin, ..Actor::user(&organization, &user) }, insert).await
    }

    async fn row(&self, id: &Id) -> Result<Option<session::Model>> {
        Ok(session::Entity::find().filter(Column::Hash.eq(hash(id))).one(self.0.read_unscoped()).await?)
    }

    async fn record(&self, id: &Id) -> Result<Option<Record>> {
        let now = self.0.now().await?;
        let Some(row) = self.row(id).await?.filter(|row| row.is_live(now)) else { return Ok(None) };
        if now > row.last_seen_at + TOUCH_MILLIS {
            let touch = session::Entity::update_many().col_expr(Column::LastSeenAt, Expr::value(now));
            touch.filter(Column::Id.eq(&row.id)).exec(self.0.write_unscoped()).await?;
        }
        let expiry_date = OffsetDateTime::from_unix_timestamp(row.expires_at / 1000).map_err(Error::internal)?;
        Ok(Some(Record { id: *id, data: [(HOLDER.to_owned(), decode(&row.holder)?)].into(), expiry_date }))
    }

    async fn sign_out(&self, id: &Id) -> Result<()> {
        let Some(row) = self.row(id).await? else { return Ok(()) };
        let origin = Origin { address: decode::<Holder>(&row.holder)?.address, ..Origin::default() };
        let actor = Actor { origin, ..Actor::user(&row.organization_id, &row.user_id) };
        self.0.write(&actor, async |tx| remove(tx, &row, "signed_out").await).await
    }
}

#[async_trait::async_trait]
impl SessionStore for Sessions {
    async fn create(&self, record: &mut Record) -> session_store::Result<()> {
        Ok(self.insert(record).await?)
    }

    async fn save(&self, _: &Record) -> session_store::Result<()> {
        Err(Error::internal("a session was changed after it began").into())
    }

    async fn load(&self, id: &Id) -> session_store::Result<Option<Record>> {
        Ok(self.record(id).await?)
    }

    async fn delete(&self, id: &Id) -> session_store::Result<()> {
        Ok(self.sign_out(id).await?)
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
