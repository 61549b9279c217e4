//! History by the minute and coarser: a row for each series and step, which every hub adds to.

use std::collections::BTreeMap;
use std::ops::Range;

use sea_orm::sea_query::{Expr, ExprTrait, OnConflict};
use sea_orm::{
    ColumnTrait, ConnectionTrait, DbBackend, EntityTrait, IdenStatic, IntoActiveModel, QueryFilter, QueryOrder,
    QuerySelect,
};

use super::ROWS_PER_STATEMENT;
use crate::error::Result;
use crate::metrics::archive::Row;
use crate::metrics::series::{Key, Point, Sums, floor};
use crate::store::{Store, Tx};

mod rollup {
    use sea_orm::entity::prelude::*;

    /// A [`crate::metrics::series::Key`], a step, and their [`crate::metrics::series::Sums`].
    #[derive(Clone, Debug, DeriveEntityModel)]
    #[sea_orm(table_name = "metric_rollups")]
    pub struct Model {
        #[sea_orm(primary_key, auto_increment = false)]
        pub subject: String,
        #[sea_orm(primary_key, auto_increment = false)]
        pub step: i64,
        /// The start of the step.
        #[sea_orm(primary_key, auto_increment = false)]
        pub at: i64,
        #[sea_orm(primary_key, auto_increment = false)]
        pub topic: String,
        #[sea_orm(primary_key, auto_increment = false)]
        pub part: String,
        pub organization_id: String,
        pub millis: f64,
        pub sum_a: f64,
        pub sum_b: f64,
        pub sum_c: f64,
        pub sum_d: f64,
        pub sum_e: f64,
    }

    crate::store::without_relations!();
}
use rollup::Column;

const KEY: [Column; 5] = [Column::Subject, Column::Step, Column::At, Column::Topic, Column::Part];
const SUMS: [Column; 6] = [Column::Millis, Column::SumA, Column::SumB, Column::SumC, Column::SumD, Column::SumE];

pub async fn write(tx: &Tx, points: &[Point]) -> Result<()> {
    // A statement may touch a row only once, and hubs that go in one order do not deadlock.
    let mut merged = BTreeMap::<_, Sums>::new();
    for point in points {
        *merged.entry((&point.key, point.step, floor(point.at, point.step))).or_default() += point.sums;
    }
    let rows: Vec<_> = merged.into_iter().map(|((key, step, at), sums)| row(key, step, at, sums)).collect();

    let mut adding = OnConflict::columns(KEY);
    for column in SUMS {
        let offered = match tx.get_database_backend() {
            DbBackend::MySql => format!("VALUES({})", column.as_str()),
            _ => format!("excluded.{}", column.as_str()),
        };
        adding.value(column, Expr::col((rollup::Entity, column)).add(Expr::cust(offered)));
    }
    for chunk in rows.chunks(ROWS_PER_STATEMENT) {
        rollup::Entity::insert_many(chunk.to_vec()).on_conflict(adding.clone()).exec_without_returning(tx).await?;
    }
    Ok(())
}

fn row(key: &Key, step: i64, at: i64, sums: Sums) -> rollup::ActiveModel {
    let [subject, topic, part, organization_id] =
        [&*key.subject, key.topic, &*key.part, &*key.organization].map(str::to_owned);
    let Sums { millis, values: [sum_a, sum_b, sum_c, sum_d, sum_e] } = sums;
    rollup::Model { subject, step, at, topic, part, organization_id, millis, sum_a, sum_b, sum_c, sum_d, sum_e }
        .into_active_model()
}

/// The rows of one tier, added up by `step`.
pub async fn read(tx: &Tx, subject: &str, tier: i64, range: &Range<i64>, step: i64) -> Result<Vec<Row>> {
    // Written out, since PostgreSQL would not see that two parameters are the same.
    let start = Expr::cust(format!("metric_rollups.at - metric_rollups.at % {step}"));
    let query = tx
        .find(rollup::Entity)
        .filter(Column::Subject.eq(subject))
        .filter(Column::Step.eq(tier))
        .filter(Column::At.between(range.start, range.end - 1))
        .select_only()
        .columns([Column::Topic, Column::Part])
        .expr(start.clone())
        .exprs(SUMS.map(|column| Expr::col(column).sum()))
        .group_by(Column::Topic)
        .group_by(Column::Part)
        .group_by(start);
    let row = |(topic, part, at, millis, a, b, c, d, e)| Row {
        topic,
        part,
        at,
        sums: Sums { millis, values: [a, b, c, d, e] },
    };
    Ok(query.into_tuple().all(tx).await?.into_iter().map(row).collect())
}

/// For a job or an engine that is deleted. Its last minutes, which share their rows, can no longer be asked for.
pub async fn forget(tx: &Tx, id: &str) -> Result<()> {
    tx.delete_all(rollup::Entity).filter(Column::Subject.eq(id)).exec(tx).await?;
    Ok(())
}

/// Deletes the tier's oldest step if that is from before then, and tells whether it did.
pub async fn prune(store: &Store, tier: i64, before: i64) -> Result<bool> {
    let times = rollup::Entity::find().filter(Column::Step.eq(tier)).select_only().column(Column::At);
    let oldest = times.order_by_asc(Column::At).into_tuple::<i64>().one(store.read_unscoped()).await?;
    let Some(oldest) = oldest.filter(|oldest| *oldest < before) else { return Ok(false) };
    let expired = rollup::Entity::delete_many().filter(Column::Step.eq(tier)).filter(Column::At.eq(oldest));
    expired.exec(store.write_unscoped()).await?;
    Ok(true)
}
