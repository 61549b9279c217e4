//! The tables of alerts.

pub mod alert {
    use sea_orm::entity::prelude::*;

    #[derive(Clone, Debug, Default, DeriveEntityModel)]
    #[sea_orm(table_name = "alerts")]
    pub struct Model {
        #[sea_orm(primary_key, auto_increment = false)]
        pub id: String,
        pub organization_id: String,
        /// A [`millrace_protocol::AlertKind`] and a [`millrace_protocol::AlertState`], as JSON.
        pub kind: String,
        pub state: String,
        /// The same for all alerts of one cause.
        pub source: String,
        pub about_id: String,
        pub about_name: String,
        pub job_id: Option<String>,
        pub engine_id: Option<String>,
        pub rule: Option<String>,
        pub title: String,
        pub text: String,
        /// All that a search looks at, in lower case.
        pub folded: String,
        /// Tells the latest occurrence of its cause from any other.
        pub mark: i64,
        pub times: i64,
        pub raised_at: i64,
        pub changed_at: i64,
        pub resolved_at: Option<i64>,
        pub acknowledged_at: Option<i64>,
        pub acknowledged_by: Option<String>,
    }

    crate::store::without_relations!();
}

pub mod settings {
    use sea_orm::entity::prelude::*;

    #[derive(Clone, Debug, DeriveEntityModel)]
    #[sea_orm(table_name = "alert_settings")]
    pub struct Model {
        /// The organization's.
        #[sea_orm(primary_key, auto_increment = false)]
        pub id: String,
        pub organization_id: String,
        /// [`millrace_protocol::AlertSettings`], as JSON.
        pub body: String,
    }

    crate::store::without_relations!();
}
