//! The outermost layer: a request id, a line in the log, and an answer whatever happens inside.

use std::time::Instant;

use axum::extract::Request;
use axum::http::{HeaderValue, header};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use tracing::Instrument;

use crate::error::Error;
use crate::store::new_id;

const REQUEST_ID: &str = "x-request-id";

pub async fn traced(request: Request, next: Next) -> Response {
    let given = request.headers().get(REQUEST_ID).and_then(|id| id.to_str().ok()).filter(|id| is_tame(id));
    let id = given.map_or_else(new_id, str::to_owned);
    // Headers, queries and bodies can hold credentials, so none is logged.
    let span = tracing::info_span!("request", %id, method = %request.method(), path = request.uri().path());
    let began = Instant::now();

    // In a task of its own, a handler is not cut off inside a transaction when its caller hangs up, and a panic
    // costs one request.
    let handled = tokio::spawn(next.run(request).instrument(span.clone())).await;
    let _entered = span.enter();
    let mut response = match handled {
        Ok(response)
            if response.status().is_server_error() && !response.headers().contains_key(header::CONTENT_TYPE) =>
        {
            Error::internal("a layer failed with an empty answer").into_response()
        }
        Ok(response) => response,
        Err(panic) => Error::internal(panic).into_response(),
    };
    tracing::debug!(status = response.status().as_u16(), elapsed = ?began.elapsed(), "answered");

    let headers = response.headers_mut();
    headers.insert(header::CACHE_CONTROL, HeaderValue::from_static("no-store"));
    headers.insert(header::X_CONTENT_TYPE_OPTIONS, HeaderValue::from_static("nosniff"));
    if let Ok(id) = HeaderValue::try_from(id) {
        headers.insert(REQUEST_ID, id);
    }
    response
}

fn is_tame(id: &str) -> bool {
    (1..=64).contains(&id.len()) && id.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'-')
}
