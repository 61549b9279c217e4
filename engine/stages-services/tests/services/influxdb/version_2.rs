//! The 2.x API. Debian has no InfluxDB 2, so a stand-in checks each request and has InfluxDB 1 store the lines.

use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use axum::extract::{Query, State};
use axum::http::{HeaderMap, StatusCode};
use axum::response::{IntoResponse, Response};
use axum::routing::{get, post};
use axum::{Json, Router};
use millrace_stage::json;

use super::{Database, url};
use crate::{PASSWORD, bench, blamed, block_on, codes, contents, ran, web_client, with};

type Parameters = Query<HashMap<String, String>>;

fn refusal(status: u16, message: &str) -> Response {
    (StatusCode::from_u16(status).unwrap(), Json(json!({"code": "refused", "message": message}))).into_response()
}

/// It is busy at the first points, and takes two lines at most.
async fn write(
    State(was_busy): State<Arc<AtomicBool>>,
    query: Parameters,
    headers: HeaderMap,
    lines: String,
) -> Response {
    if headers["authorization"] != "Token secret" {
        return refusal(401, "unauthorized access");
    } else if query["org"] != "a & b" {
        return refusal(404, "organization name not found");
    } else if lines.lines().count() > 2 {
        return refusal(413, "too large");
    } else if !lines.is_empty() && !was_busy.swap(true, Ordering::Relaxed) {
        return ([("retry-after", "0")], refusal(429, "over the limit")).into_response();
    }
    let request = web_client().post(format!("{}/write", url())).basic_auth("admin", Some(PASSWORD));
    let request = request.query(&[("db", &query["bucket"]), ("precision", &query["precision"])]);
    match request.body(lines.clone()).send().await.unwrap().status().as_u16() {
        404 => refusal(404, "bucket not found"),
        400 => refusal(422, "failure writing points to database"),
        _ if lines.is_empty() => refusal(400, "writing requires points"),
        _ => StatusCode::NO_CONTENT.into_response(),
    }
}

async fn buckets(query: Parameters) -> Response {
    let (offset, limit) = (query["offset"].parse().unwrap(), query["limit"].parse().unwrap());
    let page: Vec<_> = (0..130).skip(offset).take(limit).map(|at| json!({"name": format!("b{at}")})).collect();
    Json(json!({"buckets": page})).into_response()
}

#[test]
fn a_bucket_is_written_with_a_token_through_refusals_for_rate_and_size() {
    let routes = Router::new().route("/api/v2/write", post(write)).route("/api/v2/buckets", get(buckets));
    let listener = block_on(tokio::net::TcpListener::bind("127.0.0.1:0")).unwrap();
    let address = format!("http://{}", listener.local_addr().unwrap());
    let _server = millrace_connect::spawn(axum::serve(listener, routes.with_state(Arc::default())).into_future());
    let (database, login) =
        (Database::new(), json!({"url": address, "api": "v2", "organization": "a & b", "token": "secret"}));

    let input = [json!(1), json!(2), json!("three"), json!(4), json!(5)].map(|value| json!({"v": value}));
    assert_eq!(codes(&ran(&database.pipeline(login.clone()), input)), ["refused_point"]);
    assert_eq!(database.rows("SELECT sum(v) FROM m")[0]["sum"], 12);
    assert_eq!(contents("influxdb", &login).len(), 130);
    for (change, fault) in [
        (json!({"token": "wrong"}), "token influxdb_failed"),
        (json!({"token": "a\nb"}), "token bad_value"),
        (json!({"organization": "other"}), "organization influxdb_failed"),
        (json!({"database": "absent"}), "database INFLUX_01"),
    ] {
        assert_eq!(blamed(&bench(), &database.pipeline(with(login.clone(), change))), fault);
    }
}
