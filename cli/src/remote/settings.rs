//! The options that say how a job is run, or a template's jobs.

use std::str::FromStr;

use clap::Args;
use millrace_model::Parameters;
use millrace_protocol::{Failover, JobSettings};

use crate::output::BadUsage;
use crate::parameters::ParameterArgs;

/// In an edit, what is not given stays as it is.
#[derive(Args)]
pub struct SettingsArgs {
    #[command(flatten)]
    parameters: ParameterArgs,
    /// Go back to the pipeline's default for this parameter; can be repeated
    #[arg(long = "unset", value_name = "NAME")]
    unset: Vec<String>,
    /// What it is for
    #[arg(long, value_name = "TEXT")]
    description: Option<String>,
    /// Run only on an engine with this label; can be repeated. An empty one stands for none
    #[arg(long = "label", value_name = "LABEL")]
    labels: Option<Vec<String>>,
    /// A tag to find it by, such as finance/daily; can be repeated. An empty one stands for none
    #[arg(long = "tag", value_name = "TAG")]
    tags: Option<Vec<String>>,
    /// How many copies run, each on another engine
    #[arg(long, value_name = "N")]
    instances: Option<u32>,
    /// The queue serves the higher first
    #[arg(long, value_name = "N", allow_negative_numbers = true)]
    priority: Option<i32>,
    /// Move to another engine when this one is lost or the pipeline fails, and never run twice
    #[arg(long)]
    failover: bool,
    /// Fail over, but keep running on an engine that is cut off from the hub, even if two copies then write
    #[arg(long)]
    stay_up: bool,
    /// Stay with one engine, which is the default
    #[arg(long, conflicts_with_all = ["failover", "stay_up"])]
    no_failover: bool,
    /// How often an instance may fail on one engine in a run, or `none` for no limit
    #[arg(long, value_name = "N")]
    max_failures_per_engine: Option<Limit>,
    /// How often a run may fail over after a failure, or `none` for no limit
    #[arg(long, value_name = "N")]
    max_failovers: Option<Limit>,
    /// How long a stop may take before it is forced
    #[arg(long, value_name = "SECONDS")]
    stop_seconds: Option<u32>,
}

impl SettingsArgs {
    pub fn apply(self, parameters: &mut Parameters, settings: &mut JobSettings) -> Result<(), BadUsage> {
        for name in &self.unset {
            parameters.shift_remove(name).ok_or_else(|| BadUsage(format!("`{name}` has no value to unset")))?;
        }
        parameters.extend(self.parameters.values());
        set(&mut settings.description, self.description);
        set(&mut settings.labels, self.labels.map(without_empty));
        set(&mut settings.tags, self.tags.map(without_empty));
        set(&mut settings.instance_count, self.instances);
        set(&mut settings.priority, self.priority);
        set(&mut settings.failover, self.no_failover.then_some(Failover::Off));
        set(&mut settings.failover, self.failover.then_some(Failover::NeverTwice));
        set(&mut settings.failover, self.stay_up.then_some(Failover::StayUp));
        set(&mut settings.max_failures_per_engine, self.max_failures_per_engine.map(|limit| limit.0));
        set(&mut settings.max_failovers, self.max_failovers.map(|limit| limit.0));
        set(&mut settings.stop_seconds, self.stop_seconds);
        Ok(())
    }
}

/// A number, or `none`.
#[derive(Clone, Copy)]
pub struct Limit(pub Option<u32>);

impl FromStr for Limit {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        match text {
            "none" => Ok(Self(None)),
            number => number.parse().map(|number| Self(Some(number))).map_err(|_| "give a whole number, or `none`"),
        }
    }
}

pub fn set<T>(place: &mut T, given: Option<T>) {
    if let Some(value) = given {
        *place = value;
    }
}

/// An empty value is how a list is given as empty.
pub fn without_empty(mut values: Vec<String>) -> Vec<String> {
    values.retain(|value| !value.is_empty());
    values
}
