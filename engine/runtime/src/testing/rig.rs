//! The pipeline as a test runs it. Only self-contained stages are built, and the rest give way to stand-ins.

use std::sync::Arc;

use millrace_model::secrets::{self, LEFT_OUT};
use millrace_model::testing::{PipelineTest, StandInAnswer};
use millrace_model::{
    Catalog, EVENT_OUTPUT, Foreign, MAIN_OUTPUT, Outputs, Pipeline, Previewed, Role, Stage, StageDefinition,
};
use millrace_stage::{Context, Entry, Logic, Registry, Settings, json};
use tokio_util::sync::CancellationToken;

use super::Faults;
use super::compare::Comparer;
use super::stand_in::StandIn;
use crate::plan::{self, Placement, Plan, Purpose};
use crate::{Credentials, Facts, Launch, PreviewOptions};

/// What a stage that is run gets for each secret that the document lacks.
const MISSING_SECRET: &str = "secret";

pub struct Rig {
    pub plan: Plan,
    /// For each of the plan's nodes, the names of its outputs.
    pub outputs: Vec<Vec<String>>,
    /// As the pipeline has it, and its type if the engine knows that.
    pub origin: (Stage, Option<Entry>),
}

/// The document with no boxes, and with an origin even if it is a fragment that has none.
pub fn flow_of(document: &Pipeline, catalog: &Catalog) -> Pipeline {
    let (label, outputs) = ("The fragment's input".to_owned(), vec![MAIN_OUTPUT.to_owned()]);
    let foreign = Some(Foreign { label, role: Role::Origin, outputs, source: Settings::new() });
    let mut document = document.clone().without_tests();
    document.test_origin.get_or_insert(Stage { foreign, ..Stage::new("input", "input") });
    Previewed::of(&document, catalog, false).pipeline
}

pub fn role_of(stage: &Stage, catalog: &Catalog) -> Option<Role> {
    catalog.role_of(stage).or_else(|| Some(catalog.uninstalled_stage(&stage.stage_type)?.role))
}

pub fn is_self_contained(stage: &Stage, registry: &Registry) -> bool {
    stage.foreign.is_none() && registry.get(&stage.stage_type).is_some_and(|entry| entry.is_self_contained)
}

impl Rig {
    pub fn build(
        registry: &Registry,
        launch: &Launch,
        test: &PipelineTest,
        stop: &CancellationToken,
    ) -> Result<Self, Faults> {
        let catalog = registry.catalog();
        let mut flow = with_made_up_secrets(flow_of(&launch.pipeline, catalog), catalog);
        flow.notifications.clear();
        flow.parameters.extend(test.parameters.clone());
        let origin = flow.stages.iter().find(|stage| role_of(stage, catalog) == Some(Role::Origin)).cloned();
        let stages = Registry::new(substitute(&mut flow, registry, test)?);
        // A test gives the same wherever it runs, and whoever runs it.
        let [pipeline_id, user, engine_id] = ["test"; 3].map(str::to_owned);
        let facts = Facts { pipeline_id, user, engine_id, ..launch.facts.clone() };
        let launch = Launch { pipeline: flow, facts, credentials: Credentials::default(), ..launch.clone() };
        let placement = Placement { stop: stop.clone(), ..Placement::default() };
        let built = plan::build(&stages, &launch, Purpose::Preview(&PreviewOptions::default()), placement);
        let Some((plan, origin)) = built.plan.zip(origin) else {
            return Err(built.verdict.blockers().map(|issue| format!("The pipeline cannot run: {issue}")).collect());
        };
        let outputs_of = |id: &str| Some(launch.pipeline.outputs_of(stages.catalog(), launch.pipeline.stage(id)?));
        let outputs = plan.nodes.iter().map(|node| outputs_of(&node.id).unwrap_or_default()).collect();
        let entry = registry.get(&origin.stage_type).filter(|_| origin.foreign.is_none()).cloned();
        Ok(Self { plan, outputs, origin: (origin, entry) })
    }
}

fn with_made_up_secrets(mut flow: Pipeline, catalog: &Catalog) -> Pipeline {
    secrets::replace(&mut flow, catalog, |slot| secrets::referenced_id(&slot.value).map(|_| MISSING_SECRET.into()));
    // What an export left out is no slot, and can be in the middle of any text.
    serde_json::from_str(&json!(flow).to_string().replace(LEFT_OUT, MISSING_SECRET)).unwrap_or(flow)
}

/// Gives each stage that is not to run a type of its own, and returns all the types that may be built.
fn substitute(flow: &mut Pipeline, registry: &Registry, test: &PipelineTest) -> Result<Vec<Entry>, Faults> {
    let (catalog, comparer) = (registry.catalog(), Comparer::of(test).map_err(|fault| vec![fault])?);
    let model = registry.entries().first().ok_or_else(|| vec!["This engine has no stages.".to_owned()])?;
    let mut entries: Vec<_> = registry.entries().iter().filter(|entry| entry.is_self_contained).cloned().collect();
    let (all_outputs, takes_all, mut faults) = (flow.all_outputs(catalog), [StandInAnswer::default()], Faults::new());
    for (stage, outputs) in flow.stages.iter_mut().zip(all_outputs) {
        let (id, role) = (&stage.id, role_of(stage, catalog).unwrap_or(Role::Processor));
        let answers = match (test.stand_ins.get(id), role) {
            (Some(_), Role::Origin) => Err(format!("`{id}` is the origin. Give its records under `input`.")),
            (Some(answers), _) => Ok(answers.as_slice()),
            (None, _) if is_self_contained(stage, registry) => continue,
            (None, Role::Processor) => Err(lacks_stand_in(stage, catalog)),
            (None, _) => Ok(takes_all.as_slice()),
        };
        let definition = definition_for(stage, role, outputs, &model.definition);
        let has_output = !definition.output_names(&Settings::new()).is_empty();
        let stand_in = answers.and_then(|answers| {
            StandIn::new(answers, has_output, comparer.clone()).map_err(|fault| format!("Stand-in for `{id}`, {fault}"))
        });
        let Ok(stand_in) = stand_in.map_err(|fault| faults.push(fault)) else { continue };
        let build = move |_: &Settings, _: &Context| Ok(Logic::StatefulProcessor(Box::new(stand_in.clone())));
        (stage.settings, stage.unsupported, stage.foreign) = Default::default();
        stage.stage_type.clone_from(&definition.stage_type);
        stage.events = !definition.events.is_empty();
        entries.push(Entry { definition, connection: None, build: Arc::new(build), ..model.clone() });
    }
    if faults.is_empty() { Ok(entries) } else { Err(faults) }
}

fn definition_for(stage: &Stage, role: Role, mut outputs: Vec<String>, model: &StageDefinition) -> StageDefinition {
    let events = outputs.extract_if(.., |output| output == EVENT_OUTPUT).collect();
    let (stage_type, outputs) = (format!("stand_in_{}", stage.id), Outputs::Named { names: outputs });
    StageDefinition { stage_type, role, outputs, events, inputs: Vec::new(), fields: Vec::new(), ..model.clone() }
}

fn lacks_stand_in(stage: &Stage, catalog: &Catalog) -> String {
    let why = match catalog.stage(&stage.stage_type).filter(|_| stage.foreign.is_none()) {
        Some(definition) => format!("({}) can reach other systems, so a test does not run it", definition.label),
        None => format!("is of the type `{}`, which this engine cannot run", stage.stage_type),
    };
    format!("`{}` {why}. Say what it answers under `stand_ins`.", stage.id)
}
