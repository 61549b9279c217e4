//! The tables of the secret store.

pub mod secret {
    use sea_orm::entity::prelude::*;

    #[derive(Clone, Debug, DeriveEntityModel)]
    #[sea_orm(table_name = "secrets")]
    pub struct Model {
        #[sea_orm(primary_key, auto_increment = false)]
        pub id: String,
        pub organization_id: String,
        pub key_id: String,
        /// The hash of the address that it was saved with.
        pub address: String,
        pub sealed: String,
        pub typed_by: String,
        /// When it was last typed, or last let go of.
        pub touched_at: i64,
    }

    crate::store::without_relations!();
}

/// Says that a draft, a version, a connection or a job refers to a secret.
pub mod hold {
    use sea_orm::entity::prelude::*;

    #[derive(Clone, Debug, DeriveEntityModel)]
    #[sea_orm(table_name = "secret_holds")]
    pub struct Model {
        #[sea_orm(primary_key, auto_increment = false)]
        pub holder_id: String,
        #[sea_orm(primary_key, auto_increment = false)]
        pub secret_id: String,
        pub organization_id: String,
        /// The pipeline, connection, job or template that the holder is, or is part of.
        pub thing_id: String,
    }

    crate::store::without_relations!();
}
