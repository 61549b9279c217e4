//! The `millrace` binary: it wires hub, engine and browser application together, and holds the command line.

mod built_in;
mod completions;
mod connections_file;
mod diff;
mod local;
mod migrate;
mod output;
mod parameters;
mod remote;
mod schema;
mod serve;
mod signals;
mod stages;

use std::io::IsTerminal;
use std::process::ExitCode;

use clap::{Parser, Subcommand};
use millrace_node::Logbook;
use tracing_subscriber::EnvFilter;
use tracing_subscriber::prelude::*;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// A control hub for data pipelines, with its own engines.
///
/// With no command, starts a hub and one engine on this machine, as `up` does.
#[derive(Parser)]
#[command(name = "millrace", version, args_conflicts_with_subcommands = true)]
#[command(after_help = "Exit codes: 0 done, 1 failed, 2 bad usage, 3 invalid pipeline.")]
struct Cli {
    #[command(subcommand)]
    command: Option<Command>,
    #[command(flatten)]
    up: serve::Up,
}

#[derive(Subcommand)]
enum Command {
    /// Start a hub and one registered engine on this machine
    Up(serve::Up),
    /// Start a hub
    Hub(serve::HubArgs),
    /// Start an engine, alone or registered with a hub
    Engine(serve::EngineArgs),
    /// Start an agent that runs a hub's deployments of engines on Kubernetes
    Agent(serve::AgentArgs),
    /// Run a pipeline or a StreamSets export, with no hub
    Run(local::Run),
    /// Show what each stage does to the first records, writing nothing
    Preview(local::Preview),
    /// Validate pipelines without touching their sources
    Check(local::Check),
    /// Run pipelines' tests, with no network
    Test(local::Test),
    /// Convert StreamSets exports or a Data Collector's data directory, and write a report
    Migrate(migrate::Migrate),
    /// Compare two files or versions of a pipeline, setting by setting
    Diff(diff::Diff),
    /// Print a JSON Schema of pipeline files, for editors
    Schema(schema::Schema),
    /// Write a hub's pipelines, fragments, jobs, templates and schedules to a folder, for git
    Pull(remote::git::Pull),
    /// Show what it takes for a hub to match such a folder, and do all of that or none
    Apply(remote::git::Apply),
    /// Log in to a hub, so that later commands need no token
    Login(remote::Login),
    /// Revoke the token of a login, and forget it
    Logout(remote::Logout),
    /// Show which hub commands call, and as whom
    Whoami(remote::WhoAmI),
    /// Create, list and revoke a hub's tokens
    Token(remote::Verbs<remote::TokenVerb>),
    /// Import, publish, show, tag, export and delete a hub's pipelines
    Pipeline(remote::Verbs<remote::PipelineVerb>),
    /// Keep a hub's connections, and match imported pipelines with them
    Connection(remote::Verbs<remote::ConnectionVerb>),
    /// Create, start, stop and watch a hub's jobs
    Job(remote::Verbs<remote::JobVerb>),
    /// Keep a hub's job templates, and create jobs from them
    Template(remote::Verbs<remote::TemplateVerb>),
    /// Have a hub start, stop or upgrade jobs at set times
    Schedule(remote::Verbs<remote::ScheduleVerb>),
    /// Run a hub's jobs in steps that wait for one another
    Sequence(remote::Verbs<remote::SequenceVerb>),
    /// Map a hub's jobs and the systems between them
    Topology(remote::Verbs<remote::TopologyVerb>),
    /// Set data SLAs on a topology's jobs
    Sla(remote::Verbs<remote::SlaVerb>),
    /// List and acknowledge a hub's alerts
    Alert(remote::Verbs<remote::AlertVerb>),
    /// Have a hub send its events to webhooks and by e-mail
    Subscription(remote::Verbs<remote::SubscriptionVerb>),
    /// Define, generate and download data delivery reports
    Report(remote::Verbs<remote::ReportVerb>),
    /// Start, scale, upgrade and stop engines on Kubernetes
    Deployment(remote::Verbs<remote::DeploymentVerb>),
    /// List, drain and limit a hub's engines
    Engines(remote::Verbs<remote::EnginesVerb>),
    /// List and install an engine's stage libraries, and upload the files that they need
    Library(remote::Verbs<remote::LibraryVerb>),
    /// Run, publish, download and export an engine's own pipelines
    Local(remote::HomeVerbs),
    /// Print a script that lets a shell complete these commands
    Completions(completions::Completions),
}

