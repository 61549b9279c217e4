//! Puts built stages in the order of execution, and tells each where its records come from and go to.

use std::collections::HashSet;
use std::sync::Arc;

use millrace_model::{Feed, OnError, Pipeline, Role, Stage};
use millrace_record::{ErrorDetails, Record};
use millrace_stage::{Context, ErrorRecords, Logic, PipelineSettings, Registry};

use crate::gate::Gate;
use crate::now;
use crate::rules::LinkRule;

/// The origin is first, and the stages that error records reach are last.
pub struct Plan {
    pub nodes: Vec<Node>,
    pub logic: Vec<Logic>,
    pub settings: PipelineSettings,
    /// That of the pipeline itself, for its own events.
    pub context: Context,
}

/// A stage's place in the pipeline, and what the runtime does around its logic.
pub struct Node {
    pub id: String,
    pub stage_type: String,
    pub on_error: OnError,
    pub gate: Gate,
    /// For each input, the feed that it reads, unless it reads a stage.
    pub inputs: Vec<Option<Feed>>,
    /// For each output, the inputs that read it.
    pub readers: Vec<Vec<Inlet>>,
    /// Its last output is for events.
    pub gives_events: bool,
    pub is_destination: bool,
    /// It acts on what it takes rather than writing it, so that is no output of the pipeline.
    pub is_executor: bool,
    /// A stage before it must see batches in order, or it reads a feed.
    pub is_fed_in_order: bool,
    /// It must see batches in order, for that reason or for its own.
    pub is_ordered: bool,
    /// Error records reach it, so its own go to the error log alone.
    pub follows_errors: bool,
    /// It adds its id to each record's stage path.
    pub signs_records: bool,
    /// What its error records say of it, and in which form they are passed on.
    pub blame: ErrorDetails,
    pub error_records: ErrorRecords,
    /// The enabled rules on its outputs.
    pub rules: Vec<Arc<LinkRule>>,
}

impl Node {
    /// Marks a record as one that this stage sent to error.
    pub fn error_record(&self, mut record: Record, code: &str, message: &str) -> Record {
        let (code, message) = (code.to_owned(), format!("{code} - {message}"));
        record.header.set_error(ErrorDetails { code, message, time: now(), ..self.blame.clone() });
        record
    }
}

#[derive(Clone, Copy)]
pub struct Inlet {
    pub node: usize,
    pub input: usize,
}

/// `built` has each stage after those that feed it.
pub fn wire(
    registry: &Registry,
    pipeline: &Pipeline,
    mut built: Vec<(&Stage, Gate, Logic)>,
    context: Context,
    settings: PipelineSettings,
) -> Plan {
    let mut after_errors = HashSet::new();
    for (stage, ..) in &built {
        if stage.inputs.iter().any(|port| port.feed() == Some(Feed::Errors) || after_errors.contains(&port.stage)) {
            after_errors.insert(&stage.id);
        }
    }
    let is_origin = |stage: &Stage| registry.catalog().role_of(stage) == Some(Role::Origin);
    built.sort_by_key(|(stage, ..)| (after_errors.contains(&stage.id), !is_origin(stage)));
    // Keeping the path costs an allocation for each record, so only a pipeline that reads it pays.
    let signs_records = serde_json::to_string(pipeline).is_ok_and(|text| text.contains("record:path"));
    let (mut nodes, mut all_logic) = (Vec::<Node>::new(), Vec::new());
    let mut output_names: Vec<Vec<String>> = Vec::new();
    for (node, (stage, gate, logic)) in built.into_iter().enumerate() {
        let mut is_fed_in_order = stage.inputs.iter().any(|port| port.feed().is_some());
        for (input, port) in stage.inputs.iter().enumerate().filter(|(_, port)| port.feed().is_none()) {
            let source = nodes.iter().position(|source| source.id == port.stage).expect("links are validated");
            let output = output_names[source].iter().position(|name| *name == port.output);
            nodes[source].readers[output.expect("links are validated")].push(Inlet { node, input });
            is_fed_in_order |= nodes[source].is_ordered;
        }
        let definition = registry.catalog().stage(&stage.stage_type).expect("the stage was built from it");
        output_names.push(definition.outputs_of(stage));
        nodes.push(Node {
            id: stage.id.clone(),
            stage_type: stage.stage_type.clone(),
            on_error: stage.on_error,
            gate,
            inputs: stage.inputs.iter().map(|port| port.feed()).collect(),
            readers: vec![Vec::new(); output_names[node].len()],
            gives_events: definition.gives_events(stage),
            is_destination: matches!(logic, Logic::Destination(_)),
            is_executor: definition.role == Role::Executor,
            is_fed_in_order,
            is_ordered: is_fed_in_order || matches!(logic, Logic::StatefulProcessor(_) | Logic::Destination(_)),
            follows_errors: after_errors.contains(&stage.id),
            signs_records,
            blame: blame(stage, &context),
            error_records: settings.error_records,
            rules: Vec::new(),
        });
        all_logic.push(logic);
    }
    Plan { nodes, logic: all_logic, settings, context }
}

fn blame(stage: &Stage, context: &Context) -> ErrorDetails {
    let facts = &context.environment.facts;
    ErrorDetails {
        stage: stage.id.clone(),
        stage_label: stage.title().to_owned(),
        engine_id: facts.engine_id.clone(),
        pipeline: facts.pipeline_id.clone(),
        job_id: facts.job.as_ref().map(|job| job.id.clone()),
        job_name: facts.job.as_ref().map(|job| job.name.clone()),
        ..ErrorDetails::default()
    }
}
