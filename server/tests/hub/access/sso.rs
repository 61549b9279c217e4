//! Single sign-on, with a provider that insists on PKCE and says what each test tells it to.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use axum::extract::State;
use axum::http::{HeaderMap, StatusCode};
use axum::routing::{get, post};
use axum::{Form, Json, Router};
use base64::Engine as _;
use base64::engine::general_purpose::{STANDARD, URL_SAFE_NO_PAD as BASE64};
use millrace_protocol::{Group, Role, SetupStatus, Sso, SsoRedirect, User};
use ring::digest::{SHA256, digest};
use ring::signature::{Ed25519KeyPair, KeyPair};
use serde_json::{Value, json};

use crate::harness::{Client, EMAIL, PASSWORD, Reply, World, on_every_database};

const SECRET: &str = "client-s3cret";

on_every_database!(users_are_created_and_follow_the_providers_groups);

/// By code: the PKCE challenge, and the ID token.
type Grants = Arc<Mutex<HashMap<String, (String, String)>>>;

struct Provider {
    issuer: String,
    grants: Grants,
}

fn key(seed: u8) -> Ed25519KeyPair {
    Ed25519KeyPair::from_seed_unchecked(&[seed; 32]).unwrap()
}

async fn token(
    State(grants): State<Grants>,
    headers: HeaderMap,
    Form(form): Form<HashMap<String, String>>,
) -> (StatusCode, Json<Value>) {
    let proof = BASE64.encode(digest(&SHA256, form["code_verifier"].as_bytes()));
    let is_client = headers["authorization"] == format!("Basic {}", STANDARD.encode(format!("hub:{SECRET}")));
    match grants.lock().unwrap().remove(&form["code"]) {
        Some((challenge, id_token)) if challenge == proof && is_client => {
            (StatusCode::OK, Json(json!({"access_token": "a", "token_type": "Bearer", "id_token": id_token})))
        }
        _ => (StatusCode::BAD_REQUEST, Json(json!({"error": "invalid_grant"}))),
    }
}

impl Provider {
    async fn start() -> Self {
        let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
        let (issuer, grants) = (format!("http://{}", listener.local_addr().unwrap()), Grants::default());
        let discovery = json!({
            "issuer": issuer, "authorization_endpoint": format!("{issuer}/authorize"), "jwks_uri": format!("{issuer}/keys"),
            "token_endpoint": format!("{issuer}/token"), "response_types_supported": ["code"],
            "subject_types_supported": ["public"], "id_token_signing_alg_values_supported": ["EdDSA"],
        });
        let keys = json!({"keys": [{"kty": "OKP", "crv": "Ed25519", "x": BASE64.encode(key(1).public_key())}]});
        let router = Router::new()
            .route("/.well-known/openid-configuration", get(Json(discovery)))
            .route("/keys", get(Json(keys)))
            .route("/token", post(token));
        tokio::spawn(axum::serve(listener, router.with_state(grants.clone())).into_future());
        Self { issuer, grants }
    }

    async fn configure(&self, admin: &Client, more: Value) -> Reply {
        let settings = with(json!({"issuer": self.issuer, "client_id": "hub", "domains": ["Example.test"]}), more);
        admin.put("/organization/sso", json!({"settings": settings, "client_secret": SECRET})).await
    }

