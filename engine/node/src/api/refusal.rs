//! A failed request, as the same body that the hub answers.

use std::fmt::Display;

use axum::Json;
use axum::extract::rejection::{JsonRejection, QueryRejection};
use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use millrace_libraries::LibraryError;
use millrace_model::Verdict;
use millrace_protocol::{ApiError, MAX_DOCUMENT_BYTES};
use millrace_runtime::{PreviewError, WatchError};

pub struct Refusal(StatusCode, ApiError);

impl Refusal {
    pub fn new(status: StatusCode, code: &str, message: impl Into<String>) -> Self {
        Self(status, ApiError::new(code, message))
    }

    pub fn bad_request(field: &str, message: impl Into<String>) -> Self {
        Self::new(StatusCode::BAD_REQUEST, "bad_request", message).at(field.to_owned())
    }

    pub fn not_found(noun: &str) -> Self {
        Self::new(StatusCode::NOT_FOUND, "not_found", format!("This engine has no such {noun}."))
    }

    pub fn conflict(message: impl Into<String>) -> Self {
        Self::new(StatusCode::CONFLICT, "conflict", message)
    }

    /// Of a request's body.
    pub fn unreadable(status: StatusCode, reason: String) -> Self {
        if status == StatusCode::PAYLOAD_TOO_LARGE {
            let message = format!("The request is too large. An engine takes {} MiB.", MAX_DOCUMENT_BYTES >> 20);
            return Self::new(status, "too_large", message);
        }
        Self::new(status, "bad_request", reason)
    }

    /// `done` is what was to be done to the pipeline of this name, such as `started`.
    pub fn unless_valid(verdict: Verdict, name: &str, done: &str) -> Result<(), Self> {
        let Some(first) = verdict.blockers().next() else { return Ok(()) };
        let message = format!("“{name}” cannot be {done} until it is valid. {first}");
        Err(Self(StatusCode::UNPROCESSABLE_ENTITY, ApiError::invalid_pipeline(message, verdict)))
    }

    pub fn at(self, field: String) -> Self {
        Self(self.0, ApiError { field: Some(field), ..self.1 })
    }

    pub fn status(&self) -> StatusCode {
        self.0
    }

    pub fn message(&self) -> &str {
        &self.1.message
    }

    /// Its message is that of the first thing wrong.
    pub fn of_connection(verdict: Verdict) -> Self {
        let message = verdict.blockers().next().map(|issue| issue.message.clone()).unwrap_or_default();
        let error = ApiError { verdict: Some(Box::new(verdict)), ..ApiError::new("connection_failed", message) };
        Self(StatusCode::UNPROCESSABLE_ENTITY, error)
    }

    /// What the hub refused, passed on.
    pub fn relayed(status: StatusCode, error: ApiError) -> Self {
        Self(status, error)
    }

    pub fn internal(error: impl Display) -> Self {
        tracing::error!(%error, "a request failed");
        Self::new(StatusCode::INTERNAL_SERVER_ERROR, "internal", "The engine failed. Its log has the details.")
    }
}

impl From<JsonRejection> for Refusal {
    fn from(rejection: JsonRejection) -> Self {
        Self::unreadable(rejection.status(), rejection.body_text())
    }
}

impl From<QueryRejection> for Refusal {
    fn from(rejection: QueryRejection) -> Self {
        Self::unreadable(rejection.status(), rejection.body_text())
    }
}

impl From<std::io::Error> for Refusal {
    fn from(error: std::io::Error) -> Self {
        Self::new(StatusCode::INTERNAL_SERVER_ERROR, "disk", format!("The engine cannot use {error}."))
    }
}

impl From<Verdict> for Refusal {
    fn from(verdict: Verdict) -> Self {
        Self(StatusCode::UNPROCESSABLE_ENTITY, ApiError::invalid_pipeline("The pipeline cannot run as it is.", verdict))
    }
}

impl From<PreviewError> for Refusal {
    fn from(error: PreviewError) -> Self {
        match error {
            PreviewError::Invalid(verdict) => verdict.into(),
            PreviewError::Given { field, message } => Self::bad_request(&field, message),
            PreviewError::Scratch(_) => Self::internal(error),
        }
    }
}

impl From<LibraryError> for Refusal {
    fn from(error: LibraryError) -> Self {
        let (status, code) = match error {
            LibraryError::NotFound(_) => (StatusCode::NOT_FOUND, "not_found"),
            LibraryError::Refused(_) => (StatusCode::UNPROCESSABLE_ENTITY, "library_refused"),
            LibraryError::Disk(_) => (StatusCode::INTERNAL_SERVER_ERROR, "library_io"),
        };
        Self::new(status, code, error.to_string())
    }
}

impl From<WatchError> for Refusal {
    fn from(error: WatchError) -> Self {
        match error {
            WatchError::NotFound(message) => Self::new(StatusCode::NOT_FOUND, "not_found", message),
            WatchError::BadRequest { field, message } => Self::bad_request(field, message),
            WatchError::Conflict { code, message } => Self::new(StatusCode::CONFLICT, code, message),
            WatchError::Disk(error) => Self::new(StatusCode::INTERNAL_SERVER_ERROR, error.code, error.message),
        }
    }
}

impl IntoResponse for Refusal {
    fn into_response(self) -> Response {
        (self.0, Json(self.1)).into_response()
    }
}
