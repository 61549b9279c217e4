//! Extractors like axum's own, whose rejections are API errors.

use axum::body::Bytes;
use axum::extract::{FromRequest, FromRequestParts, Request};
use axum::http::StatusCode;
use axum::http::request::Parts;
use axum::response::{IntoResponse, Response};
use millrace_protocol::MAX_DOCUMENT_BYTES;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde::de::value::MapDeserializer;
use serde_json::{Map, Value};

use super::MAX_BODY_BYTES;
use crate::error::{Error, Result};

/// A body as it was sent.
pub struct Upload(pub Bytes);

impl<S: Send + Sync> FromRequest<S> for Upload {
    type Rejection = Error;

    async fn from_request(request: Request, state: &S) -> Result<Self> {
        Bytes::from_request(request, state).await.map(Self).map_err(|rejection| match rejection.status() {
            StatusCode::PAYLOAD_TOO_LARGE => Error::too_large(format!(
                "The request is too large. A pipeline or an export may have {} MiB, and anything else {} MiB.",
                MAX_DOCUMENT_BYTES >> 20,
                MAX_BODY_BYTES >> 20
            )),
            _ => Error::bad_request(rejection.body_text()),
        })
    }
}

/// A JSON body, whatever its content type claims.
pub struct Json<T>(pub T);

impl<S: Send + Sync, T: DeserializeOwned> FromRequest<S> for Json<T> {
    type Rejection = Error;

    async fn from_request(request: Request, state: &S) -> Result<Self> {
        let Upload(bytes) = Upload::from_request(request, state).await?;
        let malformed =
            |cause: &serde_json::Error| Error::bad_request(format!("The body is not the JSON expected: {cause}."));
        let body = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&bytes);
        let mut reader = serde_json::Deserializer::from_slice(body);
        let value = serde_path_to_error::deserialize(&mut reader).map_err(|error| {
            let has_field = error.inner().is_data() && error.path().iter().next().is_some();
            match has_field.then(|| error.path().to_string()).or_else(|| member_at_fault::<T>(body)) {
                Some(field) => malformed(error.inner()).at(field),
                None => malformed(error.inner()),
            }
        })?;
        reader.end().map_err(|cause| malformed(&cause))?;
        Ok(Self(value))
    }
}

/// Serde keeps no path inside a flattened struct, so this looks for the member without which the body is right.
fn member_at_fault<T: DeserializeOwned>(body: &[u8]) -> Option<String> {
    const MOST_MEMBERS: usize = 32;
    if body.len() > MAX_BODY_BYTES {
        return None;
    }
    let members: Map<String, Value> = serde_json::from_slice(body).ok()?;
    let is_right_without = |left_out: &&String| {
        let others = members.iter().filter(|(name, _)| name != left_out);
        T::deserialize(MapDeserializer::new(others.map(|(name, value)| (name.as_str(), value)))).is_ok()
    };
    members.keys().take(MOST_MEMBERS).find(is_right_without).cloned()
}

impl<T: Serialize> IntoResponse for Json<T> {
    fn into_response(self) -> Response {
        axum::Json(self.0).into_response()
    }
}

pub struct Path<T>(pub T);

impl<S: Send + Sync, T: DeserializeOwned + Send> FromRequestParts<S> for Path<T> {
    type Rejection = Error;

    async fn from_request_parts(parts: &mut Parts, state: &S) -> Result<Self> {
        let path = axum::extract::Path::from_request_parts(parts, state).await;
        path.map(|path| Self(path.0)).map_err(|rejection| Error::bad_request(rejection.body_text()))
    }
}

pub struct Query<T>(pub T);

impl<S: Send + Sync, T: DeserializeOwned> FromRequestParts<S> for Query<T> {
    type Rejection = Error;

    async fn from_request_parts(parts: &mut Parts, state: &S) -> Result<Self> {
        let query = axum::extract::Query::from_request_parts(parts, state).await;
        query.map(|query| Self(query.0)).map_err(|rejection| Error::bad_request(rejection.body_text()))
    }
}
