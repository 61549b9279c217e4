//! The log lines of jobs and engines, and the queries of jobs.

use sea_orm_migration::SchemaManager;

use crate::store::migrations::table::Kind::{Key, Line, Number, Text};
use crate::store::migrations::table::NewTable;

pub fn tables<'a>(manager: &'a SchemaManager<'a>) -> Vec<NewTable<'a>> {
    vec![
        NewTable::new(manager, "log_lines")
            .columns(Key, &["organization_id", "owner_id", "id"])
            .primary_key(&["organization_id", "owner_id", "id"])
            .columns(Number, &["at", "level"])
            .optional(Key, &["run_id"])
            .optional(Number, &["instance"])
            .optional(Line, &["stage"])
            .columns(Text, &["message", "folded_message"]),
        NewTable::new(manager, "job_queries")
            .columns(Key, &["organization_id", "job_id", "id", "run_id"])
            .primary_key(&["organization_id", "job_id", "id"])
            .columns(Number, &["at"])
            .optional(Line, &["stage"])
            .columns(Text, &["statement"]),
    ]
}
