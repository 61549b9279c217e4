//! The tables of topologies.

use sea_orm_migration::SchemaManager;

use crate::store::migrations::table::Kind::{Key, Line, Number, Text};
use crate::store::migrations::table::NewTable;

pub fn tables<'a>(manager: &'a SchemaManager<'a>) -> Vec<NewTable<'a>> {
    vec![
        NewTable::owned(manager, "topologies")
            .columns(Line, &["name"])
            .columns(Text, &["folded_name", "description"])
            .columns(Number, &["revision", "updated_at"])
            .columns(Key, &["updated_by"])
            .optional(Text, &["draft"])
            .optional(Number, &["latest"])
            .index(&["organization_id"]),
        NewTable::owned(manager, "topology_versions")
            .columns(Key, &["topology_id", "published_by"])
            .columns(Number, &["number", "job_count", "published_at"])
            .columns(Text, &["message", "map"])
            .refers("topology_id", "topologies")
            .unique(&["topology_id", "number"]),
        NewTable::new(manager, "topology_jobs")
            .columns(Key, &["topology_id", "job_id", "organization_id"])
            .primary_key(&["topology_id", "job_id"])
            .refers("topology_id", "topologies")
            .index(&["job_id"]),
    ]
}
