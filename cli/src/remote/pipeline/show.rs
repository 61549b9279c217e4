//! How pipelines are printed.

use anyhow::Result;
use millrace_model::Stage;
use millrace_protocol::{Dependent, Dependents, PipelineDetail, PipelineSummary};
use serde_json::json;

use crate::output;
use crate::remote::Client;

pub async fn pipeline(hub: &Client, id: &str, json: bool) -> Result<()> {
    let detail: PipelineDetail = hub.get(&["pipelines", id]).await?;
    let Dependents { jobs, pipelines } = hub.get(&["pipelines", id, "dependents"]).await?;
    let PipelineDetail { summary, document, .. } = &detail;
    if json {
        let mut described = json!(summary);
        (described["document"], described["jobs"], described["used_by"]) =
            (json!(document), json!(jobs), json!(pipelines));
        return Ok(output::json(&described)?);
    }
    let users =
        |users: &[Dependent]| listed(users.iter().map(|user| format!("{} (v{})", user.name, user.version.name)));
    let facts = [
        ("description", summary.description.clone()),
        ("engine", summary.engine_type.label().to_owned()),
        ("version", version(summary)),
        ("changed", format!("{} by {}", output::moment(summary.updated_at), summary.updated_by)),
        ("labels", summary.labels.join(", ")),
        ("parameters", listed(document.parameters.keys().cloned())),
        ("jobs", users(&jobs)),
        ("used by", users(&pipelines)),
    ];
    let facts = facts.iter().filter(|(_, fact)| !fact.is_empty()).map(|(label, fact)| format!("\n  {label}: {fact}"));
    output::line(format_args!("{id}  {}{}\n", summary.name, facts.collect::<String>()))?;
    let row = |stage: &Stage| {
        [
            stage.id.clone(),
            stage.stage_type.clone(),
            stage.name.clone(),
            listed(stage.inputs.iter().map(ToString::to_string)),
        ]
    };
    Ok(output::table(["STAGE", "TYPE", "NAME", "INPUTS"], document.stages.iter().map(row))?)
}

pub fn pipelines(pipelines: &[PipelineSummary], json: bool) -> Result<()> {
    if json {
        return Ok(output::json(&pipelines)?);
    }
    let row = |it: &PipelineSummary| [it.id.clone(), version(it), it.name.clone(), it.labels.join(", ")];
    Ok(output::table(["ID", "VERSION", "NAME", "LABELS"], pipelines.iter().map(row))?)
}

fn version(pipeline: &PipelineSummary) -> String {
    match (&pipeline.published, pipeline.has_draft) {
        (Some(version), true) => format!("v{} and a draft", version.number),
        (Some(version), false) => format!("v{}", version.number),
        (None, _) => "draft".to_owned(),
    }
}

fn listed(items: impl Iterator<Item = String>) -> String {
    items.collect::<Vec<_>>().join(", ")
}
