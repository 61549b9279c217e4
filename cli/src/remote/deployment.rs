//! PLACEHOLDER

use anyhow::Result;
use clap::Subcommand;

use super::{Client, Verb};

#[derive(Subcommand)]
pub enum DeploymentVerb {
    List,
}

impl Verb for DeploymentVerb {
    async fn run(self, _hub: &Client, _json: bool) -> Result<()> {
        Ok(())
    }
}