/// How a command ends that has said all that there is to say.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Exit {
    Done = 0,
    Failed = 1,
    BadUsage = 2,
    InvalidPipeline = 3,
}

#[tokio::main]
async fn main() -> ExitCode {
    let cli = Cli::parse();
    let command = cli.command.unwrap_or(Command::Up(cli.up));
    let logbook = Logbook::default();
    start_logging(&command, &logbook);
    // The HTTP client picks no provider itself. This fails only if one is set already.
    #[expect(deprecated, reason = "ring lacks post-quantum key exchange, but it is what the database drivers use")]
    let _ = rustls::crypto::ring::default_provider().install_default();
    let is_engine = matches!(command, Command::Engine(_));
    let ended = match command {
        Command::Up(up) => up.run().await,
        Command::Hub(hub) => hub.run().await,
        Command::Engine(engine) => engine.run(logbook).await,
        Command::Agent(agent) => agent.run().await,
        Command::Run(run) => run.run().await,
        Command::Preview(preview) => preview.run(),
        Command::Check(check) => check.run(),
        Command::Test(test) => test.run(),
        Command::Migrate(migrate) => migrate.run(),
        Command::Diff(diff) => diff.run().await,
        Command::Schema(schema) => schema.run(),
        Command::Pull(pull) => pull.run().await,
        Command::Apply(apply) => apply.run().await,
        Command::Login(login) => login.run().await,
        Command::Logout(logout) => logout.run().await,
        Command::Whoami(whoami) => whoami.run().await,
        Command::Completions(completions) => completions.run(),
        Command::Token(verbs) => verbs.run().await,
        Command::Pipeline(verbs) => verbs.run().await,
        Command::Connection(verbs) => verbs.run().await,
        Command::Job(verbs) => verbs.run().await,
        Command::Template(verbs) => verbs.run().await,
        Command::Schedule(verbs) => verbs.run().await,
        Command::Sequence(verbs) => verbs.run().await,
        Command::Topology(verbs) => verbs.run().await,
        Command::Sla(verbs) => verbs.run().await,
        Command::Alert(verbs) => verbs.run().await,
        Command::Subscription(verbs) => verbs.run().await,
        Command::Report(verbs) => verbs.run().await,
        Command::Deployment(verbs) => verbs.run().await,
        Command::Engines(verbs) => verbs.run().await,
        Command::Library(verbs) => verbs.run().await,
        Command::Local(verbs) => verbs.run().await,
    };
    let exit = ended.unwrap_or_else(|error| output::report(&error));
    if is_engine {
        // Returning would wait for the threads of stages that hang, which forced stops have left behind.
        std::process::exit(exit as i32);
    }
    ExitCode::from(exit as u8)
}

fn start_logging(command: &Command, logbook: &Logbook) {
    let is_server = matches!(command, Command::Hub(_) | Command::Engine(_) | Command::Agent(_));
    let default = if is_server { "warn,millrace=info" } else { "warn" };
    let filter = EnvFilter::try_from_env(LOG_VARIABLE).unwrap_or_else(|_| EnvFilter::new(default));
    let in_colour = std::io::stderr().is_terminal();
    let printed =
        tracing_subscriber::fmt::layer().with_writer(std::io::stderr).with_ansi(in_colour).with_filter(filter);
    tracing_subscriber::registry().with(printed).with(logbook.layer()).init();
}

const LOG_VARIABLE: &str = "MILLRACE_LOG";

/// Clap otherwise checks a command only when somebody runs it.
#[test]
fn every_command_is_well_formed() {
    <Cli as clap::CommandFactory>::command().debug_assert();
}

#[test]
fn every_command_that_prints_a_result_has_help_and_can_print_json() {
    const WITHOUT_A_RESULT: [&str; 6] = ["up", "hub", "engine", "agent", "completions", "help"];
    let mut root = <Cli as clap::CommandFactory>::command();
    root.build();
    let mut unseen: Vec<_> = root.get_subcommands().filter(|it| !WITHOUT_A_RESULT.contains(&it.get_name())).collect();
    while let Some(command) = unseen.pop() {
        let name = command.get_bin_name().unwrap_or(command.get_name());
        let has_json = command.get_arguments().any(|argument| argument.get_long() == Some("json"));
        assert!(command.get_about().is_some(), "`{name}` has no help");
        assert!(has_json || command.has_subcommands(), "`{name}` has no --json");
        unseen.extend(command.get_subcommands().filter(|it| it.get_name() != "help"));
    }
}
