//! What depends on a pipeline or a fragment: jobs, and the documents that hold a copy of it.

use std::collections::{BTreeSet, HashMap};

use millrace_model::Pipeline;
use millrace_protocol::{Dependent, Dependents};
use sea_orm::{ColumnTrait, IntoActiveModel, QueryFilter, QuerySelect, QueryTrait};

use super::entities::{fragment_use, pipeline, version};
use super::find;
use crate::error::{Error, Result};
use crate::store::{Tx, is_id};
use crate::{access, jobs, templates, text};

/// A fragment's version in the draft or a version of a pipeline that is not in the trash.
struct Use {
    host: pipeline::Model,
    /// None for the host's draft.
    within: Option<version::Model>,
    used: version::Model,
    /// Whether the acting user may not read the host.
    is_hidden: bool,
}

/// Notes the fragments in the document `id` of `pipeline`, in place of those that it held before.
pub async fn note(tx: &Tx, pipeline: &str, id: &str, document: &Pipeline) -> Result<()> {
    let versions: BTreeSet<_> = (document.stages.iter())
        .filter_map(|stage| Some(stage.fragment.as_ref()?.source.as_ref()?.version.clone()))
        .filter(|version| is_id(version))
        .collect();
    forget(tx, id).await?;
    for version_id in versions {
        let (document_id, pipeline_id) = (id.to_owned(), pipeline.to_owned());
        let row = fragment_use::Model { document_id, version_id, pipeline_id, organization_id: tx.organization() };
        tx.insert(row.into_active_model()).await?;
    }
    Ok(())
}

pub async fn forget(tx: &Tx, document: &str) -> Result<()> {
    tx.delete_all(fragment_use::Entity).filter(fragment_use::Column::DocumentId.eq(document)).exec(tx).await?;
    Ok(())
}

pub async fn dependents(tx: &Tx, id: &str) -> Result<Dependents> {
    let row = find(tx, id).await?;
    let mut uses = uses_of(tx, &row.id).await?;
    uses.retain(|found| found.is_in_working_copy() && !found.is_hidden);
    uses.dedup_by(|later, earlier| later.host.id == earlier.host.id);
    let dependent =
        |Use { host, used, .. }| Dependent { id: host.id, name: host.name, version: used.named(), is_active: false };
    let pipelines = uses.into_iter().map(dependent).collect();
    Ok(Dependents { jobs: jobs::dependents(tx, &row.id).await?, pipelines })
}

/// Refuses the deletion of a pipeline, or of its version `only`, while something needs it. Any version of a host does,
/// since that can be edited and published again.
pub async fn check_unused(tx: &Tx, row: &pipeline::Model, only: Option<&version::Model>) -> Result<()> {
    let counts = |version: &str| only.is_none_or(|only| only.id == version);
    let version = only.map(|only| only.id.as_str());
    let jobs = access::quoted_names(tx, jobs::users_of(tx, &row.id, version).await?).await?;
    let uses = uses_of(tx, &row.id).await?;
    let mut hosts: Vec<_> = uses.iter().filter(|found| counts(&found.used.id)).map(Use::place).collect();
    hosts.dedup();
    let templates = access::quoted_names(tx, templates::users_of(tx, &row.id, version).await?).await?;
    let (users, remedy) = match (jobs.as_slice(), hosts.is_empty(), only) {
        // Their attached jobs move with them.
        (_, _, only) if !templates.is_empty() => (
            format!("the template{} {}", if templates.len() == 1 { "" } else { "s" }, text::some_of(&templates)),
            if only.is_some() { "Choose another version there" } else { "Delete what uses it first" },
        ),
        ([], true, _) => return Ok(()),
        ([], false, _) => (text::some_of(&hosts), "Take it out of any draft, and delete any version that holds it"),
        ([job], _, None) => (format!("the job {job}"), "Delete that job first"),
        ([job], _, Some(_)) => (format!("the job {job}"), "Move that job to another version, or delete it"),
        (_, _, None) => (format!("the jobs {}", text::some_of(&jobs)), "Delete those jobs first"),
        (_, _, Some(_)) => {
            (format!("the jobs {}", text::some_of(&jobs)), "Move them to another version, or delete them")
        }
    };
    let subject = match only {
        Some(version) => format!("Version {}", version.number),
        None => format!("This {}", row.kind()?.noun()),
    };
    Err(Error::conflict(format!("{subject} is used by {users}. {remedy}.")))
}

impl Use {
    fn is_in_working_copy(&self) -> bool {
        self.within.as_ref().is_none_or(|within| within.id == self.host.working_copy_id())
    }

    fn place(&self) -> String {
        match &self.within {
            _ if self.is_hidden => "a pipeline that is not shared with you".to_owned(),
            Some(version) => format!("“{}” v{}", self.host.name, version.number),
            None => format!("the draft of “{}”", self.host.name),
        }
    }

    fn order(&self) -> (&str, &str, Option<i64>, i64) {
        (&self.host.folded_name, &self.host.id, self.within.as_ref().map(|within| within.ordinal), self.used.ordinal)
    }
}

/// By host and document, and there the oldest version first.
async fn uses_of(tx: &Tx, fragment: &str) -> Result<Vec<Use>> {
    let own = tx.find(version::Entity).filter(version::Column::PipelineId.eq(fragment));
    let own = own.select_only().column(version::Column::Id).into_query();
    let rows = tx.find(fragment_use::Entity).filter(fragment_use::Column::VersionId.in_subquery(own)).all(tx).await?;
    let hosts = tx.get_many(pipeline::Entity, rows.iter().map(|row| row.pipeline_id.clone()).collect()).await?;
    let mentioned = rows.iter().flat_map(|row| [row.document_id.clone(), row.version_id.clone()]).collect();
    let versions = tx.get_many(version::Entity, mentioned).await?;
    let versions: HashMap<_, _> = versions.iter().map(|row| (&row.id, row)).collect();
    let hosts: HashMap<_, _> = hosts.iter().filter(|row| !row.in_trash).map(|row| (&row.id, row)).collect();
    let visible = access::visible(tx, hosts.keys().map(|id| (*id).clone()).collect()).await?;
    let resolve = |row: fragment_use::Model| {
        let (host, used) = (*hosts.get(&row.pipeline_id)?, *versions.get(&row.version_id)?);
        // A document that is neither the draft nor a version is in the trash.
        let within = if row.document_id == host.id { None } else { Some(*versions.get(&row.document_id)?) };
        Some(Use {
            host: host.clone(),
            within: within.cloned(),
            used: used.clone(),
            is_hidden: !visible.contains(&host.id),
        })
    };
    let mut uses: Vec<_> = rows.into_iter().filter_map(resolve).collect();
    uses.sort_by(|one, other| one.order().cmp(&other.order()));
    Ok(uses)
}
