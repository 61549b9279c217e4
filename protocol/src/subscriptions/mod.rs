//! Subscriptions to events, and the deliveries of their webhooks and mail.

mod events;
mod webhook;

pub use events::*;
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};
pub use webhook::*;

use crate::Named;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct NewSubscription {
    pub name: String,
    pub event: EventKind,
    /// Such as [`JOB_FAILED`]. If it is blank, every event is sent.
    #[serde(default)]
    pub condition: String,
    pub action: SubscriptionAction,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum SubscriptionAction {
    Webhook(Box<Webhook>),
    Email(SubscriptionMail),
}

/// Its subject and body can hold `{{NAME}}`. One that is blank tells all about the event.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(default, deny_unknown_fields)]
pub struct SubscriptionMail {
    pub to: Vec<String>,
    pub subject: String,
    pub body: String,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Subscription {
    pub id: String,
    pub name: String,
    pub event: EventKind,
    pub condition: String,
    /// With `(kept)` in place of each secret.
    pub action: SubscriptionAction,
    /// The webhook's host, or the recipients.
    pub target: String,
    pub enabled: bool,
    /// It is told only of what both its owner and this user may read.
    pub saved_by: Named,
    /// Why no event can trigger it, even while it is enabled.
    pub problem: Option<String>,
    pub triggered_count: i64,
    pub last_delivery: Option<Delivery>,
}

/// One webhook call or one mail, with all the attempts at it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Delivery {
    pub id: String,
    /// The id of the subscription, job or report that sends it.
    pub about: String,
    /// What it tells of.
    pub summary: String,
    /// The webhook's host or name, or the recipients.
    pub target: String,
    pub status: DeliveryStatus,
    /// How the last attempt went.
    pub outcome: String,
    pub attempts: i64,
    pub created_at: i64,
    /// While it waits for an attempt.
    pub next_attempt_at: Option<i64>,
    pub ended_at: Option<i64>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum DeliveryStatus {
    Pending,
    Delivered,
    Failed,
}

impl DeliveryStatus {
    pub fn label(self) -> &'static str {
        match self {
            Self::Pending => "Pending",
            Self::Delivered => "Delivered",
            Self::Failed => "Failed",
        }
    }
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct DeliveryQuery {
    /// The id of a subscription, a job or a report. Without it, those of all that the caller may read.
    pub about: Option<String>,
    pub status: Option<DeliveryStatus>,
    pub offset: Option<u32>,
    /// 50 unless given, and 500 at most.
    pub limit: Option<u32>,
}
