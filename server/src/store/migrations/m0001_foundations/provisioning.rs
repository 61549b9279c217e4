//! The tables of provisioning agents and deployments.

use sea_orm_migration::SchemaManager;

use crate::store::migrations::table::Kind::{Flag, Key, Line, Number, Text};
use crate::store::migrations::table::NewTable;

pub fn tables<'a>(manager: &'a SchemaManager<'a>) -> Vec<NewTable<'a>> {
    vec![
        NewTable::owned(manager, "agents")
            .columns(Line, &["name"])
            .columns(Key, &["token_hash", "instance_hash"])
            .columns(Text, &["profile"])
            .columns(Flag, &["is_online"])
            .optional(Number, &["last_seen_at"])
            .unique(&["token_hash"]),
        NewTable::owned(manager, "deployments")
            .columns(Line, &["name"])
            .columns(Key, &["agent_id", "user_id", "stem", "nonce"])
            .columns(Text, &["folded_name", "rollout"])
            .refers("agent_id", "agents")
            .index(&["organization_id"])
            .index(&["agent_id"]),
        NewTable::owned(manager, "deployment_seats")
            .columns(Key, &["deployment_id"])
            .columns(Line, &["pod"])
            .columns(Number, &["created_at"])
            .refers("deployment_id", "deployments")
            .index(&["deployment_id"]),
    ]
}
