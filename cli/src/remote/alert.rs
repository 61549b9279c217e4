//! `millrace alert`.

use anyhow::{Result, bail};
use clap::{Args, Subcommand};
use millrace_protocol::{
    AcknowledgeAlerts, AcknowledgedAlerts, AlertEntry, AlertKind, AlertQuery, AlertSettings, AlertState,
};
use reqwest::Method;

use super::{Client, Verb};
use crate::output;

#[derive(Subcommand)]
pub enum AlertVerb {
    /// List the open alerts, latest first
    List {
        /// Those that were acknowledged or have resolved too
        #[arg(long)]
        all: bool,
        #[command(flatten)]
        filters: Filters,
    },
    /// Acknowledge alerts by their ids, or all open ones that match
    Acknowledge {
        #[arg(required_unless_present = "all", conflicts_with_all = ["all", "kind", "about"])]
        ids: Vec<String>,
        #[arg(long)]
        all: bool,
        #[command(flatten)]
        filters: Filters,
    },
    /// Show or change the limits of the built-in alerts; 0 turns one off
    Settings {
        #[arg(long, value_name = "SECONDS")]
        silent_engine: Option<u32>,
        #[arg(long, value_name = "PERCENT")]
        engine_memory: Option<u32>,
        #[arg(long, value_name = "SECONDS")]
        stalled_job: Option<u32>,
        #[arg(long, value_name = "BOOL")]
        missed_schedule: Option<bool>,
    },
}

#[derive(Args)]
pub struct Filters {
    #[arg(long, value_parser = super::choice::one_of(&AlertKind::ALL))]
    kind: Option<AlertKind>,
    /// The id of a job, a topology, an engine or a schedule
    #[arg(long, value_name = "ID")]
    about: Option<String>,
}

impl Filters {
    fn query(self, state: Option<AlertState>) -> AlertQuery {
        AlertQuery { state, kind: self.kind, about: self.about, ..AlertQuery::default() }
    }
}

impl Verb for AlertVerb {
    async fn run(self, hub: &Client, json: bool) -> Result<()> {
        match self {
            Self::List { all, filters } => {
                list(&hub.list_where(&["alerts"], &filters.query((!all).then_some(AlertState::Open))).await?, json)
            }
            Self::Acknowledge { all: true, filters, .. } => {
                let request = hub.request(Method::POST, &["alerts", "acknowledge"]);
                conclude(hub.send(request.json(&AcknowledgeAlerts::Matching(filters.query(None)))).await?, json)
            }
            Self::Acknowledge { ids, .. } => {
                let mut alerts = Vec::new();
                for id in &ids {
                    alerts.push(hub.send(hub.request(Method::POST, &["alerts", id, "acknowledge"])).await?);
                }
                list(&alerts, json)
            }
            Self::Settings { silent_engine, engine_memory, stalled_job, missed_schedule } => {
                let path = ["alerts", "settings"];
                let stored: AlertSettings = hub.get(&path).await?;
                let limit = |given: Option<u32>, stored| given.map_or(stored, |limit| (limit > 0).then_some(limit));
                let mut settings = AlertSettings {
                    silent_engine_seconds: limit(silent_engine, stored.silent_engine_seconds),
                    engine_memory_percent: limit(engine_memory, stored.engine_memory_percent),
                    stalled_job_seconds: limit(stalled_job, stored.stalled_job_seconds),
                    missed_schedule: missed_schedule.unwrap_or(stored.missed_schedule),
                };
                if settings != stored {
                    settings = hub.send(hub.request(Method::PUT, &path).json(&settings)).await?;
                }
                show_settings(&settings, json)
            }
        }
    }
}

fn list(alerts: &[AlertEntry], json: bool) -> Result<()> {
    if json {
        return Ok(output::json(&alerts)?);
    }
    let row = |alert: &AlertEntry| {
        let AlertEntry { id, kind, state, about, title, text, raised_at, .. } = alert;
        let said = if title == kind.label() { text.clone() } else { format!("{title}: {text}") };
        [id.clone(), output::moment(*raised_at), output::word(state), output::word(kind), about.name.clone(), said]
    };
    Ok(output::table(["ID", "RAISED", "STATE", "KIND", "ABOUT", "ALERT"], alerts.iter().map(row))?)
}

fn conclude(outcome: AcknowledgedAlerts, json: bool) -> Result<()> {
    output::either(json, &outcome, format_args!("acknowledged {}", outcome.acknowledged))?;
    if outcome.not_permitted > 0 {
        bail!("{} stay open, because you lack execute permission on what they are about", outcome.not_permitted);
    }
    Ok(())
}

fn show_settings(settings: &AlertSettings, json: bool) -> Result<()> {
    let limit = |limit: Option<u32>, unit| limit.map_or_else(|| "off".to_owned(), |limit| format!("{limit}{unit}"));
    let text = format!(
        "silent engine    {}\nengine memory    {}\nstalled job      {}\nmissed schedule  {}",
        limit(settings.silent_engine_seconds, " s"),
        limit(settings.engine_memory_percent, "%"),
        limit(settings.stalled_job_seconds, " s"),
        if settings.missed_schedule { "on" } else { "off" },
    );
    Ok(output::either(json, settings, text)?)
}
