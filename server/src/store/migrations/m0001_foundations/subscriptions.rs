//! The tables of subscriptions and of the outbox.

use sea_orm_migration::SchemaManager;

use crate::store::migrations::table::Kind::{Flag, Key, Line, Number, Text};
use crate::store::migrations::table::NewTable;

pub fn tables<'a>(manager: &'a SchemaManager<'a>) -> Vec<NewTable<'a>> {
    vec![
        NewTable::owned(manager, "subscriptions")
            .columns(Line, &["name"])
            .columns(Text, &["folded_name", "condition_text", "action", "target"])
            .columns(Key, &["event", "saved_by"])
            .columns(Flag, &["enabled"])
            .columns(Number, &["triggered_count"])
            .optional(Key, &["secret_id", "last_delivery_id"])
            .index(&["organization_id", "event"]),
        NewTable::owned(manager, "deliveries")
            .columns(Key, &["about", "lane", "status"])
            .columns(Text, &["things", "summary", "target", "payload", "outcome", "reached"])
            .columns(Number, &["attempts", "max_attempts", "created_at"])
            .optional(Number, &["due_at", "ended_at"])
            .optional(Key, &["claim"])
            .index(&["about", "created_at"])
            .index(&["due_at"])
            .index(&["created_at"]),
    ]
}
