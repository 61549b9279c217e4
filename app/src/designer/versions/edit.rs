//! Edit: starting a draft from a published version.

use futures_util::FutureExt;
use leptos::prelude::*;
use leptos::task::spawn_local;
use millrace_protocol::{OpenDraft, TRASH_DAYS, Version};

use super::{Modal, Versions};
use crate::api::{self, Call, Remote, Submission};
use crate::kit::{Banner, Dialog, DialogActions, ErrorBanner, SubmitButton, Toasts, Tone};

impl Versions {
    /// Asks first, unless the draft simply follows the current version.
    pub fn edit(self, version: Version, toasts: Toasts) {
        if !untrack(|| self.is_current(&version) && self.draft_label.read().is_none()) {
            return self.open(Modal::Edit(version));
        }
        let request = self.open_draft(version.id, false);
        spawn_local(async move {
            match request.await {
                Ok(()) if !self.modal.is_disposed() => self.show(None),
                Ok(()) => {}
                Err(error) => toasts.error(error),
            }
        });
    }

    pub(super) fn open_draft(self, version: String, replace: bool) -> Call<()> {
        let draft = self.saver.draft();
        self.saver.news.set(None);
        let request = api::pipelines::open_draft(&draft.id(), &OpenDraft { version, replace });
        let request = async { request.await.map(drop) }.boxed_local();
        async move { if replace { draft.discard_by(request).await } else { draft.change_by(request).await } }
            .boxed_local()
    }
}

#[component]
pub fn EditDialog(version: Version, on_close: Callback<()>) -> impl IntoView {
    let (versions, submission) = (Versions::expect(), Submission::default());
    let (title, id) = (format!("Edit v{}", version.number), version.id.clone());
    let has_draft = move || versions.draft_label.read().is_some();
    let on_submit =
        move || submission.run(versions.open_draft(id.clone(), untrack(has_draft)), move |()| versions.show(None));
    let (pipeline, own) = (versions.saver.pipeline_id(), version.id.clone());
    let detail = Remote::new(move || api::pipelines::version(&pipeline, &own));
    let numbering = move || {
        let next = detail.with(|detail| detail.next_number.clone())?;
        let text = match versions.current.get().filter(|current| current.id != version.id) {
            None => format!("Your edits will be published as v{next}."),
            Some(Version { number: current, .. }) => format!(
                "This is not the current version. Your edits will be published as v{next}, which then becomes current; \
                 v{current} stays in the history."
            ),
        };
        Some(view! { <p>{text}</p> })
    };
    let replacing = move |label: String| {
        let text = format!(
            "There is a draft already, {label}, last changed by {}. There can be only one, so it moves to the trash, \
             where it can be restored for {TRASH_DAYS} days.",
            versions.saver.summary.read().updated_by
        );
        view! { <Banner tone=Tone::Warning><p>{text}</p></Banner> }
    };
    view! {
        <Dialog title on_close on_submit>
            {numbering}
            {move || versions.draft_label.get().map(replacing)}
            <ErrorBanner message=detail.message() />
            <ErrorBanner message=submission.message() />
            <DialogActions on_cancel=on_close>
                <Show when=has_draft>
                    <button type="button" class="btn" on:click=move |_| versions.show(None)>"Open the draft"</button>
                </Show>
                <SubmitButton busy=submission.busy>
                    {move || if has_draft() { "Replace the draft" } else { "Edit" }}
                </SubmitButton>
            </DialogActions>
        </Dialog>
    }
    .into_any()
}
