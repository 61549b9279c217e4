//! The tables of the pipeline store.

/// A pipeline or a fragment. It repeats what lists show of the working copy, so that they read no documents.
pub mod pipeline {
    use sea_orm::entity::prelude::*;

    #[derive(Clone, Debug, Default, DeriveEntityModel)]
    #[sea_orm(table_name = "pipelines")]
    pub struct Model {
        #[sea_orm(primary_key, auto_increment = false)]
        pub id: String,
        pub organization_id: String,
        /// New after each change to the pipeline or to anything of its own.
        pub stamp: String,
        /// A [`millrace_model::PipelineKind`], as JSON.
        pub kind: String,
        pub name: String,
        pub folded_name: String,
        pub description: String,
        /// A [`millrace_model::EngineType`], as JSON.
        pub engine_type: String,
        pub stage_count: i64,
        /// Rises when the working copy is replaced or published, and for nothing that need not upset an open editor.
        pub revision: i64,
        /// How many versions it has had, deleted ones included.
        pub version_count: i64,
        /// A `Numbering`, as JSON.
        pub numbering: String,
        pub has_draft: bool,
        /// The number of the version that the working copy comes from, which may have been deleted.
        pub based_on: Option<String>,
        /// The current version. A pipeline has that, or a draft, or both.
        pub published_id: Option<String>,
        pub is_sample: bool,
        pub in_trash: bool,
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
        /// Counts a pipeline's versions from 1, in the order of their publication.
        pub ordinal: i64,
        pub number: String,
        pub based_on: Option<String>,
        pub message: String,
        /// A list, as JSON.
        pub tags: String,
        /// A [`millrace_protocol::Validation`], as JSON.
        pub validation: String,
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
        /// That of its version, of its entry in the trash or, for a draft, of its pipeline.
        #[sea_orm(primary_key, auto_increment = false)]
        pub id: String,
        pub organization_id: String,
        pub body: String,
    }

    crate::store::without_relations!();
}

pub mod label {
    use sea_orm::entity::prelude::*;

    #[derive(Clone, Debug, DeriveEntityModel)]
    #[sea_orm(table_name = "pipeline_labels")]
    pub struct Model {
        #[sea_orm(primary_key, auto_increment = false)]
        pub pipeline_id: String,
        #[sea_orm(primary_key, auto_increment = false)]
        pub label: String,
        pub organization_id: String,
    }

    crate::store::without_relations!();
}

/// Says that a document of a pipeline holds a copy of a fragment's version.
pub mod fragment_use {
    use sea_orm::entity::prelude::*;

    #[derive(Clone, Debug, DeriveEntityModel)]
    #[sea_orm(table_name = "fragment_uses")]
    pub struct Model {
        #[sea_orm(primary_key, auto_increment = false)]
        pub document_id: String,
        #[sea_orm(primary_key, auto_increment = false)]
        pub version_id: String,
        pub pipeline_id: String,
        pub organization_id: String,
    }

    crate::store::without_relations!();
}

/// Says that a document of a pipeline refers to a connection.
pub mod connection_use {
    use sea_orm::entity::prelude::*;

    #[derive(Clone, Debug, DeriveEntityModel)]
    #[sea_orm(table_name = "connection_uses")]
    pub struct Model {
        #[sea_orm(primary_key, auto_increment = false)]
        pub document_id: String,
        #[sea_orm(primary_key, auto_increment = false)]
        pub connection_id: String,
        pub pipeline_id: String,
        pub organization_id: String,
    }

    crate::store::without_relations!();
}

pub mod trash_entry {
    use sea_orm::entity::prelude::*;

    #[derive(Clone, Debug, DeriveEntityModel)]
    #[sea_orm(table_name = "pipeline_trash")]
    pub struct Model {
        #[sea_orm(primary_key, auto_increment = false)]
        pub id: String,
        pub organization_id: String,
        pub pipeline_id: String,
        /// A [`millrace_model::PipelineKind`], as JSON.
        pub kind: String,
        pub name: String,
        pub folded_name: String,
        /// A draft's entry has a document of its own. A whole pipeline keeps its rows, and is marked `in_trash`.
        pub is_draft: bool,
        /// The number of a draft's base, or of a pipeline's current version.
        pub version: Option<String>,
        pub deleted_at: i64,
        pub deleted_by: String,
    }

    crate::store::without_relations!();
}
