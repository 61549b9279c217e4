//! How jobs, engines and hubs have done over time, ready to be drawn.

use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

/// With nothing given, the last 15 minutes.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
#[serde(deny_unknown_fields)]
pub struct HistoryQuery {
    pub from: Option<i64>,
    /// Now, unless given.
    pub to: Option<i64>,
    /// The length of the range, in place of `from`.
    pub seconds: Option<u32>,
    /// For a job: the time of its latest run, in place of all three.
    pub latest_run: Option<bool>,
    /// One of a job's instances by number, and else their sum. One of the hubs by name, and else the one that answers.
    pub part: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct History {
    /// The range, widened to whole steps and cut off at the present.
    pub from: i64,
    pub to: i64,
    /// The milliseconds that each value stands for. The hub chooses it.
    pub step: i64,
    /// The range reaches the present, so asking again will give more.
    pub is_live: bool,
    pub charts: Vec<Chart>,
    /// The instance or the hub that the charts show.
    pub part: Option<String>,
    /// The instances or the hubs that have anything in the range.
    pub parts: Vec<String>,
    /// Why the latest values are not being stored, if they are not.
    pub problem: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Chart {
    pub title: String,
    pub unit: ChartUnit,
    pub lines: Vec<ChartLine>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum ChartUnit {
    PerSecond,
    Count,
    Percent,
    Bytes,
    Milliseconds,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct ChartLine {
    pub name: String,
    /// One for each step: the mean over the part of it that was reported on, or null if none was.
    pub values: Vec<Option<f64>>,
    /// For a rate: how many there were in the whole range.
    pub total: Option<u64>,
}
