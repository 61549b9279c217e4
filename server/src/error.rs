//! Why a request fails, and why a hub does not start.

use std::fmt::Display;
use std::path::PathBuf;

use axum::http::{HeaderValue, StatusCode, header};
use axum::response::{IntoResponse, Response};
use millrace_model::Verdict;
use millrace_protocol::ApiError;
use sea_orm::{DbErr, RuntimeErr, sqlx};

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The caller is told why.
    #[error("{}", .1.message)]
    Refused(StatusCode, ApiError),
    /// Another transaction got there first. [`crate::store::Store::write`] answers this by starting over.
    #[error("another transaction changed the same rows")]
    Raced,
    /// Logged, and never shown to the caller.
    #[error("{0}")]
    Internal(String),
}

impl Error {
    pub fn refused(status: StatusCode, code: &str, message: impl Into<String>) -> Self {
        Self::Refused(status, ApiError::new(code, message))
    }

    pub fn bad_request(message: impl Into<String>) -> Self {
        Self::refused(StatusCode::BAD_REQUEST, "bad_request", message)
    }

    pub fn unauthorized(message: impl Into<String>) -> Self {
        Self::refused(StatusCode::UNAUTHORIZED, "unauthorized", message)
    }

    pub fn forbidden(message: impl Into<String>) -> Self {
        Self::refused(StatusCode::FORBIDDEN, "forbidden", message)
    }

    pub fn not_found(thing: &str) -> Self {
        Self::refused(
            StatusCode::NOT_FOUND,
            "not_found",
            format!("There is no {thing} with that id. It may have been deleted, or not be shared with you."),
        )
    }

    pub fn conflict(message: impl Into<String>) -> Self {
        Self::refused(StatusCode::CONFLICT, "conflict", message)
    }

    pub fn too_large(message: impl Into<String>) -> Self {
        Self::refused(StatusCode::PAYLOAD_TOO_LARGE, "too_large", message)
    }

    pub fn invalid_pipeline(message: impl Into<String>, verdict: Verdict) -> Self {
        Self::Refused(StatusCode::UNPROCESSABLE_ENTITY, ApiError::invalid_pipeline(message, verdict))
    }

    /// As [`Self::invalid_pipeline`], for something else that has a form.
    pub fn invalid(code: &str, message: impl Into<String>, verdict: Verdict) -> Self {
        let body = ApiError { code: code.to_owned(), ..ApiError::invalid_pipeline(message, verdict) };
        Self::Refused(StatusCode::UNPROCESSABLE_ENTITY, body)
    }

    pub fn internal(cause: impl Display) -> Self {
        Self::Internal(cause.to_string())
    }

    /// Names the member of the request that is at fault.
    #[must_use]
    pub fn at(mut self, field: impl Into<String>) -> Self {
        if let Self::Refused(_, body) = &mut self {
            body.field = Some(field.into());
        }
        self
    }
}

impl From<DbErr> for Error {
    fn from(error: DbErr) -> Self {
        // Logic checks before it writes, so a broken constraint means that the facts changed in between.
        if error.sql_err().is_some() || is_deadlock(&error) { Self::Raced } else { Self::internal(error) }
    }
}

fn is_deadlock(error: &DbErr) -> bool {
    let (DbErr::Exec(RuntimeErr::SqlxError(cause)) | DbErr::Query(RuntimeErr::SqlxError(cause))) = error else {
        return false;
    };
    matches!(&**cause, sqlx::Error::Database(cause) if matches!(cause.code().as_deref(), Some("40001" | "40P01")))
}

impl IntoResponse for Error {
    fn into_response(self) -> Response {
        let (status, body) = match self {
            Self::Refused(status, body) => (status, body),
            Self::Raced => {
                (StatusCode::CONFLICT, ApiError::new("conflict", "Others are changing the same thing. Try again."))
            }
            Self::Internal(cause) => {
                tracing::error!(%cause, "the request failed");
                let message = "The hub failed. Its log has the cause, under this response's x-request-id.";
                (StatusCode::INTERNAL_SERVER_ERROR, ApiError::new("internal", message))
            }
        };
        let mut response = (status, axum::Json(body)).into_response();
        if status == StatusCode::UNAUTHORIZED {
            response.headers_mut().insert(header::WWW_AUTHENTICATE, HeaderValue::from_static("Bearer"));
        }
        response
    }
}

/// Each message names the cause and the remedy. None quotes a password.
#[derive(Debug, thiserror::Error)]
pub enum StartError {
    #[error("cannot use {}: {cause}; choose a data folder that this user can read and write", path.display())]
    DataDir { path: PathBuf, cause: std::io::Error },
    #[error("the hub needs the address at which browsers reach it, such as https://hub.example.com")]
    NoOrigin,
    #[error("the hub's public address must be a scheme, a host and a port alone, such as https://hub.example.com")]
    BadOrigin,
    #[error(
        "the database URL is not understood; write postgres://USER:PASSWORD@HOST/NAME, \
         mysql://USER:PASSWORD@HOST/NAME or sqlite://FILE, and percent-encode any punctuation in the password"
    )]
    BadDatabaseUrl,
    #[error(
        "cannot open the database {place}: {cause}; check that it is running, that it exists and that the login is right"
    )]
    Connect { place: String, cause: String },
    #[error("cannot set up the tables in {place}: {cause}; check that the login may create tables")]
    Migrate { place: String, cause: String },
    #[error("the database {place} was last used by a newer Millrace; upgrade this one, or restore a backup")]
    NewerSchema { place: String },
    #[error("the key file {} is damaged; restore it from a backup", path.display())]
    DamagedKeys { path: PathBuf },
    #[error(
        "this database is used with a key that is not in {}, by another hub or for its secrets; \
         copy hub.key there from the data folder of the hub that has used it",
        path.display()
    )]
    OtherKeys { path: PathBuf },
    #[error(
        "the key cannot be rotated while another hub is using this database; \
         stop them all first, and wait five minutes after one has crashed"
    )]
    RotationInCompany,
    #[error("the hub's name must have 1 to {max_chars} characters, on one line and with no backslash")]
    BadName { max_chars: usize },
    #[error("cannot set up the client for InfluxDB: {0}; check that this machine has its certificate authorities")]
    Influx(String),
    #[error("cannot use the mail server: {0}")]
    Mail(String),
    #[error("webhooks cannot be allowed to `{0}`; name a network such as 10.1.0.0/16, an address or a host")]
    BadWebhookAllow(String),
    #[error("the database failed: {0}; check that it is running and has room")]
    Database(String),
}

impl From<Error> for StartError {
    fn from(error: Error) -> Self {
        Self::Database(error.to_string())
    }
}