    /// Gives the browser, and what it comes back with. The claim `key` chooses the key that signs.
    async fn visit(&self, world: &World, claims: Value) -> (Client, Value) {
        let begun = world.stranger().post("/sso/begin", json!({"email": "anyone@example.test"})).await;
        assert!(["HttpOnly", "SameSite=Strict"].iter().all(|flag| begun.header("set-cookie").contains(flag)));
        let browser = world.stranger().with_header("cookie", begun.cookie());
        let asked: HashMap<_, _> =
            url::Url::parse(&begun.ok::<SsoRedirect>().url).unwrap().query_pairs().into_owned().collect();
        assert_eq!(
            [&asked["code_challenge_method"], &asked["redirect_uri"]],
            ["S256", "http://hub.test/sign-in/return"]
        );
        let now = jiff::Timestamp::now().as_second();
        let usual = json!({
            "iss": self.issuer, "aud": "hub", "iat": now, "exp": now + 600, "nonce": asked["nonce"], "sub": "ann",
            "email": "Ann@example.test", "name": "Ann", "key": 1,
        });
        let claims = with(usual, claims);
        let signed = format!("{}.{}", BASE64.encode(r#"{"alg":"EdDSA"}"#), BASE64.encode(claims.to_string()));
        let signature = BASE64.encode(key(claims["key"].as_u64().unwrap() as u8).sign(signed.as_bytes()));
        let code = uuid::Uuid::new_v4().to_string();
        self.grants
            .lock()
            .unwrap()
            .insert(code.clone(), (asked["code_challenge"].clone(), format!("{signed}.{signature}")));
        (browser, json!({"code": code, "state": asked["state"]}))
    }

    async fn sign_in(&self, world: &World, claims: Value) -> Reply {
        let (browser, answer) = self.visit(world, claims).await;
        browser.post("/sso/finish", answer).await
    }
}

fn with(mut object: Value, more: Value) -> Value {
    object.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
    object
}

async fn users_are_created_and_follow_the_providers_groups(world: World) {
    let (admin, provider) = (&world.admin, Provider::start().await);
    let operators: Group = admin.post("/groups", json!({"name": "Operators", "roles": ["job_operator"]})).await.ok();
    assert!(!world.stranger().get("/setup").await.ok::<SetupStatus>().has_sso);
    let saved = provider.configure(admin, json!({"groups": [{"claimed": "ops", "group": operators.id}]})).await;
    assert!(!saved.text.contains(SECRET) && saved.ok::<Sso>().has_client_secret);
    assert!(world.stranger().get("/setup").await.ok::<SetupStatus>().has_sso);

    let first = provider.sign_in(&world, json!({"groups": ["ops", "other"]})).await;
    let browser = world.stranger().with_header("cookie", first.cookie());
    let ann: User = browser.get("/session").await.ok();
    assert!(ann.email == "ann@example.test" && ann.roles.contains(&Role::JobOperator));
    admin
        .post("/groups", json!({"name": "By hand", "roles": ["connection_editor"], "members": [ann.id]}))
        .await
        .ok::<Group>();
    let later: User = provider.sign_in(&world, json!({"email": "married@example.test"})).await.ok();
    assert_eq!((&later.id, later.email.as_str()), (&ann.id, "married@example.test"));
    assert_eq!(later.roles, Role::with_included([Role::ConnectionEditor]));

    let trail = admin.get("/audit").await.text;
    assert!(
        ["joined", "Left Operators", "signed_in"].iter().all(|part| trail.contains(part)) && !trail.contains(SECRET)
    );
    admin.post(&format!("/users/{}/deactivate", ann.id), Value::Null).await.ok::<Value>();
    assert!(provider.sign_in(&world, json!({})).await.refused(401).message.contains("deactivated"));
}

#[tokio::test]
async fn only_this_browsers_own_genuine_answer_signs_in() {
    let (world, provider) = (World::new().await, Provider::start().await);
    provider.configure(&world.admin, json!({})).await.ok::<Sso>();
    for forged in [
        json!({"key": 2}),
        json!({"nonce": "other"}),
        json!({"aud": "other"}),
        json!({"iss": "http://other.test"}),
        json!({"exp": 1}),
    ] {
        assert!(
            provider.sign_in(&world, forged.clone()).await.refused(401).message.contains("did not confirm"),
            "{forged}"
        );
    }
    let ((own, answer), (other, theirs)) =
        (provider.visit(&world, json!({})).await, provider.visit(&world, json!({})).await);
    world.stranger().post("/sso/finish", answer.clone()).await.refused(401);
    other.post("/sso/finish", answer.clone()).await.refused(401);
    let stolen_code = json!({"code": theirs["code"], "state": answer["state"]});
    assert!(own.post("/sso/finish", stolen_code).await.refused(401).message.contains("invalid_grant"));
    own.post("/sso/finish", answer.clone()).await.ok::<User>();
    own.post("/sso/finish", answer).await.refused(401);
}

#[tokio::test]
async fn a_provider_speaks_only_for_its_own_organizations_users() {
    let (world, provider) = (World::new().await, Provider::start().await);
    let (_, outsider) = (world.browser().await, world.outsider().await);
    provider.configure(&world.admin, json!({})).await.ok::<Sso>();
    assert_eq!(provider.configure(&outsider, json!({})).await.refused(409).field.unwrap(), "domains");
    provider.sign_in(&world, json!({"sub": "first"})).await.ok::<User>();
    for (claims, part) in [
        (json!({"email": EMAIL}), "system administrator"),
        (json!({"email": "outsider@example.test"}), "Another account"),
        (json!({"email": "new@elsewhere.test"}), "domains"),
        (json!({"email": "new@example.test", "email_verified": false}), "not verified"),
        (json!({"sub": "second"}), "another of the provider's users"),
    ] {
        let refusal = provider.sign_in(&world, claims).await.refused(401);
        assert!(refusal.message.contains(part), "{}", refusal.message);
    }
    let failures = world.admin.get("/audit?search=Sign%20in%20failed").await.ok::<Value>();
    assert!(failures["items"][0]["detail"].as_str().unwrap().contains("another of the provider's users"));
}

#[tokio::test]
async fn the_system_administrator_frees_a_domain_and_a_mapped_group_stays() {
    let (world, provider) = (World::new().await, Provider::start().await);
    let (_, outsider) = (world.browser().await, world.outsider().await);
    provider.configure(&outsider, json!({})).await.ok::<Sso>();
    let other = world.admin.get("/organizations").await.ok::<Vec<Value>>().remove(1);
    assert_eq!(other["sso_domains"], json!(["example.test"]));
    let edit = json!({"name": other["name"], "previews_permitted": other["previews_permitted"], "end_sso": true});
    world.admin.put(&format!("/organizations/{}", other["id"].as_str().unwrap()), edit).await.ok::<Value>();

    let group = world.admin.post("/groups", json!({"name": "Operators"})).await.ok::<Value>();
    provider.configure(&world.admin, json!({"groups": [{"claimed": "ops", "group": group["id"]}]})).await.ok::<Sso>();
    world.admin.delete(&format!("/groups/{}", group["id"].as_str().unwrap())).await.refused(409);
}

#[tokio::test]
async fn it_can_be_for_the_invited_alone_and_can_be_required() {
    let (world, provider) = (World::new().await, Provider::start().await);
    let (_, bob) = (world.browser().await, world.person("Bob", &[]).await);
    provider.configure(&world.admin, json!({"creates_users": false, "is_required": true})).await.ok::<Sso>();
    assert!(provider.sign_in(&world, json!({})).await.refused(401).message.contains("not been invited"));
    assert_eq!(provider.sign_in(&world, json!({"email": "bob@example.test"})).await.ok::<User>().id, bob.id);
    let with_password =
        async |email| world.stranger().post("/session", json!({"email": email, "password": PASSWORD})).await.status;
    assert_eq!((with_password("bob@example.test").await, with_password(EMAIL).await), (401, 200));

    let moved = json!({"settings": {"issuer": Provider::start().await.issuer, "client_id": "hub", "domains": ["example.test"]}});
    assert_eq!(world.admin.put("/organization/sso", moved).await.bad_field(), "client_secret");
    let silent =
        provider.configure(&world.admin, json!({"issuer": format!("{}/none", provider.issuer)})).await.refused(424);
    assert_eq!(silent.field.unwrap(), "issuer");
    world.admin.delete("/organization/sso").await.ok::<Sso>();
    assert_eq!(with_password("bob@example.test").await, 200);
    world.stranger().post("/sso/begin", json!({"email": "bob@example.test"})).await.refused(400);
}
