//! Signing in to the engine, and the guard before every other route of Home.

use axum::Json;
use axum::extract::{Request, State};
use axum::http::{HeaderMap, StatusCode, header};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use millrace_protocol::{ChangePassword, Setup, SetupStatus, SignIn, User};

use super::{Body, This};
use crate::Engine;
use crate::api::access::bearer;
use crate::api::{Refusal, blocking};
use crate::home::SESSION_SECONDS;

pub async fn guard(State(engine): This, request: Request, next: Next) -> Result<Response, Refusal> {
    admit(&engine, request.headers())?;
    Ok(next.run(request).await)
}

pub fn admit(engine: &Engine, headers: &HeaderMap) -> Result<(), Refusal> {
    let account = &engine.home.account;
    if account.has_token(bearer(headers)) {
        return Ok(());
    }
    if !session_key(engine, headers).is_some_and(|key| account.has_session(key)) {
        let message = "Sign in to the engine, or send the token in its data folder's admin.token.";
        return Err(Refusal::new(StatusCode::UNAUTHORIZED, "unauthorized", message));
    }
    // A browser sends the cookie for a page on any port of this host, but it also says which page that is.
    let text = |name| headers.get(name).map(|value| value.to_str().unwrap_or_default());
    let is_own = |origin: &str| {
        origin == engine.profile.borrow().public_url
            || origin.split_once("://").map(|(_, host)| host) == text(header::HOST)
    };
    let foreign =
        || Refusal::new(StatusCode::FORBIDDEN, "forbidden", "Only the engine's own pages may use its session.");
    text(header::ORIGIN).is_none_or(is_own).then_some(()).ok_or_else(foreign)
}

pub async fn setup_status(State(engine): This) -> Json<SetupStatus> {
    Json(SetupStatus { needed: engine.home.account.setup_code().is_some(), has_sso: false })
}

pub async fn set_up(State(engine): This, setup: Body<Setup>) -> Result<Response, Refusal> {
    let setup = setup?.0;
    let key = blocking(&engine, move |engine| engine.home.account.set_up(&setup)).await?;
    Ok((cookie(&engine, &key, SESSION_SECONDS), Json(engine.home.account.user())).into_response())
}

pub async fn sign_in(State(engine): This, credentials: Body<SignIn>) -> Result<Response, Refusal> {
    let credentials = credentials?.0;
    let key = blocking(&engine, move |engine| engine.home.account.sign_in(&credentials)).await?;
    Ok((cookie(&engine, &key, SESSION_SECONDS), Json(engine.home.account.user())).into_response())
}

pub async fn user(State(engine): This) -> Json<User> {
    Json(engine.home.account.user())
}

pub async fn sign_out(State(engine): This, headers: HeaderMap) -> Result<Response, Refusal> {
    let key = session_key(&engine, &headers).unwrap_or_default().to_owned();
    blocking(&engine, move |engine| engine.home.account.sign_out(&key)).await?;
    Ok((StatusCode::NO_CONTENT, cookie(&engine, "", 0)).into_response())
}

pub async fn change_password(State(engine): This, change: Body<ChangePassword>) -> Result<Response, Refusal> {
    let change = change?.0;
    let key = blocking(&engine, move |engine| engine.home.account.change_password(&change)).await?;
    Ok((StatusCode::NO_CONTENT, cookie(&engine, &key, SESSION_SECONDS)).into_response())
}

/// The hub and the engines of one host share its cookies, so each has a name of its own.
fn cookie_name(engine: &Engine) -> String {
    let own: String = engine.data_dir.instance().chars().filter(char::is_ascii_alphanumeric).take(12).collect();
    format!("millrace_engine_{own}")
}

fn cookie(engine: &Engine, key: &str, seconds: i64) -> [(header::HeaderName, String); 1] {
    let secure = if engine.profile.borrow().public_url.starts_with("https:") { "; Secure" } else { "" };
    let name = cookie_name(engine);
    [(header::SET_COOKIE, format!("{name}={key}; Path=/; Max-Age={seconds}; HttpOnly; SameSite=Strict{secure}"))]
}

fn session_key<'a>(engine: &Engine, headers: &'a HeaderMap) -> Option<&'a str> {
    let lines = headers.get_all(header::COOKIE).into_iter().filter_map(|line| line.to_str().ok());
    let name = cookie_name(engine);
    lines.flat_map(|line| line.split(';')).find_map(|pair| pair.trim().strip_prefix(&name)?.strip_prefix('='))
}
