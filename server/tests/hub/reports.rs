//! Data delivery reports. No test waits for a quarter hour to end: each moves the stored time of a job's last report.

mod counts;
mod definitions;
mod schedules;
mod sharing;

use jiff::tz::TimeZone;
use jiff::{Timestamp, ToSpan};
use millrace_protocol::link::{Assignment, RunReport, RunState};
use millrace_protocol::{
    Counts, DeliveryReport, Job, Page, RecordCounts, ReportDefinition, ReportHeading, StageCounts, Totals,
};
use serde_json::{Value, json};

use crate::harness::{Client, ScriptedEngine, World, moving};

/// A job that writes to the folder `to`. `settings` are its own.
async fn job_into(admin: &Client, name: &str, to: &str, mut settings: Value) -> String {
    settings["pipeline"] = json!(admin.published(&moving("Move")).await);
    (settings["name"], settings["parameters"]) = (json!(name), json!({"TO": to}));
    admin.post("/jobs", settings).await.ok::<Job>().id
}

/// It has written `output` records, and its destination has refused `error`.
fn progress(run: &Assignment, state: RunState, output: u64, error: u64) -> RunReport {
    let input = output + error;
    let stages = [("write".to_owned(), StageCounts { input, output, error, ..StageCounts::default() })];
    let counts = Counts { records: Totals { input, output, error }, stages: stages.into_iter().collect() };
    RunReport { counts, ..ScriptedEngine::run_report(run, state, input) }
}

fn records(output: i64, error: i64) -> RecordCounts {
    RecordCounts { input: output + error, output, error }
}

/// This time of day, so many days ago in UTC.
fn past(days: i64, time: &str) -> String {
    format!("{}T{time}", TimeZone::UTC.to_datetime(Timestamp::now()).date() - days.days())
}

fn millis(time: &str) -> i64 {
    format!("{time}Z").parse::<Timestamp>().unwrap().as_millisecond()
}

/// Has the engine report, as if at this time in UTC.
async fn report_at(world: &World, engine: &mut ScriptedEngine, run: &Assignment, report: RunReport, time: &str) {
    engine.report(vec![report]).await;
    let (time, job, number) = (millis(time), &run.job, run.instance);
    let sql = format!("UPDATE job_instances SET reported_at = {time} WHERE job_id = '{job}' AND number = {number}");
    world.database.execute(&sql).await;
}

fn definition(scope: &str, target: &str, period: Value) -> Value {
    json!({"name": "Deliveries", "scope": scope, "target": target, "period": period, "time_zone": "UTC"})
}

fn last_hour() -> Value {
    json!({"type": "last_hours", "count": 1})
}

async fn define(user: &Client, definition: Value) -> String {
    user.post("/reports", definition).await.ok::<ReportDefinition>().id
}

async fn generate(user: &Client, id: &str) -> DeliveryReport {
    user.post(&format!("/reports/{id}/generate"), json!({})).await.ok()
}

/// Oldest first.
async fn stored(user: &Client, id: &str) -> Vec<ReportHeading> {
    user.get(&format!("/reports/{id}/stored")).await.ok::<Page<ReportHeading>>().items.into_iter().rev().collect()
}
