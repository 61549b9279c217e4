//! Finding the jobs of an order, and starting each of them once.

use std::collections::HashSet;

use millrace_model::Parameters;
use millrace_protocol::{EditJob, Job, JobAction, NewInstances, Run, Suffix, Template};
use millrace_stage::SettingError;
use reqwest::Method;
use serde::{Deserialize, Serialize};

use super::hub::{Called, Fault, Hub};
use super::order::{Order, OrderForm};
use super::task::{FindBy, SuffixKind, Task};

/// How many jobs that hold a name are looked through for those that match it.
const MAX_CANDIDATES: usize = 10_000;

/// What is stored before anything is started. It holds no parameter.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Plan {
    /// The order's.
    pub digest: String,
    pub steps: Vec<Step>,
    /// Why it has no steps.
    pub refusal: Option<Refusal>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Step {
    pub job: String,
    /// How many runs the job had had. The next is the one that is wanted.
    pub runs_before: i64,
    /// The template whose history has the job's runs, even once the job is deleted.
    pub template: Option<String>,
    pub refusal: Option<Refusal>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Refusal {
    pub what: Refused,
    pub reason: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Refused {
    Finding,
    Instances,
    Start,
}

impl Plan {
    /// It starts nothing. It creates a template's instances, unless this is a preview.
    pub fn make(order: &Order, task: &Task, hub: &Hub, is_preview: bool) -> Called<Self> {
        let steps = hub.persevere(|| match order.find_by {
            Some(by) => find_job(by, &order.name, hub).map(|job| vec![Step::of(job, None)]),
            None => create_instances(order, task, hub, is_preview),
        });
        let digest = order.digest.clone();
        Ok(match steps {
            Ok(steps) => Self { digest, steps, refusal: None },
            Err(fault) => {
                let what = if order.find_by.is_some() { Refused::Finding } else { Refused::Instances };
                let reason = format!("{}: {}", order.name, fault.into_reason()?);
                Self { digest, steps: Vec::new(), refusal: Some(Refusal { what, reason }) }
            }
        })
    }
}

/// Starts the jobs that have not been started, and notes the refusals. There is a plan for each order.
pub fn carry_out(plans: &mut [Plan], orders: &[Order], task: &Task, hub: &Hub) -> Called<()> {
    let mut started = HashSet::new();
    for (plan, order) in plans.iter_mut().zip(orders) {
        // An instance was given its values when it was created.
        let values = order.rows.first().filter(|_| order.find_by.is_some());
        for step in plan.steps.iter_mut().filter(|step| step.refusal.is_none()) {
            let outcome = match started.insert(step.job.clone()) {
                true => hub.persevere(|| step.start(values, task.reset_origin, hub)),
                false => Err(Fault::Refused(format!("{} is asked for twice at once.", order.name))),
            };
            if let Err(fault) = outcome {
                step.refusal = Some(Refusal { what: Refused::Start, reason: fault.into_reason()? });
            }
        }
    }
    Ok(())
}

pub fn first_refusal(plans: &[Plan]) -> Option<&Refusal> {
    let of_steps = plans.iter().flat_map(|plan| &plan.steps).map(|step| &step.refusal);
    plans.iter().map(|plan| &plan.refusal).chain(of_steps).flatten().next()
}

impl Step {
    fn of(job: Job, template: Option<String>) -> Self {
        // The hub would leave it as it is, and its run would not be the one that was asked for.
        let reason = || format!("The job {} is running already.", job.name);
        let refusal = (!job.status.is_inactive()).then(|| Refusal { what: Refused::Start, reason: reason() });
        Self { job: job.id, runs_before: job.run_count, template, refusal }
    }

    /// The run that was wanted, if it has begun.
    pub fn run(&self, hub: &Hub) -> Called<Option<Run>> {
        let mut runs: Option<Vec<Run>> = hub.find(&["jobs", &self.job, "runs"])?;
        if let Some(template) = self.template.as_ref().filter(|_| runs.is_none()) {
            runs = hub.find(&["templates", template, "instances", &self.job, "runs"])?;
        }
        Ok(runs.into_iter().flatten().filter(|run| run.number > self.runs_before).min_by_key(|run| run.number))
    }

    fn start(&self, values: Option<&Parameters>, resets_origin: bool, hub: &Hub) -> Called<()> {
        let job: Job = match hub.find(&["jobs", &self.job])? {
            Some(job) => job,
            None => return self.run(hub)?.map(drop).ok_or(Fault::Missing),
        };
        if job.run_count > self.runs_before {
            return Ok(());
        }
        let mut parameters = job.parameters.clone();
        parameters.extend(values.cloned().unwrap_or_default());
        if parameters != job.parameters {
            let edit = EditJob { name: job.name, parameters, settings: job.settings };
            hub.call::<Job>(Method::PUT, &["jobs", &self.job], &edit)?;
        }
        let act = |action: JobAction| hub.call::<Job>(Method::POST, &["jobs", &self.job, action.path()], &());
        if resets_origin {
            act(JobAction::ResetOrigin)?;
        }
        act(JobAction::Start).map(drop)
    }
}

/// Logs in, and finds what no record decides.
pub fn check(forms: &[OrderForm], hub: &Hub) -> Result<(), SettingError> {
    hub.user()?;
    forms.iter().try_for_each(|form| {
        let found = match form.fixed() {
            Some((Some(by), name)) => find_job(by, &name, hub).map(drop),
            Some((None, name)) => find_template(&name, hub).map(drop),
            None => Ok(()),
        };
        found.map_err(|fault| fault.blaming(&form.field))
    })
}

fn find_job(by: FindBy, name: &str, hub: &Hub) -> Called<Job> {
    if by == FindBy::Id || name.is_empty() {
        return hub.get(&["jobs", name]);
    }
    let mut jobs: Vec<Job> = hub.list("jobs", &[("search", name)], MAX_CANDIDATES)?;
    jobs.retain(|job| match by {
        FindBy::NameStart => job.name.starts_with(name),
        FindBy::NameEnd => job.name.ends_with(name),
        FindBy::NamePart => true,
        FindBy::Name | FindBy::Id => job.name == name,
    });
    only(jobs, "jobs")
}

fn find_template(name: &str, hub: &Hub) -> Called<Template> {
    if let Some(template) = hub.find(&["templates", name])? {
        return Ok(template);
    }
    let mut templates: Vec<Template> = hub.list("templates", &[("search", name)], MAX_CANDIDATES)?;
    templates.retain(|template| template.name == name && !template.is_archived);
    only(templates, "templates")
}

fn only<T>(mut found: Vec<T>, what: &str) -> Called<T> {
    match found.len() {
        0 | 1 => found.pop().ok_or(Fault::Missing),
        count => Err(Fault::Refused(format!("{count} {what} match this name. Give the ID of one."))),
    }
}

fn create_instances(order: &Order, task: &Task, hub: &Hub, is_preview: bool) -> Called<Vec<Step>> {
    let template = find_template(&order.name, hub)?.id;
    if is_preview || order.rows.is_empty() {
        return Ok(Vec::new());
    }
    let suffix = match task.suffix {
        SuffixKind::Counter => Suffix::Counter,
        SuffixKind::TimeStamp => Suffix::TimeStamp,
        SuffixKind::Parameter => Suffix::Parameter(task.suffix_parameter.clone()),
    };
    let Task { attached, delete_when_done, .. } = *task;
    let new = NewInstances { rows: order.rows.clone(), suffix, attached, start: false, delete_when_done };
    let jobs: Vec<Job> = hub.call(Method::POST, &["templates", &template, "instances"], &new)?;
    Ok(jobs.into_iter().map(|job| Step::of(job, attached.then(|| template.clone()))).collect())
}
