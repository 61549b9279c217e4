//! Invitations, groups, deactivation and organizations.

use millrace_protocol::ticket::{Claims, Ticket};
use millrace_protocol::{Group, Invitation, Member, MemberStatus, Organization, Role, User};
use serde_json::{Value, json};

use super::listed;
use crate::harness::{Client, PASSWORD, ScriptedEngine, World, choice, on_every_database, profile};

on_every_database!(
    an_invitation_works_once_and_expires,
    roles_are_the_union_of_ones_own_and_ones_groups,
    deactivation_and_a_reset_shut_every_door,
    an_organization_keeps_an_administrator,
    the_system_administrator_locks_previews_off,
);

async fn roles(user: &Client) -> Vec<Role> {
    user.get("/session").await.ok::<User>().roles.into_iter().collect()
}

async fn an_invitation_works_once_and_expires(world: World) {
    let (admin, stranger) = (&world.admin, world.stranger());
    let (ann, bob) = (admin.invite("Ann", &[]).await, admin.invite("Bob", &[]).await);
    assert!(ann.user.status == MemberStatus::Invited && ann.link.starts_with("http://hub.test/password#"));
    let namesake = admin.post("/users", json!({"name": "Other Ann", "email": " ANN@example.test"})).await;
    assert_eq!(namesake.refused(409).field.unwrap(), "email");

    let borrowed = Invitation { link: ann.link.replace(&ann.user.id, &bob.user.id), ..ann.clone() };
    stranger.post("/password", choice(&borrowed, PASSWORD)).await.refused(403);
    assert_eq!(stranger.post("/password", choice(&ann, "short")).await.bad_field(), "password");
    assert_eq!(world.accept(&ann).await.id, ann.user.id);
    stranger.post("/password", choice(&ann, "another password")).await.refused(403);
    let member: Member = admin.get(&format!("/users/{}", ann.user.id)).await.ok();
    assert!(member.status == MemberStatus::Active && member.signed_in_at.is_some());

    world.database.execute("UPDATE users SET link_expires_at = 1000").await;
    stranger.post("/password", choice(&bob, PASSWORD)).await.refused(403);
    assert_eq!(listed(admin, "/users?search=BOB@").await, ["Bob"]);
}

async fn roles_are_the_union_of_ones_own_and_ones_groups(world: World) {
    let (admin, ann) = (&world.admin, world.person("Ann", &["pipeline_user"]).await);
    assert_eq!(roles(&ann).await, [Role::PipelineUser, Role::EngineUser]);
    let team = json!({"name": "Team", "roles": ["job_viewer"], "members": [ann.id]});
    let team: Group = admin.post("/groups", team).await.ok();
    admin.post("/groups", json!({"name": "TEAM"})).await.refused(409);
    let everyone = format!("/groups/{}", admin.get("/groups").await.ok::<Vec<Group>>()[0].id);
    admin.put(&everyone, json!({"name": "Everyone", "roles": ["engine_administrator"]})).await.ok::<Group>();
    assert_eq!(roles(&ann).await, [Role::PipelineUser, Role::JobViewer, Role::EngineAdministrator, Role::EngineUser]);

    admin.delete(&everyone).await.refused(409);
    admin.delete(&format!("/groups/{}", team.id)).await.done();
    assert!(ann.get("/jobs").await.refused(403).message.contains("Job Viewer, which Ann lacks"));

    let outsider = world.outsider().await;
    admin.post("/groups", json!({"name": "Mixed", "members": [outsider.id]})).await.refused(404);
    assert_eq!(listed(&outsider, "/directory").await, ["Everyone", "Outsider"]);
}

