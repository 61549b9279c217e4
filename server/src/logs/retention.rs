//! Keeping each log to its length.

use std::collections::{BTreeSet, HashMap};

use millrace_protocol::LOG_LINES_PER_ENGINE;
use sea_orm::{ColumnTrait, Condition, EntityTrait, QueryFilter, QueryOrder, QuerySelect};

use super::{Owner, forget, line};
use crate::error::Result;
use crate::store::{Actor, Store};
use crate::{engines, jobs};

/// Finding a log's end means counting its lines, so that is done only once it has grown by this many.
const SLACK: u64 = 200;

/// How many lines this hub has added to each log since it last trimmed it, by organization and owner.
#[derive(Default)]
pub struct Growth {
    added: HashMap<(String, Owner), u64>,
    due: Vec<(String, Owner)>,
}

impl Growth {
    /// The hourly pruning catches up with whatever is forgotten here.
    const MAX_LOGS: usize = 50_000;

    pub fn note(&mut self, organization: &str, owner: Owner) {
        if self.added.len() >= Self::MAX_LOGS {
            self.added.clear();
        }
        let log = (organization.to_owned(), owner);
        let added = self.added.entry(log.clone()).or_default();
        *added += 1;
        if *added == SLACK {
            self.due.push(log);
        }
    }

    pub async fn trim_those_due(&mut self, store: &Store) -> Result<()> {
        while let Some(log) = self.due.pop() {
            self.added.remove(&log);
            trim(store, &Actor::system(&log.0), &log.1).await?;
        }
        Ok(())
    }
}

/// Trims every log, and deletes those whose last lines arrived while their job or engine was being deleted.
pub async fn prune(store: &Store) -> Result<()> {
    let owners = [line::Column::OrganizationId, line::Column::OwnerId];
    let logs = line::Entity::find().select_only().columns(owners).column_as(line::Column::Id.count(), "length");
    let logs = logs.group_by(line::Column::OrganizationId).group_by(line::Column::OwnerId);
    let mut lengths = HashMap::<_, Vec<_>>::new();
    for (organization, owner, length) in logs.into_tuple::<(String, String, i64)>().all(store.read_unscoped()).await? {
        lengths.entry(organization).or_default().push((owner, length.cast_unsigned()));
    }
    for (organization, logs) in lengths {
        let actor = Actor::system(&organization);
        let (jobs, engines): (_, BTreeSet<_>) = {
            let tx = store.read(&actor).await?;
            let jobs = jobs::existing(&tx, logs.iter().map(|(owner, _)| owner.clone()).collect()).await?;
            (jobs, engines::fleet(&tx).await?.into_iter().map(|engine| engine.id).collect())
        };
        for (id, length) in logs {
            if !jobs.contains(&id) && !engines.contains(&id) {
                store.write(&actor, async |tx| forget(tx, &id).await).await?;
            } else if length > LOG_LINES_PER_ENGINE {
                trim(store, &actor, &if jobs.contains(&id) { Owner::Job(id) } else { Owner::Engine(id) }).await?;
            }
        }
    }
    Ok(())
}

async fn trim(store: &Store, actor: &Actor, owner: &Owner) -> Result<()> {
    let owned = line::Column::OwnerId.eq(owner.id());
    let first_too_old: Option<String> = {
        let tx = store.read(actor).await?;
        let ids = tx.find(line::Entity).filter(owned.clone()).select_only().column(line::Column::Id);
        ids.order_by_desc(line::Column::Id).offset(owner.lines_kept()).limit(1).into_tuple().one(&tx).await?
    };
    let Some(id) = first_too_old else { return Ok(()) };
    let too_old = Condition::all().add(owned).add(line::Column::Id.lte(id));
    store.write(actor, async |tx| Ok(tx.delete_all(line::Entity).filter(too_old.clone()).exec(tx).await?)).await?;
    Ok(())
}
