//! `millrace report`.

use std::path::PathBuf;

use anyhow::{Context, Result};
use clap::{Args, Subcommand};
use millrace_protocol::{
    DeliveryReport, GenerateReport, MailReport, NewReportDefinition, RecordCounts, ReportDefinition, ReportHeading,
    ReportPeriod, ReportScope,
};
use reqwest::Method;
use serde_json::json;

use super::names::{Kind, Names, joined};
use super::{Client, Verb};
use crate::output;

#[derive(Subcommand)]
pub enum ReportVerb {
    /// List the definitions of reports
    List,
    /// Define a report on a job or a topology
    Create(Definition),
    /// Replace a definition; its stored reports stay as they are
    Edit {
        id: String,
        #[command(flatten)]
        definition: Definition,
    },
    /// Generate a report now, store it and show it
    Generate {
        id: String,
        /// Also mail it to the definition's recipients
        #[arg(long)]
        mail: bool,
    },
    /// List a definition's stored reports
    Stored { id: String },
    /// Show a stored report
    Show(Stored),
    /// Save a stored report as CSV
    Download {
        #[command(flatten)]
        report: Stored,
        /// The file to write
        #[arg(short, long, value_name = "FILE")]
        output: PathBuf,
    },
    /// Mail a stored report
    Mail {
        #[command(flatten)]
        report: Stored,
        /// Whom to send it to; repeat it for more
        #[arg(long, value_name = "ADDRESS", required = true)]
        to: Vec<String>,
    },
    /// Delete a definition, with its stored reports and its schedules
    Delete { id: String },
}

#[derive(Args)]
pub struct Definition {
    /// What to list it as
    #[arg(long)]
    name: String,
    /// Report on this job
    #[arg(long, value_name = "ID", required_unless_present = "topology", conflicts_with = "topology")]
    job: Option<String>,
    /// Report on this topology's jobs
    #[arg(long, value_name = "ID")]
    topology: Option<String>,
    /// today, yesterday, last-week, last-month, hours such as 6h, days such as 7d, or 2030-01-01..2030-01-31T18:00
    #[arg(long, value_parser = period)]
    period: ReportPeriod,
    /// Whose clocks the period goes by, such as Europe/Berlin
    #[arg(long, value_name = "ZONE", default_value = "UTC")]
    time_zone: String,
    /// Mail each scheduled report to this address; repeat it for more
    #[arg(long = "recipient", value_name = "ADDRESS")]
    recipients: Vec<String>,
}

#[derive(Args)]
pub struct Stored {
    /// The definition's id
    id: String,
    /// Which of its reports, from 1
    number: u32,
}

impl Verb for ReportVerb {
    fn names(&mut self) -> Names<'_> {
        match self {
            Self::List => Names::new(),
            Self::Create(definition) => definition.names(),
            Self::Edit { id, definition } => joined([Kind::Report.one(id), definition.names()]),
            Self::Show(report) | Self::Download { report, .. } | Self::Mail { report, .. } => {
                Kind::Report.one(&mut report.id)
            }
            Self::Generate { id, .. } | Self::Stored { id } | Self::Delete { id } => Kind::Report.one(id),
        }
    }

    async fn run(self, hub: &Client, json: bool) -> Result<()> {
        let save = async |method, path: &[&str], definition: Definition| {
            let saved: ReportDefinition = hub.send(hub.request(method, path).json(&definition.into_request()?)).await?;
            Ok(output::either(json, &saved, format_args!("{}  {}", saved.id, saved.name))?)
        };
        match self {
            Self::List => list(&hub.list(&["reports"]).await?, json),
            Self::Create(definition) => save(Method::POST, &["reports"], definition).await,
            Self::Edit { id, definition } => save(Method::PUT, &["reports", &id], definition).await,
            Self::Generate { id, mail } => {
                let request = hub.request(Method::POST, &["reports", &id, "generate"]).json(&GenerateReport { mail });
                let report: DeliveryReport = hub.send(request).await?;
                show(&report, json)?;
                report.heading.mail_problem.map_or(Ok(()), |why| anyhow::bail!("it is stored, but not mailed. {why}"))
            }
            Self::Stored { id } => stored(&hub.list(&["reports", &id, "stored"]).await?, json),
            Self::Show(Stored { id, number }) => {
                show(&hub.get(&["reports", &id, "stored", &number.to_string()]).await?, json)
            }
            Self::Download { report: Stored { id, number }, output } => {
                let request = hub.request(Method::GET, &["reports", &id, "stored", &number.to_string(), "csv"]);
                hub.download(request, &output, json).await
            }
            Self::Mail { report: Stored { id, number }, to } => {
                let request = hub.request(Method::POST, &["reports", &id, "stored", &number.to_string(), "mail"]);
                hub.succeed(request.json(&MailReport { to: to.clone() })).await?;
                Ok(output::either(json, &json!({"queued": to}), format_args!("queued for {}", to.join(", ")))?)
            }
            Self::Delete { id } => {
                hub.succeed(hub.request(Method::DELETE, &["reports", &id])).await?;
                Ok(output::either(json, &json!({"deleted": id}), format_args!("deleted {id}"))?)
            }
        }
    }
}

