//! The tables of the pipeline store.

/// What lists show of a working copy, so that they read no documents.
pub mod pipeline {
    use sea_orm::entity::prelude::*;

    #[derive(Clone, Debug, DeriveEntityModel)]
    #[sea_orm(table_name = "pipelines")]
    pub struct Model {
        #[sea_orm(primary_key, auto_increment = false)]
        pub id: String,
        pub organization_id: String,
        pub name: String,
        pub folded_name: String,
        pub description: String,
        /// A [`millrace_model::EngineType`], as JSON.
        pub engine_type: String,
        pub stage_count: i64,
        /// Rises with each save. Publishing raises `version_count` instead, so that it upsets no open editor.
        pub revision: i64,
        pub version_count: i64,
        pub has_draft: bool,
        /// The newest version.
        pub published_id: Option<String>,
        pub authoring_engine_id: Option<String>,
        pub updated_at: i64,
        pub updated_by: String,
    }

    crate::store::without_relations!();
}

pub mod version {
    use sea_orm::entity::prelude::*;

    #[derive(Clone, Debug, DeriveEntityModel)]
    #[sea_orm(table_name = "pipeline_versions")]
    pub struct Model {
        #[sea_orm(primary_key, auto_increment = false)]
        pub id: String,
        pub organization_id: String,
        pub pipeline_id: String,
        /// Counts a pipeline's versions from 1.
        pub ordinal: i64,
        pub message: String,
        pub published_at: i64,
        pub published_by: String,
    }

    crate::store::without_relations!();
}

pub mod document {
    use sea_orm::entity::prelude::*;

    #[derive(Clone, Debug, DeriveEntityModel)]
    #[sea_orm(table_name = "pipeline_documents")]
    pub struct Model {
        /// That of its version or, for a working copy, of its pipeline.
        #[sea_orm(primary_key, auto_increment = false)]
        pub id: String,
        pub organization_id: String,
        pub body: String,
    }

    crate::store::without_relations!();
}
