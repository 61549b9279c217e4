//! PLACEHOLDER

use anyhow::Result;
use clap::Subcommand;

use super::{Client, Verb};

#[derive(Subcommand)]
pub enum SubscriptionVerb {
    List,
}

impl Verb for SubscriptionVerb {
    async fn run(self, _hub: &Client, _json: bool) -> Result<()> {
        Ok(())
    }
}
