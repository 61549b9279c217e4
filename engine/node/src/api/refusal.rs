//! A failed request, as the same body that the hub answers.

use std::fmt::Display;

use axum::Json;
use axum::extract::rejection::JsonRejection;
use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use millrace_model::Verdict;
use millrace_protocol::ApiError;

pub struct Refusal(StatusCode, ApiError);

impl Refusal {
    pub fn new(status: StatusCode, code: &str, message: impl Into<String>) -> Self {
        Self(status, ApiError::new(code, message))
    }

    pub fn at_field(self, field: &str) -> Self {
        Self(self.0, ApiError { field: Some(field.to_owned()), ..self.1 })
    }

    pub fn internal(error: impl Display) -> Self {
        tracing::error!(%error, "a request failed");
        Self::new(StatusCode::INTERNAL_SERVER_ERROR, "internal", "The engine failed. Its log has the details.")
    }
}

impl From<JsonRejection> for Refusal {
    fn from(rejection: JsonRejection) -> Self {
        Self::new(rejection.status(), "bad_request", rejection.body_text())
    }
}

impl From<Verdict> for Refusal {
    fn from(verdict: Verdict) -> Self {
        Self(StatusCode::UNPROCESSABLE_ENTITY, ApiError::invalid_pipeline("The pipeline cannot run as it is.", verdict))
    }
}

impl IntoResponse for Refusal {
    fn into_response(self) -> Response {
        (self.0, Json(self.1)).into_response()
    }
}
