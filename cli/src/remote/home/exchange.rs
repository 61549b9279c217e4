//! Export for Control Hub, and import.

use std::path::PathBuf;

use anyhow::{Result, bail};
use clap::Subcommand;
use millrace_protocol::{Export, ToExport};
use reqwest::Method;

use super::{Client, find_all};
use crate::remote::pipeline::import_and_list;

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
            Self::Import { file } => import_and_list(engine, &file, json).await.map(drop),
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
