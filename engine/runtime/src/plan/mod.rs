//! From a document to stages that are built, ordered and wired.

mod wiring;

use std::path::PathBuf;
use std::sync::Arc;

use jiff::tz::TimeZone;
use millrace_model::{Graph, Issue, Stage, Verdict, codes};
use millrace_record::expression::{Environment, Facts};
use millrace_record::java;
use millrace_stage::{Context, Form, Logic, PipelineSettings, Registry, SettingError};
use tokio_util::sync::CancellationToken;

pub use self::wiring::{Node, Plan};
use crate::Launch;
use crate::gate::Gate;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Purpose {
    Validate,
    ValidateExplicitly,
    /// Open outputs are allowed, and destinations are not looked at.
    Preview,
    Run,
    /// Only to close what an earlier run left open, so a missing source is no obstacle.
    Close,
}

/// What a run adds to its stages' context. Validation has none of it.
#[derive(Default)]
pub struct Placement {
    pub state_dir: PathBuf,
    pub epoch: i64,
    pub stop: CancellationToken,
}

pub struct Built {
    pub verdict: Verdict,
    /// Present if the verdict allows.
    pub plan: Option<Plan>,
}

pub fn build(registry: &Registry, launch: &Launch, purpose: Purpose, placement: Placement) -> Built {
    let pipeline = &launch.pipeline;
    let mut verdict = millrace_model::validate(pipeline, registry.catalog());
    if purpose == Purpose::Preview {
        verdict.issues.retain(|issue| issue.code != codes::OPEN_OUTPUT);
    }
    let (shared, settings) = match shared_context(launch, placement) {
        Ok(found) => found,
        Err(error) => {
            if !verdict.blockers().any(|issue| issue.stage.is_none() && issue.field.as_ref() == Some(&error.field)) {
                verdict.issues.push(issue_of(error));
            }
            return Built { verdict, plan: None };
        }
    };
    // Every stage that can be built is, so that one validation reports all there is to find.
    let mut built = Vec::new();
    for stage in Graph::of(pipeline).order().into_iter().map(|at| &pipeline.stages[at]) {
        if !verdict.blockers().any(|issue| spoils(issue, stage)) {
            match build_stage(registry, stage, &shared, purpose) {
                Ok((gate, logic)) => built.push((stage, gate, logic)),
                Err(error) => verdict.issues.push(issue_of(error).in_stage(&stage.id)),
            }
        }
    }
    let plan = verdict.is_valid().then(|| wiring::wire(registry, pipeline, built, shared, settings));
    Built { verdict, plan }
}

/// Whether building the stage would only find this issue again, or one that follows from it.
fn spoils(issue: &Issue, stage: &Stage) -> bool {
    let is_about_links = [codes::OPEN_OUTPUT, codes::NO_INPUT, codes::BAD_LINK].contains(&issue.code.as_str());
    match &issue.stage {
        Some(id) => *id == stage.id && !is_about_links,
        None => issue.field.as_ref().is_some_and(|field| field.starts_with("parameters.")),
    }
}

fn issue_of(error: SettingError) -> Issue {
    let issue = Issue::new(error.code, error.message);
    if error.field.is_empty() { issue } else { issue.at_field(error.field) }
}

fn shared_context(launch: &Launch, placement: Placement) -> Result<(Context, PipelineSettings), SettingError> {
    let facts = Facts {
        pipeline_title: launch.pipeline.name.clone(),
        host_name: gethostname::gethostname().to_string_lossy().into_owned(),
        ..launch.facts.clone()
    };
    let parameters = Arc::new(launch.pipeline.parameters.clone());
    let environment = Environment { parameters, facts: Arc::new(facts), ..Environment::default() };
    let Placement { state_dir, epoch, stop } = placement;
    let (base_dir, private_dir) = (launch.base_dir.clone(), state_dir.join("stages"));
    let mut context = Context { environment, epoch, base_dir, private_dir, stop, ..Context::default() };
    let settings = PipelineSettings::from_settings(&launch.pipeline.settings, &context)?;
    context.environment.time_zone = time_zone(&settings.time_zone)?;
    context.environment.lenient = settings.lenient_expressions;
    Ok((context, settings))
}

fn time_zone(name: &str) -> Result<TimeZone, SettingError> {
    if name == "system" {
        return Ok(TimeZone::system());
    }
    let unknown = || format!("`{name}` is not a time zone. Use a name such as UTC or Europe/Berlin, or `system`.");
    java::time_zone(name).map_err(|_| SettingError::new("time_zone", unknown()))
}

fn build_stage(
    registry: &Registry,
    stage: &Stage,
    shared: &Context,
    purpose: Purpose,
) -> Result<(Gate, Logic), SettingError> {
    let context = Context {
        stage_id: stage.id.clone(),
        private_dir: shared.private_dir.join(&stage.id),
        wants_events: stage.events,
        ..shared.clone()
    };
    let entry = registry.get(&stage.stage_type).expect("validation reports a stage type that is not registered");
    let (gate, logic) = (Gate::compile(stage, &context)?, (entry.build)(&stage.settings, &context)?);
    match (&logic, purpose) {
        (_, Purpose::Validate | Purpose::Close) | (Logic::Processor(_), _) => {}
        (Logic::Destination(_), Purpose::Preview) => {}
        (Logic::Origin(origin), _) => origin.check()?,
        (Logic::StatefulProcessor(processor), _) => processor.check()?,
        (Logic::Destination(destination), _) => destination.check()?,
    }
    Ok((gate, logic))
}
