//! The tables of the security application.

pub mod organization {
    use sea_orm::entity::prelude::*;

    #[derive(Clone, Debug, DeriveEntityModel)]
    #[sea_orm(table_name = "organizations")]
    pub struct Model {
        #[sea_orm(primary_key, auto_increment = false)]
        pub id: String,
        pub name: String,
        /// [`millrace_protocol::Previews`], as JSON.
        pub previews_permitted: String,
    }

    crate::store::without_relations!();
}

/// Has one row, from the hub's first start on.
pub mod installation {
    use sea_orm::entity::prelude::*;

    #[derive(Clone, Debug, DeriveEntityModel)]
    #[sea_orm(table_name = "installation")]
    pub struct Model {
        #[sea_orm(primary_key, auto_increment = false)]
        pub id: String,
        pub organization_id: String,
        /// The first administrator.
        pub founder_id: String,
    }

    crate::store::without_relations!();
}

pub mod user {
    use sea_orm::entity::prelude::*;

    #[derive(Clone, Debug, Default, DeriveEntityModel)]
    #[sea_orm(table_name = "users")]
    pub struct Model {
        #[sea_orm(primary_key, auto_increment = false)]
        pub id: String,
        pub organization_id: String,
        pub name: String,
        /// In lower case, and unique on the hub, since it is all that a sign-in names.
        pub email: Option<String>,
        pub password_hash: Option<String>,
        /// While it is set, the user's setup code is derived from it.
        pub setup_nonce: Option<String>,
        /// The same, for the link of an invitation or a reset.
        pub link_nonce: Option<String>,
        pub link_expires_at: i64,
        /// Who they are to the identity provider, from their first single sign-on until a password reset.
        pub sso_identity: Option<String>,
        /// The name and the email address, in lower case.
        pub folded: String,
        /// [`millrace_protocol::Roles`], as JSON.
        pub roles: String,
        pub is_active: bool,
        pub is_system_administrator: bool,
        pub signed_in_at: Option<i64>,
    }

    crate::store::without_relations!();
}

pub mod group {
    use sea_orm::entity::prelude::*;

    #[derive(Clone, Debug, Default, DeriveEntityModel)]
    #[sea_orm(table_name = "user_groups")]
    pub struct Model {
        #[sea_orm(primary_key, auto_increment = false)]
        pub id: String,
        pub organization_id: String,
        pub name: String,
        /// [`millrace_protocol::Roles`], as JSON.
        pub roles: String,
        /// Each organization has one such group, whose members need no rows.
        pub is_everyone: bool,
    }

    crate::store::without_relations!();
}

pub mod membership {
    use sea_orm::entity::prelude::*;

    #[derive(Clone, Debug, DeriveEntityModel)]
    #[sea_orm(table_name = "memberships")]
    pub struct Model {
        #[sea_orm(primary_key, auto_increment = false)]
        pub user_id: String,
        #[sea_orm(primary_key, auto_increment = false)]
        pub group_id: String,
        pub organization_id: String,
    }

    crate::store::without_relations!();
}

pub mod session {
    use sea_orm::entity::prelude::*;

    #[derive(Clone, Debug, DeriveEntityModel)]
    #[sea_orm(table_name = "sessions")]
    pub struct Model {
        #[sea_orm(primary_key, auto_increment = false)]
        pub id: String,
        pub organization_id: String,
        pub user_id: String,
        /// That of the cookie's value.
        pub hash: String,
        /// What tower-sessions is given, as JSON.
        pub holder: String,
        pub started_at: i64,
        pub last_seen_at: i64,
        /// How long after that it ends, if that is before `expires_at`.
        pub idle_millis: i64,
        pub expires_at: i64,
    }

    crate::store::without_relations!();
}

pub mod token {
    use sea_orm::entity::prelude::*;

    #[derive(Clone, Debug, DeriveEntityModel)]
    #[sea_orm(table_name = "tokens")]
    pub struct Model {
        #[sea_orm(primary_key, auto_increment = false)]
        pub id: String,
        pub organization_id: String,
        pub user_id: String,
        pub hash: String,
        pub name: String,
        pub for_engine: bool,
        pub created_at: i64,
        pub expires_at: Option<i64>,
    }

    crate::store::without_relations!();
}
