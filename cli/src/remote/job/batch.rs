//! `millrace job bulk`, `export` and `import`.

use std::path::PathBuf;

use anyhow::{Result, bail};
use clap::Args;
use millrace_protocol::{BulkAction, BulkJobs, BulkResult, Effect, ExportJobs, ImportJobs, JobImportReport};
use reqwest::Method;
use serde_json::json;

use super::filters::Selection;
use crate::remote::Client;
use crate::remote::client::LONG_TIMEOUT;
use crate::{local, output};

#[derive(Args)]
pub struct Bulk {
    /// One of start, stop, force-stop, reset-origin, acknowledge, synchronize, balance, upgrade and delete
    #[arg(value_parser = |text: &str| serde_json::from_value::<BulkAction>(json!(text)))]
    action: BulkAction,
    #[command(flatten)]
    selection: Selection,
    /// Say what would happen to each job, and change nothing
    #[arg(long)]
    dry_run: bool,
}

#[derive(Args)]
pub struct Exporting {
    #[command(flatten)]
    selection: Selection,
    /// The file to write
    #[arg(short, long, value_name = "FILE")]
    output: PathBuf,
}

#[derive(Args)]
pub struct Importing {
    file: PathBuf,
    /// Leave the jobs' labels out, so that they run on any engine
    #[arg(long)]
    no_labels: bool,
    /// Give each job one instance
    #[arg(long)]
    no_instance_count: bool,
    /// Use the pipelines' defaults in place of the jobs' parameter values
    #[arg(long)]
    no_parameters: bool,
    /// Have the jobs carry on from their offsets, instead of reading from the beginning
    #[arg(long)]
    offsets: bool,
    /// Create a job even if the hub has one of the same name on the same version
    #[arg(long)]
    duplicates: bool,
}

impl Bulk {
    pub async fn run(self, hub: &Client, json: bool) -> Result<()> {
        let request = BulkJobs { action: self.action, jobs: self.selection.jobs(hub).await?, dry_run: self.dry_run };
        let request = hub.request(Method::POST, &["jobs", "bulk"]).json(&request).timeout(LONG_TIMEOUT);
        let results: Vec<BulkResult> = hub.send(request).await?;
        let effect =
            |effect| if self.dry_run && effect == Effect::Done { "would".to_owned() } else { output::word(&effect) };
        if json {
            output::json(&results)?;
        } else {
            let rows = results.iter().cloned().map(|it| [it.job.id, it.job.name, effect(it.effect), it.message]);
            output::table(["ID", "NAME", "EFFECT", "DETAIL"], rows)?;
        }
        if self.dry_run {
            output::note("This was a dry run, so nothing was changed.");
            return Ok(());
        }
        fail_if_refused(results.iter().map(|result| result.effect))
    }
}

impl Exporting {
    pub async fn run(self, hub: &Client, json: bool) -> Result<()> {
        let request =
            hub.request(Method::POST, &["jobs", "export"]).json(&ExportJobs { jobs: self.selection.jobs(hub).await? });
        hub.download(request.timeout(LONG_TIMEOUT), &self.output, json).await
    }
}

impl Importing {
    pub async fn run(self, hub: &Client, json: bool) -> Result<()> {
        let options = ImportJobs {
            labels: !self.no_labels,
            instance_count: !self.no_instance_count,
            parameters: !self.no_parameters,
            offsets: self.offsets,
            duplicates: self.duplicates,
        };
        let request = hub.upload(&["jobs", "import"], local::read_file(&self.file)?);
        let report: JobImportReport = hub.send(request.query(&options).timeout(LONG_TIMEOUT)).await?;
        if json {
            output::json(&report)?;
        } else {
            let row = |kind: &str, id: Option<String>, name, effect, message| {
                [kind.to_owned(), id.unwrap_or_default(), name, output::word(&effect), message]
            };
            let JobImportReport { jobs, versions } = report.clone();
            let versions = versions.into_iter().map(|it| row("pipeline", it.pipeline, it.name, it.effect, it.message));
            let jobs = jobs.into_iter().map(|it| row("job", it.id, it.name, it.effect, it.message));
            output::table(["KIND", "ID", "NAME", "EFFECT", "DETAIL"], versions.chain(jobs))?;
        }
        fail_if_refused(report.jobs.iter().map(|job| job.effect))
    }
}

fn fail_if_refused(effects: impl ExactSizeIterator<Item = Effect>) -> Result<()> {
    let total = effects.len();
    match effects.filter(|effect| *effect == Effect::Refused).count() {
        0 => Ok(()),
        refused => bail!("the hub refused {refused} of {total}"),
    }
}
