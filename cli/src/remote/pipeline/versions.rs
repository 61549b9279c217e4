//! A pipeline's versions: finding, listing and tagging them.

use anyhow::{Context, Result, ensure};
use millrace_model::Pipeline;
use millrace_protocol::{PipelineDetail, Tags, Version, VersionDetail};
use reqwest::Method;

use crate::output;
use crate::remote::Client;

/// A pipeline as it was in one version, or is in its draft.
pub struct Snapshot {
    /// As in `v2.1` or `draft`.
    pub version: String,
    pub document: Pipeline,
}

impl Snapshot {
    /// `wanted` is a number, a tag, `current` or `draft`.
    pub async fn fetch(hub: &Client, pipeline: &str, wanted: &str) -> Result<Self> {
        if wanted == "draft" {
            let PipelineDetail { summary, document, .. } = hub.get(&["pipelines", pipeline]).await?;
            ensure!(summary.has_draft, "“{}” has no draft; its newest version is `@current`", summary.name);
            return Ok(Self { version: wanted.to_owned(), document });
        }
        let id =
            if wanted == "current" { current(hub, pipeline).await? } else { find(hub, pipeline, wanted).await? }.id;
        let VersionDetail { version, document, .. } = hub.get(&["pipelines", pipeline, "versions", &id]).await?;
        Ok(Self { version: format!("v{}", version.number), document })
    }
}

/// The id of a pipeline's version, if one is `wanted`.
pub async fn version_id(hub: &Client, pipeline: &str, wanted: Option<&str>) -> Result<Option<String>> {
    let Some(wanted) = wanted else { return Ok(None) };
    Ok(Some(find(hub, pipeline, wanted).await?.id))
}

pub(super) async fn current(hub: &Client, pipeline: &str) -> Result<Version> {
    let newest = all(hub, pipeline).await?.into_iter().next();
    newest.with_context(|| format!("{pipeline} has no version yet; publish it first"))
}

/// A number comes before a tag that looks like it.
async fn find(hub: &Client, pipeline: &str, wanted: &str) -> Result<Version> {
    let versions = all(hub, pipeline).await?;
    let found = (versions.iter().find(|version| version.number == wanted.trim_start_matches('v')))
        .or_else(|| versions.iter().find(|version| version.tags.iter().any(|tag| tag == wanted)));
    found.cloned().with_context(|| {
        let numbers: Vec<_> = versions.iter().map(|version| version.number.as_str()).collect();
        let known = if numbers.is_empty() { "none".to_owned() } else { numbers.join(", ") };
        format!("the pipeline has no version with the number or tag `{wanted}`; it has {known}")
    })
}

async fn all(hub: &Client, pipeline: &str) -> Result<Vec<Version>> {
    hub.get(&["pipelines", pipeline, "versions"]).await
}

pub(super) async fn list(hub: &Client, pipeline: &str, json: bool) -> Result<()> {
    let versions = all(hub, pipeline).await?;
    if json { Ok(output::json(&versions)?) } else { table(versions) }
}

pub(super) async fn tag(
    hub: &Client,
    pipeline: &str,
    version: &str,
    tag: String,
    remove: bool,
    json: bool,
) -> Result<()> {
    let Version { id, number, mut tags, .. } = find(hub, pipeline, version).await?;
    ensure!(!remove || tags.contains(&tag), "v{number} has no tag `{tag}`");
    tags.retain(|other| *other != tag);
    tags.extend((!remove).then_some(tag));
    let request = hub.request(Method::PUT, &["pipelines", pipeline, "versions", &id, "tags"]);
    let tagged: Version = hub.send(request.json(&Tags { tags })).await?;
    if json { Ok(output::json(&tagged)?) } else { table(vec![tagged]) }
}

fn table(versions: Vec<Version>) -> Result<()> {
    let row = |Version { number, tags, published_at, published_by, message, .. }| {
        [format!("v{number}"), tags.join(", "), output::moment(published_at), published_by, message]
    };
    Ok(output::table(["VERSION", "TAGS", "PUBLISHED", "BY", "MESSAGE"], versions.into_iter().map(row))?)
}
