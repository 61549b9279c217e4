//! Making a document the current version, after the earlier ones that the estate needs, and with no draft lost.

use std::collections::BTreeSet;

use millrace_model::Pipeline;
use millrace_protocol::estate::{EstateKey, EstateKind, PipelineSpec};

use super::applying::Applying;
use super::outcome::{Halt, Outcome, Stepped, missing_secrets};
use super::portable::logic;
use crate::pipelines::kept::{self, Kept};
use crate::security::users;

const EARLIER: &str = "An earlier version that the folder uses";

impl Applying<'_> {
    /// Those that the estate needs, and that are neither on the hub nor the document itself.
    pub async fn versions_lacking(&self, key: &EstateKey, sealed: &Pipeline) -> Stepped<Vec<Pipeline>> {
        let (secrets, mut lacking) = (self.contents.secrets(key), Vec::new());
        let homes = match key.kind {
            EstateKind::Fragment => self.held.namesakes(key),
            _ => Vec::from_iter(self.held.ids.get(key)),
        };
        'versions: for wanted in self.contents.earlier.get(key).cloned().unwrap_or_default() {
            let wanted = Pipeline { kind: sealed.kind, name: sealed.name.clone(), ..wanted.clone() };
            let mut version = self.stored(&wanted, secrets, Some(sealed)).await.map_err(|halt| halt.about(EARLIER))?;
            if lacking.iter().chain([sealed]).any(|known| logic(known) == logic(&version)) {
                continue;
            }
            for home in &homes {
                if self.version_like(home, &wanted, secrets).await?.is_some() {
                    continue 'versions;
                }
            }
            version.arrange_if_needed();
            lacking.push(version);
        }
        Ok(lacking)
    }

    /// Publishes the earlier versions first, since the last to be published is the current one.
    pub async fn finish(
        &self,
        key: &EstateKey,
        mut outcome: Outcome,
        spec: &PipelineSpec,
        earlier: &[Pipeline],
        sealed: &Pipeline,
    ) -> Stepped {
        if spec.draft {
            let lack =
                if missing_secrets(sealed).is_empty() { "" } else { ", and lacks the secrets that are left out" };
            outcome.notes.push(format!("It stays a draft{lack}."));
            return Ok(outcome);
        }
        // Its own problems come first, since they can be placed in a file.
        let mut versions = vec![("It", sealed, self.findings(key, sealed).await?)];
        for version in earlier.iter().rev() {
            versions.push((EARLIER, version, self.findings(key, version).await.map_err(|halt| halt.about(EARLIER))?));
        }
        for (subject, version, findings) in versions.into_iter().rev() {
            let (vault, message) = (&self.hub.vault, &self.wish.message);
            let number = kept::publish(self.tx, vault, &outcome.id, version, message, &findings).await?;
            let flaw = findings
                .first()
                .map(|first| format!(", for the drafts that hold it, although it is not valid: {first}"));
            outcome.notes.push(format!("{subject} is published as v{number}{}", flaw.as_deref().unwrap_or(".")));
        }
        Ok(Outcome { is_published: true, ..outcome })
    }

    /// A note for each job and template of the pipeline that no step is about.
    pub fn left_behind(&self, pipeline: &str, stepped: &BTreeSet<EstateKey>) -> Vec<String> {
        let note = |(key, id): (&EstateKey, &String)| {
            let job = self.held.jobs.get(id).filter(|job| job.pipeline == pipeline && !stepped.contains(key))?;
            Some(format!("The {key} stays on v{}, as it is not among the files applied.", job.version.name))
        };
        self.held.ids.iter().filter_map(note).collect()
    }

    /// Refuses what is not valid, but for a fragment that only drafts hold: even a draft's box must name a version.
    async fn findings(&self, key: &EstateKey, sealed: &Pipeline) -> Stepped<Vec<String>> {
        let verdict = kept::judge(self.tx, &self.hub.vault, sealed).await?;
        if !self.contents.is_for_drafts_alone(key) {
            Halt::unless_none(missing_secrets(sealed))?;
            Halt::unless_valid(sealed, &verdict, self.hub.system.catalog())?;
        }
        Ok(verdict.blockers().map(ToString::to_string).collect())
    }

    /// Says what becomes of a draft that is not the document.
    pub async fn deal_with_draft(
        &self,
        held: &Kept,
        spec: &PipelineSpec,
        sealed: &Pipeline,
    ) -> Stepped<Option<String>> {
        let author = self.drafter(held).await?;
        let note = match (&author, self.wish.replace_drafts) {
            (None, _) => None,
            (Some(author), true) => Some(format!("The draft that {author} saved goes to the trash.")),
            (Some(author), false) if spec.draft => {
                let remedy = "Pull it, or have it moved to the trash with --replace-drafts";
                return Err(Halt::at("name", format!("This would replace the draft that {author} saved. {remedy}.")));
            }
            (Some(author), false) => {
                return Ok(Some(format!("The draft that {author} saved stays as it is, without these changes.")));
            }
        };
        if spec.draft || author.is_some() {
            held.replace_draft(self.tx, &self.hub.vault, sealed).await?;
        }
        Ok(note)
    }

    /// The name of whoever saved its draft.
    pub async fn drafter(&self, held: &Kept) -> Stepped<Option<String>> {
        let Some(user) = &held.drafted_by else { return Ok(None) };
        Ok(Some(users::names(self.tx, [user.clone()].into()).await?.remove(user).unwrap_or_default()))
    }
}
