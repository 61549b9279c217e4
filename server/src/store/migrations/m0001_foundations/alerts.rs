//! The tables of alerts.

use sea_orm_migration::SchemaManager;

use crate::store::migrations::table::Kind::{Key, Number, Text};
use crate::store::migrations::table::NewTable;

pub fn tables<'a>(manager: &'a SchemaManager<'a>) -> Vec<NewTable<'a>> {
    vec![
        NewTable::owned(manager, "alerts")
            .columns(Key, &["kind", "state", "source", "about_id"])
            .optional(Key, &["job_id", "engine_id", "acknowledged_by"])
            .columns(Text, &["about_name", "title", "text", "folded"])
            .optional(Text, &["rule"])
            .columns(Number, &["mark", "times", "raised_at", "changed_at"])
            .optional(Number, &["resolved_at", "acknowledged_at"])
            .index(&["organization_id", "state", "kind"])
            .index(&["source"])
            .index(&["changed_at"]),
        NewTable::owned(manager, "alert_settings").columns(Text, &["body"]),
    ]
}
