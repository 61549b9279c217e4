//! Stopping a job.

use leptos::prelude::*;
use millrace_protocol::{Job, JobAction};

use super::{Actions, Pauses, wording};
use crate::api::Submission;
use crate::kit::*;

/// `action` is a stop, or a forced one.
#[component]
pub fn StopDialog(job: Job, action: JobAction, actions: Actions, on_close: Callback<()>) -> impl IntoView {
    let (words, submission) = (wording(action.into()), Submission::default());
    let pauses = Pauses::new(Signal::stored(vec![job.id.clone()]));
    let submit = move || {
        let (pausing, stopping) = (pauses.pause(), actions.perform(action, &job.id));
        let request = async move {
            pausing.await;
            stopping.await
        };
        submission.run(request, move |()| on_close.run(()));
    };
    let deadline = (action == JobAction::Stop).then(|| {
        let limit = format::plural(job.settings.stop_seconds as usize, "second");
        format!(" If that takes more than {limit}, the stop is forced.")
    });
    view! {
        <Dialog title=words.title(&format!("“{}”", job.name)) on_close on_submit=submit>
            <p class="muted">{words.consequence} {deadline}</p>
            {pauses.view()}
            <ErrorBanner message=submission.message() />
            <DialogActions on_cancel=on_close>
                <SubmitButton busy=submission.busy danger=words.danger>{words.label} {move || pauses.suffix()}</SubmitButton>
            </DialogActions>
        </Dialog>
    }
    .into_any()
}
