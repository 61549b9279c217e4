//! `millrace migrate`: from StreamSets to a folder that `millrace apply` reads, and a report. It touches no network.

mod convert;
mod folder;
mod fragments;
mod limits;
mod migration;
mod naming;
mod report;
mod secrets;
mod sharing;
mod sources;

use std::path::PathBuf;

use anyhow::{Result, bail};
use clap::Args;
use serde_json::json;

use self::convert::Converter;
use self::migration::Migration;
use self::sources::Skipped;
use crate::local::Surroundings;
use crate::{Exit, output};

#[derive(Args)]
pub struct Migrate {
    /// A folder or a zip of StreamSets exports, or a Data Collector's data directory
    path: PathBuf,
    /// A new or empty folder for the pipelines and the report [default: migrated]
    #[arg(long, value_name = "FOLDER")]
    out: Option<PathBuf>,
    #[command(flatten)]
    surroundings: Surroundings,
    /// Print the report as JSON
    #[arg(long)]
    json: bool,
}

impl Migrate {
    pub fn run(self) -> Result<Exit> {
        let out = folder::choose(self.out)?;
        let converter = Converter { runtime: self.surroundings.runtime()?, surroundings: self.surroundings };
        let (mut converted, mut skipped) = (Vec::new(), Vec::new());
        for outcome in sources::convert_all(&self.path, &converter)? {
            match outcome {
                Ok(one) => converted.push(one),
                Err(file) => skipped.push(file),
            }
        }
        if converted.is_empty() {
            let reasons = skipped.iter().map(|Skipped { path, reason }| format!("\n  {path}: {reason}"));
            let kinds = "exports are .json or .zip files, and a data directory has pipelines/*/pipeline.json";
            bail!("{} holds no pipeline that opens; {kinds}{}", self.path.display(), reasons.collect::<String>());
        }
        let migration = Migration::of(converted, skipped, &converter)?;
        folder::write(&out, &migration, &report::markdown(&migration, &self.path))?;

        let report = out.join(folder::REPORT);
        if self.json {
            let mut all = json!(migration);
            all["report"] = report.to_string_lossy().into();
            output::json(&all)?;
        } else {
            output::line(report::summary(&migration, &report))?;
        }
        Ok(Exit::Done)
    }
}
