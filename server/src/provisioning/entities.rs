//! The tables of provisioning.

pub mod agent {
    use sea_orm::entity::prelude::*;

    #[derive(Clone, Debug, Default, DeriveEntityModel)]
    #[sea_orm(table_name = "agents")]
    pub struct Model {
        #[sea_orm(primary_key, auto_increment = false)]
        pub id: String,
        pub organization_id: String,
        pub name: String,
        pub token_hash: String,
        /// Of the process that spoke last.
        pub instance_hash: String,
        /// A [`millrace_protocol::AgentProfile`], as JSON.
        pub profile: String,
        pub is_online: bool,
        pub last_seen_at: Option<i64>,
    }

    crate::store::without_relations!();
}

pub mod deployment {
    use sea_orm::entity::prelude::*;

    #[derive(Clone, Debug, DeriveEntityModel)]
    #[sea_orm(table_name = "deployments")]
    pub struct Model {
        #[sea_orm(primary_key, auto_increment = false)]
        pub id: String,
        pub organization_id: String,
        pub name: String,
        pub folded_name: String,
        pub agent_id: String,
        /// Who created it. Its engines' tokens are listed as theirs.
        pub user_id: String,
        /// How the names of its Kubernetes objects begin. It outlasts a change of name.
        pub stem: String,
        /// Goes into its token, and is new at each start from rest.
        pub nonce: String,
        /// A [`crate::provisioning::rollout::Rollout`], as JSON.
        pub rollout: String,
    }

    crate::store::without_relations!();
}

/// Says that an engine token was given to a Pod of a deployment.
pub mod seat {
    use sea_orm::entity::prelude::*;

    #[derive(Clone, Debug, DeriveEntityModel)]
    #[sea_orm(table_name = "deployment_seats")]
    pub struct Model {
        /// The token's.
        #[sea_orm(primary_key, auto_increment = false)]
        pub id: String,
        pub organization_id: String,
        pub deployment_id: String,
        pub pod: String,
        pub created_at: i64,
    }

    crate::store::without_relations!();
}
