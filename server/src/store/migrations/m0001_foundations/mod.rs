//! The first tables. Each module's entities say what their columns mean.

mod alerts;
mod jobs;
mod logs;
mod metrics;
mod pipelines;
mod provisioning;
mod reports;
mod scheduler;
mod security;
mod slas;
mod subscriptions;
mod templates;
mod topologies;

use sea_orm::DbErr;
use sea_orm_migration::{MigrationName, MigrationTrait, SchemaManager};

use super::table::Kind::{Flag, Key, Line, Number, Text};
use super::table::NewTable;

pub struct Migration;

impl MigrationName for Migration {
    fn name(&self) -> &str {
        "m0001_foundations"
    }
}

#[async_trait::async_trait]
impl MigrationTrait for Migration {
    async fn up(&self, manager: &SchemaManager) -> Result<(), DbErr> {
        let applications = [
            security::tables,
            access,
            organization,
            pipelines::tables,
            secrets,
            connections,
            engines,
            jobs::tables,
            scheduler::tables,
            templates::tables,
            logs::tables,
            metrics::tables,
            topologies::tables,
            slas::tables,
            alerts::tables,
            subscriptions::tables,
            reports::tables,
            provisioning::tables,
            events,
        ];
        let tables: Vec<_> = applications.into_iter().flat_map(|tables| tables(manager)).collect();
        for table in tables {
            table.create().await?;
        }
        Ok(())
    }
}

fn access<'a>(manager: &'a SchemaManager<'a>) -> Vec<NewTable<'a>> {
    vec![
        NewTable::owned(manager, "things")
            .columns(Key, &["subject", "governor_id", "governor_subject"])
            .optional(Number, &["deleted_at"])
            .index(&["governor_id"]),
        NewTable::new(manager, "permissions")
            .columns(Key, &["thing_id", "party_id", "organization_id"])
            .columns(Flag, &["is_owner", "can_write", "can_execute"])
            .primary_key(&["thing_id", "party_id"])
            .index(&["party_id"]),
    ]
}

fn organization<'a>(manager: &'a SchemaManager<'a>) -> Vec<NewTable<'a>> {
    vec![NewTable::owned(manager, "organization_settings").columns(Text, &["body"])]
}

fn secrets<'a>(manager: &'a SchemaManager<'a>) -> Vec<NewTable<'a>> {
    vec![
        NewTable::owned(manager, "secrets")
            .columns(Key, &["key_id", "address", "typed_by"])
            .columns(Text, &["sealed"])
            .columns(Number, &["touched_at"]),
        NewTable::new(manager, "secret_holds")
            .columns(Key, &["holder_id", "secret_id", "organization_id", "thing_id"])
            .primary_key(&["holder_id", "secret_id"])
            .refers("secret_id", "secrets")
            .index(&["secret_id"]),
    ]
}

fn connections<'a>(manager: &'a SchemaManager<'a>) -> Vec<NewTable<'a>> {
    vec![
        NewTable::owned(manager, "connections")
            .columns(Line, &["name", "connection_type"])
            .columns(Text, &["folded_name", "description", "settings"])
            .columns(Number, &["revision", "updated_at"])
            .columns(Key, &["updated_by"])
            .index(&["organization_id"]),
    ]
}

fn engines<'a>(manager: &'a SchemaManager<'a>) -> Vec<NewTable<'a>> {
    vec![
        NewTable::owned(manager, "engines")
            .columns(Key, &["token_id", "instance_hash", "connection_id", "presence"])
            .columns(Line, &["public_url"])
            .columns(Text, &["profile", "settings"])
            .optional(Text, &["vitals"])
            .columns(Flag, &["has_reported"])
            .columns(Number, &["last_seen_at", "returned_at", "active_jobs"])
            .often_rewritten()
            .unique(&["token_id"])
            .unique(&["organization_id", "instance_hash"]),
        NewTable::owned(manager, "hubs")
            .columns(Key, &["key_id"])
            .columns(Text, &["origins"])
            .columns(Number, &["watching_since", "last_seen_at"]),
    ]
}

fn events<'a>(manager: &'a SchemaManager<'a>) -> Vec<NewTable<'a>> {
    vec![
        NewTable::new(manager, "events")
            .serial("id")
            .columns(Key, &["organization_id", "subject", "subject_id", "action"])
            .columns(Text, &["name", "detail", "folded"])
            .optional(Key, &["user_id", "address"])
            .optional(Line, &["token"])
            .columns(Number, &["at"])
            .index(&["organization_id", "at"]),
    ]
}
