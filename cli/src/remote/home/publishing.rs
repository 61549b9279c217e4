//! What an engine does with its hub's repository.

use anyhow::{Context, Result, bail};
use clap::Subcommand;
use millrace_protocol::{Home, HomeKind, HomePipeline, HubSignIn, OpenDraft, PipelineSummary, Publish, Version};
use reqwest::Method;
use serde_json::json;

use super::{Client, find, find_all};
use crate::output;
use crate::remote::login::prompt::secret;

#[derive(Subcommand)]
pub enum Verb {
    /// Name the hub's user that the engine publishes as; the API token, or the password, is read from standard input
    Login {
        /// Sign in with this address and a password, and not with an API token
        #[arg(long)]
        email: Option<String>,
    },
    /// Have the engine forget the hub's user
    Logout,
    /// Publish pipelines to the hub, all with one message
    Publish {
        #[arg(required = true, value_name = "PIPELINE")]
        pipelines: Vec<String>,
        /// What changed
        #[arg(short, long)]
        message: String,
    },
    /// Discard a pipeline's changes since it was published
    Revert { pipeline: String },
    /// List a pipeline's versions, the current one first
    History { pipeline: String },
    /// Put a version in the pipeline's file, to edit and publish it
    Get {
        pipeline: String,
        /// Its number or tag
        #[arg(id = "number", value_name = "VERSION")]
        version: String,
        /// Discard changes that were not published
        #[arg(long)]
        discard: bool,
    },
    /// List the hub's published pipelines
    Published,
    /// Download one of the hub's pipelines with all its versions
    Download { pipeline: String },
}

impl Verb {
    pub async fn run(self, engine: &Client, json: bool) -> Result<()> {
        match self {
            Self::Login { email } => {
                let credentials = match email {
                    Some(email) => HubSignIn::Password { email, password: secret("Password on the hub")? },
                    None => HubSignIn::Token { token: secret("API token of the hub")? },
                };
                let home: Home =
                    engine.send(engine.request(Method::PUT, &["home", "hub-user"]).json(&credentials)).await?;
                let said = format!("The engine publishes as {}.", home.hub_user.as_deref().unwrap_or_default());
                Ok(output::either(json, &home, said)?)
            }
            Self::Logout => {
                let home: Home = engine.send(engine.request(Method::DELETE, &["home", "hub-user"])).await?;
                Ok(output::either(json, &home, "The engine has forgotten the hub's user.")?)
            }
            Self::Publish { pipelines, message } => publish(engine, &pipelines, message, json).await,
            Self::Revert { pipeline } => {
                let id = find(engine, &pipeline).await?.id;
                engine.succeed(engine.request(Method::DELETE, &["pipelines", &id, "draft"])).await?;
                tell_version(engine, &id, json).await
            }
            Self::History { pipeline } => history(engine, &find(engine, &pipeline).await?, json).await,
            Self::Get { pipeline, version, discard } => {
                let found = find(engine, &pipeline).await?;
                let is_it =
                    |known: &Version| known.number == version.trim_start_matches('v') || known.tags.contains(&version);
                let wanted = versions(engine, &found).await?.into_iter().find(is_it);
                let version = wanted.with_context(|| format!("“{}” has no version {version}", found.name))?.id;
                if matches!(found.kind, HomeKind::Published { is_changed: true, .. }) && !discard {
                    bail!("“{}” has changes that are not published; publish them, or add --discard", found.name);
                }
                let request = engine.request(Method::POST, &["pipelines", &found.id, "draft"]);
                engine.succeed(request.json(&OpenDraft { version, replace: discard })).await?;
                tell_version(engine, &found.id, json).await
            }
            Self::Published => published(engine, json).await,
            Self::Download { pipeline } => download(engine, &pipeline, json).await,
        }
    }
}

