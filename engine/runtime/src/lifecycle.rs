//! The events with which a pipeline starts and stops, shaped as Data Collector's are.

use millrace_model::{Feed, secrets};
use millrace_protocol::Outcome;
use millrace_record::{Map, Record, Value};
use millrace_stage::Context;

pub fn start(context: &Context) -> (Feed, Record) {
    let parameters = context.environment.parameters.iter().filter(|(name, _)| !secrets::is_secret_name(name));
    let parameters: Map = parameters.map(|(name, value)| (name.as_str(), value.as_str().into())).collect();
    let own = [("user", context.environment.facts.user.as_str().into()), ("parameters", parameters.into())];
    (Feed::Start, event(context, "pipeline-start", own))
}

pub fn stop(context: &Context, outcome: &Outcome) -> (Feed, Record) {
    let reason = match outcome {
        Outcome::Finished => "FINISHED",
        Outcome::Stopped => "USER_ACTION",
        Outcome::Failed(_) => "FAILURE",
    };
    (Feed::Stop, event(context, "pipeline-stop", [("reason", reason.into())]))
}

fn event<const N: usize>(context: &Context, event_type: &str, own: [(&str, Value); N]) -> Record {
    let facts = &context.environment.facts;
    let common = [("pipelineId", facts.pipeline_id.as_str()), ("pipelineTitle", &facts.pipeline_title)];
    let job = facts.job.iter().flat_map(|job| [("jobId", job.id.as_str()), ("jobName", &job.name)]);
    let fields: Map = common.into_iter().chain(job).map(|(name, text)| (name, text.into())).chain(own).collect();
    context.event(event_type, 1, fields)
}
