//! Single sign-on by OpenID Connect: the authorization code flow, with PKCE.

mod arrival;
mod flow;
mod provider;
mod routes;
mod settings;

pub use routes::{public_routes, routes};
pub use settings::{Domains, check_password_allowed, domains, is_offered, maps_group, turn_off};

mod entities {
    /// An organization has one while its single sign-on is on.
    pub mod provider {
        use sea_orm::entity::prelude::*;

        #[derive(Clone, Debug, DeriveEntityModel)]
        #[sea_orm(table_name = "sso_providers")]
        pub struct Model {
            /// The organization's.
            #[sea_orm(primary_key, auto_increment = false)]
            pub id: String,
            pub organization_id: String,
            /// [`millrace_protocol::SsoSettings`], as JSON.
            pub settings: String,
            /// Of the client secret, in the vault.
            pub secret_id: Option<String>,
        }

        crate::store::without_relations!();
    }

    pub mod domain {
        use sea_orm::entity::prelude::*;

        #[derive(Clone, Debug, DeriveEntityModel)]
        #[sea_orm(table_name = "sso_domains")]
        pub struct Model {
            #[sea_orm(primary_key, auto_increment = false)]
            pub domain: String,
            pub organization_id: String,
        }

        crate::store::without_relations!();
    }
}