/// One that is refused does not stop the rest.
async fn publish(engine: &Client, sought: &[String], message: String, json: bool) -> Result<()> {
    let (request, mut outcomes, mut refusals) = (Publish { message, ..Publish::default() }, Vec::new(), Vec::new());
    for HomePipeline { id, name, .. } in find_all(engine, sought).await? {
        match engine.send::<Version>(engine.request(Method::POST, &["pipelines", &id, "versions"]).json(&request)).await
        {
            Ok(version) if json => outcomes.push(json!({"id": id, "name": name, "version": version})),
            Ok(version) => output::line(format_args!("Published “{name}” as v{}.", version.number))?,
            Err(refusal) => {
                outcomes.push(json!({"id": id, "name": name, "error": refusal.to_string()}));
                refusals.push(refusal.context(format!("“{name}” was not published")));
            }
        }
    }
    if json {
        output::json(&outcomes)?;
    }
    let last = refusals.pop();
    refusals.iter().for_each(|refusal| output::note(format_args!("error: {refusal:#}")));
    last.map_or(Ok(()), Err)
}

/// Without the hub, those that the engine has.
async fn versions(engine: &Client, pipeline: &HomePipeline) -> Result<Vec<Version>> {
    if !matches!(pipeline.kind, HomeKind::Published { .. }) {
        bail!("“{}” has not been published from this engine, nor downloaded to it", pipeline.name);
    }
    match engine.send(engine.request(Method::POST, &["home", "pipelines", &pipeline.id, "history"])).await {
        Ok(versions) => Ok(versions),
        Err(error) => {
            output::note(format_args!("warning: the hub may have newer versions. {error}"));
            engine.get(&["pipelines", &pipeline.id, "versions"]).await
        }
    }
}

async fn history(engine: &Client, pipeline: &HomePipeline, json: bool) -> Result<()> {
    let all = versions(engine, pipeline).await?;
    if json {
        return Ok(output::json(&all)?);
    }
    let row = |(at, version): (usize, Version)| {
        let is_here = matches!(&pipeline.kind, HomeKind::Published { version: own, .. } if *own == version.number);
        let marks = [(at == 0, "current"), (is_here, "on this engine")].into_iter().filter(|(holds, _)| *holds);
        let marks = marks.map(|(_, mark)| mark).collect::<Vec<_>>().join(", ");
        let message = version.message.lines().next().unwrap_or_default().to_owned();
        [version.number, marks, output::moment(version.published_at), version.published_by, message]
    };
    Ok(output::table(["VERSION", "", "PUBLISHED", "BY", "MESSAGE"], all.into_iter().enumerate().map(row))?)
}

async fn published(engine: &Client, json: bool) -> Result<()> {
    let all: Vec<PipelineSummary> = engine.list(&["home", "published"]).await?;
    if json {
        return Ok(output::json(&all)?);
    }
    let row = |it: PipelineSummary| [it.id, it.name, it.published.map(|version| version.number).unwrap_or_default()];
    Ok(output::table(["ID", "NAME", "VERSION"], all.into_iter().map(row))?)
}

async fn download(engine: &Client, sought: &str, json: bool) -> Result<()> {
    let mut all: Vec<PipelineSummary> = engine.list(&["home", "published"]).await?;
    all.retain(|pipeline| pipeline.id == sought || pipeline.name == sought);
    let [only] = all.as_slice() else {
        let count = if all.is_empty() { "no published pipeline" } else { "several pipelines called" };
        bail!("the hub has {count} “{sought}”; `millrace local published` lists them with their ids");
    };
    let made: HomePipeline =
        engine.send(engine.request(Method::POST, &["home", "published", &only.id, "download"])).await?;
    tell_version(engine, &made.id, json).await
}

async fn tell_version(engine: &Client, id: &str, json: bool) -> Result<()> {
    let pipeline: HomePipeline = engine.get(&["home", "pipelines", id]).await?;
    let HomeKind::Published { version, .. } = &pipeline.kind else { bail!("“{}” is not published", pipeline.name) };
    Ok(output::either(json, &pipeline, format!("{id} now holds v{version} of “{}”.", pipeline.name))?)
}
