//! A pipeline or a fragment in its list.

use icondata_lu::{LuCopy, LuDownload, LuEllipsis, LuSparkles, LuTag, LuTrash2};
use leptos::prelude::*;
use millrace_model::PipelineKind;
use millrace_protocol::{PipelineSummary, Role};

use super::list::LABEL;
use super::path_of;
use super::tasks::{Repository, Task};
use crate::kit::*;
use crate::page::{Address, Columns};
use crate::people::{Sharer, only_for};

pub static COLUMNS: Columns = Columns {
    all: &[
        ("Name", "", "name"),
        ("Labels", "", ""),
        ("Version", "", ""),
        ("Engine type", "", ""),
        ("Stages", "number", "-stages"),
        ("Last edited", "", "-updated"),
        ("Actions", "actions", ""),
    ],
    usual: "-updated",
};
const LABELS_SHOWN: usize = 2;

pub fn row(pipeline: Memo<PipelineSummary>, repository: Repository) -> AnyView {
    let cells = move || {
        let item = pipeline.get();
        view! {
            <td class="name wide">
                <a class="row-link" href=path_of(item.kind, &item.id)>{item.name}</a>
                <div class="detail truncate">{item.description}</div>
            </td>
            <td>{labels(item.labels, repository.address)}</td>
            <td>
                <div class="badges unbroken">
                    {item.published.map(|version| view! { <Badge tone=Tone::Accent>"v" {version.number}</Badge> })}
                    {item.has_draft.then(|| view! { <Badge>"Draft"</Badge> })}
                    {item.is_sample.then(|| view! { <Badge tone=Tone::Success>"Sample"</Badge> })}
                </div>
            </td>
            <td class="muted">{item.engine_type.label()}</td>
            <td class="number">{item.stage_count}</td>
            <td><RelativeTime ms=item.updated_at /><div class="detail">{item.updated_by}</div></td>
        }
    };
    // Apart from the cells, so that someone's edit does not close it.
    let name = Memo::new(move |_| pipeline.read().name.clone());
    let actions = move || view! { <Actions name=name.get() pipeline repository /> };
    let pick = repository.selection.cell(pipeline, |item| &item.name);
    view! { <tr>{pick}{cells}<td class="actions">{actions}</td></tr> }.into_any()
}

/// A click on one filters the list by it.
fn labels(mut labels: Vec<String>, address: Address) -> AnyView {
    let others = labels.split_off(labels.len().min(LABELS_SHOWN));
    let more =
        (!others.is_empty()).then(|| view! { <span class="more" title=others.join(", ")>"+" {others.len()}</span> });
    let chip = |label: String| {
        let (hint, text) = (format!("Show only those labelled {label}"), label.clone());
        let filter = move |_| address.narrow(&[(LABEL, &label)]);
        view! { <button type="button" class="chip" title=hint on:click=filter>{text}</button> }
    };
    view! { <div class="badges unbroken">{labels.into_iter().map(chip).collect_view()}{more}</div> }.into_any()
}

#[component]
fn Actions(name: String, pipeline: Memo<PipelineSummary>, repository: Repository) -> impl IntoView {
    let start = move |task: fn(Vec<PipelineSummary>) -> Task| move || repository.start(task(vec![pipeline.get()]));
    let sample = move || {
        (repository.kind == PipelineKind::Pipeline).then(|| {
            let label = move || match &*pipeline.read() {
                PipelineSummary { is_sample: true, .. } => "Remove from Sample Pipelines",
                PipelineSummary { published: None, .. } => "Use as Sample Pipeline (publish it first)",
                _ => "Use as Sample Pipeline",
            };
            let disabled = Signal::derive(move || pipeline.read().published.is_none());
            let mark = super::samples::use_marking();
            let toggle = move || {
                let PipelineSummary { id, is_sample, .. } = pipeline.get();
                mark(&id, !is_sample);
            };
            view! { <MenuItem icon=LuSparkles disabled on_click=toggle>{label}</MenuItem> }
        })
    };
    let duplicate = move || repository.start(Task::Duplicate(Box::new(pipeline.get())));
    view! {
        <Menu label=format!("Actions for {name}") trigger=|| view! { <Icon icon=LuEllipsis /> }>
            <MenuItem icon=LuDownload on_click=start(Task::Export)>"Export"</MenuItem>
            {Sharer::menu_item(move || pipeline.with(|it| (it.id.clone(), it.name.clone())))}
            {only_for(Role::PipelineEditor, move || view! {
                <MenuItem icon=LuCopy on_click=duplicate>"Duplicate"</MenuItem>
                <MenuItem icon=LuTag on_click=start(Task::Label)>"Label"</MenuItem>
                {sample()}
                <hr />
                <MenuItem icon=LuTrash2 danger=true on_click=start(Task::Delete)>"Delete"</MenuItem>
            })}
        </Menu>
    }
    .into_any()
}
