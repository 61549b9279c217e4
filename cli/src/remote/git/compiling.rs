//! What `millrace check` finds by compiling the stages, which a hub cannot do. Only what would fail on every engine counts.

use std::collections::BTreeMap;

use anyhow::Result;
use millrace_model::secrets::LEFT_OUT;
use millrace_model::{Catalog, Issue, Kind, Outline, Parameters, Pipeline, PipelineKind, codes};
use millrace_protocol::estate::{Estate, EstateAction, EstateKey, EstateKind, EstatePlan, EstateProblem};
use millrace_runtime::{Facts, Launch, Runtime};
use serde_json::json;

use super::reading::Source;
use crate::{built_in, local};

/// A text with one of these gets its value on the hub or the engine.
const UNKNOWN_HERE: [&str; 7] = [LEFT_OUT, "pipeline:", "runtime:", "credential:", "vault:", "sdc:", "job:"];
/// Their stages need programs or files that an engine has, and this machine may lack.
const EXTERNAL: [&str; 4] = ["geoip", "groovy", "python", "shell"];

/// Refuses each step that would publish a document with such a fault.
pub fn refuse_faulty(plan: &mut EstatePlan, estate: &Estate, sources: &BTreeMap<EstateKey, Source>) -> Result<()> {
    let runtime = Runtime::new(built_in::all_stages(&[])?);
    let specs: BTreeMap<_, _> = estate.pipelines.iter().map(|entry| (entry.key(), &entry.spec)).collect();
    for step in plan.steps.iter_mut().filter(|step| matches!(step.action, EstateAction::Create | EstateAction::Change))
    {
        let Some((spec, source)) = specs.get(&step.key).zip(sources.get(&step.key)) else { continue };
        if spec.draft || is_for_drafts_alone(&step.key, estate) {
            continue;
        }
        let mut issues = faults(&runtime, &spec.document, &Parameters::new());
        // A default may be a mere placeholder, which the jobs replace.
        for job in estate.jobs.iter().chain(&estate.templates).filter(|job| job.spec.pipeline_key() == step.key) {
            if !issues.is_empty() {
                let own = faults(&runtime, &spec.document, &job.spec.parameters);
                issues.retain(|issue| own.iter().any(|it| (&it.stage, &it.field) == (&issue.stage, &issue.field)));
            }
        }
        if !issues.is_empty() {
            let outline = Outline::of(&source.text);
            step.problems.extend(issues.iter().map(|issue| EstateProblem {
                place: Some(local::place_of(issue, &spec.document, &outline)),
                message: if issue.code == codes::UNSUPPORTED {
                    format!("{issue} is not supported.")
                } else {
                    issue.to_string()
                },
            }));
            (step.action, step.differences, step.notes) = (EstateAction::Refused, Vec::new(), Vec::new());
        }
    }
    Ok(())
}

fn is_for_drafts_alone(key: &EstateKey, estate: &Estate) -> bool {
    let holds = |host: &Pipeline| {
        host.stages.iter().filter_map(|it| it.fragment.as_ref()).any(|used| used.document.name == key.name)
    };
    let mut hosts = estate.pipelines.iter().filter(|host| holds(&host.spec.document)).peekable();
    key.kind == EstateKind::Fragment && hosts.peek().is_some() && hosts.all(|host| host.spec.draft)
}

/// Without those of implicit validation, which the hub has made with its own connections and custom stages.
fn faults(runtime: &Runtime, document: &Pipeline, values: &Parameters) -> Vec<Issue> {
    let (catalog, mut written) = (runtime.registry().catalog(), document.clone());
    written.parameters.extend(values.clone());
    // A secret that is left out would keep every stage from being compiled.
    let Ok(filled) = serde_json::from_str(&json!(written).to_string().replace(LEFT_OUT, "secret")) else {
        return Vec::new();
    };
    let implicit = millrace_model::validate(&filled, catalog);
    let verdict = runtime.validate(&Launch::new(filled, Facts::default(), ".".into()));
    let found: Vec<_> = verdict.blockers().filter(|issue| implicit.blockers().all(|known| known != *issue)).collect();
    found
        .into_iter()
        .filter(|issue| !depends_on_engine(issue, &written.expanded(catalog), catalog.of(written.engine)))
        .cloned()
        .collect()
}

/// `flow` has no boxes.
fn depends_on_engine(issue: &Issue, flow: &Pipeline, catalog: &Catalog) -> bool {
    let stage = issue.stage.as_ref().and_then(|id| flow.stage(id));
    let definition = stage.and_then(|stage| catalog.stage(&stage.stage_type));
    let key = issue.field.iter().flat_map(|field| field.split(['.', '['])).next().unwrap_or_default();
    let holder = stage.map_or_else(|| json!(flow), |stage| json!(stage));
    let text = holder["settings"].get(key).or(holder.get(key)).unwrap_or(&holder["settings"]).to_string();
    let is_unknown = |text: &str| UNKNOWN_HERE.iter().any(|sign| text.contains(sign));
    // A job or a box is to give these.
    let is_open = |value: &str| value.is_empty() || flow.kind == PipelineKind::Fragment || is_unknown(value);
    is_unknown(&text)
        || flow.parameters.iter().any(|(name, value)| is_open(value) && text.contains(name.as_str()))
        || definition.is_some_and(|it| EXTERNAL.contains(&it.library.as_str()))
        // The message might quote it.
        || definition.is_some_and(|it| it.fields.iter().any(|field| field.name == key && field.kind == Kind::Secret))
        || issue.message.contains("(os error")
}
