//! Gives the pipeline versions that arrive with jobs a place on this hub.

use millrace_model::{Pipeline, PipelineKind, Portable, Verdict, secrets};
use millrace_protocol::{Named, Validation};
use sea_orm::{ColumnTrait, QueryFilter};

use super::entities::{pipeline, version};
use super::{creation, documents, filing, find, import, listed, publishing};
use crate::error::{Error, Result};
use crate::store::Tx;
use crate::{Hub, connections, text};

pub enum Adopted {
    Version {
        pipeline: String,
        version: Named,
        is_reused: bool,
    },
    /// It cannot be published as it is. `obstacle` says what to do about that.
    Draft {
        pipeline: String,
        obstacle: String,
    },
}

/// What a file tells of where a version may be, or may go.
pub struct Kin {
    /// Its id on the hub that it came from, which may be this one.
    pub likely: String,
    /// The names of its pipeline's versions in the file. A pipeline goes by that of its latest.
    pub aliases: Vec<String>,
    /// The pipeline that this import has made for another of those versions.
    pub sibling: Option<String>,
}

/// Finds an equal version. Failing that, it publishes one in the sibling, or else in a new pipeline, so that nothing
/// that was made on this hub changes.
pub async fn adopt(tx: &Tx, hub: &Hub, member: &Portable, Kin { likely, aliases, sibling }: &Kin) -> Result<Adopted> {
    if member.pipeline.kind == PipelineKind::Fragment {
        return Err(Error::bad_request("It is a fragment, which no job can run."));
    }
    let mut arrived = member.pipeline.clone();
    connections::match_by_name(tx, &mut arrived, hub.system.catalog()).await?;
    if let Some(version) = the_very_one(tx, &arrived, likely).await? {
        return Ok(held_as(version, true));
    }
    let (document, _) = import::with_filed_fragments(tx, hub, &arrived).await?;
    let sealed = hub.vault.seal(tx, document).await?;
    if let Some(version) = filing::equal_version(tx, &sealed, aliases).await? {
        return Ok(held_as(version, true));
    }
    let verdict = hub.vault.validate(tx, &sealed).await?;
    if !verdict.is_valid() {
        let obstacle = obstacle(&sealed, &verdict);
        let pipeline = match equal_draft(tx, &sealed).await? {
            Some(id) => id,
            None => creation::insert(tx, &hub.vault, sealed, &member.labels, None).await?.0.id,
        };
        return Ok(Adopted::Draft { pipeline, obstacle });
    }
    let sibling = match sibling {
        Some(id) => Some(find(tx, id).await?).filter(|row| !row.has_draft),
        None => None,
    };
    let mut row = match sibling {
        Some(row) => row,
        None => creation::insert(tx, &hub.vault, sealed.clone(), &member.labels, None).await?.0,
    };
    let message = "Imported with jobs".to_owned();
    Ok(held_as(publishing::record(tx, &hub.vault, &mut row, &sealed, message, &Validation::Implicit).await?, false))
}

fn held_as(version: version::Model, is_reused: bool) -> Adopted {
    Adopted::Version { pipeline: version.pipeline_id.clone(), version: version.named(), is_reused }
}

/// The file may come from this hub, where its pipeline may have been renamed since.
async fn the_very_one(tx: &Tx, arrived: &Pipeline, id: &str) -> Result<Option<version::Model>> {
    let Some(version) = tx.get(version::Entity, id).await? else { return Ok(None) };
    let is_listed = listed(tx).await?.filter(pipeline::Column::Id.eq(&version.pipeline_id)).one(tx).await?.is_some();
    Ok((is_listed && filing::is_same(arrived, &documents::load(tx, id).await?)).then_some(version))
}

/// An earlier import of the same file may have left one.
async fn equal_draft(tx: &Tx, sealed: &Pipeline) -> Result<Option<String>> {
    let namesakes = filing::namesakes(tx, sealed, &[]).await?;
    for row in namesakes.filter(pipeline::Column::HasDraft.eq(true)).all(tx).await? {
        if filing::is_same(sealed, &documents::load(tx, &row.id).await?) {
            return Ok(Some(row.id));
        }
    }
    Ok(None)
}

fn obstacle(document: &Pipeline, verdict: &Verdict) -> String {
    let place =
        |issue: millrace_model::Issue| [issue.stage, issue.field].into_iter().flatten().collect::<Vec<_>>().join(".");
    let left_out: Vec<_> = secrets::left_out(document).into_iter().map(place).collect();
    match verdict.blockers().next() {
        Some(first) if left_out.is_empty() => format!("Mend its problems, such as “{first}”."),
        _ => format!("Enter the secrets that the export left out: {}.", text::some_of(&left_out)),
    }
}
