//! The tables of history, and of the ledger.

use sea_orm_migration::SchemaManager;

use crate::store::migrations::table::Kind::{Flag, Key, Line, Number, Real, Text};
use crate::store::migrations::table::NewTable;

pub fn tables<'a>(manager: &'a SchemaManager<'a>) -> Vec<NewTable<'a>> {
    vec![
        NewTable::new(manager, "metric_frames")
            .serial("id")
            .columns(Key, &["organization_id"])
            .columns(Number, &["shard", "at"])
            .columns(Text, &["body"])
            .index(&["organization_id", "shard", "at"])
            .index(&["at"]),
        NewTable::new(manager, "metric_rollups")
            .columns(Key, &["organization_id", "subject", "topic"])
            .columns(Line, &["part"])
            .columns(Number, &["step", "at"])
            .columns(Real, &["millis", "sum_a", "sum_b", "sum_c", "sum_d", "sum_e"])
            .primary_key(&["subject", "step", "at", "topic", "part"])
            .index(&["step", "at"]),
        NewTable::new(manager, "ledger_marks")
            .columns(Key, &["job_id", "organization_id"])
            .columns(Number, &["instance"])
            .columns(Text, &["body"])
            .primary_key(&["job_id", "instance"]),
        NewTable::owned(manager, "ledger_pages")
            .columns(Key, &["job_id"])
            .columns(Number, &["day"])
            .columns(Flag, &["is_rolled_up"])
            .columns(Text, &["body"])
            .index(&["job_id", "day"])
            .index(&["is_rolled_up", "day"])
            .index(&["day"]),
    ]
}
