//! The types of the REST APIs and of the link between hub and engine.
//!
//! Ids are opaque text, and times are milliseconds since the Unix epoch. Every failure answers an [`ApiError`].
//!
//! # The hub, under `/api/v1`
//!
//! | Route | Takes | Gives |
//! |---|---|---|
//! | `GET /setup` (public) | | [`SetupStatus`] |
//! | `POST /setup` (public; signs in) | [`Setup`] | [`User`] |
//! | `POST /session` (public) | [`SignIn`] | [`User`] |
//! | `GET /session`, `DELETE /session` | | [`User`], nothing |
//! | `GET /tokens`, `DELETE /tokens/{id}` | | [`Token`]s, nothing |
//! | `POST /tokens` | [`NewToken`] | [`CreatedToken`] |
//! | `GET /live` (WebSocket) | | [`Change`]s |
//! | `GET /system-engine/catalog` | | [`millrace_model::Catalog`] |
//! | `GET /samples` | | [`Sample`]s |
//! | `GET /pipelines` | [`ListQuery`] | [`Page`] of [`PipelineSummary`] |
//! | `POST /pipelines` | [`NewPipeline`] | [`PipelineDetail`] |
//! | `POST /pipelines/import` | a file's bytes | [`ImportReport`] |
//! | `GET /pipelines/{id}`, `DELETE /pipelines/{id}` | | [`PipelineDetail`], nothing |
//! | `PUT /pipelines/{id}/draft` | [`SaveDraft`] | [`PipelineDetail`] |
//! | `PUT /pipelines/{id}/authoring-engine` | [`AuthoringEngine`] | nothing |
//! | `GET /pipelines/{id}/versions` | | [`Version`]s, newest first |
//! | `POST /pipelines/{id}/versions` | [`Publish`] | [`Version`] |
//! | `GET /pipelines/{id}/versions/{version}` | | [`VersionDetail`] |
//! | `GET /jobs` | [`ListQuery`] | [`Page`] of [`Job`] |
//! | `POST /jobs` | [`NewJob`] | [`Job`] |
//! | `GET /jobs/{id}`, `DELETE /jobs/{id}` | | [`Job`], nothing |
//! | `POST /jobs/{id}/start`, `/stop`, `/reset-origin` | | [`Job`] |
//! | `GET /jobs/{id}/runs` | | [`Run`]s, newest first |
//! | `GET /jobs/{id}/metrics` | | [`JobMetrics`] |
//! | `GET /engines`, `DELETE /engines/{id}` | | [`Engine`]s, nothing |
//! | `POST /engines/{id}/tickets` | [`ticket::Grant`] | [`ticket::Ticket`] |
//! | `GET /link` (WebSocket; engine token) | [`link::FromEngine`] | [`link::FromHub`] |
//! | `POST /secrets/redeem` (engine token) | [`link::Redeem`] | [`link::Redeemed`] |
//!
//! # An engine, under `/api/v1`, with a ticket as the bearer token
//!
//! | Route | Takes | Gives |
//! |---|---|---|
//! | `GET /catalog` | | [`millrace_model::Catalog`] |
//! | `POST /validate` | [`ValidateRequest`] | [`millrace_model::Verdict`] |
//! | `POST /preview` | [`PreviewRequest`] | [`Preview`] |
//! | `GET /jobs/{id}/errors` | | [`StoredError`]s, newest first |
//!
//! Both answer `GET /healthz`, outside `/api/v1`, to anyone.

mod common;
mod engines;
mod jobs;
pub mod link;
mod pipelines;
mod preview;
mod security;
pub mod ticket;

pub use common::*;
pub use engines::*;
pub use jobs::*;
pub use pipelines::*;
pub use preview::*;
pub use security::*;

/// Where the versioned routes of hub and engine live.
pub const API: &str = "/api/v1";

/// The largest file or document that hub and engine accept.
pub const MAX_DOCUMENT_BYTES: usize = 32 * 1024 * 1024;
