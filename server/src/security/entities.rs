//! The tables of the security application.

pub mod organization {
    use sea_orm::entity::prelude::*;

    #[derive(Clone, Debug, DeriveEntityModel)]
    #[sea_orm(table_name = "organizations")]
    pub struct Model {
        #[sea_orm(primary_key, auto_increment = false)]
        pub id: String,
        pub name: String,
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

    #[derive(Clone, Debug, DeriveEntityModel)]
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
    }

    crate::store::without_relations!();
}

pub mod session {
    use sea_orm::entity::prelude::*;

    #[derive(Clone, Debug, DeriveEntityModel)]
    #[sea_orm(table_name = "sessions")]
    pub struct Model {
        /// The hash of the cookie's value.
        #[sea_orm(primary_key, auto_increment = false)]
        pub id: String,
        pub organization_id: String,
        pub user_id: String,
        pub data: String,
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
    }

    crate::store::without_relations!();
}
