//! The step for a pipeline or a fragment.

use std::collections::BTreeSet;

use millrace_model::Pipeline;
use millrace_protocol::estate::{EstateAction, EstateDifference, EstateKey, PipelineSpec};
use millrace_protocol::{Permission, Subject};

use super::applying::Applying;
use super::contents::Thing;
use super::outcome::{Stepped, check_hidden, check_wanted};
use super::portable::shown;
use super::{differences, omissions};
use crate::pipelines::kept;
use crate::{access, text};

impl Applying<'_> {
    pub async fn pipeline(&self, key: &EstateKey, spec: &PipelineSpec) -> Stepped {
        let (tx, held, secrets) = (self.tx, self.held.pipeline(key), self.contents.secrets(key));
        self.check_supplied(key)?;
        let (known, draft) = match held {
            Some(held) => (Some(held.document(tx).await?), held.draft(tx).await?),
            None => (None, None),
        };
        let known = draft.clone().filter(|_| spec.draft).or(known);
        let mut sealed = self.stored(&spec.document, secrets, known.as_ref()).await?;
        let mut outcome = self.tend_boxes(&mut sealed).await?;
        let earlier = if spec.draft { Vec::new() } else { self.versions_lacking(key, &sealed).await? };
        let labels = text::labels("labels", &spec.labels)?;

        let is_published = held.is_some_and(|held| held.current.is_some());
        let is_new = known.as_ref() != Some(&sealed) || !earlier.is_empty() || !(is_published || spec.draft);
        if is_new {
            let look = shown(tx, self.hub, &sealed).await?;
            check_hidden(secrets, &spec.document, &look)?;
            if let Some(known) = known.as_ref().filter(|known| **known != sealed) {
                outcome.differences = self.differences([known, &sealed], &look).await?;
            }
        }
        let Some(held) = held else {
            (outcome.id, outcome.action) =
                (kept::create(tx, &self.hub.vault, &sealed, &labels).await?, EstateAction::Create);
            return self.finish(key, outcome, spec, &earlier, &sealed).await;
        };
        outcome.id.clone_from(&held.id);
        let is_relabelled = BTreeSet::from_iter(&labels) != BTreeSet::from_iter(&held.labels);
        if !is_new && !is_relabelled {
            return Ok(outcome);
        }
        access::require(tx, Subject::Pipeline, &held.id, Permission::Write).await?;
        held.reserve(tx).await?;
        outcome.action = EstateAction::Change;
        if is_relabelled {
            held.relabel(tx, &labels).await?;
            outcome.differences.push(differences::one(
                "Labels",
                Some(&held.labels.join(", ")),
                Some(&labels.join(", ")),
            ));
        }
        if !is_new {
            return Ok(outcome);
        }
        if draft.as_ref() != Some(&sealed) {
            outcome.notes.extend(self.deal_with_draft(held, spec, &sealed).await?);
        }
        self.finish(key, outcome, spec, &earlier, &sealed).await
    }

    /// A values file knows a pipeline by its name alone, so a secret may be for a namesake or an earlier version.
    fn check_supplied(&self, key: &EstateKey) -> Stepped<()> {
        let (secrets, mut places) = (self.contents.secrets(key), Vec::new());
        for (key, thing) in self.contents.namesakes(key).into_iter().filter(|_| !secrets.is_empty()) {
            let own = if let Thing::Pipeline(entry) = thing { Some(&entry.spec.document) } else { None };
            let earlier = self.contents.earlier.get(key).into_iter().flatten().copied();
            places.extend(own.into_iter().chain(earlier).flat_map(omissions::left_out));
        }
        check_wanted(secrets, &places)
    }

    async fn differences(&self, stored: [&Pipeline; 2], new_look: &Pipeline) -> Stepped<Vec<EstateDifference>> {
        let old_look = shown(self.tx, self.hub, stored[0]).await?;
        let mut all = differences::of_documents(&old_look, new_look, self.hub.system.catalog());
        all.extend(differences::of_secrets(stored, [&old_look, new_look]));
        if all.is_empty() {
            all.push(differences::one("Written differently", None, Some("to the same effect")));
        }
        Ok(all)
    }
}
