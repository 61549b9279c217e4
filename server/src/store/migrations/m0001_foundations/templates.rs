//! The tables of job templates.

use sea_orm_migration::SchemaManager;

use crate::store::migrations::table::Kind::{Flag, Key, Line, Number, Text};
use crate::store::migrations::table::NewTable;

pub fn tables<'a>(manager: &'a SchemaManager<'a>) -> Vec<NewTable<'a>> {
    vec![
        NewTable::owned(manager, "templates")
            .columns(Line, &["name"])
            .columns(Text, &["folded_name", "parameters", "static_parameters", "settings"])
            .columns(Key, &["pipeline_id", "version_id", "updated_by"])
            .columns(Flag, &["is_archived"])
            .columns(Number, &["counter", "updated_at"])
            .refers("version_id", "pipeline_versions")
            .index(&["organization_id"])
            .index(&["pipeline_id"]),
        NewTable::owned(manager, "template_instances")
            .columns(Key, &["template_id"])
            .columns(Line, &["name", "suffix"])
            .columns(Text, &["folded_name", "parameters"])
            .columns(Flag, &["delete_when_done", "is_behind", "is_deleted"])
            .columns(Number, &["created_at"])
            .optional(Number, &["left_at"])
            .optional(Text, &["note", "runs"])
            .refers("template_id", "templates")
            .index(&["template_id", "left_at"])
            .index(&["left_at"]),
    ]
}
