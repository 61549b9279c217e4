//! Why a request failed. Each error's text is fit to show.

use millrace_model::Verdict;
use millrace_protocol::ApiError;

#[derive(Debug, Clone, PartialEq, thiserror::Error)]
pub enum Error {
    /// No answer came, or none in time.
    #[error("{0}")]
    Unreachable(String),
    /// The engine at `url` registered after this page loaded: see [`super::engine::reload_for`].
    #[error("This engine registered after the page was loaded. Reload the page to use it.")]
    NeedsReload { url: String },
    #[error("{}", body.message)]
    Refused { status: u16, body: ApiError },
    #[error("The answer could not be read ({0}). If Millrace was just upgraded, reload the page.")]
    Malformed(String),
}

impl Error {
    pub fn is_unreachable(&self) -> bool {
        matches!(self, Self::Unreachable(_))
    }

    /// Whether the same request could succeed later: once the hub is back, say, or the user has signed in again.
    pub fn may_pass(&self) -> bool {
        matches!(self.status(), None | Some(401 | 408 | 409 | 429 | 500..))
    }

    pub fn status(&self) -> Option<u16> {
        match self {
            Self::Refused { status, .. } => Some(*status),
            _ => None,
        }
    }

    /// The member of the request that is at fault.
    pub fn field(&self) -> Option<&str> {
        self.body()?.field.as_deref()
    }

    /// Everything that is wrong with a refused pipeline.
    pub fn verdict(&self) -> Option<&Verdict> {
        self.body()?.verdict.as_deref()
    }

    fn body(&self) -> Option<&ApiError> {
        match self {
            Self::Refused { body, .. } => Some(body),
            _ => None,
        }
    }
}
