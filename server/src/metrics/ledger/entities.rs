//! The ledger's tables.

pub mod mark {
    use sea_orm::entity::prelude::*;

    /// One for each instance of a job's latest run. A draft run has none, and so stays out of the ledger.
    #[derive(Clone, Debug, DeriveEntityModel)]
    #[sea_orm(table_name = "ledger_marks")]
    pub struct Model {
        #[sea_orm(primary_key, auto_increment = false)]
        pub job_id: String,
        #[sea_orm(primary_key, auto_increment = false)]
        pub instance: i64,
        pub organization_id: String,
        /// A [`crate::metrics::ledger::account::Mark`], as JSON.
        pub body: String,
    }

    crate::store::without_relations!();
}

pub mod page {
    use sea_orm::entity::prelude::*;

    /// Part of a job's account of one day, or once that is rolled up, all of it.
    #[derive(Clone, Debug, DeriveEntityModel)]
    #[sea_orm(table_name = "ledger_pages")]
    pub struct Model {
        #[sea_orm(primary_key, auto_increment = false)]
        pub id: String,
        pub organization_id: String,
        pub job_id: String,
        /// Its midnight, in UTC.
        pub day: i64,
        pub is_rolled_up: bool,
        /// A [`crate::metrics::ledger::Account`], as JSON.
        pub body: String,
    }

    crate::store::without_relations!();
}
