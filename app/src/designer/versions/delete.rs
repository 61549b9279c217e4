//! Deleting the draft, one version, or the whole pipeline.

use leptos::prelude::*;
use millrace_protocol::{TRASH_DAYS, Version};

use super::Versions;
use crate::api::{self, Submission};
use crate::kit::{Dialog, DialogActions, ErrorBanner, SubmitButton, Toasts, unique_id};
use crate::pipelines::list_path;

#[derive(Clone, PartialEq)]
pub enum Doomed {
    Draft,
    Version(Version),
    Whole,
    /// The user chooses.
    VersionOrWhole(Version),
}

#[component]
pub fn DeleteDialog(doomed: Doomed, #[prop(into)] on_close: Callback<()>) -> impl IntoView {
    let (versions, toasts, submission) = (Versions::expect(), Toasts::expect(), Submission::default());
    let (name, noun) = (versions.saver.summary.get_untracked().name, versions.kind.noun());
    let doomed = untrack(|| widened(doomed, versions));
    let title = match &doomed {
        Doomed::Draft => "Delete the draft?".to_owned(),
        Doomed::Version(version) => format!("Delete v{}?", version.number),
        Doomed::Whole | Doomed::VersionOrWhole(_) => format!("Delete “{name}”?"),
    };
    let chosen = RwSignal::new(doomed.clone());
    let choices = match doomed {
        Doomed::VersionOrWhole(version) => {
            let (group, only) = (unique_id("doomed"), format!("Only v{}", version.number));
            let choice = |label: String, doomed: Doomed| {
                let (checked, choose) = (doomed == Doomed::Whole, move |_| chosen.set(doomed.clone()));
                view! { <label class="row"><input type="radio" name=group.clone() checked=checked on:change=choose />{label}</label> }
            };
            let choices = [choice(format!("The whole {noun}"), Doomed::Whole), choice(only, Doomed::Version(version))];
            Some(
                view! { <fieldset class="field"><legend class="sr-only">"What to delete"</legend>{choices}</fieldset> },
            )
        }
        _ => None,
    };
    let consequence = move || match chosen.get() {
        Doomed::Draft => format!(
            "The draft moves to the trash, where it can be restored for {TRASH_DAYS} days. The published versions stay."
        ),
        Doomed::Version(version) => {
            format!("v{} is deleted for good. A version that is in use cannot be.", version.number)
        }
        Doomed::Whole | Doomed::VersionOrWhole(_) => format!(
            "The {noun} moves to the trash with its draft and all its versions. It can be restored for {TRASH_DAYS} days."
        ),
    };
    let on_submit = move || {
        let (draft, id) = (versions.saver.draft(), versions.saver.pipeline_id());
        match chosen.get_untracked() {
            Doomed::Draft => {
                submission.run(async move { draft.discard_by(api::pipelines::delete_draft(&id)).await }, move |()| {
                    toasts.success("The draft is in the trash.");
                    on_close.run(());
                });
            }
            Doomed::Version(version) => {
                let request = api::pipelines::delete_version(&id, &version.id);
                let is_shown = versions.shown.get_untracked().is_some_and(|shown| shown.id == version.id);
                submission.run(async move { draft.change_by(request).await }, move |()| {
                    toasts.success(format!("v{} is deleted.", version.number));
                    versions.list.reload();
                    if is_shown && versions.is_pinned { versions.show(None) } else { on_close.run(()) }
                });
            }
            Doomed::Whole | Doomed::VersionOrWhole(_) => {
                let farewell = format!("“{name}” is in the trash.");
                submission.run(async move { draft.end_by(api::pipelines::delete(&id)).await }, move |()| {
                    toasts.success(farewell);
                    versions.go.run(list_path(versions.kind).to_owned());
                });
            }
        }
    };
    view! {
        <Dialog title on_close on_submit>
            {choices}
            <p class="muted">{consequence}</p>
            <ErrorBanner message=submission.message() />
            <DialogActions on_cancel=on_close>
                <SubmitButton busy=submission.busy danger=true>"Delete"</SubmitButton>
            </DialogActions>
        </Dialog>
    }
    .into_any()
}

/// Deleting all that is left of a pipeline deletes the pipeline.
fn widened(doomed: Doomed, versions: Versions) -> Doomed {
    let is_all = match &doomed {
        Doomed::Draft => versions.current.read().is_none(),
        Doomed::Version(_) | Doomed::VersionOrWhole(_) => {
            versions.draft_label.read().is_none() && versions.list.with(Vec::len).is_none_or(|count| count == 1)
        }
        Doomed::Whole => true,
    };
    if is_all { Doomed::Whole } else { doomed }
}
