//! `millrace token`.

use anyhow::Result;
use clap::Subcommand;
use millrace_protocol::{CreatedToken, NewToken, TokenKind};
use reqwest::Method;

use super::{Client, Verb};
use crate::output;

#[derive(Subcommand)]
pub enum TokenVerb {
    /// Create a token and print it; the hub cannot show it again
    Create {
        /// Create a token that registers one engine, instead of an API token
        #[arg(long)]
        engine: bool,
        /// What to list it as
        #[arg(long, default_value = "Created on the command line")]
        name: String,
        /// For how many days an API token works [default: until it is revoked]
        #[arg(long, value_name = "N", conflicts_with = "engine")]
        days: Option<u32>,
    },
}

impl Verb for TokenVerb {
    async fn run(self, hub: &Client, json: bool) -> Result<()> {
        let Self::Create { engine, name, days } = self;
        let kind = if engine { TokenKind::Engine } else { TokenKind::Api };
        let created: CreatedToken =
            hub.send(hub.request(Method::POST, &["tokens"]).json(&NewToken { name, kind, days })).await?;
        Ok(output::either(json, &created, &created.token)?)
    }
}
