//! A job's status and the actions on it, alike in the list and on its page.

use icondata_lu::{LuPlay, LuSquare};
use leptos::prelude::*;
use millrace_protocol::{Job, JobStatus, Subject};

use super::{is_busy, is_retrying};
use crate::api::{self, Live, Submission};
use crate::kit::{Icon, StatusPill, Toasts, Tone};
use crate::page::ConfirmDialog;

#[component]
pub fn JobStatusPill(job: Memo<Job>) -> impl IntoView {
    let look = Memo::new(move |_| {
        job.with(|job| match (job.status, job.problem.is_some()) {
            (JobStatus::Inactive, false) => (Tone::Neutral, false, "Inactive"),
            (JobStatus::Inactive, true) => (Tone::Danger, false, "Failed"),
            (JobStatus::Activating, false) => (Tone::Accent, true, "Starting"),
            (JobStatus::Activating, true) => (Tone::Warning, true, "Waiting"),
            (JobStatus::Active, false) => (Tone::Success, true, "Running"),
            (JobStatus::Active, true) if is_retrying(job) => (Tone::Warning, true, "Retrying"),
            (JobStatus::Active, true) => (Tone::Warning, false, "Out of touch"),
            (JobStatus::Deactivating, _) if job.is_restarting => (Tone::Accent, true, "Restarting"),
            (JobStatus::Deactivating, _) => (Tone::Neutral, true, "Stopping"),
        })
    });
    move || {
        let (tone, live, label) = look.get();
        view! { <StatusPill tone live>{label}</StatusPill> }
    }
}

#[component]
pub fn StartStopButton(job: Memo<Job>, #[prop(optional)] small: bool) -> impl IntoView {
    let (live, toasts, submission) = (Live::expect(), Toasts::expect(), Submission::default());
    Effect::new(move |_| submission.error.get().map(|error| toasts.error(error)));
    let stops = Memo::new(move |_| is_busy(&job.read()));
    let press = move |_| {
        let action = if stops.get() { api::jobs::stop } else { api::jobs::start };
        submission.run(action(&job.read().id), move |_| live.refresh(Subject::Job));
    };
    let face = move || {
        let (icon, label) = if stops.get() { (LuSquare, "Stop") } else { (LuPlay, "Start") };
        view! { <Icon icon />{label} }
    };
    view! {
        <button
            class="btn start-stop"
            class:small=small
            class:primary=move || !small && !stops.get()
            disabled=move || job.with(|job| job.status == JobStatus::Deactivating && !job.is_restarting)
            on:click=press
        >
            {face}
        </button>
    }
}

#[component]
pub fn DeleteJobDialog(
    job: Job,
    #[prop(into)] on_done: Callback<()>,
    #[prop(into)] on_close: Callback<()>,
) -> impl IntoView {
    view! {
        <ConfirmDialog
            title=format!("Delete “{}”?", job.name)
            consequence="Its history and its place in the origin are deleted. The pipeline stays."
            action="Delete"
            request=move || api::jobs::delete(&job.id)
            on_done
            on_close
        />
    }
}
