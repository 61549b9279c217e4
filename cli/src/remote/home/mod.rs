//! `millrace local`: an engine's own pipelines, through the routes of its Home.

mod exchange;
mod publishing;
mod running;

use std::path::PathBuf;

use anyhow::{Context, Result, bail};
use clap::{Args, Subcommand};
use millrace_protocol::ticket::Ticket;
use millrace_protocol::{HomeKind, HomePipeline};
use reqwest::Method;
use url::Url;

use super::Client;
use crate::Exit;
use crate::output::{self, BadUsage};
use crate::serve::{DEFAULT_ENGINE_DIR, http_url};

const TOKEN_VARIABLE: &str = "MILLRACE_HOME_TOKEN";

#[derive(Args)]
pub struct HomeVerbs {
    #[command(subcommand)]
    verb: HomeVerb,
    /// The engine's data folder, which has its address and its administrator's token
    #[arg(long, global = true, value_name = "FOLDER", default_value = DEFAULT_ENGINE_DIR)]
    data_dir: PathBuf,
    /// The engine's address, in place of the data folder's
    #[arg(long, global = true, value_name = "URL", env = "MILLRACE_HOME_URL", value_parser = http_url)]
    url: Option<Url>,
    /// The content of the engine's admin.token, in place of the data folder's
    #[arg(long, global = true, env = TOKEN_VARIABLE, hide_env_values = true)]
    token: Option<String>,
    /// Print the result as JSON
    #[arg(long, global = true)]
    json: bool,
}

#[derive(Subcommand)]
enum HomeVerb {
    /// List the local, published and hub-controlled pipelines
    List,
    /// Move a pipeline's files to the engine's trash, and forget its offset
    Delete { pipeline: String },
    #[command(flatten)]
    Running(running::Verb),
    #[command(flatten)]
    Publishing(publishing::Verb),
    #[command(flatten)]
    Exchange(exchange::Verb),
}

impl HomeVerbs {
    pub async fn run(self) -> Result<Exit> {
        let (engine, json) = (&self.client()?, self.json);
        match self.verb {
            HomeVerb::List => list(engine, json).await?,
            HomeVerb::Delete { pipeline } => {
                let doomed = find(engine, &pipeline).await?;
                engine.succeed(engine.request(Method::DELETE, &["pipelines", &doomed.id])).await?;
                output::either(json, &doomed, format!("Deleted “{}”.", doomed.name))?;
            }
            HomeVerb::Running(verb) => verb.run(engine, json).await?,
            HomeVerb::Publishing(verb) => verb.run(engine, json).await?,
            HomeVerb::Exchange(verb) => verb.run(engine, json).await?,
        }
        Ok(Exit::Done)
    }

    fn client(&self) -> Result<Client> {
        let read = |name: &str| {
            let path = self.data_dir.join(name);
            std::fs::read_to_string(&path).map(|text| text.trim().to_owned()).map_err(|error| {
                let remedy =
                    format!("name the engine's data folder with --data-dir, or give --url and {TOKEN_VARIABLE}");
                BadUsage(format!("cannot read {}: {error}; {remedy}", path.display()))
            })
        };
        let url = self.url.as_ref().map_or_else(|| read("url"), |url| Ok(url.to_string()))?;
        let token = self.token.clone().map_or_else(|| read("admin.token"), Ok)?;
        Client::of_engine(Ticket { token, url }).context("cannot use the engine's address")
    }
}

async fn list(engine: &Client, json: bool) -> Result<()> {
    let all: Vec<HomePipeline> = engine.list(&["home", "pipelines"]).await?;
    if json {
        return Ok(output::json(&all)?);
    }
    let row = |pipeline: &HomePipeline| {
        let kind = match &pipeline.kind {
            HomeKind::Local => "local".to_owned(),
            HomeKind::Published { version, .. } => format!("published v{version}"),
            HomeKind::Controlled { job, version } => format!("hub-controlled v{version}, job “{job}”"),
        };
        [pipeline.id.clone(), pipeline.title(), kind, running::state(pipeline)]
    };
    output::table(["ID", "NAME", "KIND", "STATUS"], all.iter().map(row))?;
    all.iter().filter_map(|it| it.fault.as_ref()).for_each(|fault| output::note(format_args!("warning: {fault}")));
    Ok(())
}

/// By id or else by name, which for a hub-controlled pipeline can be its job's too.
async fn find(engine: &Client, sought: &str) -> Result<HomePipeline> {
    let mut all: Vec<HomePipeline> = engine.list(&["home", "pipelines"]).await?;
    let is_id = all.iter().any(|pipeline| pipeline.id == sought);
    all.retain(|HomePipeline { id, name, kind, .. }| match kind {
        _ if is_id => id == sought,
        HomeKind::Controlled { job, .. } => name == sought || job == sought,
        _ => name == sought,
    });
    match all.as_slice() {
        [only] => Ok(only.clone()),
        [] => bail!("the engine has no pipeline “{sought}”; `millrace local list` shows those that it has"),
        several => {
            let ids: Vec<_> = several.iter().map(|pipeline| pipeline.id.as_str()).collect();
            bail!("several pipelines are called “{sought}”; name one by its id: {}", ids.join(", "))
        }
    }
}

async fn find_all(engine: &Client, sought: &[String]) -> Result<Vec<HomePipeline>> {
    let mut all = Vec::new();
    for one in sought {
        all.push(find(engine, one).await?);
    }
    Ok(all)
}
