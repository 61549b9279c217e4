//! `millrace job offsets`.

use std::path::PathBuf;

use anyhow::{Context, Result};
use clap::Subcommand;
use millrace_protocol::{InstanceOffset, UploadOffset};
use reqwest::Method;

use crate::remote::{Client, Verb};
use crate::{local, output};

#[derive(Subcommand)]
pub enum OffsetsVerb {
    /// Show each instance's offset
    Get {
        id: String,
        /// Print this instance's offset alone, as `upload` takes it
        #[arg(long, value_name = "N")]
        instance: Option<u32>,
    },
    /// Have an inactive job carry on from an offset of Millrace or StreamSets
    Upload {
        id: String,
        file: PathBuf,
        /// The instance that gets it
        #[arg(long, value_name = "N", default_value_t = 1)]
        instance: u32,
    },
}

impl Verb for OffsetsVerb {
    async fn run(self, hub: &Client, json: bool) -> Result<()> {
        let offsets: Vec<InstanceOffset> = match self {
            Self::Get { id, instance: None } => hub.get(&["jobs", &id, "offsets"]).await?,
            Self::Get { id, instance: Some(wanted) } => {
                let offsets: Vec<InstanceOffset> = hub.get(&["jobs", &id, "offsets"]).await?;
                let found = offsets.iter().find(|offset| offset.instance == wanted);
                return Ok(output::json(&found.with_context(|| format!("instance {wanted} has no offset"))?.offset)?);
            }
            Self::Upload { id, file, instance } => {
                let bytes = local::read_file(&file)?;
                let offset = serde_json::from_slice(bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&bytes));
                let upload =
                    UploadOffset { offset: offset.with_context(|| format!("{} is not JSON", file.display()))? };
                let request = hub.request(Method::PUT, &["jobs", &id, "offsets", &instance.to_string()]);
                hub.send(request.json(&upload)).await?
            }
        };
        if json {
            return Ok(output::json(&offsets)?);
        }
        let rows = offsets.iter().map(|offset| [offset.instance.to_string(), offset.offset.to_string()]);
        Ok(output::table(["INSTANCE", "OFFSET"], rows)?)
    }
}
