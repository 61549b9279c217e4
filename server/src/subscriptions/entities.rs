//! The tables of subscriptions and of the outbox.

pub mod subscription {
    use sea_orm::entity::prelude::*;

    #[derive(Clone, Debug, Default, DeriveEntityModel)]
    #[sea_orm(table_name = "subscriptions")]
    pub struct Model {
        #[sea_orm(primary_key, auto_increment = false)]
        pub id: String,
        pub organization_id: String,
        pub name: String,
        pub folded_name: String,
        /// A [`millrace_protocol::EventKind`], as JSON.
        pub event: String,
        pub condition_text: String,
        /// A [`millrace_protocol::SubscriptionAction`] without its secrets, as JSON.
        pub action: String,
        /// The vault's id of the whole webhook.
        pub secret_id: Option<String>,
        pub target: String,
        pub enabled: bool,
        pub saved_by: String,
        pub triggered_count: i64,
        pub last_delivery_id: Option<String>,
    }

    crate::store::without_relations!();
}

pub mod delivery {
    use sea_orm::entity::prelude::*;

    #[derive(Clone, Debug, Default, DeriveEntityModel)]
    #[sea_orm(table_name = "deliveries")]
    pub struct Model {
        #[sea_orm(primary_key, auto_increment = false)]
        pub id: String,
        pub organization_id: String,
        /// The subscription, job or report that sends it.
        pub about: String,
        /// The ids of all that someone must be able to read to learn of its event, with spaces between.
        pub things: String,
        /// A hub makes one attempt at a time in each lane.
        pub lane: String,
        pub summary: String,
        pub target: String,
        /// A [`crate::subscriptions::outbox::Payload`], as JSON.
        pub payload: String,
        /// A [`millrace_protocol::DeliveryStatus`], as JSON.
        pub status: String,
        pub outcome: String,
        /// The recipients who have got it although others have not, one to a line.
        pub reached: String,
        pub attempts: i64,
        pub max_attempts: i64,
        /// When any hub may next claim it. None once it has ended.
        pub due_at: Option<i64>,
        /// Names the attempt that is under way.
        pub claim: Option<String>,
        pub created_at: i64,
        pub ended_at: Option<i64>,
    }

    impl Model {
        pub fn things(&self) -> Vec<&str> {
            self.things.split(' ').collect()
        }
    }

    crate::store::without_relations!();
}
