//! Calls that go from the browser straight to an engine, each with a fresh ticket from the hub, so that records never
//! pass through the hub. `engine` is always an engine's id.

use std::time::Duration;

use futures_util::FutureExt;
use gloo_net::http::Method;
use leptos::prelude::{document, window};
use millrace_model::{Catalog, Verdict};
use millrace_protocol::ticket::Grant;
use millrace_protocol::{Preview, PreviewRequest, StoredError, ValidateRequest};
use serde::de::DeserializeOwned;
use wasm_bindgen::JsValue;
use web_sys::{Storage, Url};

use super::http::{Request, api_path, json, parse};
use super::{Call, Error, Result};

const HEALTH_TIMEOUT: Duration = Duration::from_secs(5);
const READ_TIMEOUT: Duration = Duration::from_secs(10);
/// Validation and preview wait for the systems that the pipeline reads.
const WORK_TIMEOUT: Duration = Duration::from_secs(60);

pub fn catalog(engine: &str) -> Call<Catalog> {
    call(engine, &Grant::Author, &["catalog"], None)
}

pub fn validate(engine: &str, request: &ValidateRequest) -> Call<Verdict> {
    call(engine, &Grant::Author, &["validate"], Some(json(request)))
}

pub fn preview(engine: &str, request: &PreviewRequest) -> Call<Preview> {
    call(engine, &Grant::Author, &["preview"], Some(json(request)))
}

pub fn job_errors(engine: &str, job: &str) -> Call<Vec<StoredError>> {
    call(engine, &Grant::Monitor { job: job.to_owned() }, &["jobs", job, "errors"], None)
}

/// Whether this browser can reach the engine whose public URL is `url`.
pub fn health(url: &str) -> Call<()> {
    let url = url.to_owned();
    async move { send(&url, open(&url, Method::GET, "/healthz")?, HEALTH_TIMEOUT).await.map(drop) }.boxed_local()
}

/// A page may call only the engines that were registered when it loaded. This is true of any other, unless reloading
/// has been tried and did not help.
pub fn needs_reload(url: &str) -> bool {
    !is_allowed(url) && tab_storage().is_some_and(|storage| matches!(storage.get_item(&reload_key(url)), Ok(None)))
}

/// Reloads the page so that it may call the engine at `url`. Save the user's work first.
pub fn reload_for(url: &str) {
    if needs_reload(url) && tab_storage().is_some_and(|storage| storage.set_item(&reload_key(url), "").is_ok()) {
        let _ = window().location().reload();
    }
}

/// Posts `body` if there is one, and gets otherwise.
fn call<T: DeserializeOwned + 'static>(engine: &str, grant: &Grant, path: &[&str], body: Option<JsValue>) -> Call<T> {
    let (ticket, path) = (super::engines::ticket(engine, grant), api_path(path));
    async move {
        let ticket = ticket.await?;
        let (request, timeout) = match body {
            Some(body) => (open(&ticket.url, Method::POST, &path)?.body("application/json", body), WORK_TIMEOUT),
            None => (open(&ticket.url, Method::GET, &path)?, READ_TIMEOUT),
        };
        parse(&send(&ticket.url, request.header("authorization", &format!("Bearer {}", ticket.token)), timeout).await?)
    }
    .boxed_local()
}

fn open(url: &str, method: Method, path: &str) -> Result<Request> {
    if is_allowed(url) {
        // If this engine is one day unknown again, a reload will help again.
        let _ = tab_storage().map(|storage| storage.remove_item(&reload_key(url)));
        Ok(Request::new(method, &format!("{}{path}", url.trim_end_matches('/'))))
    } else if needs_reload(url) {
        Err(Error::NeedsReload { url: url.to_owned() })
    } else {
        Err(Error::Unreachable(format!(
            "This page may not call the engine at {url}. Give the engine a --public-url with a host name or an IPv4 \
             address, and reload."
        )))
    }
}

async fn send(url: &str, request: Request, timeout: Duration) -> Result<String> {
    let unreachable = format!(
        "The engine at {url} does not answer this browser. Check that it is running and that its --public-url can be \
         reached from here."
    );
    request.send(timeout, &unreachable).await
}

/// The page lists the origins that its content security policy names.
fn is_allowed(url: &str) -> bool {
    let list = document().query_selector("meta[name=millrace-engines]").ok().flatten();
    let origins = list.and_then(|meta| meta.get_attribute("content")).unwrap_or_default();
    Url::new(url).is_ok_and(|url| origins.split(' ').any(|origin| origin == url.origin()))
}

fn tab_storage() -> Option<Storage> {
    window().session_storage().ok().flatten()
}

fn reload_key(url: &str) -> String {
    format!("reloaded-for {url}")
}
