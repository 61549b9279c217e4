//! Ending sessions, their time-outs, and tokens that expire.

use millrace_protocol::{CreatedToken, OpenSession, Token, User};
use serde_json::{Value, json};

use crate::harness::{Client, PASSWORD, World, on_every_database};

on_every_database!(
    sessions_are_listed_and_ended,
    a_shorter_time_out_applies_to_open_sessions,
    a_token_expires_with_those_that_it_made,
);

async fn sign_in(world: &World, password: &str) -> Client {
    let (stranger, attempt) = (world.stranger(), json!({"email": "ann@example.test", "password": password}));
    stranger
        .with_header("cookie", stranger.with_header("user-agent", "Laptop").post("/session", attempt).await.cookie())
}

async fn sessions_are_listed_and_ended(world: World) {
    let (ann, _bob) = (world.person("Ann", &[]).await, world.person("Bob", &[]).await);
    let laptop = sign_in(&world, PASSWORD).await;
    let own: Vec<OpenSession> = ann.get("/sessions").await.ok();
    assert_eq!((own.len(), world.admin.get("/sessions").await.ok::<Vec<OpenSession>>().len()), (2, 3));
    let other = own.iter().find(|session| !session.is_current).unwrap();
    assert_eq!((other.browser.as_deref(), other.address.as_deref()), (Some("Laptop"), Some("127.0.0.1")));
    let socket = laptop.open("/live").await.unwrap();
    world.admin.delete(&format!("/sessions/{}", other.id)).await.done();
    socket.await_close().await;
    laptop.get("/session").await.refused(401);

    let laptop = sign_in(&world, PASSWORD).await;
    let change =
        async |current| ann.put("/session/password", json!({"current": current, "password": "a newer password"})).await;
    change("a wrong guess").await.refused(403);
    change(PASSWORD).await.done();
    laptop.get("/session").await.refused(401);
    ann.get("/session").await.ok::<User>();
    sign_in(&world, "a newer password").await.get("/session").await.ok::<User>();
}

async fn a_shorter_time_out_applies_to_open_sessions(world: World) {
    let set = async |settings| world.admin.put("/organization/settings", settings).await.ok::<Value>();
    let age = async |column: &str| {
        world.database.execute(&format!("UPDATE sessions SET {column} = {column} - 7200000")).await
    };
    let ann = world.person("Ann", &[]).await;
    age("last_seen_at").await;
    ann.get("/session").await.ok::<User>();
    set(json!({"session_idle_minutes": 60})).await;
    ann.get("/session").await.ok::<User>();
    age("last_seen_at").await;
    ann.get("/session").await.refused(401);
    set(json!({"session_idle_minutes": 600})).await;
    ann.get("/session").await.refused(401);

    let ann = sign_in(&world, PASSWORD).await;
    age("started_at").await;
    set(json!({"session_hours": 1})).await;
    ann.get("/session").await.refused(401);
}

async fn a_token_expires_with_those_that_it_made(world: World) {
    let ann = world.person("Ann", &[]).await;
    ann.post("/tokens", json!({"name": "x", "kind": "engine"})).await.refused(403);
    assert_eq!(ann.post("/tokens", json!({"name": "x", "kind": "api", "days": 0})).await.bad_field(), "days");
    let created: CreatedToken = ann.post("/tokens", json!({"name": "x", "kind": "api", "days": 7})).await.ok();
    let script = world.stranger().with_token(&created.token);
    script.token("api").await;
    let tokens: Vec<Token> = ann.get("/tokens").await.ok();
    let end = tokens[1].created_at + 7 * 24 * 3_600_000;
    assert_eq!(tokens.iter().map(|token| token.expires_at).collect::<Vec<_>>(), [Some(end); 2]);
    world.database.execute("UPDATE tokens SET expires_at = 1000 WHERE name = 'x'").await;
    assert!(script.get("/session").await.refused(401).message.contains("expired"));
}
