//! Topologies as the API shows them.

use std::collections::{BTreeSet, HashMap};

use millrace_protocol::{
    Job, ListQuery, Named, Page, Permission, Subject, Topology, TopologyQuery, TopologySummary, WhichMap,
};
use sea_orm::{ColumnTrait, QueryFilter, QuerySelect, QueryTrait, Select};

use super::entities::member;
use super::entities::topology::{self, Column};
use super::sight::{Sight, readable_jobs};
use super::{find, versions};
use crate::error::Result;
use crate::security::users;
use crate::store::{IDS_PER_QUERY, Tx, page_of, sorted};
use crate::{Hub, access, slas, text};

pub async fn get(tx: &Tx, hub: &Hub, id: &str, which: &WhichMap) -> Result<Topology> {
    let row = find(tx, id).await?;
    let (version, mut map) = versions::chosen(tx, &row, which).await?;
    let (sight, rights) = (Sight::of(tx, hub, &map).await?, tx.rights().await?);
    let standing = access::standings(tx, rights, [row.id.clone()].into()).await?.remove(id);
    let may = |permission| standing.as_ref().is_some_and(|standing| standing.allows(rights, permission));
    Ok(Topology {
        summary: describe(tx, vec![row]).await?.remove(0),
        version,
        map: sight.view(&map),
        mismatches: sight.mend(&mut map),
        may_write: may(Permission::Write),
        may_execute: may(Permission::Execute),
    })
}

pub async fn list(tx: &Tx, query: &TopologyQuery) -> Result<Page<TopologySummary>> {
    let job = query.job.as_deref().map(|id| text::name("job", id)).transpose()?;
    let rows = readable(tx).await?.apply_if(job, |rows, job| {
        let members = tx.find(member::Entity).filter(member::Column::JobId.eq(job));
        rows.filter(Column::Id.in_subquery(members.select_only().column(member::Column::TopologyId).into_query()))
    });
    let page = ListQuery { search: query.search.clone(), offset: query.offset, limit: query.limit };
    let Page { items, total } = page_of(tx, rows, Column::FoldedName, &page).await?;
    Ok(Page { items: describe(tx, items).await?, total })
}

/// All that the acting user may read, each with its jobs.
pub async fn with_jobs(tx: &Tx) -> Result<Vec<(Named, BTreeSet<String>)>> {
    let rows = readable(tx).await?.select_only().columns([Column::Id, Column::Name]);
    let rows: Vec<(String, String)> = rows.into_tuple().all(tx).await?;
    let mut jobs = members(tx, rows.iter().map(|(id, _)| id.as_str()).collect()).await?;
    Ok(rows
        .into_iter()
        .map(|(id, name)| (Named { id: id.clone(), name }, jobs.remove(&id).unwrap_or_default()))
        .collect())
}

async fn readable(tx: &Tx) -> Result<Select<topology::Entity>> {
    let readable = access::readable(tx, Subject::Topology, Column::Id).await?;
    Ok(sorted(tx.find(topology::Entity).filter(readable), Column::FoldedName, false))
}

async fn members(tx: &Tx, topologies: Vec<&str>) -> Result<HashMap<String, BTreeSet<String>>> {
    let mut members = HashMap::<_, BTreeSet<_>>::new();
    for some in topologies.chunks(IDS_PER_QUERY) {
        for row in tx.find(member::Entity).filter(member::Column::TopologyId.is_in(some.to_vec())).all(tx).await? {
            members.entry(row.topology_id).or_default().insert(row.job_id);
        }
    }
    Ok(members)
}

async fn describe(tx: &Tx, rows: Vec<topology::Model>) -> Result<Vec<TopologySummary>> {
    let mut members = members(tx, rows.iter().map(|row| row.id.as_str()).collect()).await?;
    let jobs = readable_jobs(tx, members.values().flatten().cloned().collect()).await?;
    let editors = users::names(tx, rows.iter().map(|row| row.updated_by.clone()).collect()).await?;
    let mut summaries = Vec::new();
    for row in rows {
        let (own, breached) = (members.remove(&row.id).unwrap_or_default(), slas::breached_jobs(tx, &row.id).await?);
        let count = |is_so: &dyn Fn(&Job) -> bool| own.iter().filter(|id| jobs.get(*id).is_some_and(is_so)).count();
        summaries.push(TopologySummary {
            jobs: own.len(),
            running: count(&|job| !job.status.is_inactive()),
            troubled: count(&|job| job.problem.is_some() || breached.contains(&job.id)),
            updated_by: editors.get(&row.updated_by).cloned().unwrap_or_default(),
            id: row.id,
            name: row.name,
            description: row.description,
            latest: row.latest,
            has_draft: row.draft.is_some(),
            revision: row.revision,
            updated_at: row.updated_at,
        });
    }
    Ok(summaries)
}
