//! PLACEHOLDER

use anyhow::Result;
use clap::Subcommand;

use super::{Client, Verb};

#[derive(Subcommand)]
pub enum ReportVerb {
    List,
}

impl Verb for ReportVerb {
    async fn run(self, _hub: &Client, _json: bool) -> Result<()> {
        Ok(())
    }
}
