//! Publishing the draft as a version.

use leptos::prelude::*;
use millrace_model::Verdict;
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
    let (editor, submission) = (Editor::expect(), Submission::default());
    let (message, published) = (RwSignal::new(String::new()), RwSignal::new(None::<Version>));
    // Publishing takes implicit validity alone: what the authoring engine lacks, a job's engine may have.
    let obstacles = Memo::new(move |_| {
        let refusal = submission.error.read().as_ref().and_then(|error| error.verdict().cloned());
        let verdict = refusal.unwrap_or_else(|| millrace_model::validate(&editor.logic.read(), &editor.catalog.read()));
        (!verdict.is_valid()).then(|| Verdict { warnings: Vec::new(), ..verdict })
    });
    let check_in = move || {
        let (draft, message) = (draft.clone(), message.get_untracked());
        let request = async move {
            let revision = Some(draft.save().await?);
            let version = api::pipelines::publish(&draft.id(), &Publish { message, revision }).await?;
            draft.stored.update(|stored| {
                stored.summary.published = Some(version.clone());
                stored.summary.has_draft = false;
            });
            Ok(version)
        };
        submission.run(request, move |version| published.set(Some(version)));
    };
    let on_submit = move || if published.read_untracked().is_some() { on_create_job.run(()) } else { check_in() };
    let close =
        move |text| view! { <button type="button" class="btn" on:click=move |_| on_close.run(())>{text}</button> };
    let content = move || match (published.get(), obstacles.get()) {
        (Some(version), _) => view! {
            <Banner tone=Tone::Success><p>"Published as v"{version.number}". Create a job to run it."</p></Banner>
            <DialogActions>{close("Done")}<SubmitButton busy=false>"Create Job"</SubmitButton></DialogActions>
        }
        .into_any(),
        (None, Some(verdict)) => {
            let count = format::plural(verdict.blockers().count(), "issue");
            view! {
                <Banner tone=Tone::Warning>
                    <p>"Mend "{count}" before this pipeline can be published. Your draft is kept."</p>
                </Banner>
                <IssueList verdict on_leave=on_close />
                <DialogActions>{close("Back to the pipeline")}</DialogActions>
            }
            .into_any()
        }
        (None, None) => view! {
            <TextField
                label="Message"
                value=message
                placeholder="What changed, and why"
                required=true
                error=submission.field_error("message")
            />
            <ErrorBanner message=submission.message() />
            <DialogActions on_cancel=on_close>
                <SubmitButton busy=submission.busy>"Check In"</SubmitButton>
            </DialogActions>
        }
        .into_any(),
    };
    view! {
        <Dialog title="Check In" description="Publishes the draft as a version that jobs can run." on_close on_submit>
            {content}
        </Dialog>
    }
    .into_any()
}
