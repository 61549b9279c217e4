//! `millrace engine`.

use std::net::IpAddr;
use std::path::PathBuf;
use std::sync::Arc;

use anyhow::Result;
use clap::{Args, ValueEnum};
use millrace_model::EngineType;
use millrace_node::{EngineConfig, Logbook, Registration};
use millrace_runtime::{Registry, Runtime};
use url::Url;

use super::reach::ReachArgs;
use super::tls::TlsArgs;
use super::{LOOPBACK, http_url, listen, origin, public_url, sail};
use crate::output::{self, BadUsage};
use crate::{Exit, built_in, signals};

pub const TOKEN_VARIABLE: &str = millrace_agent::ENGINE_TOKEN_VARIABLE;
pub const DEFAULT_ENGINE_DIR: &str = "millrace-engine";
const PORT_WITHOUT_HUB: u16 = 7410;
const SHORTEST_STATE_KEY: usize = 32;

#[derive(Args)]
pub struct EngineArgs {
    /// The hub's address; repeat it for each hub that shares its database [default: none; it has its own pipelines]
    #[arg(long = "hub", value_name = "URL", value_parser = http_url, requires = "token")]
    hubs: Vec<Url>,
    /// From `millrace token create --engine`, or from Add engine in the browser
    #[arg(long, env = TOKEN_VARIABLE, hide_env_values = true)]
    token: Option<String>,
    /// The token is a deployment's, for which the hub gives this engine one of its own; an agent sets this
    #[arg(long, requires = "hubs")]
    enrol: bool,
    /// The type of pipeline that it runs
    #[arg(long = "type", value_name = "TYPE", value_enum, default_value_t = TypeArg::Collector)]
    engine_type: TypeArg,
    /// Start Sail beside a Transformer engine, on this port of the loopback address
    #[arg(long, value_name = "PORT", num_args = 0..=1, default_missing_value = "15002")]
    with_sail: Option<u16>,
    /// What the hub lists it as [default: the host's name]
    #[arg(long)]
    name: Option<String>,
    /// A label that jobs can ask for; can be repeated
    #[arg(long = "label", value_name = "LABEL")]
    labels: Vec<String>,
    /// Have only this built-in stage library, and no other to install; can be repeated
    #[arg(long = "library", value_name = "LIBRARY")]
    libraries: Vec<String>,
    /// The address to listen on
    #[arg(long, value_name = "ADDRESS", default_value_t = LOOPBACK)]
    bind: IpAddr,
    /// The port of its Home page, which browsers also call for previews [default: 7410, or with a hub any free one]
    #[arg(long)]
    port: Option<u16>,
    /// Where browsers reach the engine [default: the address that it listens on]
    #[arg(long, value_name = "URL", value_parser = public_url)]
    public_url: Option<Url>,
    /// Where it keeps checkpoints and error records
    #[arg(long, value_name = "FOLDER", default_value = DEFAULT_ENGINE_DIR)]
    data_dir: PathBuf,
    /// Where its own pipelines are, as YAML files [default: `pipelines` in the data folder]
    #[arg(long, value_name = "FOLDER")]
    pipelines_dir: Option<PathBuf>,
    /// What `runtime:conf` and `runtime:loadResource` read [default: `resources` in the data folder]
    #[arg(long, value_name = "FOLDER")]
    resources_dir: Option<PathBuf>,
    #[command(flatten)]
    reach: ReachArgs,
    #[command(flatten)]
    tls: TlsArgs,
    /// A random secret that engines share and the hub lacks; with it, totals by group follow a job that fails over
    #[arg(long, env = "MILLRACE_STATE_KEY", hide_env_values = true, value_name = "SECRET")]
    state_key: Option<String>,
    /// Opens /metrics to a Prometheus that sends this as its bearer token [default: closed]
    #[arg(long, env = "MILLRACE_METRICS_TOKEN", hide_env_values = true, value_name = "TOKEN")]
    metrics_token: Option<String>,
    /// Stop when standard input closes, which is how `up` makes sure that its engine never outlives it
    #[arg(long, hide = true)]
    stop_with_stdin: bool,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum TypeArg {
    /// Data Collector: records pass through the engine
    Collector,
    /// Transformer: SQL on Spark
    Transformer,
    /// Transformer for Snowflake: SQL in Snowflake or PostgreSQL
    Snowflake,
}

impl From<TypeArg> for EngineType {
    fn from(given: TypeArg) -> Self {
        match given {
            TypeArg::Collector => Self::Collector,
            TypeArg::Transformer => Self::Transformer,
            TypeArg::Snowflake => Self::Snowflake,
        }
    }
}

impl EngineArgs {
    pub async fn run(self, logbook: Logbook) -> Result<Exit> {
        // Not left to the parser of arguments, which would quote the key.
        if self.state_key.as_ref().is_some_and(|key| key.len() < SHORTEST_STATE_KEY) {
            let remedy = "make one with `openssl rand -hex 32`";
            return Err(BadUsage(format!(
                "the state key must have at least {SHORTEST_STATE_KEY} characters; {remedy}"
            ))
            .into());
        }
        let engine_type = EngineType::from(self.engine_type);
        if self.with_sail.is_some() && engine_type != EngineType::Transformer {
            return Err(BadUsage("only a Transformer engine uses Sail; add --type transformer".to_owned()).into());
        }
        let libraries =
            built_in::policy(engine_type, &self.libraries, &self.reach.installed, !self.reach.allowed.is_empty())?;
        let is_alone = self.hubs.is_empty();
        if is_alone && self.token.is_some() {
            return Err(
                BadUsage(format!("a token is for a hub; add --hub, or drop --token and {TOKEN_VARIABLE}")).into()
            );
        }
        let port = self.port.unwrap_or(if is_alone { PORT_WITHOUT_HUB } else { 0 });
        let listener = self.tls.door(listen(self.bind, port, "--port").await?)?;
        let shutdown = signals::stop_token()?;
        if self.stop_with_stdin {
            let shutdown = shutdown.clone();
            // A plain thread, since the async runtime would wait at exit for a read that never ends.
            std::thread::spawn(move || {
                let _ = std::io::copy(&mut std::io::stdin(), &mut std::io::sink());
                shutdown.cancel();
            });
        }
        let _sail = match self.with_sail {
            Some(port) => Some(sail::start(port, &self.data_dir).await?),
            None => None,
        };
        let name = self.name.unwrap_or_else(|| gethostname::gethostname().to_string_lossy().into_owned());
        let mut token = self.token.unwrap_or_default().trim().to_owned();
        if self.enrol {
            let enrolment = millrace_agent::enrol(self.hubs.clone(), token, name.clone());
            let Some(own) = shutdown.run_until_cancelled(enrolment).await else { return Ok(Exit::Done) };
            token = own?;
        }
        let public_url = origin(self.public_url.as_ref(), &listener)?;
        // A fleet's logs are read more widely than an engine's data folder, which has the code too.
        let home = is_alone.then(|| public_url.clone());
        let config = EngineConfig {
            registration: (!is_alone).then_some(Registration { hubs: self.hubs, token }),
            state_key: self.state_key,
            metrics_token: self.metrics_token.map(|token| token.trim().to_owned()).filter(|token| !token.is_empty()),
            name,
            labels: self.labels,
            public_url,
            pipelines_dir: self.pipelines_dir.unwrap_or_else(|| self.data_dir.join("pipelines")),
            samples: built_in::samples(),
            pages: millrace_site::router(millrace_site::Host::Engine, || async { Vec::new() }),
            announce: Box::new(move |setup_code| home.iter().for_each(|url| announce(url, setup_code.as_deref()))),
            resources_dir: std::path::absolute(self.resources_dir.unwrap_or_else(|| self.data_dir.join("resources")))?,
            data_dir: self.data_dir,
            credentials: self.reach.credentials.all(),
            allowed_folders: self.reach.allowed,
            denied_paths: self.reach.denied.into_iter().chain(self.tls.tls_key).collect(),
            libraries,
            logbook,
        };
        tracing::info!(name = config.name, url = config.public_url, "the engine is listening");
        // The engine gives it the stages that are installed.
        let runtime = Runtime::new(Registry::new([]));
        millrace_node::serve(config, Arc::new(runtime), listener, shutdown).await?;
        Ok(Exit::Done)
    }
}

fn announce(url: &str, setup_code: Option<&str>) {
    match setup_code {
        Some(code) => output::note(format_args!("The engine is ready. Create its administrator at {url}/setup#{code}")),
        None => output::note(format_args!("The engine is ready at {url}")),
    }
}