async fn deactivation_and_a_reset_shut_every_door(world: World) {
    let (admin, stranger, ann) = (&world.admin, world.stranger(), world.person("Ann", &[]).await);
    let script = stranger.with_token(&ann.token("api").await.token);
    let sign_in = async || stranger.post("/session", json!({"email": "ann@example.test", "password": PASSWORD})).await;
    let act = async |verb| admin.post(&format!("/users/{}/{verb}", ann.id), Value::Null).await;

    let sockets = [ann.open("/live").await.unwrap(), script.open("/live").await.unwrap()];
    assert_eq!(act("deactivate").await.ok::<Member>().status, MemberStatus::Deactivated);
    for socket in sockets {
        socket.await_close().await;
    }
    assert!(sign_in().await.refused(401).message.contains("deactivated"));
    act("activate").await.ok::<Member>();
    ann.get("/session").await.refused(401);
    script.get("/session").await.refused(401);

    let browser = stranger.with_header("cookie", sign_in().await.cookie());
    let (first, second) = (act("reset-password").await.ok(), act("reset-password").await.ok());
    browser.get("/session").await.refused(401);
    sign_in().await.refused(401);
    stranger.post("/password", choice(&first, PASSWORD)).await.refused(403);
    assert_eq!(world.accept(&second).await.id, ann.id);
}

async fn an_organization_keeps_an_administrator(world: World) {
    let (outsider, deputy) = (world.outsider().await, world.person("Deputy", &["organization_administrator"]).await);
    let (own, plain) = (format!("/users/{}", outsider.id), json!({"name": "O", "email": "outsider@example.test"}));
    outsider.put(&own, plain.clone()).await.refused(409);
    outsider.post(&format!("{own}/deactivate"), Value::Null).await.refused(409);
    let leaders = json!({"name": "Leaders", "roles": ["organization_administrator"], "members": [outsider.id]});
    let leaders: Group = outsider.post("/groups", leaders).await.ok();
    outsider.put(&own, json!({"name": "O", "email": "o@example.test", "groups": [leaders.id]})).await.ok::<Member>();
    outsider.delete(&format!("/groups/{}", leaders.id)).await.refused(409);

    let founder = format!("/users/{}", world.browser().await.get("/session").await.ok::<User>().id);
    deputy.post(&format!("{founder}/reset-password"), Value::Null).await.refused(403);
    deputy.put(&founder, json!({"name": "Mine", "email": "mine@example.test"})).await.refused(403);
}

async fn the_system_administrator_locks_previews_off(world: World) {
    let outsider = world.outsider().await;
    let engine = ScriptedEngine::join(&outsider, profile("one", &[])).await;
    let shows_records = async || {
        let route = format!("/engines/{}/tickets", engine.id());
        claims(&outsider.post(&route, json!({"allow": "author"})).await.ok()).may_see_records
    };
    let switches = |snowflake: bool, others: bool| json!({"snowflake": snowflake, "other_engines": others});
    let set = async |preview| outsider.put("/organization/settings", json!({"preview": preview})).await;
    set(switches(false, true)).await.ok::<Value>();
    assert!(shows_records().await);
    set(switches(true, false)).await.ok::<Value>();
    outsider.put("/organization/settings", json!({"runs_kept": 50})).await.ok::<Value>();
    assert!(!shows_records().await);
    set(switches(true, true)).await.ok::<Value>();

    let route = format!("/organizations/{}", outsider.get("/organization").await.ok::<Organization>().id);
    let permit =
        async |previews| world.admin.put(&route, json!({"name": "Other", "previews_permitted": previews})).await;
    permit(switches(true, false)).await.ok::<Organization>();
    assert!(!shows_records().await && !outsider.get("/session").await.ok::<User>().preview.other_engines);
    assert_eq!(set(switches(true, true)).await.refused(403).field.unwrap(), "preview");
    assert!(world.admin.get("/session").await.ok::<User>().preview.other_engines);
    permit(switches(true, true)).await.ok::<Organization>();
    assert!(!shows_records().await, "it stays off until its own administrator turns it on");
    set(switches(true, true)).await.ok::<Value>();
    assert!(shows_records().await);
}

pub fn claims(ticket: &Ticket) -> Claims {
    use base64::prelude::*;
    serde_json::from_slice(&BASE64_URL_SAFE_NO_PAD.decode(ticket.token.split_once('.').unwrap().0).unwrap()).unwrap()
}

#[tokio::test]
async fn no_other_administrator_revokes_the_system_administrators_api_token() {
    let world = World::new().await;
    let (ann, token) = (world.person("Ann", &["organization_administrator"]).await, world.admin.token("api").await);
    ann.delete(&format!("/tokens/{}", token.id)).await.refused(403);
    world.admin.delete(&format!("/tokens/{}", ann.token("api").await.id)).await.done();
}
