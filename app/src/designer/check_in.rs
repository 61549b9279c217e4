//! Publishing the draft as a version.

use leptos::prelude::*;
use millrace_model::{Verdict, validate};
use millrace_protocol::{Publish, Version};

use super::draft::Draft;
use super::editor::Editor;
use super::issues::IssueList;
use crate::api::{self, Submission};
use crate::kit::{Banner, Dialog, DialogActions, ErrorBanner, SubmitButton, TextField, Tone, format};

#[component]
pub fn CheckInDialog(
    draft: Draft,
    #[prop(into)] on_close: Callback<()>,
    #[prop(into)] on_create_job: Callback<()>,
) -> impl IntoView {
    let published = RwSignal::new(None::<Version>);
    move || match published.get() {
        None => view! { <Request draft=draft.clone() published on_close /> }.into_any(),
        Some(version) => view! {
            <Dialog title="Checked in" on_close on_submit=on_create_job>
                <Banner tone=Tone::Success><p>"Published as v"{version.number}". Create a job to run it."</p></Banner>
                <DialogActions>
                    <button type="button" class="btn" on:click=move |_| on_close.run(())>"Done"</button>
                    <button type="submit" class="btn primary" autofocus>"Create Job"</button>
                </DialogActions>
            </Dialog>
        }
        .into_any(),
    }
}

#[component]
fn Request(draft: Draft, published: RwSignal<Option<Version>>, on_close: Callback<()>) -> impl IntoView {
    let (editor, submission, message) = (Editor::expect(), Submission::default(), RwSignal::new(String::new()));
    // Publishing takes implicit validity alone: a directory that the authoring engine lacks, a job's engine may have.
    let obstacles = Memo::new(move |_| {
        let refusal = submission.error.read().as_ref().and_then(|error| error.verdict().cloned());
        let verdict = refusal.unwrap_or_else(|| validate(&editor.logic.read(), &editor.catalog.read()));
        (!verdict.is_valid()).then(|| Verdict { warnings: Vec::new(), ..verdict })
    });
    let on_submit = move || {
        submission.run(publish(draft.clone(), message.get_untracked()), move |version| published.set(Some(version)));
    };
    let refusal = move |verdict: Verdict| {
        let count = format::plural(verdict.blockers().count(), "issue");
        view! {
            <Banner tone=Tone::Warning>
                <p>"Mend "{count}" before this pipeline can be published. Your draft is kept."</p>
            </Banner>
            <IssueList verdict on_leave=on_close />
            <DialogActions>
                <button type="button" class="btn" on:click=move |_| on_close.run(())>"Back to the pipeline"</button>
            </DialogActions>
        }
        .into_any()
    };
    let form = move || {
        let error = submission.field_error("message");
        view! {
            <TextField label="Message" value=message placeholder="What changed, and why" required=true error />
            <ErrorBanner message=submission.message() />
            <DialogActions on_cancel=on_close>
                <SubmitButton busy=submission.busy>"Check In"</SubmitButton>
            </DialogActions>
        }
        .into_any()
    };
    view! {
        <Dialog title="Check In" description="Publishes the draft as a version that jobs can run." on_close on_submit>
            {move || obstacles.get().map_or_else(form, refusal)}
        </Dialog>
    }
}

/// Publishes exactly what is on screen: every edit is saved first, and a save from elsewhere makes it fail.
async fn publish(draft: Draft, message: String) -> api::Result<Version> {
    let revision = Some(draft.save().await?);
    let version = api::pipelines::publish(&draft.id(), &Publish { message, revision }).await?;
    draft.stored.update(|stored| {
        stored.summary.published = Some(version.clone());
        stored.summary.has_draft = false;
    });
    Ok(version)
}
