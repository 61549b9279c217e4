//! From a document to stages that are built, ordered and wired.

mod rules;
mod wiring;

use std::path::PathBuf;
use std::sync::Arc;

use jiff::tz::TimeZone;
use millrace_model::{Graph, Issue, Pipeline, PipelineKind, Previewed, Role, Stage, Verdict, codes};
use millrace_record::expression::{Environment, Facts};
use millrace_record::{Record, java};
use millrace_stage::{
    Context, Courier, Form, Log, Logic, Output, Permit, PipelineSettings, Processor, Registry, SettingError,
};
use tokio_util::sync::CancellationToken;

pub use self::rules::gauges;
pub use self::wiring::{Node, Plan};
use crate::gate::Gate;
use crate::replay::{self, ReplayOrigin};
use crate::{Launch, PreviewOptions};

#[derive(Clone, Copy)]
pub enum Purpose<'a> {
    Validate,
    ValidateExplicitly,
    /// Open outputs are allowed, rules are left out, and destinations are looked at only if they are to write.
    Preview(&'a PreviewOptions),
    Run,
    /// Only to close what an earlier run left open, so a missing source is no obstacle.
    Close,
}

/// What a run adds to its stages' context. Validation has none of it.
#[derive(Clone, Default)]
pub struct Placement {
    pub state_dir: PathBuf,
    pub instance: u32,
    pub epoch: i64,
    pub stop: CancellationToken,
    pub permit: Permit,
    pub can_fail_over: bool,
    pub courier: Option<Courier>,
    pub log: Log,
    /// The origin gives way to the error records that wait in the state folder.
    pub is_replay: bool,
    pub is_preview: bool,
    pub checkpoint_name: Option<String>,
}

pub struct Built {
    pub verdict: Verdict,
    /// Present if the verdict allows.
    pub plan: Option<Plan>,
}

pub fn build(registry: &Registry, launch: &Launch, purpose: Purpose, placement: Placement) -> Built {
    let (document, catalog) = (&launch.pipeline, registry.catalog());
    let placement = match purpose {
        // Destinations are to look as they will in a run.
        Purpose::Validate | Purpose::ValidateExplicitly => {
            Placement { checkpoint_name: Some(String::new()), ..placement }
        }
        _ => placement,
    };
    let replayed = placement.is_replay.then(|| placement.state_dir.clone());
    let builder = Builder { registry, launch, purpose, replayed };
    match purpose {
        Purpose::Preview(options) => {
            let previewed = Previewed::of(document, catalog, options.test_origin);
            let verdict = previewed.unfiled_verdict(catalog, |id| options.given.contains_key(id));
            let mut built = builder.build(&previewed.pipeline, verdict, placement);
            previewed.refile(&mut built.verdict);
            built
        }
        Purpose::Run | Purpose::Close if document.kind == PipelineKind::Fragment => {
            Built { verdict: Verdict { issues: vec![fragment_cannot_run()], ..Verdict::default() }, plan: None }
        }
        _ => builder.build(&document.expanded(catalog), millrace_model::validate(document, catalog), placement),
    }
}

struct Builder<'a> {
    registry: &'a Registry,
    launch: &'a Launch,
    purpose: Purpose<'a>,
    /// The state folder of a replay.
    replayed: Option<PathBuf>,
}

