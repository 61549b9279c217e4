//! `millrace check`.

use anyhow::Result;
use clap::Args;
use millrace_model::PipelineKind;
use serde_json::json;

use super::PipelineFile;
use crate::{Exit, output};

#[derive(Args)]
pub struct Check {
    #[command(flatten)]
    file: PipelineFile,
    /// Print the result as JSON
    #[arg(long)]
    json: bool,
}

impl Check {
    pub fn run(self) -> Result<Exit> {
        let runtime = self.file.runtime()?;
        let (launches, refused) = self.file.open(&runtime)?;
        let verdicts: Vec<_> =
            launches.iter().map(|launch| (&*launch.pipeline.name, runtime.validate(launch))).collect();
        if self.json {
            let pipelines: Vec<_> =
                verdicts.iter().map(|(name, verdict)| self.file.placed(verdict).as_json(name)).collect();
            output::json(&json!({ "pipelines": pipelines, "refused": refused }))?;
        } else {
            for ((name, verdict), launch) in verdicts.iter().zip(&launches) {
                let state = match launch.pipeline.kind {
                    _ if !verdict.is_valid() => "cannot run",
                    PipelineKind::Pipeline => "ready to run",
                    PipelineKind::Fragment => "ready to use in a pipeline",
                };
                output::line(format_args!("{name}: {state}{}", self.file.placed(verdict).findings()))?;
            }
        }
        let is_sound = refused.is_empty() && verdicts.iter().all(|(_, verdict)| verdict.is_valid());
        Ok(if is_sound { Exit::Done } else { Exit::InvalidPipeline })
    }
}
