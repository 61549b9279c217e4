//! The commands that call a hub. They use the same routes as the browser.

mod alert;
mod choice;
mod client;
mod connection;
mod deployment;
mod engines;
pub mod git;
mod home;
mod job;
mod library;
mod log;
mod login;
pub mod names;
mod options;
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

use self::names::Names;
use crate::Exit;

pub use alert::AlertVerb;
pub use client::Client;
pub use connection::ConnectionVerb;
pub use deployment::DeploymentVerb;
pub use engines::EnginesVerb;
pub use home::HomeVerbs;
pub use job::JobVerb;
pub use library::LibraryVerb;
pub use login::{Login, Logout, WhoAmI};
pub use options::HubOptions;
pub use pipeline::{PipelineVerb, Snapshot};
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
    #[command(flatten)]
    hub: HubOptions,
    /// Print the result as JSON
    #[arg(long, global = true)]
    json: bool,
}

pub trait Verb: Subcommand {
    /// These hold ids by the time that it runs.
    fn names(&mut self) -> Names<'_> {
        Names::new()
    }

    async fn run(self, hub: &Client, json: bool) -> Result<()>;
}

impl<V: Verb> Verbs<V> {
    pub async fn run(mut self) -> Result<Exit> {
        let hub = self.hub.client()?;
        for (kind, argument) in self.verb.names() {
            *argument = names::id_of(&hub, kind, argument).await?;
        }
        self.verb.run(&hub, self.json).await?;
        Ok(Exit::Done)
    }
}
