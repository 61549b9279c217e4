//! Setup, sign-in and tokens over HTTP.

use axum::extract::State;
use axum::http::StatusCode;
use millrace_protocol::{CreatedToken, NewToken, Setup, SetupStatus, SignIn, Token, User};
use tower_sessions::Session;
use utoipa_axum::routes;

use super::{Caller, installation, sessions, tokens, users};
use crate::Hub;
use crate::error::Result;
use crate::http::{Json, Path, Routes};
use crate::store::Actor;

pub fn public_routes() -> Routes {
    Routes::new().routes(routes!(get_setup_status, set_up)).routes(routes!(sign_in))
}

pub fn routes() -> Routes {
    Routes::new()
        .routes(routes!(get_current_user, sign_out))
        .routes(routes!(list_tokens, create_token))
        .routes(routes!(delete_token))
}

/// Tells whether the first administrator has yet to choose a password.
#[utoipa::path(get, path = "/setup", tag = "security", responses((status = OK, body = SetupStatus)))]
async fn get_setup_status(State(hub): State<Hub>) -> Result<Json<SetupStatus>> {
    let code = installation::setup_code(&hub.store.read(&hub.founder).await?, &hub.keys).await?;
    Ok(Json(SetupStatus { needed: code.is_some() }))
}

/// Gives the first administrator a name and a password, and signs them in.
#[utoipa::path(post, path = "/setup", tag = "security", responses((status = OK, body = User)))]
async fn set_up(State(hub): State<Hub>, session: Session, Json(setup): Json<Setup>) -> Result<Json<User>> {
    installation::complete_setup(&hub, &setup).await?;
    welcome(&hub, &session, &hub.founder).await
}

/// Signs in, and sets the session's cookie.
#[utoipa::path(post, path = "/session", tag = "security", responses((status = OK, body = User)))]
async fn sign_in(State(hub): State<Hub>, session: Session, Json(attempt): Json<SignIn>) -> Result<Json<User>> {
    welcome(&hub, &session, &users::authenticate(&hub, &attempt).await?).await
}

async fn welcome(hub: &Hub, session: &Session, actor: &Actor) -> Result<Json<User>> {
    sessions::begin(session, actor).await?;
    users::current(&hub.store.read(actor).await?).await.map(Json)
}

/// Tells who the caller is.
#[utoipa::path(get, path = "/session", tag = "security", responses((status = OK, body = User)))]
async fn get_current_user(caller: Caller, State(hub): State<Hub>) -> Result<Json<User>> {
    users::current(&hub.store.read(&caller.actor).await?).await.map(Json)
}

/// Ends the session.
#[utoipa::path(delete, path = "/session", tag = "security", responses((status = NO_CONTENT)))]
async fn sign_out(_: Caller, session: Session) -> Result<StatusCode> {
    session.flush().await?;
    Ok(StatusCode::NO_CONTENT)
}

/// Lists the caller's API tokens and the organization's engine tokens, newest first.
#[utoipa::path(get, path = "/tokens", tag = "security", responses((status = OK, body = Vec<Token>)))]
async fn list_tokens(caller: Caller, State(hub): State<Hub>) -> Result<Json<Vec<Token>>> {
    tokens::list(&hub.store.read(&caller.actor).await?).await.map(Json)
}

/// Creates a token, and shows it this once.
#[utoipa::path(post, path = "/tokens", tag = "security", responses((status = OK, body = CreatedToken)))]
async fn create_token(caller: Caller, State(hub): State<Hub>, Json(new): Json<NewToken>) -> Result<Json<CreatedToken>> {
    hub.store.write(&caller.actor, async |tx| tokens::create(tx, &new).await).await.map(Json)
}

/// Revokes a token, and closes the sockets that were opened with it.
#[utoipa::path(delete, path = "/tokens/{id}", tag = "security", responses((status = NO_CONTENT)))]
async fn delete_token(caller: Caller, State(hub): State<Hub>, Path(id): Path<String>) -> Result<StatusCode> {
    hub.store.write(&caller.actor, async |tx| tokens::delete(tx, &id).await).await?;
    Ok(StatusCode::NO_CONTENT)
}
