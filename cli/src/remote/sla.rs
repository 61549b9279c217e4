//! `millrace sla`.

use anyhow::Result;
use clap::{Args, Subcommand};
use millrace_protocol::{NewSla, Objective, Sla, SlaJob, SlaMeasure};
use reqwest::Method;
use serde_json::json;

use super::names::{Kind, Names, joined};
use super::{Client, Verb};
use crate::output;

#[derive(Subcommand)]
pub enum SlaVerb {
    /// List a topology's data SLAs, with how each job stands
    List { topology: String },
    /// Set a data SLA on jobs of a topology
    Create {
        topology: String,
        #[command(flatten)]
        definition: Definition,
    },
    /// Replace a data SLA
    Edit {
        id: String,
        #[command(flatten)]
        definition: Definition,
    },
    /// Measure its jobs again, from now on
    Enable { id: String },
    /// Stop measuring its jobs, and resolve its alerts
    Disable { id: String },
    /// Delete a data SLA, and resolve its alerts
    Delete { id: String },
}

#[derive(Args)]
pub struct Definition {
    /// What to call it in alerts
    #[arg(long)]
    label: String,
    /// A job on the topology's map; can be repeated
    #[arg(long = "job", value_name = "ID", required = true)]
    jobs: Vec<String>,
    #[arg(long, value_parser = super::choice::one_of(&SlaMeasure::ALL))]
    measure: SlaMeasure,
    /// Records written a second, or errors in percent of the records read; freshness has none
    #[arg(long)]
    limit: Option<f64>,
    /// What the mean is taken over or, for freshness, the longest time without a record
    #[arg(long, value_name = "SECONDS")]
    window: u32,
    /// Leave a job out while it is stopped
    #[arg(long)]
    only_while_active: bool,
    /// Words for its alerts, ahead of what was measured
    #[arg(long, value_name = "TEXT", default_value = "", hide_default_value = true)]
    alert_text: String,
}

impl From<Definition> for NewSla {
    fn from(Definition { label, jobs, measure, limit, window, only_while_active, alert_text }: Definition) -> Self {
        let objective = Objective { measure, limit, window_seconds: window, only_while_active };
        Self { label, jobs, objective, alert_text, disabled: false }
    }
}

impl Verb for SlaVerb {
    fn names(&mut self) -> Names<'_> {
        match self {
            Self::List { topology } => Kind::Topology.one(topology),
            Self::Create { topology, definition } => {
                joined([Kind::Topology.one(topology), Kind::Job.each(&mut definition.jobs)])
            }
            Self::Edit { definition, .. } => Kind::Job.each(&mut definition.jobs),
            Self::Enable { .. } | Self::Disable { .. } | Self::Delete { .. } => Names::new(),
        }
    }

    async fn run(self, hub: &Client, json: bool) -> Result<()> {
        let replace = async |id: &str, new: NewSla| hub.send(hub.request(Method::PUT, &["slas", id]).json(&new)).await;
        let switch = async |id: &str, disabled| {
            replace(id, NewSla { disabled, ..hub.get::<Sla>(&["slas", id]).await?.unchanged() }).await
        };
        let sla: Sla = match self {
            Self::List { topology } => {
                let all: Vec<Sla> = hub.get(&["topologies", &topology, "slas"]).await?;
                return Ok(if json { output::json(&all) } else { table(&all) }?);
            }
            Self::Delete { id } => {
                hub.succeed(hub.request(Method::DELETE, &["slas", &id])).await?;
                return Ok(output::either(json, &json!({"deleted": id}), format_args!("deleted {id}"))?);
            }
            Self::Create { topology, definition } => {
                let request = hub.request(Method::POST, &["topologies", &topology, "slas"]);
                hub.send(request.json(&NewSla::from(definition))).await?
            }
            Self::Edit { id, definition } => replace(&id, definition.into()).await?,
            Self::Enable { id } => switch(&id, false).await?,
            Self::Disable { id } => switch(&id, true).await?,
        };
        Ok(if json { output::json(&sla) } else { table(&[sla]) }?)
    }
}

/// With a row for each job.
fn table(slas: &[Sla]) -> std::io::Result<()> {
    let rows = slas.iter().flat_map(|Sla { id, label, objective, jobs, .. }| {
        let standing = |SlaJob { job, state, value }: &SlaJob| {
            [
                job.name.clone(),
                output::word(state),
                value.map(|value| objective.measure.in_words(value)).unwrap_or_default(),
            ]
        };
        let standings = jobs.iter().map(standing).chain(jobs.is_empty().then(Default::default));
        standings.map(move |[job, state, value]| [id.clone(), label.clone(), objective.to_string(), job, state, value])
    });
    output::table(["ID", "LABEL", "EXPECTS", "JOB", "STATE", "VALUE"], rows)
}
