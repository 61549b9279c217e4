//! `millrace agent`.

use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use millrace_agent::AgentConfig;
use url::Url;

use super::http_url;
use crate::{Exit, signals};

#[derive(Args)]
pub struct AgentArgs {
    /// The hub's address, for the agent and its engines; repeat it for each hub that shares its database
    #[arg(long = "hub", value_name = "URL", value_parser = http_url, required = true)]
    hubs: Vec<Url>,
    /// From `millrace deployment add-agent`, or from Add agent in the browser
    #[arg(long, env = "MILLRACE_AGENT_TOKEN", hide_env_values = true)]
    token: String,
    /// Where the engines run [default: the agent's own namespace, or that of the kubeconfig's context]
    #[arg(long)]
    namespace: Option<String>,
    /// Work on the current context of this file [default: the cluster that the agent runs in]
    #[arg(long, value_name = "FILE")]
    kubeconfig: Option<PathBuf>,
}

impl AgentArgs {
    pub async fn run(self) -> Result<Exit> {
        let Self { hubs, token, namespace, kubeconfig } = self;
        let config = AgentConfig { hubs, token: token.trim().to_owned(), kubeconfig, namespace };
        millrace_agent::run(config, signals::stop_token()?).await?;
        Ok(Exit::Done)
    }
}
