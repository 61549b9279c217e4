//! How a task's jobs stand, in the shape of Data Collector's orchestration record.

use std::collections::HashMap;

use millrace_protocol::{Counts, Job, JobStatus, Outcome, Run, RunSummary};
use millrace_record::{Map, Record, RecordError, Value};
use millrace_stage::{Log, Output, json};

use super::hub::{Called, Hub};
use super::plan::{Plan, Refusal, Refused, Step, first_refusal};
use super::task::{IfNotStarted, Task};

const TASKS: &str = "orchestratorTasks";

/// Filled in over one or more looks at the hub.
#[derive(Default)]
pub struct Report {
    /// By job. None of these is asked about again.
    settled: HashMap<String, Standing>,
}

struct Standing {
    has_started: bool,
    status: JobStatus,
    problem: Option<String>,
    counts: Counts,
}

impl Report {
    /// Tells whether there is nothing more to wait for.
    pub fn look(&mut self, plans: &[Plan], task: &Task, hub: &Hub, is_preview: bool) -> Called<bool> {
        let mut is_whole = true;
        for step in plans.iter().flat_map(|plan| &plan.steps) {
            if !self.settled.contains_key(&step.job) {
                match hub.persevere(|| Standing::of(step, task.wait, hub, is_preview))? {
                    Some(standing) => _ = self.settled.insert(step.job.clone(), standing),
                    None => is_whole = false,
                }
            }
        }
        Ok(is_whole)
    }

    /// Puts the results in the record, and passes it on or rejects it.
    pub fn hand_on(&self, mut record: Record, plans: &[Plan], task: &Task, log: &Log, output: &mut Output) {
        if record.value.as_map().is_none() {
            record.replace_root(Value::ListMap(Map::new()));
        }
        let tasks = record.value.as_map_mut().expect("the root is a map").place(TASKS);
        let mut all = tasks.as_map().cloned().unwrap_or_default();
        all.insert(task.task_name.as_str(), self.results(plans, task.wait));
        *tasks = Value::ListMap(all);

        let Some(Refusal { what, reason }) = first_refusal(plans) else { return output.emit(record) };
        let (code, words) = match what {
            Refused::Finding => ("START_JOB_07", "Not exactly one job was found."),
            Refused::Instances => ("START_JOB_04", "A template's instances could not be created."),
            Refused::Start => ("START_JOB_03", "A job could not be started."),
        };
        if task.if_not_started == IfNotStarted::Error {
            return output.reject(record, RecordError::new(code, format!("{words} {reason}")));
        }
        log.warn(format!("{words} The record has the reason ({code})."));
        output.emit(record);
    }

    fn results(&self, plans: &[Plan], has_waited: bool) -> Value {
        let steps = plans.iter().flat_map(|plan| &plan.steps);
        let standings: Vec<_> = steps.filter_map(|step| Some((&step.job, self.settled.get(&step.job)?))).collect();
        let jobs: Map = standings.iter().map(|(id, it)| (id.as_str(), it.describe(id, has_waited))).collect();
        let ids = Value::List(jobs.keys().cloned().map(Value::from).collect());
        let mut results = Map::from_iter([("jobIds", ids), ("jobResults", Value::ListMap(jobs))]);
        let refusal = first_refusal(plans);
        if has_waited {
            let is_success = refusal.is_none() && standings.iter().all(|(_, standing)| standing.has_succeeded());
            results.insert("success", is_success.into());
        }
        if let Some(refusal) = refusal {
            results.insert("errorMessage", refusal.reason.as_str().into());
        }
        Value::ListMap(results)
    }
}

impl Standing {
    /// Nothing while its run is still to be waited for.
    fn of(step: &Step, waits: bool, hub: &Hub, is_preview: bool) -> Called<Option<Self>> {
        let unstarted = step.refusal.as_ref().map(|refusal| refusal.reason.as_str());
        let unstarted = unstarted.or(is_preview.then_some("A preview starts no job."));
        let run = if unstarted.is_some() { None } else { step.run(hub)? };
        if waits && run.as_ref().is_some_and(|run| run.outcome.is_none()) {
            return Ok(None);
        }
        let job: Option<Job> = hub.find(&["jobs", &step.job])?;
        let Some(Run { id, number, outcome, records, .. }) = run else {
            let problem = Some(unstarted.unwrap_or("The job was deleted before its end was seen.").to_owned());
            let (status, has_started) = (job.map(|job| job.status).unwrap_or_default(), unstarted.is_none());
            return Ok(Some(Self { has_started, status, problem, counts: Counts::default() }));
        };
        // Of a job that has been started again since, only the run tells.
        let job = job.filter(|job| job.run_count == number && job.status.is_inactive() == outcome.is_some());
        let status = match (&job, &outcome) {
            (Some(job), _) => job.status,
            (None, Some(_)) => JobStatus::Inactive,
            (None, None) => JobStatus::Active,
        };
        let problem = match outcome {
            Some(Outcome::Failed(failure)) => Some(failure.to_string()),
            _ => job.and_then(|job| job.problem).map(|problem| problem.message),
        };
        let summary: Option<RunSummary> = if waits { hub.find(&["jobs", &step.job, "runs", &id])? } else { None };
        let counts = summary.map_or(Counts { records, ..Counts::default() }, |summary| summary.counts);
        Ok(Some(Self { has_started: true, status, problem, counts }))
    }

    fn has_succeeded(&self) -> bool {
        self.has_started && self.status == JobStatus::Inactive && self.problem.is_none()
    }

    fn describe(&self, id: &str, has_waited: bool) -> Value {
        let mut fields = Map::from_iter([("jobId", Value::from(id)), ("startedSuccessfully", self.has_started.into())]);
        if has_waited {
            fields.insert("finishedSuccessfully", self.has_succeeded().into());
            fields.insert("jobMetrics", self.metrics());
        }
        let color = match (&self.problem, self.status) {
            (Some(_), _) | (_, JobStatus::InactiveError) => "RED",
            (_, JobStatus::Inactive) => "GRAY",
            _ => "GREEN",
        };
        fields.insert("jobStatus", json!(self.status).as_str().into());
        fields.insert("jobStatusColor", color.into());
        fields.insert("errorMessage", self.problem.as_deref().into());
        Value::ListMap(fields)
    }

    fn metrics(&self) -> Value {
        let counted = |input, output, error| {
            let counts = [("inputRecords", input), ("outputRecords", output), ("errorRecords", error)];
            let long = |(name, count): (&'static str, u64)| (name, Value::Long(count.cast_signed()));
            Value::Map(counts.into_iter().chain([("errorMessages", 0)]).map(long).collect())
        };
        let Counts { records, stages } = &self.counts;
        let stages = stages.iter().map(|(id, stage)| (id.as_str(), counted(stage.input, stage.output, stage.error)));
        let whole = counted(records.input, records.output, records.error);
        Value::Map(Map::from_iter([("pipeline", whole), ("stages", Value::Map(stages.collect()))]))
    }
}
