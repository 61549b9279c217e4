//! The dialogs about a topology as a whole.

use leptos::prelude::*;
use millrace_protocol::{
    BulkResult, Effect as Outcome, JobAction, MapEdit, PublishTopology, Topology, TopologySummary, TopologyTitle,
};

use super::edit_dialogs::{add_jobs, add_system, join, rename};
use super::sheet::{Sheet, Task, version_of};
use crate::api::{self, Call, Submission};
use crate::kit::*;
use crate::page::{ConfirmDialog, use_go};

pub fn dialogs(sheet: Sheet) -> AnyView {
    let dialog = move |task| match task {
        Task::AddJobs => add_jobs(sheet),
        Task::AddSystem => add_system(sheet),
        Task::RenameSystem(system) => rename(sheet, system),
        Task::Link(node) => join(sheet, node, false),
        Task::Merge(system) => join(sheet, system, true),
        Task::Retitle => retitle(sheet),
        Task::Publish => publish(sheet),
        Task::Discard => discard(sheet),
        Task::Restore(version) => restore(sheet, version),
        Task::Delete => delete(sheet),
        Task::Act(action) => act(sheet, action),
    };
    (move || sheet.task.get().map(|task| untrack(|| dialog(task)))).into_any()
}

/// A dialog that changes the topology, and then shows what the hub answers.
pub struct Form {
    pub title: String,
    pub description: &'static str,
    /// The label of the button that submits.
    pub action: &'static str,
    pub fields: AnyView,
    /// It is given the revision that the user last saw.
    pub request: Box<dyn Fn(i64) -> Call<Topology> + Send + Sync>,
}

impl Form {
    pub fn show(self, sheet: Sheet) -> AnyView {
        let Self { title, description, action, fields, request } = self;
        let (submission, seen) = (Submission::default(), StoredValue::new(sheet.revision()));
        let on_close = Callback::new(move |()| sheet.task.set(None));
        let on_submit = move || {
            // Once they have been told of another's change, they may go on regardless.
            if submission.error.read_untracked().as_ref().is_some_and(|error| error.field() == Some("revision")) {
                seen.set_value(sheet.revision());
            }
            submission.run(request(seen.get_value()), move |topology| {
                sheet.task.set(None);
                sheet.show(topology);
            });
        };
        view! {
            <Dialog title description on_close on_submit>
                {fields}
                <ErrorBanner message=submission.message() />
                <DialogActions on_cancel=on_close><SubmitButton busy=submission.busy>{action}</SubmitButton></DialogActions>
            </Dialog>
        }
        .into_any()
    }
}

fn retitle(sheet: Sheet) -> AnyView {
    let TopologySummary { id, name, description, .. } = sheet.topology.get().summary;
    let (name, description) = (RwSignal::new(name), RwSignal::new(description));
    let title = move || TopologyTitle { name: name.get(), description: description.get() };
    Form {
        title: "Rename topology".to_owned(),
        description: "This holds for all its versions.",
        action: "Save",
        fields: view! { <TextField label="Name" value=name required=true /><TextField label="Description" value=description /> }.into_any(),
        request: Box::new(move |_| api::topologies::retitle(&id, &title())),
    }
    .show(sheet)
}

fn publish(sheet: Sheet) -> AnyView {
    let message = RwSignal::new(String::new());
    let request = move |revision| PublishTopology { message: message.get(), revision: Some(revision) };
    Form {
        title: format!("Publish version {}", sheet.topology.read().summary.latest.unwrap_or(0) + 1),
        description: "Data SLAs and reports go by the jobs of the latest version.",
        action: "Publish",
        fields: view! { <TextField label="Message" value=message placeholder="What has changed" required=true /> }
            .into_any(),
        request: Box::new(move |revision| api::topologies::publish(&sheet.id(), &request(revision))),
    }
    .show(sheet)
}

fn discard(sheet: Sheet) -> AnyView {
    Form {
        title: "Discard the draft?".to_owned(),
        description: "Every edit since the latest version is lost, whoever made it.",
        action: "Discard",
        fields: ().into_any(),
        request: Box::new(move |revision| api::topologies::discard(&sheet.id(), revision)),
    }
    .show(sheet)
}

fn restore(sheet: Sheet, version: i64) -> AnyView {
    Form {
        title: format!("Restore version {version}?"),
        description: "It takes the place of any draft. Publish it to make it the latest version.",
        action: "Restore",
        fields: ().into_any(),
        request: Box::new(move |seen| api::topologies::edit(&sheet.id(), MapEdit::Restore { version }, Some(seen))),
    }
    .show(sheet)
}

fn delete(sheet: Sheet) -> AnyView {
    let go = use_go();
    view! {
        <ConfirmDialog
            title=format!("Delete “{}”?", sheet.topology.read().summary.name)
            consequence="Its versions, its data SLAs and the schedules of its reports are deleted with it. Its jobs and stored reports stay."
            action="Delete"
            request=move || api::topologies::delete(&sheet.id())
            on_done=move || go.run("/topologies".to_owned())
            on_close=move || sheet.task.set(None)
        />
    }
    .into_any()
}

fn act(sheet: Sheet, action: JobAction) -> AnyView {
    let (label, description) = match action {
        JobAction::Start => ("Start all", "Downstream jobs start first. Each takes your own permission on it."),
        _ => ("Stop all", "Upstream jobs are told to stop first. Each takes your own permission on it."),
    };
    let map = sheet
        .topology
        .read_untracked()
        .version
        .map_or_else(|| "the draft".to_owned(), |number| format!("version {number}"));
    let description = format!("Those of {map}. {description}");
    let (submission, results) = (Submission::default(), RwSignal::new(None::<Vec<BulkResult>>));
    let on_close = Callback::new(move |()| sheet.task.set(None));
    let on_submit = move || {
        let request = api::topologies::act(&sheet.id(), action, version_of(&sheet.topology.read()));
        submission.run(request, move |all| results.set(Some(all)));
    };
    let line = |BulkResult { job, effect, message }| {
        let (tone, word) = match effect {
            Outcome::Done => (Tone::Success, "Done"),
            Outcome::Unchanged => (Tone::Neutral, "Unchanged"),
            Outcome::Refused => (Tone::Danger, "Refused"),
        };
        let name = if job.name.is_empty() { "A job".to_owned() } else { job.name };
        view! { <li><div class="spread">{name}<StatusPill tone>{word}</StatusPill></div><div class="detail">{message}</div></li> }
    };
    let content = move || {
        match results.get() {
        Some(all) => view! {
            <ul class="item-list effects" aria-label="Results" tabindex="0">{all.into_iter().map(line).collect_view()}</ul>
            <DialogDone on_close />
        }
        .into_any(),
        None => view! {
            <ErrorBanner message=submission.message() />
            <DialogActions on_cancel=on_close><SubmitButton busy=submission.busy>{label}</SubmitButton></DialogActions>
        }
        .into_any(),
    }
    };
    view! { <Dialog title=format!("{label} jobs") description on_close on_submit>{content}</Dialog> }.into_any()
}
