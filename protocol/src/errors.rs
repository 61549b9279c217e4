//! A job's error records, and their replay through a corrected version. Records stay between engine and browser.

use millrace_model::Pipeline;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::{ErrorView, Outcome, RecordView, Totals};

pub const DEFAULT_ERROR_PAGE: u32 = 50;
pub const MAX_ERROR_PAGE: u32 = 1_000;
/// A replay's number follows this in the `run` of the errors that arise in it.
pub const REPLAY_RUN_PREFIX: &str = "replay-";

/// An error record of a job, as its engine keeps it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct StoredError {
    /// Ids sort by age.
    pub id: String,
    /// Shared by the errors that stem from one original record, which is replayed once for them all.
    pub family: String,
    pub at: i64,
    pub stage: String,
    /// The id of the run, or else [`REPLAY_RUN_PREFIX`] and the number of the replay.
    pub run: String,
    /// The number of the pipeline's version.
    pub version: String,
    #[serde(flatten)]
    pub error: ErrorView,
    /// The record as the origin read it, if a stage has changed it since.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub original: Option<RecordView>,
    /// The destinations that have the original all the same, by another branch. A replay passes them by.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub written_to: Vec<String>,
    /// The destinations that have some of what was made of the original, and lack the rest. A replay repeats that.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub partly_written_to: Vec<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub obstacle: Option<Obstacle>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub replay: Option<ReplayMark>,
}

impl StoredError {
    pub fn is_replayable(&self) -> bool {
        self.obstacle.is_none() && self.replay.is_none()
    }
}

/// Why an error record can never be replayed.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum Obstacle {
    /// The origin itself refused the input, so there never was a record.
    Unread,
    /// It stopped the pipeline, so the next run reads it again.
    ReadAgain,
    /// It is an event, or a stage made it or kept it from an earlier batch.
    NoOriginal,
}

/// The replay that has taken an error record.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct ReplayMark {
    pub number: u32,
    pub version: String,
    /// Until then it only waits its turn, and is let go if the replay ends early.
    pub is_done: bool,
}

/// Every part that is given must hold.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(default, deny_unknown_fields)]
pub struct ErrorFilter {
    /// Text in the reason, the code, or a name or a value of either form of the record, in any case.
    pub text: String,
    /// Any of these, unless there are none.
    pub stages: Vec<String>,
    pub code: Option<String>,
    pub replayed: Option<bool>,
    /// Any of these errors.
    pub ids: Option<Vec<String>>,
    /// This error and older ones.
    pub through: Option<String>,
}

/// It is posted, so that the text, which may be a record's, is in no URL.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(default, deny_unknown_fields)]
pub struct ErrorSearch {
    pub filter: ErrorFilter,
    /// Starts the page after the error with this id, which may be another engine's.
    pub before: Option<String>,
    /// [`DEFAULT_ERROR_PAGE`] unless given, and [`MAX_ERROR_PAGE`] at most.
    pub limit: Option<u32>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct ErrorPage {
    /// Newest first.
    pub items: Vec<StoredError>,
    /// How many match, on all pages.
    pub total: u64,
    /// How many original records a replay of those could take.
    pub replayable: u64,
    /// The id of the newest that matches.
    pub newest: Option<String>,
    /// How many the engine keeps for the job, whatever the filter, and then their stages and their codes.
    pub kept: u64,
    pub stages: Vec<String>,
    pub codes: Vec<String>,
    /// The job's replays on this engine, newest first.
    pub replays: Vec<Replay>,
}

/// The version is the one that the ticket names.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct NewReplay {
    pub filter: ErrorFilter,
    /// Also takes the records of which a destination may then have something twice.
    #[serde(default)]
    pub allow_repeats: bool,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Replay {
    /// Counts a job's replays on one engine from 1.
    pub number: u32,
    pub version: String,
    pub user: String,
    pub started_at: i64,
    /// How many original records it took on.
    pub chosen: u64,
    /// How many it left out because a destination might have got something twice.
    pub held_back: u64,
    /// How many of the chosen are marked as replayed.
    pub done: u64,
    pub records: Totals,
    /// Bad records that a stage's policy dropped.
    pub discarded: u64,
    /// None while it is under way.
    pub outcome: Option<Outcome>,
}

/// An engine's request for what a user's replay ticket stands for.
#[derive(Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct ReplayTicket {
    pub ticket: String,
}

/// What the hub tells an engine to replay through.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct ReplayOrder {
    pub job_name: String,
    pub pipeline: String,
    /// The version's number.
    pub version: String,
    /// With the job's parameter values in place, and references in place of secrets.
    pub document: Pipeline,
}
