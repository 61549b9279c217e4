//! Export for Control Hub, and import.

use std::path::PathBuf;

use anyhow::{Result, bail};
use clap::Subcommand;
use millrace_protocol::{Export, ImportReport, ToExport};
use reqwest::Method;

use super::{Client, find_all};
use crate::{local, output};

#[derive(Subcommand)]
pub enum Verb {
    /// Make local pipelines of a pipeline's file, or of an export of Millrace or StreamSets
    Import { file: PathBuf },
    /// Export valid pipelines for a hub, with their stages' definitions and without credentials
    Export {
        #[arg(required = true, value_name = "PIPELINE")]
        pipelines: Vec<String>,
        /// The file to write [default: NAME.json for one, and pipelines.zip for several]
        #[arg(short, long, value_name = "FILE")]
        output: Option<PathBuf>,
    },
}

impl Verb {
    pub async fn run(self, engine: &Client, json: bool) -> Result<()> {
        match self {
            Self::Import { file } => {
                let report: ImportReport =
                    engine.send(engine.upload(&["pipelines", "import"], local::read_file(&file)?)).await?;
                report.refused.iter().for_each(|member| output::note(format_args!("warning: skipped {member}")));
                let lines = report.pipelines.iter().map(|it| {
                    let secrets: Vec<_> =
                        it.secrets_needed.iter().map(|place| format!("\n  secret: {place}")).collect();
                    format!("{}  {}{}{}", it.id, it.name, secrets.concat(), output::findings(&it.verdict))
                });
                Ok(output::either(json, &report.pipelines, lines.collect::<Vec<_>>().join("\n"))?)
            }
            Self::Export { pipelines, output } => {
                let found = find_all(engine, &pipelines).await?;
                let usual = PathBuf::from(millrace_import::export_name(found.iter().map(|it| it.name.as_str())));
                if output.is_none() && usual.exists() {
                    bail!("{} exists; name the file to write with --output", usual.display());
                }
                let pipelines = found.into_iter().map(|pipeline| ToExport { id: pipeline.id, version: None }).collect();
                let request = engine.request(Method::POST, &["pipelines", "export"]);
                engine
                    .download(request.json(&Export { pipelines, published: false }), &output.unwrap_or(usual), json)
                    .await
            }
        }
    }
}
