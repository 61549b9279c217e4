//! Setup, signing in, passwords, sessions and tokens.

use axum::Extension;
use axum::extract::State;
use axum::http::StatusCode;
use millrace_protocol::{
    ChangePassword, ChoosePassword, CreatedToken, NewToken, OpenSession, Setup, SetupStatus, SignIn, Token, User,
};
use tower_sessions::Session;
use utoipa_axum::routes;

use crate::Hub;
use crate::access::may;
use crate::error::Result;
use crate::http::{Json, Path, Routes};
use crate::security::{Caller, installation, links, sessions, sso, tokens, users};
use crate::store::{Actor, Origin};

pub fn public_routes() -> Routes {
    Routes::new().routes(routes!(get_setup_status, set_up)).routes(routes!(sign_in)).routes(routes!(choose_password))
}

pub fn routes() -> Routes {
    Routes::new()
        .routes(routes!(get_current_user, sign_out))
        .routes(routes!(change_password))
        .routes(routes!(list_sessions))
        .routes(routes!(end_session))
        .routes(routes!(list_tokens, create_token))
        .routes(routes!(delete_token))
}

/// Tells whether the first administrator has yet to choose a password.
#[utoipa::path(get, path = "/setup", tag = "security", responses((status = OK, body = SetupStatus)))]
async fn get_setup_status(State(hub): State<Hub>) -> Result<Json<SetupStatus>> {
    let code = installation::setup_code(&hub.store.read(&hub.founder).await?, &hub.keys).await?;
    Ok(Json(SetupStatus { needed: code.is_some(), has_sso: sso::is_offered(&hub.store).await? }))
}

/// Gives the first administrator a name and a password, and signs them in.
#[utoipa::path(post, path = "/setup", tag = "security", responses((status = OK, body = User)))]
async fn set_up(
    State(hub): State<Hub>,
    Extension(origin): Extension<Origin>,
    session: Session,
    Json(setup): Json<Setup>,
) -> Result<Json<User>> {
    let founder = Actor { origin, ..hub.founder.clone() };
    installation::complete_setup(&hub, &founder, &setup).await?;
    welcome(&hub, &session, &founder).await
}

/// Signs in, and sets the session's cookie.
#[utoipa::path(post, path = "/session", tag = "security", responses((status = OK, body = User)))]
async fn sign_in(
    State(hub): State<Hub>,
    Extension(origin): Extension<Origin>,
    session: Session,
    Json(attempt): Json<SignIn>,
) -> Result<Json<User>> {
    welcome(&hub, &session, &users::authenticate(&hub, &attempt, origin).await?).await
}

/// Sets the password of the user whose link this is, and signs them in.
#[utoipa::path(post, path = "/password", tag = "security", responses((status = OK, body = User)))]
async fn choose_password(
    State(hub): State<Hub>,
    Extension(origin): Extension<Origin>,
    session: Session,
    Json(choice): Json<ChoosePassword>,
) -> Result<Json<User>> {
    welcome(&hub, &session, &links::redeem(&hub, &choice, origin).await?).await
}

/// For someone who has given a password.
async fn welcome(hub: &Hub, session: &Session, actor: &Actor) -> Result<Json<User>> {
    sso::check_password_allowed(&hub.store.read(actor).await?).await?;
    sessions::welcome(hub, session, actor).await.map(Json)
}

/// Tells who the caller is.
#[utoipa::path(get, path = "/session", tag = "security", responses((status = OK, body = User)))]
async fn get_current_user(caller: Caller<may::Enter>, State(hub): State<Hub>) -> Result<Json<User>> {
    users::current(&hub.store.read(&caller.actor).await?).await.map(Json)
}

/// Ends the session.
#[utoipa::path(delete, path = "/session", tag = "security", responses((status = NO_CONTENT)))]
async fn sign_out(_: Caller<may::Enter>, session: Session) -> Result<StatusCode> {
    session.flush().await?;
    Ok(StatusCode::NO_CONTENT)
}

/// Changes the caller's password, and ends their other sessions.
#[utoipa::path(put, path = "/session/password", tag = "security", responses((status = NO_CONTENT)))]
async fn change_password(
    caller: Caller<may::Enter>,
    State(hub): State<Hub>,
    Json(change): Json<ChangePassword>,
) -> Result<StatusCode> {
    users::change_password(&hub, &caller, &change).await?;
    Ok(StatusCode::NO_CONTENT)
}

/// Lists the caller's sessions or, for an administrator, everyone's, the last used first.
#[utoipa::path(get, path = "/sessions", tag = "security", responses((status = OK, body = Vec<OpenSession>)))]
async fn list_sessions(caller: Caller<may::Enter>, State(hub): State<Hub>) -> Result<Json<Vec<OpenSession>>> {
    sessions::list(&hub.store.read(&caller.actor).await?, caller.session()).await.map(Json)
}

/// Ends one of the sessions that the caller can list, and closes its sockets.
#[utoipa::path(delete, path = "/sessions/{id}", tag = "security", responses((status = NO_CONTENT)))]
async fn end_session(caller: Caller<may::Enter>, State(hub): State<Hub>, Path(id): Path<String>) -> Result<StatusCode> {
    hub.store.write(&caller.actor, async |tx| sessions::end(tx, &id).await).await?;
    Ok(StatusCode::NO_CONTENT)
}

/// Lists the tokens that the caller has created or, for an administrator, everyone's, newest first.
#[utoipa::path(get, path = "/tokens", tag = "security", responses((status = OK, body = Vec<Token>)))]
async fn list_tokens(caller: Caller<may::Enter>, State(hub): State<Hub>) -> Result<Json<Vec<Token>>> {
    tokens::list(&hub.store.read(&caller.actor).await?).await.map(Json)
}

/// Creates a token, and shows it this once. One for an engine takes the role Engine Administrator.
#[utoipa::path(post, path = "/tokens", tag = "security", responses((status = OK, body = CreatedToken)))]
async fn create_token(
    caller: Caller<may::Enter>,
    State(hub): State<Hub>,
    Json(new): Json<NewToken>,
) -> Result<Json<CreatedToken>> {
    hub.store.write(&caller.actor, async |tx| tokens::create_for(tx, &caller, &new).await).await.map(Json)
}

/// Revokes one of the tokens that the caller can list, and closes the sockets that were opened with it.
#[utoipa::path(delete, path = "/tokens/{id}", tag = "security", responses((status = NO_CONTENT)))]
async fn delete_token(
    caller: Caller<may::Enter>,
    State(hub): State<Hub>,
    Path(id): Path<String>,
) -> Result<StatusCode> {
    hub.store.write(&caller.actor, async |tx| tokens::delete(tx, &id).await).await?;
    Ok(StatusCode::NO_CONTENT)
}
