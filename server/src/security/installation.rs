//! A hub's beginnings: its first organization and administrator, and the tokens that it leaves in its folder.

use millrace_protocol::{NewToken, Role, Setup, Subject, TokenKind};
use sea_orm::ActiveValue::Set;
use sea_orm::{ColumnTrait, EntityTrait, IntoActiveModel, QueryFilter};

use super::entities::{installation, user};
use super::{organizations, passwords, sessions, tokens, users};
use crate::data_dir::DataDir;
use crate::error::{Error, Result};
use crate::keys::{self, Keys};
use crate::store::{Actor, Store, Tx, new_id};
use crate::{Hub, StartError, events, text};

const ADMIN_TOKEN_FILE: &str = "admin.token";
const ENGINE_TOKEN_FILE: &str = "engine.token";
const FOUNDER_NAME: &str = "Administrator";
const ONLY_ROW: &str = "hub";

/// Finds or creates the first administrator, and sees to it that the folder has a token file for them.
///
/// A token is stored before its file is written, and a missing file is made anew, so a crash at any point is mended
/// by the next start.
pub async fn establish(store: &Store, data_dir: &DataDir) -> Result<Actor, StartError> {
    let known = installation::Entity::find().one(store.read_unscoped()).await.map_err(Error::from)?;
    let founder = match known {
        Some(known) => Actor::user(&known.organization_id, &known.founder_id),
        None => {
            // Any such file is from another database.
            data_dir.remove(ADMIN_TOKEN_FILE)?;
            store.write(&Actor::user(&new_id(), &new_id()), async |tx| found(tx).await).await?
        }
    };
    if data_dir.read(ADMIN_TOKEN_FILE)?.is_none() {
        let token = NewToken { name: ADMIN_TOKEN_FILE.to_owned(), kind: TokenKind::Api, days: None };
        issue_to_file(store, &founder, &token, data_dir, ADMIN_TOKEN_FILE).await?;
    }
    Ok(founder)
}

pub async fn local_engine_token(store: &Store, founder: &Actor, data_dir: &DataDir) -> Result<String, StartError> {
    if let Some(secret) = data_dir.read(ENGINE_TOKEN_FILE)?
        && tokens::identify(store, &secret).await?.is_some()
    {
        return Ok(secret);
    }
    let token = NewToken { name: "Local engine".to_owned(), kind: TokenKind::Engine, days: None };
    issue_to_file(store, founder, &token, data_dir, ENGINE_TOKEN_FILE).await
}

async fn issue_to_file(
    store: &Store,
    founder: &Actor,
    token: &NewToken,
    data_dir: &DataDir,
    file: &str,
) -> Result<String, StartError> {
    let created = store.write(founder, async |tx| tokens::create(tx, token, None).await).await?;
    data_dir.write(file, &created.token)?;
    Ok(created.token)
}

/// Creates the transaction's organization and user, unless another hub has just created its own.
async fn found(tx: &Tx) -> Result<Actor> {
    if let Some(rival) = installation::Entity::find().one(tx).await? {
        return Ok(Actor::user(&rival.organization_id, &rival.founder_id));
    }
    organizations::insert(tx, "Default").await?;
    let founder = user::Model {
        id: tx.user()?,
        organization_id: tx.organization(),
        name: FOUNDER_NAME.to_owned(),
        folded: users::folded(FOUNDER_NAME, ""),
        roles: tx.encode(&[Role::OrganizationAdministrator])?,
        is_active: true,
        is_system_administrator: true,
        setup_nonce: Some(keys::random_text()?),
        ..Default::default()
    };
    tx.insert(founder.into_active_model()).await?;
    let row =
        installation::Model { id: ONLY_ROW.to_owned(), organization_id: tx.organization(), founder_id: tx.user()? };
    tx.insert(row.into_active_model()).await?;
    Ok(tx.actor.clone())
}

/// The acting user's setup code, while they have a password to choose. It takes both the database and the keys.
pub async fn setup_code(tx: &Tx, keys: &Keys) -> Result<Option<String>> {
    Ok(users::acting(tx).await?.setup_nonce.map(|nonce| keys.fingerprint(["setup", &nonce])))
}

pub async fn complete_setup(hub: &Hub, founder: &Actor, setup: &Setup) -> Result<()> {
    check_code(&hub.store.read(founder).await?, &hub.keys, &setup.code).await?;
    let (name, email) = (text::name("name", &setup.name)?, users::normalise_email(&setup.email)?);
    let values = user::ActiveModel {
        name: Set(name.clone()),
        folded: Set(users::folded(&name, &email)),
        email: Set(Some(email.clone())),
        link_nonce: Set(None),
        password_hash: Set(Some(passwords::hash_new(&setup.password).await?)),
        setup_nonce: Set(None),
        ..Default::default()
    };
    let complete = async |tx: &Tx| {
        check_code(tx, &hub.keys, &setup.code).await?;
        users::check_email_is_free(tx, &email, &tx.user()?).await?;
        tx.swap(tx.update(&tx.user()?, values.clone()).filter(user::Column::SetupNonce.is_not_null())).await?;
        events::append(tx, Subject::User, &tx.user()?, &name, "set_up").await
    };
    hub.store.write(founder, complete).await
}

pub async fn reopen_setup(tx: &Tx) -> Result<()> {
    let values = user::ActiveModel {
        password_hash: Set(None),
        setup_nonce: Set(Some(keys::random_text()?)),
        ..Default::default()
    };
    tx.swap(tx.update(&tx.user()?, values)).await?;
    sessions::end_all(tx, &tx.user()?).await?;
    events::append(tx, Subject::User, &tx.user()?, &users::acting(tx).await?.name, "password_reset").await
}

async fn check_code(tx: &Tx, keys: &Keys, given: &str) -> Result<()> {
    let code =
        setup_code(tx, keys).await?.ok_or_else(|| Error::conflict("This hub is set up already. Sign in instead."))?;
    // Hashes are compared, so that the time taken says nothing about the code.
    if keys::hash(given.trim()) != keys::hash(&code) {
        return Err(
            Error::forbidden("This setup code is wrong. Open the link that the hub printed as it started.").at("code")
        );
    }
    Ok(())
}
