//! Turning an uploaded file into pipelines and fragments.

use axum::body::Bytes;
use millrace_model::{Issue, Pipeline, PipelineKind, Portable, codes, secrets};
use millrace_protocol::{ImportReport, ImportedPipeline};

use super::{connection_uses, creation, filing};
use crate::error::{Error, Result};
use crate::store::{Actor, Tx};
use crate::{Hub, Opened, connections, text};

/// Stores each member in a transaction of its own, so that a bad one does not stop the rest.
pub async fn import(hub: &Hub, actor: &Actor, file: Bytes) -> Result<ImportReport> {
    let system = hub.system.clone();
    let opened = tokio::task::spawn_blocking(move || system.import(&file)).await.map_err(Error::internal)?;
    let Opened { pipelines: members, refused } = opened.map_err(|reason| unreadable(&reason))?;
    let mut report = ImportReport { refused, ..ImportReport::default() };
    for (member, is_embedded) in in_filing_order(&members) {
        let work = async |tx: &Tx| {
            let mut member = member.clone();
            let matched = connections::match_by_name(tx, &mut member.pipeline, hub.system.catalog()).await?;
            let (mut imported, fragments) = match is_embedded {
                true => (publish(tx, hub, &member).await?, Vec::new()),
                false => draft(tx, hub, &member).await?,
            };
            imported.verdict.warnings.extend(matched);
            Ok((imported, fragments))
        };
        match hub.store.write(actor, work).await {
            Ok((imported, fragments)) => add(&mut report, imported, fragments),
            Err(Error::Refused(_, refusal)) => {
                let name: String = member.pipeline.name.chars().take(text::MAX_NAME_CHARS).collect();
                report.refused.push(format!("{name}: {}", refusal.message));
            }
            Err(error) => return Err(error),
        }
    }
    match (report.pipelines.is_empty(), report.refused.is_empty()) {
        (false, _) => Ok(report),
        (true, true) => Err(unreadable("it holds no pipeline")),
        (true, false) => Err(unreadable(&report.refused.join("; "))),
    }
}

/// Each member, and whether it is a fragment that another embeds. Those come first, for the others to find them.
fn in_filing_order(members: &[Portable]) -> Vec<(&Portable, bool)> {
    let stages = members.iter().flat_map(|member| &member.pipeline.stages);
    let copies: Vec<_> = stages.filter_map(|stage| stage.fragment.as_ref()).collect();
    let is_embedded = |fragment: &Pipeline| {
        fragment.kind == PipelineKind::Fragment && copies.iter().any(|used| filing::is_same(&used.document, fragment))
    };
    let mut ordered: Vec<_> = members.iter().map(|member| (member, is_embedded(&member.pipeline))).collect();
    ordered.sort_by_key(|(_, is_embedded)| !is_embedded);
    ordered
}

/// A fragment is reported once, however many members embed it.
fn add(report: &mut ImportReport, imported: ImportedPipeline, fragments: Vec<ImportedPipeline>) {
    for fragment in fragments {
        if report.pipelines.iter().chain(&report.fragments).all(|known| known.id != fragment.id) {
            report.fragments.push(fragment);
        }
    }
    report.pipelines.push(imported);
}

async fn publish(tx: &Tx, hub: &Hub, member: &Portable) -> Result<ImportedPipeline> {
    let filed = filing::file(tx, &hub.vault, &member.pipeline, None, &member.labels).await?;
    let report = describe(tx, hub, &filed.version.source.id, &filed.version.document, &member.secrets_needed).await?;
    Ok(ImportedPipeline { is_reused: filed.is_reused, ..report })
}

/// Gives the member's report, and those of the fragments in it.
async fn draft(tx: &Tx, hub: &Hub, member: &Portable) -> Result<(ImportedPipeline, Vec<ImportedPipeline>)> {
    let (document, fragments) = with_filed_fragments(tx, hub, &member.pipeline).await?;
    let (row, sealed) = creation::insert(tx, &hub.vault, document, &member.labels, None).await?;
    Ok((describe(tx, hub, &row.id, &sealed, &member.secrets_needed).await?, fragments))
}

/// The document with each of its fragments as this hub has published it, and their reports.
pub async fn with_filed_fragments(tx: &Tx, hub: &Hub, arrived: &Pipeline) -> Result<(Pipeline, Vec<ImportedPipeline>)> {
    let (mut document, mut fragments) = (arrived.clone(), Vec::new());
    for stage in &mut document.stages {
        let Some(used) = &mut stage.fragment else { continue };
        let likely = used.source.as_ref().map(|source| source.version.as_str());
        let filing::Filed { version, is_reused } = filing::file(tx, &hub.vault, &used.document, likely, &[]).await?;
        let needed = secrets::needed(&version.document, hub.system.catalog());
        let report = describe(tx, hub, &version.source.id, &version.document, &needed).await?;
        fragments.push(ImportedPipeline { is_reused, ..report });
        (used.source, used.document) = (Some(version.source), version.document);
    }
    Ok((document, fragments))
}

async fn describe(tx: &Tx, hub: &Hub, id: &str, stored: &Pipeline, lacking: &[Issue]) -> Result<ImportedPipeline> {
    let mut verdict = hub.vault.validate(tx, stored).await?;
    // A fragment that the hub already had brings its secrets along.
    let (held, left_out) = (secrets::slots(stored, hub.system.catalog()), secrets::left_out(stored));
    let is_held = |issue: &Issue| {
        held.iter().any(|slot| slot.stage == issue.stage && issue.field.as_ref() == Some(&slot.field))
            && !left_out.iter().any(|other| is_same_place(issue, other))
    };
    let secrets_needed: Vec<_> = lacking.iter().filter(|issue| !is_held(issue)).cloned().collect();
    verdict.issues.retain(|issue| !secrets_needed.iter().any(|needed| is_same_place(issue, needed)));
    let connections_needed = connection_uses::wanted(stored, hub.system.catalog());
    let is_in_box = |issue: &Issue| issue.field.as_ref().is_some_and(|field| field.starts_with("fragment."));
    verdict.issues.retain(|issue| issue.code != codes::UNMATCHED_CONNECTION || is_in_box(issue));
    let (id, name) = (id.to_owned(), stored.name.clone());
    Ok(ImportedPipeline { id, kind: stored.kind, name, is_reused: false, secrets_needed, connections_needed, verdict })
}

fn is_same_place(one: &Issue, other: &Issue) -> bool {
    (&one.stage, &one.field) == (&other.stage, &other.field)
}

fn unreadable(reason: &str) -> Error {
    Error::bad_request(format!("The file cannot be imported: {}.", reason.trim_end_matches('.')))
}
