//! The Engines page.

use icondata_lu::{LuPlus, LuServer, LuTrash2};
use leptos::prelude::*;
use millrace_protocol::Engine;

use super::add::AddEngineDialog;
use super::fitness::{FitnessLabel, use_fitness};
use super::{admit_new_engines, badges, use_engines};
use crate::api;
use crate::kit::*;
use crate::page::{ConfirmDialog, PageHeader, loaded, rows, table};

const COLUMNS: &[(&str, &str)] = &[
    ("Name", ""),
    ("Status", ""),
    ("From this browser", ""),
    ("Labels", ""),
    ("Libraries", ""),
    ("Version", ""),
    ("Running jobs", "number"),
    ("Actions", "actions"),
];

#[component]
pub fn EnginesPage() -> impl IntoView {
    let engines = use_engines();
    let (adding, removing) = (RwSignal::new(false), RwSignal::new(None::<Engine>));
    admit_new_engines(engines, move || !adding.get() && removing.read().is_none());

    let add_button =
        move || view! { <Button icon=LuPlus label="Add engine" primary=true on_click=move || adding.set(true) /> };
    let empty = move || {
        let text = "An engine runs pipelines close to your data. Start one on any machine that can reach this hub.";
        view! { <EmptyState icon=LuServer title="No engines yet" text>{add_button()}</EmptyState> }
    };
    let list = loaded(engines, move |engines| {
        view! {
            <section class="card">
                <Show when=move || !engines.read().is_empty() fallback=empty>
                    {table("Engines", COLUMNS, rows(engines, |engine| &engine.id, move |engine| row(engine, removing)))}
                </Show>
            </section>
        }
        .into_any()
    });
    let confirm = move |engine: Engine| {
        view! {
            <ConfirmDialog
                title=format!("Remove “{}”?", engine.profile.name)
                consequence="The hub forgets this engine and revokes its token. The files on its machine stay."
                action="Remove"
                request=move || api::engines::delete(&engine.id)
                on_done=move || engines.reload()
                on_close=move || removing.set(None)
            />
        }
    };
    view! {
        <div class="page">
            <PageHeader title="Engines" text="The machines that preview and run your pipelines.">
                {add_button()}
            </PageHeader>
            {list}
        </div>
        <Show when=move || adding.get()><AddEngineDialog engines on_close=move || adding.set(false) /></Show>
        {move || removing.get().map(confirm)}
    }
    .into_any()
}

fn row(engine: Memo<Engine>, removing: RwSignal<Option<Engine>>) -> AnyView {
    let profile = Memo::new(move |_| engine.read().profile.clone());
    let status = move || match engine.with(|engine| (engine.online, engine.last_seen_at)) {
        (true, _) => view! { <StatusPill tone=Tone::Success>"Online"</StatusPill> }.into_any(),
        (false, ms) => view! {
            <StatusPill tone=Tone::Danger>"Offline"</StatusPill>
            <div class="detail">"Last seen " <RelativeTime ms /></div>
        }
        .into_any(),
    };
    let fitness = use_fitness(engine.into(), Trigger::new());
    let reason = move || Some(fitness.get()?.err()?.explanation(&engine.read()));
    let label = format!("Remove {}", profile.read().name);
    view! {
        <tr>
            <td class="name">
                {move || profile.get().name}
                <div class="detail mono">{move || profile.get().public_url}</div>
            </td>
            <td>{status}</td>
            <td title=reason><FitnessLabel fitness /></td>
            <td>{move || badges(&profile.read().labels)}</td>
            <td>{move || badges(&profile.read().libraries)}</td>
            <td class="muted">{move || profile.get().version}</td>
            <td class="number">{move || engine.read().active_jobs}</td>
            <td class="actions">
                <IconButton icon=LuTrash2 label on_click=move || removing.set(Some(engine.get())) />
            </td>
        </tr>
    }
    .into_any()
}
