//! The finest history. A row for each series and step would be thousands a second, so one row holds many series.

use std::collections::BTreeMap;
use std::fmt::Write;
use std::ops::Range;

use sea_orm::ActiveValue::{NotSet, Set};
use sea_orm::{ColumnTrait, EntityTrait, QueryFilter, QueryOrder, QuerySelect};

use super::ROWS_PER_STATEMENT;
use crate::error::Result;
use crate::metrics::archive::Row;
use crate::metrics::series::{Point, Sums, floor};
use crate::store::{Store, Tx, decode};

/// The most rows that a hub writes for an organization in a step. A chart reads its own series with the others of its
/// shard, so fewer would make reading dearer.
const SHARDS: u32 = 128;
const PRUNED_MILLIS: i64 = 30_000;

mod frame {
    use sea_orm::entity::prelude::*;

    #[derive(Clone, Debug, DeriveEntityModel)]
    #[sea_orm(table_name = "metric_frames")]
    pub struct Model {
        #[sea_orm(primary_key)]
        pub id: i64,
        pub organization_id: String,
        pub shard: i64,
        /// The start of the step.
        pub at: i64,
        /// A line for each series: its subject, a space, and its topic, part and sums as JSON.
        pub body: String,
    }

    crate::store::without_relations!();
}
use frame::Column;

pub async fn write(tx: &Tx, points: &[Point]) -> Result<()> {
    let mut bodies = BTreeMap::<_, String>::new();
    for Point { key, step, at, sums, .. } in points {
        let body = bodies.entry((&*key.organization, shard(&key.subject), floor(*at, *step))).or_default();
        let _ = writeln!(body, "{} {}", key.subject, tx.encode(&(key.topic, &*key.part, sums.millis, sums.values))?);
    }
    let row = |((organization, shard, at), body): ((&str, i64, i64), String)| frame::ActiveModel {
        id: NotSet,
        organization_id: Set(organization.to_owned()),
        shard: Set(shard),
        at: Set(at),
        body: Set(body),
    };
    let rows: Vec<_> = bodies.into_iter().map(row).collect();
    for chunk in rows.chunks(ROWS_PER_STATEMENT) {
        frame::Entity::insert_many(chunk.to_vec()).exec_without_returning(tx).await?;
    }
    Ok(())
}

pub async fn read(tx: &Tx, subject: &str, range: &Range<i64>) -> Result<Vec<Row>> {
    let frames = tx.find(frame::Entity).filter(Column::Shard.eq(shard(subject)));
    let mut rows = Vec::new();
    for frame in frames.filter(Column::At.between(range.start, range.end - 1)).all(tx).await? {
        for json in frame.body.lines().filter_map(|line| line.strip_prefix(subject)?.strip_prefix(' ')) {
            let (topic, part, millis, values) = decode(json)?;
            rows.push(Row { topic, part, at: frame.at, sums: Sums { millis, values } });
        }
    }
    Ok(rows)
}

/// Tells whether any from before then may be left.
pub async fn prune(store: &Store, before: i64) -> Result<bool> {
    let times = frame::Entity::find().select_only().column(Column::At).order_by_asc(Column::At);
    let oldest = times.into_tuple::<i64>().one(store.read_unscoped()).await?;
    let Some(oldest) = oldest.filter(|oldest| *oldest < before) else { return Ok(false) };
    let end = before.min(oldest + PRUNED_MILLIS);
    frame::Entity::delete_many().filter(Column::At.lt(end)).exec(store.write_unscoped()).await?;
    Ok(end < before)
}

/// Alike in every build, unlike the standard library's hashes.
fn shard(subject: &str) -> i64 {
    (subject.bytes().fold(0u32, |hash, byte| hash.wrapping_mul(31).wrapping_add(byte.into())) % SHARDS).into()
}
