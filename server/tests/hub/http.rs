//! What holds for every route: the guard, the shape of errors, request ids and the OpenAPI document.

use millrace_protocol::MAX_DOCUMENT_BYTES;
use reqwest::Method;
use serde_json::{Value, json};

use crate::harness::{Client, World};

pub async fn openapi(world: &World) -> Value {
    world.stranger().send(Method::GET, "/api/openapi.json", Vec::new()).await.ok()
}

pub fn operations(document: &Value) -> Vec<(Method, &str, &Value)> {
    let paths = document["paths"].as_object().unwrap().iter();
    let operations = paths.flat_map(|(path, item)| {
        let methods = item.as_object().unwrap().iter();
        methods.map(|(method, operation)| (method.to_uppercase().parse().unwrap(), path.as_str(), operation))
    });
    operations.collect()
}

#[tokio::test]
async fn every_operation_but_the_public_few_is_guarded() {
    let world = World::new().await;
    let engine = world.stranger().with_token(&world.admin.token("engine").await.token);
    let (document, mut public, mut for_engines) = (openapi(&world).await, Vec::new(), Vec::new());
    for (method, template, operation) in operations(&document) {
        if operation["security"] == json!([]) {
            public.push(format!("{method} {template}"));
            continue;
        }
        let path = template.replace("{id}", "1").replace("{version}", "1");
        for stranger in
            [world.stranger(), world.stranger().with_token("wrong"), world.stranger().with_header("cookie", "id=1")]
        {
            assert_eq!(stranger.send(method.clone(), &path, b"{".to_vec()).await.refused(401).code, "unauthorized");
        }
        let is_for_engines = operation["security"] == json!([{"engine_token": []}]);
        let other_kind = if is_for_engines { &world.admin } else { &engine };
        other_kind.send(method.clone(), &path, Vec::new()).await.refused(403);
        for_engines.extend(is_for_engines.then_some(template));
    }
    public.sort();
    assert_eq!(
        public,
        [
            "GET /api/v1/setup",
            "GET /healthz",
            "POST /api/v1/password",
            "POST /api/v1/session",
            "POST /api/v1/setup",
            "POST /api/v1/sso/begin",
            "POST /api/v1/sso/finish"
        ]
    );
    for_engines.sort_unstable();
    assert_eq!(
        for_engines,
        ["/api/v1/connection-values", "/api/v1/link", "/api/v1/replay-order", "/api/v1/secrets/redeem"]
    );
    assert_eq!(world.stranger().open("/live").await.err(), Some(401));
    assert_eq!(world.stranger().open("/link").await.err(), Some(401));
}

#[tokio::test]
async fn the_openapi_document_is_complete() {
    let document = openapi(&World::new().await).await;
    for (method, path, operation) in operations(&document) {
        assert!(operation["summary"].is_string(), "{method} {path} has no summary");
        let in_path =
            operation["parameters"].as_array().into_iter().flatten().filter(|parameter| parameter["in"] == "path");
        assert_eq!(in_path.count(), path.matches('{').count(), "{method} {path}");
        let commands = "start stop force-stop reset-origin acknowledge synchronize balance upgrade detach pause resume \
            archive restore activate deactivate reset-password token force enable disable test retry";
        let is_command = commands.split(' ').any(|verb| path.ends_with(&format!("{{id}}/{verb}")));
        let takes_body = (method == Method::POST || method == Method::PUT) && !is_command;
        assert_eq!(operation["requestBody"].is_object(), takes_body, "{method} {path}");
    }
    for mention in document.to_string().split("\"#/components/schemas/").skip(1) {
        let name = mention.split('"').next().unwrap();
        assert!(document["components"]["schemas"][name].is_object(), "the schema {name} is missing");
    }
}

#[tokio::test]
async fn whatever_goes_wrong_is_an_api_error() {
    let world = World::new().await;
    let (admin, stranger) = (&world.admin, world.stranger());
    assert_eq!(admin.get("/nothing").await.refused(404).code, "not_found");
    assert_eq!(admin.delete("/jobs").await.refused(405).code, "method_not_allowed");
    stranger.get("/nothing").await.refused(401);
    stranger.delete("/setup").await.refused(401);
    for route in ["/jobs?limit=many", "/jobs/%FF", "/live"] {
        assert_eq!(admin.get(route).await.refused(400).code, "bad_request");
    }
    assert_eq!(admin.put("/engines/1/settings", json!({"labels": [7]})).await.bad_field(), "labels[0]");
    assert_eq!(admin.post("/jobs", json!({"name": "x", "pipeline": "y", "labels": [7]})).await.bad_field(), "labels");
    admin.send(Method::POST, "/api/v1/tokens", br#"{"name": "x", "kind": "api"} more"#.to_vec()).await.refused(400);
    let too_long = vec![b' '; MAX_DOCUMENT_BYTES + 1];
    assert_eq!(admin.send(Method::POST, "/api/v1/pipelines/import", too_long).await.refused(413).code, "too_large");
    stranger.send(Method::POST, "/api/v1/session", vec![b' '; (1 << 20) + 1]).await.refused(413);
}

#[tokio::test]
async fn an_internal_failure_tells_nothing_and_costs_one_request() {
    let world = World::new().await;
    let panicked = world.admin.send(Method::POST, "/api/v1/pipelines/import", b"panic".to_vec()).await.refused(500);
    world.database.execute("ALTER TABLE pipelines RENAME TO misplaced").await;
    assert_eq!(world.admin.get("/pipelines").await.refused(500), panicked);
    assert_eq!(world.stranger().send(Method::GET, "/healthz", Vec::new()).await.status, 200);
}

#[tokio::test]
async fn every_answer_has_a_request_id() {
    let world = World::new().await;
    let asked = async |id| {
        world.stranger().with_header("x-request-id", id).get("/jobs").await.header("x-request-id").to_owned()
    };
    assert_eq!(asked("from-the-proxy-7").await, "from-the-proxy-7");
    assert_eq!(asked("level=error forged").await.len(), 32);
}

#[tokio::test]
async fn the_router_leaves_other_paths_to_the_site() {
    let world = World::new().await;
    let router = world.hub.router().merge(axum::Router::new().fallback(async || "the site"));
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
    let stranger = Client::new(listener.local_addr().unwrap());
    tokio::spawn(axum::serve(listener, router).into_future());
    assert_eq!(stranger.send(Method::GET, "/jobs/7", Vec::new()).await.text, "the site");
    stranger.send(Method::GET, "/api/v2/jobs", Vec::new()).await.refused(401);
}
