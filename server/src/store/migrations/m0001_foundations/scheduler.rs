//! The tables of schedules and sequences.

use sea_orm_migration::SchemaManager;

use crate::store::migrations::table::Kind::{Flag, Key, Line, Number, Text};
use crate::store::migrations::table::NewTable;

pub fn tables<'a>(manager: &'a SchemaManager<'a>) -> Vec<NewTable<'a>> {
    vec![
        NewTable::owned(manager, "schedules")
            .columns(Line, &["name"])
            .columns(Text, &["folded_name", "timing"])
            .columns(Key, &["action", "target_id", "missed", "user_id"])
            .columns(Flag, &["paused"])
            .columns(Number, &["resumed_at", "last_due_at", "trigger_count", "revision"])
            .optional(Number, &["next_at"])
            .optional(Key, &["last_trigger_id"])
            .index(&["organization_id"])
            .index(&["target_id"])
            .index(&["paused", "next_at"]),
        NewTable::owned(manager, "schedule_triggers")
            .columns(Key, &["schedule_id", "outcome"])
            .columns(Number, &["number", "due_at", "at"])
            .columns(Flag, &["needs_attention"])
            .columns(Text, &["message"])
            .refers("schedule_id", "schedules")
            .unique(&["schedule_id", "number"])
            .index(&["organization_id", "needs_attention", "at"])
            .index(&["outcome"]),
        NewTable::owned(manager, "sequences")
            .columns(Line, &["name"])
            .columns(Text, &["folded_name", "steps"])
            .columns(Number, &["run_count"])
            .optional(Number, &["limit_minutes"])
            .optional(Key, &["run_id"])
            .index(&["organization_id"]),
        NewTable::new(manager, "sequence_jobs")
            .columns(Key, &["sequence_id", "job_id", "organization_id"])
            .primary_key(&["sequence_id", "job_id"])
            .refers("sequence_id", "sequences")
            .index(&["job_id"]),
        NewTable::owned(manager, "sequence_runs")
            .columns(Key, &["sequence_id", "user_id"])
            .columns(Number, &["number", "started_at", "revision"])
            .columns(Text, &["progress"])
            .optional(Line, &["schedule"])
            .optional(Number, &["ended_at"])
            .refers("sequence_id", "sequences")
            .unique(&["sequence_id", "number"])
            .index(&["ended_at"]),
    ]
}
