//! The tables of ownership and sharing.

pub mod thing {
    use sea_orm::entity::prelude::*;

    #[derive(Clone, Debug, DeriveEntityModel)]
    #[sea_orm(table_name = "things")]
    pub struct Model {
        #[sea_orm(primary_key, auto_increment = false)]
        pub id: String,
        pub organization_id: String,
        /// A [`millrace_protocol::Subject`], as JSON.
        pub subject: String,
        /// The thing whose permissions apply: itself, a draft run's pipeline or an attached job's template.
        pub governor_id: String,
        /// The governor's subject, which decides the roles that apply.
        pub governor_subject: String,
        /// It stays a while after its deletion, so that those who could read it are told of that.
        pub deleted_at: Option<i64>,
    }

    crate::store::without_relations!();
}

/// Lets a user or a group read a thing, and perhaps more.
pub mod permission {
    use sea_orm::entity::prelude::*;

    #[derive(Clone, Debug, DeriveEntityModel)]
    #[sea_orm(table_name = "permissions")]
    pub struct Model {
        #[sea_orm(primary_key, auto_increment = false)]
        pub thing_id: String,
        #[sea_orm(primary_key, auto_increment = false)]
        pub party_id: String,
        pub organization_id: String,
        /// One user's is, and allows everything.
        pub is_owner: bool,
        pub can_write: bool,
        pub can_execute: bool,
    }

    crate::store::without_relations!();
}
