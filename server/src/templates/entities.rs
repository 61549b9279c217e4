//! The tables of job templates. Lists, maps and the protocol's types are stored as JSON.

pub mod template {
    use sea_orm::entity::prelude::*;

    #[derive(Clone, Debug, Default, PartialEq, DeriveEntityModel)]
    #[sea_orm(table_name = "templates")]
    pub struct Model {
        #[sea_orm(primary_key, auto_increment = false)]
        pub id: String,
        pub organization_id: String,
        pub name: String,
        pub folded_name: String,
        pub pipeline_id: String,
        pub version_id: String,
        /// Its overrides, with references in place of secrets.
        pub parameters: String,
        pub static_parameters: String,
        pub settings: String,
        pub is_archived: bool,
        /// The last number that it gave an instance.
        pub counter: i64,
        pub updated_at: i64,
        /// On whose behalf its instances follow the last edit.
        pub updated_by: String,
    }

    crate::store::without_relations!();
}

/// A job that is, or was, attached to a template.
pub mod instance {
    use sea_orm::entity::prelude::*;

    #[derive(Clone, Debug, Default, DeriveEntityModel)]
    #[sea_orm(table_name = "template_instances")]
    pub struct Model {
        /// That of its job.
        #[sea_orm(primary_key, auto_increment = false)]
        pub id: String,
        pub organization_id: String,
        pub template_id: String,
        pub name: String,
        pub folded_name: String,
        pub suffix: String,
        /// Its own values. The job holds the secrets that they refer to.
        pub parameters: String,
        pub delete_when_done: bool,
        /// It has yet to follow the template's last edit.
        pub is_behind: bool,
        pub note: Option<String>,
        pub created_at: i64,
        /// When it was detached or deleted.
        pub left_at: Option<i64>,
        pub is_deleted: bool,
        /// The runs that it had when it left, newest first.
        pub runs: Option<String>,
    }

    crate::store::without_relations!();
}
