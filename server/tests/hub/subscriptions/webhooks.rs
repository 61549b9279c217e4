//! What a webhook's request holds, and where it may go.

use millrace_protocol::{DeliveryStatus, KEPT_SECRET};
use ring::hmac;
use serde_json::{Value, json};

use super::endpoint::Endpoint;
use super::{COMMITTED, allowing, commit, new, subscribe, test, webhook, with};
use crate::harness::{World, copying};

const AWKWARD: &str = "a\"b\\ <!channel> & c=/d?\r\nX-Added: é";

#[tokio::test]
async fn values_are_escaped_wherever_they_are_put() {
    let (world, endpoint) = (allowing(World::new().await, &["127.0.0.1"]).await, Endpoint::start().await);
    let admin = &world.admin;
    for (path, rest) in [
        (
            "/url/{{COMMIT_MESSAGE}}?m={{COMMIT_MESSAGE}}",
            json!({"method": "GET", "headers": [{"name": "X-M", "value": "{{COMMIT_MESSAGE}}"}]}),
        ),
        ("/json", json!({"body": r#"{"m": "{{COMMIT_MESSAGE}}"}"#})),
        ("/xml", json!({"content_type": "text/xml", "body": "<m>{{COMMIT_MESSAGE}}</m>"})),
        ("/form", json!({"content_type": "application/x-www-form-urlencoded", "body": "m={{COMMIT_MESSAGE}}"})),
    ] {
        subscribe(admin, COMMITTED, with(webhook(&endpoint.url(path)), rest)).await;
    }
    let pipeline = admin.import(&copying("Copy")).await;
    admin.post(&format!("/pipelines/{pipeline}/versions"), json!({"message": AWKWARD})).await.ok::<Value>();
    endpoint.await_count("/", 4).await;

    let [url, json, xml, form] = ["/url", "/json", "/xml", "/form"].map(|path| endpoint.received(path).remove(0));
    for pairs in [url.uri.query().unwrap(), &form.body] {
        assert_eq!(url::form_urlencoded::parse(pairs.as_bytes()).collect::<Vec<_>>(), [("m".into(), AWKWARD.into())]);
    }
    assert_eq!((url.method.as_str(), url.uri.path().matches('/').count(), url.body.as_str()), ("GET", 2, ""));
    assert_eq!((url.header("x-m"), url.header("x-added")), (AWKWARD.replace(['\r', '\n'], " ").as_str(), ""));
    assert_eq!((json.json(), json.header("content-type")), (json!({"m": AWKWARD}), "application/json"));
    assert_eq!(xml.body, "<m>a&quot;b\\ &lt;!channel&gt; &amp; c=/d?\r\nX-Added: é</m>");
}

#[tokio::test]
async fn presets_send_what_slack_and_teams_take_and_hide_their_urls() {
    let (world, endpoint) = (allowing(World::new().await, &["127.0.0.1"]).await, Endpoint::start().await);
    for preset in ["slack", "teams"] {
        let action = with(webhook(&endpoint.url(&format!("/{preset}"))), json!({"preset": preset}));
        assert_eq!(
            world.admin.post("/subscriptions", new(COMMITTED, action)).await.ok::<Value>()["action"]["url"],
            KEPT_SECRET
        );
    }
    let link = format!("http://hub.test/pipelines/{}", commit(&world.admin, "<!here> \"x\"").await);

    let slack = endpoint.await_count("/slack", 1).await[0].json();
    let ending = format!("published v1 of “&lt;!here&gt; \"x\"”. <{link}|Open in Millrace>");
    assert!(slack["text"].as_str().unwrap().ends_with(&ending), "{slack}");
    let teams = endpoint.await_count("/teams", 1).await[0].json();
    let card = &teams["attachments"][0]["content"];
    assert!(card["body"][0]["inlines"][0]["text"].as_str().unwrap().ends_with("“<!here> \"x\"”."), "{teams}");
    assert_eq!((&card["type"], &card["actions"][0]["url"]), (&json!("AdaptiveCard"), &json!(link)));
}

#[tokio::test]
async fn a_request_proves_who_sends_it() {
    let (world, endpoint) = (allowing(World::new().await, &["127.0.0.1"]).await, Endpoint::start().await);
    let oauth =
        json!({"type": "oauth2", "name": "a:b", "secret": "c", "token_url": endpoint.url("/token"), "scope": "x y"});
    for (auth, header, expected) in [
        (json!({"type": "basic", "name": "ann", "secret": "pw"}), "authorization", "Basic YW5uOnB3"),
        (json!({"type": "bearer", "secret": "t0ken"}), "authorization", "Bearer t0ken"),
        (json!({"type": "api_key", "name": "X-Api-Key", "secret": "k3y"}), "x-api-key", "k3y"),
        (oauth, "authorization", "Bearer granted"),
    ] {
        let action = with(webhook(&endpoint.url("/hook")), json!({"auth": auth, "signing_secret": "shared"}));
        let delivery = test(&world.admin, &subscribe(&world.admin, COMMITTED, action).await).await;
        assert_eq!(
            (delivery.status, delivery.outcome.as_str()),
            (DeliveryStatus::Delivered, "The endpoint answered 200 OK.")
        );
        let request = endpoint.received("/hook").pop().unwrap();
        assert_eq!((request.header(header), request.header("x-millrace-delivery")), (expected, delivery.id.as_str()));

        let signed = format!("{}.{}.{}", delivery.id, request.header("x-millrace-timestamp"), request.body);
        let hex = request.header("x-millrace-signature").strip_prefix("sha256=").unwrap();
        let tag: Vec<_> = (0..32).map(|at| u8::from_str_radix(&hex[at * 2..][..2], 16).unwrap()).collect();
        hmac::verify(&hmac::Key::new(hmac::HMAC_SHA256, b"shared"), signed.as_bytes(), &tag).unwrap();
    }
    let asked = endpoint.received("/token").remove(0);
    assert_eq!(
        (asked.header("authorization"), asked.body.as_str()),
        ("Basic YSUzQWI6Yw==", "grant_type=client_credentials&scope=x+y")
    );
}

async fn assert_refused(world: &World, action: Value) {
    let delivery = test(&world.admin, &subscribe(&world.admin, COMMITTED, action.clone()).await).await;
    assert!(
        delivery.status == DeliveryStatus::Failed && delivery.outcome.contains("--webhook-allow"),
        "{action}: {delivery:?}"
    );
}

#[tokio::test]
async fn loopback_is_refused_however_it_is_spelt() {
    let (world, endpoint) = (World::new().await, Endpoint::start().await);
    for host in ["127.0.0.1", "localhost", "2130706433", "0x7f.1", "[::ffff:127.0.0.1]"] {
        assert_refused(&world, webhook(&format!("http://{host}:{}/", endpoint.address.port()))).await;
    }
    assert!(endpoint.received("/").is_empty());
}

#[tokio::test]
async fn redirects_and_token_urls_are_checked_too_and_take_no_credential_elsewhere() {
    let world = allowing(World::new().await, &["localhost"]).await;
    let (listed, other) = (Endpoint::start().await, Endpoint::start().await);
    let by_name = |endpoint: &Endpoint, path: &str| format!("http://localhost:{}{path}", endpoint.address.port());
    let redirect = |to: &str| by_name(&listed, &format!("/redirect?{to}"));
    let oauth = |url: String| json!({"auth": {"type": "oauth2", "name": "a", "secret": "b", "token_url": url}});
    assert_refused(&world, webhook(&redirect(&other.url("/")))).await;
    assert_refused(&world, with(webhook(&by_name(&listed, "/hook")), oauth(other.url("/token")))).await;
    assert_refused(&world, with(webhook(&by_name(&listed, "/hook")), oauth(redirect(&other.url("/token"))))).await;
    assert!(other.received("/").is_empty() && listed.received("/hook").is_empty());

    let key = json!({"auth": {"type": "api_key", "name": "X-Key", "secret": "k3y"}});
    for to in ["/moved".to_owned(), by_name(&other, "/moved")] {
        let id = subscribe(&world.admin, COMMITTED, with(webhook(&redirect(&to)), key.clone())).await;
        assert_eq!(test(&world.admin, &id).await.status, DeliveryStatus::Delivered);
    }
    let [near, far] = [&listed, &other].map(|endpoint| endpoint.received("/moved").remove(0));
    assert_eq!((near.header("x-key"), far.header("x-key"), &far.json()["EVENT"]), ("k3y", "", &json!(COMMITTED)));
    let circling = subscribe(&world.admin, COMMITTED, webhook(&redirect(""))).await;
    assert_eq!(test(&world.admin, &circling).await.outcome, "There were more than 3 redirects.");
}
