//! Subscriptions, and the webhooks and mail that go out through the outbox. All of it goes to servers of the test's own.

mod endpoint;
mod events;
mod forms;
mod mail;
mod notifications;
mod outbox;
mod webhooks;

use millrace_protocol::{Delivery, DeliveryStatus, Page, Subscription};
use serde_json::{Value, json};

use crate::harness::{Client, World, copying, eventually};

const COMMITTED: &str = "pipeline_committed";

fn webhook(url: &str) -> Value {
    json!({"type": "webhook", "url": url})
}

/// The first object, with the members of the second.
fn with(mut object: Value, more: Value) -> Value {
    object.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
    object
}

fn new(event: &str, action: Value) -> Value {
    json!({"name": "Watch", "event": event, "action": action})
}

async fn subscribe(user: &Client, event: &str, action: Value) -> String {
    user.post("/subscriptions", new(event, action)).await.ok::<Subscription>().id
}

async fn commit(user: &Client, name: &str) -> String {
    user.published(&copying(name)).await
}

async fn test(user: &Client, id: &str) -> Delivery {
    user.post(&format!("/subscriptions/{id}/test"), Value::Null).await.ok()
}

/// Oldest first.
async fn deliveries(user: &Client, about: &str) -> Vec<Delivery> {
    let page: Page<Delivery> = user.get(&format!("/deliveries?about={about}")).await.ok();
    page.items.into_iter().rev().collect()
}

/// Waits until there are some, and all have ended.
async fn settled(user: &Client, about: &str) -> Vec<Delivery> {
    eventually("the deliveries to end", async || {
        let all = deliveries(user, about).await;
        !all.is_empty() && all.iter().all(|delivery| delivery.status != DeliveryStatus::Pending)
    })
    .await;
    deliveries(user, about).await
}

async fn allowing(mut world: World, entries: &[&str]) -> World {
    world.config.outbound.webhook_allow = entries.iter().map(|entry| entry.to_string()).collect();
    world.restart().await
}

/// What the mail server has taken for a domain, which each test makes up for itself.
fn mailbox(domain: &str) -> Vec<Value> {
    let path = format!("{}/{domain}", std::env::var("MILLRACE_TEST_SMTP_MAIL").unwrap());
    std::fs::read_to_string(path).unwrap_or_default().lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

fn fresh_domain() -> String {
    format!("{}.test", uuid::Uuid::new_v4().simple())
}
