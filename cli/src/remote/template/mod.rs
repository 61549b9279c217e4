//! `millrace template`.

mod instances;

use anyhow::Result;
use clap::{Args, Subcommand};
use millrace_model::secrets::REFERENCE_PREFIX;
use millrace_protocol::{Job, NewTemplate, Run, Template, TemplateQuery, VersionDetail};
use reqwest::Method;
use serde_json::json;

use super::client::LONG_TIMEOUT;
use super::job::show;
use super::names::{Kind, Names, joined};
use super::pipeline::version_id;
use super::settings::{SettingsArgs, set, without_empty};
use super::{Client, Verb};
use crate::output;

#[derive(Subcommand)]
pub enum TemplateVerb {
    /// Create a template from a pipeline's version, or from a job
    Create {
        /// The pipeline's id
        #[arg(long, value_name = "ID", required_unless_present = "from_job", requires = "name")]
        pipeline: Option<String>,
        /// The id of a job whose version, values and settings to start from
        #[arg(long, value_name = "ID", conflicts_with = "pipeline")]
        from_job: Option<String>,
        #[command(flatten)]
        definition: Definition,
    },
    /// Change what is given and keep the rest; attached instances follow, and are restarted if they must be
    Edit {
        id: String,
        #[command(flatten)]
        definition: Definition,
    },
    /// Show a template with its parameters
    Show { id: String },
    /// List the templates, by name
    List {
        /// Only those whose name holds this text
        #[arg(long, value_name = "TEXT")]
        search: Option<String>,
        /// List the archived ones instead
        #[arg(long)]
        archived: bool,
    },
    /// Create instances of a template, all or none, and start them
    Start(instances::Starting),
    /// List the jobs that are, or were, attached to a template, newest first
    Instances { id: String },
    /// List the runs of one of those, even if it has been deleted
    Runs { id: String, job: String },
    /// Keep a template from making further instances
    Archive { id: String },
    /// Let an archived template make instances again
    Restore { id: String },
    /// Delete a template that has no attached instance, with its history
    Delete { id: String },
}

#[derive(Args)]
pub struct Definition {
    /// What to list it as, and what its instances' names begin with
    #[arg(long)]
    name: Option<String>,
    /// The version's number or tag
    #[arg(long, value_name = "N")]
    version: Option<String>,
    /// A parameter that no instance may override, so theirs are dropped; can be repeated. These replace the list, and
    /// an empty one stands for none
    #[arg(long = "static", value_name = "NAME")]
    static_parameters: Option<Vec<String>>,
    #[command(flatten)]
    settings: SettingsArgs,
}

impl Verb for TemplateVerb {
    fn names(&mut self) -> Names<'_> {
        match self {
            Self::Create { pipeline, from_job, .. } => {
                joined([Kind::Pipeline.each(pipeline), Kind::Job.each(from_job)])
            }
            Self::Runs { id, job } => joined([Kind::Template.one(id), Kind::Job.one(job)]),
            Self::Edit { id, .. }
            | Self::Show { id }
            | Self::Instances { id }
            | Self::Archive { id }
            | Self::Restore { id }
            | Self::Delete { id }
            | Self::Start(instances::Starting { id, .. }) => Kind::Template.one(id),
            Self::List { .. } => Names::new(),
        }
    }

    async fn run(self, hub: &Client, json: bool) -> Result<()> {
        let request = match self {
            Self::Create { pipeline, from_job, definition } => {
                let start = match from_job {
                    Some(job) => hub.get::<Job>(&["jobs", &job]).await?.into(),
                    None => NewTemplate { pipeline: pipeline.unwrap_or_default(), ..NewTemplate::default() },
                };
                hub.request(Method::POST, &["templates"]).json(&definition.over(hub, start).await?)
            }
            Self::Edit { id, definition } => {
                let edit = definition.over(hub, hub.get::<Template>(&["templates", &id]).await?.into()).await?;
                hub.request(Method::PUT, &["templates", &id]).json(&edit).timeout(LONG_TIMEOUT)
            }
            Self::Show { id } => hub.request(Method::GET, &["templates", &id]),
            Self::Archive { id } => hub.request(Method::POST, &["templates", &id, "archive"]),
            Self::Restore { id } => hub.request(Method::POST, &["templates", &id, "restore"]),
            Self::List { search, archived } => {
                let query = TemplateQuery { search, archived: Some(archived), ..TemplateQuery::default() };
                return list(hub.list_where(&["templates"], &query).await?, json);
            }
            Self::Start(starting) => return starting.run(hub, json).await,
            Self::Instances { id } => return instances::list(&hub.list(&["templates", &id, "instances"]).await?, json),
            Self::Runs { id, job } => {
                return show::runs(&hub.get::<Vec<Run>>(&["templates", &id, "instances", &job, "runs"]).await?, json);
            }
            Self::Delete { id } => {
                hub.succeed(hub.request(Method::DELETE, &["templates", &id])).await?;
                return Ok(output::either(json, &json!({"id": id}), "Deleted.")?);
            }
        };
        describe(hub, &hub.send(request).await?, json).await
    }
}

impl Definition {
    async fn over(self, hub: &Client, mut template: NewTemplate) -> Result<NewTemplate> {
        if let Some(version) = version_id(hub, &template.pipeline, self.version.as_deref()).await? {
            // What it has for parameters that this version lacks is dropped, as in a job's upgrade.
            let declared = declared(hub, &template.pipeline, &version).await?;
            template.parameters.retain(|name, _| declared.contains_key(name));
            template.static_parameters.retain(|name| declared.contains_key(name));
            template.version = Some(version);
        }
        set(&mut template.name, self.name);
        set(&mut template.static_parameters, self.static_parameters.map(without_empty));
        self.settings.apply(&mut template.parameters, &mut template.settings)?;
        Ok(template)
    }
}

async fn declared(hub: &Client, pipeline: &str, version: &str) -> Result<millrace_model::Parameters> {
    Ok(hub.get::<VersionDetail>(&["pipelines", pipeline, "versions", version]).await?.document.parameters)
}

async fn describe(hub: &Client, template: &Template, json: bool) -> Result<()> {
    if json {
        return Ok(output::json(template)?);
    }
    let Template { id, name, pipeline, version, attached, .. } = template;
    let archived = if template.is_archived { " (archived)" } else { "" };
    output::line(format_args!("{id}  {name}{archived}\n  {} v{}; {attached} attached", pipeline.name, version.name))?;
    for (name, default) in &declared(hub, &pipeline.id, &version.id).await? {
        let kind = if template.static_parameters.contains(name) { "static" } else { "dynamic" };
        output::line(format_args!("  {kind}: {}", assignment(name, template.parameters.get(name).unwrap_or(default))))?;
    }
    Ok(())
}

fn list(templates: Vec<Template>, json: bool) -> Result<()> {
    if json {
        return Ok(output::json(&templates)?);
    }
    let row = |Template { id, name, pipeline, version, attached, .. }| {
        [id, name, format!("{} v{}", pipeline.name, version.name), attached.to_string()]
    };
    Ok(output::table(["ID", "NAME", "PIPELINE", "ATTACHED"], templates.into_iter().map(row))?)
}

fn assignment(name: &str, value: &str) -> String {
    format!("{name}={}", if value.starts_with(REFERENCE_PREFIX) { "(a secret)" } else { value })
}
