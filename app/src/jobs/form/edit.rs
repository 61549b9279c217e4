//! Editing a job.

use leptos::prelude::*;
use millrace_protocol::{EditJob, Job, JobAction, Subject};

use super::{ParameterFields, SettingsForm};
use crate::api::{self, Live, Remote, Submission};
use crate::kit::*;
use crate::page::loaded;

/// The fields start from what `job` is when the dialog opens. Only the warning of a restart follows it further.
#[component]
pub fn EditJobDialog(job: Memo<Job>, #[prop(into)] on_close: Callback<()>) -> impl IntoView {
    let (live, toasts, submission) = (Live::expect(), Toasts::expect(), Submission::default());
    let Job { id, name, parameters, settings, engine_type, .. } = job.get_untracked();
    let own_id = id.clone();
    let title = format!("Edit “{name}”");
    let (name, overrides, settings) = (RwSignal::new(name), RwSignal::new(parameters), RwSignal::new(settings));
    let restarts = Memo::new(move |_| {
        let job = job.read();
        let matters = job.settings.needs_restart_for(&settings.read()) || job.parameters != *overrides.read();
        matters && job.offers(JobAction::Stop)
    });
    let save = move || {
        let edit = EditJob { name: name.get(), parameters: overrides.get(), settings: settings.get() };
        let sequel = if restarts.get() { ", and restarts from where it left off" } else { "" };
        submission.run(api::jobs::edit(&id, &edit), move |job| {
            toasts.success(format!("“{}” is saved{sequel}.", job.name));
            live.refresh_one(Subject::Job, &job.id);
            on_close.run(());
        });
    };
    let fields = loaded(Remote::new(move || api::jobs::version(&own_id)), move |version| {
        view! {
            <TextField label="Name" value=name required=true error=submission.field_error("name") />
            <ParameterFields defaults=version.get().document.parameters overrides />
            <SettingsForm settings engine_type=Signal::stored(engine_type) submission />
            <DialogActions on_cancel=on_close>
                <Show when=move || restarts.get()>
                    <Banner tone=Tone::Warning>
                        <p>"The job is active. Saving this stops it, and starts it again from where it left off."</p>
                    </Banner>
                </Show>
                <ErrorBanner message=submission.message() />
                <SubmitButton busy=submission.busy>
                    {move || if restarts.get() { "Save and restart" } else { "Save" }}
                </SubmitButton>
            </DialogActions>
        }
        .into_any()
    });
    view! { <Dialog title wide=true on_close on_submit=save>{fields}</Dialog> }.into_any()
}
