//! The options that choose jobs.

use anyhow::Result;
use clap::Args;
use millrace_protocol::{JobQuery, JobSelection, JobStatus};
use serde_json::{Value, json};

use crate::output::BadUsage;
use crate::remote::names::{Kind, id_of};
use crate::remote::{Client, engines};

#[derive(Args)]
pub struct Filters {
    /// Only those whose name holds this text
    #[arg(long, value_name = "TEXT")]
    search: Option<String>,
    /// Only those that are inactive, inactive-error, activating, active or deactivating
    #[arg(long, value_parser = status)]
    status: Option<JobStatus>,
    /// Only those that have a problem
    #[arg(long)]
    attention: bool,
    /// Only those with this tag, or one that is nested in it
    #[arg(long)]
    tag: Option<String>,
    /// Only those with this label
    #[arg(long)]
    label: Option<String>,
    /// Only those of this pipeline
    #[arg(long, value_name = "ID")]
    pipeline: Option<String>,
    /// Only those that this engine holds, by its id or its name
    #[arg(long)]
    engine: Option<String>,
    /// Only those that are attached to this template
    #[arg(long, value_name = "ID")]
    template: Option<String>,
    /// Only those that have been inactive for at least this many days
    #[arg(long, value_name = "DAYS")]
    idle_days: Option<u32>,
}

#[derive(Args)]
pub struct Selection {
    #[arg(value_name = "ID")]
    ids: Vec<String>,
    /// Every job
    #[arg(long)]
    all: bool,
    #[command(flatten)]
    filters: Filters,
}

impl Filters {
    /// What a filter names must exist, or a slip would pass for a choice of no jobs.
    pub async fn query(self, hub: &Client) -> Result<JobQuery> {
        let Self { search, status, attention, tag, label, mut pipeline, mut engine, mut template, idle_days } = self;
        if [&search, &tag, &label, &pipeline, &engine, &template]
            .into_iter()
            .flatten()
            .any(|text| text.trim().is_empty())
        {
            return Err(BadUsage("a filter is empty; give it a value, or leave it out".to_owned()).into());
        }
        for (kind, route, id) in
            [(Kind::Pipeline, "pipelines", &mut pipeline), (Kind::Template, "templates", &mut template)]
        {
            if let Some(id) = id {
                *id = id_of(hub, kind, id).await?;
                hub.get::<Value>(&[route, id]).await?;
            }
        }
        if let Some(engine) = &mut engine {
            *engine = engines::find(hub, engine).await?.id;
        }
        let attention = attention.then_some(true);
        Ok(JobQuery {
            search,
            status,
            attention,
            tag,
            label,
            pipeline,
            engine,
            template,
            idle_days,
            ..JobQuery::default()
        })
    }
}

impl Selection {
    /// Every job has to be asked for in so many words, so that a script's empty variable does not select them.
    pub async fn jobs(self, hub: &Client) -> Result<JobSelection> {
        let query = self.filters.query(hub).await?;
        match (!self.ids.is_empty(), query != JobQuery::default(), self.all) {
            (true, false, false) => {
                let mut ids = self.ids;
                for id in &mut ids {
                    *id = id_of(hub, Kind::Job, id).await?;
                }
                Ok(JobSelection::Ids(ids))
            }
            (false, true, false) | (false, false, true) => Ok(JobSelection::Filter(query)),
            _ => {
                let advice = "choose the jobs in one way: by ids, by filters such as --tag, or with --all";
                Err(BadUsage(advice.to_owned()).into())
            }
        }
    }
}

fn status(text: &str) -> Result<JobStatus, serde_json::Error> {
    serde_json::from_value(json!(text.to_uppercase().replace('-', "_")))
}
