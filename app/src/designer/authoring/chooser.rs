//! The Authoring icon: which engine is in use, and the way to another.

use icondata_lu::LuServer;
use leptos::prelude::*;
use millrace_protocol::SYSTEM_ENGINE;

use super::{Authoring, Contact};
use crate::api::{self, Submission};
use crate::designer::commands::{Command, Commands};
use crate::engines::AuthoringChoice;
use crate::kit::{Dialog, DialogActions, ErrorBanner, SubmitButton, Tone};

#[component]
pub fn EngineChooser() -> impl IntoView {
    let (authoring, is_open) = (Authoring::expect(), RwSignal::new(false));
    Commands::expect().add(Command::new("Select an Authoring Engine", LuServer, move || is_open.set(true)));
    let light = move || match authoring.contact.get() {
        Contact::Ready => Tone::Success,
        Contact::Connecting | Contact::System => Tone::Neutral,
        Contact::NoEngine | Contact::Unfit(_) | Contact::Lost(_) => Tone::Danger,
    };
    view! {
        <button
            type="button"
            class="btn ghost"
            aria-label="Authoring engine"
            aria-haspopup="dialog"
            title=move || format!("Authoring engine: {}", authoring.name())
            on:click=move |_| is_open.set(true)
        >
            <span class=move || format!("engine-light {}", light().class())></span>
            <span class="engine-name truncate">{move || authoring.name()}</span>
        </button>
        <Show when=move || is_open.get()><ChooserDialog on_close=move || is_open.set(false) /></Show>
    }
    .into_any()
}

#[component]
pub fn ChooserDialog(#[prop(into)] on_close: Callback<()>) -> impl IntoView {
    let (authoring, submission) = (Authoring::expect(), Submission::default());
    let chosen = RwSignal::new(untrack(|| match authoring.contact.get() {
        Contact::System => Some(SYSTEM_ENGINE.to_owned()),
        _ => authoring.ready().ok(),
    }));
    let on_submit = move || {
        let engine = chosen.get_untracked();
        submission.run(
            api::pipelines::set_authoring_engine(&authoring.pipeline_id.read_value(), engine.clone()),
            move |()| {
                authoring.chosen.set(engine);
                authoring.retry.notify();
                on_close.run(());
            },
        );
    };
    view! {
        <Dialog
            title="Select an Authoring Engine"
            description="It supplies the stage library, and validates, previews and test-runs. Choose one of the version \
                         that will run the pipeline."
            wide=true
            on_close
            on_submit
        >
            <AuthoringChoice engine_type=authoring.engine_type chosen />
            <ErrorBanner message=submission.message() />
            <DialogActions on_cancel=on_close>
                <SubmitButton busy=submission.busy disabled=Signal::derive(move || chosen.read().is_none())>
                    "Select"
                </SubmitButton>
            </DialogActions>
        </Dialog>
    }
    .into_any()
}
