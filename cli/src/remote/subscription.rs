//! `millrace subscription`.

mod options;

use anyhow::{Result, bail};
use clap::Subcommand;
use millrace_protocol::{
    Delivery, DeliveryQuery, DeliveryStatus, EventKind, NewSubscription, Page, Subscription, SubscriptionAction,
};
use reqwest::Method;
use serde_json::{Map, json};

use self::options::Options;
use super::names::{Kind, Names};
use super::{Client, Verb};
use crate::output::{self, BadUsage};

#[derive(Subcommand)]
pub enum SubscriptionVerb {
    /// List the subscriptions
    List,
    /// List the events, with the values that conditions and templates can use
    Events,
    /// Create a subscription; it takes --name, --event, and one of --webhook, --slack, --teams and --email
    Create(Options),
    /// Change a subscription
    Edit {
        id: String,
        #[command(flatten)]
        options: Options,
    },
    /// Show a subscription
    Show { id: String },
    /// Let events trigger it
    Enable { id: String },
    /// Keep events from triggering it
    Disable { id: String },
    /// Send a made-up event, and fail unless it is delivered
    Test { id: String },
    /// List the latest deliveries
    Deliveries {
        /// Only those of this subscription, job or report
        #[arg(long, value_name = "ID")]
        about: Option<String>,
        /// Only those that have been given up
        #[arg(long)]
        failed: bool,
        /// How many, up to 500
        #[arg(long, value_name = "N", default_value_t = 50)]
        limit: u32,
    },
    /// Have a failed or waiting delivery tried now
    Retry { delivery: String },
    /// Delete a subscription with its deliveries
    Delete { id: String },
}

impl Verb for SubscriptionVerb {
    fn names(&mut self) -> Names<'_> {
        match self {
            Self::Edit { id, .. }
            | Self::Show { id }
            | Self::Enable { id }
            | Self::Disable { id }
            | Self::Test { id }
            | Self::Delete { id } => Kind::Subscription.one(id),
            Self::List | Self::Events | Self::Create(_) | Self::Deliveries { .. } | Self::Retry { .. } => Names::new(),
        }
    }

    async fn run(self, hub: &Client, json: bool) -> Result<()> {
        let post = |path: &[&str]| hub.request(Method::POST, path);
        match self {
            Self::List => list(&hub.list(&["subscriptions"]).await?, json),
            Self::Events => events(json),
            Self::Create(options) => {
                let (Some(name), Some(event), true) = (options.name.clone(), options.event, options.has_action())
                else {
                    bail!(BadUsage("give --name, --event, and one of --webhook, --slack, --teams and --email".into()));
                };
                let action = SubscriptionAction::Webhook(Box::default());
                let new = options.apply(NewSubscription { name, event, condition: String::new(), action })?;
                show(&hub.send(post(&["subscriptions"]).json(&new)).await?, json)
            }
            Self::Edit { id, options } => {
                let Subscription { name, event, condition, action, .. } = hub.get(&["subscriptions", &id]).await?;
                let new = options.apply(NewSubscription { name, event, condition, action })?;
                show(&hub.send(hub.request(Method::PUT, &["subscriptions", &id]).json(&new)).await?, json)
            }
            Self::Show { id } => show(&hub.get(&["subscriptions", &id]).await?, json),
            Self::Enable { id } => show(&hub.send(post(&["subscriptions", &id, "enable"])).await?, json),
            Self::Disable { id } => show(&hub.send(post(&["subscriptions", &id, "disable"])).await?, json),
            Self::Test { id } => {
                let delivery: Delivery = hub.send(post(&["subscriptions", &id, "test"])).await?;
                output::either(json, &delivery, format_args!("{}  {}", delivery.id, delivery.status.label()))?;
                if delivery.status == DeliveryStatus::Delivered { Ok(()) } else { bail!(delivery.outcome) }
            }
            Self::Deliveries { about, failed, limit } => {
                let status = failed.then_some(DeliveryStatus::Failed);
                let query = DeliveryQuery { about, status, offset: None, limit: Some(limit) };
                let page: Page<_> = hub.send(hub.request(Method::GET, &["deliveries"]).query(&query)).await?;
                deliveries(&page.items, json)
            }
            Self::Retry { delivery } => {
                let delivery: Delivery = hub.send(post(&["deliveries", &delivery, "retry"])).await?;
                Ok(output::either(json, &delivery, format_args!("queued {}", delivery.id))?)
            }
            Self::Delete { id } => {
                hub.succeed(hub.request(Method::DELETE, &["subscriptions", &id])).await?;
                Ok(output::either(json, &json!({"deleted": id}), format_args!("deleted {id}"))?)
            }
        }
    }
}

fn list(subscriptions: &[Subscription], json: bool) -> Result<()> {
    if json {
        return Ok(output::json(&subscriptions)?);
    }
    let row = |one: &Subscription| {
        let latest = one.last_delivery.as_ref().map_or("", |delivery| delivery.status.label());
        [&one.id, &one.name, &output::word(&one.event), standing(one), &one.target, latest].map(str::to_owned)
    };
    Ok(output::table(["ID", "NAME", "EVENT", "STATUS", "TO", "LATEST"], subscriptions.iter().map(row))?)
}

fn events(json: bool) -> Result<()> {
    let events = EventKind::ALL.map(|kind| (output::word(&kind), kind.names()));
    if json {
        return Ok(output::json(&Map::from_iter(events.map(|(event, names)| (event, names.into()))))?);
    }
    Ok(output::table(["EVENT", "VALUES"], events.map(|(event, names)| [event, names.join(" ")]))?)
}

fn show(subscription: &Subscription, json: bool) -> Result<()> {
    let Subscription { id, name, event, condition, target, triggered_count, .. } = subscription;
    let mut text = format!("{id}  {name}\n  {}; {} {condition}", standing(subscription), output::word(event));
    text += &format!("\n  to {target}\n  times triggered: {triggered_count}");
    text.extend(subscription.problem.iter().map(|problem| format!("\n  {problem}")));
    if let Some(latest) = &subscription.last_delivery {
        text += &format!("\n  latest: {}. {}", latest.status.label(), latest.outcome);
    }
    Ok(output::either(json, subscription, text)?)
}

fn deliveries(deliveries: &[Delivery], json: bool) -> Result<()> {
    if json {
        return Ok(output::json(&deliveries)?);
    }
    let row = |one: &Delivery| {
        let (queued, attempts) = (output::moment(one.created_at), one.attempts.to_string());
        [&one.id, &queued, one.status.label(), &attempts, &one.target, &one.summary, &one.outcome].map(str::to_owned)
    };
    Ok(output::table(["ID", "QUEUED", "STATUS", "ATTEMPTS", "TO", "ABOUT", "OUTCOME"], deliveries.iter().map(row))?)
}

fn standing(subscription: &Subscription) -> &'static str {
    match (subscription.enabled, &subscription.problem) {
        (false, _) => "disabled",
        (true, Some(_)) => "blocked",
        (true, None) => "enabled",
    }
}
