//! The router, as a browser sees it.

use axum::body::{Body, to_bytes};
use axum::http::{HeaderMap, Request, StatusCode};
use tower::ServiceExt;

use crate::assets::{SCRIPT, STYLESHEET, WASM};

struct Answer {
    status: StatusCode,
    headers: HeaderMap,
    body: Vec<u8>,
}

impl Answer {
    fn text(&self) -> String {
        String::from_utf8_lossy(&self.body).into_owned()
    }

    fn directive(&self, name: &str) -> &str {
        let policy = self.headers["content-security-policy"].to_str().unwrap();
        policy.split("; ").find_map(|directive| directive.strip_prefix(name)).unwrap().trim()
    }
}

async fn send(request: axum::http::request::Builder, engines: &'static [&str]) -> Answer {
    let router =
        crate::router(crate::Host::Hub, move || async move { engines.iter().map(ToString::to_string).collect() });
    let (parts, body) = router.oneshot(request.body(Body::empty()).unwrap()).await.unwrap().into_parts();
    Answer { status: parts.status, headers: parts.headers, body: to_bytes(body, usize::MAX).await.unwrap().to_vec() }
}

async fn get(path: &str) -> Answer {
    send(Request::get(path), &[]).await
}

#[tokio::test]
async fn every_view_gets_the_page_that_loads_the_application() {
    for path in ["/", "/pipelines/42", "/jobs?search=a.b", "/apiary"] {
        let page = get(path).await;
        assert_eq!(page.status, StatusCode::OK, "{path}");
        assert_eq!(page.headers["cache-control"], "no-store");
        assert!([SCRIPT, WASM, STYLESHEET].iter().all(|asset| page.text().contains(asset)), "{path}");
    }
}

#[tokio::test]
async fn missing_files_and_api_routes_are_not_found() {
    for path in ["/api", "/api/v1/nothing", "/assets/old", "/assets/millrace-0.js", "/favicon.ico"] {
        assert_eq!(get(path).await.status, StatusCode::NOT_FOUND, "{path}");
    }
    assert_eq!(send(Request::post("/pipelines"), &[]).await.status, StatusCode::NOT_FOUND);
}

#[tokio::test]
async fn every_script_carries_a_nonce_that_is_used_once() {
    let (first, second) = (get("/").await, get("/").await);
    let nonce = first.directive("script-src").split('\'').find_map(|source| source.strip_prefix("nonce-")).unwrap();
    let html = first.text();
    assert_eq!(html.matches("<script").count(), html.matches(&format!("nonce=\"{nonce}\"")).count());
    assert!(!second.text().contains(nonce));
}

#[tokio::test]
async fn only_plain_engine_origins_may_be_called() {
    let engines = &[
        "http://127.0.0.1:18631",
        "https://Engine.example:443/under/a/path",
        "https://engine.example",
        "https://*.example",
        "https://a.example;script-src",
        "https://a.example https://b.example",
        "data:text/plain,x",
        "*",
    ];
    let page = send(Request::get("/"), engines).await;
    assert_eq!(page.directive("connect-src"), "'self' http://127.0.0.1:18631 https://engine.example");
    assert!(page.text().contains(r#"content="http://127.0.0.1:18631 https://engine.example""#));
}

#[tokio::test]
async fn assets_are_cached_for_good_and_compressed_for_those_who_ask() {
    let plain = send(Request::get(WASM).header("accept-encoding", "zstd, gzip;q=0"), &[]).await;
    assert!(plain.body.starts_with(b"\0asm"));
    assert_eq!(plain.headers["content-type"], "application/wasm");
    assert_eq!(plain.headers["cache-control"], "public, max-age=31536000, immutable");

    for (accepted, chosen) in [("deflate, gzip", "gzip"), ("gzip, br", "br")] {
        let compressed = send(Request::get(WASM).header("accept-encoding", accepted), &[]).await;
        assert_eq!(compressed.headers["content-encoding"], chosen);
        assert!(compressed.body.len() < plain.body.len());
    }
}

#[tokio::test]
async fn public_files_keep_their_names_and_are_not_cached_for_good() {
    let logo = get("/logo.svg").await;
    assert!(logo.text().starts_with("<svg"));
    assert_eq!(logo.headers["cache-control"], "public, max-age=3600");
}
