//! The Engines page.

use icondata_lu::{LuPlus, LuServer, LuTrash2};
use leptos::prelude::*;
use millrace_protocol::{Engine, EngineQuery, ListQuery, Role, Standing, Subject};

use super::add::AddEngineDialog;
use super::fitness::{FitnessLabel, use_fitness};
use super::state::{self, Gauge};
use super::tasks::{Task, Tasks};
use super::{engine_path, label_badges};
use crate::api;
use crate::kit::*;
use crate::page::{Address, FilterSelect, Listing, PageHeader, rows, table};
use crate::people::{Me, only_for};

const COLUMNS: &[(&str, &str)] = &[
    ("Name", ""),
    ("Status", ""),
    ("From this browser", ""),
    ("Labels", ""),
    ("Type", ""),
    ("CPU", ""),
    ("Memory", ""),
    ("Jobs", ""),
    ("Actions", "actions"),
];

/// The parameter of the address that filters by standing.
const SHOW: &str = "show";
const ATTENTION: &str = "attention";
const STANDINGS: [Standing; 4] = [Standing::Available, Standing::Full, Standing::Draining, Standing::Offline];

#[component]
pub fn EnginesPage() -> impl IntoView {
    let (address, tasks, adding) = (Address::new(), Tasks::new(), RwSignal::new(false));
    let key = |standing: Standing| standing.label().to_lowercase();
    let listing = Listing::filtered(Subject::Engine, address, &[SHOW], move |ListQuery { search, offset, limit }| {
        let show = address.get(SHOW).unwrap_or_default();
        let standing = STANDINGS.into_iter().find(|standing| key(*standing) == show);
        api::engines::search(&EngineQuery {
            search,
            standing,
            attention: (show == ATTENTION).then_some(true),
            offset,
            limit,
        })
    });
    // No event tells of CPU and memory.
    listing.remote.poll_while(api::Live::expect().staleness(&[], 2_000));
    // The page is loaded again for an engine that it may not call yet, but never under a dialog.
    Effect::new(move || {
        if !adding.get() && !tasks.is_open() {
            listing.remote.with(|(page, _)| {
                page.items.iter().for_each(|engine| api::engine::reload_for(&engine.profile.public_url))
            });
        }
    });

    let add_button = move || {
        only_for(
            Role::EngineAdministrator,
            move || view! { <Button icon=LuPlus label="Add engine" primary=true on_click=move || adding.set(true) /> },
        )
    };
    let empty = move || {
        let text = match untrack(|| Me::expect().has(Role::EngineAdministrator)) {
            true => "An engine runs pipelines close to your data. Start one on any machine that can reach this hub.",
            false => "An engine runs pipelines close to your data. Ask an administrator to share one with you.",
        };
        view! { <EmptyState icon=LuServer title="No engines yet" text>{add_button()}</EmptyState> }.into_any()
    };
    let filter = move || {
        let mut options = vec![(ATTENTION.to_owned(), "Taking no jobs".to_owned())];
        options.extend(STANDINGS.map(|standing| (key(standing), standing.label().to_owned())));
        view! { <FilterSelect address name=SHOW label="Status" any="Any status" options /> }.into_any()
    };
    let list = listing.view_with("Search engines", filter, empty, move |engines| {
        table("Engines", COLUMNS, rows(engines, |engine| &engine.id, move |engine| row(engine, tasks)))
    });
    view! {
        <div class="page engine-list">
            <PageHeader title="Engines" text="The machines that preview and run your pipelines.">
                {add_button()}
            </PageHeader>
            {list}
        </div>
        <Show when=move || adding.get()><AddEngineDialog on_close=move || adding.set(false) /></Show>
        {tasks.dialog()}
    }
    .into_any()
}

fn row(engine: Memo<Engine>, tasks: Tasks) -> AnyView {
    let profile = Memo::new(move |_| engine.read().profile.clone());
    let fitness = use_fitness(engine.into(), Trigger::new());
    let reason = move || Some(fitness.get()?.err()?.explanation(&engine.read()));
    let label = format!("Remove {}", profile.read().name);
    view! {
        <tr>
            <td class="name">
                <a class="row-link" href=engine_path(&engine.read().id)>{move || profile.get().name}</a>
                <div class="detail mono">{move || profile.get().public_url}</div>
            </td>
            <td>{state::pills(engine)}<div class="detail">{state::age(engine)}</div></td>
            <td class="fitness" title=reason><FitnessLabel fitness /></td>
            <td class="labels">{label_badges(engine)}</td>
            <td class="prose">{move || profile.read().engine_type.label()}<div class="detail">{move || profile.get().version}</div></td>
            {Gauge::ALL.map(|gauge| view! { <td>{gauge.view(engine)}</td> })}
            <td class="actions">
                <IconButton attr:data-needs="engine_administrator" icon=LuTrash2 label on_click=move || tasks.ask(Task::Remove, engine) />
            </td>
        </tr>
    }
    .into_any()
}
