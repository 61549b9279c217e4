//! `millrace preview`.

use std::io;

use anyhow::Result;
use clap::Args;
use millrace_model::{Catalog, Issue, MAIN_OUTPUT, Pipeline, Previewed, codes};
use millrace_protocol::MAX_PREVIEW_RECORDS;
use millrace_runtime::{PreviewError, PreviewOptions};
use tokio_util::sync::CancellationToken;

use super::PipelineFile;
use crate::{Exit, output};

#[derive(Args)]
pub struct Preview {
    #[command(flatten)]
    file: PipelineFile,
    /// How many records to read [default: 10, or 100 with --json]
    #[arg(long, value_parser = clap::value_parser!(u32).range(1..=i64::from(MAX_PREVIEW_RECORDS)))]
    records: Option<u32>,
    /// Read the pipeline's test origin in place of its origin
    #[arg(long)]
    test_origin: bool,
    /// Let destinations and executors really act. The source is still left as it is
    #[arg(long)]
    write: bool,
    /// Print the result as JSON, with types and header attributes
    #[arg(long)]
    json: bool,
}

impl Preview {
    pub fn run(self) -> Result<Exit> {
        let runtime = self.file.runtime()?;
        let launch = self.file.open_one(&runtime)?;
        let records = self.records.unwrap_or(if self.json { 100 } else { 10 });
        let name = &launch.pipeline.name;
        let (test_origin, write) = (self.test_origin, self.write);
        let options = PreviewOptions { records: records as usize, test_origin, write, ..PreviewOptions::default() };
        let preview = match runtime.preview(&launch, &options, &CancellationToken::new()) {
            Ok(preview) => preview,
            Err(PreviewError::Invalid(mut verdict)) => {
                // A preview judges links once the boxes are gone, and so not as they are written.
                let is_link = |issue: &Issue| issue.code == codes::BAD_LINK;
                let as_written: Vec<_> = runtime.validate(&launch).issues.into_iter().filter(is_link).collect();
                if !as_written.is_empty() {
                    verdict.issues.retain(|issue| !is_link(issue));
                    verdict.issues.extend(as_written);
                }
                if self.json {
                    output::json(&self.file.placed(&verdict).as_json(name))?;
                }
                return Err(self.file.refusal(format!("“{name}” cannot be previewed"), &verdict));
            }
            Err(other) => return Err(other.into()),
        };
        if self.json {
            output::json(&preview)?;
        } else {
            let catalog = runtime.registry().catalog().of(launch.pipeline.engine);
            show(&preview, &Previewed::of(&launch.pipeline, catalog, test_origin).pipeline, catalog, write)?;
        }
        preview.failure.map_or(Ok(Exit::Done), |failure| Err(anyhow::anyhow!("a run would stop at {failure}")))
    }
}

fn show(
    preview: &millrace_protocol::Preview,
    pipeline: &Pipeline,
    catalog: &Catalog,
    has_written: bool,
) -> io::Result<()> {
    for (stage, shown) in preview.stages.iter().filter_map(|(id, shown)| Some((pipeline.stage(id)?, shown))) {
        let is_unwritten = shown.outputs.is_empty() && preview.failure.is_none() && !has_written;
        let unwritten = if is_unwritten { ": a preview writes nothing" } else { "" };
        output::line(format_args!("{}{unwritten}", stage.title()))?;
        for (name, records) in pipeline.outputs_of(catalog, stage).iter().zip(&shown.outputs) {
            let label = if name == MAIN_OUTPUT { String::new() } else { format!("{name}: ") };
            records.iter().try_for_each(|record| output::line(format_args!("  {label}{}", record.value)))?;
        }
        for error in &shown.errors {
            output::line(format_args!("  error {}: {}\n    {}", error.code, error.message, error.record.value))?;
        }
        if shown.discarded > 0 {
            output::line(format_args!("  bad records discarded: {}", shown.discarded))?;
        }
    }
    Ok(())
}
