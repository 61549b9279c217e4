//! `millrace token`.

use anyhow::Result;
use clap::Subcommand;
use millrace_protocol::{CreatedToken, NewToken, Token, TokenKind};
use reqwest::Method;
use serde_json::json;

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
    /// List your tokens or, for an administrator, everyone's
    List,
    /// Revoke a token, by its id
    Revoke { id: String },
}

impl Verb for TokenVerb {
    async fn run(self, hub: &Client, json: bool) -> Result<()> {
        Ok(match self {
            Self::Create { engine, name, days } => {
                let kind = if engine { TokenKind::Engine } else { TokenKind::Api };
                let created: CreatedToken =
                    hub.send(hub.request(Method::POST, &["tokens"]).json(&NewToken { name, kind, days })).await?;
                output::either(json, &created, &created.token)
            }
            Self::List => {
                let tokens: Vec<Token> = hub.get(&["tokens"]).await?;
                let heading = ["ID", "KIND", "NAME", "USER", "EXPIRES"];
                if json { output::json(&tokens) } else { output::table(heading, tokens.into_iter().map(row)) }
            }
            Self::Revoke { id } => {
                hub.succeed(hub.request(Method::DELETE, &["tokens", &id])).await?;
                output::either(json, &json!({"id": id}), "Revoked.")
            }
        }?)
    }
}

fn row(Token { id, name, kind, user, expires_at, .. }: Token) -> [String; 5] {
    [id, output::word(&kind), name, user.name, expires_at.map_or("never".to_owned(), output::moment)]
}
