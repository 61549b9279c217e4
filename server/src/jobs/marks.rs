//! The tags and labels by which jobs are found.

use std::collections::BTreeSet;

use millrace_protocol::{JobFacets, JobSettings, Subject};
use sea_orm::sea_query::SelectStatement;
use sea_orm::{ColumnTrait, IntoActiveModel, QueryFilter, QuerySelect, QueryTrait};

use super::entities::mark::{self, Column};
use crate::error::{Error, Result};
use crate::store::Tx;
use crate::{access, text};

pub const TAG: &str = "tag";
pub const LABEL: &str = "label";
const MAX_TAG_DEPTH: usize = 10;

/// Without the space around each level.
pub fn checked_tags(given: &[String]) -> Result<Vec<String>> {
    let tidy = |tag: &String| {
        let levels: Vec<_> = tag.split('/').map(str::trim).collect();
        if levels.contains(&"") || levels.len() > MAX_TAG_DEPTH {
            let message = format!("A tag is one to {MAX_TAG_DEPTH} names with a slash between each two, as in a/b.");
            return Err(Error::bad_request(message).at("tags"));
        }
        Ok(levels.join("/"))
    };
    text::labels("tags", &given.iter().map(tidy).collect::<Result<Vec<_>>>()?)
}

/// A nested tag is stored with each that it is in, so that finding those takes no pattern.
pub async fn add(tx: &Tx, job: &str, settings: &JobSettings) -> Result<()> {
    let tags = settings.tags.iter().flat_map(|tag| tag.match_indices('/').map(|(at, _)| &tag[..at]).chain([&**tag]));
    let labels = settings.labels.iter().map(|label| (LABEL, label.as_str()));
    for (kind, mark) in tags.map(|tag| (TAG, tag)).chain(labels).collect::<BTreeSet<_>>() {
        let (job_id, kind, mark) = (job.to_owned(), kind.to_owned(), mark.to_owned());
        tx.insert(mark::Model { job_id, kind, mark, organization_id: tx.organization() }.into_active_model()).await?;
    }
    Ok(())
}

pub async fn clear(tx: &Tx, job: &str) -> Result<()> {
    tx.delete_all(mark::Entity).filter(Column::JobId.eq(job)).exec(tx).await?;
    Ok(())
}

/// Selects the ids of the jobs that have this [`TAG`] or [`LABEL`].
pub fn bearers(tx: &Tx, kind: &str, mark: &str) -> Result<SelectStatement> {
    let rows = tx.find(mark::Entity).filter(Column::Kind.eq(kind)).filter(Column::Mark.eq(text::name(kind, mark)?));
    Ok(rows.select_only().column(Column::JobId).into_query())
}

pub async fn facets(tx: &Tx) -> Result<JobFacets> {
    let marks = tx.find(mark::Entity).filter(access::readable(tx, Subject::Job, Column::JobId).await?);
    let marks = marks.select_only().columns([Column::Kind, Column::Mark]).distinct();
    let mut marks: Vec<(String, String)> = marks.into_tuple().all(tx).await?;
    // Here, since no two databases sort alike.
    marks.sort_by_cached_key(|(_, mark)| (mark.to_lowercase(), mark.clone()));
    let of_kind = |wanted| marks.iter().filter(|(kind, _)| kind == wanted).map(|(_, mark)| mark.clone()).collect();
    Ok(JobFacets { tags: of_kind(TAG), labels: of_kind(LABEL) })
}
