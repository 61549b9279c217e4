//! Subscriptions to events, and the deliveries of webhooks and mail.

mod condition;
mod controls;
mod deliveries;
mod form;
mod inputs;
mod list;
mod page;
mod webhook;

pub use deliveries::Deliveries;
pub use list::SubscriptionsPage;
pub use page::SubscriptionPage;

fn subscription_path(id: &str) -> String {
    format!("/subscriptions/{id}")
}
