//! `millrace pipeline`.

mod show;
mod versions;

use std::path::{Path, PathBuf};

use anyhow::Result;
use clap::{Args, Subcommand};
use millrace_model::PipelineKind;
use millrace_protocol::{
    Export, ImportReport, ImportedPipeline, PipelineDetail, PipelineQuery, PipelineSort, Publish, ToExport, Version,
    VersionDetail,
};
use reqwest::Method;
use serde_json::json;

pub use self::versions::{Snapshot, version_id};
use super::names::{Kind, Names};
use super::{Client, Verb};
use crate::output::BadUsage;
use crate::{local, output};

#[derive(Subcommand)]
pub enum PipelineVerb {
    /// Import a pipeline, or an export of Millrace or StreamSets, as drafts
    Import { file: PathBuf },
    /// Publish a pipeline's draft as its current version
    Publish {
        id: String,
        /// What changed
        #[arg(short, long)]
        message: String,
    },
    /// List the pipelines, by name
    List(Filters),
    /// Show a pipeline's state, its stages and what uses it
    Show { id: String },
    /// List a pipeline's versions, newest first
    Versions { id: String },
    /// Give a version a tag, which any other version loses
    Tag {
        id: String,
        /// The version's number, or a tag that it has
        version: String,
        tag: String,
        /// Take the tag away instead
        #[arg(long)]
        remove: bool,
    },
    /// Move a pipeline that nothing uses to the trash, with all its versions
    Delete { id: String },
    /// Write pipelines to a file without their credentials, or print one as YAML
    Export(Exporting),
}

#[derive(Args)]
pub struct Filters {
    /// Only those whose name holds this text
    #[arg(long, value_name = "TEXT")]
    search: Option<String>,
    /// Only those with this label
    #[arg(long)]
    label: Option<String>,
    /// Only those that have a version
    #[arg(long)]
    published: bool,
    /// Only those that have a draft
    #[arg(long)]
    drafts: bool,
    /// List the fragments instead
    #[arg(long)]
    fragments: bool,
}

#[derive(Args)]
pub struct Exporting {
    #[arg(required = true, value_name = "ID")]
    ids: Vec<String>,
    /// The file to write: JSON for one pipeline, a zip for several. Without it, one pipeline is printed as YAML, with
    /// references in place of its secrets
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// The version to take, by number or tag, instead of the working copy
    #[arg(long)]
    version: Option<String>,
    /// Take the current version instead of the working copy
    #[arg(long, conflicts_with = "version")]
    published: bool,
}

impl Verb for PipelineVerb {
    fn names(&mut self) -> Names<'_> {
        match self {
            Self::Publish { id, .. }
            | Self::Show { id }
            | Self::Versions { id }
            | Self::Tag { id, .. }
            | Self::Delete { id } => Kind::Pipeline.one(id),
            Self::Export(exporting) => Kind::Pipeline.each(&mut exporting.ids),
            Self::Import { .. } | Self::List(_) => Names::new(),
        }
    }

    async fn run(self, hub: &Client, json: bool) -> Result<()> {
        match self {
            Self::Import { file } => import(hub, &file, json).await,
            Self::Publish { id, message } => {
                let request = hub.request(Method::POST, &["pipelines", &id, "versions"]);
                let version: Version = hub.send(request.json(&Publish { message, ..Publish::default() })).await?;
                Ok(output::either(json, &version, format!("Published v{}.", version.number))?)
            }
            Self::List(filters) => filters.list(hub, json).await,
            Self::Show { id } => show::pipeline(hub, &id, json).await,
            Self::Versions { id } => versions::list(hub, &id, json).await,
            Self::Tag { id, version, tag, remove } => versions::tag(hub, &id, &version, tag, remove, json).await,
            Self::Delete { id } => {
                hub.succeed(hub.request(Method::DELETE, &["pipelines", &id])).await?;
                Ok(output::either(
                    json,
                    &json!({"id": id}),
                    "Moved to the trash, from where the browser can restore it.",
                )?)
            }
            Self::Export(exporting) => exporting.export(hub, json).await,
        }
    }
}

async fn import(hub: &Client, file: &Path, json: bool) -> Result<()> {
    let imported = import_and_list(hub, file, json).await?;
    if !json && imported.len() > 1 {
        let overview = millrace_protocol::Overview::of(&imported);
        output::line(format_args!("\nImported {}: {}", imported.len(), output::overview(&overview)))?;
    }
    Ok(())
}

/// A hub and an engine's Home have the same route.
pub(super) async fn import_and_list(server: &Client, file: &Path, json: bool) -> Result<Vec<ImportedPipeline>> {
    let report: ImportReport = server.send(server.upload(&["pipelines", "import"], local::read_file(file)?)).await?;
    report.refused.iter().for_each(|member| output::note(format_args!("warning: skipped {member}")));
    if json {
        output::json(&report.pipelines)?;
        return Ok(report.pipelines);
    }
    for ImportedPipeline { id, kind, name, secrets_needed, connections_needed, verdict, .. } in
        report.pipelines.iter().chain(&report.fragments)
    {
        let kind = if *kind == PipelineKind::Fragment { " (fragment)" } else { "" };
        let secrets: String = secrets_needed.iter().map(|place| format!("\n  secret: {place}")).collect();
        let wanted = connections_needed.iter().map(|wanted| &wanted.name);
        let connections: String =
            wanted.map(|name| format!("\n  connection: “{name}” needs `millrace connection match`")).collect();
        output::line(format_args!("{id}  {name}{kind}{secrets}{connections}{}", output::findings(verdict)))?;
    }
    Ok(report.pipelines)
}

impl Filters {
    async fn list(self, hub: &Client, json: bool) -> Result<()> {
        let query = PipelineQuery {
            search: self.search,
            kind: Some(if self.fragments { PipelineKind::Fragment } else { PipelineKind::Pipeline }),
            label: self.label,
            published: self.published.then_some(true),
            has_draft: self.drafts.then_some(true),
            sort: Some(PipelineSort::Name),
            ..PipelineQuery::default()
        };
        show::pipelines(&hub.list_where(&["pipelines"], &query).await?, json)
    }
}

impl Exporting {
    async fn export(self, hub: &Client, json: bool) -> Result<()> {
        if self.output.is_none() && self.ids.len() > 1 {
            return Err(BadUsage("several pipelines make a zip; name its file with --output".to_owned()).into());
        }
        let mut pipelines = Vec::new();
        for id in &self.ids {
            pipelines.push(ToExport { id: id.clone(), version: self.version_of(hub, id).await? });
        }
        let Some(path) = &self.output else { return print(hub, &pipelines[0], json).await };
        let request = hub.request(Method::POST, &["pipelines", "export"]).json(&Export { pipelines, published: false });
        hub.download(request, path, json).await
    }

    /// The id of the version that was asked for, if one was.
    async fn version_of(&self, hub: &Client, id: &str) -> Result<Option<String>> {
        if !self.published {
            return version_id(hub, id, self.version.as_deref()).await;
        }
        Ok(Some(versions::current(hub, id).await?.id))
    }
}

async fn print(hub: &Client, ToExport { id, version }: &ToExport, json: bool) -> Result<()> {
    let document = match version {
        Some(version) => hub.get::<VersionDetail>(&["pipelines", id, "versions", version]).await?.document,
        None => hub.get::<PipelineDetail>(&["pipelines", id]).await?.document,
    };
    Ok(if json { output::json(&document) } else { output::exact(document.to_yaml()) }?)
}
