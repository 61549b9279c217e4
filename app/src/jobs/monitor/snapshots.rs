//! A job's snapshots: capturing, listing and deleting them. They stay on the engine.

use icondata_lu::{LuCamera, LuTrash2};
use leptos::prelude::*;
use millrace_protocol::{
    DEFAULT_PREVIEW_RECORDS, Job, MAX_PREVIEW_RECORDS, MAX_SNAPSHOTS, Named, NewSnapshot, Snapshot, SnapshotInfo,
};

use super::is_at_work;
use super::keeper::Keeper;
use crate::api::{self, Remote, Submission};
use crate::kit::*;
use crate::page::{ConfirmDialog, loaded, rows, table};

const COLUMNS: &[(&str, &str)] =
    &[("Name", ""), ("Captured", ""), ("By", ""), ("Records", "number"), ("Actions", "actions")];

/// Where a job's snapshots are.
#[derive(Clone, PartialEq)]
struct Shelf {
    engine: String,
    job: String,
}

/// `capturing` is whether the dialog that captures one is open.
#[component]
pub fn Snapshots(
    job: Memo<Job>,
    capturing: RwSignal<bool>,
    #[prop(into)] on_view: Callback<Snapshot>,
) -> impl IntoView {
    let keeper = Keeper::new(Signal::derive(move || Some(job.get())));
    let content = move || match keeper.engine.get() {
        Some(engine) => {
            let shelf = Shelf { engine, job: job.read_untracked().id.clone() };
            view! { <EngineSnapshots shelf job capturing on_view /> }.into_any()
        }
        None => none().into_any(),
    };
    (keeper.select(keeper.all), content).into_any()
}

fn none() -> impl IntoView {
    let text = "A snapshot holds one batch of a run, as each stage passed it on. Capture one while records flow.";
    view! { <EmptyState icon=LuCamera title="No snapshots" text /> }
}

#[component]
fn EngineSnapshots(
    shelf: Shelf,
    job: Memo<Job>,
    capturing: RwSignal<bool>,
    on_view: Callback<Snapshot>,
) -> impl IntoView {
    let shelf = StoredValue::new(shelf);
    let live = Memo::new(move |_| {
        let is_here = |engine: &Named| engine.id == shelf.read_value().engine;
        job.read().instances.iter().any(|one| is_at_work(one) && one.engine.as_ref().is_some_and(is_here))
    });
    let list = Remote::new(move || {
        live.track();
        shelf.with_value(|Shelf { engine, job }| api::engine::snapshots(engine, job))
    });
    list.poll_while(move || {
        list.error.read().is_none() && list.with(|all| all.iter().any(SnapshotInfo::is_pending)) == Some(true)
    });
    let (opening, deleting) = (Submission::default(), RwSignal::new(None::<SnapshotInfo>));
    let view = Callback::new(move |id: String| {
        let call = shelf.with_value(|Shelf { engine, job }| api::engine::snapshot(engine, job, &id));
        opening.run(call, move |snapshot| on_view.run(snapshot));
    });
    let table = loaded(list, move |list| {
        view! {
            <Show when=move || !list.read().is_empty() fallback=none>
                {table("Snapshots", COLUMNS, rows(list, |info| &info.id, move |info| row(info, view, deleting)))}
            </Show>
        }
        .into_any()
    });
    let confirm = move |SnapshotInfo { id, name, .. }| {
        view! {
            <ConfirmDialog
                title=format!("Delete “{name}”?")
                consequence="The records that it captured are deleted from the engine."
                action="Delete"
                request=move || shelf.with_value(|Shelf { engine, job }| api::engine::delete_snapshot(engine, job, &id))
                on_done=move || list.reload()
                on_close=move || deleting.set(None)
            />
        }
    };
    let note = move || match live.get() {
        true => format!("The engine keeps up to {MAX_SNAPSHOTS}, also after the run."),
        false => "A snapshot can be captured only while the pipeline runs on this engine.".to_owned(),
    };
    view! {
        <div class="card-header">
            <p class="muted">{note}</p>
            <button data-needs="runner" type="button" class="btn small" disabled=move || !live.get() on:click=move |_| capturing.set(true)>
                <Icon icon=LuCamera />
                "Capture Snapshot"
            </button>
        </div>
        <ErrorBanner message=opening.message() />
        {table}
        <Show when=move || capturing.get()>
            <CaptureDialog shelf=shelf.get_value() on_done=move || list.reload() on_close=move || capturing.set(false) />
        </Show>
        {move || deleting.get().map(confirm)}
    }
    .into_any()
}

fn row(info: Memo<SnapshotInfo>, view: Callback<String>, deleting: RwSignal<Option<SnapshotInfo>>) -> AnyView {
    let SnapshotInfo { id, name, user, .. } = info.get();
    let state = move || match info.get() {
        SnapshotInfo { captured_at: Some(at), .. } => view! { <time>{format::date_time(at)}</time> }.into_any(),
        SnapshotInfo { failure: Some(failure), .. } => {
            view! { <StatusPill tone=Tone::Danger>"Not captured"</StatusPill><div class="detail">{failure}</div> }
                .into_any()
        }
        _ => view! { <StatusPill tone=Tone::Accent live=true>"Waiting for records"</StatusPill> }.into_any(),
    };
    let is_empty = move || info.read().captured_at.is_none();
    view! {
        <tr>
            <td class="name">{name.clone()}</td>
            <td class="prose">{state}</td>
            <td class="muted">{user}</td>
            <td class="number">{move || (!is_empty()).then(|| format::count(info.read().records.into()))}</td>
            <td class="actions">
                <button type="button" class="btn small" disabled=is_empty on:click=move |_| view.run(id.clone())>"View"</button>
                <IconButton attr:data-needs="runner" icon=LuTrash2 label=format!("Delete {name}") on_click=move || deleting.set(Some(info.get())) />
            </td>
        </tr>
    }
    .into_any()
}

#[component]
fn CaptureDialog(
    shelf: Shelf,
    #[prop(into)] on_done: Callback<()>,
    #[prop(into)] on_close: Callback<()>,
) -> impl IntoView {
    let (name, size) = (RwSignal::new(String::new()), RwSignal::new(DEFAULT_PREVIEW_RECORDS.to_string()));
    let records =
        Memo::new(move |_| size.read().trim().parse().ok().filter(|size| (1..=MAX_PREVIEW_RECORDS).contains(size)));
    let error = Signal::derive(move || {
        records
            .read()
            .is_none()
            .then(|| format!("Enter a number from 1 to {}.", format::count(MAX_PREVIEW_RECORDS.into())))
    });
    let submission = Submission::default();
    let capture = move || {
        let request = NewSnapshot { name: name.get(), records: records.get() };
        submission.run(api::engine::capture_snapshot(&shelf.engine, &shelf.job, &request), move |_| {
            on_done.run(());
            on_close.run(());
        });
    };
    view! {
        <Dialog
            title="Capture Snapshot"
            description="Keeps a copy of the next batch as each stage passes it on. The run carries on."
            on_close
            on_submit=capture
        >
            <TextField label="Name" value=name hint="Optional." error=submission.field_error("name") />
            <TextField label="Records" value=size error hint="The most to capture." />
            <ErrorBanner message=submission.message() />
            <DialogActions on_cancel=on_close>
                <SubmitButton busy=submission.busy disabled=Signal::derive(move || records.read().is_none())>
                    "Capture"
                </SubmitButton>
            </DialogActions>
        </Dialog>
    }
    .into_any()
}
