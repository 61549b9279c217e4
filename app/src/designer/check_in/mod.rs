//! Check In: publishing the draft as a version, once the authoring engine has looked at it.

mod check;
mod update;

use check::{Check, CheckOutcome};
use futures_util::future::OptionFuture;
use leptos::prelude::*;
use millrace_model::{PipelineKind, Verdict};
use millrace_protocol::{ApiError, Job, Publish, Version};
use update::UpdateDialog;

use super::draft::{CONFLICT, Draft, Saver};
use super::editor::Editor;
use super::issues::IssueList;
use super::test_run::TestRun;
use super::versions::Versions;
use super::yaml::Source;
use crate::api::{self, Call, Error, Submission};
use crate::kit::{Banner, Dialog, DialogActions, ErrorBanner, SubmitButton, TextField, Toasts, Tone, format};

#[component]
pub fn CheckInDialog(on_close: Callback<()>) -> impl IntoView {
    let (toasts, published) = (Toasts::expect(), RwSignal::new(None::<Version>));
    let on_published = Callback::new(move |(version, goes_on): (Version, bool)| {
        if goes_on {
            published.set(Some(version));
        } else {
            toasts.success(format!("Published as v{}.", version.number));
            on_close.run(());
        }
    });
    move || match published.get() {
        None => view! { <Request on_published on_close /> }.into_any(),
        Some(version) => view! { <UpdateDialog version on_close /> }.into_any(),
    }
}

/// `on_published` is told whether the author wants to go on and update what uses the pipeline.
#[component]
fn Request(on_published: Callback<(Version, bool)>, on_close: Callback<()>) -> impl IntoView {
    let (editor, saver, kind) = (Editor::expect(), Saver::expect(), Versions::expect().kind);
    let (submission, goes_on) = (Submission::default(), StoredValue::new(false));
    let [message, reason] = std::array::from_fn(|_| RwSignal::new(String::new()));
    let (yaml, test_run, stops_test_run) = (Source::expect(), TestRun::expect(), RwSignal::new(true));
    let obstacles = Memo::new(move |_| {
        let refusal = submission.error.read().as_ref().and_then(|error| error.verdict().cloned());
        let verdict = refusal.unwrap_or_else(|| editor.implicit_verdict.get());
        (!verdict.is_valid()).then(|| Verdict { warnings: Vec::new(), ..verdict })
    });
    let has_work = move || kind == PipelineKind::Pipeline || !editor.logic.read().tests.is_empty();
    let check = Check::run(Signal::derive(move || has_work() && obstacles.read().is_none()));
    let on_submit = move || {
        let Some(validation) = check.outcome.read_untracked().validation(reason.get_untracked()) else { return };
        let request = Publish { message: message.get_untracked(), revision: None, validation };
        let stopping = test_run.stopping().filter(|_| stops_test_run.get_untracked());
        submission.run(publish(saver.draft(), request, stopping), move |version| {
            saver.news.set(None);
            on_published.run((version, goes_on.get_value()));
        });
    };
    let refusal = move |verdict: Verdict| {
        let count = format::plural(verdict.blockers().count(), "issue");
        view! {
            <Banner tone=Tone::Warning>
                <p>"Mend "{count}" before this "{kind.noun()}" can be published. Your draft is kept."</p>
            </Banner>
            <IssueList verdict on_leave=on_close />
            <DialogActions>
                <button type="button" class="btn" on:click=move |_| on_close.run(())>"Back to the "{kind.noun()}</button>
            </DialogActions>
        }
        .into_any()
    };
    let form = move || {
        let (message_error, reason_error) = (submission.field_error("message"), submission.field_error("validation"));
        let is_waiting = Signal::derive(move || check.outcome.read().is_running());
        view! {
            <TextField
                label="Commit message"
                value=message
                placeholder="What changed, and why"
                required=true
                error=message_error
            />
            <Show when=move || yaml.is_refused()>
                <Banner tone=Tone::Warning><p>"The YAML panel holds text that is not applied, so it is not published."</p></Banner>
            </Show>
            <CheckOutcome check on_leave=on_close />
            <Show when=move || check.outcome.read().needs_override()>
                <TextField
                    label="Reason to publish anyway"
                    value=reason
                    hint="It is recorded with the version, along with the findings above."
                    required=true
                    error=reason_error
                />
            </Show>
            <Show when=move || test_run.is_going()>
                <label class="switch-row">
                    <input type="checkbox" bind:checked=stops_test_run />
                    <strong>"Stop the test run"</strong>
                    <span class="muted">"It is still going, and would read and write beside any job of this pipeline."</span>
                </label>
            </Show>
            <ErrorBanner message=submission.message() />
            <DialogActions on_cancel=on_close>
                <button
                    type="submit"
                    class="btn"
                    disabled=move || submission.busy.get() || is_waiting.get()
                    on:click=move |_| goes_on.set_value(false)
                >
                    "Publish and Close"
                </button>
                <SubmitButton busy=submission.busy disabled=is_waiting on:click=move |_| goes_on.set_value(true)>
                    "Publish and Update"
                </SubmitButton>
            </DialogActions>
        }
        .into_any()
    };
    let number = saver.draft().stored.read_untracked().next_number.clone();
    let description = match kind {
        PipelineKind::Pipeline => format!("Publishes the draft as v{number}, which jobs can run."),
        PipelineKind::Fragment => format!("Publishes the draft as v{number}, which pipelines can use."),
    };
    view! {
        <Dialog title="Check In" description on_close on_submit>{move || obstacles.get().map_or_else(form, refusal)}</Dialog>
    }
    .into_any()
}

/// Publishes exactly what is on screen: every edit is saved first, and a save from elsewhere makes it fail.
async fn publish(draft: Draft, request: Publish, stopping: Option<Call<Job>>) -> api::Result<Version> {
    let request = Publish { revision: Some(draft.save().await?), ..request };
    OptionFuture::from(stopping).await.transpose()?;
    draft.change_by(api::pipelines::publish(&draft.id(), &request)).await.map_err(|error| match error.field() {
        Some("revision") => {
            let message = "The draft was changed elsewhere just now. Cancel to see how, and then check it in again.";
            Error::Refused { status: CONFLICT, body: ApiError::new("conflict", message) }
        }
        _ => error,
    })
}
