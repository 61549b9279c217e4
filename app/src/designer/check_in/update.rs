//! After publishing: moving the jobs that run a pipeline, or the pipelines that use a fragment, to the new version.

use icondata_lu::{LuCircleAlert, LuCircleCheck, LuTriangleAlert};
use leptos::html;
use leptos::prelude::*;
use millrace_model::PipelineKind;
use millrace_protocol::{Dependent, UpdateFragment, Version};

use crate::api::{self, Remote, Submission};
use crate::designer::draft::Saver;
use crate::designer::fragments::losses;
use crate::designer::versions::{Modal, Versions};
use crate::kit::{Badge, Dialog, DialogActions, Icon, SubmitButton, Tone};
use crate::page::loaded;
use crate::pipelines::path_of;

/// What became of one job or pipeline.
#[derive(Clone)]
struct Outcome {
    name: String,
    /// Where a pipeline opens.
    path: Option<String>,
    tone: Tone,
    text: String,
}

#[component]
pub fn UpdateDialog(version: Version, on_close: Callback<()>) -> impl IntoView {
    let (versions, id) = (Versions::expect(), StoredValue::new(Saver::expect().pipeline_id()));
    let kind = versions.kind;
    let (title, noun) = match kind {
        PipelineKind::Pipeline => ("Update Jobs", "job"),
        PipelineKind::Fragment => ("Update Pipelines", "pipeline"),
    };
    let description = format!("Published as v{}.", version.number);
    let version = StoredValue::new(version);
    let users = Remote::new(move || {
        let request = api::pipelines::dependents(&id.read_value());
        async move { request.await.map(|found| [found.jobs, found.pipelines].concat()) }
    });
    let (chosen, outcomes) = (RwSignal::new(Vec::<String>::new()), RwSignal::new(None::<Vec<Outcome>>));
    let submission = Submission::default();
    let on_submit = move || {
        let mut users = users.value.get_untracked().unwrap_or_default();
        users.retain(|user| chosen.read_untracked().contains(&user.id));
        let (id, version) = (id.get_value(), version.get_value());
        // One at a time, and to the end even if the dialog is closed meanwhile.
        let updates = async move {
            let mut outcomes = Vec::new();
            for user in users {
                outcomes.push(update(kind, &id, &version, user).await);
            }
            Ok(outcomes)
        };
        submission.run(updates, move |all| outcomes.set(Some(all)));
    };

    let is_over = Memo::new(move |_| outcomes.read().is_some() || users.with(Vec::is_empty) == Some(true));
    let next_step = NodeRef::<html::Button>::new();
    Effect::new(move |_| next_step.get().map(|button| button.focus()));
    let actions = move || {
        let create_job = move |_| versions.open(Modal::CreateJob(version.get_value().id));
        let close = move |_| on_close.run(());
        match (is_over.get(), kind) {
            (true, PipelineKind::Pipeline) => view! {
                <button type="button" class="btn" on:click=close>"Close"</button>
                <button node_ref=next_step type="button" class="btn primary" on:click=create_job>"Create Job"</button>
            }
            .into_any(),
            (true, PipelineKind::Fragment) => {
                view! { <button node_ref=next_step type="button" class="btn" on:click=close>"Close"</button> }
                    .into_any()
            }
            (false, _) => view! {
                <button type="button" class="btn" on:click=close>"Skip"</button>
                {(kind == PipelineKind::Pipeline).then(|| view! {
                    <button type="button" class="btn" on:click=create_job>"Skip and Create Job"</button>
                })}
                <SubmitButton busy=submission.busy disabled=Signal::derive(move || chosen.read().is_empty())>
                    "Update"
                </SubmitButton>
            }
            .into_any(),
        }
    };
    let choice = move |users: Memo<Vec<Dependent>>| match users.get() {
        users if users.is_empty() => view! { <p>"No "{noun}" uses this "{kind.noun()}" yet."</p> }.into_any(),
        users => view! { <Choice kind users chosen /> }.into_any(),
    };
    view! {
        <Dialog title description wide=true on_close on_submit>
            {move || outcomes.get().map_or_else(|| loaded(users, choice), review)}
            <DialogActions>{actions}</DialogActions>
        </Dialog>
    }
    .into_any()
}

