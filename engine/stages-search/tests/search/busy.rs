//! What a real cluster cannot be made to do at will, from a server that plays one.

use std::sync::{Arc, Mutex};

use axum::Router;
use axum::http::{HeaderMap, StatusCode};
use axum::routing::{get, post};
use millrace_connect::reactor;
use millrace_stage::{Json, json};
use millrace_trials::{Bench, Ran, stage};

use crate::{bench, error_codes, merged, without_retries};

/// The `n` of the documents in each bulk request.
type Requests = Vec<Vec<i64>>;

/// `answer` is given a request's number and documents, and gives its status and that of each item.
fn write(
    documents: &[(i64, &str)],
    login: Json,
    answer: fn(usize, &[i64]) -> (u16, Vec<u16>),
) -> (Bench, Ran, Requests) {
    let requests = Arc::new(Mutex::new(Requests::new()));
    let seen = requests.clone();
    let bulk = move |body: String| async move {
        let numbers: Vec<_> = body.lines().filter_map(|line| line.parse::<Json>().unwrap()["n"].as_i64()).collect();
        let mut seen = seen.lock().unwrap();
        let (status, items) = answer(seen.len(), &numbers);
        seen.push(numbers);
        let item = |status| match status {
            201 => json!({"index": {"status": status}}),
            _ => json!({"index": {"status": status, "error": {"type": "rejected_execution_exception"}}}),
        };
        (
            StatusCode::from_u16(status).unwrap(),
            json!({"items": items.into_iter().map(item).collect::<Vec<_>>()}).to_string(),
        )
    };
    let about = |headers: HeaderMap| async move {
        match headers.get("authorization").map(|value| value.to_str().unwrap()) {
            None | Some("Basic YW5uOnDDpHNz" | "ApiKey aWQ6a2V5") => StatusCode::OK,
            Some(_) => StatusCode::UNAUTHORIZED,
        }
    };
    let listener = reactor().block_on(tokio::net::TcpListener::bind("127.0.0.1:0")).unwrap();
    let base = json!({
        "url": listener.local_addr().unwrap().to_string(), "index": "a", "id": "${record:value('/id')}", "retries": 2,
    });
    let routes = Router::new().route("/", get(about)).route("/_bulk", post(bulk));
    let _server = millrace_connect::spawn(axum::serve(listener, routes).into_future());
    let bench = bench();
    bench.feed.add_json(documents.iter().map(|(n, id)| json!({"n": n, "id": id})));
    let destination = stage("elasticsearch_destination", merged(base, login).into());
    let ran = bench.try_run(&without_retries([stage("feed", Json::Null), destination]));
    let requests = requests.lock().unwrap().clone();
    (bench, ran, requests)
}

#[test]
fn what_is_turned_away_is_sent_again_with_the_later_changes_to_its_document() {
    let (_, ran, requests) = write(&[(0, "a"), (1, "b"), (2, "c"), (3, "b")], Json::Null, |number, all| match number {
        0 => (429, vec![]),
        1 => (200, vec![201, 429, 201, 201]),
        _ => (200, vec![201; all.len()]),
    });
    assert_eq!(requests, [vec![0, 1, 2, 3], vec![0, 1, 2, 3], vec![1, 3]]);
    assert_eq!((ran.counts.records.output, ran.counts.records.error), (4, 0));
}

#[test]
fn a_cluster_that_stays_busy_fails_the_run() {
    let (bench, ran, requests) = write(&[(0, "a")], Json::Null, |_, _| (200, vec![429]));
    assert!(ran.failure().message.contains("429 rejected_execution_exception"));
    assert_eq!((requests.len(), error_codes(&bench)), (3, vec![]));
}

#[test]
fn a_request_that_is_too_large_is_halved_until_the_document_at_fault_is_alone() {
    let answer = |_, all: &[i64]| if all.contains(&2) { (413, vec![]) } else { (200, vec![201; all.len()]) };
    let (bench, ran, _) = write(&[(0, "a"), (1, "b"), (2, "c"), (3, "d")], Json::Null, answer);
    assert_eq!((ran.counts.records.output, bench.errors()[0].error.record.value["n"].as_i64()), (3, Some(2)));
}

#[test]
fn a_login_is_sent_as_the_cluster_expects_it() {
    for (login, is_right) in [
        (json!({"authentication": "basic", "user": "ann", "password": "päss"}), true),
        (json!({"authentication": "api_key", "api_key": "id:key"}), true),
        (json!({"authentication": "api_key", "api_key": "aWQ6a2V5"}), true),
        (json!({"authentication": "basic", "user": "ann", "password": "s3cret"}), false),
    ] {
        let (_, ran, requests) = write(&[(0, "a")], login, |_, _| (200, vec![201]));
        assert_eq!(requests.len(), usize::from(is_right), "{ran:?}");
        assert!(is_right || (ran.failure().message.contains("401") && !format!("{ran:?}").contains("s3cret")));
    }
}