impl Builder<'_> {
    /// `pipeline` has no boxes, and `verdict` is what implicit validation found.
    fn build(&self, pipeline: &Pipeline, mut verdict: Verdict, placement: Placement) -> Built {
        let (shared, settings) = match shared_context(self.launch, pipeline, placement) {
            Ok(found) => found,
            Err(error) => {
                if !verdict.blockers().any(|issue| issue.stage.is_none() && issue.field.as_ref() == Some(&error.field))
                {
                    verdict.issues.push(issue_of(error));
                }
                return Built { verdict, plan: None };
            }
        };
        // Every stage that can be built is, so that one validation reports all there is to find.
        let mut built = Vec::new();
        for stage in Graph::of(pipeline).order().into_iter().map(|at| &pipeline.stages[at]) {
            if !verdict.blockers().any(|issue| self.spoils(issue, stage)) {
                match self.build_stage(stage, &shared) {
                    Ok((gate, logic)) => built.push((stage, gate, logic)),
                    Err(error) if error.code == codes::UNSUPPORTED => {
                        verdict.unsupported.push(issue_of(error).in_stage(&stage.id));
                    }
                    Err(error) => verdict.issues.push(issue_of(error).in_stage(&stage.id)),
                }
            }
        }
        let keepers = built.iter_mut().filter_map(|(stage, _, logic)| logic.keeper().map(|_| &stage.id));
        let message = "Another destination keeps the offset in its transaction, and only one can. Turn that off here.";
        verdict.issues.extend(keepers.skip(1).map(|id| Issue::new(codes::BAD_VALUE, message).in_stage(id)));
        if !verdict.is_valid() {
            return Built { verdict, plan: None };
        }
        let mut plan = wiring::wire(self.registry, pipeline, built, shared, settings);
        let (own, catalog) = (self.launch.pipeline.rules.len(), self.registry.catalog());
        verdict.issues.extend(rules::attach(pipeline, own, catalog, &plan.context.environment, &mut plan.nodes));
        if self.replayed.is_some() {
            replay::adapt(&mut plan);
        }
        Built { plan: verdict.is_valid().then_some(plan), verdict }
    }

    /// Whether building the stage would only find this issue again, or one that follows from it.
    fn spoils(&self, issue: &Issue, stage: &Stage) -> bool {
        let is_about_links = [codes::OPEN_OUTPUT, codes::NO_INPUT, codes::BAD_LINK].contains(&issue.code.as_str());
        match &issue.stage {
            Some(id) => (*id == stage.id || self.launch.pipeline.box_of(&stage.id) == Some(id)) && !is_about_links,
            None => issue.field.as_ref().is_some_and(|field| field.starts_with("parameters.")),
        }
    }

    fn build_stage(&self, stage: &Stage, shared: &Context) -> Result<(Gate, Logic), SettingError> {
        if matches!(self.purpose, Purpose::Preview(options) if options.given.contains_key(&stage.id)) {
            return Ok((Gate::default(), Logic::Processor(Box::new(NotRun))));
        }
        if let Some(state_dir) = &self.replayed
            && self.registry.catalog().role_of(stage) == Some(Role::Origin)
        {
            return Ok((Gate::default(), Logic::Origin(Box::new(ReplayOrigin::new(state_dir)))));
        }
        let unknown = || SettingError::new("type", format!("There is no stage type `{}`.", stage.stage_type));
        let entry = self.registry.get(&stage.stage_type).ok_or_else(unknown)?;
        let context = Context {
            external_dir: self.launch.external_dir.as_ref().map(|folder| folder.join(&entry.definition.library)),
            stage_id: stage.id.clone(),
            private_dir: shared.private_dir.join(&stage.id),
            wants_events: stage.events,
            log: shared.log.of_stage(Some(&stage.id)),
            ..shared.clone()
        };
        let (gate, logic) = (Gate::compile(stage, &context)?, (entry.build)(&stage.settings, &context)?);
        match (&logic, self.purpose) {
            (_, Purpose::Validate | Purpose::Close) | (Logic::Processor(_), _) => {}
            (Logic::Destination(_), Purpose::Preview(options)) if !options.write => {}
            (Logic::Origin(origin), _) => origin.check()?,
            (Logic::StatefulProcessor(processor), _) => processor.check()?,
            (Logic::Destination(destination), _) => destination.check()?,
        }
        Ok((gate, logic))
    }
}

/// Holds the place of a stage whose outputs a preview is given.
struct NotRun;

impl Processor for NotRun {
    fn process(&self, _: Record, _: &mut Output) {}
}

pub fn fragment_cannot_run() -> Issue {
    Issue::new(codes::BAD_VALUE, "A fragment cannot run by itself. Add it to a pipeline, and run that.")
        .at_field("kind")
}

pub fn issue_of(error: SettingError) -> Issue {
    let issue = Issue::new(error.code, error.message);
    if error.field.is_empty() { issue } else { issue.at_field(error.field) }
}

pub fn shared_context(
    launch: &Launch,
    pipeline: &Pipeline,
    placement: Placement,
) -> Result<(Context, PipelineSettings), SettingError> {
    let facts = Facts {
        pipeline_title: pipeline.name.clone(),
        host_name: gethostname::gethostname().to_string_lossy().into_owned(),
        ..launch.facts.clone()
    };
    let parameters = Arc::new(pipeline.parameters.clone());
    let environment = Environment { parameters, facts: Arc::new(facts), ..Environment::default() };
    let Placement { state_dir, instance, epoch, stop, permit, can_fail_over, courier, log, .. } = placement;
    let stages = if instance > 1 { format!("stages-{instance}") } else { "stages".to_owned() };
    let (base_dir, private_dir) = (launch.base_dir.clone(), state_dir.join(stages));
    let placed = Context { epoch, stop, permit, can_fail_over, courier, log, ..Context::default() };
    let (bounds, credentials) = (launch.bounds.clone(), launch.credentials.clone());
    let (is_preview, checkpoint_name) = (placement.is_preview, placement.checkpoint_name);
    let mut context =
        Context { environment, base_dir, private_dir, bounds, credentials, is_preview, checkpoint_name, ..placed };
    let settings = PipelineSettings::from_settings(&pipeline.settings, &context)?;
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
