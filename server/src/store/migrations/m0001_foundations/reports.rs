//! The tables of data delivery reports.

use sea_orm_migration::SchemaManager;

use crate::store::migrations::table::Kind::{Key, Line, Number, Text};
use crate::store::migrations::table::NewTable;

pub fn tables<'a>(manager: &'a SchemaManager<'a>) -> Vec<NewTable<'a>> {
    vec![
        NewTable::owned(manager, "report_definitions")
            .columns(Line, &["name", "time_zone"])
            .columns(Text, &["folded_name", "period", "recipients"])
            .columns(Key, &["scope", "editor_id"])
            .columns(Number, &["report_count"])
            .optional(Key, &["target_id"])
            .index(&["organization_id"])
            .index(&["target_id"]),
        NewTable::owned(manager, "report_orders")
            .columns(Key, &["definition_id", "user_id"])
            .columns(Line, &["schedule"])
            .columns(Number, &["due_at", "placed_at"])
            .refers("definition_id", "report_definitions"),
        NewTable::owned(manager, "reports")
            .columns(Key, &["definition_id", "user_id"])
            .columns(Number, &["number", "generated_at"])
            .columns(Text, &["sources", "heading", "body"])
            .refers("definition_id", "report_definitions")
            .unique(&["definition_id", "number"])
            .index(&["generated_at"]),
    ]
}
