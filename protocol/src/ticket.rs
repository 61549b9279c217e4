//! The short-lived pass with which a browser calls an engine.
//!
//! A ticket is `CLAIMS.SIGNATURE`, both in unpadded URL-safe base64: [`Claims`] as JSON, and the hub's Ed25519
//! signature over the first part as it is written.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::LibraryChange;

pub const LIFETIME_MILLIS: i64 = 60_000;
/// The code with which an engine refuses to show records.
pub const PREVIEW_OFF: &str = "preview_off";

/// What a ticket allows.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(tag = "allow", rename_all = "snake_case")]
pub enum Grant {
    /// Definitions, explicit validation and preview.
    Author,
    /// Definitions, and testing, browsing and previewing connections.
    Connect,
    /// The error records, snapshots and rules of one job.
    Monitor { job: String },
    /// Replaying one job's error records through the version of its pipeline that has this id, and stopping that.
    Replay { job: String, version: String },
    /// Listing the stage libraries and their external files, and making this change to them.
    Libraries { change: Option<LibraryChange> },
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Claims {
    pub engine: String,
    pub organization: String,
    pub user: String,
    pub user_name: String,
    pub grant: Grant,
    /// Whether the user may do more than look: validate and preview, try unsaved connections, or capture snapshots
    /// and clear alerts.
    pub may_execute: bool,
    /// Whether their organization lets this engine show records.
    pub may_see_records: bool,
    /// By the hub's clock.
    pub expires_at: i64,
}

#[derive(Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Ticket {
    pub token: String,
    /// The engine's public URL.
    pub url: String,
}
