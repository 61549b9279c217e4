//! How jobs, runs and the queue are printed.

use anyhow::Result;
use millrace_protocol::{Instance, Job, Named, Outcome, QueueEntry, Run};
use serde_json::{Value, json};

use crate::output;

pub fn job(job: &Job, json: bool) -> Result<()> {
    let engines = if job.engines.is_empty() { String::new() } else { format!(" on {}", names(&job.engines)) };
    let mut lines = vec![
        format!("{}  {}  v{}", job.id, job.name, job.version.name),
        format!("{}{engines}: {}", output::word(&job.status), output::totals(job.records)),
    ];
    lines.extend(
        job.problem.iter().map(|problem| format!("since {}: {}", output::moment(problem.since), problem.message)),
    );
    lines.extend(job.warnings.iter().map(|warning| format!("warning: {warning}")));
    lines.extend(job.instances.iter().filter(|_| job.instances.len() > 1).map(instance));
    Ok(output::either(json, &as_json(job), lines.join("\n  "))?)
}

pub fn jobs(jobs: &[Job], json: bool) -> Result<()> {
    if json {
        return Ok(output::json(&jobs.iter().map(as_json).collect::<Vec<_>>())?);
    }
    let row = |job: &Job| {
        [job.id.clone(), output::word(&job.status), job.name.clone(), output::totals(job.records), problem(job)]
    };
    Ok(output::table(["ID", "STATUS", "NAME", "RECORDS", "PROBLEM"], jobs.iter().map(row))?)
}

pub fn queue(entries: &[QueueEntry], json: bool) -> Result<()> {
    if json {
        return Ok(output::json(&entries)?);
    }
    let row = |QueueEntry { position, job, instance, priority, since, reason }| {
        let numbers = (position.to_string(), instance.to_string(), priority.to_string());
        [numbers.0, job.id, job.name, numbers.1, numbers.2, output::moment(since), reason]
    };
    let heading = ["PLACE", "JOB", "NAME", "INSTANCE", "PRIORITY", "SINCE", "REASON"];
    Ok(output::table(heading, entries.iter().cloned().map(row))?)
}

pub fn runs(runs: &[Run], json: bool) -> Result<()> {
    if json {
        return Ok(output::json(&runs)?);
    }
    let row = |run: &Run| {
        [
            run.number.to_string(),
            format!("v{}", run.version.name),
            output::moment(run.started_at),
            run.ended_at.map(output::moment).unwrap_or_default(),
            names(&run.engines),
            output::totals(run.records),
            outcome(run),
        ]
    };
    Ok(output::table(["RUN", "VERSION", "STARTED", "ENDED", "ENGINES", "RECORDS", "OUTCOME"], runs.iter().map(row))?)
}

pub fn outcome(run: &Run) -> String {
    match &run.outcome {
        None => "going".to_owned(),
        Some(Outcome::Finished) => "finished".to_owned(),
        Some(Outcome::Stopped) => "stopped".to_owned(),
        Some(Outcome::Failed(failure)) => format!("failed: {failure}"),
    }
}

pub fn problem(job: &Job) -> String {
    job.problem.as_ref().map(|problem| problem.message.clone()).unwrap_or_default()
}

fn instance(instance: &Instance) -> String {
    let engine = instance.engine.as_ref().map(|engine| format!(" on {}", engine.name)).unwrap_or_default();
    format!(
        "instance {}: {}{engine}: {}",
        instance.number,
        output::word(&instance.state),
        output::totals(instance.records)
    )
}

/// The API's job, with its engines by name alone.
fn as_json(job: &Job) -> Value {
    let mut value = json!(job);
    value["engines"] = job.engines.iter().map(|engine| engine.name.as_str()).collect();
    value
}

fn names(things: &[Named]) -> String {
    things.iter().map(|thing| thing.name.as_str()).collect::<Vec<_>>().join(", ")
}
