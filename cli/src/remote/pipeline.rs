//! `millrace pipeline`.

use std::path::PathBuf;

use anyhow::Result;
use clap::Subcommand;
use millrace_protocol::{ImportReport, PipelineDetail, PipelineSummary, Publish, Version};
use reqwest::{Method, header};

use super::{Client, Verb};
use crate::{local, output};

#[derive(Subcommand)]
pub enum PipelineVerb {
    /// Import a Millrace pipeline or a StreamSets export as drafts
    Import { file: PathBuf },
    /// Publish a pipeline's draft as its next version
    Publish {
        id: String,
        /// What changed
        #[arg(short, long)]
        message: String,
    },
    /// List the pipelines
    List,
    /// Print a pipeline's working copy as YAML, with references in place of its secrets
    Export { id: String },
}

impl Verb for PipelineVerb {
    async fn run(self, hub: &Client, json: bool) -> Result<()> {
        match self {
            Self::Import { file } => {
                let request = hub.request(Method::POST, &["pipelines", "import"]).body(local::read_file(&file)?);
                let report: ImportReport =
                    hub.send(request.header(header::CONTENT_TYPE, "application/octet-stream")).await?;
                report.refused.iter().for_each(|member| output::note(format_args!("warning: skipped {member}")));
                if json {
                    return Ok(output::json(&report.pipelines)?);
                }
                for pipeline in report.pipelines {
                    output::line(format_args!(
                        "{}  {}{}",
                        pipeline.id,
                        pipeline.name,
                        output::findings(&pipeline.verdict)
                    ))?;
                }
            }
            Self::Publish { id, message } => {
                let request = hub.request(Method::POST, &["pipelines", &id, "versions"]);
                let version: Version = hub.send(request.json(&Publish { message, revision: None })).await?;
                if json {
                    output::json(&version)
                } else {
                    output::line(format_args!("Published v{}.", version.number))
                }?;
            }
            Self::List => {
                let pipelines: Vec<PipelineSummary> = hub.list("pipelines").await?;
                if json {
                    output::json(&pipelines)
                } else {
                    output::table(["ID", "VERSION", "NAME"], pipelines.into_iter().map(row))
                }?;
            }
            Self::Export { id } => {
                let PipelineDetail { document, .. } = hub.get(&["pipelines", &id]).await?;
                if json { output::json(&document) } else { output::exact(document.to_yaml()) }?;
            }
        }
        Ok(())
    }
}

fn row(pipeline: PipelineSummary) -> [String; 3] {
    let version = match (pipeline.published, pipeline.has_draft) {
        (Some(version), true) => format!("v{} and a draft", version.number),
        (Some(version), false) => format!("v{}", version.number),
        (None, _) => "draft".to_owned(),
    };
    [pipeline.id, version, pipeline.name]
}
