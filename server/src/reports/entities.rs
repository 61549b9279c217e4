//! The tables of reports. The protocol's types and lists are stored as JSON.

pub mod definition {
    use sea_orm::entity::prelude::*;

    #[derive(Clone, Debug, Default, DeriveEntityModel)]
    #[sea_orm(table_name = "report_definitions")]
    pub struct Model {
        #[sea_orm(primary_key, auto_increment = false)]
        pub id: String,
        pub organization_id: String,
        pub name: String,
        pub folded_name: String,
        pub scope: String,
        /// None once the job or the topology is deleted.
        pub target_id: Option<String>,
        pub period: String,
        pub time_zone: String,
        pub recipients: String,
        /// The user who made or last edited it, and so chose the recipients.
        pub editor_id: String,
        pub report_count: i64,
    }

    crate::store::without_relations!();
}

pub mod order {
    use sea_orm::entity::prelude::*;

    /// A report that a schedule has asked for, and that is not stored yet.
    #[derive(Clone, Debug, DeriveEntityModel)]
    #[sea_orm(table_name = "report_orders")]
    pub struct Model {
        #[sea_orm(primary_key, auto_increment = false)]
        pub id: String,
        pub organization_id: String,
        pub definition_id: String,
        pub user_id: String,
        /// The schedule's name.
        pub schedule: String,
        pub due_at: i64,
        pub placed_at: i64,
    }

    crate::store::without_relations!();
}

pub mod report {
    use sea_orm::entity::prelude::*;

    #[derive(Clone, Debug, DeriveEntityModel)]
    #[sea_orm(table_name = "reports")]
    pub struct Model {
        #[sea_orm(primary_key, auto_increment = false)]
        pub id: String,
        pub organization_id: String,
        pub definition_id: String,
        pub number: i64,
        pub generated_at: i64,
        /// Whom it was generated for.
        pub user_id: String,
        /// The ids of its target and its jobs, all of which anyone else must be able to read.
        pub sources: String,
        /// Repeated from the body, for lists.
        pub heading: String,
        pub body: String,
    }

    crate::store::without_relations!();
}
