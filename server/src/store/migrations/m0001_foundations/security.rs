//! The security application's tables.

use sea_orm_migration::SchemaManager;

use crate::store::migrations::table::Kind::{Flag, Key, Line, Number, Text};
use crate::store::migrations::table::NewTable;

pub fn tables<'a>(manager: &'a SchemaManager<'a>) -> Vec<NewTable<'a>> {
    vec![
        NewTable::new(manager, "organizations")
            .columns(Key, &["id"])
            .primary_key(&["id"])
            .columns(Line, &["name", "previews_permitted"]),
        NewTable::owned(manager, "users")
            .columns(Line, &["name"])
            .columns(Text, &["folded", "roles"])
            .columns(Flag, &["is_active", "is_system_administrator"])
            .columns(Number, &["link_expires_at"])
            .optional(Line, &["email", "password_hash"])
            .optional(Key, &["setup_nonce", "link_nonce", "sso_identity"])
            .optional(Number, &["signed_in_at"])
            .refers("organization_id", "organizations")
            .unique(&["email"])
            .index(&["sso_identity"]),
        NewTable::owned(manager, "installation").columns(Key, &["founder_id"]).refers("founder_id", "users"),
        NewTable::owned(manager, "user_groups")
            .columns(Line, &["name"])
            .columns(Text, &["roles"])
            .columns(Flag, &["is_everyone"])
            .index(&["organization_id"]),
        NewTable::new(manager, "memberships")
            .columns(Key, &["user_id", "group_id", "organization_id"])
            .primary_key(&["user_id", "group_id"])
            .refers("user_id", "users")
            .refers("group_id", "user_groups")
            .index(&["group_id"]),
        NewTable::owned(manager, "sessions")
            .columns(Key, &["hash", "user_id"])
            .columns(Text, &["holder"])
            .columns(Number, &["started_at", "last_seen_at", "idle_millis", "expires_at"])
            .unique(&["hash"])
            .index(&["user_id"]),
        NewTable::owned(manager, "sso_providers").columns(Text, &["settings"]).optional(Key, &["secret_id"]),
        NewTable::new(manager, "sso_domains")
            .columns(Line, &["domain"])
            .columns(Key, &["organization_id"])
            .primary_key(&["domain"]),
        NewTable::owned(manager, "tokens")
            .columns(Key, &["user_id", "hash"])
            .columns(Line, &["name"])
            .columns(Flag, &["for_engine"])
            .columns(Number, &["created_at"])
            .optional(Number, &["expires_at"])
            .unique(&["hash"]),
    ]
}
