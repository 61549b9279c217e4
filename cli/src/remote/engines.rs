//! `millrace engines`.

use anyhow::{Result, bail};
use clap::{Args, Subcommand};
use millrace_protocol::{Engine, EngineSettings, LogQuery, Named, Presence};
use reqwest::Method;
use serde_json::json;

use super::log::LogArgs;
use super::settings::{Limit, set, without_empty};
use super::waiting::{Waiting, until};
use super::{Client, Verb};
use crate::output;

/// ENGINE is an engine's id or its name.
#[derive(Subcommand)]
pub enum EnginesVerb {
    /// List the registered engines
    List,
    /// Have an engine take no job, and move its failover jobs to others; with --wait, until it holds none
    Drain {
        engine: String,
        #[command(flatten)]
        waiting: Waiting,
    },
    /// Let a drained engine take jobs again
    Resume { engine: String },
    /// Change the limits at which an engine takes no further job
    Limits {
        engine: String,
        #[command(flatten)]
        limits: NewLimits,
    },
    /// Replace the labels that an engine has beside those that it was started with
    Labels { engine: String, labels: Vec<String> },
    /// Move an engine's failover jobs to engines with less to do
    Balance { engine: String },
    /// Print an engine's own log
    Logs {
        engine: String,
        #[command(flatten)]
        log: LogArgs,
    },
    /// Forget an engine and revoke its token; one that is online must hold no job
    Remove { engine: String },
}

#[derive(Args)]
#[group(required = true)]
pub struct NewLimits {
    /// How many instances of jobs it may hold, or `none` for no limit
    #[arg(long, value_name = "N")]
    max_jobs: Option<Limit>,
    /// Its share of its cores, or `none`
    #[arg(long, value_name = "PERCENT")]
    max_cpu: Option<Limit>,
    /// Its share of its memory, or `none`
    #[arg(long, value_name = "PERCENT")]
    max_memory: Option<Limit>,
}

impl Verb for EnginesVerb {
    async fn run(self, hub: &Client, json: bool) -> Result<()> {
        let engine = match self {
            Self::List => {
                let engines: Vec<Engine> = hub.get(&["engines"]).await?;
                return if json { Ok(output::json(&engines)?) } else { table(&engines) };
            }
            Self::Drain { engine, waiting } => {
                let drained = configure(hub, &engine, |settings| settings.draining = true).await?;
                let held = |engine: &Engine| {
                    (waiting.wait && engine.active_jobs > 0).then(|| {
                        format!(
                            "it still holds {}; a job without failover leaves only when it stops",
                            engine.active_jobs
                        )
                    })
                };
                until(hub, &["engines", &drained.id], waiting.timeout, held).await?
            }
            Self::Resume { engine } => configure(hub, &engine, |settings| settings.draining = false).await?,
            Self::Limits { engine, limits } => {
                let apply = |settings: &mut EngineSettings| {
                    set(&mut settings.max_jobs, limits.max_jobs.map(|limit| limit.0));
                    set(&mut settings.max_cpu_percent, limits.max_cpu.map(|limit| limit.0));
                    set(&mut settings.max_memory_percent, limits.max_memory.map(|limit| limit.0));
                };
                configure(hub, &engine, apply).await?
            }
            Self::Labels { engine, labels } => {
                configure(hub, &engine, |settings| settings.labels = without_empty(labels)).await?
            }
            Self::Logs { engine, log } => {
                let id = find(hub, &engine).await?.id;
                return log.print(hub, ["engines", &id], LogQuery::default(), async || Ok(false), json).await;
            }
            Self::Remove { engine } => {
                let id = find(hub, &engine).await?.id;
                hub.succeed(hub.request(Method::DELETE, &["engines", &id])).await?;
                return Ok(output::either(json, &json!({"id": id}), "Removed.")?);
            }
            Self::Balance { engine } => {
                let id = find(hub, &engine).await?.id;
                let leaving: Vec<Named> = hub.send(hub.request(Method::POST, &["engines", &id, "balance"])).await?;
                let names: Vec<_> = leaving.iter().map(|job| format!("“{}” is moving.", job.name)).collect();
                let text = if names.is_empty() { "No job needs to move.".to_owned() } else { names.join("\n") };
                return Ok(output::either(json, &leaving, text)?);
            }
        };
        if json { Ok(output::json(&engine)?) } else { table(&[engine]) }
    }
}

pub async fn find(hub: &Client, wanted: &str) -> Result<Engine> {
    let mut found: Vec<Engine> = hub.get(&["engines"]).await?;
    found.retain(|engine| engine.id == wanted || engine.profile.name == wanted);
    match found.len() {
        1 => Ok(found.remove(0)),
        0 => bail!("no engine has the id or name `{wanted}`; `millrace engines list` shows them"),
        count => bail!("{count} engines are named `{wanted}`; give the id of one"),
    }
}

async fn configure(hub: &Client, engine: &str, change: impl FnOnce(&mut EngineSettings)) -> Result<Engine> {
    let Engine { id, mut settings, .. } = find(hub, engine).await?;
    change(&mut settings);
    hub.send(hub.request(Method::PUT, &["engines", &id, "settings"]).json(&settings)).await
}

fn table(engines: &[Engine]) -> Result<()> {
    let row = |engine: &Engine| {
        let EngineSettings { max_jobs, max_cpu_percent, max_memory_percent, draining, .. } = engine.settings;
        let within = |used: String, limit: Option<u32>, unit| match limit {
            Some(limit) => format!("{used} of {limit}{unit}"),
            None => used,
        };
        let percent = |share: Option<f32>| share.map_or("-".to_owned(), |share| format!("{share:.0}%"));
        let presence = match engine.presence {
            Presence::Online => "online",
            Presence::Away => "out of touch",
            Presence::Lost => "offline",
        };
        [
            engine.id.clone(),
            engine.profile.name.clone(),
            format!("{presence}{}", if draining { ", draining" } else { "" }),
            engine.profile.version.clone(),
            within(engine.active_jobs.to_string(), max_jobs, ""),
            within(percent(engine.vitals.map(|vitals| vitals.cpu_percent)), max_cpu_percent, "%"),
            within(percent(engine.vitals.map(|vitals| vitals.memory_percent())), max_memory_percent, "%"),
            engine.labels().map(String::as_str).collect::<Vec<_>>().join(", "),
        ]
    };
    Ok(output::table(["ID", "NAME", "STATE", "VERSION", "JOBS", "CPU", "MEMORY", "LABELS"], engines.iter().map(row))?)
}
