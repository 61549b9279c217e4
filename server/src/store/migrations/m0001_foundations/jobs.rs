//! The job runner's tables.

use sea_orm_migration::SchemaManager;

use crate::store::migrations::table::Kind::{Flag, Key, Line, Number, Text};
use crate::store::migrations::table::NewTable;

pub fn tables<'a>(manager: &'a SchemaManager<'a>) -> Vec<NewTable<'a>> {
    vec![
        NewTable::owned(manager, "turns").columns(Number, &["taken"]),
        NewTable::owned(manager, "jobs")
            .columns(Line, &["name"])
            .columns(Text, &["folded_name", "settings", "parameters", "course"])
            .columns(Key, &["pipeline_id", "status"])
            .columns(Number, &["status_since", "run_count", "created_at"])
            .columns(Flag, &["has_problem", "is_waiting"])
            .optional(Key, &["version_id", "draft_of", "template_id", "run_id"])
            .optional(Number, &["next_deadline"])
            .refers("version_id", "pipeline_versions")
            .unique(&["draft_of"])
            .index(&["organization_id", "created_at"])
            .index(&["pipeline_id"])
            .index(&["template_id"])
            .index(&["is_waiting"])
            .index(&["next_deadline"]),
        NewTable::new(manager, "job_marks")
            .columns(Key, &["job_id", "organization_id", "kind"])
            .columns(Line, &["mark"])
            .primary_key(&["job_id", "kind", "mark"])
            .refers("job_id", "jobs")
            .index(&["organization_id", "kind", "mark"]),
        NewTable::new(manager, "job_instances")
            .columns(Key, &["job_id", "organization_id"])
            .columns(Number, &["number", "generation", "input", "output", "error"])
            .columns(Number, &["checkpoint_epoch", "checkpoint_sequence"])
            .columns(Text, &["counts"])
            .optional(Key, &["engine_id", "bound_for"])
            .optional(Text, &["duty", "checkpoint"])
            .optional(Number, &["given_at", "reported_at"])
            .primary_key(&["job_id", "number"])
            .refers("job_id", "jobs")
            .index(&["engine_id"])
            .index(&["bound_for"])
            .index(&["given_at"])
            .often_rewritten(),
        NewTable::owned(manager, "job_runs")
            .columns(Key, &["job_id", "started_by"])
            .columns(Number, &["number", "started_at"])
            .columns(Text, &["version", "parameters", "stages", "engines", "events"])
            .optional(Text, &["outcome", "records", "instances", "offsets"])
            .optional(Number, &["ended_at"])
            .refers("job_id", "jobs")
            .unique(&["job_id", "number"])
            .index(&["organization_id", "ended_at"]),
        NewTable::owned(manager, "job_run_documents").columns(Text, &["body"]).refers("id", "job_runs"),
    ]
}
