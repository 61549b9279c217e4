//! Setup, sessions and tokens.

use futures_util::future::join_all;
use millrace_protocol::{Change, SetupStatus, Subject, Token, User};
use serde_json::{Value, json};

use crate::harness::{EMAIL, PASSWORD, World, copying, on_every_database};

on_every_database!(
    the_setup_link_works_once,
    a_session_lasts_until_it_is_ended,
    resetting_the_password_ends_sessions_and_reopens_setup,
    a_token_works_until_it_is_revoked,
    live_updates_follow_changes_until_sign_out,
);

fn sign_in(email: &str, password: &str) -> Value {
    json!({"email": email, "password": password})
}

async fn the_setup_link_works_once(world: World) {
    let code = world.setup_code().await;
    let world = world.restart().await;
    let stranger = world.stranger();
    let setup = |code: &str, email, password| json!({"code": code, "name": "A", "email": email, "password": password});
    assert!(stranger.get("/setup").await.ok::<SetupStatus>().needed);
    stranger.post("/setup", setup("guess", EMAIL, PASSWORD)).await.refused(403);
    assert_eq!(stranger.post("/setup", setup(&code, EMAIL, "short")).await.bad_field(), "password");
    assert_eq!(stranger.post("/setup", setup(&code, "nobody", PASSWORD)).await.bad_field(), "email");

    let rivals = join_all([0; 3].map(|_| stranger.post("/setup", setup(&code, EMAIL, PASSWORD)))).await;
    let mut statuses: Vec<_> = rivals.iter().map(|reply| reply.status).collect();
    statuses.sort_unstable();
    assert_eq!(statuses, [200, 409, 409]);
    assert!(!stranger.get("/setup").await.ok::<SetupStatus>().needed);
    assert_eq!(world.hub.setup_link().await.unwrap(), None);
    assert!(world.database.column("users", "password_hash").await[0].starts_with("$argon2id$"));
}

async fn a_session_lasts_until_it_is_ended(world: World) {
    let first = world.browser().await;
    let wrong_password = first.post("/session", sign_in(EMAIL, "a wrong password")).await.refused(401);
    assert_eq!(first.post("/session", sign_in("who@example.test", PASSWORD)).await.refused(401), wrong_password);

    let reply = first.post("/session", sign_in(" Admin@Example.TEST ", PASSWORD)).await;
    let attributes = reply.header("set-cookie");
    assert!(
        attributes.contains("HttpOnly") && attributes.contains("SameSite=Strict") && !attributes.contains("Secure")
    );
    first.get("/session").await.refused(401);
    let value = reply.cookie().split_once('=').unwrap().1;
    assert!(!world.database.column("sessions", "hash").await.concat().contains(value));

    let world = world.restart().await;
    let second = world.stranger().with_header("cookie", reply.cookie());
    assert_eq!(second.get("/session").await.ok::<User>().name, "First Admin");
    second.delete("/session").await.done();
    second.get("/session").await.refused(401);

    let reply = world.stranger().post("/session", sign_in(EMAIL, PASSWORD)).await;
    world.database.execute("UPDATE sessions SET expires_at = 1000").await;
    world.stranger().with_header("cookie", reply.cookie()).get("/session").await.refused(401);
}

async fn resetting_the_password_ends_sessions_and_reopens_setup(world: World) {
    let first_code = world.setup_code().await;
    let browser = world.browser().await;
    world.hub.reset_admin_password().await.unwrap();
    browser.get("/session").await.refused(401);
    world.stranger().post("/session", sign_in(EMAIL, PASSWORD)).await.refused(401);
    assert_ne!(world.setup_code().await, first_code);
    world.browser().await.get("/session").await.ok::<User>();
}

async fn a_token_works_until_it_is_revoked(world: World) {
    let created = world.admin.token("api").await;
    let script = world.stranger().with_token(&created.token);
    let listed: Vec<Token> = script.get("/tokens").await.ok();
    assert_eq!(listed.iter().map(|token| token.name.as_str()).collect::<Vec<_>>(), ["For a test", "admin.token"]);
    assert!(!world.database.column("tokens", "hash").await.contains(&created.token));

    let live = script.open("/live").await.unwrap();
    world.admin.delete(&format!("/tokens/{}", created.id)).await.done();
    script.get("/tokens").await.refused(401);
    live.await_close().await;
    world.admin.delete(&format!("/tokens/{}", created.id)).await.refused(404);
}

async fn live_updates_follow_changes_until_sign_out(world: World) {
    let browser = world.browser().await;
    let mut live = browser.open("/live").await.unwrap();
    let id = world.admin.published(&copying("Copy")).await;
    let mut heard = Vec::new();
    while heard.len() < 2 {
        let change: Change = live.receive().await.unwrap();
        heard.extend((change.subject == Subject::Pipeline).then_some((change.id, change.action)));
    }
    assert_eq!(heard, [(id.clone(), "created".to_owned()), (id, "published".to_owned())]);
    browser.delete("/session").await.done();
    live.await_close().await;
}

#[tokio::test]
async fn a_page_of_another_origin_cannot_use_the_cookie() {
    let world = World::new().await;
    let (browser, body) = (world.browser().await, json!({"name": "Mine"}));
    for origin in ["http://127.0.0.1:1", "null", "http://hub.test.example.test"] {
        let page = browser.with_header("origin", origin);
        page.post("/pipelines", body.clone()).await.refused(403);
        page.post("/session", sign_in(EMAIL, PASSWORD)).await.refused(403);
        assert_eq!(page.open("/live").await.err(), Some(403));
    }
    for origin in ["http://hub.test".to_owned(), format!("http://{}", browser.address)] {
        let page = browser.with_header("origin", &origin);
        page.post("/pipelines", body.clone()).await.ok::<Value>();
        assert!(page.open("/live").await.is_ok());
    }
}

#[tokio::test]
async fn behind_https_the_cookie_is_secure() {
    let mut world = World::new().await;
    world.config.origins = vec!["https://hub.test/".to_owned()];
    let world = world.restart().await;
    assert!(world.hub.setup_link().await.unwrap().unwrap().starts_with("https://hub.test/setup#"));
    world.browser().await;
    assert!(world.stranger().post("/session", sign_in(EMAIL, PASSWORD)).await.header("set-cookie").contains("Secure"));
}

#[tokio::test]
async fn guessing_is_throttled() {
    let world = World::new().await;
    let stranger = world.stranger();
    let guesses = join_all([0; 12].map(|_| stranger.post("/session", sign_in(EMAIL, "a wrong password")))).await;
    let count = |status| guesses.iter().filter(|reply| reply.status == status).count();
    assert_eq!((count(401), count(429)), (10, 2));
}
