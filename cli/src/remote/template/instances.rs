//! `millrace template start` and `instances`.

use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use millrace_model::Parameters;
use millrace_protocol::{Job, NewInstances, Suffix, TemplateInstance};
use reqwest::Method;

use super::assignment;
use crate::parameters::ParameterArgs;
use crate::remote::Client;
use crate::remote::client::LONG_TIMEOUT;
use crate::remote::job::show;
use crate::{local, output};

#[derive(Args)]
pub struct Starting {
    pub(super) id: String,
    /// CSV whose first line names parameters, or a JSON list of objects: one instance for each row. --param fills in
    /// what a row leaves out. Without this, one instance is created
    #[arg(long, value_name = "FILE")]
    rows: Option<PathBuf>,
    #[command(flatten)]
    parameters: ParameterArgs,
    /// What ends their names: counter, time-stamp, or param:NAME for that parameter's value
    #[arg(long, default_value = "counter", value_parser = suffix)]
    suffix: Suffix,
    /// Make jobs that do not follow the template, and are not in its history
    #[arg(long)]
    detached: bool,
    /// Delete each once a run of it has finished with no error record
    #[arg(long, conflicts_with = "detached")]
    delete_when_done: bool,
    /// Leave them inactive
    #[arg(long)]
    no_start: bool,
}

impl Starting {
    pub async fn run(self, hub: &Client, json: bool) -> Result<()> {
        let rows: Vec<Parameters> = match &self.rows {
            Some(file) => hub.send(hub.upload(&["templates", &self.id, "rows"], local::read_file(file)?)).await?,
            None => vec![Parameters::new()],
        };
        let new = NewInstances {
            rows: rows.into_iter().map(|row| self.parameters.values().into_iter().chain(row).collect()).collect(),
            suffix: self.suffix,
            attached: !self.detached,
            start: !self.no_start,
            delete_when_done: self.delete_when_done,
        };
        let request = hub.request(Method::POST, &["templates", &self.id, "instances"]).json(&new);
        show::jobs(&hub.send::<Vec<Job>>(request.timeout(LONG_TIMEOUT)).await?, json)
    }
}

pub fn list(instances: &[TemplateInstance], json: bool) -> Result<()> {
    if json {
        return Ok(output::json(&instances)?);
    }
    let row = |instance: &TemplateInstance| {
        let (status, records) = match (&instance.job, &instance.last_run) {
            (Some(job), _) => (output::word(&job.status), output::totals(job.records)),
            (None, Some(run)) => (show::outcome(run), output::totals(run.records)),
            (None, None) => ("never ran".to_owned(), String::new()),
        };
        let values: Vec<_> = instance.parameters.iter().map(|(name, value)| assignment(name, value)).collect();
        let (standing, note) = (output::word(&instance.standing), instance.note.clone().unwrap_or_default());
        [instance.id.clone(), instance.name.clone(), standing, status, records, values.join(" "), note]
    };
    Ok(output::table(["ID", "NAME", "STANDING", "STATUS", "RECORDS", "VALUES", "NOTE"], instances.iter().map(row))?)
}

fn suffix(text: &str) -> Result<Suffix, &'static str> {
    match (text, text.strip_prefix("param:")) {
        (_, Some(name)) => Ok(Suffix::Parameter(name.to_owned())),
        ("counter", _) => Ok(Suffix::Counter),
        ("time-stamp", _) => Ok(Suffix::TimeStamp),
        _ => Err("write counter, time-stamp or param:NAME"),
    }
}
