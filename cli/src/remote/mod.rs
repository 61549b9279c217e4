//! The commands that call a hub. They use the same routes as the browser.

mod alert;
mod choice;
mod client;
mod connection;
mod deployment;
mod engines;
mod job;
mod library;
mod pipeline;
mod report;
mod schedule;
mod sequence;
mod settings;
mod sla;
mod subscription;
mod template;
mod token;
mod topology;
mod waiting;

use anyhow::Result;
use clap::{Args, Subcommand};
use url::Url;

use self::client::Client;
use crate::Exit;
use crate::serve::{DEFAULT_HUB_URL, http_url};

pub use alert::AlertVerb;
pub use connection::ConnectionVerb;
pub use deployment::DeploymentVerb;
pub use engines::EnginesVerb;
pub use job::JobVerb;
pub use library::LibraryVerb;
pub use pipeline::PipelineVerb;
pub use report::ReportVerb;
pub use schedule::ScheduleVerb;
pub use sequence::SequenceVerb;
pub use sla::SlaVerb;
pub use subscription::SubscriptionVerb;
pub use template::TemplateVerb;
pub use token::TokenVerb;
pub use topology::TopologyVerb;

#[derive(Args)]
pub struct Verbs<V: Verb> {
    #[command(subcommand)]
    verb: V,
    /// The hub's address
    #[arg(long, global = true, env = "MILLRACE_URL", default_value = DEFAULT_HUB_URL, value_parser = http_url)]
    url: Url,
    /// An API token, such as the one in the hub's admin.token
    #[arg(long, global = true, env = "MILLRACE_TOKEN", hide_env_values = true)]
    token: Option<String>,
    /// Print the result as JSON
    #[arg(long, global = true)]
    json: bool,
}

pub trait Verb: Subcommand {
    async fn run(self, hub: &Client, json: bool) -> Result<()>;
}

impl<V: Verb> Verbs<V> {
    pub async fn run(self) -> Result<Exit> {
        self.verb.run(&Client::new(self.url, self.token)?, self.json).await?;
        Ok(Exit::Done)
    }
}
