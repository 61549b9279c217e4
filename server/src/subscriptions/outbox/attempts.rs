//! One attempt at a delivery: claiming it, keeping the claim, and recording the outcome.
//!
//! A claim only puts off the time at which the delivery is due. So if its hub dies, any other finds it due again soon.

use std::time::Duration;

use millrace_protocol::DeliveryStatus;
use sea_orm::ActiveValue::Set;
use sea_orm::{ColumnTrait, Condition, QueryFilter, UpdateMany};
use tokio::time::{sleep, timeout};
use tokio_util::task::AbortOnDropHandle;

use super::{announce, insert};
use crate::Hub;
use crate::error::{Error, Result};
use crate::store::{Actor, Tx, new_id};
use crate::subscriptions::composing::{Message, compose};
use crate::subscriptions::entities::delivery::{self, Column};
use crate::subscriptions::sending::Setback;

const CLAIM_MILLIS: i64 = 10_000;
const RENEWAL: Duration = Duration::from_secs(3);
const PATIENCE: Duration = Duration::from_secs(30);
const FIRST_WAIT: Duration = Duration::from_secs(2);
const LONGEST_WAIT: Duration = Duration::from_secs(3600);
const LONGEST_ASKED_WAIT: Duration = Duration::from_secs(24 * 3600);

/// Gives nothing if another hub was quicker.
pub async fn claim(hub: &Hub, organization: &str, id: &str) -> Result<Option<delivery::Model>> {
    let take = async |tx: &Tx| {
        let is_due = |row: &delivery::Model| row.due_at.is_some_and(|due_at| due_at <= tx.now);
        let Some(row) = tx.get(delivery::Entity, id).await?.filter(is_due) else { return Ok(None) };
        let as_read = Condition::all().add(Column::Attempts.eq(row.attempts)).add(Column::DueAt.eq(row.due_at));
        let row = claimed(tx, row);
        let (claim, attempts, due_at) = (Set(row.claim.clone()), Set(row.attempts), Set(row.due_at));
        tx.swap(tx.update(id, delivery::ActiveModel { claim, attempts, due_at, ..Default::default() }).filter(as_read))
            .await?;
        Ok(Some(row))
    };
    hub.store.write(&Actor::system(organization), take).await
}

/// For a delivery that the caller will [`attempt`] itself.
pub async fn insert_claimed(tx: &Tx, row: delivery::Model) -> Result<delivery::Model> {
    let row = claimed(tx, row);
    insert(tx, row.clone()).await.map(|()| row)
}

pub async fn attempt(hub: &Hub, row: &delivery::Model) -> Result<()> {
    let actor = Actor::system(&row.organization_id);
    let renewals = AbortOnDropHandle::new(tokio::spawn(keep_claim(hub.clone(), actor.clone(), row.clone())));
    let late = |_| Err(Setback::passing(format!("There was no answer within {} seconds.", PATIENCE.as_secs())));
    let outcome = timeout(PATIENCE, Box::pin(send(hub, &actor, row))).await.unwrap_or_else(late);
    drop(renewals);
    let record = async |tx: &Tx| {
        if update_claimed(tx, row, concluded(tx, row, &outcome)?).exec(tx).await?.rows_affected > 0 {
            announce(tx, &row.about).await?;
        }
        Ok(())
    };
    hub.store.write(&actor, record).await
}

fn claimed(tx: &Tx, row: delivery::Model) -> delivery::Model {
    delivery::Model { claim: Some(new_id()), attempts: row.attempts + 1, due_at: Some(tx.now + CLAIM_MILLIS), ..row }
}

fn update_claimed(tx: &Tx, row: &delivery::Model, values: delivery::ActiveModel) -> UpdateMany<delivery::Entity> {
    tx.update(&row.id, values).filter(Column::Claim.eq(row.claim.clone()))
}

async fn keep_claim(hub: Hub, actor: Actor, row: delivery::Model) {
    let renew = async |tx: &Tx| {
        let values = delivery::ActiveModel { due_at: Set(Some(tx.now + CLAIM_MILLIS)), ..Default::default() };
        Ok(update_claimed(tx, &row, values).exec(tx).await?)
    };
    loop {
        sleep(RENEWAL).await;
        if let Err(error) = hub.store.write(&actor, renew).await {
            tracing::warn!(%error, delivery = row.id, "cannot renew the claim on a delivery");
        }
    }
}

async fn send(hub: &Hub, actor: &Actor, row: &delivery::Model) -> Result<String, Setback> {
    let composed = async { compose(&hub.store.read(actor).await?, hub, row).await };
    match composed.await {
        Ok(Message::Call(call)) => hub.outbound.call(&row.id, *call).await,
        Ok(Message::Letter(letter)) => hub.outbound.post(&row.id, letter, &Vec::from_iter(row.reached.lines())).await,
        Err(Error::Refused(_, refusal)) => Err(Setback::lasting(refusal.message)),
        Err(error) => {
            tracing::error!(%error, delivery = row.id, "cannot compose a delivery");
            Err(Setback::passing("The hub failed. Its log has the cause."))
        }
    }
}

fn concluded(tx: &Tx, row: &delivery::Model, outcome: &Result<String, Setback>) -> Result<delivery::ActiveModel> {
    let (status, message, wait) = match outcome {
        Ok(message) => (DeliveryStatus::Delivered, message, None),
        Err(setback) if setback.is_lasting || row.attempts >= row.max_attempts => {
            (DeliveryStatus::Failed, &setback.message, None)
        }
        Err(setback) => (DeliveryStatus::Pending, &setback.message, Some(back_off(row.attempts, setback.retry_after))),
    };
    let newly_reached = outcome.as_ref().err().into_iter().flat_map(|setback| &setback.reached).map(String::as_str);
    Ok(delivery::ActiveModel {
        reached: Set(Vec::from_iter(row.reached.lines().chain(newly_reached)).join("\n")),
        status: Set(tx.encode(&status)?),
        outcome: Set(crate::text::tamed(message)),
        due_at: Set(wait.map(|wait| tx.now + wait.as_millis() as i64)),
        ended_at: Set(wait.is_none().then_some(tx.now)),
        claim: Set(None),
        ..Default::default()
    })
}

fn back_off(attempts: i64, asked: Option<Duration>) -> Duration {
    let tripled = FIRST_WAIT * 3_u32.pow((attempts - 1).clamp(0, 10) as u32);
    tripled.min(LONGEST_WAIT).max(asked.unwrap_or_default().min(LONGEST_ASKED_WAIT))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn waits_triple_up_to_an_hour_unless_the_endpoint_asks_for_more() {
        let waits: Vec<_> = (1..10).map(|attempts| back_off(attempts, None).as_secs()).collect();
        assert_eq!(waits, [2, 6, 18, 54, 162, 486, 1458, 3600, 3600]);
        let asked = [0, 90, u64::MAX].map(|seconds| back_off(1, Some(Duration::from_secs(seconds))).as_secs());
        assert_eq!(asked, [2, 90, 86_400]);
    }
}
