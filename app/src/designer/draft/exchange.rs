//! Sending a draft's edits to the hub, and taking up what the hub holds.

use std::sync::Arc;

use leptos::prelude::*;
use millrace_model::merge::Merge;
use millrace_protocol::{PipelineDetail, SaveDraft};

use super::{CONFLICT, Draft, NOT_FOUND, Trouble};
use crate::api::{self, Error};
use crate::canvas::place_if_unplaced;

impl Draft {
    pub(super) async fn send_all(&self) -> api::Result<()> {
        loop {
            match self.trouble.get_untracked() {
                // The author has undone their side of it.
                Some(Trouble::Conflict(theirs)) if !self.has_unsaved_edits() => {
                    self.adopt(Arc::unwrap_or_clone(theirs))
                }
                _ => self.refusal().map_or(Ok(()), Err)?,
            }
            if !self.has_unsaved_edits() {
                return Ok(());
            }
            let revision = self.stored.read_untracked().revision;
            if let Err(error) = self.send(revision).await {
                if matches!(error.status(), Some(NOT_FOUND | CONFLICT)) {
                    self.catch_up().await?;
                }
                if self.stored.read_untracked().revision == revision {
                    return Err(self.refusal().unwrap_or(error));
                }
            }
        }
    }

    async fn send(&self, revision: i64) -> api::Result<()> {
        let document = self.unanswered.get_value().unwrap_or_else(|| self.document.get_untracked());
        let request = SaveDraft { revision, document };
        let answer = api::pipelines::save_draft(&self.id(), &request).await;
        let sent = request.document;
        self.unanswered.set_value(answer.as_ref().is_err_and(Error::is_unreachable).then(|| sent.clone()));
        let answer = answer?;
        if answer.document != sent {
            // The hub has put references in place of secrets. One that was retyped meanwhile stays as typed.
            let (mine, catalog) = (self.document.get_untracked(), self.catalog.get_value());
            let merge = Merge { base: &sent, mine: &mine, theirs: &answer.document, catalog: &catalog };
            self.document.set(merge.document(&[]));
        }
        self.stored.set(answer);
        Ok(())
    }

    /// What the hub holds now; none if the pipeline is gone.
    pub(super) async fn fetch(&self) -> api::Result<Option<PipelineDetail>> {
        match api::pipelines::get(&self.id()).await {
            Ok(mut detail) => {
                place_if_unplaced(&mut detail.document);
                Ok(Some(detail))
            }
            Err(error) if error.status() == Some(NOT_FOUND) => Ok(None),
            Err(error) => Err(error),
        }
    }

    pub(super) async fn catch_up(&self) -> api::Result<()> {
        match self.fetch().await? {
            Some(theirs) => self.reconcile(theirs),
            None => self.set_trouble(Some(Trouble::Gone)),
        }
        Ok(())
    }

    /// Takes up what the hub holds, unless that would lose an edit on either side.
    pub(super) fn reconcile(&self, theirs: PipelineDetail) {
        let is_same_base = self.stored.with_untracked(|base| {
            base.revision == theirs.revision || (theirs.summary.has_draft && base.document == theirs.document)
        });
        if is_same_base {
            // This tab's own copy may differ in the positions that it gave to unplaced stages.
            self.stored.update(|stored| *stored = PipelineDetail { document: stored.document.clone(), ..theirs });
            self.set_trouble(None);
        } else if !self.has_unsaved_edits() || *self.document.read_untracked() == theirs.document {
            self.adopt(theirs);
        } else {
            self.unanswered.set_value(None);
            self.set_trouble(Some(Trouble::Conflict(Arc::new(theirs))));
        }
    }

    pub(super) fn adopt(&self, theirs: PipelineDetail) {
        if *self.document.read_untracked() != theirs.document {
            self.document.set(theirs.document.clone());
            self.replaced.notify();
        }
        self.stored.set(theirs);
        self.unanswered.set_value(None);
        self.set_trouble(None);
        self.update_stash();
    }
}
