//! `millrace schedule`.

use anyhow::{Context, Result};
use clap::{Args, Subcommand, ValueEnum};
use millrace_protocol::{
    CronDialect, MissedPolicy, NewSchedule, Schedule, ScheduleAction, ScheduleTrigger, Timing, TriggerQuery,
};
use reqwest::Method;
use serde_json::json;

use super::names::{Kind, Names, joined};
use super::{Client, Verb};
use crate::output;

#[derive(Subcommand)]
pub enum ScheduleVerb {
    /// List the schedules, with the next to fire first
    List,
    /// Create a schedule, which acts as the token's user
    Create(Box<Create>),
    /// Keep a schedule from firing; what it has started runs on
    Pause { id: String },
    /// Let a schedule fire again
    Resume { id: String },
    /// List a schedule's triggers, with what came of each
    History { id: String },
    /// Delete a schedule with its history
    Delete { id: String },
}

#[derive(Args)]
pub struct Create {
    /// What to list it as
    #[arg(long)]
    name: String,
    #[command(flatten)]
    deed: Deed,
    /// When it fires, such as '30 6 * * MON-FRI'
    #[arg(long, value_name = "EXPRESSION")]
    cron: String,
    /// How to read the expression
    #[arg(long)]
    dialect: Dialect,
    /// Whose clocks it goes by, such as Europe/Berlin
    #[arg(long, value_name = "ZONE", default_value = "UTC")]
    time_zone: String,
    /// Do not fire before this time on that zone's clocks, such as 2030-01-31T18:00
    #[arg(long, value_name = "TIME")]
    from: Option<String>,
    /// Do not fire after this time on that zone's clocks
    #[arg(long, value_name = "TIME")]
    until: Option<String>,
    /// What becomes of triggers that fall in a pause, or while the hub is down
    #[arg(long, default_value = "ignore")]
    missed: Missed,
}

#[derive(Args)]
#[group(required = true, multiple = false)]
struct Deed {
    /// Start this job
    #[arg(long, value_name = "ID")]
    start_job: Option<String>,
    /// Stop this job
    #[arg(long, value_name = "ID")]
    stop_job: Option<String>,
    /// Move this job to its pipeline's current version
    #[arg(long, value_name = "ID")]
    upgrade_job: Option<String>,
    /// Start this sequence
    #[arg(long, value_name = "ID")]
    start_sequence: Option<String>,
    /// Stop this sequence
    #[arg(long, value_name = "ID")]
    stop_sequence: Option<String>,
    /// Generate this report, and mail it to its recipients
    #[arg(long, value_name = "ID")]
    generate_report: Option<String>,
}

#[derive(Clone, ValueEnum)]
enum Dialect {
    /// Five fields, and 1 is Monday
    Standard,
    /// Quartz without seconds: 1 is Sunday, with ? L W # and an optional year
    ControlHub,
}

#[derive(Clone, ValueEnum)]
enum Missed {
    Ignore,
    RunOnce,
    RunAll,
}

impl Verb for ScheduleVerb {
    fn names(&mut self) -> Names<'_> {
        match self {
            Self::List => Names::new(),
            Self::Create(create) => create.deed.names(),
            Self::Pause { id } | Self::Resume { id } | Self::History { id } | Self::Delete { id } => {
                Kind::Schedule.one(id)
            }
        }
    }

    async fn run(self, hub: &Client, json: bool) -> Result<()> {
        let request = match self {
            Self::List => return list(&hub.list(&["schedules"]).await?, json),
            Self::Create(create) => hub.request(Method::POST, &["schedules"]).json(&create.into_request()?),
            Self::Pause { id } => hub.request(Method::POST, &["schedules", &id, "pause"]),
            Self::Resume { id } => hub.request(Method::POST, &["schedules", &id, "resume"]),
            Self::History { id } => {
                let query = TriggerQuery { schedule: Some(id), ..TriggerQuery::default() };
                return history(&hub.list_where(&["schedules", "triggers"], &query).await?, json);
            }
            Self::Delete { id } => {
                hub.succeed(hub.request(Method::DELETE, &["schedules", &id])).await?;
                return Ok(output::either(json, &json!({"deleted": id}), format_args!("deleted {id}"))?);
            }
        };
        let schedule: Schedule = hub.send(request).await?;
        let Schedule { id, name, reading, timing, .. } = &schedule;
        let (deed, zone, next) = (deed(&schedule), &timing.time_zone, next(&schedule));
        Ok(output::either(json, &schedule, format_args!("{id}  {name}\n  {deed}: {reading} ({zone})\n  next: {next}"))?)
    }
}

impl Deed {
    fn names(&mut self) -> Names<'_> {
        let jobs = [&mut self.start_job, &mut self.stop_job, &mut self.upgrade_job].into_iter().flatten();
        let sequences = [&mut self.start_sequence, &mut self.stop_sequence].into_iter().flatten();
        joined([Kind::Job.each(jobs), Kind::Sequence.each(sequences), Kind::Report.each(&mut self.generate_report)])
    }
}

impl Create {
    fn into_request(self) -> Result<NewSchedule> {
        let Self { name, deed, cron, dialect, time_zone, from, until, missed } = self;
        let deeds = [
            (ScheduleAction::StartJob, deed.start_job),
            (ScheduleAction::StopJob, deed.stop_job),
            (ScheduleAction::UpgradeJob, deed.upgrade_job),
            (ScheduleAction::StartSequence, deed.start_sequence),
            (ScheduleAction::StopSequence, deed.stop_sequence),
            (ScheduleAction::GenerateReport, deed.generate_report),
        ];
        let (action, target) =
            deeds.into_iter().find_map(|(action, id)| Some((action, id?))).context("say what it is to do")?;
        let dialect = match dialect {
            Dialect::Standard => CronDialect::Standard,
            Dialect::ControlHub => CronDialect::ControlHub,
        };
        let missed = match missed {
            Missed::Ignore => MissedPolicy::Ignore,
            Missed::RunOnce => MissedPolicy::RunOnce,
            Missed::RunAll => MissedPolicy::RunAll,
        };
        Ok(NewSchedule { name, action, target, timing: Timing { cron, dialect, time_zone, from, until }, missed })
    }
}

fn list(schedules: &[Schedule], json: bool) -> Result<()> {
    if json {
        return Ok(output::json(&schedules)?);
    }
    let row = |one: &Schedule| {
        let last = one.last.as_ref().map(|last| output::word(&last.outcome)).unwrap_or_default();
        [one.id.clone(), one.name.clone(), deed(one), one.timing.cron.clone(), next(one), last]
    };
    Ok(output::table(["ID", "NAME", "ACTION", "CRON", "NEXT", "LAST"], schedules.iter().map(row))?)
}

fn history(triggers: &[ScheduleTrigger], json: bool) -> Result<()> {
    if json {
        return Ok(output::json(&triggers)?);
    }
    let row = |one: &ScheduleTrigger| [output::moment(one.due_at), output::word(&one.outcome), one.message.clone()];
    Ok(output::table(["DUE", "OUTCOME", "DETAILS"], triggers.iter().map(row))?)
}

fn deed(schedule: &Schedule) -> String {
    format!("{} “{}”", schedule.action.verb(), schedule.target.name)
}

/// Its next firing, or else why it has none.
fn next(schedule: &Schedule) -> String {
    schedule.next.as_ref().map_or_else(|| output::word(&schedule.status), |next| next.local.clone())
}
