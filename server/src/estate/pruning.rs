//! The steps that delete what an estate neither holds nor uses.

use std::collections::HashSet;

use millrace_protocol::estate::{EstateAction, EstateKey, EstateKind};
use millrace_protocol::{Permission, Subject, TRASH_DAYS};

use super::applying::Applying;
use super::outcome::{Outcome, Stepped};
use crate::{access, jobs, schedules, templates};

impl Applying<'_> {
    /// Each comes before what it needs. `used` has the ids of what the estate's own things need.
    pub fn unwanted(&self, used: &HashSet<String>) -> Vec<EstateKey> {
        let of_used_jobs: HashSet<_> = used.iter().filter_map(|id| Some(&self.held.jobs.get(id)?.pipeline)).collect();
        let is_wanted = |key: &EstateKey, id: &String| {
            self.contents.things.contains_key(key) || used.contains(id) || of_used_jobs.contains(id)
        };
        self.held.ids.iter().rev().filter(|(key, id)| !is_wanted(key, id)).map(|(key, _)| key.clone()).collect()
    }

    pub async fn delete(&self, key: &EstateKey) -> Stepped {
        let (tx, hub, id) = (self.tx, self.hub, &self.held.ids[key]);
        let mut notes = Vec::new();
        match key.kind {
            EstateKind::Schedule => {
                access::require(tx, Subject::Schedule, id, Permission::Write).await?;
                schedules::delete(tx, id).await?;
            }
            EstateKind::Job => {
                Box::pin(jobs::delete(tx, hub, id)).await?;
                notes.push("Its runs, offsets and logs are deleted for good.".to_owned());
            }
            EstateKind::Template => {
                access::require(tx, Subject::Template, id, Permission::Write).await?;
                templates::delete(tx, hub, id).await?;
            }
            EstateKind::Pipeline | EstateKind::Fragment => {
                access::require(tx, Subject::Pipeline, id, Permission::Write).await?;
                let held = &self.held.pipelines[id];
                held.reserve(tx).await?;
                Box::pin(held.delete(tx, &hub.vault)).await?;
                let draft = self.drafter(held).await?.map(|author| format!(", with the draft that {author} saved"));
                notes.push(format!("It goes to the trash for {TRASH_DAYS} days{}.", draft.unwrap_or_default()));
            }
        }
        Ok(Outcome { action: EstateAction::Delete, notes, ..Outcome::default() })
    }
}
