//! PLACEHOLDER

use anyhow::Result;
use clap::Subcommand;

use super::{Client, Verb};

#[derive(Subcommand)]
pub enum TopologyVerb {
    List,
}

impl Verb for TopologyVerb {
    async fn run(self, _hub: &Client, _json: bool) -> Result<()> {
        Ok(())
    }
}