#[component]
fn Choice(kind: PipelineKind, users: Vec<Dependent>, chosen: RwSignal<Vec<String>>) -> impl IntoView {
    let (column, text) = match kind {
        PipelineKind::Pipeline => (
            "Job",
            "Choose the jobs to move to it. One that is running is stopped and started again where it left off.",
        ),
        PipelineKind::Fragment => (
            "Pipeline",
            "Choose the pipelines to move to it. One that has a draft gets the change there; any other gets a new version.",
        ),
    };
    let all: Vec<_> = users.iter().map(|user| user.id.clone()).collect();
    let count = all.len();
    let choose_all = move |event| chosen.set(if event_target_checked(&event) { all.clone() } else { Vec::new() });
    let row = move |Dependent { id, name, version, is_active }| {
        let own = id.clone();
        let choose = move |event| {
            chosen.update(|chosen| {
                chosen.retain(|other| *other != id);
                chosen.extend(event_target_checked(&event).then(|| id.clone()));
            });
        };
        view! {
            <tr>
                <td>
                    <label>
                        <input type="checkbox" prop:checked=move || chosen.read().contains(&own) on:change=choose />
                        {name}
                    </label>
                </td>
                <td>"v"{version.name}" "{is_active.then(|| view! { <Badge tone=Tone::Success>"Running"</Badge> })}</td>
            </tr>
        }
    };
    view! {
        <p>{text}</p>
        <table class="table dependents">
            <thead>
                <tr>
                    <th>
                        <label>
                            <input
                                type="checkbox"
                                aria-label="Choose all"
                                prop:checked=move || chosen.read().len() == count
                                on:change=choose_all
                            />
                            {column}
                        </label>
                    </th>
                    <th>"Uses"</th>
                </tr>
            </thead>
            <tbody>{users.into_iter().map(row).collect_view()}</tbody>
        </table>
    }
    .into_any()
}

async fn update(kind: PipelineKind, id: &str, version: &Version, user: Dependent) -> Outcome {
    let outcome = match kind {
        PipelineKind::Pipeline => api::jobs::set_version(&user.id, &version.id).await.map(|job| {
            let verb = if job.status.is_inactive() { "Moved to" } else { "Restarting on" };
            (Tone::Success, format!("{verb} v{}.", version.number))
        }),
        PipelineKind::Fragment => update_pipeline(&user.id, id, version).await,
    };
    let (tone, text) = outcome.unwrap_or_else(|error| (Tone::Danger, format!("Not updated. {error}")));
    let path = (kind == PipelineKind::Fragment).then(|| path_of(PipelineKind::Pipeline, &user.id));
    Outcome { name: user.name, path, tone, text }
}

async fn update_pipeline(id: &str, fragment: &str, version: &Version) -> api::Result<(Tone, String)> {
    let before = api::pipelines::get(id).await?.document;
    let request = UpdateFragment { fragment: fragment.to_owned(), version: version.id.clone() };
    let updated = api::pipelines::update_fragment(id, &request).await?;
    let (tone, text) = match updated.published {
        Some(own) if !updated.has_draft => (Tone::Success, format!("Updated, and published as v{}.", own.number)),
        _ => (Tone::Warning, "Updated in its draft. Open it to review the draft and check it in.".to_owned()),
    };
    let lost = api::pipelines::get(id).await.ok().and_then(|after| losses(&before, &after.document, &version.number));
    Ok(lost.map_or((tone, text.clone()), |lost| (Tone::Warning, format!("{text} {lost}"))))
}

fn review(outcomes: Vec<Outcome>) -> AnyView {
    let row = |Outcome { name, path, tone, text }| {
        let icon = match tone {
            Tone::Success => LuCircleCheck,
            Tone::Warning => LuTriangleAlert,
            _ => LuCircleAlert,
        };
        let name = match path {
            Some(path) => view! { <a href=path>{name}</a> }.into_any(),
            None => name.into_any(),
        };
        view! { <li class=tone.class()><Icon icon /><strong>{name}</strong><span>{text}</span></li> }
    };
    view! { <ul class="update-outcomes" aria-label="Outcomes">{outcomes.into_iter().map(row).collect_view()}</ul> }
        .into_any()
}
