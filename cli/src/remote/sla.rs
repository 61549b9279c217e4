//! PLACEHOLDER

use anyhow::Result;
use clap::Subcommand;

use super::{Client, Verb};

#[derive(Subcommand)]
pub enum SlaVerb {
    List,
}

impl Verb for SlaVerb {
    async fn run(self, _hub: &Client, _json: bool) -> Result<()> {
        Ok(())
    }
}
