//! Creating, editing, switching, testing and deleting subscriptions.

use millrace_protocol::{Delivery, NewSubscription, Subject, Subscription, SubscriptionAction, SubscriptionMail};
use sea_orm::ActiveValue::{NotSet, Set};
use sea_orm::{ActiveModelTrait, IntoActiveModel, PaginatorTrait};

use super::entities::{delivery, subscription};
use super::{condition, find, outbox, publishing, recipients, values, views, webhooks};
use crate::error::{Error, Result};
use crate::security::organizations;
use crate::store::{Actor, Tx, decode, new_id};
use crate::{Hub, access, events, text};

/// Each event looks at all that are for its kind, in the transaction that causes it.
const MAX_SUBSCRIPTIONS: u64 = 500;
const MAX_CONDITION_CHARS: usize = 2000;

pub async fn create(tx: &Tx, hub: &Hub, new: &NewSubscription) -> Result<Subscription> {
    tx.take_turn().await?;
    if tx.find(subscription::Entity).count(tx).await? >= MAX_SUBSCRIPTIONS {
        return Err(Error::conflict(format!(
            "An organization can have {MAX_SUBSCRIPTIONS} subscriptions. Delete one."
        )));
    }
    let (id, organization_id) = (new_id(), tx.organization());
    let row =
        filled(tx, hub, subscription::Model { id, organization_id, enabled: true, ..Default::default() }, new).await?;
    tx.insert(row.clone().into_active_model()).await?;
    access::enrol(tx, Subject::Subscription, &row.id, &tx.user()?).await?;
    record(tx, &row, new, "created").await
}

pub async fn edit(tx: &Tx, hub: &Hub, id: &str, new: &NewSubscription) -> Result<Subscription> {
    tx.take_turn().await?;
    let row = filled(tx, hub, find(tx, id).await?, new).await?;
    let all = row.clone().into_active_model().reset_all();
    tx.swap(tx.update(id, subscription::ActiveModel { triggered_count: NotSet, last_delivery_id: NotSet, ..all }))
        .await?;
    record(tx, &row, new, "edited").await
}

pub async fn switch(tx: &Tx, id: &str, enabled: bool) -> Result<Subscription> {
    tx.take_turn().await?;
    let row = find(tx, id).await?;
    if row.enabled != enabled {
        tx.swap(tx.update(id, subscription::ActiveModel { enabled: Set(enabled), ..Default::default() })).await?;
        events::append(tx, Subject::Subscription, id, &row.name, if enabled { "enabled" } else { "disabled" }).await?;
    }
    views::get(tx, id).await
}

pub async fn delete(tx: &Tx, hub: &Hub, id: &str) -> Result<()> {
    tx.take_turn().await?;
    let row = find(tx, id).await?;
    tx.delete(subscription::Entity, id).exec(tx).await?;
    outbox::forget(tx, id).await?;
    hub.vault.release(tx, id).await?;
    access::forget(tx, id).await?;
    events::append(tx, Subject::Subscription, id, &row.name, "deleted").await
}

/// Sends made-up values once, whatever the condition, and tells how that went.
pub async fn test(hub: &Hub, actor: &Actor, id: &str) -> Result<Delivery> {
    let queue = async |tx: &Tx| {
        let row = find(tx, id).await?;
        let values = values::samples(decode(&row.event)?, &organizations::own(tx).await?.name, tx.now);
        let delivery = delivery::Model { max_attempts: 1, ..publishing::delivery_of(tx, &row, &[id], values)? };
        let latest =
            subscription::ActiveModel { last_delivery_id: Set(Some(delivery.id.clone())), ..Default::default() };
        tx.swap(tx.update(id, latest)).await?;
        events::append(tx, Subject::Subscription, id, &row.name, "tested").await?;
        outbox::insert_claimed(tx, delivery).await
    };
    let delivery = hub.store.write(actor, queue).await?;
    outbox::attempt(hub, &delivery).await?;
    views::delivery(&hub.store.read(actor).await?, &delivery.id).await
}

async fn filled(tx: &Tx, hub: &Hub, row: subscription::Model, new: &NewSubscription) -> Result<subscription::Model> {
    let name = text::name("name", &new.name)?;
    let condition_text = text::within("condition", new.condition.trim(), MAX_CONDITION_CHARS)?;
    condition::check(&condition_text, new.event).map_err(|fault| Error::bad_request(fault).at("condition"))?;
    let (action, target, secret_id) = match &new.action {
        SubscriptionAction::Webhook(given) => {
            let webhook = webhooks::checked(given, webhooks::open(tx, hub, &row).await?.as_ref(), new.event)?;
            let (target, secret) = (webhooks::target(&webhook)?, webhooks::seal(tx, hub, &row.id, &webhook).await?);
            (SubscriptionAction::Webhook(Box::new(webhooks::without_secrets(webhook))), target, Some(secret))
        }
        SubscriptionAction::Email(mail) => {
            let mail = checked_mail(hub, mail, new)?;
            hub.vault.release(tx, &row.id).await?;
            (SubscriptionAction::Email(mail.clone()), mail.to.join(", "), None)
        }
    };
    let (event, action, saved_by, folded_name) =
        (tx.encode(&new.event)?, tx.encode(&action)?, tx.user()?, name.to_lowercase());
    Ok(subscription::Model { name, folded_name, event, condition_text, action, secret_id, target, saved_by, ..row })
}

fn checked_mail(hub: &Hub, mail: &SubscriptionMail, new: &NewSubscription) -> Result<SubscriptionMail> {
    outbox::require_mail(hub, "action.to")?;
    let to = recipients("action.to", &mail.to)?;
    if to.is_empty() {
        return Err(Error::bad_request("Name at least one recipient.").at("action.to"));
    }
    webhooks::template("action.subject", &mail.subject, new.event)?;
    webhooks::template("action.body", &mail.body, new.event)?;
    Ok(SubscriptionMail { to, ..mail.clone() })
}

async fn record(
    tx: &Tx,
    row: &subscription::Model,
    new: &NewSubscription,
    action: &'static str,
) -> Result<Subscription> {
    let detail = format!("{}, to {}.", new.event.label(), row.target);
    events::append_detailed(tx, Subject::Subscription, &row.id, &row.name, action, &detail).await?;
    views::get(tx, &row.id).await
}
