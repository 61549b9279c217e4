//! The tables of topologies.

pub mod topology {
    use sea_orm::entity::prelude::*;

    #[derive(Clone, Debug, Default, DeriveEntityModel)]
    #[sea_orm(table_name = "topologies")]
    pub struct Model {
        #[sea_orm(primary_key, auto_increment = false)]
        pub id: String,
        pub organization_id: String,
        pub name: String,
        pub folded_name: String,
        pub description: String,
        /// A [`crate::topologies::map::Map`], as JSON. There is one whenever there is no version.
        pub draft: Option<String>,
        /// The number of the version that was published last.
        pub latest: Option<i64>,
        pub revision: i64,
        pub updated_at: i64,
        pub updated_by: String,
    }

    crate::store::without_relations!();
}

pub mod version {
    use sea_orm::entity::prelude::*;

    #[derive(Clone, Debug, DeriveEntityModel)]
    #[sea_orm(table_name = "topology_versions")]
    pub struct Model {
        #[sea_orm(primary_key, auto_increment = false)]
        pub id: String,
        pub organization_id: String,
        pub topology_id: String,
        pub number: i64,
        pub message: String,
        /// As a topology's draft.
        pub map: String,
        pub job_count: i64,
        pub published_at: i64,
        pub published_by: String,
    }

    crate::store::without_relations!();
}

/// Says that a job is on a topology's latest version, or on its draft if it has none.
pub mod member {
    use sea_orm::entity::prelude::*;

    #[derive(Clone, Debug, DeriveEntityModel)]
    #[sea_orm(table_name = "topology_jobs")]
    pub struct Model {
        #[sea_orm(primary_key, auto_increment = false)]
        pub topology_id: String,
        #[sea_orm(primary_key, auto_increment = false)]
        pub job_id: String,
        pub organization_id: String,
    }

    crate::store::without_relations!();
}
