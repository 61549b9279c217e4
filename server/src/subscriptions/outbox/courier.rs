//! Each hub's loop over the deliveries that are due.

use std::collections::HashMap;
use std::time::Duration;

use sea_orm::{ColumnTrait, EntityTrait, QueryFilter, QueryOrder, QuerySelect};
use tokio::task::{Id, JoinSet};
use tokio::time::sleep;
use tokio_util::sync::CancellationToken;

use super::attempts::{attempt, claim};
use crate::Hub;
use crate::error::Result;
use crate::subscriptions::entities::delivery::{self, Column};

const POLLING: Duration = Duration::from_millis(500);
const MAX_LANES_AT_ONCE: usize = 256;

/// Makes one attempt at a time in each lane, so a slow endpoint holds up only its own. The claims of attempts that
/// `shutdown` cuts short lapse by themselves.
pub async fn deliver(hub: &Hub, shutdown: &CancellationToken) {
    shutdown.run_until_cancelled(Box::pin(Courier::default().run(hub))).await;
}

#[derive(Default)]
struct Courier {
    tasks: JoinSet<()>,
    lanes: HashMap<Id, String>,
}

impl Courier {
    async fn run(mut self, hub: &Hub) {
        loop {
            if let Err(error) = self.start_due(hub).await {
                tracing::error!(%error, "cannot look for deliveries");
            }
            tokio::select! {
                Some(ended) = self.tasks.join_next_with_id() => {
                    self.lanes.remove(&ended.map_or_else(|panic| panic.id(), |(id, ())| id));
                }
                () = sleep(POLLING) => {}
            }
        }
    }

    async fn start_due(&mut self, hub: &Hub) -> Result<()> {
        let due = delivery::Entity::find().filter(Column::DueAt.lte(hub.store.now().await?));
        let due = due.filter(Column::Lane.is_not_in(self.lanes.values())).select_only();
        let oldest = due.columns([Column::OrganizationId, Column::Lane]).expr(Column::Id.min());
        let oldest = oldest.group_by(Column::OrganizationId).group_by(Column::Lane).order_by_asc(Column::Id.min());
        let oldest =
            oldest.limit((MAX_LANES_AT_ONCE - self.lanes.len()) as u64).into_tuple::<(String, String, String)>();
        for (organization, lane, id) in oldest.all(hub.store.read_unscoped()).await? {
            let Some(delivery) = claim(hub, &organization, &id).await? else { continue };
            let hub = hub.clone();
            let task = self.tasks.spawn(async move {
                if let Err(error) = attempt(&hub, &delivery).await {
                    tracing::error!(%error, delivery = delivery.id, "cannot record an attempt at a delivery");
                }
            });
            self.lanes.insert(task.id(), lane);
        }
        Ok(())
    }
}
