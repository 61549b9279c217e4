//! Calls that go from the browser straight to an engine, each with a fresh ticket from the hub, so that records never
//! pass through the hub. `engine` is always an engine's id.

use std::time::Duration;

use futures_util::FutureExt;
use gloo_net::http::{Method, RequestBuilder};
use leptos::prelude::{document, window};
use millrace_model::{Catalog, Description, Verdict};
use millrace_protocol::ticket::Grant;
use millrace_protocol::{
    Contents, DEFAULT_PREVIEW_MILLIS, DraftTest, DraftedTest, ErrorPage, ErrorSearch, LibraryChange, NewReplay,
    NewSnapshot, Preview, PreviewContent, PreviewRequest, Reached, Replay, RuleStatus, RunTests, Snapshot,
    SnapshotInfo, StageLibrary, TestResult, Tried, ValidateRequest,
};
use serde::de::DeserializeOwned;
use wasm_bindgen::JsValue;
use web_sys::{AbortSignal, File, RequestMode, Storage, Url};

use super::http::{Request, api_path, json, no_answer, parse};
use super::{Call, Error, Result};

pub const HEALTH_TIMEOUT: Duration = Duration::from_secs(5);
const READ_TIMEOUT: Duration = Duration::from_secs(10);
/// Validation and preview wait for the systems that the pipeline reads. A preview has its own time limit on top.
const WORK_TIMEOUT: Duration = Duration::from_secs(60);
const UPLOAD_TIMEOUT: Duration = Duration::from_mins(15);

pub fn catalog(engine: &str) -> Call<Catalog> {
    call(engine, &Grant::Author, &["catalog"], Ask::Get(READ_TIMEOUT))
}

pub fn validate(engine: &str, request: &ValidateRequest) -> Call<Verdict> {
    call(engine, &Grant::Author, &["validate"], Ask::Post(json(request), WORK_TIMEOUT))
}

pub fn describe(engine: &str, request: &ValidateRequest) -> Call<Description> {
    call(engine, &Grant::Author, &["describe"], Ask::Post(json(request), WORK_TIMEOUT))
}

pub fn preview(engine: &str, request: &PreviewRequest) -> Call<Preview> {
    let limit = Duration::from_millis(request.time_limit_millis.unwrap_or(DEFAULT_PREVIEW_MILLIS).into());
    call(engine, &Grant::Author, &["preview"], Ask::Post(json(request), limit + WORK_TIMEOUT))
}

pub fn run_tests(engine: &str, request: &RunTests) -> Call<Vec<TestResult>> {
    call(engine, &Grant::Author, &["tests", "run"], Ask::Post(json(request), WORK_TIMEOUT))
}

pub fn draft_test(engine: &str, request: &DraftTest) -> Call<DraftedTest> {
    call(engine, &Grant::Author, &["tests", "draft"], Ask::Post(json(request), WORK_TIMEOUT))
}

/// The same as [`catalog`], for someone who works with connections.
pub fn connection_catalog(engine: &str) -> Call<Catalog> {
    call(engine, &Grant::Connect, &["catalog"], Ask::Get(READ_TIMEOUT))
}

pub fn libraries(engine: &str) -> Call<Vec<StageLibrary>> {
    call(engine, &Grant::Libraries { change: None }, &["libraries"], Ask::Get(READ_TIMEOUT))
}

/// `file` is that of an upload.
pub fn change_libraries(engine: &str, change: LibraryChange, file: Option<File>) -> Call<Vec<StageLibrary>> {
    let body = file.map_or(JsValue::NULL, JsValue::from);
    call(engine, &Grant::Libraries { change: Some(change) }, &["libraries"], Ask::Upload(body))
}

pub fn test_connection(engine: &str, tried: &Tried) -> Call<Reached> {
    call(engine, &Grant::Connect, &["connection", "test"], Ask::Post(json(tried), WORK_TIMEOUT))
}

pub fn connection_contents(engine: &str, tried: &Tried) -> Call<Contents> {
    call(engine, &Grant::Connect, &["connection", "contents"], Ask::Post(json(tried), WORK_TIMEOUT))
}

pub fn preview_content(engine: &str, request: &PreviewContent) -> Call<Preview> {
    call(engine, &Grant::Connect, &["connection", "preview"], Ask::Post(json(request), WORK_TIMEOUT))
}

pub fn job_errors(engine: &str, job: &str, search: &ErrorSearch) -> Call<ErrorPage> {
    monitor(engine, job, &["errors"], Ask::Post(json(search), WORK_TIMEOUT))
}

/// Answers once the records are taken. `version` is a version's id.
pub fn replay(engine: &str, job: &str, version: &str, request: &NewReplay) -> Call<Replay> {
    let grant = Grant::Replay { job: job.to_owned(), version: version.to_owned() };
    call(engine, &grant, &["jobs", job, "replays"], Ask::Post(json(request), WORK_TIMEOUT))
}

