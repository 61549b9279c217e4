//! The sequences whose latest run went wrong.

use std::collections::BTreeSet;

use millrace_protocol::{Named, SequenceStatus, Subject};
use sea_orm::{ColumnTrait, QueryFilter, QueryOrder, QuerySelect, QueryTrait};

use super::entities::{run, sequence};
use super::progress::{Ending, Progress};
use super::views::names;
use crate::access;
use crate::error::Result;
use crate::store::{Tx, decode};

pub struct Failure {
    pub sequence: Named,
    /// Failed, or out of time.
    pub status: SequenceStatus,
    pub reason: String,
    pub at: i64,
}

/// The latest first.
pub async fn failures(tx: &Tx) -> Result<Vec<Failure>> {
    let latest = tx.find(sequence::Entity).select_only().column(sequence::Column::RunId).into_query();
    let ended =
        tx.find(run::Entity).filter(run::Column::Id.in_subquery(latest)).filter(run::Column::EndedAt.is_not_null());
    let ended = ended.filter(access::readable(tx, Subject::Sequence, run::Column::SequenceId).await?);
    let mut failed = Vec::new();
    for row in ended.order_by_desc(run::Column::EndedAt).all(tx).await? {
        let ending = decode::<Progress>(&row.progress)?.cut_short;
        failed.extend(ending.filter(|ending| ending.status != SequenceStatus::Stopped).map(|ending| (row, ending)));
    }
    let ids: BTreeSet<_> = failed.iter().map(|(row, _)| row.sequence_id.clone()).collect();
    let mut names = names(tx, ids).await?;
    let failure = |(row, Ending { status, reason }): (run::Model, _)| {
        let sequence = Named { name: names.remove(&row.sequence_id)?, id: row.sequence_id };
        Some(Failure { sequence, status, reason, at: row.ended_at? })
    };
    Ok(failed.into_iter().filter_map(failure).collect())
}
