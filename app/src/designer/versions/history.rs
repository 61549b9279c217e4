//! History: every version, with who published it, why, and how it was validated.

use icondata_lu::{LuCircleCheck, LuCirclePlay, LuEye, LuGitCompare, LuInfo, LuTag, LuTrash2, LuTriangleAlert, LuX};
use leptos::html;
use leptos::prelude::*;
use millrace_model::PipelineKind;
use millrace_protocol::{Validation, Version};
use web_sys::KeyboardEvent;

use super::{DeleteDialog, Doomed, Modal, Versions};
use crate::api::{self, Submission};
use crate::kit::{Badge, Dialog, DialogDone, Icon, IconButton, RelativeTime, Tone};
use crate::page::loaded;

#[component]
pub fn HistoryDialog(on_close: Callback<()>) -> impl IntoView {
    let (versions, doomed) = (Versions::expect(), RwSignal::new(None));
    let entries = move |list: Memo<Vec<Version>>| {
        let entry = move |first: Version| {
            let version =
                Memo::new(move |_| list.read().iter().find(|other| other.id == first.id).unwrap_or(&first).clone());
            view! { <Entry version doomed /> }
        };
        view! {
            <ol class="version-history">
                {move || versions.draft_label.get().map(|label| view! { <DraftEntry label doomed /> })}
                <For each=move || list.get() key=|version| version.id.clone() children=entry />
            </ol>
        }
        .into_any()
    };
    let deleting = move |target| view! { <DeleteDialog doomed=target on_close=move || doomed.set(None) /> };
    view! {
        <Dialog title="History" wide=true on_close>{loaded(versions.list, entries)}<DialogDone on_close /></Dialog>
        {move || doomed.get().map(deleting)}
    }
    .into_any()
}

#[component]
fn DraftEntry(label: String, doomed: RwSignal<Option<Doomed>>) -> impl IntoView {
    let versions = Versions::expect();
    let summary = versions.saver.summary;
    let is_first = Signal::derive(move || versions.current.read().is_none());
    let compare = move || versions.open(Modal::Compare(None));
    let [view, compare_label, delete] = ["View", "Compare", "Delete"].map(|verb| format!("{verb} {label}"));
    view! {
        <li aria-label=label.clone()>
            <header>
                <h3>{label.clone()}</h3>
                <div class="version-actions">
                    <IconButton icon=LuEye label=view on_click=move || versions.show(None) />
                    <IconButton icon=LuGitCompare label=compare_label disabled=is_first on_click=compare />
                    <IconButton attr:data-needs="pipeline_editor" icon=LuTrash2 label=delete on_click=move || doomed.set(Some(Doomed::Draft)) />
                </div>
            </header>
            <p class="version-facts">
                "Not published. Last changed by "{move || summary.get().updated_by}", "
                {move || view! { <RelativeTime ms=summary.get().updated_at /> }}
            </p>
        </li>
    }
    .into_any()
}

#[component]
fn Entry(version: Memo<Version>, doomed: RwSignal<Option<Doomed>>) -> impl IntoView {
    let versions = Versions::expect();
    let Version { number, based_on, message, validation, published_at, published_by, .. } = version.get_untracked();
    let action = |icon, verb: &str, run: Callback<()>| view! { <IconButton icon label=format!("{verb} v{number}") on_click=run /> };
    let create_job = move || versions.open(Modal::CreateJob(version.get_untracked().id));
    let actions = view! {
        {action(LuEye, "View", (move || versions.show(Some(&version.get_untracked().id))).into())}
        {action(LuGitCompare, "Compare", (move || versions.open(Modal::Compare(Some(version.get_untracked())))).into())}
        {(versions.kind == PipelineKind::Pipeline).then(|| action(LuCirclePlay, "Create a job for", create_job.into()).attr("data-needs", "job_operator"))}
        {action(LuTrash2, "Delete", (move || doomed.set(Some(Doomed::Version(version.get_untracked())))).into()).attr("data-needs", "pipeline_editor")}
    };
    let name = format!("v{number}");
    view! {
        <li aria-label=name.clone()>
            <header>
                <h3>{name.clone()}</h3>
                <Show when=move || versions.is_current(&version.get())><Badge tone=Tone::Success>"Current"</Badge></Show>
                <Tags version />
                <div class="version-actions">{actions}</div>
            </header>
            <p class="version-message">{message}</p>
            <p class="version-facts">
                {published_by}", "<RelativeTime ms=published_at />{based_on.map(|number| format!(", from v{number}"))}
            </p>
            {validated(validation)}
        </li>
    }
    .into_any()
}

fn validated(validation: Validation) -> AnyView {
    let (tone, icon, text, findings) = match validation {
        Validation::Implicit => (Tone::Neutral, LuInfo, "Implicit validation only".to_owned(), Vec::new()),
        Validation::Passed { engine } => (Tone::Success, LuCircleCheck, format!("Validated on {engine}"), Vec::new()),
        Validation::Overridden { reason, findings } => {
            (Tone::Warning, LuTriangleAlert, format!("Validation overridden: {reason}"), findings)
        }
    };
    let findings = findings.into_iter().map(|finding| view! { <p class="muted">{finding}</p> }).collect_view();
    view! { <div class=format!("version-validation {}", tone.class())><Icon icon /><div><p>{text}</p>{findings}</div></div> }
        .into_any()
}

#[component]
fn Tags(version: Memo<Version>) -> impl IntoView {
    let (versions, submission, typed) = (Versions::expect(), Submission::default(), RwSignal::new(String::new()));
    let (number, input) = (StoredValue::new(version.get_untracked().number), NodeRef::<html::Input>::new());
    let change = move |edit: &dyn Fn(&mut Vec<String>), then: Callback<()>| {
        let Version { id, mut tags, .. } = version.get_untracked();
        edit(&mut tags);
        let request = api::pipelines::set_tags(&versions.saver.pipeline_id(), &id, &tags);
        let pipeline = versions.saver.pipeline_id();
        // The list is read again before the next change, since a tag that is set here leaves another version.
        submission.run(async move { request.await.and(api::pipelines::versions(&pipeline).await) }, move |list| {
            versions.list.value.set(Some(list));
            then.run(());
        });
    };
    let clear = Callback::new(move |()| typed.set(String::new()));
    let focus = Callback::new(move |()| drop(input.get_untracked().map(|input| input.focus())));
    let on_key = move |event: KeyboardEvent| {
        let tag = typed.read_untracked().trim().to_owned();
        if event.key() == "Enter" && !event.is_composing() && !tag.is_empty() {
            event.prevent_default();
            change(&|tags| tags.push(tag.clone()), clear);
        }
    };
    let chip = move |tag: String| {
        let (label, text) = (format!("Remove the tag {tag}"), tag.clone());
        let remove = move |_| change(&|tags| tags.retain(|other| *other != tag), focus);
        view! {
            <Badge tone=Tone::Accent>
                <Icon icon=LuTag />
                <span class="truncate">{text}</span>
                <button data-needs="pipeline_editor" type="button" aria-label=label on:click=remove><Icon icon=LuX /></button>
            </Badge>
        }
    };
    view! {
        <div class="version-tags">
            <For each=move || version.get().tags key=Clone::clone children=chip />
            <input data-needs="pipeline_editor"
                node_ref=input
                class="input"
                placeholder="Add a tag"
                aria-label=format!("Add a tag to v{}", number.read_value())
                bind:value=typed
                on:keydown=on_key
            />
            {move || submission.message().get().map(|error| view! { <span class="field-error" role="alert">{error}</span> })}
        </div>
    }
    .into_any()
}
