//! Asking before something that cannot be undone.

use leptos::prelude::*;

use crate::api::{Call, Submission};
use crate::kit::{Dialog, DialogActions, ErrorBanner, SubmitButton};

/// Sends `request` once the user confirms, then runs `on_done` and closes. A refusal is shown in the dialog.
#[component]
pub fn ConfirmDialog(
    title: String,
    consequence: &'static str,
    /// The label of the confirming button.
    action: &'static str,
    /// Nothing is lost by it, so the button is not red.
    #[prop(optional)]
    harmless: bool,
    #[prop(into)] request: Callback<(), Call<()>>,
    #[prop(into)] on_done: Callback<()>,
    #[prop(into)] on_close: Callback<()>,
) -> impl IntoView {
    let submission = Submission::default();
    let confirm = move || {
        submission.run(request.run(()), move |()| {
            on_done.run(());
            on_close.try_run(());
        });
    };
    view! {
        <Dialog title on_close on_submit=confirm>
            <p class="muted">{consequence}</p>
            <ErrorBanner message=submission.message() />
            <DialogActions on_cancel=on_close>
                <SubmitButton busy=submission.busy danger=!harmless>{action}</SubmitButton>
            </DialogActions>
        </Dialog>
    }
}