impl Definition {
    fn names(&mut self) -> Names<'_> {
        joined([Kind::Job.each(&mut self.job), Kind::Topology.each(&mut self.topology)])
    }

    fn into_request(self) -> Result<NewReportDefinition> {
        let Self { name, job, topology, period, time_zone, recipients } = self;
        let scope = if job.is_some() { ReportScope::Job } else { ReportScope::Topology };
        let target = job.or(topology).context("give a job or a topology")?;
        Ok(NewReportDefinition { name, scope, target, period, time_zone, recipients })
    }
}

fn period(text: &str) -> Result<ReportPeriod, &'static str> {
    let counted = |unit| text.strip_suffix(unit)?.parse().ok();
    Ok(match (text, text.split_once(".."), counted('h'), counted('d')) {
        ("today", ..) => ReportPeriod::Today,
        ("yesterday", ..) => ReportPeriod::Yesterday,
        ("last-week", ..) => ReportPeriod::LastWeek,
        ("last-month", ..) => ReportPeriod::LastMonth,
        (_, Some((from, to)), ..) => ReportPeriod::Fixed { from: from.to_owned(), to: to.to_owned() },
        (_, _, Some(count), _) => ReportPeriod::LastHours { count },
        (.., Some(count)) => ReportPeriod::LastDays { count },
        _ => return Err("write today, yesterday, last-week, last-month, 6h, 7d or FROM..TO"),
    })
}

fn list(definitions: &[ReportDefinition], json: bool) -> Result<()> {
    if json {
        return Ok(output::json(&definitions)?);
    }
    let row = |one: &ReportDefinition| {
        let target = one.target.as_ref().map_or("(deleted, or not shared with you)", |target| &target.name);
        let (about, period) = (format!("{} {target}", one.scope.subject().noun()), one.period.to_string());
        [one.id.clone(), one.name.clone(), about, period, one.time_zone.clone(), one.recipients.join(", ")]
    };
    Ok(output::table(["ID", "NAME", "ABOUT", "PERIOD", "ZONE", "RECIPIENTS"], definitions.iter().map(row))?)
}

fn stored(headings: &[ReportHeading], json: bool) -> Result<()> {
    if json {
        return Ok(output::json(&headings)?);
    }
    let row = |one: &ReportHeading| {
        let [period, input, output, error] = cells(&one.period, one.records);
        [one.number.to_string(), period, input, output, error, output::moment(one.generated_at)]
    };
    Ok(output::table(["NUMBER", "PERIOD", "INPUT", "OUTPUT", "ERROR", "GENERATED"], headings.iter().map(row))?)
}

fn show(report: &DeliveryReport, json: bool) -> Result<()> {
    if json {
        return Ok(output::json(report)?);
    }
    let ReportHeading { definition, number, period, time_zone, records, .. } = &report.heading;
    output::line(format_args!("{}, report {number}: {period} ({time_zone})", definition.name))?;
    report.heading.caveats().iter().try_for_each(output::line)?;
    let jobs = report.jobs.iter().map(|row| cells(&row.job.name, row.records));
    output::line("")?;
    output::table(["JOB", "INPUT", "OUTPUT", "ERROR"], jobs.chain([cells("Total", *records)]))?;
    let destinations =
        report.destinations.iter().map(|row| cells(&format!("{} ({})", row.name, row.location), row.records));
    output::line("")?;
    Ok(output::table(["DESTINATION", "INPUT", "OUTPUT", "ERROR"], destinations)?)
}

fn cells(name: &str, RecordCounts { input, output, error }: RecordCounts) -> [String; 4] {
    [name.to_owned(), input.to_string(), output.to_string(), error.to_string()]
}