/// Any `version` of the job's pipeline will do.
pub fn stop_replay(engine: &str, job: &str, version: &str) -> Call<()> {
    let grant = Grant::Replay { job: job.to_owned(), version: version.to_owned() };
    call(engine, &grant, &["jobs", job, "replays", "stop"], Ask::Post(JsValue::NULL, READ_TIMEOUT))
}

/// Answers at once, with a snapshot that is pending until the job's next batch.
pub fn capture_snapshot(engine: &str, job: &str, request: &NewSnapshot) -> Call<SnapshotInfo> {
    monitor(engine, job, &["snapshots"], Ask::Post(json(request), READ_TIMEOUT))
}

/// Newest first.
pub fn snapshots(engine: &str, job: &str) -> Call<Vec<SnapshotInfo>> {
    monitor(engine, job, &["snapshots"], Ask::Get(READ_TIMEOUT))
}

pub fn snapshot(engine: &str, job: &str, id: &str) -> Call<Snapshot> {
    monitor(engine, job, &["snapshots", id], Ask::Get(WORK_TIMEOUT))
}

/// Also cancels one that is pending.
pub fn delete_snapshot(engine: &str, job: &str, id: &str) -> Call<()> {
    monitor(engine, job, &["snapshots", id], Ask::Delete)
}

pub fn rules(engine: &str, job: &str) -> Call<Vec<RuleStatus>> {
    monitor(engine, job, &["rules"], Ask::Get(READ_TIMEOUT))
}

pub fn acknowledge_alert(engine: &str, job: &str, rule: &str) -> Call<()> {
    monitor(engine, job, &["rules", rule, "alert"], Ask::Delete)
}

/// Whether anything answers at `url`, even if this page may not read the answer.
pub fn answers_at_all(url: &str) -> Call<bool> {
    let url = url.to_owned();
    async move {
        check_allowed(&url)?;
        let deadline = AbortSignal::timeout_with_f64(HEALTH_TIMEOUT.as_secs_f64() * 1000.0);
        let request = RequestBuilder::new(&route(&url, "/healthz")).mode(RequestMode::NoCors);
        Ok(request.abort_signal(Some(&deadline)).send().await.is_ok())
    }
    .boxed_local()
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

/// A method, with its body and how long to wait for the answer.
enum Ask {
    Get(Duration),
    Post(JsValue, Duration),
    Upload(JsValue),
    Delete,
}

fn monitor<T: DeserializeOwned + 'static>(engine: &str, job: &str, path: &[&str], ask: Ask) -> Call<T> {
    call(engine, &Grant::Monitor { job: job.to_owned() }, &[&["jobs", job], path].concat(), ask)
}

fn call<T: DeserializeOwned + 'static>(engine: &str, grant: &Grant, path: &[&str], ask: Ask) -> Call<T> {
    answer(engine, grant, path, ask).map(|text| parse(&text?)).boxed_local()
}

/// Not generic, so that the WASM holds it once.
fn answer(engine: &str, grant: &Grant, path: &[&str], ask: Ask) -> Call<String> {
    let (ticket, path) = (super::engines::ticket(engine, grant), api_path(path));
    async move {
        let ticket = ticket.await?;
        let open = |method| open(&ticket.url, method, &path);
        let (request, timeout) = match ask {
            Ask::Get(timeout) => (open(Method::GET)?, timeout),
            Ask::Post(body, timeout) => (open(Method::POST)?.body("application/json", body), timeout),
            Ask::Upload(body) => (open(Method::POST)?.body("application/octet-stream", body), UPLOAD_TIMEOUT),
            Ask::Delete => (open(Method::DELETE)?, READ_TIMEOUT),
        };
        send(&ticket.url, request.header("authorization", &format!("Bearer {}", ticket.token)), timeout).await
    }
    .boxed_local()
}

fn open(url: &str, method: Method, path: &str) -> Result<Request> {
    check_allowed(url).map(|()| Request::new(method, &route(url, path)))
}

fn route(url: &str, path: &str) -> String {
    format!("{}{path}", url.trim_end_matches('/'))
}

fn check_allowed(url: &str) -> Result<()> {
    if is_allowed(url) {
        // If this engine is one day unknown again, a reload will help again.
        let _ = tab_storage().map(|storage| storage.remove_item(&reload_key(url)));
        Ok(())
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
    request.send(timeout, if url.is_empty() { no_answer() } else { &unreachable }).await
}

/// The page lists the origins that its content security policy names. An engine that serves the page gives no URL.
fn is_allowed(url: &str) -> bool {
    if url.is_empty() {
        return true;
    }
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
